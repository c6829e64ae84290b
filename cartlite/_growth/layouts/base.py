"""What growth needs from a layout."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from cartlite._growth.move import Move
from cartlite._growth.search import Search
from cartlite._growth.splits import Splits

Task: TypeAlias = Callable[[], Splits | None]


class Layout(Protocol):
    """Some columns, held for the current level. Its tasks can run in any order, on any thread."""

    def searches(self, search: Search) -> list[Task]:
        """Return tasks that together look at every cut of these columns."""

    def moves(self, move: Move) -> list[Callable[[], None]]:
        """Return tasks that carry the columns to the next level."""


class Lanes(NamedTuple):
    """The column of each lane, ascending, and whether the lane puts missing values on the left."""

    column: np.ndarray
    missing_left: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray, has_gaps: np.ndarray) -> "Lanes":
        """Return a lane for each column, followed by a second one if the column has gaps."""
        column = columns.repeat(1 + has_gaps)
        missing_left = np.zeros(len(column), bool)
        missing_left[1:] = column[1:] == column[:-1]
        return cls(column, missing_left)
