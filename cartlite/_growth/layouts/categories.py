"""Categorical columns: find the levels that each node has, and hand them to the subset search."""

from collections.abc import Callable
from copy import copy
from functools import partial

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.draws import Draws
from cartlite._growth.layouts.bins import BinSums, BinTable
from cartlite._growth.layouts.entries import Entries, Segments
from cartlite._growth.layouts.root import Root
from cartlite._growth.layouts.subsets import Runs, best_subsets, random_subsets
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits
from cartlite._segments import ranges, run_starts, sizes_of, starts_of

_MISSING = -1


class BinnedCategories(BinTable):
    """Columns of few levels, with a bin for the missing values and for each level."""

    def __init__(
        self, root: Root, columns: np.ndarray, n_codes: np.ndarray, targets: Targets
    ) -> None:
        n_bins = n_codes.astype(np.intp) + 1
        self.column_of_bin, self._targets = columns.repeat(n_bins), targets
        self.code_of_bin = ranges(np.full(len(columns), _MISSING), n_bins)
        bins = np.empty((len(root.X), len(columns)), np.min_scalar_type(n_bins.sum()))
        for at, (column, first) in enumerate(zip(columns, starts_of(n_bins), strict=True)):
            bins[:, at] = np.fmax(root.X[:, column], _MISSING) + (first - _MISSING)
        super().__init__(bins, len(self.code_of_bin), root.n_classes)

    def _best(self, search: Search, rows: BinSums) -> Splits | None:
        return best_subsets(search, _BinRuns(self, rows), self._targets)


class _BinRuns(Runs):
    def __init__(self, columns: BinnedCategories, rows: BinSums) -> None:
        self._rows, self._n_bins, counts, nodes = rows, rows.n_bins, rows.counts, rows.nodes
        self._tables: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._cells = cells = (counts != 0).ravel().nonzero()[0]
        node = cells // self._n_bins
        own_bin = cells - node * self._n_bins
        column = columns.column_of_bin.take(own_bin)
        self.sizes, self.code = counts.take(cells), columns.code_of_bin.take(own_bin)
        self.first = run_starts(node, column)
        self.counts = sizes_of(self.first, len(cells))
        self.node, self.column = node.take(self.first) + nodes.start, column.take(self.first)

    def take(self, segments: np.ndarray) -> Runs:
        runs = copy(self)
        runs.node, runs.column, runs.counts = (
            array.take(segments) for array in (self.node, self.column, self.counts)
        )
        kept, runs.first = ranges(self.first.take(segments), runs.counts), starts_of(runs.counts)
        runs.sizes, runs.code, runs._cells = (
            array.take(kept) for array in (self.sizes, self.code, self._cells)
        )
        return runs

    def _table(self, key: np.ndarray, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """Compute a table once for all the walks. Holding on to the key keeps its id unique."""
        if id(key) not in self._tables:
            self._tables[id(key)] = key, compute()
        return self._tables[id(key)][1]

    def sums(self, channel: np.ndarray) -> np.ndarray:
        return self._table(channel, partial(self._rows.sums, channel)).take(self._cells)

    def class_sums(self, label: np.ndarray, n_classes: int, units: np.ndarray | None) -> np.ndarray:
        table = self._table(label, partial(self._rows.class_sums, label, n_classes, units))
        return self._rows.by_class(table, self._cells)


class GroupedCategories(Entries):
    """Any columns, with each node's rows kept grouped by level. Ranks are level codes."""

    def __init__(
        self, columns: np.ndarray, values: np.ndarray, targets: Targets, draws: Draws | None
    ) -> None:
        self._targets = targets
        codes = np.fmax(values, _MISSING)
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

    def sums(self, channel: np.ndarray) -> np.ndarray:
        return np.add.reduceat(channel.take(self._positions, mode="wrap"), self._starts)

    def class_sums(self, label: np.ndarray, n_classes: int, units: np.ndarray | None) -> np.ndarray:
        table = np.zeros((n_classes, len(self.sizes)), np.int64)
        cells = np.multiply(label.take(self._positions), len(self.sizes), dtype=np.intp)
        cells += np.arange(len(self.sizes)).repeat(self.sizes)
        np.add.at(table.reshape(-1), cells, 1 if units is None else units.take(self._positions))
        return table

    def positions(self, order: np.ndarray) -> np.ndarray:
        return self._positions.take(ranges(self._starts.take(order), self.sizes.take(order)))
