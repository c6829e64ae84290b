"""A tile: the same positions of a level, sorted by several columns, with a cut after each one."""

from typing import Any

import numpy as np

from cartlite._growth.cuts import Contenders, Cuts, Sequences
from cartlite._growth.layouts.ranks import missing_rank
from cartlite._growth.level import Level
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
        self.n_rest = level.ends[nodes].repeat(self.sizes) - after
        self.is_last = self.n_rest == 0
        self.n_rest[self.is_last] = 1
        self.shared: dict[Any, Any] = {}


class Tile(Cuts):
    """The cuts of some lanes in a span.

    Parameters
    ----------
    positions, ranks : ndarray of shape (n_lanes, length)
        The span's rows in the order of each lane, and their ranks.
    column : ndarray of shape (n_lanes,) or (n_lanes, n_nodes)
        The column of each lane, or of each lane in each node of the span. Columns ascend.
    missing_left : ndarray of shape (n_lanes,), or None
        Which lanes are twins. None if there are no gaps.
    """

    def __init__(
        self,
        search: Search,
        span: Span,
        positions: np.ndarray,
        ranks: np.ndarray,
        column: np.ndarray,
        missing_left: np.ndarray | None,
    ) -> None:
        self.level, self.weights, self._span = search.level, search.weights, span
        self.nodes, self.starts, self.sizes = span.nodes, span.starts, span.sizes
        self.n_head, self.n_rest, self.shape = span.n_head, span.n_rest, positions.shape
        self._positions = positions.astype(np.intp, copy=False)
        self._column, self._missing_left = column, missing_left
        self._ranks = ranks = ranks.ravel()
        # This also bars the cut after a twin's leading gaps, which the other lane has.
        barred = np.empty(len(ranks), bool)
        np.less_equal(ranks[1:], ranks[:-1], out=barred[:-1])
        self.barred = barred.reshape(self.shape)
        self.barred |= span.is_last
        if missing_left is not None:  # and in a node without gaps, the other lane has them all
            twins = missing_left.nonzero()[0]
            leading = ranks.take(self.starts + twins[:, None] * self.shape[1])
            self.barred[twins] |= (leading != missing_rank(ranks.dtype)).repeat(self.sizes, 1)

    def spread(self, per_node: np.ndarray) -> np.ndarray:
        return per_node[..., self._span.within].repeat(self.sizes, -1)

    def head_sums(self, channel: np.ndarray, totals: np.ndarray | None = None) -> np.ndarray:
        values = channel.take(self._positions, mode="wrap")
        if totals is not None:
            return running_sums(values, self.starts, totals[self._span.within])
        flat = values.ravel()
        np.add.accumulate(flat, out=flat)
        return values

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
        shared = self._span.shared
        return Sequences(self._positions, self.starts, self.sizes, self.nodes, None, shared)

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        signs = of_column.take(self._column)
        return signs[:, None] if signs.ndim == 1 else signs.repeat(self.sizes, 1)

    def contenders(self, hits: np.ndarray) -> Contenders:
        lane, along = np.divmod(hits, self.shape[1])
        node = self._span.node[along]
        column = self._column[lane if self._column.ndim == 1 else (lane, node - self.nodes[0])]
        missing_left = None if self._missing_left is None else self._missing_left[lane]
        return Contenders(node, column, self._ranks[hits], self._ranks[1:][hits], missing_left)

    def describe(self, hits: np.ndarray, column: np.ndarray) -> np.ndarray:
        rows = self.level.rows[self._positions.take(hits + _EITHER_SIDE)]
        return self.level.sample.cells.at(rows, column)
