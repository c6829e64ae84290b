"""Seeded tables with every kind of column, for the tests of text, rules and pictures."""

from functools import cache

import numpy as np
import pandas as pd

from cartlite import CARTClassifier, CARTClassifierCV, CARTRegressor, CARTRegressorCV

JOBS = ["baker", "clerk", "driver", "farmer", "nurse", "pilot"]
SIZES = ["small", "medium", "large", "huge"]
AWKWARD_NAMES = [
    'say "hi"',
    "back\\slash\\N\\",
    "$x^$",
    "<b>&amp;</b>",
    "a--b",
    "two\nlines",
    "βήτα",
]


def mixed_table(seed, n=200, gaps=0.1, jobs=JOBS):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n).astype(float),
            "dose": rng.normal(size=n) * 1e-4,
            "job": rng.choice(jobs, n),
            "size": pd.Categorical(rng.choice(SIZES, n), SIZES, ordered=True),
            "member": pd.array(rng.random(n) < 0.5, dtype="boolean"),
            "joined": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "seen": pd.Timestamp("2021", tz="CET") + pd.to_timedelta(rng.integers(0, 9999, n), "s"),
        }
    )
    return table.mask(rng.random(table.shape) < gaps)


def noisy_model(seed, X, n_outputs=1, **parameters):
    """Fit one of the four estimators to noise, so that its tree tests every column."""
    rng = np.random.default_rng([seed, 1])  # not the table's own stream
    shape = (len(X), n_outputs)[: 1 + (n_outputs > 1)]
    kind = [CARTClassifier, CARTRegressor, CARTClassifierCV, CARTRegressorCV][seed % 4]
    if seed % 4 > 1:
        parameters |= {"ccp_alphas": [0.0], "cv": 2}
    y = rng.normal(size=shape) if seed % 2 else rng.choice(["ash", "elm", "oak"], shape)
    return kind(**parameters).fit(X, y)


def awkward_model():
    """Fit a tree that tests columns, levels and classes with each of the awkward names."""
    X = pd.DataFrame(np.eye(len(AWKWARD_NAMES) + 2)[:, :-2], columns=AWKWARD_NAMES)
    X = pd.concat([X, X.iloc[-1:]] * 2, ignore_index=True)
    y = np.resize([*AWKWARD_NAMES, "rest", "rest", "rest"], len(X))
    return CARTClassifier().fit(X, y)


@cache
def chain(depth):
    return CARTClassifier().fit(np.arange(depth + 1.0)[:, None], np.arange(depth + 1) % 2)
