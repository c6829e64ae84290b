"""The level loop: summarise the open nodes, find their best splits, and divide their rows."""

from functools import cache
from operator import call

import numpy as np

from cartlite._columns import Matrix
from cartlite._growth.best_first import LeafBudget
from cartlite._growth.criteria import Criterion, Targets
from cartlite._growth.divide import divide
from cartlite._growth.draws import Draws
from cartlite._growth.history import History
from cartlite._growth.layouts import lay_out
from cartlite._growth.level import Level, Weights
from cartlite._growth.monotonic import Monotonic
from cartlite._growth.move import Move
from cartlite._growth.sample import Sample
from cartlite._growth.search import Search
from cartlite._growth.settings import Settings
from cartlite._growth.splits import Splits
from cartlite._growth.stopping import may_split, worthwhile
from cartlite._threads import Runner, threads
from cartlite._tree import Tree


def grow(
    X: Matrix, y: np.ndarray, n_classes: np.ndarray, weight: np.ndarray | None, settings: Settings
) -> Tree:
    """Grow a tree on encoded columns and on targets of shape (n_outputs, n_rows)."""
    _keep_temporaries_on_the_heap()
    sample = Sample(X, y, weight, settings)
    targets = Targets(sample, settings.criterion, n_classes)
    history = History(sample, targets)
    budget = None if settings.max_leaf_nodes is None else LeafBudget(settings.max_leaf_nodes)
    root = Level.root(sample)
    if may_split(root, 0, settings)[0]:
        with threads(settings.n_jobs) as run:
            _grow_levels(root, _Splitter(sample, targets, settings, budget, run), history, settings)
    else:
        history.add_nodes(root, targets.at(root, Weights(root)).summary)
    tree = history.tree(settings.monotonic_cst)
    return tree if budget is None else budget.first_splits(tree)


@cache
def _keep_temporaries_on_the_heap() -> None:
    """Free one large block, after which glibc stops returning smaller ones to the system.

    Otherwise every temporary array is mapped afresh, which can be a third of a small fit.
    """
    np.empty(30 << 20, np.uint8)  # it heeds blocks of up to 32 MiB


def _grow_levels(level: Level, splitter: "_Splitter", history: History, settings: Settings) -> None:
    depth = 0
    while True:
        weights = Weights(level)
        criterion = splitter.targets.at(level, weights)
        history.add_nodes(level, criterion.summary)
        splits = splitter.best_splits(level, weights, criterion)
        if splits is None:
            return
        division = divide(level, splits)
        history.add_splits(splits, division.missing_seen)

        children, depth = division.children, depth + 1
        is_open = may_split(children, depth, settings)
        move = Move(splits.node, division, is_open)
        if move.stays is not None:
            history.add_leaves(children, is_open, ~move.stays)
        if not len(move.opened):
            return
        splitter.descend(splits, move)
        level = children if move.stays is None else children.select(move.opened, move.stays)


class _Splitter:
    """What the search carries from level to level: the layouts, and each option's own state."""

    def __init__(
        self,
        sample: Sample,
        targets: Targets,
        settings: Settings,
        budget: LeafBudget | None,
        run: Runner,
    ) -> None:
        self.targets, self._settings, self._budget, self._run = targets, settings, budget, run
        self._draws = self._monotonic = None
        if settings.random_cuts or settings.max_features < sample.X.shape[1]:
            self._draws = Draws(settings, sample.X.shape[1])
        if settings.monotonic_cst is not None:
            self._monotonic = Monotonic(settings.monotonic_cst, targets.y[0])
        self._layouts = lay_out(sample, targets, settings, self._draws, run)

    def best_splits(self, level: Level, weights: Weights, criterion: Criterion) -> Splits | None:
        """Return the best split of each node that has one worth making."""
        draws = self._draws if self._draws is not None and self._draws.limits_columns else None
        search = Search(level, weights, criterion, self._settings, self._monotonic, draws)
        tasks = [task for layout in self._layouts for task in layout.searches(search)]
        if len(tasks) > 1 and draws is None:
            search.expect_several_batches()
        found = self._run(call, tasks)
        splits = search.merge(found if draws is None else draws.confirms(found))
        if splits is None:
            return None
        splits = splits.with_missing_apart()
        return worthwhile(splits, level, criterion, self.targets, self._settings, self._budget)

    def descend(self, splits: Splits, move: Move) -> None:
        """Carry everything from the split nodes to their open children."""
        self._run(call, [task for layout in self._layouts for task in layout.moves(move)])
        if self._draws is not None:
            self._draws.descend(move.split, move.opened)
        if self._budget is not None:
            self._budget.descend(move.split, move.opened)
        if self._monotonic is not None:
            values = self.targets.predictions(move.children)
            self._monotonic.descend(move.split, splits.column, values, move.opened)
