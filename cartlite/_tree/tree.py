"""A fitted tree: one array per node attribute, nodes numbered depth first, left before right."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

LEAF = -1
UNDEFINED = -2


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """The structure behind ``model.tree_``, with scikit-learn's names, shapes and leaf markers.

    Attributes
    ----------
    n_features : int
        Number of columns.
    n_classes : ndarray of shape (n_outputs,)
        Classes of each output; ones for regression.
    children_left, children_right : ndarray of shape (node_count,)
        The children of each node, or -1 at a leaf.
    feature : ndarray of shape (node_count,)
        The column that a node tests, or -2 at a leaf.
    threshold : ndarray of shape (node_count,)
        ``x <= threshold`` goes left. It is ``inf`` where missing values alone go right, NaN at a
        subset split and -2 at a leaf.
    below, above : ndarray of shape (node_count,)
        The node's training values next to a finite threshold, ``below <= threshold < above``.
        NaN at other nodes.
    missing_go_to_left : ndarray of shape (node_count,)
        1 where missing values, and levels that the node never saw, go left.
    missing_seen : ndarray of shape (node_count,)
        True where the node's training rows had missing values in the column it tests.
    level_start : ndarray of shape (node_count + 1,)
        Node ``i`` owns entries ``level_start[i]:level_start[i + 1]`` of the next two arrays.
    level_code, level_goes_left : ndarray
        The levels that a subset split saw, as ascending positions in the column's levels, and
        the side of each.
    value : ndarray of shape (node_count, n_outputs, max_n_classes)
        Class shares, or the prediction.
    impurity : ndarray of shape (node_count,)
        The criterion at the node, averaged over outputs.
    gain : ndarray of shape (node_count,)
        The share of the root's weighted impurity that the node's split removes.
    error : ndarray of shape (node_count,)
        The share of the node's weight that its predicted class gets wrong; 0 for regression.
    n_node_samples, weighted_n_node_samples : ndarray of shape (node_count,)
        The training rows of positive weight at the node, and their weight.
    """

    n_features: int
    n_classes: np.ndarray
    children_left: np.ndarray
    children_right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    below: np.ndarray
    above: np.ndarray
    missing_go_to_left: np.ndarray
    missing_seen: np.ndarray
    level_start: np.ndarray
    level_code: np.ndarray
    level_goes_left: np.ndarray
    value: np.ndarray
    impurity: np.ndarray
    gain: np.ndarray
    error: np.ndarray
    n_node_samples: np.ndarray
    weighted_n_node_samples: np.ndarray

    @property
    def node_count(self) -> int:
        """Number of nodes."""
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        """Number of leaves."""
        return (self.node_count + 1) // 2

    @property
    def n_outputs(self) -> int:
        """Number of outputs."""
        return self.value.shape[1]

    @property
    def max_n_classes(self) -> int:
        """Most classes of any output."""
        return self.value.shape[2]

    @cached_property
    def parent(self) -> np.ndarray:
        """The parent of each node; the root is its own."""
        parent = np.zeros(self.node_count, np.intp)
        splits = (self.children_left != LEAF).nonzero()[0]
        parent[self.children_left[splits]] = parent[self.children_right[splits]] = splits
        return parent

    @cached_property
    def depth(self) -> np.ndarray:
        """The depth of each node, 0 at the root."""
        ancestor = self.parent
        depth = np.sign(np.arange(self.node_count))
        while ancestor.any():  # each round doubles the distance covered
            depth += depth[ancestor]
            ancestor = ancestor[ancestor]
        return depth

    @cached_property
    def max_depth(self) -> int:
        """Depth of the deepest leaf."""
        return int(self.depth.max())

    def left_levels(self, node: int) -> np.ndarray:
        """Return the levels that a subset split sends left, as positions in the column's levels."""
        own = slice(self.level_start[node], self.level_start[node + 1])
        return self.level_code[own][self.level_goes_left[own]]

    def right_levels(self, node: int) -> np.ndarray:
        """Return the levels that a subset split saw and sends right."""
        own = slice(self.level_start[node], self.level_start[node + 1])
        return self.level_code[own][~self.level_goes_left[own]]
