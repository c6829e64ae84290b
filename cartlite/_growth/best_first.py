"""`max_leaf_nodes`: the tree that always takes the best split on offer, grown level by level.

Best-first growth reaches a split no sooner than the weakest split on its path. So once enough
splits have stronger paths, a split can never be among the first, and need not be made. What is
left is a little more than the answer, and replaying best-first growth on it picks that out.
"""

import heapq

import numpy as np

from cartlite._growth.settings import TIE
from cartlite._tree import LEAF, Tree

_GAIN_BITS = 34


class LeafBudget:
    """The weakest gain on the path to each open node, and the strongest such paths so far."""

    def __init__(self, max_leaves: int) -> None:
        self._n_splits = max_leaves - 1
        self._weakest, self._strongest = np.array([np.inf]), np.zeros(0)

    def admits(self, node: np.ndarray, gain: np.ndarray) -> np.ndarray:
        """Tell which of these splits may be among the first."""
        self._weakest[node] = path = np.minimum(self._weakest.take(node), gain)
        self._strongest = np.sort(np.append(self._strongest, path))[-self._n_splits :]
        floor = self._strongest[0] if len(self._strongest) == self._n_splits else 0
        return path >= floor * (1 - 10 * TIE)

    def descend(self, node: np.ndarray, opened: np.ndarray) -> None:
        """Hand the paths of the split nodes down to their open children."""
        self._weakest = np.tile(self._weakest.take(node), 2)[opened]

    def first_splits(self, tree: Tree) -> Tree:
        """Return the subtree that best-first growth makes, taking equal gains from the left."""
        if tree.n_leaves <= self._n_splits + 1:
            return tree
        fraction, exponent = np.frexp(tree.gain)
        cost = (-np.ldexp(np.rint(np.ldexp(fraction, _GAIN_BITS)), exponent)).tolist()
        left, right = tree.children_left.tolist(), tree.children_right.tolist()
        stays_split = np.zeros(tree.node_count, bool)
        on_offer = [(cost[0], 0)]
        for _ in range(self._n_splits):
            node = heapq.heappop(on_offer)[1]
            stays_split[node] = True
            for child in (left[node], right[node]):
                if left[child] != LEAF:
                    heapq.heappush(on_offer, (cost[child], child))
        return tree.subtree(stays_split)
