"""`max_features` on numeric columns: sort each node by just the columns that it drew.

Keeping every column sorted would cost as much as searching them all.
"""

from functools import partial

import numpy as np

from cartlite._growth.draws import Draws
from cartlite._growth.layouts.base import Task
from cartlite._growth.layouts.root import Root
from cartlite._growth.layouts.sorted.resorted import ResortedColumns
from cartlite._growth.layouts.sorted.tiles import Span
from cartlite._growth.level import Level
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, batches, ranges, slices, starts_of


class DrawnColumns(ResortedColumns):
    """Lanes in which each node has its own columns."""

    def __init__(self, root: Root, draws: Draws) -> None:
        super().__init__(root)
        self._draws = draws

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
        cells = (column * self._ranks.shape[1]).repeat(span.sizes, 1)
        cells += search.level.rows[span.positions]
        tile = self._tile(search, span, column, lambda table: table.take(cells, mode="wrap"))
        varies |= tile.varies().any(axis=0)
        return search.best(tile)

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
