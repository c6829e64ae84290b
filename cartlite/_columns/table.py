"""What the schema needs from a dense table. `Table` reads a NumPy array; frames subclass it."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cartlite._columns.cells import Cells, read_array

BLOCK_CELLS = 2**21  # 16 MB of float64
REAL_CODES = "?efd" + np.typecodes["AllInteger"]  # the dtypes that a tree can route as they are
_LETTERS = {"b": "b", "i": "i", "u": "i", "f": "f"}


class Table:
    """A 2-D array, or in a subclass a data frame, which is only ever read."""

    is_frame = False

    def __init__(self, native: Any) -> None:
        self.native = native
        self.shape: tuple[int, int] = native.shape

    def labels(self) -> list[Any] | None:
        """Return the column names, of whatever type they are."""
        return None

    def dtypes(self) -> list[Any]:
        """Return the library's own type of each column."""
        return [self.native.dtype] * self.shape[1]

    def letter(self, dtype: Any) -> str:
        """Return "b", "i" or "f" for the booleans, integers and floats of `numbers`, or "O"."""
        return _LETTERS.get(dtype.kind, "O")

    def rows(self, start: int, stop: int) -> "Table":
        """Return consecutive rows, without copying them."""
        return Table(self.native[start:stop])

    def numbers(self, positions: np.ndarray | None = None) -> np.ndarray:
        """Return numeric columns (all, by default) as one real array, a view where possible."""
        return self.native if positions is None else self.native[:, positions]

    def column(self, position: int) -> Cells:
        """Return the cells of any one column."""
        return read_array(self.native[:, position])

    def to_array(self) -> np.ndarray:
        """Return the table as one array, which is the cheapest way to read a few rows.

        It may hold objects, and may lose nanoseconds and the last digits of huge integers.
        """
        return self.native

    def to_sparse(self) -> Any:
        """Return the table as a SciPy matrix if that is what it stores, or else None."""
        return None

    @cached_property
    def letters(self) -> str:
        """The `letter` of each column."""
        dtypes = self.dtypes()
        letter_of = {dtype: self.letter(dtype) for dtype in set(dtypes)}
        return "".join([letter_of[dtype] for dtype in dtypes])

    def copy_numbers(self, skipped: Iterable[int]) -> np.ndarray:
        """Return a new column-major float64 matrix that has all but some columns filled in."""
        matrix = np.zeros(self.shape, order="F")
        positions = np.delete(np.arange(self.shape[1]), list(skipped))
        width = max(1, BLOCK_CELLS // self.shape[0])
        for start in range(0, len(positions), width):
            some = positions[start : start + width]
            matrix[:, some] = self.numbers(some)
        return matrix

    def positions(self, letter: str) -> Sequence[int]:
        """Return the positions of the columns that have a `letter`."""
        if not self.is_frame:
            return range(self.shape[1] if self.letter(self.native.dtype) == letter else 0)
        return [match.start() for match in re.finditer(letter, self.letters)]
