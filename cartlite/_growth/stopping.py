"""When growth stops: the nodes that are not searched, and the splits that are not made."""

import numpy as np

from cartlite._growth.best_first import LeafBudget
from cartlite._growth.criteria import Criterion, Targets
from cartlite._growth.level import Level
from cartlite._growth.settings import TIE, Settings
from cartlite._growth.splits import Splits


def may_split(level: Level, depth: int, settings: Settings) -> np.ndarray:
    """Tell which nodes are mixed, large and shallow enough to be searched."""
    if depth == settings.max_depth:
        return np.zeros(len(level.sizes), bool)
    if settings.min_samples_split == 2:
        return level.is_mixed()
    return level.is_mixed() & (level.n_rows() >= settings.min_samples_split)


def worthwhile(
    splits: Splits,
    level: Level,
    criterion: Criterion,
    targets: Targets,
    settings: Settings,
    budget: LeafBudget | None,
) -> Splits | None:
    """Return the splits that gain enough, that pruning might keep, and that the budget admits."""
    if not (settings.min_impurity_decrease or settings.stop_risk or budget):
        return splits
    summary, node = criterion.summary, splits.node
    risk = summary.impurity[node] * (summary.weight[node] / level.sample.total_weight)
    removed = splits.gain / np.maximum(criterion.risk[node], np.finfo(np.float64).tiny)
    true_risk = targets.true_impurity(risk)
    is_kept = true_risk * (removed + TIE) >= settings.min_impurity_decrease
    if settings.stop_risk:
        is_kept &= true_risk > settings.stop_risk
    if budget is not None:
        is_kept[is_kept] = budget.admits(node[is_kept], (risk * removed)[is_kept])
    return splits.take(is_kept.nonzero()[0]) if is_kept.any() else None
