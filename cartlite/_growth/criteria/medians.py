"""Absolute error: cheap bounds on every cut's gain, and exact medians for the cuts that may win."""

import numpy as np

from cartlite._growth.criteria.base import TINY, Criterion, Summary
from cartlite._growth.criteria.wavelet import RankedRows, find_medians
from cartlite._growth.cuts import Cuts
from cartlite._growth.level import FULL_SCALE, Channel, Level, Weights
from cartlite._growth.settings import TIE
from cartlite._segments import prefix_sums, running_sums

#: Two halves of a weight balance if they differ by less than 2 to the minus this.
_BALANCE_BITS = 40
#: Where the bounds probe a node, as parts of the way from its median to either end.
_PROBES = (0, 1 / 8, 1 / 2, 1)


def _halves(units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the running weights that first reach the lower and the upper median."""
    slack = units >> _BALANCE_BITS
    return ((units + 1) >> 1) - slack, (units >> 1) + 1 + slack


class AbsoluteError(Criterion):
    """The mean distance from the weighted median.

    A row's *place* is its position once its node is sorted by target. With a single output that is
    its position, and cuts that cannot win are given a gain of 0.
    """

    def __init__(self, level: Level, weights: Weights, y: np.ndarray) -> None:
        self._level, self._only_output = level, len(level.sample.y) == 1
        place = np.arange(len(y))
        units = np.ones(len(y), np.int64) if weights.units is None else weights.units.values
        share = units / level.spread(weights.total) if weights.share is None else weights.share
        if not self._only_output:
            order = np.lexsort((y, level.spread(np.arange(len(level.sizes)))))
            place[order] = place.copy()
            y, units, share = y.take(order), units.take(order), share.take(order)
        reached = running_sums(units.copy(), level.starts, weights.total_units)
        lower, upper = (
            level.starts + level.sum((reached < level.spread(half)).astype(np.intp))
            for half in _halves(weights.total_units)
        )
        residual = y - level.spread(y.take(lower))
        median = (y.take(lower) + y.take(upper)) / 2 + 0.0  # the sum turns -0.0 into 0.0
        impurity = level.sum(abs(residual) * share)
        self.summary = Summary(weights.total, impurity, [(slice(None), 0, median)])

        residual *= level.spread(FULL_SCALE / (level.sum(abs(residual) * units) + TINY))
        moment = (residual * units).astype(np.int64)
        self.risk = level.sum(abs(moment)).astype(np.float64)
        self._y, self._residual, self._median = y, residual, lower
        self._ranked = RankedRows(
            level, place, weights.units is None, units, moment, *map(prefix_sums, (units, moment))
        )
        self._probes: list[tuple[np.ndarray, ...]] | None = None
        self._best = np.zeros(len(median))

    def gains(self, cuts: Cuts) -> np.ndarray:
        shape = cuts.shape
        hits = self._hopeful(cuts) if self._only_output else np.arange(np.prod(shape))
        gains = np.zeros(shape)
        if len(hits):
            node, median, below, whole = find_medians(
                self._ranked, cuts.sequences(), hits, lambda units: _halves(units)[0]
            )
            units, moment = whole - 2 * below  # of the rows above the median, less those below
            loss = moment - self._residual.take(median) * units
            gain = np.maximum(self.risk.take(node) - loss[0] - loss[1], 0)
            np.maximum.at(self._best, node, gain)
            gains.put(hits, gain)
        return gains

    def side_values(self, cuts: Cuts) -> tuple[np.ndarray, np.ndarray]:
        every = np.arange(np.prod(cuts.shape))
        lower, upper = (
            find_medians(self._ranked, cuts.sequences(), every, half)[1]
            for half in (lambda units: _halves(units)[0], lambda units: _halves(units)[1])
        )
        head, rest = ((self._y.take(lower) + self._y.take(upper)) / 2).reshape(2, *cuts.shape)
        return head, rest

    def _hopeful(self, cuts: Cuts) -> np.ndarray:
        """Return the cuts whose gain may come close to the best one of their node.

        Let a(t) and b(t) be the weight below t less that above it, on either side of a cut. The
        gain is the integral over t of ``(|a| + |b| - |a + b|) / 2``, which falls as t leaves the
        median. So its heights at a few probes bound the gain from above and from below.
        """
        if self._probes is None:
            self._probes = self._place_probes()
        upper, lower = np.zeros((2, *cuts.shape))
        for signed_units, total, outer_width, inner_width in self._probes:
            height = cuts.head_sums(Channel(signed_units, total))
            height = abs(cuts.spread(total) - height) + abs(height)
            height -= cuts.spread(abs(total))
            area = height.astype(np.float64)
            upper += area * cuts.spread(outer_width)
            if inner_width.any():
                lower += area * cuts.spread(inner_width)
        if cuts.barred is not None:
            lower *= ~cuts.barred
        floor = np.maximum(cuts.node_maxima(lower), self._best.take(cuts.nodes))
        hopeful = upper >= (floor - 4 * TIE * self.risk.take(cuts.nodes)).repeat(cuts.sizes)
        return np.flatnonzero(hopeful if cuts.barred is None else hopeful & ~cuts.barred)

    def _place_probes(self) -> list[tuple[np.ndarray, ...]]:
        level, ranked, probes = self._level, self._ranked, list[tuple[np.ndarray, ...]]()
        for outward, end in ((-1, level.starts), (1, level.ends - 1)):
            reach = abs(end - self._median)
            marks = [self._median + outward * np.ceil(reach * p).astype(np.intp) for p in _PROBES]
            widths = abs(np.diff(self._residual.take(marks), axis=0)) / 2
            for mark, outer, inner in zip(marks, widths, [0 * widths[0], *widths], strict=False):
                beyond = outward * (ranked.place - level.spread(mark)) > 0
                signed_units = np.where(beyond, ranked.units, -ranked.units)
                probes.append((signed_units, level.sum(signed_units), outer, inner))
        return probes
