"""Estimate what a numeric column costs in bins, as a multiple of what it costs sorted.

The numbers are fitted to timings. A wrong guess costs time, and never changes the tree.
"""

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.layouts.glimpse import Glimpse
from cartlite._growth.layouts.root import Root
from cartlite._growth.settings import Settings

#: Trees of classes have leaves of several rows even if nothing limits them.
_LEAF_ROWS_OF_CLASSES = 4
#: What an entry and a cell cost, and up to how many classes. Beyond, the cost grows with them.
_ENTRY, _FEW_FOR_ENTRIES = 0.25, 16
_CELL, _FEW_FOR_CELLS = 2.6, 8
#: Weighted classes share no channels, so each counts for this many.
_WEIGHTED = 2.7
#: Rows on which a sorted column costs as much as the array calls of a layout.
_ROWS_OF_CALLS = 70_000


class Costs:
    """The costs in one fit.

    Attributes
    ----------
    entry : float
        What any column costs in bins, before its cells.
    layout : float
        What one more layout costs.
    """

    def __init__(self, root: Root, targets: Targets, settings: Settings) -> None:
        n_rows = len(root.rows)
        classes = int(targets.n_classes.max()) * (1 if root.units is None else _WEIGHTED)
        self._cell = _CELL * max(classes / _FEW_FOR_CELLS, 1)
        self.entry = _ENTRY * max(classes / _FEW_FOR_ENTRIES, 1) if targets.additive else np.inf
        self.layout = 1 + _ROWS_OF_CALLS / n_rows
        most_leaves = min(settings.max_leaf_nodes or n_rows, 2 ** min(settings.max_depth or 40, 40))
        least_rows = 1 if targets.is_regression else _LEAF_ROWS_OF_CLASSES
        self._leaf_rows = max(n_rows / most_leaves, settings.min_samples_leaf, least_rows)
        self._depth = 1.15 * np.log2(max(n_rows / self._leaf_rows, 2))

    def savings(self, glimpse: Glimpse) -> np.ndarray:
        """Return what each column saves in bins. Sorted, one with gaps is held twice."""
        # A node with fewer rows than the column has values has nearly a cell for each row.
        crowded_levels = np.maximum(np.log2(glimpse.n_values / self._leaf_rows) - 1.3, 0.3)
        cost = self.entry + self._cell * crowded_levels / self._depth
        return 1 + glimpse.has_gaps - cost * np.where(glimpse.is_flag, 1.5 * glimpse.non_zeros, 1)
