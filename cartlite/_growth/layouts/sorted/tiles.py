"""A tile: the same positions of a level, sorted by several columns, with a cut after each one."""

from typing import Any

import numpy as np

from cartlite._growth.cuts import Contenders, Cuts, Sequences, Sides
from cartlite._growth.layouts.ranks import margins, missing_rank
from cartlite._growth.level import ONE, Channel, Level
from cartlite._growth.search import Search
from cartlite._segments import running_sums

_EITHER_SIDE = np.array([[0], [1]])


class Span:
    """Neighbouring nodes of a level, and what is the same for all their lanes."""

    def __init__(self, level: Level, nodes: slice) -> None:
        self.within, self.nodes = nodes, np.arange(nodes.start, nodes.stop)
        self.sizes, starts = level.sizes[nodes], level.starts[nodes]
        first, stop = starts.item(0), level.ends.item(nodes.stop - 1)
        self.positions, self.starts = slice(first, stop), starts - first if first else starts
        self.node = self.nodes.repeat(self.sizes)
        after = np.arange(first + 1, stop + 1)
        self.n_head = after - starts.repeat(self.sizes)
        n_rest = level.ends[nodes].repeat(self.sizes) - after
        self.is_last, self.n_rest = np.logical_not(n_rest), np.maximum(n_rest, ONE)
        self.balance = (self.n_head * self.n_rest).astype(np.float64)
        self.shared: dict[Any, Any] = {}


class _Tile(Cuts):
    """The cuts of some lanes in a span.

    Parameters
    ----------
    positions : ndarray of shape (n_lanes, length)
        The span's rows in the order of each lane.
    column : ndarray of shape (n_lanes,) or (n_lanes, n_nodes)
        The column of each lane, or of each lane in each node of the span. Columns ascend.
    """

    def __init__(
        self, search: Search, span: Span, positions: np.ndarray, column: np.ndarray
    ) -> None:
        super().__init__(search.level, search.weights, span.nodes, span.starts, span.sizes)
        self._span, self.shape = span, positions.shape
        self._positions, self._column = positions.astype(np.intp, copy=False), column
        self.barred = span.is_last

    def spread(self, per_node: np.ndarray) -> np.ndarray:
        return per_node[..., self._span.within].repeat(self.sizes, -1)

    def n_rows(self) -> tuple[np.ndarray, np.ndarray]:
        return self._span.n_head, self._span.n_rest

    def head_sums(self, channel: Channel) -> np.ndarray:
        values = channel.values.take(self._positions, mode="wrap")
        if channel.totals is not None:
            return running_sums(values, self.starts, channel.totals[self._span.within])
        # Only a flat sum into a new array lets other threads run meanwhile.
        return np.add.accumulate(values.ravel()).reshape(self.shape)

    def rest_units(self, head: np.ndarray) -> np.ndarray:
        return self.spread(self.weights.total_units) + self._span.is_last - head

    def balance(self) -> np.ndarray:
        return self._span.balance if self.weights.units is None else super().balance()

    def sequences(self) -> Sequences:
        shared = self._span.shared
        return Sequences(self._positions, self.starts, self.sizes, self.nodes, None, shared)

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        signs = of_column.take(self._column)
        return signs[:, None] if signs.ndim == 1 else signs.repeat(self.sizes, 1)

    def _locate(self, hits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the lane, the node and the column of each cut."""
        length = np.array(self.shape[1])
        lane = hits // length
        node = self._span.node[hits - lane * length]
        at = lane if self._column.ndim == 1 else (lane, node - self.nodes[0])
        return lane, node, self._column[at]

    def _rows_beside(self, hits: np.ndarray) -> np.ndarray:
        return self.level.rows.take(self._positions.take(hits + _EITHER_SIDE))

    def describe(self, hits: np.ndarray, won: np.ndarray, column: np.ndarray) -> Sides:
        beside = self.level.sample.cells.at(self._rows_beside(hits), column)
        return Sides(beside[0], beside[1])


class RankedTile(_Tile):
    """A tile with the rank of each position and, if there are gaps, a mask of its twin lanes."""

    def __init__(
        self,
        search: Search,
        span: Span,
        positions: np.ndarray,
        column: np.ndarray,
        ranks: np.ndarray,
        missing_left: np.ndarray | None,
    ) -> None:
        super().__init__(search, span, positions, column)
        self._ranks, self._missing_left = ranks.ravel(), missing_left
        # This also bars the cut after a twin's leading gaps, which the other lane has.
        barred = np.empty(ranks.size, bool)
        np.less_equal(self._ranks[1:], self._ranks[:-1], out=barred[:-1])
        self.barred = barred = barred.reshape(self.shape)
        barred |= span.is_last
        if missing_left is not None:  # and in a node without gaps, the other lane has them all
            twins = missing_left.nonzero()[0]
            leading = self._ranks.take(self.starts + twins[:, None] * self.shape[1])
            barred[twins] |= (leading != missing_rank(ranks.dtype)).repeat(self.sizes, 1)

    def varies(self) -> np.ndarray:
        """Tell, as lanes by nodes, where a column has several values. Missing is one."""
        ranks = self._ranks.reshape(self.shape)
        return ranks[:, self.starts] != ranks[:, self.starts + self.sizes - 1]

    def contenders(self, hits: np.ndarray) -> Contenders:
        _, node, column = self._locate(hits)
        low, high = self._ranks[hits], self._ranks[1:][hits]
        if self._missing_left is None:
            return Contenders(node, column, high - low)
        return Contenders(node, column, margins(low, high, self.level.sample), low)

    def describe(self, hits: np.ndarray, won: np.ndarray, column: np.ndarray) -> Sides:
        sides = super().describe(hits, won, column)
        if self._missing_left is None:
            return sides
        return Sides(sides.below, sides.above, self._missing_left[hits // self.shape[1]])


class EqualValues(Exception):
    """A cut that would win in an `UnrankedTile` lies between equal values."""


class UnrankedTile(_Tile):
    """A tile that looks up the ranks of its contenders alone, in a table of lanes by rows."""

    def __init__(
        self,
        search: Search,
        span: Span,
        positions: np.ndarray,
        column: np.ndarray,
        table: np.ndarray,
    ) -> None:
        super().__init__(search, span, positions, column)
        self._table = table

    def contenders(self, hits: np.ndarray) -> Contenders:
        lane, node, column = self._locate(hits)
        low, high = self._table.take(self._rows_beside(hits) + lane * self._table.shape[1])
        if (low == high).any():
            raise EqualValues
        return Contenders(node, column, high - low)
