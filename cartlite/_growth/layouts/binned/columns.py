"""Columns whose values repeat: a bin for each value or level, counted afresh at every level.

This is as exact as sorting, and needs no partition.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.layouts.base import Layout, Task
from cartlite._growth.layouts.binned.bins import Bins
from cartlite._growth.layouts.binned.coding import code_levels, code_numbers
from cartlite._growth.layouts.binned.cuts import CellCuts
from cartlite._growth.layouts.binned.flags import Flags
from cartlite._growth.layouts.binned.histogram import Histogram
from cartlite._growth.layouts.binned.runs import CellRuns
from cartlite._growth.layouts.glimpse import Glimpse
from cartlite._growth.layouts.root import Root
from cartlite._growth.move import Move
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._growth.subsets.search import best_by_mean, best_subsets
from cartlite._segments import BLOCK, batches, ranges

#: Entries in a batch of nodes. It takes many calls, so it pays to make it large.
_BATCH = 8 * BLOCK
#: Shortening the lists pays once they hold this many bins for each entry.
_LONGEST_LISTS = 0.8
#: The bins that one layout is meant to hold, and the least that a column counts for.
_MOST_BINS, _LEAST_BINS = 1 << 16, 64
#: Fewer 0/1 columns than this save less than it costs to treat them apart.
_LEAST_FLAGS = 4


def binned_layouts(
    root: Root, is_numeric: np.ndarray, is_category: np.ndarray, glimpse: Glimpse, targets: Targets
) -> tuple[list[Layout], np.ndarray]:
    """Lay out the marked columns, but for any that the glimpse misjudged, and list those taken."""
    of_flags = (is_numeric & glimpse.is_flag).nonzero()[0]
    no_flags = Flags(root.X, of_flags[:0])
    flags = Flags(root.X, of_flags) if len(of_flags) >= _LEAST_FLAGS else no_flags
    is_coded = is_numeric.copy()
    is_coded[flags.columns] = False
    parts = code_numbers(root, is_coded.nonzero()[0], glimpse.n_values)
    parts += [
        code_levels(root, at, glimpse.n_values[at]) for at in is_category.nonzero()[0].tolist()
    ]

    n_bins = np.cumsum([np.maximum(part.n_bins, _LEAST_BINS).sum() for part in parts])
    groups = [parts[group] for group in batches(n_bins, _MOST_BINS)]
    if flags.width and not groups:
        groups.append([])
    tables = [Bins(root, group, no_flags if nth else flags) for nth, group in enumerate(groups)]
    taken = np.concatenate([flags.columns, *(part.columns for part in parts)])
    return [BinnedColumns(bins, targets) for bins in tables], taken


class BinnedColumns:
    """Some numeric, 0/1 and categorical columns, as bins."""

    def __init__(self, bins: Bins, targets: Targets) -> None:
        self._bins, self._lists, self._targets = bins, bins.lists, targets
        # A slot may be a cell, whose arrays grow with the classes: less so if it lists its own.
        classes = int(targets.n_classes.sum()) * (3 if targets.has_shares else 1)
        self._per_slot = 2 + classes // (16 if targets.lists_classes else 3)

    def searches(self, search: Search) -> list[Task]:
        level, width = search.level, self._lists.labels.shape[1]
        n_slots = np.add.accumulate(self._lists.lengths)
        n_entries, all_slots = len(level.rows) * width, n_slots.item(-1)
        task = partial(self._search, search, all_slots > _LONGEST_LISTS * n_entries)
        if n_entries + all_slots * self._per_slot <= _BATCH:
            return [partial(task, slice(0, len(level.sizes)))]
        cost = level.ends * width + n_slots * self._per_slot
        return [partial(task, nodes) for nodes in batches(cost, _BATCH)]

    def _search(self, search: Search, shortens: bool, nodes: slice) -> Splits | None:
        histogram = Histogram(self._lists, search, nodes)
        if shortens:
            self._lists.shorten(histogram)
        if search.column_draws is not None:
            first, sizes, node = histogram.columns(self._bins.column)
            column = self._bins.column[histogram.bins[first]]
            drawn = search.column_draws.looks_at(node, column).nonzero()[0]
            histogram.keep(ranges(first[drawn], sizes[drawn]))
        if not len(histogram.bins):
            return None
        cuts = partial(CellCuts, search, self._bins, histogram)
        runs = CellRuns.of(self._bins, histogram)
        if runs is None:
            return search.best(cuts())
        if self._targets.one_order_is_exact:
            return best_by_mean(
                search,
                runs,
                self._targets,
                lambda order: cuts(of_categories=runs.cells, order=order),
            )
        of_numbers = search.best(cuts(of_categories=runs.cells))
        return search.merge([of_numbers, best_subsets(search, runs, self._targets)])

    def moves(self, move: Move) -> list[Callable[[], None]]:
        self._lists.descend(move.parents())
        return []
