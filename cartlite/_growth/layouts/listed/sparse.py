"""Columns held by their non-zero entries alone.

Each lane comes in two halves that run inward from its ends: the negative values ascending, and the
positive ones descending. Every cut then has a head without zeros, and the zeros are in the rest.
Missing values lead the ascending half if they go left, and the descending half if they go right.

Any column can be held this way, and all are when nodes draw their cuts at random.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cartlite._growth.cuts import Contenders, Cuts, Sequences, Sides
from cartlite._growth.draws import Draws, uniform
from cartlite._growth.layouts.base import Lanes, Layout
from cartlite._growth.layouts.listed.entries import MOST_ENTRIES, Entries, Segments
from cartlite._growth.layouts.ranks import margins, mid_ranks, missing_rank, rank_dtype, sort_rows
from cartlite._growth.layouts.root import Root
from cartlite._growth.level import Channel
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import batches, key_runs, owners, prefix_sums, run_starts, sizes_of
from cartlite._tree import goes_right

_ZERO = -1  # stands for an entry where the zeros would be


def sparse_layouts(root: Root, columns: np.ndarray, draws: Draws | None) -> list[Layout]:
    """Return the layouts of these columns, of a sparse or a dense table."""
    if isinstance(root.X, np.ndarray):
        parts: Iterable[_Part] = root.map(_non_zeros, columns, MOST_ENTRIES)
    else:
        parts = _parts_of(root.X[root.rows].tocsc())
    layouts: list[Layout] = []
    waiting: list[_Part] = []

    def gather(least: int) -> None:
        if sum(len(part.values) for part in waiting) >= least:
            whole = _Part._make(map(np.concatenate, zip(*waiting, strict=True)))
            layouts.append(SparseColumns(root, whole, draws))
            waiting.clear()

    for part in parts:
        waiting.append(part)
        gather(MOST_ENTRIES // 2)
    gather(1)
    return layouts


class _Part(NamedTuple):
    """Ascending columns, how many entries each has, and the entries, column after column."""

    columns: np.ndarray
    counts: np.ndarray
    positions: np.ndarray
    values: np.ndarray


def _non_zeros(columns: np.ndarray, values: np.ndarray) -> _Part:
    cells = (values != 0).ravel().nonzero()[0]
    counts = np.diff(cells.searchsorted(np.arange(0, values.size + 1, values.shape[1])))
    return _Part(columns, counts, cells % values.shape[1], values.take(cells))


def _parts_of(table: sparse.csc_array) -> Iterator[_Part]:
    table.eliminate_zeros()
    for group in batches(table.indptr[1:], MOST_ENTRIES):
        bounds = table.indptr[group.start : group.stop + 1]
        entries = slice(bounds[0], bounds[-1])
        columns = np.arange(group.start, group.stop)
        yield _Part(columns, np.diff(bounds), table.indices[entries], table.data[entries])


class SparseColumns(Entries):
    """The entries of some columns. Half ``2 * lane`` ascends, and ``2 * lane + 1`` descends."""

    def __init__(self, root: Root, part: _Part, draws: Draws | None) -> None:
        columns, counts, positions, values = part
        units, n_rows = root.units, len(root.rows)
        owner, is_gap = owners(counts), np.isnan(values)
        has_gaps = np.bincount(owner[is_gap], minlength=len(columns)) > 0
        self.lanes, self.has_gaps = Lanes.of(columns, has_gaps), bool(has_gaps.any())
        lane = (~self.lanes.missing_left).nonzero()[0].take(owner)
        half = 2 * lane + ~(values < 0)
        if self.has_gaps:
            twins = has_gaps.take(owner)
            half = np.append(half, (2 * lane + 2 + (values > 0))[twins])
            positions, values = (np.append(array, array[twins]) for array in (positions, values))

        inward = sort_rows(abs(values)[None], self.has_gaps)[0][0, ::-1]
        half = half.astype(np.min_scalar_type(2 * len(self.lanes.column)))
        order = inward.take(half.take(inward).argsort(kind="stable"))
        half, positions, values = half.take(order), positions.take(order), values.take(order)
        weight = np.ones(len(half), np.int64) if units is None else units.take(positions)
        ranks = self._rank(half, values, weight, n_rows if units is None else int(units.sum()))
        ranks = ranks.astype(rank_dtype(units))
        ranks[np.isnan(values)] = missing_rank(ranks.dtype)
        kept = values if draws is not None else None
        super().__init__(self.lanes.column.repeat(2), half, positions, ranks, kept, draws)

    def _rank(
        self, half: np.ndarray, values: np.ndarray, weight: np.ndarray, total: int
    ) -> np.ndarray:
        """Set the rank of each lane's zeros, and return the ranks of the entries."""
        starts = run_starts(half, values)
        half, is_gap = half.take(starts).astype(np.intp), np.isnan(values.take(starts))
        run_units = np.add.reduceat(weight, starts)
        sums = np.zeros((len(self.lanes.column), 3), np.int64)
        np.add.at(sums.reshape(-1), 3 * (half >> 1) + np.where(is_gap, 2, half & 1), run_units)
        negative, positive, missing = sums.T
        present = total - missing
        self.zero_rank = present + negative - positive
        ranks = mid_ranks(run_units * ~is_gap, run_starts(half))
        ranks = np.where(half & 1, 2 * present.take(half >> 1) - ranks, ranks)
        return ranks.repeat(sizes_of(starts, len(values)))

    def _best(self, search: Search, segments: Segments) -> Splits | None:
        node_sizes = search.level.sizes.take(segments.node)
        if self._draws is not None:
            segment, ends, drawn = self._draw_cuts(segments, node_sizes, self._draws)
        else:
            is_end = segments.run_ends()
            is_end[segments.starts + segments.sizes - 1] = segments.sizes < node_sizes
            ends, drawn = is_end.nonzero()[0], None
            segment = owners(segments.sizes).take(ends)
        if not len(ends):
            return None
        return search.best(_SparseCuts(search, self, segments, segment, ends, drawn))

    def _draw_cuts(
        self, segments: Segments, node_sizes: np.ndarray, draws: Draws
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Draw a threshold between each column's extremes, and a side for its missing values."""
        values, lane = segments.values, segments.lane >> 1
        assert values is not None
        firsts = run_starts(segments.node, lane)
        n_halves, starts = sizes_of(firsts, len(lane)), segments.starts.take(firsts)
        has_zeros = sizes_of(starts, len(values)) < node_sizes.take(firsts)
        zero = np.where(has_zeros, 0, np.nan)
        least = np.fmin(np.fmin.reduceat(values, starts), zero).repeat(n_halves)
        most = np.fmax(np.fmax.reduceat(values, starts), zero).repeat(n_halves)
        hashes = draws.for_cuts(segments.node, segments.column)
        part = uniform(hashes)
        threshold = np.maximum(least * (1 - part) + most * part, least)
        threshold = np.where(threshold < most, threshold, least)

        missing_right, descends = None, (segments.lane & 1).astype(bool)
        usable = descends == (threshold >= 0)
        if self.has_gaps:
            missing_left = self.lanes.missing_left
            has_twin = (missing_left | np.roll(missing_left, -1)).take(lane)
            heads = (hashes & np.uint64(1)).astype(bool) & (least < most)
            usable &= missing_left.take(lane) == (heads & has_twin)
            missing_right = descends.repeat(segments.sizes)
        right = goes_right(values, threshold.repeat(segments.sizes), missing_right)
        n_right = np.add.reduceat(right, segments.starts, dtype=np.intp)
        n_head = np.where(descends, n_right, segments.sizes - n_right)
        segment = (usable & (n_head > 0) & (n_head < node_sizes)).nonzero()[0]
        return segment, (segments.starts + n_head - 1).take(segment), threshold.take(segment)


class _SparseCuts(Cuts):
    """A cut after each of the entries `ends`, which lie in the segments `segment`."""

    def __init__(
        self,
        search: Search,
        columns: SparseColumns,
        segments: Segments,
        segment: np.ndarray,
        ends: np.ndarray,
        drawn: np.ndarray | None,
    ) -> None:
        node = segments.node.take(segment, mode="wrap")
        super().__init__(search.level, search.weights, *key_runs(node))
        self._columns, self._segments, self._segment = columns, segments, segment
        self._ends, self._drawn = ends, drawn
        self._positions = segments.positions.astype(np.intp)
        self._first = segments.starts.take(segment, mode="wrap")
        self.shape = node.shape
        self._n_head = ends - self._first
        self._n_head += 1
        self._n_rest = self.spread(self.level.sizes) - self._n_head
        if columns.has_gaps:  # the cut after gaps on the left is one that the twin lane has
            low = self._ranks(*self._beside(np.arange(len(ends))))[0]
            self.barred = low == missing_rank(low.dtype)

    def n_rows(self) -> tuple[np.ndarray, np.ndarray]:
        return self._n_head, self._n_rest

    def head_sums(self, channel: Channel) -> np.ndarray:
        before = prefix_sums(channel.values.take(self._positions, mode="wrap"))
        sums = before[1:].take(self._ends, mode="wrap")
        sums -= before.take(self._first, mode="wrap")
        return sums

    def sequences(self) -> Sequences:
        segments = self._segments
        return Sequences(
            self._positions[None], segments.starts, segments.sizes, segments.node, self._ends, {}
        )

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        sign = of_column.take(self._segments.column) * (1 - 2 * (self._segments.lane & 1))
        return sign.take(self._segment)

    def _beside(self, hits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the segments of these cuts, and the entries just below and just above them."""
        segments, segment, inside = self._segments, self._segment.take(hits), self._ends.take(hits)
        half, outside = segments.lane.take(segment), inside + 1
        at = (outside == (segments.starts + segments.sizes).take(segment)).nonzero()[0]
        if len(at):  # past a half's end come the zeros or, if there are none, the other half's end
            own, own_half = segment.take(at), half.take(at)
            other = (own + 1 - 2 * (own_half & 1)).clip(0, len(segments.node) - 1)
            node, size = segments.node.take(own), segments.sizes.take(other)
            meets = segments.node.take(other) == node
            meets &= segments.lane.take(other) == own_half ^ 1
            meets &= size == self._n_rest.take(hits.take(at))
            outside[at] = np.where(meets, segments.starts.take(other) + size - 1, _ZERO)
        swap = (half & 1) * (outside - inside)
        return segment, np.array([inside + swap, outside - swap])

    def _ranks(self, segment: np.ndarray, entries: np.ndarray) -> np.ndarray:
        ranks = self._segments.ranks.take(entries)
        zero_rank = self._columns.zero_rank.take(self._segments.lane.take(segment) >> 1)
        return np.where(entries == _ZERO, zero_rank.astype(ranks.dtype), ranks)

    def contenders(self, hits: np.ndarray) -> Contenders:
        segments, (segment, entries) = self._segments, self._beside(hits)
        low, high = self._ranks(segment, entries)
        node, column = segments.node.take(segment), segments.column.take(segment)
        return Contenders(node, column, margins(low, high, self.level.sample), low)

    def describe(self, hits: np.ndarray, won: np.ndarray, column: np.ndarray) -> Sides:
        segment, entries = self._beside(hits)
        rows = self.level.rows.take(self._positions.take(entries))
        below, above = np.where(entries == _ZERO, 0, self.level.sample.cells.at(rows, column))
        missing_left = self._columns.lanes.missing_left.take(self._segments.lane.take(segment) >> 1)
        return Sides(below, above, missing_left, None if self._drawn is None else self._drawn[hits])
