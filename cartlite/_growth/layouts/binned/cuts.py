"""The cuts of a histogram: one after each cell but the last of its column."""

from typing import NamedTuple

import numpy as np

from cartlite._growth.class_weights import ClassWeights
from cartlite._growth.cuts import Contenders, Parts, Sides
from cartlite._growth.layouts.binned.bins import Bins
from cartlite._growth.layouts.binned.class_cells import ClassCells
from cartlite._growth.layouts.binned.histogram import Histogram
from cartlite._growth.layouts.ranks import margins
from cartlite._growth.level import ONE, Channel
from cartlite._growth.search import Search
from cartlite._growth.splits import SeenLevels
from cartlite._growth.subsets.runs import Order, OrderedCuts
from cartlite._segments import prefix_sums, ranges, sizes_between

_NO_CELLS = np.zeros(0, np.intp), np.zeros(0, np.intp)


class _Twins(NamedTuple):
    """Which cuts are twins, as a mask and as indices, and the cell of gaps that each one adds."""

    is_twin: np.ndarray
    at: np.ndarray
    gaps: np.ndarray


class CellCuts(OrderedCuts):
    """Each cut's head is its side without the anchor, whose sums are those that come out positive.

    In a column that has gaps in the node, a *twin* follows each cut, with the gaps on its left.

    Parameters
    ----------
    of_categories : ndarray or None
        The cells of categorical columns.
    order : Order or None
        The order in which to take those. Without one they have no cuts here.
    """

    #: The bins on either side of each contender, kept for `describe`.
    _low: np.ndarray
    _high: np.ndarray

    def __init__(
        self,
        search: Search,
        bins: Bins,
        histogram: Histogram,
        of_categories: np.ndarray | None = None,
        order: Order | None = None,
    ) -> None:
        self._bins, self._histogram = bins, histogram
        self._of_categories, self._order = of_categories, order
        self._flag_bits: np.ndarray | None = None
        self._sign: np.ndarray | None = None
        if bins.flag_bits is not None:
            self._flag_bits = bins.flag_bits.take(histogram.bins, mode="wrap")
        running = self._running(histogram.tallies)
        self._after, self._twins = self._list_cuts(running)
        self._left_tallies = self._at_cuts(running, histogram.tallies)

        bounds = self._after.searchsorted(histogram.bounds)
        sizes = sizes_between(bounds)
        nodes = sizes.nonzero()[0]
        in_level = nodes + histogram.nodes.start
        super().__init__(search.level, search.weights, in_level, bounds[nodes], sizes[nodes])
        self.shape = self._after.shape
        self._counts, self._tallied_sums = histogram.split(abs(self._left_tallies))

    def _running(self, sums: np.ndarray) -> np.ndarray:
        """Return the sum up to each cell within its column. A flag's one cell has its own."""
        if self._order is not None and self._of_categories is not None:
            sums = sums.copy()
            sums[self._of_categories] = sums[self._of_categories[self._order.runs_in_turn]]
        if self._flag_bits is None:
            return np.add.accumulate(sums, dtype=np.int64)
        of_flags = sums & self._flag_bits
        running = np.add.accumulate(sums - of_flags)
        running += of_flags
        return running

    def _list_cuts(self, running: np.ndarray) -> tuple[np.ndarray, _Twins | None]:
        """Return the cell that each cut follows, and the twins among the cuts."""
        is_cut, is_gap = running.astype(bool), self._bins.is_gap
        first, gaps = _NO_CELLS if is_gap is None else self._columns_with_gaps(is_cut, is_gap)
        if self._of_categories is not None and self._order is None:
            is_cut[self._of_categories] = False
        if not len(gaps):
            return is_cut.nonzero()[0], None
        n_twins = gaps - first - ONE  # the gaps alone are parted from the others only once
        pairs = is_cut.astype("<u2").view(bool)  # each mark is now followed by room for a twin's
        pairs[1::2][ranges(first, n_twins)] = True
        cuts = pairs.nonzero()[0]
        is_twin = (cuts & ONE).astype(bool)
        return cuts >> ONE, _Twins(is_twin, is_twin.nonzero()[0], gaps.repeat(n_twins))

    def _columns_with_gaps(
        self, is_cut: np.ndarray, is_gap: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the first cell of each node's columns that have gaps, and the last: the gaps."""
        is_last = ~is_cut if self._flag_bits is None else is_cut <= self._flag_bits.astype(bool)
        lasts = is_last.nonzero()[0]
        at = is_gap[self._histogram.bins[lasts]].nonzero()[0]
        return np.concatenate(([-1], lasts))[at] + ONE, lasts[at]

    def _at_cuts(self, running: np.ndarray, sums: np.ndarray) -> np.ndarray:
        left = running.take(self._after, mode="wrap")
        if self._twins is not None:
            left[self._twins.at] += sums[self._twins.gaps]
        return left

    def _signs(self) -> np.ndarray:
        """Return 1 for the cuts whose head is the side that is summed, and -1 for the others."""
        if self._sign is None:
            self._sign = self._left_tallies >> 63 | ONE
        return self._sign

    def n_rows(self) -> tuple[np.ndarray, np.ndarray]:
        assert self._histogram.counted is None
        n_rest = self.spread(self.level.sizes)
        return self._counts, np.subtract(n_rest, self._counts, out=n_rest)

    def head_sums(self, channel: Channel) -> np.ndarray:
        if channel is self._histogram.counted:
            return self._counts
        if channel is self._histogram.tallied and self._tallied_sums is not None:
            return self._tallied_sums
        sums = self._histogram.sums(channel)
        head = self._at_cuts(self._running(sums), sums)
        head *= self._signs()
        return head

    def parts(self, classes: ClassWeights) -> Parts:
        histogram, twins, n_cells = self._histogram, self._twins, len(self._histogram.bins)
        first = np.repeat(*histogram.columns(self._bins.column)[:2])
        in_lanes = ClassCells.of(histogram, classes).in_lanes(first, twins and twins.gaps)
        *weights, cell = in_lanes
        begin, end = first[self._after], self._after + ONE
        if twins is not None:
            begin[twins.at] += n_cells
            end[twins.at] += n_cells

        def add_up(per_part: np.ndarray) -> np.ndarray:
            sums = np.zeros(n_cells if twins is None else 2 * n_cells, np.int64)
            np.add.at(sums, cell, per_part)
            before = prefix_sums(sums)
            return before[end] - before[begin]

        return Parts(weights, add_up, self._left_tallies < 0)

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        sign = of_column[self._bins.column[self._histogram.bins[self._after]]] * self._signs()
        return sign if self._flag_bits is None else sign * (self._flag_bits[self._after] | ONE)

    def contenders(self, hits: np.ndarray) -> Contenders:
        cells, of_cell, ranks = self._after[hits], self._histogram.bins, self._bins.ranks
        self._low = of_cell[cells]
        self._high = of_cell.take(cells + ONE, mode="wrap")
        if self._flag_bits is not None:
            self._high &= ~self._flag_bits[cells]  # bin 0 lies above every flag
        margin = margins(ranks[self._low], ranks[self._high], self.level.sample)
        return Contenders(self.nodes.repeat(self.sizes)[hits], self._bins.column[self._low], margin)

    def turns(self, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        assert self._of_categories is not None
        cells = self._after[cuts]
        turns = self._of_categories.searchsorted(cells)
        which = (self._of_categories.take(turns, mode="clip") == cells).nonzero()[0]
        return which, turns[which]

    def describe(self, hits: np.ndarray, won: np.ndarray, column: np.ndarray) -> Sides:
        values = self._bins.values
        below, above, levels = values[self._low[won]], values[self._high[won]], None
        if self._order is not None:
            subsets, turns = self.turns(hits)
            below[subsets] = above[subsets] = np.nan
            seen, sizes = self._order.levels_up_to(turns), np.zeros(len(hits), np.intp)
            sizes[subsets] = seen.sizes
            levels = SeenLevels(sizes, seen.code, seen.goes_left)
        missing_left = None if self._twins is None else self._twins.is_twin[hits]
        return Sides(below, above, missing_left, levels=levels)
