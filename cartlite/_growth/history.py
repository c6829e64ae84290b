"""Keep what each level found, and assemble the tree from it."""

import numpy as np

from cartlite._growth.criteria import Summary, Targets
from cartlite._growth.level import Level, Weights
from cartlite._growth.monotonic import clip_values
from cartlite._growth.sample import Sample
from cartlite._growth.settings import TIE
from cartlite._growth.splits import SeenLevels, Splits
from cartlite._segments import BLOCK, prefix_sums, ranges, slices, slices_up_to, starts_of
from cartlite._tree import NO_SPLIT, Tree, midpoint

#: A difference below this share of what it is taken from is rounding error.
_ROUNDING = 1e-13


class History:
    """The nodes made so far, in the order in which they were summarised."""

    def __init__(self, sample: Sample, targets: Targets) -> None:
        self._sample, self._targets = sample, targets
        self._nodes: list[tuple[np.ndarray, ...]] = []
        self._summaries: list[Summary] = []
        self._splits: list[Splits] = []
        self._missing_seen: list[np.ndarray] = []
        self._leaves: list[tuple[np.ndarray, ...]] = []

    def add_nodes(self, level: Level, summary: Summary) -> None:
        """Record the nodes of a level."""
        self._nodes.append((level.offsets, level.sizes, level.n_rows(), *summary[:2]))
        self._summaries.append(summary)

    def add_splits(self, splits: Splits, missing_seen: np.ndarray | None) -> None:
        """Record the splits of the latest level."""
        self._splits.append(splits)
        if missing_seen is not None:
            self._missing_seen.append(missing_seen)

    def add_leaves(self, level: Level, is_open: np.ndarray, in_leaf: np.ndarray) -> None:
        """Set aside the nodes that are not open, and their positions, to summarise at the end."""
        self._leaves.append((level.rows[in_leaf], level.sizes, level.offsets, is_open))

    def tree(self, monotonic_cst: np.ndarray | None) -> Tree:
        """Return the finished tree."""
        if self._leaves:
            rows, sizes, offsets, is_open = map(np.concatenate, zip(*self._leaves, strict=True))
            at = (~is_open).nonzero()[0]
            leaves = Level(self._sample, rows, sizes[at], offsets[at])
            self.add_nodes(leaves, self._targets.at(leaves, Weights(leaves)).summary)
        recorded = list(map(np.concatenate, zip(*self._nodes, strict=True)))
        # Nodes of equal offset lie on one path and were recorded from the top down, so a stable
        # sort by offset numbers all nodes depth first.
        turn = np.arange(len(recorded[0]))
        order = np.sort((recorded[0] << 32) + turn) & (1 << 32) - 1
        number = np.empty_like(order)
        number[order] = turn
        offsets, sizes, n_rows, weight, impurity = (array[order] for array in recorded)
        ends = np.add.accumulate([len(summary.weight) for summary in self._summaries])
        numbers = [number[batch] for batch in slices_up_to(ends)]

        arrays = {name: marker.repeat(len(order)) for name, marker in NO_SPLIT.items()}
        node, levels = number[:0], None
        if self._splits:
            splits = Splits.join(self._splits)
            node = np.concatenate(
                [n[part.node] for n, part in zip(numbers, self._splits, strict=False)]
            )
            left, levels = node + 1, splits.levels
            right = starts_of(np.bincount(offsets))[offsets[node] + sizes[left]]
            for name, values in self._describe(splits, node, left, right, weight, impurity).items():
                arrays[name][node] = values
        tree = Tree(
            n_features=self._sample.X.shape[1],
            n_classes=self._targets.n_classes,
            value=self._values(numbers, len(order)),
            impurity=self._targets.true_impurity(impurity),
            error=np.zeros(len(order)),
            n_node_samples=n_rows,
            weighted_n_node_samples=weight * self._sample.weight_scale,
            **arrays,
            **_subset_arrays(levels, node, len(order)),
        )
        shares = tree.value
        if monotonic_cst is not None:
            shares = shares.copy()
            clip_values(tree, monotonic_cst)
        if not self._targets.is_regression:
            of_majority = np.arange(0, shares.size, shares.shape[2]) + tree.majority.ravel()
            of_outputs = shares.take(of_majority).reshape(len(order), -1).T
            tree.error[:] = 1 - sum(of_outputs) / tree.n_outputs
        return tree

    def _values(self, numbers: list[np.ndarray], n_nodes: int) -> np.ndarray:
        n_classes = self._targets.n_classes
        value = np.zeros((n_nodes, len(n_classes), max(n_classes)))
        flat, per_node = value.reshape(-1), np.array(value[0].size)
        for number, summary in zip(numbers, self._summaries, strict=True):
            for output, (node, label, values) in enumerate(summary.values):
                flat[output * value.shape[2] :][number[node] * per_node + label] = values
        if self._targets.is_regression:
            return self._targets.true_value(value)
        if self._sample.weight is not None:  # classes that tie but for rounding must tie
            for block in slices(n_nodes, BLOCK // value[0].size):
                top = value[block].max(axis=2, keepdims=True)
                np.copyto(value[block], top, where=value[block] >= top * (1 - _ROUNDING))
        return value

    def _describe(
        self,
        splits: Splits,
        node: np.ndarray,
        left: np.ndarray,
        right: np.ndarray,
        weight: np.ndarray,
        impurity: np.ndarray,
    ) -> dict[str, np.ndarray]:
        """Return the tree's entries for its splits."""
        below, above = splits.below + 0.0, splits.above + 0.0  # the sum turns -0.0 into 0.0
        threshold = midpoint(below, above)
        is_finite = np.isfinite(threshold)
        if splits.random_threshold is not None:
            threshold[is_finite] = splits.random_threshold[is_finite]
        below[~is_finite] = np.nan
        seen = np.concatenate(self._missing_seen) if self._missing_seen else np.zeros(1, bool)
        heavier_left = weight[left] > weight[right] * (1 + TIE)
        risk = weight * impurity
        gain = risk[node] - risk[left] - risk[right]
        gain[gain <= _ROUNDING * risk[node]] = 0
        return {
            "children_left": left,
            "children_right": right,
            "feature": splits.column,
            "threshold": threshold,
            "below": below,
            "above": above,
            "missing_go_to_left": np.where(seen, splits.sends_missing_left(), heavier_left),
            "missing_seen": seen,
            "gain": gain / (risk[0] or 1),
        }


def _subset_arrays(
    levels: SeenLevels | None, node: np.ndarray, n_nodes: int
) -> dict[str, np.ndarray]:
    """Return the tree's lists of category levels, given those of the splits at `node`."""
    sizes, starts = np.zeros((2, n_nodes), np.intp)
    code, goes_left = np.zeros(0, np.intp), np.zeros(0, bool)
    if levels is not None:
        sizes[node], starts[node] = levels.sizes, starts_of(levels.sizes)
        entries = ranges(starts, sizes)
        code, goes_left = levels.code[entries], levels.goes_left[entries]
    return {"level_start": prefix_sums(sizes), "level_code": code, "level_goes_left": goes_left}
