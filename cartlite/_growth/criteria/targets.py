"""Choose the criterion for a fit, and apply it to each level."""

import math
from typing import Any

import numpy as np

from cartlite._growth.class_weights import are_many
from cartlite._growth.criteria.base import Criterion, MeanOfOutputs
from cartlite._growth.criteria.classes import Entropy, EntropyTable, Gini
from cartlite._growth.criteria.means import FewClassGini, Poisson, Scatter, SquaredError
from cartlite._growth.criteria.medians import AbsoluteError
from cartlite._growth.level import Level, Weights
from cartlite._growth.sample import Sample

#: Up to this many classes, Gini takes a channel for each. That is quicker for a few, and with
#: weights it also resolves much lighter rows. Bins would rather have them share channels.
_FEW_CLASSES, _FEW_WEIGHTED_CLASSES, _FEW_BINNED_CLASSES = 5, 8, 2
#: Numeric targets are brought to about 2 to this power, which leaves their squares the most room.
_EXPONENT = 400
_REGRESSION: dict[str, Any] = {
    "squared_error": SquaredError,
    "poisson": Poisson,
    "absolute_error": AbsoluteError,
}


class Targets:
    """The targets of a fit, as its criterion sees them.

    Attributes
    ----------
    y : ndarray of shape (n_outputs, n_rows)
        Class codes, or numbers times a power of two.
    n_classes : ndarray of shape (n_outputs,)
        The classes of each output; ones for regression.
    additive : bool
        Whether sums over a head are enough to score it.
    has_shares : bool
        Whether rows have weights that are not counts.
    moments : tuple of two ndarrays, or None
        What `Pools.moments` makes of the targets behind each row, if rows pool several.
    """

    def __init__(self, sample: Sample, criterion: str, n_classes: np.ndarray) -> None:
        self.criterion, self.n_classes = criterion, n_classes
        self.is_regression = criterion in _REGRESSION
        self.additive = criterion != "absolute_error"
        self.has_shares = sample.weight is not None
        self._few = _FEW_WEIGHTED_CLASSES if self.has_shares else _FEW_CLASSES
        self.y, self._shift, self.moments = sample.y, 0, None
        if self.is_regression:
            present = sample.y.take(sample.rows, 1)
            largest = abs(present if sample.pools is None else sample.pools.y).max()
            self._shift = _EXPONENT - math.frexp(largest)[1]
            self.y = np.zeros(sample.y.shape)
            self.y[:, sample.rows] = np.ldexp(present, self._shift)
            if sample.pools is not None:
                self.moments = sample.pools.moments(self._shift)
        elif criterion != "gini":
            self._table = EntropyTable(0 if self.has_shares else int(sample.total_weight))

    def expect_bins_alone(self) -> None:
        """Choose, of two forms of the same criterion, the one that is quicker for bins."""
        if not self.has_shares:
            self._few = _FEW_BINNED_CLASSES

    def at(self, level: Level, weights: Weights) -> Criterion:
        """Return the criterion at the nodes of a level."""
        if len(self.y) == 1:
            return self._of_output(0, level, weights)
        return MeanOfOutputs([self._of_output(at, level, weights) for at in range(len(self.y))])

    def _of_output(self, output: int, level: Level, weights: Weights) -> Criterion:
        y = self.y[output].take(level.rows)
        if self.moments is not None:
            excess, squares = (moment[level.rows] for moment in self.moments)
            return SquaredError(level, weights, y, Scatter(excess, level.sum(squares)))
        if self.is_regression:
            return _REGRESSION[self.criterion](level, weights, y)
        n_classes = int(self.n_classes[output])
        if self.criterion != "gini":
            return Entropy(level, weights, y, n_classes, self._table)
        return (FewClassGini if 1 < n_classes <= self._few else Gini)(level, weights, y, n_classes)

    def predictions(self, level: Level) -> np.ndarray:
        """Return each node's value for a single output: with classes, the last one's share."""
        return self.at(level, Weights(level)).summary.table(0, self.n_classes[0])[:, -1]

    def true_value(self, value: np.ndarray) -> np.ndarray:
        """Return predictions in the user's scale."""
        return np.ldexp(value, -self._shift, out=value)

    def true_impurity(self, impurity: np.ndarray) -> np.ndarray:
        """Return impurities in the user's scale."""
        return np.ldexp(impurity, -self._shift * (2 if self.criterion == "squared_error" else 1))

    @property
    def lists_classes(self) -> bool:
        """Whether bins would list the classes that each cell has."""
        most = int(self.n_classes.max())
        return are_many(most, self.has_shares) and (self.criterion != "gini" or most > self._few)

    @property
    def one_order_is_exact(self) -> bool:
        """Whether the best subset of levels is always a beginning of their order by mean."""
        return self.additive and len(self.y) == 1 and self.n_classes[0] <= 2
