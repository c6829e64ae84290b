"""The peers other than scikit-learn: one exact XGBoost tree, and R's rpart."""

import importlib.util
import shutil
import subprocess
import tempfile
from operator import itemgetter
from pathlib import Path

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

from .data import Table
from .measure import Contender, Unavailable


def xgboost_tree(table: Table, max_depth: int) -> Contender:
    """Return one unregularised tree on two threads. On 0/1 labels it splits as Gini does."""
    if not importlib.util.find_spec("xgboost"):
        raise Unavailable("xgboost is not installed")
    import xgboost

    model = xgboost.XGBRegressor(
        tree_method="exact",
        n_estimators=1,
        max_depth=max_depth,
        learning_rate=1,
        reg_lambda=0,
        min_child_weight=0,
        n_jobs=2,
    )

    def score(model: xgboost.XGBRegressor) -> float:
        predicted = model.predict(table.X_test)
        if table.classify:
            return accuracy_score(table.y_test, predicted > 0.5)
        return r2_score(table.y_test, predicted)

    return Contender(
        "xgboost",
        lambda: model.fit(table.X, table.y),
        leaves=lambda model: model.get_booster().get_dump()[0].count("leaf="),
        score=score,
    )


def rpart_cv(table: Table) -> Contender:
    """Return rpart with five folds. It is timed inside R, so starting R and reading are free."""
    probe = ["Rscript", "-e", "library(rpart)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        raise Unavailable("R with rpart is not installed")

    def run() -> list[float]:
        with tempfile.TemporaryDirectory() as folder:
            train, test = Path(folder, "train"), Path(folder, "test")
            np.column_stack([table.X, table.y]).tofile(train)
            np.column_stack([table.X_test, table.y_test]).tofile(test)
            script = Path(__file__).with_name("rpart.R")
            method = "class" if table.classify else "anova"
            command = ["Rscript", script, train, test, str(table.X.shape[1]), method]
            return [float(word) for word in subprocess.check_output(command).split()]

    return Contender(
        "rpart",
        run,
        own_seconds=itemgetter(0),
        leaves=lambda printed: int(printed[1]),
        score=itemgetter(2),
    )
