"""The tie rule: each column offers its lowest threshold, and the widest margin wins."""

import numpy as np

from cartlite._growth.cuts import Contenders
from cartlite._growth.level import FULL_SCALE
from cartlite._growth.sample import Sample
from cartlite._growth.settings import TIE

# NumPy takes arrays of no dimensions sooner than Python's numbers.
_ONE_MARGIN, _INDEX_MASK = np.array(1 << 32), np.array((1 << 32) - 1)
_WEIGHTED_SLACK = int(TIE * FULL_SCALE)


def margin_of_flags(sample: Sample) -> int:
    """Return the margin of a 0/1 column, and of any split without a threshold: all the weight."""
    return int(sample.total_weight) if sample.weight is None else int(FULL_SCALE)


def settle(tied: Contenders, nodes: range, sample: Sample) -> np.ndarray:
    """Return the index of each node's winner, in order of node. The others lose their margins."""
    if tied.low is None:
        tied.margin[1:][_same_pair(tied.node, tied.column)] = 0
    else:
        tied.margin[_higher_thresholds(tied.node, tied.column, tied.low)] = 0
    return widest(tied.node, tied.margin, nodes, sample)


def widest(node: np.ndarray, margin: np.ndarray, nodes: range, sample: Sample) -> np.ndarray:
    """Return, in order of node, the first entry whose margin is the widest of its node."""
    if nodes.start:
        node = node - nodes.start
    if sample.weight is not None:
        floor = np.maximum(_maxima(node, margin, len(nodes)) - _WEIGHTED_SLACK, 1)
        margin = margin >= floor[node]
    if len(nodes) == 1:
        return np.array([margin.argmax()])
    # The margin goes in the upper bits, and minus the index in the lower ones.
    keys = margin.astype(np.int64)
    keys *= _ONE_MARGIN
    keys -= np.arange(len(node))
    best = _maxima(node, keys, len(nodes))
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
    order = node.argsort(kind="stable")
    repeats = _same_pair(node[order], column[order]).nonzero()[0]
    if not len(repeats):
        return repeats
    is_shared = np.zeros(len(order), bool)
    is_shared[repeats] = is_shared[1:][repeats] = True
    shared = order[is_shared]
    shared = shared[np.lexsort((low[shared], column[shared], node[shared]))]
    return shared[1:][_same_pair(node[shared], column[shared])]
