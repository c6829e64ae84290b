"""Keep what each level found, and assemble the tree from it."""

from typing import Any

import numpy as np

from cartlite._growth.criteria import Summary, Targets
from cartlite._growth.level import Level, Weights
from cartlite._growth.monotonic import clip_values
from cartlite._growth.sample import Sample
from cartlite._growth.settings import TIE
from cartlite._growth.splits import Splits
from cartlite._segments import BLOCK, prefix_sums, ranges, slices
from cartlite._tree import NO_SPLIT, Tree, midpoint

#: A gain below this share of its node's risk is rounding error.
_NO_GAIN = 1e-13


class History:
    """The nodes made so far, in the order in which they were summarised."""

    def __init__(self, sample: Sample, targets: Targets) -> None:
        self._sample, self._targets = sample, targets
        self._nodes: list[tuple[np.ndarray, np.ndarray, np.ndarray, Summary]] = []
        self._splits: list[Splits] = []
        self._missing_seen: list[np.ndarray] = []
        self._closed: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def add_nodes(self, level: Level, summary: Summary) -> None:
        """Record the nodes of a level."""
        self._nodes.append((level.offsets, level.sizes, level.n_rows(), summary))

    def add_splits(self, splits: Splits, missing_seen: np.ndarray | None) -> None:
        """Record the splits of the latest level."""
        self._splits.append(splits)
        if missing_seen is not None:
            self._missing_seen.append(missing_seen)

    def add_closed(self, level: Level, is_closed: np.ndarray, inside: np.ndarray) -> None:
        """Record the nodes that are leaves without a search, given their mask and their rows'."""
        self._closed.append((level.rows[inside], level.sizes[is_closed], level.offsets[is_closed]))

    def tree(self, monotonic_cst: np.ndarray | None) -> Tree:
        """Return the finished tree."""
        if self._closed:
            leaves = Level(self._sample, *map(np.concatenate, zip(*self._closed, strict=True)))
            self._closed.clear()
            self.add_nodes(leaves, self._targets.at(leaves, Weights(leaves)).summary)
        all_offsets, all_sizes, n_rows, summaries = zip(*self._nodes, strict=True)
        firsts = prefix_sums(np.array([len(sizes) for sizes in all_sizes]))
        # Nodes with the same offset lie on one path, and were recorded from the top down.
        offsets = np.concatenate(all_offsets)
        order = np.sort((offsets << 32) + np.arange(len(offsets))) & (1 << 32) - 1
        number = np.empty_like(order)
        number[order] = np.arange(len(order))
        offsets, sizes = offsets.take(order), np.concatenate(all_sizes).take(order)
        weight = np.concatenate([summary.weight for summary in summaries]).take(order)
        impurity = np.concatenate([summary.impurity for summary in summaries]).take(order)

        n_classes = self._targets.n_classes
        value = np.zeros((len(order), len(n_classes), n_classes.max()))
        for first, stop, summary in zip(firsts, firsts[1:], summaries, strict=False):
            for output, (node, label, values) in enumerate(summary.values):
                value[number[first:stop][node], output, label] = values

        if self._sample.weight is not None and not self._targets.is_regression:
            _equalise_tied_classes(value)

        arrays = {name: np.full(len(order), marker) for name, marker in NO_SPLIT.items()}
        arrays |= self._split_arrays(arrays, number, firsts, offsets, sizes, weight, impurity)
        tree = Tree(
            n_features=self._sample.X.shape[1],
            n_classes=n_classes,
            value=self._targets.true_value(value),
            impurity=self._targets.true_impurity(impurity),
            error=np.zeros(len(order)),
            n_node_samples=np.concatenate(n_rows).take(order),
            weighted_n_node_samples=weight * self._sample.weight_scale,
            **arrays,
        )
        shares = value if monotonic_cst is None else value.copy()
        if monotonic_cst is not None:
            clip_values(tree, monotonic_cst)
        if not self._targets.is_regression:
            for block in slices(len(value), BLOCK // value[0].size):
                right = np.take_along_axis(shares[block], value[block].argmax(2)[..., None], 2)
                tree.error[block] = 1 - right.mean(axis=(1, 2))
        return tree

    def _split_arrays(
        self,
        arrays: dict[str, np.ndarray],
        number: np.ndarray,
        firsts: np.ndarray,
        offsets: np.ndarray,
        sizes: np.ndarray,
        weight: np.ndarray,
        impurity: np.ndarray,
    ) -> dict[str, Any]:
        """Fill in the splits' entries of `arrays`, and return the arrays of their levels."""
        n_levels = np.zeros(len(number), np.intp)
        code, goes_left = n_levels[:0], np.zeros(0, bool)
        if self._splits:
            splits = Splits.join(self._splits)
            counts = [len(part.node) for part in self._splits]
            node = number.take(splits.node + firsts[: len(counts)].repeat(counts))
            left = node + 1
            right = prefix_sums(np.bincount(offsets)).take(offsets.take(node) + sizes.take(left))
            threshold = midpoint(splits.below, splits.above)
            is_finite = np.isfinite(threshold)
            seen = np.concatenate(self._missing_seen) if self._missing_seen else np.False_
            heavier_left = weight.take(left) > weight.take(right) * (
                1 + TIE * (weight.dtype == float)
            )
            risk = weight * impurity
            gain = risk.take(node) - risk.take(left) - risk.take(right)
            found = {
                "children_left": left,
                "children_right": right,
                "feature": splits.column,
                "threshold": 0
                + np.where(
                    is_finite, threshold if splits.drawn is None else splits.drawn, threshold
                ),
                "below": 0 + np.where(is_finite, splits.below, np.nan),
                "above": 0 + splits.above,
                "missing_go_to_left": np.where(seen, splits.missing_left, heavier_left),
                "missing_seen": seen,
                "gain": np.where(gain > _NO_GAIN * risk.take(node), gain / (risk[0] or 1), 0),
            }
            for name, values in found.items():
                arrays[name][node] = values
            if splits.levels is not None:
                first_level = np.zeros_like(n_levels)
                n_levels[node], first_level[node] = (
                    splits.levels.sizes,
                    prefix_sums(splits.levels.sizes)[:-1],
                )
                entries = ranges(first_level, n_levels)
                code, goes_left = splits.levels.code[entries], splits.levels.goes_left[entries]
        return {
            "level_start": prefix_sums(n_levels),
            "level_code": code,
            "level_goes_left": goes_left,
        }


def _equalise_tied_classes(value: np.ndarray) -> None:
    """Make shares that top a node but for rounding equal, so that the first class is predicted."""
    for block in slices(len(value), BLOCK // value[0].size):
        top = value[block].max(axis=2, keepdims=True)
        np.copyto(value[block], top, where=value[block] >= top * (1 - _NO_GAIN))
