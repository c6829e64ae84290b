"""Batches of candidate splits: what layouts offer and criteria score."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from cartlite._growth.level import FRACTION, Level, Weights
from cartlite._growth.splits import SeenLevels
from cartlite._segments import run_starts, sizes_of


class Contenders(NamedTuple):
    """Cuts that tie for the best gain of their node, by node and column.

    `low` and `high` are the ranks on either side of a threshold. They are None for subsets and for
    0/1 columns, whose margins are all the same, and which must be listed in order of node.
    `missing_left` is None if nothing is missing and each column's thresholds ascend.
    """

    node: np.ndarray
    column: np.ndarray
    low: np.ndarray | None
    high: np.ndarray | None
    missing_left: np.ndarray | None = None


class Sequences(NamedTuple):
    """Heads as the beginnings of runs of rows, for criteria that need more than sums.

    Attributes
    ----------
    positions : ndarray of shape (n_lanes, length)
        Rows, in segments. The lanes hold the same rows in each segment, in different orders.
    starts, sizes, node : ndarray of shape (n_segments,)
        The segments, each of which lies in one node.
    ends : ndarray or None
        The last entry of each cut's head. None if every entry ends one.
    shared : dict
        Room for work that other lanes over the same segments can reuse.
    """

    positions: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray
    node: np.ndarray
    ends: np.ndarray | None
    shared: dict[Any, Any]

    def at_cuts(self, per_entry: np.ndarray) -> np.ndarray:
        """Return the values at the entries that end a head."""
        return per_entry if self.ends is None else per_entry.take(self.ends)


class Cuts(ABC):
    """A batch of cuts in some nodes of a level.

    Arrays with a value for each cut broadcast against each other, and run along the last axis
    through one node after another.

    Attributes
    ----------
    shape : tuple
        The shape that they broadcast to.
    nodes, starts, sizes : ndarray
        The nodes that have cuts here, and the stretch of the last axis that each one takes.
    n_head, n_rest : ndarray
        The rows on either side of each cut, never 0.
    barred : ndarray of bool, or None
        Entries that are no cut after all, such as those between equal values.
    """

    shape: tuple[int, ...]
    nodes: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray
    n_head: np.ndarray
    n_rest: np.ndarray
    barred: np.ndarray | None = None
    _units: tuple[np.ndarray, np.ndarray] | None = None

    def __init__(self, level: Level, weights: Weights) -> None:
        self.level, self.weights = level, weights

    def list_nodes(self, node: np.ndarray) -> None:
        """Set `shape`, `nodes`, `starts` and `sizes` from the node of each cut."""
        self.shape, self.starts = node.shape, run_starts(node)
        self.nodes, self.sizes = node.take(self.starts), sizes_of(self.starts, len(node))

    def spread(self, per_node: np.ndarray) -> np.ndarray:
        """Return, for each cut, the value of its node."""
        return per_node.take(self.nodes, -1).repeat(self.sizes, -1)

    def node_maxima(self, per_cut: np.ndarray) -> np.ndarray:
        """Return the greatest of each node's values, which must not be negative."""
        if per_cut.ndim == 2:
            per_cut = np.maximum.reduce(per_cut) if len(per_cut) > 1 else per_cut[0]
        # Such floats have the order of their bits, and integer maxima are quicker.
        return np.maximum.reduceat(per_cut.view(np.int64), self.starts).view(np.float64)

    def bar(self, mask: np.ndarray | None) -> None:
        """Rule out the cuts of a mask."""
        if mask is not None:
            self.barred = mask if self.barred is None else self.barred | mask

    @abstractmethod
    def head_sums(self, channel: np.ndarray, totals: np.ndarray | None = None) -> np.ndarray:
        """Sum a channel over each head, given its total in each node; None if they are all 0."""

    def units(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the weight of each head and of each rest, never 0."""
        if self.weights.units is None:
            return self.n_head, self.n_rest
        if self._units is None:
            head = self.head_sums(self.weights.units, self.weights.total_units)
            self._units = head, self.rest_units(head)
        return self._units

    def rest_units(self, head: np.ndarray) -> np.ndarray:
        """Return the weight that each head leaves."""
        return self.spread(self.weights.total_units) - head

    def balance(self) -> np.ndarray:
        """Return the product of the weights on either side."""
        head, rest = self.units()
        if self.weights.fractions is None:
            return np.multiply(head, rest, dtype=np.float64)
        fractions, totals = self.weights.fractions
        in_head = self.head_sums(fractions, totals)
        head = np.maximum(head + in_head * FRACTION, FRACTION)
        return head * np.maximum(rest + (self.spread(totals) - in_head) * FRACTION, FRACTION)

    def class_sums(self, label: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Return the weight of each class in each head, given that of each class in each node."""
        units = 1 if self.weights.units is None else self.weights.units
        sums = [self.head_sums((label == k) * units, totals[k]) for k in range(1, len(totals))]
        return np.array([self.units()[0] - sum(sums), *sums])

    def sequences(self) -> Sequences | None:
        """Return the heads as runs of rows, if the layout has them so."""
        return None

    @abstractmethod
    def directions(self, of_column: np.ndarray) -> np.ndarray:
        """Return each cut's column's sign, reversed where the head holds the high values."""

    @abstractmethod
    def contenders(self, hits: np.ndarray) -> Contenders:
        """Describe the cuts at these ascending flat indices."""

    @abstractmethod
    def describe(self, hits: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Return the values just below and just above these cuts; NaN for subsets and for gaps."""

    def random_thresholds(self, hits: np.ndarray) -> np.ndarray | None:
        """Return the thresholds of these cuts, if they were drawn at random."""
        return None

    def seen_levels(self, hits: np.ndarray) -> SeenLevels | None:
        """Return the sides of the levels at these cuts, if they are subsets."""
        return None
