"""Columns whose values repeat: a bin for each value or level, counted afresh at every level.

This is as exact as sorting, and needs no partition.
"""

from collections.abc import Callable
from functools import partial

from cartlite._growth.criteria import Targets
from cartlite._growth.layouts.base import Task
from cartlite._growth.layouts.binned.bins import Bins
from cartlite._growth.layouts.binned.cuts import CellCuts
from cartlite._growth.layouts.binned.histogram import Histogram
from cartlite._growth.layouts.binned.runs import CellRuns
from cartlite._growth.move import Move
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._growth.subsets.search import best_by_mean, best_subsets
from cartlite._segments import BLOCK, batches

#: Entries in a batch of nodes. It takes many calls, so it pays to make it large.
_BATCH = 8 * BLOCK
#: Shortening the lists pays once they hold this many bins for each entry.
_LONGEST_LISTS = 0.8


class BinnedColumns:
    """Some numeric, 0/1 and categorical columns, as bins."""

    def __init__(self, bins: Bins, targets: Targets) -> None:
        self._bins, self._lists, self._targets = bins, bins.lists, targets
        self._n_classes = int(targets.n_classes.sum())

    def searches(self, search: Search) -> list[Task]:
        level, width, n_slots = (
            search.level,
            self._lists.labels.shape[1],
            self._lists.lengths.cumsum(),
        )
        n_entries, all_slots = len(level.rows) * width, n_slots.item(-1)
        task = partial(self._search, search, all_slots > _LONGEST_LISTS * n_entries)
        # A slot may be a cell, whose arrays grow with the classes.
        per_slot = 2 + self._n_classes // (3 if search.weights.units is None else 1)
        if n_entries + all_slots * per_slot <= _BATCH:
            return [partial(task, slice(0, len(level.sizes)))]
        cost = level.ends * width + n_slots * per_slot
        return [partial(task, nodes) for nodes in batches(cost, _BATCH)]

    def _search(self, search: Search, shortens: bool, nodes: slice) -> Splits | None:
        histogram = Histogram(self._lists, search.level, nodes, search.criterion.first_channel())
        if shortens:
            self._lists.shorten(histogram)
        if not len(histogram.bins):
            return None
        runs, cuts = (
            CellRuns.of(self._bins, histogram, search.level),
            partial(CellCuts, search, self._bins, histogram),
        )
        if runs is None:
            return search.best(cuts(None, None))
        if self._targets.one_order_is_exact:
            return best_by_mean(search, runs, self._targets, partial(cuts, runs.cells))
        of_numbers = search.best(cuts(runs.cells, None))
        return search.merge([of_numbers, best_subsets(search, runs, self._targets)])

    def moves(self, move: Move) -> list[Callable[[], None]]:
        self._lists.descend(move.parents())
        return []
