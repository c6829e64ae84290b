"""The weight of each class in each cell, listed only where it has any.

One pass over the rows serves any number of classes, and most cells hold few of them.
"""

from functools import cached_property

import numpy as np

from cartlite._growth.class_weights import ClassWeights
from cartlite._growth.layouts.binned.histogram import Histogram
from cartlite._growth.layouts.binned.slots import SINKS
from cartlite._segments import (
    owners,
    prefix_sums,
    ranges,
    run_starts,
    sizes_between,
    sizes_of,
    stable_order,
)


class ClassCells:
    """The *parts* of a histogram's cells: the rows of one class each, by class and then by cell.

    Attributes
    ----------
    cell, label, units : ndarray of shape (n_parts,)
    totals : ndarray of shape (n_parts,)
        The weight of the part's class in its whole node.
    """

    def __init__(self, histogram: Histogram, classes: ClassWeights) -> None:
        totals = classes.totals[:, histogram.nodes]
        n_classes, n_nodes = totals.shape
        # A class that a node has gets a stretch of a table, for the node's sinks and cells.
        groups = totals.astype(bool).ravel().nonzero()[0]
        label = groups // n_nodes
        node = groups - label * n_nodes
        bounds = prefix_sums(histogram.sizes[node] + SINKS)
        starts = np.empty(n_classes * n_nodes, np.int32)
        starts[groups] = bounds[:-1]
        group = np.multiply(classes.label[histogram.positions], n_nodes, dtype=np.intp)
        group += owners(histogram.n_rows)
        table = histogram.sums_in_stretches(classes.units, starts.take(group, mode="wrap"), bounds)

        parts = table.astype(bool).nonzero()[0]
        sizes = sizes_between(parts.searchsorted(bounds))
        self.units = table.take(parts, mode="wrap").astype(np.int64, copy=False)
        self.cell = parts - (bounds[:-1] + SINKS - histogram.bounds[node]).repeat(sizes)
        self.label, self.totals = label.repeat(sizes), totals.take(groups).repeat(sizes)
        self._n_cells = len(histogram.bins)

    @classmethod
    def of(cls, histogram: Histogram, classes: ClassWeights) -> "ClassCells":
        """Return the parts of a histogram, which it keeps."""
        if classes not in histogram.derived:
            histogram.derived[classes] = cls(histogram, classes)
        return histogram.derived[classes]

    def table(self, cells: np.ndarray, n_classes: int) -> np.ndarray:
        """Return the weight of the first classes in these cells, which must have no others."""
        order, bounds = self._by_cell
        sizes = bounds[1:][cells] - bounds[cells]
        parts = order[ranges(bounds[cells], sizes)]
        table = np.zeros((n_classes, len(cells)), self.totals.dtype)
        table.reshape(-1)[self.label[parts] * len(cells) + owners(sizes)] = self.units[parts]
        return table

    @cached_property
    def _by_cell(self) -> tuple[np.ndarray, np.ndarray]:
        """The parts in order of cell, and the bounds of each cell among them."""
        return stable_order(self.cell), prefix_sums(np.bincount(self.cell, minlength=self._n_cells))

    def in_lanes(self, first: np.ndarray, gaps: np.ndarray | None) -> tuple[np.ndarray, ...]:
        """Return for each part its class's weight in earlier cells, its units, totals and cell.

        `first` is the first cell of each cell's column. Columns whose last cell is among `gaps`
        come a second time, with their cells counted on from the last, and the gaps in the first.
        """
        lane = first.take(self.cell, mode="wrap")
        starts = run_starts(lane, self.label)
        sizes, before = sizes_of(starts, len(lane)), prefix_sums(self.units)[:-1]
        before -= before[starts].repeat(sizes)
        own = before, self.units, self.totals, self.cell
        if gaps is None:
            return own
        gap_of_lane = np.zeros(self._n_cells, np.intp)
        gap_of_lane[first[gaps]] = gaps
        gap = gap_of_lane[lane[starts]]
        twinned = gap.astype(bool).nonzero()[0]
        starts, sizes = starts[twinned], sizes[twinned]
        twins, last = ranges(starts, sizes), np.add.accumulate(sizes) - 1
        before, units, totals, cell = (array[twins] for array in own)
        is_gap = cell[last] == gap[twinned]
        before += (units[last] * is_gap).repeat(sizes)
        last = last[is_gap]
        before[last], cell[last] = 0, first[cell[last]]
        more = before, units, totals, cell + self._n_cells
        return tuple(map(np.concatenate, zip(own, more, strict=True)))
