"""Give each column the layout that suits it. The choice affects only speed."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.draws import Draws
from cartlite._growth.layouts.base import Lanes, Layout
from cartlite._growth.layouts.categories import CategoryColumns
from cartlite._growth.layouts.drawn import DrawnColumns
from cartlite._growth.layouts.flags import Flags
from cartlite._growth.layouts.histogram import BinnedLane, Histograms, bin_column
from cartlite._growth.layouts.ranks import presort, rank_dtype
from cartlite._growth.layouts.sorted import SortedColumns, gaps_first
from cartlite._growth.layouts.sparse import SparseColumns
from cartlite._growth.level import to_units
from cartlite._growth.sample import Sample
from cartlite._segments import BLOCK, batches, slices
from cartlite._threads import Runner

#: A layout costs some array calls at every level, which fewer cells than this do not earn back.
_LEAST_CELLS = 60_000
#: A histogram serves columns of up to this many values, and values times classes.
_MOST_BINS, _MOST_CLASS_BINS = 32, 256
_MOST_NON_ZEROS = 0.15
_GLIMPSE_ROWS = 192
_LAYOUT_ENTRIES, _LAYOUT_LANES = 2 * BLOCK, 1024

#: Some layouts, and the columns that they hold.
_Taken = tuple[list[Layout], np.ndarray]


def lay_out(
    sample: Sample, targets: Targets, categorical: np.ndarray, draws: Draws | None, run: Runner
) -> list[Layout]:
    """Return the layouts of all the columns at the root."""
    planner = _Planner(sample, targets, draws, run)
    is_numeric = np.ones(sample.X.shape[1], bool)
    is_numeric[categorical] = False
    numeric = is_numeric.nonzero()[0]
    layouts: list[Layout] = [
        CategoryColumns(columns, values, targets, draws)
        for columns, values in planner.read(categorical, _LAYOUT_ENTRIES // len(sample.rows))
    ]
    if not isinstance(sample.X, np.ndarray):
        return layouts + planner.sparse_table(numeric)
    if draws is not None:
        is_plain = not (draws.random_cuts or len(categorical) or sample.has_missing)
        return [planner.drawn(draws)] if is_plain else layouts + planner.sparse(numeric)
    if len(numeric) * len(sample.rows) >= _LEAST_CELLS and len(sample.rows) >= 2 * _GLIMPSE_ROWS:
        glimpse = np.sort(sample.X[sample.rows[:: len(sample.rows) // _GLIMPSE_ROWS]].T)
        for special in (planner.flags, planner.mostly_zero, planner.histograms):
            found, columns = special(numeric, glimpse[numeric])
            layouts += found
            numeric = np.setdiff1d(numeric, columns, assume_unique=True)
    return planner.sorted(numeric) + layouts


class _Planner:
    def __init__(self, sample: Sample, targets: Targets, draws: Draws | None, run: Runner) -> None:
        self._X: Any = sample.X
        self._rows, self._has_missing = sample.rows, sample.has_missing
        self._draws, self._run = draws, run
        self._units = None
        if sample.weight is not None:
            self._units = to_units(sample.weight.take(sample.rows) / sample.total_weight)
        self._n_classes = int(targets.n_classes.max())
        self._most_bins = min(_MOST_BINS, _MOST_CLASS_BINS // self._n_classes) * targets.additive

    def read(self, columns: np.ndarray, step: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield groups of columns, each with its values as rows in the order of the root."""
        X = self._X
        for group in slices(len(columns), step or max(8, BLOCK // len(self._rows))):
            chosen = columns[group]
            adjacent = chosen[-1] - chosen[0] == len(chosen) - 1
            index = slice(chosen[0], chosen[-1] + 1) if adjacent else chosen
            if not isinstance(X, np.ndarray):
                values = X[:, index].T.toarray()
            elif X.flags.f_contiguous:
                values = X.T[index]
            else:
                values = np.empty((len(chosen), len(X)), X.dtype)
                for block in slices(len(X), BLOCK // 8 // len(chosen)):  # transposed within cache
                    values[:, block] = X[block, index].T
            yield chosen, values.take(self._rows, axis=1, mode="wrap")

    def _if_enough(self, columns: np.ndarray, least_cells: int = _LEAST_CELLS) -> np.ndarray:
        return columns if len(columns) * len(self._rows) >= least_cells else columns[:0]

    def flags(self, columns: np.ndarray, glimpse: np.ndarray) -> _Taken:
        """Take the columns of 0 and 1. Like the next two, it goes by a sorted glimpse of each."""
        columns = self._if_enough(columns[((glimpse == 0) | (glimpse == 1)).all(axis=1)])
        if not len(columns) or self._most_bins < 2:
            return [], columns[:0]
        is_one, is_flag = np.empty((len(self._X), len(columns)), bool), np.ones(len(columns), bool)
        for block in slices(len(self._X), BLOCK // self._X.shape[1]):
            values = self._X[block]
            is_one[block] = (values == 1)[:, columns]
            is_other = (values != 0)[:, columns] > is_one[block]
            if is_other.any():
                is_flag &= ~is_other.any(axis=0)
        columns, is_one = columns[is_flag], is_one if is_flag.all() else is_one[:, is_flag]
        groups = slices(len(columns), _LAYOUT_LANES)
        return [Flags(columns[g], is_one[:, g], self._n_classes) for g in groups], columns

    def mostly_zero(self, columns: np.ndarray, glimpse: np.ndarray) -> _Taken:
        """Take the columns that are mostly 0."""
        is_sparse = (glimpse != 0).mean(axis=1) <= _MOST_NON_ZEROS
        columns = self._if_enough(columns[is_sparse], 5 * _LEAST_CELLS)
        return self.sparse(columns), columns

    def histograms(self, columns: np.ndarray, glimpse: np.ndarray) -> _Taken:
        """Take the columns that have few values."""
        n_values = 1 + np.count_nonzero(glimpse[:, 1:] > glimpse[:, :-1], axis=1)
        columns = self._if_enough(columns[n_values <= self._most_bins])
        lanes: list[list[BinnedLane]] = []
        taken = []

        def add(column: int, x: np.ndarray) -> list[BinnedLane] | None:
            values = np.unique(x)
            if len(values) > self._most_bins:
                return None
            return bin_column(column, x, values, self._units) if len(values) > 1 else []

        for chosen, values in self.read(columns):
            pairs = list(zip(chosen.tolist(), values, strict=True))
            for (column, _), found in zip(pairs, self._run(lambda p: add(*p), pairs), strict=True):
                if found is not None:
                    taken.append(column)
                if found:
                    lanes.append(found)
        groups = (
            [lane for found in lanes[group] for lane in found]
            for group in slices(len(lanes), _LAYOUT_LANES)
        )
        build = partial(Histograms, rows=self._rows, n_rows=len(self._X), n_classes=self._n_classes)
        return [build(group) for group in groups], np.array(taken, np.intp)

    def sorted(self, columns: np.ndarray) -> list[Layout]:
        """Return the layout of these columns, sorted."""
        if not len(columns):
            return []
        has_gaps = np.zeros(len(columns), bool)
        if self._has_missing:
            has_gaps = np.isnan(self._X.min(axis=0)).take(columns)
        lanes, n_rows = Lanes.of(columns, has_gaps), len(self._rows)
        positions = np.empty((len(lanes.column), n_rows), np.int32)
        ranks = np.empty(positions.shape, rank_dtype(self._units))

        def fill(part: tuple[np.ndarray, np.ndarray]) -> None:
            first = lanes.column.searchsorted(part[0])
            twinned = first[has_gaps.take(columns.searchsorted(part[0]))]
            positions[first], ranks[first] = presort(part[1], self._units, len(twinned) > 0)
            for lane in twinned:
                positions[lane + 1], ranks[lane + 1] = gaps_first(positions[lane], ranks[lane])

        self._for_parts(fill, columns)
        return [SortedColumns(positions, ranks, lanes)]

    def drawn(self, draws: Draws) -> Layout:
        """Return the layout of all columns for nodes that search only those they draw."""
        shape, n_rows = self._X.T.shape, len(self._rows)
        ranks = np.empty(shape, rank_dtype(self._units))
        places = None if self._units is None else np.empty(shape, np.int32)

        def fill(part: tuple[np.ndarray, np.ndarray]) -> None:
            order, sorted_ranks = presort(part[1], self._units, False)
            cells = self._rows.take(order) + part[0][:, None] * shape[1]
            ranks.reshape(-1)[cells] = sorted_ranks
            if places is not None:
                places.reshape(-1)[cells] = np.arange(n_rows, dtype=np.int32)

        self._for_parts(fill, np.arange(shape[0]))
        return DrawnColumns(ranks, places, draws)

    def _for_parts(
        self, function: Callable[[tuple[np.ndarray, np.ndarray]], None], columns: np.ndarray
    ) -> None:
        """Call a function, on the threads, with cache-sized groups of columns and their values."""
        for chosen, values in self.read(columns):
            parts = slices(len(chosen), BLOCK // len(self._rows))
            self._run(function, [(chosen[part], values[part]) for part in parts])

    def sparse(self, columns: np.ndarray) -> list[Layout]:
        """Return the layouts of these columns of a dense table, without their zeros."""

        def entries() -> Iterator[tuple[np.ndarray, ...]]:
            for chosen, values in self.read(columns):
                for group in slices(len(chosen), _LAYOUT_ENTRIES // len(self._rows)):
                    is_entry = values[group] != 0
                    cells = is_entry.ravel().nonzero()[0]
                    counts = np.diff(
                        cells.searchsorted(np.arange(0, is_entry.size + 1, len(self._rows)))
                    )
                    yield chosen[group], counts, cells % len(self._rows), values[group].take(cells)

        return self._sparse_layouts(entries())

    def sparse_table(self, columns: np.ndarray) -> list[Layout]:
        """Return the layouts of these columns of a sparse table."""
        table = self._X[self._rows].tocsc()[:, columns]
        table.eliminate_zeros()
        counts, bounds = np.diff(table.indptr), table.indptr
        groups = batches(bounds[1:], _LAYOUT_ENTRIES)
        spans = (slice(bounds[group.start], bounds[group.stop]) for group in groups)
        return self._sparse_layouts(
            (columns[group], counts[group], table.indices[span], table.data[span])
            for group, span in zip(groups, spans, strict=True)
        )

    def _sparse_layouts(self, groups: Iterable[tuple[np.ndarray, ...]]) -> list[Layout]:
        """Gather groups of columns, counts, positions and values into layouts of a good size."""
        layouts: list[Layout] = []
        waiting: list[tuple[np.ndarray, ...]] = []

        def flush(least: int) -> None:
            if sum(len(group[-1]) for group in waiting) >= least:
                columns, counts, positions, values = map(np.concatenate, zip(*waiting, strict=True))
                context = self._units, len(self._rows), self._draws
                layouts.append(SparseColumns(columns, counts, positions, values, *context))
                waiting.clear()

        for group in groups:
            waiting.append(group)
            flush(_LAYOUT_ENTRIES // 2)
        flush(1)
        return layouts
