"""The training rows, in an order that does not depend on the one they came in."""

import numpy as np

from cartlite._columns import Matrix
from cartlite._growth.duplicates import equal_rows
from cartlite._segments import run_starts, sizes_of
from cartlite._tree import Cells

_LIGHTEST = 2.0**-600


class Sample:
    """The table, targets and weights of one fit.

    Attributes
    ----------
    y : ndarray of shape (n_outputs, n_rows)
        Numbers or class codes.
    rows : ndarray
        The rows of positive weight, sorted by target and weight. Nodes keep this order, so float
        sums don't depend on the user's, and a node is pure if its first and last targets are equal.
    target_rank : ndarray
        Equal for rows whose targets are all equal.
    weight : ndarray or None
        Weights divided by `weight_scale`, so that none exceeds 1. None if they are all equal.
    copies : ndarray or None
        How many of the user's rows each row stands for. None if no rows were merged.
    """

    def __init__(self, X: Matrix, y: np.ndarray, weight: np.ndarray | None) -> None:
        rows = np.arange(y.shape[1]) if weight is None else _by_weight(weight)
        self.copies = None
        if isinstance(X, np.ndarray) and (groups := equal_rows(X, y, rows)):
            rows, starts = groups
            self.copies = sizes_of(starts, len(rows))
            weight = 1.0 * self.copies if weight is None else np.add.reduceat(weight[rows], starts)
            X, y, rows = X[rows[starts]], y.take(rows[starts], 1), _by_weight(weight)
        elif isinstance(X, np.ndarray) and weight is not None and 2 * len(rows) < len(X):
            X, y, weight = X[rows], y.take(rows, 1), weight[rows]  # or absent rows would cost most
            rows = np.arange(len(rows))
        self.X, self.cells, self.y = X, Cells(X), y
        numbers = X if isinstance(X, np.ndarray) else X.data
        self.has_missing = bool(np.isnan(numbers.min(initial=0)))

        self.weight: np.ndarray | None = None
        self.weight_scale = 1.0 if weight is None else float(weight[rows[-1]])
        if weight is not None and weight[rows[0]] < self.weight_scale:
            self.weight_scale = float(np.ldexp(1.0, np.frexp(self.weight_scale)[1]))
            self.weight = np.maximum(weight / self.weight_scale, _LIGHTEST)

        for at, output in enumerate(y[::-1]):
            stable = at > 0 or self.weight is not None or y.dtype.kind != "f"
            rows = rows.take(output.take(rows).argsort(kind="stable" if stable else None))
        self.rows, self.target_rank = rows, y[0]
        if len(y) > 1:
            starts = run_starts(*y.take(rows, axis=1))
            self.target_rank = np.zeros(y.shape[1], np.intp)
            self.target_rank[rows] = starts.repeat(sizes_of(starts, len(rows)))
        self.total_weight = len(rows) if self.weight is None else self.weight.take(rows).sum()


def _by_weight(weight: np.ndarray) -> np.ndarray:
    """Return the rows of positive weight, lightest first."""
    rows = weight.nonzero()[0]
    return rows.take(weight.take(rows).argsort())
