"""Send a level's rows to the children of its splits, by the rule that prediction uses."""

from typing import NamedTuple

import numpy as np

from cartlite._growth.level import Level, Move
from cartlite._growth.splits import Splits
from cartlite._segments import sizes_of
from cartlite._tree import Subsets, goes_right


class Division(NamedTuple):
    """The children of a level's splits.

    Attributes
    ----------
    children : Level
        All the left children, then all the right ones.
    origin : ndarray
        The position in the divided level of each position of `children`.
    missing_seen : ndarray or None
        Whether each split met a missing value. None if the table has none.
    """

    children: Level
    origin: np.ndarray
    missing_seen: np.ndarray | None

    def move(self, before: Level, staying: np.ndarray) -> Move:
        """Return the move from the divided level to the positions of `children` that stay."""
        origin, starts = self.origin[staying], self.children.starts
        position = np.empty(len(before.rows), np.int32)
        position.fill(-1)
        position[origin] = np.arange(len(origin), dtype=np.int32)
        n_left = staying.searchsorted(starts[len(starts) // 2])
        return Move(position, int(n_left), len(origin))


def divide(level: Level, splits: Splits) -> Division:
    """Divide the nodes that have a split. The rows of the others go nowhere."""
    inside = None
    if len(splits.node) < len(level.sizes):
        is_split = np.zeros(len(level.sizes), bool)
        is_split[splits.node] = True
        inside = level.spread(is_split).nonzero()[0]
        level = level.select(splits.node, inside)
    right, missing_seen = _route(level, splits)
    lefts, rights = (~right).nonzero()[0], right.nonzero()[0]
    origin = np.concatenate((lefts, rights))
    starts = np.concatenate((lefts.searchsorted(level.starts), rights.searchsorted(level.starts)))
    starts[len(level.starts) :] += len(lefts)
    sizes = sizes_of(starts, len(origin))
    offsets = np.concatenate((level.offsets, level.offsets + sizes[: len(level.sizes)]))
    children = Level(level.sample, level.rows.take(origin, mode="wrap"), sizes, offsets, starts)
    if inside is not None:
        origin = inside[origin]
    return Division(children, origin, missing_seen)


def _route(level: Level, splits: Splits) -> tuple[np.ndarray, np.ndarray | None]:
    """Tell which rows go right, and which splits meet a missing value."""
    x = level.sample.cells.at(level.rows, level.spread(splits.column))
    missing_right = missing_seen = None
    if level.sample.has_missing:
        missing_right = level.spread(~splits.missing_left)
        missing_seen = np.logical_or.reduceat(np.isnan(x), level.starts)
    right = goes_right(x, level.spread(splits.below), missing_right)
    if splits.levels is not None and len(splits.levels.code):
        sizes, code, goes_left = splits.levels
        node, is_subset = np.arange(len(sizes)), sizes > 0
        subsets = Subsets(node.repeat(sizes), code, goes_left, splits.missing_left)
        at = level.spread(is_subset).nonzero()[0]
        right[at] = subsets.goes_right(x.take(at), node.repeat(level.sizes * is_subset))
    return right, missing_seen
