"""The level loop: summarise the open nodes, find their best splits, and divide their rows."""

from operator import call

import numpy as np

from cartlite._columns import Matrix
from cartlite._growth.best_first import LeafBudget
from cartlite._growth.criteria import Criterion, Targets
from cartlite._growth.draws import Draws
from cartlite._growth.history import History
from cartlite._growth.layouts import Entries, lay_out
from cartlite._growth.level import Level, Move, Weights
from cartlite._growth.monotonic import Monotonic
from cartlite._growth.sample import Sample
from cartlite._growth.search import Search
from cartlite._growth.settings import TIE, Settings
from cartlite._growth.splits import Splits
from cartlite._growth.ties import TieRule
from cartlite._threads import Runner, threads
from cartlite._tree import Subsets, Tree, goes_right


def grow(
    X: Matrix, y: np.ndarray, n_classes: np.ndarray, weight: np.ndarray | None, settings: Settings
) -> Tree:
    """Grow a tree on encoded columns and on targets of shape (n_outputs, n_rows)."""
    sample = Sample(X, y, weight)
    targets = Targets(sample, settings.criterion, n_classes)
    history = History(sample, targets)
    budget = None if settings.max_leaf_nodes is None else LeafBudget(settings.max_leaf_nodes)
    with threads(settings.n_jobs) as run:
        _Grower(sample, targets, settings, history, budget, run).grow(Level.root(sample))
    tree = history.tree(settings.monotonic_cst)
    return tree if budget is None else budget.first_splits(tree)


class _Grower:
    def __init__(
        self,
        sample: Sample,
        targets: Targets,
        settings: Settings,
        history: History,
        budget: LeafBudget | None,
        run: Runner,
    ) -> None:
        self.sample, self.targets, self.settings = sample, targets, settings
        self.history, self.budget, self.run = history, budget, run
        self.ties = TieRule(sample)
        self.draws = self.monotonic = None
        n_columns = sample.X.shape[1]
        if settings.random_cuts or settings.max_features < n_columns:
            self.draws = Draws(
                settings.seed, n_columns, settings.max_features, settings.random_cuts
            )
        if settings.monotonic_cst is not None:
            self.monotonic = Monotonic(settings.monotonic_cst, targets.y[0])
        self.layouts = lay_out(sample, targets, settings.categorical, self.draws, run)

    def grow(self, level: Level) -> None:
        depth = 0
        while True:
            weights = Weights(level)
            criterion = self.targets.at(level, weights)
            self.history.add_nodes(level, criterion.summary)
            if depth == 0 and not self._may_split(level, depth):
                return
            splits = self._best_splits(level, weights, criterion)
            if splits is None:
                return
            children, origin = self._divide(level, splits)
            depth += 1
            is_open = self._may_split(children, depth)
            next_level, inside = children.select(is_open)
            self.history.add_closed(children, ~is_open, ~inside)
            if not len(next_level.rows):
                return
            self._descend(splits, children, is_open)
            n_left = np.count_nonzero(inside[: children.starts[len(splits.node)]])
            move = Move.of(len(level.rows), origin[inside], n_left)
            self.run(call, [task for layout in self.layouts for task in layout.moves(move)])
            level = next_level

    def _may_split(self, level: Level, depth: int) -> np.ndarray:
        """Tell which nodes are mixed, large and shallow enough to be searched."""
        if depth == self.settings.max_depth:
            return np.zeros(len(level.sizes), bool)
        if self.settings.min_samples_split == 2:
            return level.is_mixed()
        return level.is_mixed() & (level.n_rows() >= self.settings.min_samples_split)

    def _best_splits(self, level: Level, weights: Weights, criterion: Criterion) -> Splits | None:
        """Return the best split of each node that has one worth making."""
        layouts = [layout for layout in self.layouts if self.draws and isinstance(layout, Entries)]
        if self.draws is not None and self.draws.limits_columns and layouts:
            varying = self.run(lambda layout: layout.varying(level), layouts)
            self.draws.draw_columns(*map(np.concatenate, zip(*varying, strict=True)))
        search = Search(level, weights, criterion, self.settings, self.ties, self.monotonic)
        tasks = [task for layout in self.layouts for task in layout.searches(search)]
        if len(tasks) > 1:
            search.expect_several_batches()
        splits = search.merge(self.run(call, tasks))
        settings = self.settings
        if splits is None or not (
            settings.stop_risk or settings.min_impurity_decrease or self.budget
        ):
            return splits
        summary = criterion.summary
        risk = (summary.impurity * (summary.weight / self.sample.total_weight)).take(splits.node)
        removed = splits.gain / np.maximum(criterion.risk.take(splits.node), np.finfo(float).tiny)
        true_risk = self.targets.true_impurity(risk)
        worthwhile = true_risk * (removed + TIE) >= settings.min_impurity_decrease
        if settings.stop_risk:
            worthwhile &= true_risk > settings.stop_risk
        if self.budget is not None:
            worthwhile[worthwhile] = self.budget.admits(
                splits.node[worthwhile], (risk * removed)[worthwhile]
            )
        return splits.take(worthwhile.nonzero()[0]) if worthwhile.any() else None

    def _divide(self, level: Level, splits: Splits) -> tuple[Level, np.ndarray]:
        """Record the splits; return their children, and where their rows were in `level`."""
        inside = None
        if len(splits.node) < len(level.sizes):
            is_split = np.zeros(len(level.sizes), bool)
            is_split[splits.node] = True
            level, inside = level.select(is_split)
        x = self.sample.cells.at(level.rows, level.spread(splits.column))
        missing_right = missing_seen = None
        if splits.levels is not None:
            splits = splits.with_missing_apart()
        if self.sample.has_missing:
            missing_right = level.spread(~splits.missing_left)
            missing_seen = np.logical_or.reduceat(np.isnan(x), level.starts)
        right = goes_right(x, level.spread(splits.below), missing_right)
        if splits.levels is not None and len(splits.levels.code):
            sizes, code, goes_left = splits.levels
            node = np.arange(len(sizes))
            subsets = Subsets(node.repeat(sizes), code, goes_left, splits.missing_left)
            at = level.spread(sizes > 0).nonzero()[0]
            right[at] = subsets.goes_right(x.take(at), node.repeat(level.sizes * (sizes > 0)))
        self.history.add_splits(splits, missing_seen)
        children, origin = level.divide(right)
        return children, origin if inside is None else inside.nonzero()[0].take(origin)

    def _descend(self, splits: Splits, children: Level, is_open: np.ndarray) -> None:
        """Hand each split node's key, path and bounds down to its open children."""
        if self.draws is not None:
            self.draws.descend(splits.node, is_open)
        if self.budget is not None:
            self.budget.descend(splits.node, is_open)
        if self.monotonic is not None:
            values = self.targets.predictions(children)
            self.monotonic.descend(splits.node, splits.column, values, is_open)
