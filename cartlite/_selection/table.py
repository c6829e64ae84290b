"""Score every candidate alpha on every fold, and choose one."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from cartlite._pruning import PruningPath
from cartlite._selection.folds import Folds
from cartlite._threads import Cancellation
from cartlite._tree import Tree

#: Takes a fold's path, ascending alphas and its test rows, and returns a score for each alpha.
FoldScorer: TypeAlias = Callable[[PruningPath, np.ndarray, np.ndarray], np.ndarray]

_SAME_SCORE = 1e-11


def cross_validate(
    path: PruningPath,
    alphas: np.ndarray,
    folds: Folds,
    grow: Callable[[np.ndarray], Tree],
    scorer: FoldScorer,
    n_jobs: int | None,
    verbose: int,
) -> dict[str, np.ndarray]:
    """Return the table of scores, given the full tree's path and a way to grow on some rows."""
    if verbose:
        print(f"Scoring {len(alphas)} alphas on {len(folds)} folds", flush=True)
    labels = [f"{at + 1}/{len(folds)}" if verbose else None for at in range(len(folds))]
    with Cancellation() as cancellation:
        runs = Parallel(n_jobs, prefer="threads")(
            delayed(cancellation.call)(_run_fold, grow, scorer, path.risk, alphas, fold, label)
            for fold, label in zip(folds, labels, strict=True)
        )
    scores = np.array([fold_scores for fold_scores, _ in runs])
    if alphas[-1] == np.inf:  # any alpha past every tree's last collapse has the same scores
        last = max(path.collapse[0], *(collapse for _, collapse in runs))
        alphas = np.append(alphas[:-1], max(2 * last, 2 * alphas[:-1].max(initial=0)) or 1.0)
    error = np.zeros(len(alphas))
    if len(folds) > 1:
        with np.errstate(invalid="ignore"):  # an infinite score has no error
            deviations = scores - scores.mean(axis=0)
        error = np.hypot.reduce(deviations) / np.sqrt(len(folds) * (len(folds) - 1))
    return {
        "ccp_alpha": alphas,
        "n_leaves": path.n_leaves(alphas),
        "mean_test_score": scores.mean(axis=0),
        "std_error": error,
        **{f"split{at}_test_score": fold_scores for at, fold_scores in enumerate(scores)},
    }


def _run_fold(
    grow: Callable[[np.ndarray], Tree],
    scorer: FoldScorer,
    risk: str,
    alphas: np.ndarray,
    fold: tuple[np.ndarray, np.ndarray],
    label: str | None,
) -> tuple[np.ndarray, float]:
    try:
        path = PruningPath(grow(fold[0]), risk)
    except ValueError as error:
        raise ValueError(f"The training rows of one fold can't be fitted: {error}") from error
    scores = scorer(path, alphas, fold[1])
    if label:
        print(
            f"Fold {label}: {path.tree.n_leaves} leaves, best score {scores.max():.4g}", flush=True
        )
    return scores, float(path.collapse[0])


def choose(table: dict[str, np.ndarray], rule: str) -> int:
    """Return the last row, and so the smallest tree, whose score is good enough for the rule."""
    scores = table["mean_test_score"]
    if np.isnan(scores).all():
        raise ValueError(
            "Every alpha scored NaN: the scorer is undefined on some fold, which may have too few "
            "rows or only one class. Use fewer folds or another scoring."
        )
    top = np.nanmax(scores)
    floor = top - _SAME_SCORE * abs(top)
    best = int((scores >= floor).nonzero()[0][-1])
    if rule == "min":
        return best
    return int((scores >= floor - np.nan_to_num(table["std_error"][best])).nonzero()[0][-1])
