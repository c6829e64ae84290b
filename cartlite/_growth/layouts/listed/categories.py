"""Categorical columns that are not in bins: each node's rows are kept grouped by level."""

import numpy as np

from cartlite._growth.class_weights import ClassWeights
from cartlite._growth.criteria import Targets
from cartlite._growth.draws import Draws
from cartlite._growth.layouts.listed.entries import Entries, Segments
from cartlite._growth.level import Channel
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._growth.subsets.runs import MISSING, Runs
from cartlite._growth.subsets.search import best_subsets, random_subsets
from cartlite._segments import owners, ranges, sizes_of


class GroupedCategories(Entries):
    """Any columns, with each node's rows kept grouped by level. Ranks are level codes."""

    def __init__(
        self, columns: np.ndarray, values: np.ndarray, targets: Targets, draws: Draws | None
    ) -> None:
        self._targets = targets
        codes = np.fmax(values, MISSING)
        codes = codes.astype(np.min_scalar_type(-2 - int(codes.max())))
        order = codes.argsort(kind="stable")
        lanes = np.arange(len(columns), dtype=np.min_scalar_type(len(columns)))
        ranks = np.take_along_axis(codes, order, 1).ravel()
        super().__init__(columns, lanes.repeat(order.shape[1]), order.ravel(), ranks, None, draws)

    def _best(self, search: Search, segments: Segments) -> Splits | None:
        if self._draws is not None and self._draws.random_cuts:
            return random_subsets(search, _GroupedRuns(segments), self._draws)
        return best_subsets(search, _GroupedRuns(segments), self._targets)


class _GroupedRuns(Runs):
    def __init__(self, segments: Segments) -> None:
        self._segments, self._positions = segments, segments.positions.astype(np.intp)
        self.node, self.column = segments.node, segments.column
        ends = segments.run_ends().nonzero()[0] + 1
        self._starts = np.append(0, ends[:-1])
        self.sizes, self.code = ends - self._starts, segments.ranks.take(self._starts)
        self.first = self._starts.searchsorted(segments.starts)
        self.counts = sizes_of(self.first, len(ends))

    def take(self, segments: np.ndarray) -> Runs:
        return _GroupedRuns(self._segments.take(segments))

    def sums(self, channel: Channel) -> np.ndarray:
        return np.add.reduceat(channel.values.take(self._positions, mode="wrap"), self._starts)

    def cost(self) -> int:
        return len(self._positions)

    def class_sums(self, classes: ClassWeights) -> np.ndarray:
        table, units = np.zeros((len(classes.totals), len(self.sizes)), np.int64), classes.units
        cells = np.multiply(classes.label.take(self._positions), len(self.sizes), dtype=np.intp)
        cells += owners(self.sizes)
        np.add.at(
            table.reshape(-1), cells, 1 if units is None else units.values.take(self._positions)
        )
        return table

    def positions(self, order: np.ndarray) -> np.ndarray:
        return self._positions.take(ranges(self._starts.take(order), self.sizes.take(order)))
