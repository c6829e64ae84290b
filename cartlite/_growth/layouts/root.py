"""The columns at the root, from which every layout is built."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cartlite._growth.level import to_units
from cartlite._growth.sample import Sample
from cartlite._segments import BLOCK, slices
from cartlite._threads import Runner

#: One cache line of a row holds this many columns, so it pays to read them together.
_NEIGHBOURS = 8


class Root:
    """The table, the row at each position of the root, and its weight in units."""

    def __init__(self, sample: Sample, run: Runner) -> None:
        self.X: Any = sample.X
        self.rows, self.has_missing = sample.rows, sample.has_missing
        self.run = run
        self.units = None
        if sample.counts is not None:
            self.units = sample.counts.take(sample.rows)
        elif sample.weight is not None:
            self.units = to_units(sample.weight.take(sample.rows) / sample.total_weight)

    def read(
        self, columns: np.ndarray, cells: int
    ) -> Iterator[list[tuple[np.ndarray, np.ndarray]]]:
        """Yield lists of parts: some columns of a dense table, and their values by row."""
        X, per_part = self.X, max(cells // self.X.shape[0], 1)
        for group in slices(len(columns), per_part * -(-_NEIGHBOURS // per_part)):
            chosen = columns[group]
            adjacent = chosen[-1] - chosen[0] == len(chosen) - 1
            index = slice(chosen[0], chosen[-1] + 1) if adjacent else chosen
            if X.flags.f_contiguous or X.size <= BLOCK // 8:
                values = X.T[index]
            else:
                values = np.empty((len(chosen), len(X)), X.dtype)
                self.run(partial(_transpose, X, index, values), slices(len(X), BLOCK // 4))
            yield [(chosen[part], values[part]) for part in slices(len(chosen), per_part)]

    def map(
        self,
        function: Callable[[np.ndarray, np.ndarray], Any],
        columns: np.ndarray,
        cells: int = BLOCK,
    ) -> Iterator[Any]:
        """Yield what a function makes, on the threads, of a few columns and values by position."""

        def call(part: tuple[np.ndarray, np.ndarray]) -> Any:
            return function(part[0], part[1].take(self.rows, axis=1, mode="wrap"))

        for parts in self.read(columns, cells):
            yield from self.run(call, parts)


def _transpose(X: np.ndarray, columns: slice | np.ndarray, out: np.ndarray, rows: slice) -> None:
    source, out = X[rows], out[:, rows]
    for block in slices(len(source), BLOCK // 8 // len(out)):  # so that it happens within cache
        out[:, block] = source[block, columns].T
