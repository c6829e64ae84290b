"""Cost-complexity pruning: the subtrees that minimise ``risk + alpha * leaves``.

The best subtrees are nested, so one number per split describes them all: its collapse alpha, from
which on it is a leaf. These numbers are the isotonic regression of the splits' gains on the tree,
with no child above its parent. A connected pool of splits collapses at its mean gain.
"""

import numpy as np

from cartlite._segments import covering_sums, slices_up_to
from cartlite._tree import LEAF, Tree

#: Alphas that differ by less than this share are one alpha, up to rounding.
_SAME_ALPHA = 1e-10
_ROUNDING = 1e-13
_LEAST_IMPURITY = 1e-290
_NOTHING = np.array(0.0)  # NumPy takes this sooner than a Python number


class PruningPath:
    """Every optimal subtree of one tree.

    Parameters
    ----------
    tree : Tree
        The tree to prune.
    risk : {"impurity", "misclassification"}
        What a leaf costs, per unit of weight.
    """

    def __init__(self, tree: Tree, risk: str = "impurity") -> None:
        self.tree, self.risk = tree, risk
        self._is_split = tree.children_left != LEAF
        share = tree.weighted_n_node_samples / tree.weighted_n_node_samples[0]
        if risk == "impurity":
            if tree.impurity[0] < _LEAST_IMPURITY and tree.gain.any():
                raise ValueError(
                    "y varies too little to prune by: its alphas would underflow. Scale it up."
                )
            self._risk, self._gain = share * tree.impurity, tree.gain * tree.impurity[0]
        else:
            self._risk = share * tree.error
            gain = self._risk - self._risk[tree.children_left] - self._risk[tree.children_right]
            self._gain = np.where(self._is_split & (abs(gain) > _ROUNDING * share), gain, 0)
        #: The alpha at which each node becomes a leaf; 0 at the leaves.
        self.collapse = tree.along_paths(np.minimum, _pool_means(tree, self._gain).clip(0))

    @property
    def alphas(self) -> np.ndarray:
        """Each distinct alpha at which the best subtree changes, ascending from 0."""
        alphas = np.append(0.0, np.sort(self.collapse[self.collapse > 0]))
        return alphas[np.append(alphas[1:] > _reach(alphas[:-1]), True)]

    def leaf_sums(self, loss: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """Return, for each of the ascending alphas, the sum of `loss` over its subtree's leaves."""
        # A node is a leaf from the alpha at which it collapses to the one at which its parent does.
        order = self.collapse.argsort()
        first = np.empty_like(order)
        first[order] = _reach(alphas).searchsorted(self.collapse.take(order))
        stop = first.take(self.tree.parent)
        stop[0] = len(alphas)
        return covering_sums(first * self._is_split, stop, loss, len(alphas))

    def risks(self, alphas: np.ndarray) -> np.ndarray:
        """Return the risk of the subtree at each of the ascending alphas."""
        return self.leaf_sums(self._risk, alphas)

    def n_leaves(self, alphas: np.ndarray) -> np.ndarray:
        """Return the size of the subtree at each of the ascending alphas."""
        return self.leaf_sums(np.ones(self.tree.node_count), alphas).astype(np.intp)

    def least_positive_alpha(self) -> float:
        """Return an alpha that removes the splits that gain nothing, and no others."""
        gaining = self.collapse[self.collapse > 0]
        return float(gaining.min() / 2) if len(gaining) else 1.0

    def alpha_for(self, max_leaves: int) -> float:
        """Return an alpha that gives the largest optimal subtree with at most this many leaves."""
        alphas = np.insert(self.alphas, 1, self.least_positive_alpha())
        return float(alphas[(self.n_leaves(alphas) <= max_leaves).argmax()])

    def subtree(self, alpha: float) -> Tree:
        """Return the smallest best subtree at this alpha; at 0, the whole tree."""
        return self.tree.subtree(self._is_split & (self.collapse > _reach(np.float64(alpha))))


def _reach(alpha: np.ndarray | np.float64) -> np.ndarray:
    """Return the largest collapse alpha that pruning at `alpha` removes; 0 removes nothing."""
    return np.where(alpha > 0, np.minimum(alpha, 1e308) * (1 + _SAME_ALPHA), -1.0)


def _pool_means(tree: Tree, gain: np.ndarray) -> np.ndarray:
    """Return the mean gain of each split's pool.

    All splits start in one pool. A round finds the part of each pool, hanging from its head, that
    has the greatest surplus over the pool's mean; the branches left out start pools of their own.
    This divides the range of gains as quicksort would, and ends when no branch is left out.
    """
    means = np.zeros(tree.node_count)
    by_depth = tree.splits_by_depth()
    if not by_depth:
        return means
    node = np.concatenate(by_depth)
    own = np.arange(len(node))
    position = np.full(tree.node_count, len(node))  # leaves share a spare place with no surplus
    position[node] = own
    left, right = position[tree.children_left[node]], position[tree.children_right[node]]
    parent, gain = position[tree.parent[node]], gain[node]

    head = np.zeros(len(node), np.intp)
    surplus, passed_up = np.empty(len(node)), np.zeros(len(node) + 1)
    topmost, above = np.empty((2, len(node)), np.intp)
    levels = slices_up_to(np.cumsum([len(level) for level in by_depth]))
    upward = [(surplus[at], passed_up[at], left[at], right[at]) for at in reversed(levels)]
    downward = [(topmost[at], above[at]) for at in levels]
    while True:
        mean = np.bincount(head, gain)[head] / np.bincount(head)[head]
        np.subtract(gain, mean, out=surplus)
        for own_surplus, own_passed_up, own_left, own_right in upward:
            own_surplus += passed_up[own_left] + passed_up[own_right]
            np.maximum(own_surplus, _NOTHING, out=own_passed_up)
        is_head = head == own
        left_out = (surplus < -_ROUNDING * abs(mean)) & ~is_head
        if not left_out.any():
            means[node] = mean
            return means
        # Only the topmost branch left out on a path starts a pool, and it has the least position.
        topmost[:], above[:] = np.where(left_out, own, len(node)), np.where(is_head, own, parent)
        for own_topmost, own_above in downward:
            np.minimum(own_topmost, topmost[own_above], out=own_topmost)
        head = np.where(topmost < len(node), topmost, head)
        heads = (head == own).nonzero()[0][1:]
        above_heads = parent.take(heads)
        for children in (left, right):
            children[above_heads[children.take(above_heads) == heads]] = len(node)
