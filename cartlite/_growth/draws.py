"""Random choices, keyed to each node's path from the root.

A draw is a hash, so it does not depend on which other nodes are open: stopping early elsewhere, or
holding a column in another layout, changes nothing.
"""

import numpy as np

from cartlite._growth.settings import Settings
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, range_of, slices

_COLUMNS, _CUT, _LEFT, _RIGHT = (np.uint64(salt * 0x1F83D9ABFB41BD6B) for salt in range(1, 5))
_NEVER = np.uint64(2**64 - 1)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_ROUNDS = [
    (np.array(shift, np.uint64), np.array(factor, np.uint64))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))
]
_LAST_SHIFT = np.array(31, np.uint64)


def mix(keys: np.ndarray, numbers: np.ndarray | np.uint64) -> np.ndarray:
    """Return a uniform hash of each key and number, by the finaliser of SplitMix64."""
    bits = keys + np.multiply(numbers, _GOLDEN, dtype=np.uint64, casting="unsafe")
    for shift, factor in _ROUNDS:
        bits ^= bits >> shift
        bits *= factor
    bits ^= bits >> _LAST_SHIFT
    return bits


def uniform(hashes: np.ndarray) -> np.ndarray:
    """Return the upper bits of hashes as numbers in [0, 1)."""
    return (hashes >> np.uint64(11)).view(np.int64) * 2.0**-53


def _first_turns(node: np.ndarray, turns: np.ndarray) -> tuple[slice, np.ndarray]:
    """Return the range of these nodes, and the least of the turns of each node in it."""
    nodes = range_of(node)
    first = np.full(len(nodes), _NEVER)
    np.minimum.at(first, node - nodes.start, turns)
    return slice(nodes.start, nodes.stop), first


class Draws:
    """The random keys of the open nodes.

    Each column has a random *turn* in each node. The node looks at the first `max_features`
    columns, and on until one that varies in it.

    Attributes
    ----------
    limits_columns : bool
        Whether a node looks at only some of the columns.
    """

    def __init__(self, settings: Settings, n_columns: int) -> None:
        self._n_columns, self.max_features = n_columns, settings.max_features
        self.limits_columns = self.max_features < n_columns
        self._begin(mix(np.array([settings.seed], np.uint64), _GOLDEN))

    def _begin(self, keys: np.ndarray) -> None:
        self._keys, self._last_turns = keys, list[tuple[slice, np.ndarray]]()
        self._last_sure_turn: np.ndarray | None = None

    def _turns(self, node: np.ndarray, column: np.ndarray) -> np.ndarray:
        return mix(self._keys[node] ^ _COLUMNS, column)

    def _all_turns(self, nodes: slice) -> np.ndarray:
        return mix(self._keys[nodes, None] ^ _COLUMNS, np.arange(self._n_columns))

    def first_columns(self, nodes: slice) -> np.ndarray:
        """Return the first `max_features` columns of these nodes, ascending, a row for each."""
        return np.sort(
            self._all_turns(nodes).argpartition(self.max_features - 1)[:, : self.max_features]
        )

    def comes_first(self, node: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Tell which of these columns have the first turn, of those listed with their node."""
        turns = self._turns(node, column)
        nodes, first = _first_turns(node, turns)
        return turns == first[node - nodes.start]

    def looks_at(self, node: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Tell which of these columns, which vary in the node beside them, the node may look at.

        A column of another call may come sooner, so its split must pass `confirms` in the end.
        """
        if self._last_sure_turn is None:
            blocks, nth = slices(len(self._keys), BLOCK // self._n_columns), self.max_features - 1
            self._last_sure_turn = np.concatenate(
                [np.partition(self._all_turns(nodes), nth)[:, nth] for nodes in blocks]
            )
        turns = self._turns(node, column)
        nodes, last = _first_turns(node, turns)
        np.maximum(last, self._last_sure_turn[nodes], out=last)
        self._last_turns.append((nodes, last))
        return turns <= last[node - nodes.start]

    def confirms(self, found: list[Splits | None]) -> list[Splits | None]:
        """Return those of a level's splits whose node does look at their column."""
        if len(self._last_turns) <= 1:
            return found
        last, parts = np.full(len(self._keys), _NEVER), filter(None, found)
        for nodes, own in self._last_turns:
            np.minimum(last[nodes], own, out=last[nodes])
        kept = [(part, self._turns(part.node, part.column) <= last[part.node]) for part in parts]
        return [part.take(is_kept.nonzero()[0]) for part, is_kept in kept if is_kept.any()]

    def for_cuts(self, node: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Return the hash from which each node draws its cut in the column beside it."""
        return mix(self._keys.take(node) ^ _CUT, column)

    def descend(self, node: np.ndarray, opened: np.ndarray) -> None:
        """Derive the keys of the open children from those of the nodes that were split."""
        keys = self._keys.take(node)
        self._begin(np.concatenate((mix(keys, _LEFT), mix(keys, _RIGHT)))[opened])
