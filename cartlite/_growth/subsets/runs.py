"""What the search for subsets needs from a layout of categorical columns: runs, and their order."""

from abc import ABC, abstractmethod

import numpy as np

from cartlite._growth.class_weights import ClassWeights
from cartlite._growth.cuts import Cuts
from cartlite._growth.level import Channel
from cartlite._growth.splits import SeenLevels
from cartlite._segments import owners, ranges

_KEY_BITS = 36
#: The code of the level that missing values form.
MISSING = -1


class Runs(ABC):
    """The rows of each level in each segment, which is a pair of a node and a column.

    Attributes
    ----------
    node, column, first, n_levels : ndarray of shape (n_segments,)
        Segments come in order of node and column. Each has `n_levels` runs from `first` on.
    sizes, code : ndarray of shape (n_runs,)
        Each run's number of rows, and its level: ascending, with -1 for missing. Where weights
        are counts, bins give those as the sizes.
    """

    node: np.ndarray
    column: np.ndarray
    first: np.ndarray
    n_levels: np.ndarray
    sizes: np.ndarray
    code: np.ndarray

    @abstractmethod
    def take(self, segments: np.ndarray) -> "Runs":
        """Return the runs of some segments."""

    @abstractmethod
    def sums(self, channel: Channel) -> np.ndarray:
        """Sum a channel over each run, with what it has `absorbed` put back.

        Keys may come this way too: without totals, whatever they sum to, and as floats.
        """

    def grouped_rows(self) -> np.ndarray | None:
        """Return the rows of each segment, if a walk takes those and not the runs' sums."""
        return None

    def class_sums(self, classes: ClassWeights) -> np.ndarray | None:
        """Return the weight of each class in each run, if the layout has a short cut to it."""
        return None

    def positions(self, order: np.ndarray) -> np.ndarray | None:
        """Return the positions of these runs' rows, if the layout has them grouped."""
        return None


class Order:
    """The runs of each segment in ascending order of a key that lies within ±1.

    A run's *turn* is its index in that order, so each segment's turns are the indices of its runs.
    """

    def __init__(self, runs: Runs, key: np.ndarray) -> None:
        self.runs, self.segment = runs, owners(runs.n_levels)
        # Rounding makes keys that are equal but for their last digits keep the levels' own order.
        rounded = np.rint(key * 2.0 ** (_KEY_BITS - 2)).astype(np.int64)
        rounded += self.segment << _KEY_BITS
        self.runs_in_turn = rounded.argsort(kind="stable")

    def levels_up_to(self, turns: np.ndarray) -> SeenLevels:
        """Return the subsets that send left the runs of a segment up to each of these turns."""
        runs, segment = self.runs, self.segment[turns]
        counts = runs.n_levels[segment]
        own, turn = ranges(runs.first[segment], counts), np.empty_like(self.runs_in_turn)
        turn[self.runs_in_turn[own]] = own
        return SeenLevels(counts, runs.code[own].astype(np.intp), turn[own] <= turns.repeat(counts))


class OrderedCuts(Cuts):
    """Cuts among which are all those between the turns of an `Order`."""

    @abstractmethod
    def turns(self, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which of these cuts part levels, and after which turn of the order they do."""
