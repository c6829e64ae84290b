"""Choose the criterion for a fit, and apply it to each level."""

from typing import Any

import numpy as np

from cartlite._growth.criteria.base import TINY, Criterion, MeanOfOutputs
from cartlite._growth.criteria.classes import Entropy, EntropyTable, Gini
from cartlite._growth.criteria.means import FewClassGini, Poisson, SquaredError
from cartlite._growth.criteria.medians import AbsoluteError
from cartlite._growth.level import Level, Weights
from cartlite._growth.sample import Sample

#: Up to this many classes, Gini takes a channel for each. That is quicker for a few, and with
#: weights it also resolves much lighter rows.
_FEW_CLASSES, _FEW_WEIGHTED_CLASSES = 5, 8
#: Many levels are ordered by the share of each of this many of their node's heaviest classes.
_ORDERING_CLASSES = 8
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
    """

    def __init__(self, sample: Sample, criterion: str, n_classes: np.ndarray) -> None:
        self.criterion, self.n_classes = criterion, n_classes
        self.is_regression = criterion in _REGRESSION
        self.additive = criterion != "absolute_error"
        self._few = _FEW_CLASSES if sample.weight is None else _FEW_WEIGHTED_CLASSES
        self.y, self._shift = sample.y, 0
        if self.is_regression:
            present = sample.y.take(sample.rows, 1)
            self._shift = _EXPONENT - int(np.frexp(abs(present).max())[1])
            self.y = np.zeros(sample.y.shape)
            self.y[:, sample.rows] = np.ldexp(present, self._shift)
        elif criterion != "gini":
            self._table = EntropyTable(len(sample.rows))

    def at(self, level: Level, weights: Weights) -> Criterion:
        """Return the criterion at the nodes of a level."""
        if len(self.y) == 1:
            return self._of_output(0, level, weights)
        return MeanOfOutputs([self._of_output(at, level, weights) for at in range(len(self.y))])

    def _of_output(self, output: int, level: Level, weights: Weights) -> Criterion:
        y = self.y[output].take(level.rows)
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
    def one_order_is_exact(self) -> bool:
        """Whether the best subset of levels is always a beginning of their order by mean."""
        return self.additive and len(self.y) == 1 and self.n_classes[0] <= 2

    def ordering_keys(
        self, level: Level, weights: Weights, criterion: Criterion
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return weighted keys by whose means to order levels, and a bound on each in each node."""
        if self.one_order_is_exact and criterion.narrow_channel is not None:
            keys = [criterion.narrow_channel.channel]  # the residuals, which are summed anyway
        else:
            keys = [
                key for output in range(len(self.y)) for key in self._keys(output, level, criterion)
            ]
        bounds = [np.maximum.reduceat(abs(key), level.starts) + TINY for key in keys]
        if weights.share is not None:
            keys = [key * weights.share for key in keys]
        return list(zip(keys, bounds, strict=True))

    def _keys(self, output: int, level: Level, criterion: Criterion) -> list[np.ndarray]:
        y, n_classes = self.y[output].take(level.rows), self.n_classes[output]
        values = criterion.summary.table(output, n_classes)
        if self.is_regression:
            residual = y - level.spread(values[:, 0])
            return [residual] if self.additive else [residual, np.sign(residual)]
        if n_classes <= 2:
            return [y.astype(np.int64)]
        heaviest = (-values.round(10)).argsort(kind="stable")[:, :_ORDERING_CLASSES]
        return [(y == level.spread(label)).astype(np.int64) for label in heaviest.T]
