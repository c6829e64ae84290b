"""Monotonic constraints: a split on a constrained column divides its node's range of values."""

import numpy as np

from cartlite._growth.criteria import Criterion
from cartlite._growth.cuts import Cuts
from cartlite._tree import Tree

#: Rounding errors of a side's value, as parts of the range and of the size of its node's targets.
_OF_RANGE, _OF_SIZE = 1e-13, 2.0**-51


def _child_bounds(bounds: np.ndarray, sign: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the lower and upper bounds of all left children, then of all right ones."""
    middle = np.tile(values.reshape(2, -1).mean(axis=0), 2)
    towards = np.concatenate((-sign, sign))
    lower, upper = np.tile(bounds, 2)
    middle = middle.clip(lower, upper)
    return np.array([np.where(towards > 0, middle, lower), np.where(towards < 0, middle, upper)])


class Monotonic:
    """The bounds on the values of the open nodes."""

    def __init__(self, signs: np.ndarray, y: np.ndarray) -> None:
        self._signs, self._y = signs, y
        self._bounds = np.array([[-np.inf], [np.inf]])

    def barred(self, cuts: Cuts, criterion: Criterion) -> np.ndarray | None:
        """Return the cuts of constrained columns whose sides are out of order or out of bounds."""
        sign = cuts.directions(self._signs)
        if not sign.any():
            return None
        head, rest = criterion.side_values(cuts)
        level = cuts.level
        ends = [level.starts.take(cuts.nodes), level.ends.take(cuts.nodes) - 1]
        least, most = self._y.take(level.rows.take(ends)).astype(np.float64)
        slack = (_OF_RANGE * (most - least) + _OF_SIZE * abs(most)).repeat(cuts.sizes)
        lower, upper = cuts.spread(self._bounds)
        barred = (head - rest) * sign > slack
        barred |= np.minimum(head, rest) < lower - slack
        barred |= np.maximum(head, rest) > upper + slack
        return barred & (sign != 0)

    def descend(
        self, node: np.ndarray, column: np.ndarray, values: np.ndarray, opened: np.ndarray
    ) -> None:
        """Hand the bounds of the split nodes down to their open children, which have `values`."""
        bounds = _child_bounds(self._bounds[:, node], self._signs.take(column), values)
        self._bounds = bounds[:, opened]


def clip_values(tree: Tree, signs: np.ndarray) -> None:
    """Clip the values of a finished tree, in place, to the bounds that its splits set."""
    value = tree.value[:, 0, -1]
    bounds = np.tile([[-np.inf], [np.inf]], tree.node_count)
    for nodes in tree.splits_by_depth():
        children = np.concatenate((tree.children_left[nodes], tree.children_right[nodes]))
        sign = signs.take(tree.feature[nodes])
        bounds[:, children] = _child_bounds(bounds[:, nodes], sign, value[children])
    outside = ((value < bounds[0]) | (value > bounds[1])).nonzero()[0]
    value[outside] = value[outside].clip(*bounds[:, outside])
    if tree.max_n_classes == 2:
        tree.value[outside, 0, 0] = 1 - value[outside]
