"""Batches of candidate splits: what layouts offer and criteria score."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cartlite._growth.class_weights import ClassWeights
from cartlite._growth.level import FRACTION, Channel, Level, Weights
from cartlite._growth.splits import SeenLevels


class Contenders(NamedTuple):
    """Cuts that tie for the best gain of their node. Within a node, their columns ascend.

    The cuts of one node and column come together, lowest threshold first, unless there is `low`:
    the rank of the value below each threshold.
    """

    node: np.ndarray
    column: np.ndarray
    margin: np.ndarray
    low: np.ndarray | None = None


class Sides(NamedTuple):
    """What the tree needs to know of some cuts. The fields are those of `Splits`."""

    below: np.ndarray
    above: np.ndarray
    missing_left: np.ndarray | None = None
    random_threshold: np.ndarray | None = None
    levels: SeenLevels | None = None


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


class Parts(NamedTuple):
    """Sets of rows of one class each, which change sides one after another.

    Attributes
    ----------
    weights : three ndarrays of shape (n_parts,)
        Of each part's class, what has changed sides before it, in it, and in its whole node.
    add_up : callable
        Sums a value for each part over those that are on the first side of each cut.
    head_is_second : ndarray of bool
        The cuts whose head is the second side.
    """

    weights: list[np.ndarray]
    add_up: Callable[[np.ndarray], np.ndarray]
    head_is_second: np.ndarray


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
    barred : ndarray of bool, or None
        Entries that are no cut after all, such as those between equal values.
    """

    shape: tuple[int, ...]
    nodes: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray
    barred: np.ndarray | None = None
    _units: tuple[np.ndarray, np.ndarray] | None = None

    def __init__(
        self,
        level: Level,
        weights: Weights,
        nodes: np.ndarray,
        starts: np.ndarray,
        sizes: np.ndarray,
    ) -> None:
        self.level, self.weights = level, weights
        self.nodes, self.starts, self.sizes = nodes, starts, sizes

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
    def n_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows of each head and of each rest, never 0, where weights are not counts."""

    @abstractmethod
    def head_sums(self, channel: Channel) -> np.ndarray:
        """Sum a channel over each head. The result must not be changed."""

    def side_sums(self, channel: Channel) -> tuple[np.ndarray, np.ndarray]:
        """Sum a channel over each head and over each rest."""
        head = self.head_sums(channel)
        return head, -head if channel.totals is None else self.spread(channel.totals) - head

    def units(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the weight of each head and of each rest, never 0."""
        if self._units is not None:
            return self._units
        if self.weights.units is None:
            self._units = self.n_rows()
        else:
            head = self.head_sums(self.weights.units)
            self._units = head, self.rest_units(head)
        return self._units

    def rest_units(self, head: np.ndarray) -> np.ndarray:
        """Return the weight that each head leaves."""
        return self.spread(self.weights.total_units) - head

    def balance(self) -> np.ndarray:
        """Return the product of the weights on either side."""
        head, rest = self.units()
        if self.weights.fractions is None:
            return head.astype(np.float64) * rest.astype(np.float64)
        in_head, in_rest = self.side_sums(self.weights.fractions)
        head = np.maximum(head + in_head * FRACTION, FRACTION)
        return head * np.maximum(rest + in_rest * FRACTION, FRACTION)

    def class_sums(self, classes: ClassWeights) -> np.ndarray:
        """Return the weight in each head of each class in use here, along the first axis."""
        return classes.sums(self.head_sums, self.units()[0], classes.used_in(self.nodes))

    def sequences(self) -> Sequences | None:
        """Return the heads as runs of rows, if the layout has them so."""
        return None

    def parts(self, classes: ClassWeights) -> Parts | None:
        """Return the sides as parts, if the layout has them so."""
        return None

    @abstractmethod
    def directions(self, of_column: np.ndarray) -> np.ndarray:
        """Return each cut's column's sign, reversed where the head holds the high values."""

    @abstractmethod
    def contenders(self, hits: np.ndarray) -> Contenders:
        """Describe the cuts at these ascending flat indices."""

    @abstractmethod
    def describe(self, hits: np.ndarray, won: np.ndarray, column: np.ndarray) -> Sides:
        """Describe the cuts at `hits`, which are the contenders `won` and lie in these columns."""
