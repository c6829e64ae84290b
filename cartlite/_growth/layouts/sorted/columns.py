"""Many-valued columns: sorted once, and kept sorted within each node by a stable partition."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cartlite._growth.layouts.base import Lanes, Task
from cartlite._growth.layouts.ranks import missing_rank, presort, rank_dtype
from cartlite._growth.layouts.root import Root
from cartlite._growth.layouts.sorted.tiles import EqualValues, RankedTile, Span, UnrankedTile
from cartlite._growth.level import Level
from cartlite._growth.move import Move, Partition
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, batches, slices, slices_up_to

#: Values are nearly distinct if no more than this share of any column repeats another.
_MOST_REPEATS = 0.05
#: Cells in a tile. Its many small calls hold the interpreter lock, so it pays to make it large.
_TILE = 2 * BLOCK


class SortedColumns:
    """For each lane, the level's positions by node and then by value.

    Their ranks move beside them, to rule out the cuts between equal values. If values are nearly
    distinct and `may_retry`, the ranks stay behind in a table by row instead: a tile is searched as
    if all values differed, and again with its ranks only if a winner turns out to part equal ones.
    """

    def __init__(self, root: Root, columns: np.ndarray, may_retry: bool) -> None:
        has_gaps = np.zeros(len(columns), bool)
        if root.has_missing:
            has_gaps = np.isnan(np.einsum("ij->j", root.X)).take(columns)
        self._lanes, self._has_gaps = Lanes.of(columns, has_gaps), bool(has_gaps.any())
        self._positions = positions = np.empty((len(self._lanes.column), len(root.rows)), np.int32)
        self._ranks = ranks = np.empty(positions.shape, rank_dtype(root.units))

        def fill(chosen: np.ndarray, values: np.ndarray) -> None:
            lanes = self._lanes.column.searchsorted(chosen)
            twinned = lanes[has_gaps[columns.searchsorted(chosen)]]
            positions[lanes], ranks[lanes] = presort(values, root.units, len(twinned) > 0)
            for lane in twinned:  # the twin has the gaps first
                shift = -ranks[lane].searchsorted(missing_rank(ranks.dtype))
                for array in (positions, ranks):
                    array[lane + 1] = np.roll(array[lane], shift)

        list(root.map(fill, columns))
        self._retried = 0
        self._ranks_move = not (may_retry and ranks.size > BLOCK and self._is_nearly_distinct())
        if not self._ranks_move:
            self._ranks = np.empty((len(ranks), len(root.X)), ranks.dtype)

            def file_by_row(lanes: slice) -> None:
                cells = root.rows.take(positions[lanes], mode="wrap")
                cells += np.arange(len(cells))[:, None] * len(root.X)
                self._ranks[lanes].reshape(-1)[cells.ravel()] = ranks[lanes].ravel()

            root.run(file_by_row, slices(len(ranks), BLOCK // len(root.rows)))

    def _is_nearly_distinct(self) -> bool:
        repeats = (self._ranks[:, 1::32] == self._ranks[:, :-1:32]).mean(axis=1)
        return not self._has_gaps and repeats.max() <= _MOST_REPEATS

    def _ranks_beside(self, level: Level, lanes: slice, positions: slice) -> np.ndarray:
        rows = level.rows.take(self._positions[lanes, positions])
        return np.take_along_axis(self._ranks[lanes], rows, 1)

    def searches(self, search: Search) -> list[Task]:
        # A tile takes all lanes of some small nodes, so that its gathers stay within a few pages,
        # or some lanes of one large node.
        level, n_lanes = search.level, len(self._positions)
        every_lane, everywhere = slice(0, n_lanes), slice(0, len(level.rows))
        if not self._ranks_move and self._retried > self._positions.size:  # it does not pay here
            for lanes in slices(n_lanes, BLOCK // len(level.rows)):
                self._ranks[lanes, everywhere] = self._ranks_beside(level, lanes, everywhere)
            self._ranks_move = True
        if n_lanes * len(level.rows) <= _TILE:
            return [partial(self._search, search, slice(0, len(level.sizes)), every_lane)]
        tasks: list[Task] = []
        for nodes in batches(level.ends, _TILE // n_lanes):
            length = int(level.ends[nodes.stop - 1] - level.starts[nodes.start])
            if n_lanes * length <= _TILE:
                tasks.append(partial(self._search, search, nodes, every_lane))
            else:
                span, groups = Span(level, nodes), self._whole_columns(_TILE // length)
                tasks += [partial(self._search, search, span, lanes) for lanes in groups]
        return tasks

    def _whole_columns(self, n_lanes: int) -> list[slice]:
        """Group about this many lanes at a time, keeping twins together."""
        ends = np.append(~self._lanes.missing_left[1:], True).nonzero()[0] + 1
        return slices_up_to(ends[[group.stop - 1 for group in batches(ends, n_lanes)]])

    def _search(self, search: Search, nodes: slice | Span, lanes: slice) -> Splits | None:
        span = Span(search.level, nodes) if isinstance(nodes, slice) else nodes
        positions, column = self._positions[lanes, span.positions], self._lanes.column[lanes]
        if self._ranks_move:
            ranks = self._ranks[lanes, span.positions]
        else:
            tile = UnrankedTile(search, span, positions, column, self._ranks[lanes])
            try:
                return search.best(tile)
            except EqualValues:
                self._retried += positions.size
                ranks = self._ranks_beside(search.level, lanes, span.positions)
        twins = self._lanes.missing_left[lanes] if self._has_gaps else None
        ranked = RankedTile(search, span, positions, column, ranks, twins)
        if search.column_draws is not None:
            is_drawn = ranked.varies()
            lane, at = is_drawn.nonzero()
            is_drawn[lane, at] = search.column_draws.looks_at(span.nodes[at], column[lane])
            ranked.bar((~is_drawn).repeat(span.sizes, 1))
        return search.best(ranked)

    def moves(self, move: Move) -> list[Callable[[], None]]:
        partition = move.partition
        groups = slices(len(self._positions), BLOCK // len(partition.position))
        return [partial(self._move, partition, lanes) for lanes in groups]

    def _move(self, partition: Partition, lanes: slice) -> None:
        before, (_, n_left, n_positions) = (lanes, slice(0, len(partition.position))), partition
        moved, lefts, rights = partition.apply(self._positions[before])
        shape = lanes.stop - lanes.start, -1
        lefts, rights = lefts.reshape(shape), rights.reshape(shape)
        arrays = [(self._positions, moved)]
        if self._ranks_move:
            arrays.append((self._ranks, self._ranks[before].copy()))
        for array, old in arrays:
            array[lanes, :n_left] = old.take(lefts, mode="wrap")
            array[lanes, n_left:n_positions] = old.take(rights, mode="wrap")
