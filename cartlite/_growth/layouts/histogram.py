"""Few-valued columns: a bin for each distinct value, counted afresh at every level.

This is as exact as sorting, and needs no partition.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from cartlite._growth.cuts import Contenders, Cuts
from cartlite._growth.layouts.base import Lanes
from cartlite._growth.layouts.bins import MOST_COLUMNS, BinSums, BinTable
from cartlite._growth.layouts.ranks import (
    mid_ranks,
    missing_rank,
    rank_dtype,
    sort_rows,
    sorted_runs,
)
from cartlite._growth.layouts.root import Root
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, sizes_of, slices, starts_of

#: Up to this many values, comparing a column with each of them is quicker than sorting it.
_MOST_COMPARED = 32


class _Lane(NamedTuple):
    """The bin at each position of the root, and each bin's value and weight."""

    column: int
    bins: np.ndarray
    values: np.ndarray
    units: np.ndarray


def histogram_layouts(
    root: Root, columns: np.ndarray, most_bins: int
) -> tuple[list["Histograms"], np.ndarray]:
    """Return the layouts of those of these columns that have few values, and which they are."""
    parts = root.map(partial(_bin_columns, root, most_bins), columns)
    binned = [lane for part in parts for lane in part]
    varying = [_with_twin(lane) for lane in binned if len(lane.values) > 1]
    groups = (varying[group] for group in slices(len(varying), MOST_COLUMNS))
    layouts = [Histograms(root, [lane for lanes in group for lane in lanes]) for group in groups]
    return layouts, np.array([lane.column for lane in binned], np.intp)


def _bin_columns(root: Root, most_bins: int, columns: np.ndarray, x: np.ndarray) -> list[_Lane]:
    """Return a lane for each column that has few values. `x` has a row for each, and is spent."""
    if root.has_missing:
        np.fmin(x, np.inf, out=x)
    ordered = np.sort(x)
    starts = sorted_runs(ordered)
    values, sizes = ordered.take(starts), sizes_of(starts, x.size)
    n_bins = np.bincount(starts // x.shape[1])
    first, ends = starts_of(n_bins), n_bins.cumsum()
    bins = np.zeros(x.shape, np.uint8)
    for nth in range(n_bins[n_bins <= _MOST_COMPARED].max(initial=1) - 1):
        bins += (x > values.take(np.minimum(first + nth, ends - 1))[:, None]).view(np.uint8)
    values[values == np.inf] = np.nan
    lanes = []
    for at in (n_bins <= most_bins).nonzero()[0]:
        own = slice(first[at], ends[at])
        units = sizes[own]
        if n_bins[at] > _MOST_COMPARED:
            order, _ = sort_rows(x[at, None], root.has_missing)
            bins[at, order] = np.arange(n_bins[at]).repeat(units)
        if root.units is not None:
            units = np.zeros_like(units)
            np.add.at(units, bins[at].astype(np.intp), root.units)
        lanes.append(_Lane(columns[at], bins[at], values[own], units))
    return lanes


def _with_twin(lane: _Lane) -> list[_Lane]:
    if not np.isnan(lane.values[-1]):
        return [lane]
    bins = (lane.bins + 1) % len(lane.values)
    return [lane, _Lane(lane.column, bins, np.roll(lane.values, 1), np.roll(lane.units, 1))]


class Histograms(BinTable):
    """A table of rows by lanes that holds bins, numbered through all the lanes."""

    def __init__(self, root: Root, lanes: list[_Lane]) -> None:
        n_bins = np.array([len(lane.values) for lane in lanes])
        self.first_bins = starts_of(n_bins)
        self.values = np.concatenate([lane.values for lane in lanes], dtype=np.float64)
        is_gap = np.isnan(self.values)
        units = np.concatenate([lane.units for lane in lanes]) * ~is_gap
        self.ranks = mid_ranks(units, self.first_bins).astype(rank_dtype(root.units))
        self.ranks[is_gap] = missing_rank(self.ranks.dtype)
        self.has_gaps, missing_left = bool(is_gap.any()), is_gap.take(self.first_bins)
        column = np.array([lane.column for lane in lanes])
        self.of_bin = Lanes(column.repeat(n_bins), missing_left.repeat(n_bins))
        self.twin_bins = self.of_bin.missing_left.nonzero()[0]
        self.gap_bins = self.first_bins.repeat(n_bins).take(self.twin_bins)
        bins = np.empty((len(root.X), len(lanes)), np.min_scalar_type(len(self.values)))
        first_bins = self.first_bins.astype(bins.dtype)
        for block in slices(len(root.rows), 8 * BLOCK // len(lanes)):
            bins[root.rows[block]] = np.array([lane.bins[block] for lane in lanes]).T + first_bins
        super().__init__(bins, len(self.values), root.n_classes)

    def _best(self, search: Search, rows: BinSums) -> Splits | None:
        return search.best(_BinCuts(search, self, rows))


class _BinCuts(Cuts):
    """A cut after each occupied bin but the last, in every lane of some nodes."""

    def __init__(self, search: Search, columns: Histograms, rows: BinSums) -> None:
        super().__init__(search.level, search.weights)
        self._columns, self._rows, self._span = columns, rows, rows.nodes
        level, n_bins, counts, nodes = self.level, rows.n_bins, rows.counts, rows.nodes
        is_occupied = counts != 0
        if columns.has_gaps:  # a twin lane adds no cut in a node without gaps, nor just after them
            is_occupied[:, columns.twin_bins] &= is_occupied[:, columns.gap_bins]
            is_occupied[:, columns.gap_bins] = False
        self._occupied = is_occupied.ravel().nonzero()[0]
        n_rest = self._less_totals(counts, level.sizes[nodes]).take(self._occupied)
        self._among_occupied = (n_rest != 0).nonzero()[0]
        self._cells = self._occupied.take(self._among_occupied)
        self.list_nodes(self._cells // n_bins + nodes.start)
        self.n_rest = -n_rest.take(self._among_occupied)
        self.n_head = self.spread(level.sizes) - self.n_rest

    def _less_totals(self, histogram: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Turn each bin, in place, into its head's sum less the total. Every lane ends at 0."""
        histogram[..., self._columns.first_bins] -= totals[..., None]
        flat = histogram.reshape(-1)
        return np.add.accumulate(flat, out=flat)

    def head_sums(self, channel: np.ndarray, totals: np.ndarray | None = None) -> np.ndarray:
        histogram = self._rows.sums(channel)
        if totals is None:
            return histogram.cumsum(out=histogram.reshape(-1)).take(self._cells)
        less_totals = self._less_totals(histogram, totals[self._span])
        return less_totals.take(self._cells) + self.spread(totals)

    def class_sums(self, label: np.ndarray, totals: np.ndarray) -> np.ndarray:
        histogram = self._rows.class_sums(label, len(totals), self.weights.units)
        self._less_totals(histogram, totals[:, self._span].T)
        return self._rows.by_class(histogram, self._cells) + self.spread(totals)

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
