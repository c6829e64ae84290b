"""Few-valued columns: a bin for each distinct value, counted afresh at every level.

This is as exact as sorting, and needs no partition.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cartlite._growth.cuts import Contenders, Cuts
from cartlite._growth.layouts.base import Lanes, Task
from cartlite._growth.layouts.bins import BinSums, BinTable
from cartlite._growth.layouts.ranks import mid_ranks, missing_rank, rank_dtype
from cartlite._growth.level import Move
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, slices, starts_of


class BinnedLane(NamedTuple):
    """The bin of each row of the table, and each bin's value and rank."""

    column: int
    bins: np.ndarray
    values: np.ndarray
    ranks: np.ndarray


def bin_column(
    column: int, x: np.ndarray, values: np.ndarray, units: np.ndarray | None
) -> list[BinnedLane]:
    """Return the lanes of a column whose sorted distinct values, NaN last, are given."""
    bins = np.zeros(len(x), np.uint8)
    totals = np.empty(len(values), np.int64)  # of the rows up to and including each value
    for at, value in enumerate(values[:-1]):
        within = x <= value
        bins += within.view(np.uint8)
        totals[at] = np.count_nonzero(within) if units is None else units @ within
    totals[-1] = len(x) if units is None else units.sum()
    np.subtract(len(values) - 1, bins, out=bins)
    ranks = mid_ranks(np.diff(totals, prepend=0), np.zeros(1, np.intp)).astype(rank_dtype(units))
    lanes = [BinnedLane(column, bins, values, ranks)]
    if np.isnan(values[-1]):
        ranks[-1] = missing_rank(ranks.dtype)
        rolled = (bins + 1) % len(values)
        lanes.append(BinnedLane(column, rolled, np.roll(values, 1), np.roll(ranks, 1)))
    return lanes


class Histograms:
    """A table of rows by lanes that holds bins, numbered through all the lanes."""

    def __init__(
        self, lanes: list[BinnedLane], rows: np.ndarray, n_rows: int, n_classes: int
    ) -> None:
        n_bins = np.array([len(lane.values) for lane in lanes])
        self.first_bins = starts_of(n_bins)
        self.values = np.concatenate([lane.values for lane in lanes], dtype=np.float64)
        self.ranks = np.concatenate([lane.ranks for lane in lanes])
        self.has_gaps = bool(np.isnan(self.values).any())
        missing_left = np.isnan(self.values.take(self.first_bins))
        column = np.array([lane.column for lane in lanes])
        self.of_bin = Lanes(column.repeat(n_bins), missing_left.repeat(n_bins))
        self.twin_bins = self.of_bin.missing_left.nonzero()[0]
        self.gap_bins = self.first_bins.repeat(n_bins).take(self.twin_bins)
        bins = np.empty((n_rows, len(lanes)), np.min_scalar_type(len(self.values)))
        first_bins = self.first_bins.astype(bins.dtype)
        for block in slices(len(rows), 8 * BLOCK // len(lanes)):
            bins[rows[block]] = np.array([lane.bins[block] for lane in lanes]).T + first_bins
        self.table = BinTable(bins, len(self.values), n_classes)

    def searches(self, search: Search) -> list[Task]:
        return [partial(self._search, search, nodes) for nodes in self.table.batches(search.level)]

    def _search(self, search: Search, nodes: slice) -> Splits | None:
        cuts = _BinCuts(search, self, nodes)
        return search.best(cuts) if len(cuts.nodes) else None

    def moves(self, move: Move) -> list[Callable[[], None]]:
        return []


class _BinCuts(Cuts):
    """A cut after each occupied bin but the last, in every lane of some nodes."""

    def __init__(self, search: Search, columns: Histograms, nodes: slice) -> None:
        super().__init__(search.level, search.weights)
        self._columns, self._span = columns, nodes
        level, n_bins = self.level, len(columns.values)
        self._rows = BinSums(columns.table, level, nodes)
        counts = self._rows.sums(None)
        is_occupied = counts != 0
        if columns.has_gaps:  # a twin lane adds no cut in a node without gaps, nor just after them
            is_occupied[:, columns.twin_bins] &= is_occupied[:, columns.gap_bins]
            is_occupied[:, columns.gap_bins] = False
        self._occupied = is_occupied.ravel().nonzero()[0]
        n_rest = self._less_totals(counts, level.sizes).take(self._occupied)
        self._among_occupied = (n_rest != 0).nonzero()[0]
        self._cells = self._occupied.take(self._among_occupied)
        self.list_nodes(self._cells // n_bins + nodes.start)
        self.n_rest = -n_rest.take(self._among_occupied)
        self.n_head = self.spread(level.sizes) - self.n_rest

    def _less_totals(self, histogram: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Return each bin's head sum less its node's total, so that every lane ends at 0."""
        histogram[..., self._columns.first_bins] -= totals[..., self._span, None]
        flat = histogram.reshape(*histogram.shape[:-2], -1)
        return flat.cumsum(-1, out=flat)

    def head_sums(self, channel: np.ndarray, totals: np.ndarray | None = None) -> np.ndarray:
        histogram = self._rows.sums(channel)
        if totals is None:
            return histogram.cumsum(out=histogram.reshape(-1)).take(self._cells)
        return self._less_totals(histogram, totals).take(self._cells) + self.spread(totals)

    def class_sums(self, label: np.ndarray, totals: np.ndarray) -> np.ndarray:
        histogram = self._rows.sums(self.weights.units, label, len(totals))
        by_class = histogram.reshape(len(histogram), len(totals), -1).transpose(1, 0, 2)
        return self._less_totals(by_class, totals).take(self._cells, 1) + self.spread(totals)

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        columns = self._columns
        return of_column.take(columns.of_bin.column).take(self._cells % len(columns.values))

    def _bins_beside(self, hits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        n_bins, at = len(self._columns.values), self._among_occupied.take(hits)
        low, high = self._occupied.take(at), self._occupied.take(at + 1)
        node = low // n_bins
        first_cell = node * n_bins
        return node + self._span.start, low - first_cell, high - first_cell

    def contenders(self, hits: np.ndarray) -> Contenders:
        node, low, high = self._bins_beside(hits)
        ranks, of_bin = self._columns.ranks, self._columns.of_bin
        missing_left = of_bin.missing_left.take(low) if self._columns.has_gaps else None
        column = of_bin.column.take(low)
        return Contenders(node, column, ranks.take(low), ranks.take(high), missing_left)

    def describe(self, hits: np.ndarray, column: np.ndarray) -> np.ndarray:
        return self._columns.values.take(self._bins_beside(hits)[1:])
