"""Columns of 0 and 1, such as one-hot codes. Each row lists the columns in which it has a 1."""

import numpy as np

from cartlite._segments import BLOCK, slices


class Flags:
    """Those of some columns of a table that hold only 0 and 1.

    Attributes
    ----------
    columns : ndarray
        Which they are.
    width : int
        The most ones in any row.
    """

    def __init__(self, X: np.ndarray, columns: np.ndarray) -> None:
        self.columns, self.width = columns, 0
        if not len(columns):
            return
        self._first = columns[0]
        X = X[:, columns[0] : columns[-1] + 1]
        self._is_one: np.ndarray = np.empty(X.shape, bool)
        is_flag = np.zeros(X.shape[1], bool)
        is_flag[columns - self._first] = True
        for block in slices(len(X), BLOCK // len(is_flag)):
            values = X[block]
            is_other = (values != 0) > np.equal(values, 1, out=self._is_one[block])
            is_other &= is_flag
            if is_other.any():
                is_flag &= ~is_other.any(axis=0)
        self._is_one &= is_flag
        self.columns = is_flag.nonzero()[0] + self._first
        counter = np.min_scalar_type(len(columns))
        self._counts = np.einsum("ij->i", self._is_one.view(np.uint8), dtype=counter)
        self.width = int(self._counts.max())

    def list_ones(self, bins: np.ndarray, out: np.ndarray) -> None:
        """Begin each row of `out` with the `bins` of the columns in which that row has a 1."""
        if not self.width:
            return
        span = self._is_one.shape[1]
        bin_of, slot = np.zeros(span, out.dtype), np.arange(self.width, dtype=self._counts.dtype)
        bin_of[self.columns - self._first] = bins
        for block in slices(len(out), 4 * BLOCK // span):
            ones = self._is_one[block].ravel().nonzero()[0]
            out[block][slot < self._counts[block, None]] = bin_of.take(ones - ones // span * span)
