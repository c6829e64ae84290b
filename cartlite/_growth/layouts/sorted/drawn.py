"""`max_features` on complete numeric columns: sort each node by just the columns that it drew.

Keeping every column sorted would cost as much as searching them all.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from cartlite._growth.draws import Draws
from cartlite._growth.layouts.base import Task
from cartlite._growth.layouts.ranks import presort, rank_dtype
from cartlite._growth.layouts.root import Root
from cartlite._growth.layouts.sorted.tiles import RankedTile, Span
from cartlite._growth.level import Level
from cartlite._growth.move import Move
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, batches, ranges, slices, starts_of


class DrawnColumns:
    """Tables of columns by rows: each cell's rank and, with weights, its place in sorted order."""

    def __init__(self, root: Root, draws: Draws) -> None:
        n_rows, n_columns = root.X.shape
        self._draws, self._ranks = draws, np.empty((n_columns, n_rows), rank_dtype(root.units))
        # Without weights the ranks are small enough to sort by.
        self._keys = self._ranks if root.units is None else np.empty(self._ranks.shape, np.int32)

        def fill(columns: np.ndarray, values: np.ndarray) -> None:
            order, ranks = presort(values, root.units, False)
            cells = root.rows.take(order) + columns[:, None] * n_rows
            self._ranks.reshape(-1)[cells] = ranks
            if root.units is not None:
                self._keys.reshape(-1)[cells] = np.arange(len(root.rows), dtype=np.int32)

        list(root.map(fill, np.arange(n_columns)))

    def searches(self, search: Search) -> list[Task]:
        cost = search.level.sizes * self._draws.max_features + len(self._ranks)
        return [partial(self._search, search, nodes) for nodes in batches(cost.cumsum(), BLOCK)]

    def _search(self, search: Search, nodes: slice) -> Splits | None:
        span = Span(search.level, nodes)
        drawn, varies = self._draws.first_columns(nodes).T, np.zeros(len(span.nodes), bool)
        groups = slices(len(drawn), BLOCK // len(span.node))
        found = [self._best(search, span, drawn[group], varies) for group in groups]
        if not varies.all():
            self._draw_on(search.level, span, (~varies).nonzero()[0], drawn[0])
            found.append(self._best(search, span, drawn[:1], varies))
        return search.merge(found)

    def _best(
        self, search: Search, span: Span, column: np.ndarray, varies: np.ndarray
    ) -> Splits | None:
        """Search each node's columns, and mark the nodes in which one of them varies."""
        rows, length = search.level.rows[span.positions], len(span.node)
        firsts = (column * self._ranks.shape[1]).repeat(span.sizes, 1)
        position_bits, key_bits = length.bit_length(), (2 * self._ranks.shape[1]).bit_length()
        # One sort of node, key and position, packed in that order, sorts every node.
        keys = self._keys.take(firsts + rows, mode="wrap").astype(np.int64) << position_bits
        keys += ((span.node - span.nodes[0]) << (key_bits + position_bits)) + np.arange(length)
        keys.sort()
        positions = keys & ((1 << position_bits) - 1)
        if self._keys is self._ranks:
            ranks = (keys >> position_bits) & ((1 << key_bits) - 1)
        else:
            ranks = self._ranks.take(firsts + rows.take(positions), mode="wrap")
        varies |= (ranks[:, span.starts] != ranks[:, span.starts + span.sizes - 1]).any(axis=0)
        positions += span.positions.start
        return search.best(RankedTile(search, span, positions, column, ranks, None))

    def _draw_on(self, level: Level, span: Span, stuck: np.ndarray, column: np.ndarray) -> None:
        """Set `column`, for nodes that drew only constant ones, to their first that varies."""
        sizes, nodes = span.sizes[stuck], span.nodes[stuck]
        rows, starts = level.rows[ranges(level.starts[nodes], sizes)], starts_of(sizes)
        varies = np.empty((len(self._ranks), len(stuck)), bool)
        for group in slices(len(self._ranks), BLOCK // len(rows)):
            ranks = self._ranks[group].take(rows, 1)
            varies[group] = np.minimum.reduceat(ranks, starts, 1) < np.maximum.reduceat(
                ranks, starts, 1
            )
        varying, at = varies.nonzero()
        is_first = self._draws.comes_first(nodes[at], varying)
        column[stuck[at[is_first]]] = varying[is_first]

    def moves(self, move: Move) -> list[Callable[[], None]]:
        return []
