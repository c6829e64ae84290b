"""The step from one level to the next, for everything that has to follow the rows."""

from typing import NamedTuple

import numpy as np

from cartlite._growth.divide import Division

_UNSIGNED: dict[int, np.dtype] = {4: np.dtype(np.uint32), 8: np.dtype(np.uint64)}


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
        unsigned = moved.view(_UNSIGNED[moved.itemsize])  # in which -1 is huge
        lefts = (unsigned < n_left).nonzero()[0]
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
        self.n_before = len(division.origin if division.inside is None else division.inside)
        self._partitions: dict[type, Partition] = {}

    def parents(self) -> np.ndarray:
        """Return the old node of each new one."""
        return np.concatenate((self.split, self.split))[self.opened]

    def partition(self, dtype: type = np.int32) -> Partition:
        """Return where each position goes."""
        if dtype not in self._partitions:
            _, origin, inside, _ = self._division
            n_left = self.children.starts.item(len(self.split))
            if self.stays is not None:
                origin, n_left = origin[self.stays], int(np.count_nonzero(self.stays[:n_left]))
            if inside is not None:
                origin = inside.nonzero()[0][origin]
            position: np.ndarray = np.empty(self.n_before, dtype)
            position.fill(-1)
            position[origin] = np.arange(len(origin), dtype=dtype)
            self._partitions[dtype] = Partition(position, n_left, len(origin))
        return self._partitions[dtype]
