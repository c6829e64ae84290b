"""Categorical columns that are not in bins: each node's rows are kept grouped by level."""

from functools import partial

import numpy as np

from cartlite._growth.class_weights import ClassWeights
from cartlite._growth.criteria import Targets
from cartlite._growth.draws import Draws
from cartlite._growth.layouts.base import Layout
from cartlite._growth.layouts.listed.entries import MOST_ENTRIES, Entries, Segments
from cartlite._growth.layouts.root import Root
from cartlite._growth.level import Channel, Level
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._growth.subsets.runs import MISSING, Runs
from cartlite._growth.subsets.search import best_by_mean, best_subsets, random_subsets
from cartlite._growth.subsets.walks import OrderedWalk
from cartlite._segments import owners, ranges, sizes_of


def grouped_layouts(
    root: Root, columns: np.ndarray, targets: Targets, draws: Draws | None
) -> list[Layout]:
    """Return the layouts of these columns."""
    return list(root.map(partial(GroupedCategories, targets, draws), columns, MOST_ENTRIES))


class GroupedCategories(Entries):
    """Any columns, with each node's rows kept grouped by level. Ranks are level codes."""

    def __init__(
        self, targets: Targets, draws: Draws | None, columns: np.ndarray, values: np.ndarray
    ) -> None:
        self._targets = targets
        codes = np.fmax(values, MISSING)
        codes = codes.astype(np.min_scalar_type(-2 - int(codes.max())))
        order = codes.argsort(kind="stable")
        lanes = np.arange(len(columns), dtype=np.min_scalar_type(len(columns)))
        ranks = np.take_along_axis(codes, order, 1).ravel()
        super().__init__(columns, lanes.repeat(order.shape[1]), order.ravel(), ranks, None, draws)

    def _best(self, search: Search, segments: Segments) -> Splits | None:
        runs = _GroupedRuns(segments, search.level)
        if runs.n_levels.max() < 2:
            return None
        if self._draws is not None:
            return random_subsets(search, runs, self._draws)
        if self._targets.one_order_is_exact:
            return best_by_mean(search, runs, self._targets, partial(OrderedWalk, search))
        return best_subsets(search, runs, self._targets)


class _GroupedRuns(Runs):
    def __init__(self, segments: Segments, level: Level) -> None:
        self._level = level
        self._segments, self._positions = segments, segments.positions.astype(np.intp)
        self.node, self.column = segments.node, segments.column
        ends = segments.run_ends().nonzero()[0] + 1
        self._starts = np.append(0, ends[:-1])
        self.sizes, self.code = ends - self._starts, segments.ranks.take(self._starts)
        self.first = self._starts.searchsorted(segments.starts)
        self.n_levels = sizes_of(self.first, len(ends))

    def take(self, segments: np.ndarray) -> Runs:
        return _GroupedRuns(self._segments.take(segments), self._level)

    def sums(self, channel: Channel) -> np.ndarray:
        values = channel.values
        if channel.absorbed is not None:
            values = values.copy()
            values[self._level.starts] += channel.absorbed
        return np.add.reduceat(values.take(self._positions, mode="wrap"), self._starts)

    def grouped_rows(self) -> np.ndarray:
        return self._segments.sizes

    def class_sums(self, classes: ClassWeights) -> np.ndarray:
        table = np.zeros((classes.used_in(self.node), len(self.sizes)), np.int64)
        units = 1 if classes.units is None else classes.units.values.take(self._positions)
        cells = np.multiply(classes.label.take(self._positions), len(self.sizes), dtype=np.intp)
        cells += owners(self.sizes)
        np.add.at(table.reshape(-1), cells, units)
        return table

    def positions(self, order: np.ndarray) -> np.ndarray:
        return self._positions.take(ranges(self._starts.take(order), self.sizes.take(order)))
