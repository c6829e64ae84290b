"""Many-valued columns: sorted once, and kept sorted within each node by a stable partition."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cartlite._growth.cuts import Contenders, Cuts, Sequences
from cartlite._growth.layouts.base import Lanes, Task
from cartlite._growth.layouts.ranks import missing_rank
from cartlite._growth.level import Level, Move
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, batches, running_sums, slices

_EITHER_SIDE = np.array([[0], [1]])


class SortedColumns:
    """For each lane, the level's positions by node and then by value, and the ranks beside them."""

    def __init__(self, positions: np.ndarray, ranks: np.ndarray, lanes: Lanes) -> None:
        self.positions, self.ranks, self.lanes = positions, ranks, lanes
        self.has_gaps = bool(lanes.missing_left.any())

    def searches(self, search: Search) -> list[Task]:
        # A tile takes all lanes of some small nodes, so that its gathers stay within a few pages,
        # or some lanes of one large node.
        level, n_lanes = search.level, len(self.positions)
        every_lane = slice(0, n_lanes)
        if n_lanes * len(level.rows) <= BLOCK:
            return [partial(self._search, search, slice(0, len(level.sizes)), every_lane)]
        tasks: list[Task] = []
        for nodes in batches(level.ends, BLOCK // n_lanes):
            length = int(level.ends[nodes.stop - 1] - level.starts[nodes.start])
            if n_lanes * length <= 2 * BLOCK:
                tasks.append(partial(self._search, search, nodes, every_lane))
            else:
                span = _Span(level, nodes)
                groups = self._whole_columns(BLOCK // length)
                tasks += [partial(self._search, search, span, lanes) for lanes in groups]
        return tasks

    def _whole_columns(self, n_lanes: int) -> list[slice]:
        is_last = np.append(~self.lanes.missing_left[1:], True)
        ends = is_last.nonzero()[0] + 1
        stops = [int(ends[group.stop - 1]) for group in batches(ends, n_lanes)]
        return [slice(a, b) for a, b in zip([0, *stops], stops, strict=False)]

    def _search(self, search: Search, nodes: "slice | _Span", lanes: slice) -> Splits | None:
        span = _Span(search.level, nodes) if isinstance(nodes, slice) else nodes
        return search.best(_Tile(search, self, span, lanes))

    def moves(self, move: Move) -> list[Callable[[], None]]:
        groups = slices(len(self.positions), BLOCK // len(move.position))
        return [partial(self._move, move, lanes) for lanes in groups]

    def _move(self, move: Move, lanes: slice) -> None:
        before = slice(0, len(move.position))
        moved, lefts, rights = move.partition(self.positions[lanes, before])
        n_lanes = lanes.stop - lanes.start
        lefts, rights = lefts.reshape(n_lanes, -1), rights.reshape(n_lanes, -1)
        for array, old in ((self.positions, moved), (self.ranks, self.ranks[lanes, before].copy())):
            array[lanes, : move.n_left] = old.take(lefts, mode="wrap")
            array[lanes, move.n_left : move.n_positions] = old.take(rights, mode="wrap")


class _Span:
    """Neighbouring nodes of a level, and what is the same for all their lanes."""

    def __init__(self, level: Level, nodes: slice) -> None:
        self.nodes, self.sizes, starts = nodes, level.sizes[nodes], level.starts[nodes]
        first = int(starts[0])
        self.starts = starts - first if first else starts
        self.node = np.arange(nodes.start, nodes.stop).repeat(self.sizes)
        self.positions = slice(first, first + len(self.node))
        self.n_head = np.arange(1, len(self.node) + 1) - self.starts.repeat(self.sizes)
        self.n_rest = self.sizes.repeat(self.sizes) - self.n_head
        self.is_last = self.n_rest == 0
        self.n_rest += self.is_last
        self.shared: dict[Any, Any] = {}


class _Tile(Cuts):
    """A cut after each position of a span, in each of some lanes."""

    def __init__(self, search: Search, columns: SortedColumns, span: _Span, lanes: slice) -> None:
        super().__init__(search.level, search.weights)
        self._columns, self._span, self._lanes = columns, span, lanes
        self.nodes = np.arange(span.nodes.start, span.nodes.stop)
        self.starts, self.sizes = span.starts, span.sizes
        self.n_head, self.n_rest = span.n_head, span.n_rest
        self._positions = columns.positions[lanes, span.positions].astype(np.intp)
        self._ranks = ranks = columns.ranks[lanes, span.positions].ravel()
        self.shape = self._positions.shape
        # This also bars the cut after a lane's leading gaps, which its twin lane has.
        barred = np.empty(len(ranks), bool)
        np.less_equal(ranks[1:], ranks[:-1], out=barred[:-1])
        self.barred = barred.reshape(self.shape)
        self.barred |= span.is_last
        if columns.has_gaps:  # and in a node without gaps, the twin has all the others too
            twins = columns.lanes.missing_left[lanes].nonzero()[0]
            leading = ranks.take(self.starts + twins[:, None] * self.shape[1])
            self.barred[twins] |= (leading != missing_rank(ranks.dtype)).repeat(self.sizes, 1)

    def spread(self, per_node: np.ndarray) -> np.ndarray:
        return per_node[..., self._span.nodes].repeat(self.sizes, -1)

    def head_sums(self, channel: np.ndarray, totals: np.ndarray | None = None) -> np.ndarray:
        values = channel.take(self._positions, mode="wrap")
        if totals is None:
            flat = values.ravel()
            np.add.accumulate(flat, out=flat)
            return values
        return running_sums(values, self.starts, totals[self._span.nodes])

    def rest_units(self, head: np.ndarray) -> np.ndarray:
        return self.spread(self.weights.total_units) + self._span.is_last - head

    def balance(self) -> np.ndarray:
        if self.weights.units is not None:
            return super().balance()
        shared = self._span.shared
        if "balance" not in shared:
            shared["balance"] = super().balance()
        return shared["balance"]

    def sequences(self) -> Sequences:
        return Sequences(
            self._positions, self.starts, self.sizes, self.nodes, None, self._span.shared
        )

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        return of_column.take(self._columns.lanes.column[self._lanes])[:, None]

    def contenders(self, hits: np.ndarray) -> Contenders:
        lanes, length = self._columns.lanes, self.shape[1]
        lane = hits // length
        node = self._span.node.take(hits - lane * length)
        low, high = self._ranks.take(hits + _EITHER_SIDE)
        missing_left = None
        if self._columns.has_gaps:
            missing_left = lanes.missing_left[self._lanes].take(lane)
        return Contenders(node, lanes.column[self._lanes].take(lane), low, high, missing_left)

    def describe(self, hits: np.ndarray, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = self.level.rows.take(self._positions.take(hits + _EITHER_SIDE))
        below, above = self.level.sample.cells.at(rows, column)
        return below, above


def gaps_first(order: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the twin of a sorted column, with its missing values moved from last to first."""
    n_missing = len(ranks) - int(ranks.searchsorted(missing_rank(ranks.dtype)))
    return np.roll(order, n_missing), np.roll(ranks, n_missing)
