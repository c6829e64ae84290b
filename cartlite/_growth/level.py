"""The open nodes at one depth, their weights, and the channels that layouts sum."""

import numpy as np

from cartlite._growth.sample import Sample
from cartlite._segments import prefix_sums

#: What a node's weight, or the absolute values of a channel, sum to.
FULL_SCALE = 2.0**61
#: The part of a unit to which very light rows are weighed, and the share that makes a row so.
FRACTION, _VERY_LIGHT = 2.0**-35, 2.0**-30
#: NumPy takes an array of no dimensions sooner than a Python number, which small tables notice.
ONE = np.array(1)


class Level:
    """Some nodes, with their rows laid node after node.

    Attributes
    ----------
    rows : ndarray of shape (n_positions,)
        The row of the table at each position.
    sizes, starts, ends : ndarray of shape (n_nodes,)
        Each node's positions.
    bounds : ndarray of shape (n_nodes + 1,)
        The starts, and the last end.
    offsets : ndarray of shape (n_nodes,)
        The number of rows in all the leaves to the left of each node, which places it in the tree.
    """

    __slots__ = ("_copies", "bounds", "ends", "offsets", "rows", "sample", "sizes", "starts")

    def __init__(
        self, sample: Sample, rows: np.ndarray, sizes: np.ndarray, offsets: np.ndarray
    ) -> None:
        self.sample, self.rows, self.sizes, self.offsets = sample, rows, sizes, offsets
        self.bounds = bounds = prefix_sums(sizes)
        self.starts, self.ends = bounds[:-1], bounds[1:]
        self._copies: Channel | None = None

    @classmethod
    def root(cls, sample: Sample) -> "Level":
        """Return the level whose one node holds every row."""
        return cls(sample, sample.rows, np.array([len(sample.rows)]), np.zeros(1, np.intp))

    def spread(self, per_node: np.ndarray) -> np.ndarray:
        """Repeat each node's value at its positions."""
        return per_node.repeat(self.sizes)

    def sum(self, per_position: np.ndarray) -> np.ndarray:
        """Add up each node's values."""
        return np.add.reduceat(per_position, self.starts)

    def channel(self, per_row: np.ndarray) -> "Channel":
        """Return a whole number for each row of the table as a channel."""
        values = per_row[self.rows]
        return Channel(values, self.sum(values))

    def copies(self) -> "Channel":
        """Return the user's rows behind each position."""
        if self.sample.copies is None:
            return Channel(np.ones(len(self.rows), np.int64), self.sizes)
        if self._copies is None:
            self._copies = self.channel(self.sample.copies)
        return self._copies

    def n_rows(self) -> np.ndarray:
        """Return how many of the user's rows each node has."""
        return self.sizes if self.sample.copies is None else self.copies().sums()

    def is_mixed(self) -> np.ndarray:
        """Tell which nodes have more than one target."""
        rank, rows = self.sample.target_rank, self.rows
        return rank[rows[self.starts]] != rank[rows[self.ends - ONE]]

    def select(self, nodes: np.ndarray, positions: np.ndarray) -> "Level":
        """Return some nodes as a level, given their indices and their positions."""
        return Level(self.sample, self.rows[positions], self.sizes[nodes], self.offsets[nodes])


class Channel:
    """An int64 for each position of a level.

    Attributes
    ----------
    values : ndarray of shape (n_positions,)
    totals : ndarray of shape (n_nodes,) or None
        Their sum in each node. None if it is 0 in every node.
    spare_bits : int
        A *narrow* channel has some. In a node whose exact units fit in as many bits, its sums
        stay below ``2 ** (62 - spare_bits)``, so a layout can add up the units in the same pass.
    absorbed : ndarray of shape (n_nodes,) or None
        The rounding error that was taken from each node's first row, to make its total 0.
    """

    __slots__ = ("absorbed", "spare_bits", "totals", "values")

    def __init__(
        self, values: np.ndarray, totals: np.ndarray | None = None, spare_bits: int = 0
    ) -> None:
        self.values, self.totals, self.spare_bits = values, totals, spare_bits
        self.absorbed: np.ndarray | None = None

    def sums(self) -> np.ndarray:
        """Return the totals of a channel that has them."""
        assert self.totals is not None
        return self.totals

    def is_narrow(self, sizes: np.ndarray) -> bool:
        """Tell whether the channel leaves room for the units of nodes that have this many."""
        return bool(self.spare_bits) and not sizes.item(sizes.argmax()) >> self.spare_bits


class Weights:
    """A level's weights, as floats and as units.

    Attributes
    ----------
    total, total_units : ndarray of shape (n_nodes,)
        The weight of each node.
    units : Channel or None
        Each row's weight in units. None if all rows weigh the same.
    counts : Channel or None
        The same, if those are exact.
    share : ndarray of shape (n_positions,) or None
        Otherwise, each row's part of its node's weight.
    fractions : Channel or None
        If some rows are very light, what `units` miss of their weight.
    """

    __slots__ = ("counts", "fractions", "share", "total", "total_units", "units")

    def __init__(self, level: Level) -> None:
        self.total_units = level.sizes
        self.share: np.ndarray | None = None
        self.units: Channel | None = None
        self.counts: Channel | None = None
        self.fractions: Channel | None = None
        sample = level.sample
        if sample.counts is not None:
            are_copies = sample.counts is sample.copies
            self.units = self.counts = (
                level.copies() if are_copies else level.channel(sample.counts)
            )
            self.total_units = self.counts.sums()
        if sample.weight is None:
            self.total = self.total_units.astype(np.float64)
        else:
            share = sample.weight.take(level.rows)
            self.total = level.sum(share)
            share /= level.spread(self.total)
            self.share, units = share, to_units(share)
            self.total_units = level.sum(units)
            self.units = Channel(units, self.total_units)
            if share.min(initial=1) < _VERY_LIGHT:
                fractions = ((share * FULL_SCALE - units) / FRACTION).astype(np.int64)
                self.fractions = Channel(fractions, level.sum(fractions))

    def times(self, per_position: np.ndarray) -> np.ndarray:
        """Return values times their rows' shares or counts, or as they are if there are neither."""
        if self.units is None:
            return per_position
        return per_position * (self.units.values if self.share is None else self.share)


def to_units(share: np.ndarray) -> np.ndarray:
    """Return shares of a whole as whole numbers, none less than 1."""
    return np.maximum((share * FULL_SCALE).astype(np.int64), 1)
