"""Lanes of any length, as one list of entries by node and then by lane."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cartlite._growth.draws import Draws
from cartlite._growth.layouts.base import Task
from cartlite._growth.level import Level
from cartlite._growth.move import Move, Partition
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, owners, ranges, sizes_of, starts_of

#: Columns are divided among layouts of about this many entries.
MOST_ENTRIES = 2 * BLOCK


class Segments(NamedTuple):
    """Entries, and the segment that each lane has in each node.

    Attributes
    ----------
    positions, ranks, values : ndarray of shape (n_entries,)
        `values` is None unless cuts are drawn at random.
    starts, sizes, node, lane, column : ndarray of shape (n_segments,)
    """

    positions: np.ndarray
    ranks: np.ndarray
    values: np.ndarray | None
    starts: np.ndarray
    sizes: np.ndarray
    node: np.ndarray
    lane: np.ndarray
    column: np.ndarray

    def take(self, chosen: np.ndarray) -> "Segments":
        """Return the segments at these indices."""
        sizes = self.sizes.take(chosen)
        entries = ranges(self.starts.take(chosen), sizes)
        return Segments(
            self.positions.take(entries),
            self.ranks.take(entries),
            None if self.values is None else self.values.take(entries),
            starts_of(sizes),
            sizes,
            self.node.take(chosen),
            self.lane.take(chosen),
            self.column.take(chosen),
        )

    def varying(self, level: Level) -> np.ndarray:
        """Return the segments whose column has several values in their node."""
        varies = self.ranks[self.starts] != self.ranks[self.starts + self.sizes - 1]
        return (varies | (self.sizes < level.sizes[self.node])).nonzero()[0]

    def run_ends(self) -> np.ndarray:
        """Tell which entries end a run of equal values in their segment."""
        is_end = np.empty(len(self.ranks), bool)
        np.not_equal(self.ranks[1:], self.ranks[:-1], out=is_end[:-1])
        is_end[self.starts - 1] = True
        return is_end


class Entries(ABC):
    """A layout of entries. Subclasses decide which cuts the segments offer.

    With `draws`, each segment offers one random cut.
    """

    def __init__(
        self,
        column_of_lane: np.ndarray,
        lanes: np.ndarray,
        positions: np.ndarray,
        ranks: np.ndarray,
        values: np.ndarray | None,
        draws: Draws | None,
    ) -> None:
        self._column_of_lane, self._draws = column_of_lane, draws
        self._positions, self._lanes = positions.astype(np.int32), lanes
        self._ranks, self._values = ranks, values

    @abstractmethod
    def _best(self, search: Search, segments: Segments) -> Splits | None:
        """Return the best split that these segments offer each node."""

    def _segments(self, level: Level) -> Segments:
        positions, lanes = self._positions, self._lanes
        is_start = np.empty(len(lanes) + 1, bool)
        np.not_equal(lanes[1:], lanes[:-1], out=is_start[1:-1])
        # The positions are not sorted, but they are grouped by node, which is enough.
        firsts = positions.searchsorted(level.starts.astype(np.int32))
        is_start[firsts] = True
        starts = is_start[:-1].nonzero()[0]
        node = owners(sizes_of(starts.searchsorted(firsts), len(starts)))
        lane = lanes.take(starts).astype(np.intp)
        sizes, column = sizes_of(starts, len(lanes)), self._column_of_lane.take(lane)
        return Segments(positions, self._ranks, self._values, starts, sizes, node, lane, column)

    def searches(self, search: Search) -> list[Task]:
        return [partial(self._search, search)] if len(self._lanes) else []

    def _search(self, search: Search) -> Splits | None:
        segments = self._segments(search.level)
        if search.column_draws is not None:
            varying = segments.varying(search.level)
            drawn = varying[
                search.column_draws.looks_at(segments.node[varying], segments.column[varying])
            ]
            if not len(drawn):
                return None
            segments = segments.take(drawn)
        return self._best(search, segments)

    def moves(self, move: Move) -> list[Callable[[], None]]:
        return [partial(self._move, move.partition)]

    def _move(self, partition: Partition) -> None:
        moved, lefts, rights = partition.apply(self._positions)
        order = np.concatenate((lefts, rights))
        self._positions, self._lanes, self._ranks = (
            array.take(order, mode="wrap") for array in (moved, self._lanes, self._ranks)
        )
        if self._values is not None:
            self._values = self._values.take(order, mode="wrap")
