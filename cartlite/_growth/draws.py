"""Random choices, keyed to each node's path from the root.

A draw is a hash, so it does not depend on which other nodes are open: stopping early elsewhere, or
holding a column in another layout, changes nothing.
"""

import numpy as np

from cartlite._growth.settings import Settings
from cartlite._segments import BLOCK, slices

_COLUMNS, _CUT, _LEFT, _RIGHT = (np.uint64(salt * 0x1F83D9ABFB41BD6B) for salt in range(1, 5))
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def mix(keys: np.ndarray, numbers: np.ndarray | np.uint64) -> np.ndarray:
    """Return a uniform hash of each key and number, by the finaliser of SplitMix64."""
    bits = keys + np.multiply(numbers, _GOLDEN, dtype=np.uint64, casting="unsafe")
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def uniform(hashes: np.ndarray) -> np.ndarray:
    """Return the upper bits of hashes as numbers in [0, 1)."""
    return (hashes >> np.uint64(11)).view(np.int64) * 2.0**-53


class Draws:
    """The random keys of the open nodes.

    Attributes
    ----------
    random_cuts : bool
        Whether each column offers one random cut instead of all its cuts.
    limits_columns : bool
        Whether a node looks at only some of the columns.
    """

    def __init__(self, settings: Settings, n_columns: int) -> None:
        self._keys = mix(np.array([settings.seed], np.uint64), _GOLDEN)
        self._n_columns, self.max_features = n_columns, settings.max_features
        self._last_turn = np.zeros(0, np.uint64)
        self.random_cuts, self.limits_columns = settings.random_cuts, self.max_features < n_columns

    def column_order(self, node: np.ndarray) -> np.ndarray:
        """Return a table of nodes by columns, whose numbers put the columns in a random order."""
        return self._turns(node[:, None], np.arange(self._n_columns))

    def _turns(self, node: np.ndarray, column: np.ndarray) -> np.ndarray:
        return mix(self._keys.take(node) ^ _COLUMNS, column)

    def draw_columns(self, node: np.ndarray, column: np.ndarray) -> None:
        """Draw `max_features` columns for each node, and on until one of these, which vary."""
        self._last_turn = np.full(len(self._keys), np.iinfo(np.uint64).max)
        np.minimum.at(self._last_turn, node, self._turns(node, column))
        nodes = np.arange(len(self._keys))
        for block in slices(len(nodes), BLOCK // self._n_columns):
            turns = self.column_order(nodes[block])
            turns.partition(self.max_features - 1)
            last = self._last_turn[block]
            np.maximum(last, turns[:, self.max_features - 1], out=last)

    def is_drawn(self, node: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Tell which of these nodes look at the column beside them."""
        return self._turns(node, column) <= self._last_turn.take(node)

    def for_cuts(self, node: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Return the hash from which each node draws its cut in the column beside it."""
        return mix(self._keys.take(node) ^ _CUT, column)

    def descend(self, node: np.ndarray, opened: np.ndarray) -> None:
        """Derive the keys of the open children from those of the nodes that were split."""
        keys = self._keys.take(node)
        self._keys = np.concatenate((mix(keys, _LEFT), mix(keys, _RIGHT)))[opened]
