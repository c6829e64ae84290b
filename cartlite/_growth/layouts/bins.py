"""Sum a channel by node and bin, where each row of the table lists the bins that it falls in."""

import numpy as np
from scipy import sparse

from cartlite._growth.level import Level
from cartlite._segments import BLOCK, batches, slices

_ENTRIES = 2 * BLOCK
#: The most columns in one table, which bounds the bins of one node.
MOST_COLUMNS = 1024


class BinTable:
    """For each row of the table, the same number of bins out of `n_bins`."""

    def __init__(self, bins: np.ndarray, n_bins: int, n_classes: int) -> None:
        self.bins, self.n_bins = bins, n_bins
        self.ones = np.ones(min(max(_ENTRIES, bins.shape[1]), bins.size), np.int64)
        self._cells_per_node = n_bins * n_classes

    def batches(self, level: Level) -> list[slice]:
        """Group the nodes of a level so that a group's entries and sums fit in cache."""
        cost = level.sizes * self.bins.shape[1] + self._cells_per_node
        return batches(np.add.accumulate(cost), 2 * _ENTRIES)


class BinSums:
    """The rows of some neighbouring nodes in a `BinTable`."""

    def __init__(self, table: BinTable, level: Level, nodes: slice) -> None:
        self._table, self._width = table, table.bins.shape[1]
        first, stop = int(level.starts[nodes.start]), int(level.ends[nodes.stop - 1])
        self._bounds = np.empty(nodes.stop - nodes.start + 1, np.intp)
        self._bounds[:-1], self._bounds[-1] = level.starts[nodes], stop
        self._blocks = [
            slice(first + block.start, first + block.stop)
            for block in slices(stop - first, _ENTRIES // self._width)
        ]
        self._bins = [table.bins.take(level.rows[block], 0) for block in self._blocks]

    def sums(
        self, channel: np.ndarray | None, label: np.ndarray | None = None, n_classes: int = 1
    ) -> np.ndarray:
        """Sum a channel, or count rows, in a table of nodes by bins, or by classes and bins."""
        shape = (len(self._bounds) - 1, n_classes * self._table.n_bins)
        total = None
        for block, bins in zip(self._blocks, self._bins, strict=True):
            bins = bins.astype(np.int32).ravel()
            if label is not None:
                bins += (label[block] * np.int32(self._table.n_bins)).repeat(self._width)
            if channel is None:
                values = self._table.ones[: len(bins)]
            else:
                values = channel[block].repeat(self._width)
            bounds = np.minimum(np.maximum(self._bounds, block.start), block.stop) - block.start
            bounds *= self._width
            # A sparse matrix with a row for each node adds up its repeated entries as it expands.
            part = sparse.csr_array((values, bins, bounds.astype(np.int32)), shape).toarray()
            total = part if total is None else np.add(total, part, out=total)
        assert total is not None
        return total

    def by_class(self, sums: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Read sums by class at these cells of the table of nodes by bins, a row for each class."""
        n_bins, width = self._table.n_bins, sums.shape[1]
        of_first_class = cells + cells // n_bins * (width - n_bins)
        return sums.take(of_first_class + np.arange(0, width, n_bins)[:, None], mode="wrap")
