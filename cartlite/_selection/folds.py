"""Turn the `cv` parameter into folds."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)

Folds = list[tuple[np.ndarray, np.ndarray]]


def make_folds(
    cv: Any,
    X: Any,
    y: Any,
    groups: Any,
    labels: np.ndarray | None,
    is_present: np.ndarray,
    random_state: Any,
) -> Folds:
    """Return the training and test rows of each fold, without the rows of zero weight.

    A number of folds means shuffled ones that keep `groups` whole and are stratified by `labels`.
    """
    rows = np.arange(len(is_present))
    if groups is not None and len(groups) != len(rows):
        raise ValueError(f"groups has {len(groups)} entries, but X has {len(rows)} rows.")
    if cv is None or isinstance(cv, Integral):
        splits = _shuffled(int(cv or 5), rows[is_present], groups, labels, random_state)
    else:
        splits = check_cv(cv).split(X, y, groups)
    folds = []
    for number, sides in enumerate(splits):
        train, test = (rows[side][is_present[side]] for side in map(np.asarray, sides))
        if not (len(train) and len(test)):
            side = "test" if len(train) else "training"
            raise ValueError(f"Fold {number} of cv has no {side} rows of positive weight.")
        folds.append((train, test))
    if not folds:
        raise ValueError("cv gave no folds. A generator of folds can be used only once.")
    return folds


def _shuffled(
    n_folds: int, rows: np.ndarray, groups: Any, labels: np.ndarray | None, random_state: Any
) -> Folds:
    if len(rows) < n_folds:
        raise ValueError(
            f"Too few rows for cv={n_folds} folds: n_samples={len(rows)}. Lower cv, or set "
            "ccp_alpha on the plain estimator."
        )
    labels = None if labels is None else labels[rows]
    stratify = labels is not None and np.bincount(labels).max() >= n_folds
    splitter = StratifiedKFold if stratify else KFold
    if groups is not None:
        splitter = StratifiedGroupKFold if stratify else GroupKFold
        groups = np.asarray(groups)[rows]
    splits = splitter(n_folds, shuffle=True, random_state=random_state).split(rows, labels, groups)
    return [(rows[train], rows[test]) for train, test in splits]
