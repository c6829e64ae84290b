"""Numeric columns that are sorted afresh at every level, and so need not be moved.

That takes fewer calls, which is what a tiny table costs. It also lets each node have its own
columns, as in `drawn`. In a table with gaps, every column has two lanes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cartlite._growth.layouts.base import Task
from cartlite._growth.layouts.ranks import missing_rank, presort, rank_dtype
from cartlite._growth.layouts.root import Root
from cartlite._growth.layouts.sorted.tiles import RankedTile, Span
from cartlite._growth.move import Move
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits


class ResortedColumns:
    """Tables of columns by rows: each cell's rank, and a small key that sorts as the ranks do."""

    def __init__(self, root: Root) -> None:
        n_rows, n_columns = root.X.shape
        self._columns, self._has_gaps = np.arange(n_columns), root.has_missing
        self._ranks = self._keys = np.empty((n_columns, n_rows), rank_dtype(root.units))
        if root.units is not None or self._has_gaps:  # otherwise the ranks are small enough
            self._keys = np.empty(self._ranks.shape, np.int32)
        self._key_bits = (2 * n_rows).bit_length()
        self._gap_key = (1 << self._key_bits) - 1

        def fill(columns: np.ndarray, values: np.ndarray) -> None:
            order, ranks = presort(values, root.units, self._has_gaps)
            cells = root.rows.take(order) + columns[:, None] * n_rows
            self._ranks.reshape(-1)[cells] = ranks
            if self._keys is not self._ranks:
                is_gap, places = ranks == missing_rank(ranks.dtype), np.arange(len(root.rows))
                self._keys.reshape(-1)[cells] = np.where(is_gap, self._gap_key, places)

        list(root.map(fill, self._columns))

    def searches(self, search: Search) -> list[Task]:
        return [partial(self._search, search, slice(0, len(search.level.sizes)))]

    def moves(self, move: Move) -> list[Callable[[], None]]:
        return []

    def _search(self, search: Search, nodes: slice) -> Splits | None:
        span, rows = Span(search.level, nodes), search.level.rows
        return search.best(
            self._tile(search, span, self._columns, lambda table: table.take(rows, 1))
        )

    def _tile(
        self,
        search: Search,
        span: Span,
        column: np.ndarray,
        read: Callable[[np.ndarray], np.ndarray],
    ) -> RankedTile:
        """Sort a span by these columns, whose cells there `read` takes from a table."""
        keys, is_twin = read(self._keys), None
        if self._has_gaps:
            keys, column = keys.repeat(2, 0), column.repeat(2, 0)
            is_twin = (np.arange(len(keys)) & 1).astype(bool)
            keys[1::2] = keys[1::2] + 1 & self._gap_key  # which brings the gaps to the front
        positions, ranks = _sort_within_nodes(span, keys, self._key_bits)
        if self._keys is not self._ranks:
            read_as = np.arange(len(keys)) // (2 if self._has_gaps else 1)
            ranks = read(self._ranks).take(
                positions + read_as[:, None] * len(span.node), mode="wrap"
            )
        if span.positions.start:
            positions += span.positions.start
        return RankedTile(search, span, positions, column, ranks, is_twin)


def _sort_within_nodes(
    span: Span, keys: np.ndarray, key_bits: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the order of each lane of keys, and the keys in it plus a constant for each node."""
    n_nodes, length = len(span.nodes), len(span.node)
    position_bits = length.bit_length()
    node_step = 1 << key_bits + position_bits
    dtype: Any = np.int64 if n_nodes * node_step >> 31 else np.int32
    # One sort of node, key and position, packed in that order, sorts every node.
    around = np.arange(0, n_nodes * node_step, node_step, dtype=dtype).repeat(span.sizes)
    around += np.arange(length, dtype=dtype)
    keys, shift = keys.astype(dtype, copy=False), np.array(position_bits, dtype)
    keys <<= shift
    keys += around
    keys.sort()
    positions = keys & np.array((1 << position_bits) - 1, dtype)
    return positions, np.right_shift(keys, shift, out=keys)
