"""Criteria that compare a side's mean with its node's: squared error, Poisson, and Gini.

Their channel holds each row's weighted residual, scaled to whole numbers that sum to exactly 0 in
every node. One running sum then serves a whole level, and no node can disturb the next.
"""

from typing import Any, NamedTuple

import numpy as np

from cartlite._growth.criteria.base import TINY, Criterion, Summary
from cartlite._growth.cuts import Cuts
from cartlite._growth.level import FULL_SCALE, Channel, Level, Weights

#: Small nodes can spare these bits of a residual, and still resolve gains to 1e-10 of their risk.
_SPARE_BITS = 13
#: Residuals of classes are exact, and their sums less than the square of the number of rows.
_SPARE_BITS_OF_CLASSES = 20
_NARROW_SCALE, _TINY = np.array(FULL_SCALE / (1 << _SPARE_BITS)), np.array(TINY)
_ALL = slice(None)
_CLASSES = np.arange(256)[:, None]
_ABOVE_MINUS_ONE = -1 + 2.0**-53


class Scatter(NamedTuple):
    """How far each pool's mean exceeds its `y`, and each node's summed squares within pools."""

    excess: np.ndarray
    squares: np.ndarray


def _to_channel(level: Level, weights: Weights, residual: np.ndarray, scale: np.ndarray) -> Channel:
    scaled = level.spread(scale)
    scaled *= residual
    values = np.rint(scaled, out=scaled).astype(np.int64)
    # One row absorbs the node's rounding error. On a very light row that would pass for a gain.
    absorbing, error, channel = level.starts, level.sum(values), Channel(values)
    if weights.share is None:
        channel.spare_bits, channel.absorbed = _SPARE_BITS, error
    elif weights.fractions is not None:
        heaviest = level.spread(np.maximum.reduceat(weights.share, level.starts))
        candidates = (weights.share == heaviest).nonzero()[0]
        absorbing = candidates[candidates.searchsorted(level.starts)]
    values[absorbing] -= error
    return channel


class _Residuals(Criterion):
    """A criterion of one channel, in which a residual of 1 at a weight of one unit is `_scale`."""

    _mean: np.ndarray
    _channel: Channel
    _scale: np.ndarray

    def _centre(
        self, level: Level, weights: Weights, y: np.ndarray, scatter: Scatter | None = None
    ) -> np.ndarray:
        """Set the means and the channel, and return the residuals."""
        # Measuring from a first guess keeps the digits of targets that have a large offset.
        guess, share = y[level.starts], weights.share
        if share is not None:
            guess += level.sum((y - level.spread(guess)) * share)
        residual = y - level.spread(guess)
        if scatter is not None:
            residual += scatter.excess
        shift = _mean_of(level, weights, residual)
        residual -= level.spread(shift)
        weighted, reach = weights.times(residual), _TINY
        if scatter is not None:
            reach = reach + np.sqrt(scatter.squares)
        self._scale = _NARROW_SCALE / (level.sum(abs(weighted)) + reach)
        if share is not None:
            self._scale *= 1 << _SPARE_BITS
        elif len(y) >> _SPARE_BITS or (weights.counts and weights.total_units.max() >> _SPARE_BITS):
            self._scale[weights.total_units >= 1 << _SPARE_BITS] *= 1 << _SPARE_BITS
        self._mean = guess + shift
        self._channel = _to_channel(level, weights, weighted, self._scale)
        if share is not None:
            self._scale /= FULL_SCALE
        return residual

    def first_channel(self) -> Channel:
        return self._channel

    def side_values(self, cuts: Cuts) -> tuple[np.ndarray, np.ndarray]:
        excess = cuts.head_sums(self._channel) / cuts.spread(self._scale)
        mean, (head, rest) = cuts.spread(self._mean), cuts.units()
        return mean + excess / head, mean - excess / rest


def _mean_of(level: Level, weights: Weights, values: np.ndarray) -> np.ndarray:
    sums = level.sum(weights.times(values))
    return sums / weights.total if weights.share is None else sums


class SquaredError(_Residuals):
    """The variance. A head whose residuals sum to D gains ``D² / (w_head · w_rest)``, times w."""

    def __init__(
        self, level: Level, weights: Weights, y: np.ndarray, scatter: Scatter | None = None
    ) -> None:
        residual = self._centre(level, weights, y, scatter)
        residual *= residual
        impurity = _mean_of(level, weights, residual)
        if scatter is not None:
            impurity += scatter.squares / weights.total
        self.summary = Summary(weights.total, impurity, [(_ALL, 0, self._mean)])
        self.risk = impurity * self._scale * self._scale

    def gains(self, cuts: Cuts) -> np.ndarray:
        gain = self._squares(cuts)
        gain /= cuts.balance()
        return gain

    def _squares(self, cuts: Cuts) -> np.ndarray:
        squares = cuts.head_sums(self._channel).astype(np.float64)
        squares *= squares
        return squares


class FewClassGini(SquaredError):
    """Gini impurity as the summed variance of the class indicators, a channel for each but one."""

    def __init__(self, level: Level, weights: Weights, label: np.ndarray, n_classes: int) -> None:
        if weights.share is None:
            shares, impurity = self._count(level, weights, label, n_classes)
        else:
            shares, impurity = self._weigh(level, weights, label, n_classes)
        self.summary = Summary(weights.total, impurity, [(_ALL, _CLASSES[:n_classes], shares)])
        self.risk = impurity * self._scale * self._scale / 2
        self._mean, self._channel = shares[1], self._channels[0]

    def _count(
        self, level: Level, weights: Weights, label: np.ndarray, n_classes: int
    ) -> tuple[np.ndarray, ...]:
        """Set exact channels, and return the class shares and the impurities."""
        self._scale, sizes = weights.total, weights.total_units  # so residuals are whole numbers
        counts, self._channels, spread_sizes = [sizes], [], level.spread(sizes)
        for code in range(1, n_classes):
            channel = weights.times((label if n_classes == 2 else label == code).astype(np.int64))
            counts.append(level.sum(channel))
            counts[0] = counts[0] - counts[-1]
            channel *= spread_sizes
            channel -= weights.times(level.spread(counts[-1]))
            self._channels.append(Channel(channel, None, _SPARE_BITS_OF_CLASSES))
        shares = np.array(counts, np.float64) / weights.total
        return shares, np.add.reduce(shares - shares * shares)

    def _weigh(
        self, level: Level, weights: Weights, label: np.ndarray, n_classes: int
    ) -> tuple[np.ndarray, ...]:
        """Set rounded channels, and return the class shares and the impurities."""
        share: Any = weights.share
        in_class = [(label == code) * share for code in range(n_classes)]
        shares = np.array([level.sum(weight) for weight in in_class])
        shares /= shares.sum(axis=0)
        # Unlike 1 - shares, a sum of the other classes keeps their digits when they are light.
        others = np.array(
            [sum(shares[:code]) + sum(shares[code + 1 :]) for code in range(n_classes)]
        )
        impurity = (shares * others).sum(axis=0)
        self._scale, self._channels = 0.5 / (impurity + TINY), []
        for own, own_share, other_share in zip(in_class[1:], shares[1:], others[1:], strict=True):
            residual = own * level.spread(other_share) - (share - own) * level.spread(own_share)
            self._channels.append(_to_channel(level, weights, residual, self._scale * FULL_SCALE))
        return shares, impurity

    def _squares(self, cuts: Cuts) -> np.ndarray:
        """Return half the squared sums of all classes, of which the first is minus the others."""
        if len(self._channels) == 1:
            return super()._squares(cuts)
        before = cuts.head_sums(self._channels[0]).astype(np.float64)
        squares = before * before
        for channel in self._channels[1:]:
            sums = cuts.head_sums(channel).astype(np.float64)
            before += sums
            sums *= before
            squares += sums
        return squares


def _deviance(expected: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Return ``seen · log(seen / expected)``, where ``seen = expected + excess``."""
    ratio = excess / expected
    np.log1p(np.maximum(ratio, _ABOVE_MINUS_ONE, out=ratio), out=ratio)
    ratio *= expected + excess
    return ratio


class Poisson(_Residuals):
    """Half the mean Poisson deviance. No side may have a mean of 0."""

    def __init__(self, level: Level, weights: Weights, y: np.ndarray) -> None:
        residual = self._centre(level, weights, y)
        mean = np.maximum(self._mean, TINY)
        residual /= level.spread(mean)
        relative = _mean_of(level, weights, _deviance(np.ones(1), residual) - residual).clip(0)
        self.summary = Summary(weights.total, relative * mean, [(_ALL, 0, self._mean)])
        self.risk = relative * weights.total_units
        self._per_mean = 1 / self._scale / mean
        self._positive = None
        if not y.all():
            is_positive = (y > 0).astype(np.int64)
            self._positive = Channel(is_positive, level.sum(is_positive))

    def gains(self, cuts: Cuts) -> np.ndarray:
        excess = cuts.head_sums(self._channel) * cuts.spread(self._per_mean)
        head, rest = (units.astype(np.float64) for units in cuts.units())
        gain = _deviance(head, excess)
        gain += _deviance(rest, np.negative(excess, out=excess))
        return np.maximum(gain, 0, out=gain)

    def barred(self, cuts: Cuts) -> np.ndarray | None:
        if self._positive is None:
            return None
        in_head, in_rest = cuts.side_sums(self._positive)
        return np.minimum(in_head, in_rest) == 0
