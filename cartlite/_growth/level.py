"""The open nodes at one depth, and the step from one depth to the next."""

from typing import NamedTuple

import numpy as np

from cartlite._growth.sample import Sample

#: What a node's weight, or the absolute values of a channel, sum to.
FULL_SCALE = 2.0**61
#: The part of a unit to which very light rows are weighed, and the share that makes a row so.
FRACTION, _VERY_LIGHT = 2.0**-35, 2.0**-30


class Level:
    """Some nodes, with their rows laid node after node.

    Attributes
    ----------
    rows : ndarray of shape (n_positions,)
        The row of the table at each position.
    sizes, starts, ends : ndarray of shape (n_nodes,)
        Each node's positions.
    offsets : ndarray of shape (n_nodes,)
        The number of rows in all the leaves to the left of each node, which places it in the tree.
    """

    __slots__ = ("ends", "offsets", "rows", "sample", "sizes", "starts")

    def __init__(
        self,
        sample: Sample,
        rows: np.ndarray,
        sizes: np.ndarray,
        offsets: np.ndarray,
        starts: np.ndarray | None = None,
    ) -> None:
        self.sample, self.rows, self.sizes, self.offsets = sample, rows, sizes, offsets
        self.ends = np.add.accumulate(sizes)
        self.starts = self.ends - sizes if starts is None else starts

    @classmethod
    def root(cls, sample: Sample) -> "Level":
        """Return the level whose one node holds every row."""
        return cls(sample, sample.rows, np.array([len(sample.rows)]), np.zeros(1, np.intp))

    def spread(self, per_node: np.ndarray) -> np.ndarray:
        """Repeat each node's value at its positions, along the last axis."""
        return per_node.repeat(self.sizes, -1)

    def sum(self, per_position: np.ndarray) -> np.ndarray:
        """Add up each node's values, along the last axis."""
        return np.add.reduceat(per_position, self.starts, -1)

    def copies(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the user's rows behind each position and each node, if rows were merged."""
        if self.sample.copies is None:
            return None
        copies = self.sample.copies.take(self.rows)
        return copies, self.sum(copies)

    def n_rows(self) -> np.ndarray:
        """Return how many of the user's rows each node has."""
        return self.sizes if self.sample.copies is None else self.sum(self.sample.copies[self.rows])

    def is_mixed(self) -> np.ndarray:
        """Tell which nodes have more than one target."""
        rank, rows = self.sample.target_rank, self.rows
        return rank[rows[self.starts]] != rank[rows[self.ends - 1]]

    def select(self, nodes: np.ndarray, positions: np.ndarray) -> "Level":
        """Return some nodes as a level, given their indices and their positions."""
        return Level(self.sample, self.rows[positions], self.sizes[nodes], self.offsets[nodes])


class Weights:
    """A level's weights, as floats and as units.

    Attributes
    ----------
    total, total_units : ndarray of shape (n_nodes,)
        The weight of each node.
    share, units : ndarray of shape (n_positions,) or None
        Each row's part of its node's weight. None if all rows weigh the same.
    fractions : tuple of ndarray, or None
        If some rows are very light, what `units` miss of each row's and of each node's weight.
    """

    __slots__ = ("fractions", "share", "total", "total_units", "units")

    def __init__(self, level: Level) -> None:
        self.total = self.total_units = level.sizes
        self.share: np.ndarray | None = None
        self.units: np.ndarray | None = None
        self.fractions: tuple[np.ndarray, np.ndarray] | None = None
        if level.sample.weight is not None:
            share = level.sample.weight.take(level.rows)
            self.total = level.sum(share)
            share /= level.spread(self.total)
            self.share, self.units = share, to_units(share)
            self.total_units = level.sum(self.units)
            if share.min(initial=1) < _VERY_LIGHT:
                fractions = ((share * FULL_SCALE - self.units) / FRACTION).astype(np.int64)
                self.fractions = fractions, level.sum(fractions)


def to_units(share: np.ndarray) -> np.ndarray:
    """Return shares of a whole as whole numbers, none less than 1."""
    return np.maximum((share * FULL_SCALE).astype(np.int64), 1)


class Move(NamedTuple):
    """Where the rows of one level go in the next.

    Attributes
    ----------
    position : ndarray of int32
        The new position for each old one, or -1 for rows that have reached a leaf.
    n_left, n_positions : int
        How many new positions belong to left children, and how many there are.
    """

    position: np.ndarray
    n_left: int
    n_positions: int

    def partition(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the new positions, flat, and which of them are in left and in right children.

        Taking all the lefts and then all the rights keeps every child together and in order.
        """
        moved = self.position.take(positions, mode="wrap").ravel()
        lefts = (moved.view(np.uint32) < self.n_left).nonzero()[0]  # -1 is huge when unsigned
        return moved, lefts, (moved >= self.n_left).nonzero()[0]
