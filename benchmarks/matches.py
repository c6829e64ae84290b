"""The kinds of comparison. Each function takes a table and returns cartlite and its peer."""

import tempfile
from collections.abc import Callable
from dataclasses import fields, replace
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn.tree
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import cartlite

from . import data, peers
from .data import Table
from .measure import Contender, Match

FOLDS = KFold(5, shuffle=True, random_state=0)
PREDICT_BLOCK = 32_000_000  # bytes that predict may use beyond its output


def _ours(table: Table, **params: Any) -> Any:
    kind = cartlite.CARTClassifier if table.classify else cartlite.CARTRegressor
    return kind(random_state=0, **params)


def _ours_cv(table: Table, **params: Any) -> Any:
    return (cartlite.CARTClassifierCV if table.classify else cartlite.CARTRegressorCV)(**params)


def _theirs(table: Table, **params: Any) -> Any:
    trees = sklearn.tree
    kind = trees.DecisionTreeClassifier if table.classify else trees.DecisionTreeRegressor
    return kind(random_state=0, **params)


def _fitting(
    name: str, model: Any, table: Table, tree_of: Callable[[Any], Any] = lambda model: model
) -> Contender:
    extra = {} if table.weight is None else {"sample_weight": table.weight}
    return Contender(
        name,
        lambda: model.fit(table.X, table.y, **extra),
        leaves=lambda model: int(tree_of(model).tree_.n_leaves),
        score=lambda model: model.score(table.X_test, table.y_test),
    )


def fit(table: Table, **params: Any) -> Match:
    return (
        _fitting("cartlite", _ours(table, **params), table),
        _fitting("sklearn", _theirs(table, **params), table),
    )


def fit_on_two_threads(table: Table, max_depth: int) -> Match:
    ours = _fitting("cartlite", _ours(table, max_depth=max_depth, n_jobs=2), table)
    return ours, peers.xgboost_tree(table, max_depth)


def fit_native(table: Table) -> Match:
    """Compare a fit on the frame as it is with one-hot encoding plus scikit-learn."""
    text = list(table.X.select_dtypes(exclude=["number", "bool"]))
    one_hot = OneHotEncoder(sparse_output=False, handle_unknown="ignore", dtype=np.float32)
    encoder = make_column_transformer((one_hot, text), remainder="passthrough")
    return (
        _fitting("cartlite", _ours(table), table),
        _fitting("sklearn", make_pipeline(encoder, _theirs(table)), table, lambda steps: steps[-1]),
    )


def fit_ten_times_the_rows(table: Table, max_depth: int) -> Match:
    tenth = replace(table, X=table.X[: len(table.y) // 10], y=table.y[: len(table.y) // 10])
    return (
        _fitting("cartlite", _ours(table, max_depth=max_depth), table),
        _fitting("a tenth", _ours(table, max_depth=max_depth), tenth),
    )


def fit_chain_beside_finished_rows(table: Table, depth: int) -> Match:
    """Compare fit and predict on a whole table with the chain alone plus one level of the rest."""

    def run(table: Table, **params: Any) -> np.ndarray:
        return _ours(table, **params).fit(table.X, table.y).predict(table.X)

    chain = data.chain(depth)
    return (
        Contender("cartlite", lambda: run(table)),
        Contender("its parts", lambda: (run(chain), run(table, max_depth=1))),
    )


def pruning_path(table: Table) -> Match:
    def side(name: str, model: Any) -> Contender:
        return Contender(name, lambda: model.cost_complexity_pruning_path(table.X, table.y))

    return side("cartlite", _ours(table)), side("sklearn", _theirs(table))


def _searching(name: str, model: Any, table: Table, n_alphas: int) -> Contender:
    """Return a grid search over alphas spread evenly along the pruning path."""
    path = _ours(table).cost_complexity_pruning_path(table.X, table.y).ccp_alphas
    alphas = path[np.linspace(0, len(path) - 1, n_alphas).astype(int)]
    search = GridSearchCV(model, {"ccp_alpha": alphas}, cv=FOLDS)
    return _fitting(name, search, table, lambda search: search.best_estimator_)


def grid_search(table: Table) -> Match:
    return (
        _searching("cartlite", _ours(table), table, 20),
        _searching("sklearn", _theirs(table), table, 20),
    )


def built_in_search(table: Table) -> Match:
    return (
        _fitting("cartlite", _ours_cv(table, cv=FOLDS), table),
        _searching("sklearn", _theirs(table), table, 100),
    )


def search_like_rpart(table: Table) -> Match:
    risk = {"ccp_risk": "misclassification"} if table.classify else {}
    model = _ours_cv(table, min_samples_split=20, min_samples_leaf=7, **risk)
    return _fitting("cartlite", model, table), peers.rpart_cv(table)


def _calling(name: str, model: Any, call: Callable[[Any], Any]) -> Contender:
    return Contender(name, lambda: call(model), leaves=lambda _: int(model.tree_.n_leaves))


def _batch(table: Table, rows: int) -> Any:
    """Return new rows like the table's."""
    if sparse.issparse(table.X):
        return table.X_test[np.arange(rows) % len(table.y_test)]
    return np.random.default_rng(3).normal(size=(rows, table.X.shape[1]))


def predict(
    table: Table,
    method: str,
    rows: int,
    max_depth: int | None = None,
    n_jobs: int | None = None,
    frame: bool = False,
) -> Match:
    X, batch = table.X, _batch(table, rows)
    if frame:
        X, batch = (pd.DataFrame(cells).add_prefix("x") for cells in (X, batch))
    ours = _ours(table, max_depth=max_depth, n_jobs=n_jobs).fit(X, table.y)
    theirs = _theirs(table, max_depth=max_depth).fit(X, table.y)
    call = methodcaller(method, batch)
    return _calling("cartlite", ours, call), _calling("sklearn", theirs, call)


def export(table: Table, output: str) -> Match:
    """Export the full tree, which has a leaf per row. Only text has a peer."""
    model = _ours(table).fit(table.X, table.y)
    depth = model.get_depth()
    if output == "text":
        theirs = _theirs(table).fit(table.X, table.y)
        their_depth = theirs.get_depth()
        return (
            _calling("cartlite", model, lambda m: cartlite.export_text(m, max_depth=depth)),
            _calling(
                "sklearn", theirs, lambda m: sklearn.tree.export_text(m, max_depth=their_depth)
            ),
        )
    folder = tempfile.TemporaryDirectory()  # removed with the last call that refers to it
    calls = {
        "rules": lambda model: cartlite.export_rules(model),
        "sql": lambda model: cartlite.export_sql(model, dialect="duckdb"),
        "save": lambda model: cartlite.save(model, Path(folder.name, "model.json")),
        "load": lambda _: cartlite.load(Path(folder.name, "model.json")),
    }
    if output == "load":
        calls["save"](model)
    return _calling("cartlite", model, calls[output]), None


def fit_memory(table: Table, limit: int | None = None, **params: Any) -> Match:
    """Allow `limit` bytes, or three times X as float64 plus 200 bytes a row and the tree."""

    def allowance(model: Any) -> int:
        arrays = [getattr(model.tree_, field.name) for field in fields(model.tree_)]
        tree = sum(np.asarray(array).nbytes for array in arrays)
        return limit or 3 * 8 * table.X.size + 200 * len(table.y) + tree

    return replace(_fitting("cartlite", _ours(table, **params), table), allowance=allowance), None


def predict_memory(table: Table, rows: int) -> Match:
    model = _ours(table).fit(table.X, table.y)
    X = _batch(table, rows)
    ours = _calling("cartlite", model, lambda model: model.predict(X))
    return replace(ours, allowance=lambda output: output.nbytes + PREDICT_BLOCK), None
