"""Sum a channel by node and bin, where each row of the table lists the bins that it falls in."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from cartlite._growth.layouts.base import Task
from cartlite._growth.level import Move
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, batches, slices

#: The most columns in one table, which bounds the bins of one node.
MOST_COLUMNS = 1024
_ENTRIES = 2 * BLOCK
#: Below this many entries, making a sparse matrix costs more than it saves.
_FEW_ENTRIES = 40_000


class BinTable(ABC):
    """A layout with the same number of bins, out of `n_bins`, for each row of the table.

    It counts afresh at every level, so it has nothing to move.
    """

    def __init__(self, bins: np.ndarray, n_bins: int, n_classes: int) -> None:
        self.bins, self.n_bins = bins, n_bins
        self._cells_per_node = n_bins * n_classes

    @abstractmethod
    def _best(self, search: Search, rows: "BinSums") -> Splits | None:
        """Return the best split that these columns offer each of some nodes."""

    def searches(self, search: Search) -> list[Task]:
        cost = np.add.accumulate(search.level.sizes * self.bins.shape[1] + self._cells_per_node)
        return [partial(self._search, search, nodes) for nodes in batches(cost, 2 * _ENTRIES)]

    def _search(self, search: Search, nodes: slice) -> Splits | None:
        return self._best(search, BinSums(self, search, nodes))

    def moves(self, move: Move) -> list[Callable[[], None]]:
        return []


class BinSums:
    """The rows of some neighbouring nodes in a `BinTable`.

    Attributes
    ----------
    nodes : slice
        The nodes, within their level.
    counts : ndarray of shape (n_nodes, n_bins)
        The rows in each *cell*, which is a bin of a node.
    """

    def __init__(self, table: BinTable, search: Search, nodes: slice) -> None:
        level, self.nodes, self.n_bins = search.level, nodes, table.n_bins
        self._sizes, self._width = level.sizes[nodes], table.bins.shape[1]
        first, stop = level.starts.item(nodes.start), level.ends.item(nodes.stop - 1)
        self._positions = slice(first, stop)
        self._bins = table.bins.take(level.rows[self._positions], 0, mode="wrap")
        self._ready: tuple[np.ndarray, np.ndarray] | None = None
        narrow = search.criterion.narrow_channel
        if narrow is None or self._sizes.max() >> narrow.spare_bits:
            self.counts = self._add_up(np.ones(stop - first, np.int64))
        else:  # one pass gives both, with the counts in the lowest bits
            both = self._add_up((narrow.channel[self._positions] << narrow.spare_bits) + 1)
            self.counts = both & (1 << narrow.spare_bits) - 1
            both >>= narrow.spare_bits
            self._ready = narrow.channel, both

    def sums(self, channel: np.ndarray) -> np.ndarray:
        """Sum a channel in a new table of nodes by bins."""
        if self._ready is not None and self._ready[0] is channel:
            sums, self._ready = self._ready[1], None
            return sums
        return self._add_up(channel[self._positions])

    def class_sums(self, label: np.ndarray, n_classes: int, units: np.ndarray | None) -> np.ndarray:
        """Return the weights in a new table of nodes by classes by bins."""
        weight = np.ones(len(self._bins), np.int64) if units is None else units[self._positions]
        sums = self._add_up(weight, label[self._positions] * np.int32(self.n_bins), n_classes)
        return sums.reshape(len(sums), n_classes, self.n_bins)

    def by_class(self, sums: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Read a table of class sums at these cells, a row for each class."""
        per_node = sums[0].size
        of_first_class = cells + cells // self.n_bins * (per_node - self.n_bins)
        return sums.take(of_first_class + np.arange(0, per_node, self.n_bins)[:, None], mode="wrap")

    def _add_up(
        self, values: np.ndarray, shift: np.ndarray | None = None, n_classes: int = 1
    ) -> np.ndarray:
        shape, width = (len(self._sizes), n_classes * self.n_bins), self._width
        if self._bins.size < _FEW_ENTRIES:
            total = np.zeros(shape, values.dtype)
            first = np.arange(0, total.size, shape[1]).repeat(self._sizes)
            cells = (first if shift is None else first + shift).repeat(width) + self._bins.ravel()
            np.add.at(total.ravel(), cells, values.repeat(width))
            return total
        bounds = np.append(0, self._sizes.cumsum())
        for block in slices(len(values), 2 * _ENTRIES // width):
            bins = self._bins[block].astype(np.int32).ravel()
            if shift is not None:
                bins += shift[block].repeat(width)
            inside = np.minimum(np.maximum(bounds - block.start, 0), block.stop - block.start)
            # A sparse matrix with a row for each node adds up its repeated entries as it expands.
            entries = values[block].repeat(width), bins, (inside * width).astype(np.int32)
            part = sparse.csr_array(entries, shape).toarray()
            total = total + part if block.start else part
        return total
