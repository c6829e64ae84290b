"""The routing rule: which way a value goes at a split. Growth and prediction both call it."""

from typing import Any

import numpy as np

_LARGEST_TABLE = 1 << 24


def goes_right(x: Any, threshold: Any, missing_right: Any = None) -> Any:
    """Apply a threshold split to numbers or arrays; omit `missing_right` if nothing is missing."""
    if missing_right is None:
        return x > threshold
    return (x > threshold) | ((x != x) & missing_right)


def midpoint(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Return thresholds with ``below <= threshold < above``; ``inf`` where `above` is missing."""
    middle = below / 2 + above / 2
    middle = np.where((below <= middle) & (middle < above), middle, below)
    middle[np.isnan(above) & ~np.isnan(below)] = np.inf
    return middle


class Subsets:
    """The subset splits of some nodes: a level goes with the missing values unless it is listed.

    Parameters
    ----------
    node, code, goes_left : ndarray
        One entry for each level that a node saw.
    missing_left : ndarray
        Where each node sends missing values.
    """

    def __init__(
        self, node: np.ndarray, code: np.ndarray, goes_left: np.ndarray, missing_left: np.ndarray
    ) -> None:
        self._missing_right = missing_left == 0
        listed = goes_left == self._missing_right[node]
        self._unlisted = int(code.max()) + 1
        self._keys = self._key(node, code)[listed]
        self._table = None
        size = len(missing_left) * (self._unlisted + 1)
        if size <= _LARGEST_TABLE:
            self._table = np.zeros(size, bool)
            self._table[self._keys] = True
        else:
            self._keys.sort()

    def _key(self, node: Any, code: Any) -> Any:
        return node * (self._unlisted + 1) + code

    def goes_right(self, x: Any, node: Any) -> Any:
        """Apply each node's subset split to a level code, or to NaN."""
        key = self._key(node, np.fmin(x, self._unlisted).astype(np.intp))
        if self._table is None:
            listed = self._keys.take(self._keys.searchsorted(key), mode="clip") == key
        else:
            listed = self._table[key]
        return listed ^ self._missing_right[node]
