"""The orders in which to walk a category's levels: each by the mean of some key of the rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cartlite._growth.class_weights import ClassWeights
from cartlite._growth.criteria import TINY, Criterion, Targets
from cartlite._growth.level import Channel, Level, Weights
from cartlite._growth.subsets.runs import Runs
from cartlite._segments import owners

#: Levels are ordered by the share of each of this many of their node's heaviest classes.
_ORDERING_CLASSES = 8


class OrderingKeys:
    """The keys of one level's rows, which all batches of its categorical columns share."""

    def __init__(
        self, level: Level, weights: Weights, criterion: Criterion, targets: Targets
    ) -> None:
        self._level, self._weights = level, weights
        self._weight = weights.counts if weights.share is None else Channel(weights.share)
        self._sources: list[Callable[[Runs], np.ndarray]] = []
        is_plain = targets.one_order_is_exact and weights.share is None
        if is_plain and (channel := criterion.first_channel()):  # which is summed anyway
            key = channel.values if weights.units is None else channel.values / weights.units.values
            # Where pools have equal means, their spread keeps rounding from ordering them.
            slack = TINY if targets.moments is None else np.sqrt(criterion.risk)
            self._add_key(key, channel, slack)
            return
        for output, n_classes in enumerate(targets.n_classes):
            y = targets.y[output].take(level.rows)
            values = criterion.summary.table(output, n_classes)
            if n_classes > 2:
                self._add_classes(y, values)
                continue
            key = y - level.spread(values[:, 0]) if targets.is_regression else y.astype(np.int64)
            self._add_key(key)
            if not targets.additive:
                self._add_key(np.sign(key))

    def means(self, runs: Runs) -> np.ndarray:
        """Return the mean of each key in each run, within ±1, as keys by runs."""
        return np.concatenate([source(runs) for source in self._sources])

    def _add_key(self, key: np.ndarray, weighted: Channel | None = None, slack: Any = TINY) -> None:
        bound = np.maximum.reduceat(abs(key), self._level.starts) + slack
        weighted = weighted or Channel(self._weights.times(key))
        self._sources.append(partial(_means, weighted, self._weight, bound))

    def _add_classes(self, label: np.ndarray, shares: np.ndarray) -> None:
        """Number each node's heaviest classes from 1, and all its others 0."""
        level, units = self._level, self._weights.units
        heaviest = (-shares.round(10)).argsort(kind="stable")[:, :_ORDERING_CLASSES]
        numbers = np.zeros(shares.shape, np.intp)
        np.put_along_axis(numbers, heaviest, np.arange(1, heaviest.shape[1] + 1), 1)
        node = owners(level.sizes)
        number = numbers.take(node * shares.shape[1] + label)
        totals = np.zeros((heaviest.shape[1] + 1, len(shares)), np.int64)
        weight = 1 if units is None else units.values
        np.add.at(totals.reshape(-1), number * len(shares) + node, weight)
        self._sources.append(partial(_shares, ClassWeights(self._weights, number, totals)))


def _means(key: Channel, weight: Channel | None, bound: np.ndarray, runs: Runs) -> np.ndarray:
    totals = runs.sizes if weight is None else runs.sums(weight)
    return (runs.sums(key) / totals / bound[runs.node].repeat(runs.n_levels))[None]


def _shares(classes: ClassWeights, runs: Runs) -> np.ndarray:
    units = runs.sizes if classes.units is None else runs.sums(classes.units)
    sums = runs.class_sums(classes)
    if sums is None:
        sums = classes.sums(runs.sums, units, len(classes.totals))
    return sums[1:] / units
