"""Stored models that every later release must open, and the script that made them.

Run ``python tests/stored_samples.py`` once when a new format is released. It adds that format's
folder, with each model as JSON and as a pickle, and what the model answered. It never overwrites.
"""

import json
import pickle
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.model_selection import KFold

import cartlite
from cartlite._estimators.record import FORMAT

FOLDER = Path(__file__).parent / "stored"
LEVELS = [b"\xff", 2**53 + 1, 0.5, date(2024, 2, 29), datetime(2024, 2, 29, 9, 30), time(9)]
LEVELS += [timedelta(seconds=1.5)]


def rows(start, stop):
    """Return rows by plain arithmetic. The samples' answers depend on it, so it never changes."""
    steps = range(start, stop)
    return pd.DataFrame(
        {
            "price": [None if i % 7 == 0 else i * 37 % 101 / 4 for i in steps],
            "job": [["clerk", "o'pair", "農家", None, "pilot"][i % (4 + (i > 59))] for i in steps],
            "size": pd.Categorical(["SML"[i // 2 % 3] for i in steps], list("SML"), ordered=True),
            "member": [i % 5 < 2 for i in steps],
            "id": [2**62 + i * 11 % 17 for i in steps],
            "born": [date(1990, 1, 1) + timedelta(i * 53 % 97) for i in steps],
            "seen": [datetime(2024, 3, 1, i * 7 % 24, tzinfo=UTC) for i in steps],
            "opens": [time(i * 5 % 13, 30) for i in steps],
            "wait": [timedelta(minutes=i * 3 % 19) for i in steps],
            "batch": pd.Categorical([LEVELS[i * 3 % 7] for i in steps], pd.Index(LEVELS, object)),
        }
    )


def answers(model):
    """Return what a model says about rows that it has not seen."""
    X = rows(60, 80)
    said = {
        "params": {name: repr(value) for name, value in model.get_params().items()},
        "apply": model.apply(X).tolist(),
        "predict": model.predict(X).tolist(),
        "pruned": model.prune(max_leaves=4).apply(X).tolist(),
        "requests": model.get_metadata_routing().fit.requests,
        "note": model.note,
    }
    if hasattr(model, "predict_proba"):
        said["predict_proba"] = model.predict_proba(X).tolist()
    if hasattr(model, "cv_results_"):
        said["cv_results"] = {name: list(column) for name, column in model.cv_results_.items()}
        said["best_estimator"] = model.best_estimator_.apply(X).tolist()
        said["unpruned"] = model.prune(ccp_alpha=0).apply(X).tolist()
    return json.loads(json.dumps(said, default=np.generic.item))


def fitted_models():
    X = rows(0, 60)
    noise = np.arange(60) ** 3 % 23 / 3
    amount = X["price"].fillna(30) + 12 * (X["job"] == "clerk") + 6 * (X["size"] > "S") + noise
    grade = np.digitize(amount, [18, 30])
    yield cartlite.CARTClassifier(class_weight={0: 2.5}, ccp_alpha=0.005).fit(X, grade)
    yield cartlite.CARTRegressor(min_samples_leaf=2).fit(X, np.column_stack([noise, amount / 20]))
    yield cartlite.CARTClassifierCV(cv=3).fit(X, np.array(["low", "mid", "high"])[grade])
    yield cartlite.CARTRegressorCV(cv=KFold(3), max_depth=3, rule="1se").fit(X, amount)


def main():
    folder = FOLDER / f"format{FORMAT}"
    folder.mkdir(parents=True)
    for model in fitted_models():
        model.note = "an attribute of the user's"
        with config_context(enable_metadata_routing=True):
            model.set_fit_request(sample_weight="exposure")
        stem = folder / type(model).__name__
        cartlite.save(model, stem.with_suffix(".json"))
        stem.with_suffix(".pickle").write_bytes(pickle.dumps(model, protocol=5))
        stem.with_suffix(".answers").write_text(json.dumps(answers(model)) + "\n")


if __name__ == "__main__":
    main()
