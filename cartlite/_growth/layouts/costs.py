"""Estimate what columns cost in each layout, as multiples of what one sorted column costs.

The numbers are fitted to timings. A wrong guess costs time, and never changes the tree.
"""

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.layouts.glimpse import Glimpse
from cartlite._growth.layouts.root import Root
from cartlite._growth.settings import Settings

#: What an entry and a cell cost, and up to how many classes. Beyond, the cost grows with them.
_ENTRY, _FEW_FOR_ENTRIES = 0.25, 16
_CELL, _FEW_FOR_CELLS = 2.6, 8
#: With fractional weights classes share no channels, so each counts for this many.
_WEIGHTED = 2.7
#: Where cells list their classes: what an entry, a listed class and a class left out cost.
_LISTED_ENTRY, _LISTED, _UNLISTED = 0.3, 1.0, 0.02
#: Beyond this many classes, the tables of classes by nodes that bins need grow too large.
_MOST_CLASSES = 256
_NEVER = 1e9
#: Entries for each 1 of a flag, since every row has room for as many as the fullest.
_ENTRIES_OF_A_ONE = 1.5
#: A column that is sorted again in each node that draws it, in a table without gaps and with.
_DRAWN, _DRAWN_WITH_GAPS = 2.3, 5.5
#: Rows on which a sorted column costs as much as the array calls of a layout.
_ROWS_OF_CALLS = 70_000
#: The most values times classes of a binned column, which bounds the arrays of one node. Where
#: classes are many, a category with far fewer levels is already quicker grouped.
_MOST_BY_CLASSES, _MOST_LEVELS_BY_MANY_CLASSES = 1 << 17, 1 << 13
#: Trees of classes have leaves of several rows even if nothing limits them.
_LEAF_ROWS_OF_CLASSES = 4


def _cells_per_row(n_values: np.ndarray, n_rows: int, leaf_rows: float) -> np.ndarray:
    """Estimate the cells for each row. A node with fewer rows than values has nearly one each."""
    crowded_levels = np.maximum(np.log2(n_values / leaf_rows) - 1.3, 0.3)
    at_root = np.minimum(n_values / n_rows, 1)
    return np.maximum(crowded_levels / (1.15 * np.log2(max(n_rows / leaf_rows, 2))), at_root)


def _effective_classes(label: np.ndarray) -> float:
    """Return how many classes of equal size would have the Gini impurity of these labels."""
    return float(1 / np.square(np.bincount(label) / len(label)).sum())


class Costs:
    """The costs of one table's columns. `may_bin` tells whether bins can pay for any."""

    def __init__(self, root: Root, glimpse: Glimpse, targets: Targets, settings: Settings) -> None:
        n_rows, n_classes, n_values = len(root.rows), targets.n_classes.max(), glimpse.n_values
        classes = n_classes * (_WEIGHTED if targets.has_shares else 1)
        most_leaves = min(settings.max_leaf_nodes or n_rows, 2 ** min(settings.max_depth or 40, 40))
        least_rows = 1 if targets.is_regression else _LEAF_ROWS_OF_CLASSES
        leaf_rows = max(n_rows / most_leaves, settings.min_samples_leaf, least_rows)

        cells, by_classes = _cells_per_row(n_values, n_rows, leaf_rows), n_values * max(classes, 2)
        self._sorted, self._layout = 1 + glimpse.has_gaps, 1 + _ROWS_OF_CALLS / n_rows
        if targets.lists_classes:
            listed = _cells_per_row(
                n_values * _effective_classes(targets.y[0].take(root.rows)), n_rows, leaf_rows
            )
            self._entry, self._layout = _LISTED_ENTRY, self._layout / 2
            self._binned = (
                self._entry + _LISTED * listed * self._sorted + (1 + _UNLISTED * n_classes) * cells
            )
            self._binned[by_classes > _MOST_BY_CLASSES] = _NEVER
            self._has_few_levels = by_classes <= _MOST_LEVELS_BY_MANY_CLASSES
        else:
            self._entry = _ENTRY * max(classes / _FEW_FOR_ENTRIES, 1)
            self._binned = self._entry + _CELL * max(classes / _FEW_FOR_CELLS, 1) * cells
            self._has_few_levels = by_classes <= _MOST_BY_CLASSES
        self._binned *= np.where(glimpse.is_flag, _ENTRIES_OF_A_ONE * glimpse.non_zeros, 1)
        self._drawn = _DRAWN_WITH_GAPS if root.has_missing else _DRAWN
        self.may_bin = targets.additive and n_classes <= _MOST_CLASSES

    def drawing_pays(self, n_drawn: int) -> bool:
        """Tell whether to sort each node by the columns that it draws, and keep none sorted."""
        is_binned = (self._binned < self._sorted) & self.may_bin
        # Bins leave out the cells of columns that were not drawn.
        kept = np.where(is_binned, np.minimum(self._binned, self._entry), self._sorted)
        return bool(n_drawn * self._drawn < kept.sum())

    def better_in_bins(self, is_numeric: np.ndarray, is_category: np.ndarray) -> np.ndarray:
        """Mark the categories that fit, and all, some or none of the numeric columns."""
        is_binned = is_category & self._has_few_levels & self.may_bin
        if not self.may_bin:
            return is_binned
        saving = (self._sorted - self._binned) * is_numeric
        if_all, if_some = saving.sum(), saving.clip(0).sum() - self._layout
        if_none = -self._layout if is_binned.any() else 0
        if if_all >= max(if_some, if_none):
            return is_binned | is_numeric
        return is_binned | (saving > 0) if if_some >= if_none else is_binned
