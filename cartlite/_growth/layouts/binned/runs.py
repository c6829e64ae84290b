"""The cells of categorical columns, in the form that the search for subsets takes."""

from copy import copy

import numpy as np

from cartlite._growth.class_weights import ClassWeights
from cartlite._growth.layouts.binned.bins import Bins
from cartlite._growth.layouts.binned.class_cells import ClassCells
from cartlite._growth.layouts.binned.histogram import Histogram
from cartlite._growth.level import ONE, Channel
from cartlite._growth.subsets.runs import Runs
from cartlite._segments import owners, ranges, starts_of


class CellRuns(Runs):
    """The cells of a histogram that belong to categorical columns, whose indices are `cells`."""

    def __init__(self, bins: Bins, histogram: Histogram, cells: np.ndarray) -> None:
        self._histogram, self.cells, own_bins = histogram, cells, histogram.bins[cells]
        self.sizes, self._tallied_sums = histogram.split(histogram.tallies[cells])
        ends = np.logical_not(np.add.accumulate(self.sizes)).nonzero()[0] + ONE
        self.first = np.concatenate(([0], ends[:-1]))
        self.n_levels, self.code = ends - self.first, bins.values[own_bins]
        self.column = bins.column[own_bins[self.first]]
        self.node = owners(histogram.sizes)[cells[self.first]] + histogram.nodes.start
        self._has_anchor = self.sizes < 0  # one run of each segment
        self.sizes[self._has_anchor.nonzero()[0]] += histogram.totals[self.node]

    @classmethod
    def of(cls, bins: Bins, histogram: Histogram) -> "CellRuns | None":
        """Return the runs of a histogram, if it has any."""
        if bins.is_category is None:
            return None
        cells = bins.is_category.take(histogram.bins, mode="wrap").nonzero()[0]
        return cls(bins, histogram, cells) if len(cells) else None

    def take(self, segments: np.ndarray) -> Runs:
        runs = copy(self)
        runs.node, runs.column = self.node[segments], self.column[segments]
        runs.n_levels = self.n_levels[segments]
        kept, runs.first = ranges(self.first[segments], runs.n_levels), starts_of(runs.n_levels)
        runs.sizes, runs.code, runs.cells = self.sizes[kept], self.code[kept], self.cells[kept]
        runs._has_anchor = self._has_anchor[kept]
        runs._tallied_sums = None if self._tallied_sums is None else self._tallied_sums[kept]
        return runs

    def sums(self, channel: Channel) -> np.ndarray:
        if channel is self._histogram.counted:
            return self.sizes
        if channel is self._histogram.tallied and self._tallied_sums is not None:
            sums = self._tallied_sums.copy()
        else:
            sums = self._histogram.sums(channel)[self.cells]
        taken = channel.absorbed if channel.totals is None else channel.totals
        if taken is not None:
            sums[self._has_anchor.nonzero()[0]] += taken[self.node]
        return sums

    def class_sums(self, classes: ClassWeights) -> np.ndarray | None:
        if not classes.are_many:
            return None
        return ClassCells.of(self._histogram, classes).table(self.cells, classes.used_in(self.node))
