"""Columns of 0 and 1, such as one-hot codes. Each row lists the columns in which it has a 1.

Such a column has one cut, and its head is the rows that list it.
"""

import numpy as np

from cartlite._growth.cuts import Contenders, Cuts
from cartlite._growth.layouts.bins import MOST_COLUMNS, BinSums, BinTable
from cartlite._growth.layouts.root import Root
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, slices

#: Short lists are padded with these many spare bins in turn, since adding to one bin again stalls.
_SPARE_BINS = 3


def flag_layouts(root: Root, columns: np.ndarray) -> tuple[list["Flags"], np.ndarray]:
    """Return the layouts of those of these columns that hold only 0 and 1, and which they are."""
    if not len(columns):
        return [], columns
    is_one, is_flag = np.empty(root.X.shape, bool), np.zeros(root.X.shape[1], bool)
    is_flag[columns] = True
    for block in slices(len(root.X), BLOCK // len(is_flag)):
        values = root.X[block]
        is_other = (values != 0) > np.equal(values, 1, out=is_one[block])
        is_other &= is_flag
        if is_other.any():
            is_flag &= ~is_other.any(axis=0)
    is_one &= is_flag
    columns = is_flag.nonzero()[0]
    groups = slices(len(columns), MOST_COLUMNS)
    return [Flags(columns[group], is_one, root.n_classes) for group in groups], columns


class Flags(BinTable):
    """Some columns of a table that is True at the ones of its 0/1 columns, and nowhere else."""

    def __init__(self, columns: np.ndarray, is_one: np.ndarray, n_classes: int) -> None:
        self.columns, n_bins = columns, len(columns) + _SPARE_BINS
        is_one = is_one[:, columns[0] : columns[-1] + 1]
        width = is_one.shape[1]
        bin_of = np.zeros(width, np.min_scalar_type(n_bins))
        bin_of[columns - columns[0]] = np.arange(len(columns))
        counts = np.einsum("ij->i", is_one.view(np.uint8), dtype=bin_of.dtype)
        slot = np.arange(max(counts.max(), 1), dtype=bin_of.dtype)
        bins = np.tile(len(columns) + slot % _SPARE_BINS, (len(is_one), 1))
        for block in slices(len(bins), 4 * BLOCK // width):
            ones = is_one[block].ravel().nonzero()[0]
            bins[block][slot < counts[block, None]] = bin_of.take(ones - ones // width * width)
        super().__init__(bins, n_bins, n_classes)

    def _best(self, search: Search, rows: BinSums) -> Splits | None:
        return search.best(_FlagCuts(search, self.columns, rows))


class _FlagCuts(Cuts):
    """The columns that have both values in each of some nodes."""

    def __init__(self, search: Search, columns: np.ndarray, rows: BinSums) -> None:
        super().__init__(search.level, search.weights)
        self._columns, self._rows, self._n_bins = columns, rows, rows.n_bins
        counts, nodes = rows.counts, rows.nodes
        counts[:, -_SPARE_BINS:] = 0
        cells = (counts != 0).ravel().nonzero()[0]
        node, n_head = cells // self._n_bins, counts.take(cells)
        n_rest = self.level.sizes[nodes].take(node) - n_head
        varies = (n_rest != 0).nonzero()[0]
        self._cells, self._node, self.n_head, self.n_rest = (
            array.take(varies) for array in (cells, node, n_head, n_rest)
        )
        self.list_nodes(self._node + nodes.start)

    def head_sums(self, channel: np.ndarray, totals: np.ndarray | None = None) -> np.ndarray:
        return self._rows.sums(channel).take(self._cells)

    def class_sums(self, label: np.ndarray, totals: np.ndarray) -> np.ndarray:
        sums = self._rows.class_sums(label, len(totals), self.weights.units)
        return self._rows.by_class(sums, self._cells)

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        return -of_column.take(self._columns).take(self._cells % self._n_bins)

    def contenders(self, hits: np.ndarray) -> Contenders:
        node = self._node.take(hits)
        column = self._columns.take(self._cells.take(hits) - node * self._n_bins)
        return Contenders(node + self._rows.nodes.start, column, None, None)

    def describe(self, hits: np.ndarray, column: np.ndarray) -> np.ndarray:
        return np.array([[0.0], [1.0]]).repeat(len(hits), 1)
