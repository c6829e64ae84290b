"""The step from one level to the next, for everything that has to follow the rows."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cartlite._growth.divide import Division


class Partition(NamedTuple):
    """The new position for each old one, or -1 for rows that have reached a leaf.

    The first `n_left` of the `n_positions` new ones belong to left children.
    """

    position: np.ndarray
    n_left: int
    n_positions: int

    def apply(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the new positions, flat, and which of them are in left and in right children.

        Taking all the lefts and then all the rights keeps every child together and in order.
        """
        moved, n_left = self.position.take(positions, mode="wrap").ravel(), self.n_left
        lefts = (moved.view(np.uint32) < n_left).nonzero()[0]  # unsigned, -1 is huge
        return moved, lefts, (moved >= n_left).nonzero()[0]


class Move:
    """From a level, whose nodes `split` were divided, to those children that are open.

    Attributes
    ----------
    opened : ndarray
        Their indices among the `children`.
    stays : ndarray of bool, or None
        Their positions. None if all children are open.
    """

    def __init__(self, split: np.ndarray, division: Division, is_open: np.ndarray) -> None:
        self.split, self.children, self._division = split, division.children, division
        self.opened = is_open.nonzero()[0]
        self.stays = None if len(self.opened) == len(is_open) else self.children.spread(is_open)

    def parents(self) -> np.ndarray:
        """Return the old node of each new one."""
        return np.concatenate((self.split, self.split))[self.opened]

    @cached_property
    def partition(self) -> Partition:
        """Where each position goes."""
        _, origin, inside, _ = self._division
        position = np.full(len(origin if inside is None else inside), -1, np.int32)
        n_left = self.children.starts.item(len(self.split))
        if self.stays is not None:
            origin, n_left = origin[self.stays], int(np.count_nonzero(self.stays[:n_left]))
        if inside is not None:
            origin = inside.nonzero()[0][origin]
        position[origin] = np.arange(len(origin), dtype=np.int32)
        return Partition(position, n_left, len(origin))
