"""Send a level's rows to the children of its splits, by the rule that prediction uses."""

from typing import NamedTuple

import numpy as np

from cartlite._growth.level import Level
from cartlite._growth.splits import Splits
from cartlite._segments import owners, sizes_between
from cartlite._tree import Subsets, goes_right


class Division(NamedTuple):
    """The children of a level's splits.

    Attributes
    ----------
    children : Level
        All the left children, then all the right ones.
    origin : ndarray
        For each position of `children`, which of the positions `inside` it came from.
    inside : ndarray of bool, or None
        The positions of the nodes that were split. None if all were.
    missing_seen : ndarray or None
        Whether each split met a missing value. None if the table has none.
    """

    children: Level
    origin: np.ndarray
    inside: np.ndarray | None
    missing_seen: np.ndarray | None


def divide(level: Level, splits: Splits) -> Division:
    """Divide the nodes that have a split. The rows of the others go nowhere."""
    inside = None
    if len(splits.node) < len(level.sizes):
        is_split = np.zeros(len(level.sizes), bool)
        is_split[splits.node] = True
        inside = level.spread(is_split)
        level = level.select(splits.node, inside)
    right, missing_seen = _route(level, splits)
    lefts = (~right).nonzero()[0]
    origin = np.concatenate((lefts, right.nonzero()[0]))
    n_left = sizes_between(lefts.searchsorted(level.bounds))
    sizes = np.concatenate((n_left, level.sizes - n_left))
    offsets = np.concatenate((level.offsets, level.offsets + n_left))
    children = Level(level.sample, level.rows.take(origin, mode="wrap"), sizes, offsets)
    return Division(children, origin, inside, missing_seen)


def _route(level: Level, splits: Splits) -> tuple[np.ndarray, np.ndarray | None]:
    """Tell which rows go right, and which splits meet a missing value."""
    x = level.sample.cells.at(level.rows, level.spread(splits.column))
    missing_right = missing_seen = None
    if level.sample.has_missing:
        missing_right = level.spread(~splits.sends_missing_left())
        missing_seen = np.logical_or.reduceat(np.isnan(x), level.starts)
    right = goes_right(x, level.spread(splits.below), missing_right)
    if splits.levels is not None and len(splits.levels.code):
        sizes, code, goes_left = splits.levels
        is_subset = sizes > 0
        subsets = Subsets(owners(sizes), code, goes_left, splits.sends_missing_left())
        at = level.spread(is_subset).nonzero()[0]
        right[at] = subsets.goes_right(x.take(at), owners(level.sizes * is_subset))
    return right, missing_seen
