"""What a few rows of a dense table tell about its columns."""

import numpy as np

from cartlite._growth.layouts.root import Root

_ROWS, _LEAST_STEP = 400, 4
#: So few rows show too few repeats to tell more values than these from all being distinct.
_MOST_JUDGED = 1 << 14


class Glimpse:
    """Guesses, with an entry for each column.

    Attributes
    ----------
    is_flag : ndarray of bool
        Whether a numeric column seems to hold only 0 and 1.
    has_gaps : ndarray of bool
        Whether it seems to have missing values.
    non_zeros : ndarray
        The share of its values that are not 0.
    n_values : ndarray
        About how many distinct values it has. For a categorical column, exactly how many codes.
    """

    def __init__(self, root: Root, is_numeric: np.ndarray) -> None:
        rows = root.rows[:: max(len(root.rows) // _ROWS, _LEAST_STEP)]
        x = np.sort(np.ascontiguousarray(root.X[rows].T))
        self.is_flag = ((x == 0) | (x == 1)).all(axis=1) & is_numeric
        self.non_zeros = (x != 0).mean(axis=1)
        self.has_gaps = np.isnan(x[:, -1])
        rises = x[:, 1:] > x[:, :-1]
        seen, once = rises.sum(axis=1) + 1, (rises[:, 1:] & rises[:, :-1]).sum(axis=1)
        # Chao's estimator, in which every repeated value counts as a pair. The ends are left out.
        unseen = once * once // np.maximum(2 * (seen - once - 2), 1)
        self.n_values = np.minimum(seen + unseen, len(root.rows))
        self.n_values[unseen > _MOST_JUDGED] = len(root.rows)
        for column in (~is_numeric).nonzero()[0]:
            self.n_values[column] = np.fmax.reduce(root.X[:, column], initial=0) + 1
