"""The tie rule: each column offers its lowest threshold, and the widest margin wins."""

import numpy as np

from cartlite._growth.cuts import Contenders
from cartlite._growth.level import FULL_SCALE
from cartlite._growth.sample import Sample
from cartlite._growth.settings import TIE
from cartlite._segments import run_starts

_INDEX_BITS = np.array(32)
_INDEX_MASK = np.array((1 << 32) - 1)


class TieRule:
    """Margins are distances between ranks, so that of a 0/1 column is the weight of all rows."""

    def __init__(self, sample: Sample) -> None:
        weighted = sample.weight is not None
        self._margin_of_flags = int(FULL_SCALE) if weighted else len(sample.rows)
        self._slack = int(TIE * FULL_SCALE) if weighted else 0

    def settle(self, tied: Contenders, nodes: range) -> tuple[np.ndarray, np.ndarray]:
        """Return the index and the margin of each node's winner, in order of node."""
        if tied.low is None or tied.high is None:
            winners = run_starts(tied.node)
            return winners, np.full(len(winners), self._margin_of_flags)
        margin = (tied.high - tied.low).astype(np.int64)
        if tied.missing_left is None:
            margin[1:][_same_pair(tied.node, tied.column)] = 0
        else:
            margin[tied.high == np.iinfo(tied.high.dtype).max] = self._margin_of_flags
            margin[_higher_thresholds(tied.node, tied.column, tied.low)] = 0
        winners = self.widest(tied.node, margin, nodes)
        return winners, margin[winners]

    def widest(self, node: np.ndarray, margin: np.ndarray, nodes: range) -> np.ndarray:
        """Return, in order of node, the first entry whose margin is the widest of its node."""
        if nodes.start:
            node = node - nodes.start
        if self._slack:
            floor = np.maximum(_maxima(node, margin, len(nodes)) - self._slack, 1)
            margin = (margin >= floor[node]).astype(np.int64)
        best = _maxima(node, (margin << _INDEX_BITS) - np.arange(len(node)), len(nodes))
        return -best[best.nonzero()[0]] & _INDEX_MASK


def _maxima(node: np.ndarray, values: np.ndarray, n_nodes: int) -> np.ndarray:
    maxima = np.zeros(n_nodes, np.int64)
    np.maximum.at(maxima, node, values)
    return maxima


def _same_pair(node: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Tell which entries, from the second on, have the node and column of the one before."""
    return (node[1:] == node[:-1]) & (column[1:] == column[:-1])


def _higher_thresholds(node: np.ndarray, column: np.ndarray, low: np.ndarray) -> np.ndarray:
    """Return the entries that follow another of their node and column, by threshold and by lane."""
    order = (node * (column.max() + 1) + column).argsort(kind="stable")
    repeats = _same_pair(node[order], column[order])
    shared = order[np.append(repeats, False) | np.append(False, repeats)]
    shared = shared[np.lexsort((low[shared], column[shared], node[shared]))]
    return shared[1:][_same_pair(node[shared], column[shared])]
