"""The training rows, in an order that does not depend on the one they came in."""

import numpy as np

from cartlite._columns import Matrix
from cartlite._growth.duplicates import Pools, equal_rows, may_pool, may_repeat, most_distinct
from cartlite._growth.settings import Settings
from cartlite._segments import run_starts, sizes_of
from cartlite._tree import Cells

_LIGHTEST = 2.0**-600
#: Whole weights are used as they are up to this mean, which bounds the table of entropy's terms.
_MOST_COUNTED = 4


class Sample:
    """The table, targets and weights of one fit.

    Rows that are equal in every column and target may be merged into one. Where the criterion
    allows, their targets need not be equal.

    Attributes
    ----------
    y : ndarray of shape (n_outputs, n_rows)
        Numbers or class codes. A row that pools several targets has the least of them.
    rows : ndarray
        The rows of positive weight, sorted by target and weight. Nodes keep this order, so float
        sums don't depend on the user's.
    target_rank : ndarray
        Equal for rows whose targets are all equal. A node is pure if its first and last rows' are.
    counts, weight : ndarray or None
        The weights divided by `weight_scale`: `counts` if they are small whole numbers, or else
        `weight`, which never exceeds 1. Both are None if all rows weigh the same.
    copies : ndarray or None
        How many of the user's rows each row stands for. None if no rows were merged.
    pools : Pools or None
        The targets behind each row, if merged rows may differ in them.
    """

    def __init__(
        self, X: Matrix, y: np.ndarray, weight: np.ndarray | None, settings: Settings
    ) -> None:
        self.X, self.y, self.weight_scale = X, y, 1.0
        self.rows = np.arange(y.shape[1]) if weight is None else _by_weight(weight)
        self.counts: np.ndarray | None = None
        self.weight: np.ndarray | None = None
        self.copies: np.ndarray | None = None
        self.pools: Pools | None = None
        self.has_missing = bool(
            np.isnan((X if isinstance(X, np.ndarray) else X.data).min(initial=0))
        )
        if weight is not None:
            self._weigh(weight)
        if isinstance(X, np.ndarray):
            self._merge_equal_rows(X, settings)
            if 2 * len(self.rows) < self.y.shape[1]:  # or absent rows would cost most
                self._keep(self.rows)
        self._sort(self.y if self.pools is None else self.pools.keys())

        self.cells = Cells(self.X)
        weight = self.weight if self.counts is None else self.counts
        self.total_weight = len(self.rows) if weight is None else weight.take(self.rows).sum()

    def _weigh(self, weight: np.ndarray) -> None:
        present = weight.take(self.rows)
        if present[0] == present[-1]:
            self.weight_scale = float(present[0])
        elif present.mean() <= _MOST_COUNTED and (present == present.round()).all():
            self.counts = weight.astype(np.int64)
        else:
            self._scale_down(weight, present[-1])

    def _scale_down(self, weight: np.ndarray, heaviest: float) -> None:
        scale = float(np.ldexp(1.0, np.frexp(heaviest)[1]))
        self.weight = np.maximum(weight / scale, _LIGHTEST)
        self.weight_scale *= scale

    def _keep(self, rows: np.ndarray) -> None:
        """Shrink the table to these rows."""
        self.X, self.y, self.rows = self.X[rows], self.y.take(rows, 1), np.arange(len(rows))
        self.counts, self.weight = (
            None if weight is None else weight.take(rows) for weight in (self.counts, self.weight)
        )

    def _merge_equal_rows(self, X: np.ndarray, settings: Settings) -> None:
        """Let the first of each group of equal rows stand for it, if that pays."""
        pools_targets = self.weight is None and may_pool(settings, len(self.y))
        most = most_distinct(settings) * len(self.rows)
        compared = self.y[:0] if pools_targets else self.y
        if not may_repeat(X, compared, self.rows, most, self.has_missing):
            return
        if pools_targets:
            self._sort(self.y)
        if not (groups := equal_rows(X, compared, self.rows, most)):
            return
        rows, starts = groups
        counts = None if self.counts is None else self.counts.take(rows)
        weight = None if self.weight is None else self.weight.take(rows)
        if pools_targets:
            self.pools = Pools(self.y[0].take(rows), counts, starts)
        self._keep(rows[starts])
        self.copies = sizes_of(starts, len(rows))
        if weight is None:
            self.counts = self.copies if counts is None else np.add.reduceat(counts, starts)
            self.rows = self.counts.argsort(kind="stable")
        else:
            weight = np.add.reduceat(weight, starts)
            self.rows = _by_weight(weight)
            self._scale_down(weight, weight[self.rows[-1]])

    def _sort(self, keys: np.ndarray) -> None:
        """Sort the rows, which are in order of weight, by some keys. Equal keys share a rank."""
        rows, is_weighted = self.rows, self.weight is not None or self.counts is not None
        for at, key in enumerate(keys[::-1]):
            stable = at > 0 or is_weighted or keys.dtype.kind != "f"
            rows = rows.take(key.take(rows).argsort(kind="stable" if stable else None))
        self.rows, self.target_rank = rows, keys[0]
        if len(keys) > 1:
            starts = run_starts(*keys.take(rows, axis=1))
            self.target_rank = np.zeros(keys.shape[1], np.intp)
            self.target_rank[rows] = starts.repeat(sizes_of(starts, len(rows)))


def _by_weight(weight: np.ndarray) -> np.ndarray:
    """Return the rows of positive weight, lightest first."""
    rows = weight.nonzero()[0]
    return rows.take(weight.take(rows).argsort())
