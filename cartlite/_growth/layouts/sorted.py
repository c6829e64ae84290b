"""Many-valued columns: sorted once, and kept sorted within each node by a stable partition."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cartlite._growth.layouts.base import Lanes, Task
from cartlite._growth.layouts.ranks import missing_rank, presort, rank_dtype
from cartlite._growth.layouts.root import Root
from cartlite._growth.layouts.tiles import Span, Tile
from cartlite._growth.level import Move
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, batches, slices


class SortedColumns:
    """For each lane, the level's positions by node and then by value, and the ranks beside them."""

    def __init__(self, root: Root, columns: np.ndarray) -> None:
        has_gaps = np.zeros(len(columns), bool)
        if root.has_missing:
            has_gaps = np.isnan(np.einsum("ij->j", root.X)).take(columns)
        self.lanes, self.has_gaps = Lanes.of(columns, has_gaps), bool(has_gaps.any())
        self.positions = positions = np.empty((len(self.lanes.column), len(root.rows)), np.int32)
        self.ranks = ranks = np.empty(positions.shape, rank_dtype(root.units))

        def fill(chosen: np.ndarray, values: np.ndarray) -> None:
            lanes = self.lanes.column.searchsorted(chosen)
            twinned = lanes[has_gaps[columns.searchsorted(chosen)]]
            positions[lanes], ranks[lanes] = presort(values, root.units, len(twinned) > 0)
            for lane in twinned:  # the twin has the gaps first
                shift = -ranks[lane].searchsorted(missing_rank(ranks.dtype))
                for array in (positions, ranks):
                    array[lane + 1] = np.roll(array[lane], shift)

        list(root.map(fill, columns))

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
                span = Span(level, nodes)
                groups = self._whole_columns(BLOCK // length)
                tasks += [partial(self._search, search, span, lanes) for lanes in groups]
        return tasks

    def _whole_columns(self, n_lanes: int) -> list[slice]:
        is_last = np.append(~self.lanes.missing_left[1:], True)
        ends = is_last.nonzero()[0] + 1
        stops = [int(ends[group.stop - 1]) for group in batches(ends, n_lanes)]
        return [slice(a, b) for a, b in zip([0, *stops], stops, strict=False)]

    def _search(self, search: Search, nodes: slice | Span, lanes: slice) -> Splits | None:
        span = Span(search.level, nodes) if isinstance(nodes, slice) else nodes
        cells = lanes, span.positions
        column, missing_left = self.lanes.column[lanes], self.lanes.missing_left[lanes]
        twins = missing_left if self.has_gaps else None
        return search.best(
            Tile(search, span, self.positions[cells], self.ranks[cells], column, twins)
        )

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
