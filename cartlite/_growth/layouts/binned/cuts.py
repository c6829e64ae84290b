"""The cuts of a histogram: one after each cell but the last of its column."""

import numpy as np

from cartlite._growth.cuts import Contenders, Cuts, Sides
from cartlite._growth.layouts.binned.bins import Bins
from cartlite._growth.layouts.binned.histogram import Histogram
from cartlite._growth.layouts.ranks import margins
from cartlite._growth.level import ONE, Channel
from cartlite._growth.search import Search
from cartlite._growth.splits import SeenLevels
from cartlite._growth.subsets.runs import Order
from cartlite._segments import ranges, sizes_between


class CellCuts(Cuts):
    """Each cut's head is its side without the anchor, whose sums are those that come out positive.

    In a column that has gaps in the node, a *twin* follows each cut, with the gaps on its left.

    Parameters
    ----------
    levels : ndarray or None
        The cells of categorical columns.
    order : Order or None
        The order in which to take those. Without one they have no cuts here.
    """

    def __init__(
        self,
        search: Search,
        bins: Bins,
        histogram: Histogram,
        levels: np.ndarray | None,
        order: Order | None,
    ) -> None:
        self._bins, self._histogram, self._levels, self._order = bins, histogram, levels, order
        self._flag_bits: np.ndarray | None = None
        self._twins: np.ndarray | None = None
        self._sign: np.ndarray | None = None
        if bins.flag_bits is not None:
            self._flag_bits = bins.flag_bits.take(histogram.bins, mode="wrap")
        running = self._running(histogram.tallies)
        self._after = self._list_cuts(running)
        self._left_tallies = self._at_cuts(running, histogram.tallies)

        bounds = self._after.searchsorted(histogram.bounds)
        sizes = sizes_between(bounds)
        nodes = sizes.nonzero()[0]
        super().__init__(
            search.level, search.weights, nodes + histogram.nodes.start, bounds[nodes], sizes[nodes]
        )
        self.shape = self._after.shape
        self.n_head, self._tallied_sums = histogram.split(abs(self._left_tallies))
        self.n_rest = self.spread(self.level.sizes)
        self.n_rest -= self.n_head

    def _running(self, sums: np.ndarray) -> np.ndarray:
        """Return the sum up to each cell within its column. A flag's one cell has its own."""
        if self._order is not None and self._levels is not None:
            sums = sums.copy()
            sums[self._levels] = sums[self._levels[self._order.runs_in_turn]]
        if self._flag_bits is None:
            return np.add.accumulate(sums, dtype=np.int64)
        of_flags = sums & self._flag_bits
        running = np.add.accumulate(sums - of_flags)
        running += of_flags
        return running

    def _list_cuts(self, running: np.ndarray) -> np.ndarray:
        """Return the cell that each cut follows, and note the twins and their cells of gaps."""
        is_cut, is_gap = running.astype(bool), self._bins.is_gap
        twinned = None if is_gap is None else self._twinned(is_cut, is_gap)
        if self._levels is not None and self._order is None:
            is_cut[self._levels] = False
        if twinned is None:
            return is_cut.nonzero()[0]
        pairs = is_cut.astype("<u2").view(bool)
        pairs[1::2][twinned] = True
        cuts = pairs.nonzero()[0]
        self._is_twin = (cuts & ONE).astype(bool)
        self._twins = self._is_twin.nonzero()[0]
        return np.right_shift(cuts, ONE, out=cuts)

    def _twinned(self, is_cut: np.ndarray, is_gap: np.ndarray) -> np.ndarray | None:
        """Return the cells whose cuts have a twin: all but the last two of a column with gaps."""
        is_last = ~is_cut if self._flag_bits is None else is_cut <= self._flag_bits.astype(bool)
        lasts = is_last.nonzero()[0]
        at = is_gap[self._histogram.bins[lasts]].nonzero()[0]
        if not len(at):
            return None
        gaps, first = lasts[at], lasts[at - ONE] + ONE
        first[0] *= at[0] > 0
        sizes = gaps - first - ONE
        self._gaps = gaps.repeat(sizes)
        return ranges(first, sizes)

    def _at_cuts(self, running: np.ndarray, sums: np.ndarray) -> np.ndarray:
        left = running.take(self._after, mode="wrap")
        if self._twins is not None:
            left[self._twins] += sums[self._gaps]
        return left

    def _signs(self) -> np.ndarray:
        """Return 1 for the cuts whose head is the side that is summed, and -1 for the others."""
        if self._sign is None:
            self._sign = self._left_tallies >> 63 | ONE
        return self._sign

    def head_sums(self, channel: Channel) -> np.ndarray:
        if channel is self._histogram.tallied and self._tallied_sums is not None:
            return self._tallied_sums
        sums = self._histogram.sums(channel)
        head = self._at_cuts(self._running(sums), sums)
        head *= self._signs()
        return head

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        sign = of_column[self._bins.column[self._histogram.bins[self._after]]] * self._signs()
        return sign if self._flag_bits is None else sign * (self._flag_bits[self._after] | ONE)

    def contenders(self, hits: np.ndarray) -> Contenders:
        cells, of_cell, ranks = self._after[hits], self._histogram.bins, self._bins.ranks
        self._low = of_cell[cells]
        self._high = of_cell.take(cells + ONE, mode="wrap")
        if self._flag_bits is not None:
            self._high &= ~self._flag_bits[cells]
        margin = margins(ranks[self._low], ranks[self._high], self.level.sample)
        return Contenders(self.nodes.repeat(self.sizes)[hits], self._bins.column[self._low], margin)

    def turns(self, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which of these cuts part levels, and after which turn of the order they do."""
        assert self._levels is not None
        cells = self._after[cuts]
        turns = self._levels.searchsorted(cells)
        which = (self._levels.take(turns, mode="clip") == cells).nonzero()[0]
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
        return Sides(
            below, above, None if self._twins is None else self._is_twin[hits], None, levels
        )
