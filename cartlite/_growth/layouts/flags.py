"""Columns of 0 and 1, such as one-hot codes. Each row lists the columns in which it has a 1.

Such a column has one cut, and its head is the rows that list it.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from cartlite._growth.cuts import Contenders, Cuts
from cartlite._growth.layouts.base import Task
from cartlite._growth.layouts.bins import BinSums, BinTable
from cartlite._growth.level import Move
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, slices

#: Short lists are padded with these many spare bins in turn, since adding to one bin again stalls.
_SPARE_BINS = 3


class Flags:
    """Some columns, given as a table that is True at their ones."""

    def __init__(self, columns: np.ndarray, is_one: np.ndarray, n_classes: int) -> None:
        self.columns = columns
        counts = is_one.sum(axis=1, dtype=np.min_scalar_type(len(columns)))
        slot, n_bins = np.arange(max(counts.max(), 1)), len(columns) + _SPARE_BINS
        bins = np.empty((len(is_one), len(slot)), np.min_scalar_type(n_bins))
        bins[:] = len(columns) + slot % _SPARE_BINS
        for block in slices(len(bins), 4 * BLOCK // len(columns)):
            ones = is_one[block].ravel().nonzero()[0]
            bins[block][slot < counts[block, None]] = ones - ones // len(columns) * len(columns)
        self.table = BinTable(bins, n_bins, n_classes)

    def searches(self, search: Search) -> list[Task]:
        return [partial(self._search, search, nodes) for nodes in self.table.batches(search.level)]

    def _search(self, search: Search, nodes: slice) -> Splits | None:
        cuts = _FlagCuts(search, self, nodes)
        return search.best(cuts) if len(cuts.nodes) else None

    def moves(self, move: Move) -> list[Callable[[], None]]:
        return []


class _FlagCuts(Cuts):
    """The columns that have both values in each of some nodes."""

    def __init__(self, search: Search, flags: Flags, nodes: slice) -> None:
        super().__init__(search.level, search.weights)
        self._columns, self._n_bins, self._first = flags.columns, flags.table.n_bins, nodes.start
        self._rows = BinSums(flags.table, self.level, nodes)
        counts = self._rows.sums(None)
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
        n_classes, n_bins = len(totals), self._n_bins
        of_first_class = self._cells + self._node * ((n_classes - 1) * n_bins)
        cells = of_first_class + np.arange(0, n_classes * n_bins, n_bins)[:, None]
        return self._rows.sums(self.weights.units, label, n_classes).take(cells)

    def directions(self, of_column: np.ndarray) -> np.ndarray:
        return -of_column.take(self._columns).take(self._cells % self._n_bins)

    def contenders(self, hits: np.ndarray) -> Contenders:
        node = self._node.take(hits)
        column = self._columns.take(self._cells.take(hits) - node * self._n_bins)
        return Contenders(node + self._first, column, None, None)

    def describe(self, hits: np.ndarray, column: np.ndarray) -> np.ndarray:
        return np.array([[0.0], [1.0]]).repeat(len(hits), 1)
