"""Give each column the layout that suits it. The choice affects only speed."""

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.draws import Draws
from cartlite._growth.layouts.base import Layout
from cartlite._growth.layouts.categories import BinnedCategories, GroupedCategories
from cartlite._growth.layouts.drawn import DrawnColumns
from cartlite._growth.layouts.entries import MOST_ENTRIES
from cartlite._growth.layouts.flags import flag_layouts
from cartlite._growth.layouts.histogram import histogram_layouts
from cartlite._growth.layouts.root import Root
from cartlite._growth.layouts.sorted import SortedColumns
from cartlite._growth.layouts.sparse import sparse_layouts
from cartlite._growth.sample import Sample
from cartlite._growth.settings import Settings
from cartlite._threads import Runner

#: A layout costs some array calls at every level, which fewer cells than this do not earn back.
_LEAST_CELLS = 60_000
#: Every node pays for every bin of every class. A column is worth this many for each row that a
#: leaf holds, and trees of classes have leaves of several rows even if nothing limits them.
_BINS_PER_LEAF_ROW, _LEAF_ROWS_OF_CLASSES = 32, 8
_MOST_BINS = 255
#: Categories are dearer without bins than numbers are, so they may have this many times more.
_COST_OF_LEVELS = 4
_MOST_NON_ZEROS = 0.15
_GLIMPSE_ROWS = 192


def lay_out(
    sample: Sample, targets: Targets, settings: Settings, draws: Draws | None, run: Runner
) -> list[Layout]:
    """Return the layouts of all the columns at the root."""
    root = Root(sample, int(targets.n_classes.max()), run)
    categorical, most_bins = settings.categorical, 0
    if targets.additive and draws is None:
        most_bins = _affordable_bins(root, targets, settings)
    numeric = np.arange(sample.X.shape[1])
    layouts: list[Layout] = []
    if len(categorical):
        numeric = np.delete(numeric, categorical)
        layouts += _of_categories(root, categorical, targets, draws, most_bins)
    if not isinstance(sample.X, np.ndarray):
        return sparse_layouts(root, numeric, draws)
    if draws is not None:
        if draws.random_cuts or len(categorical) or sample.has_missing:
            return [*layouts, *sparse_layouts(root, numeric, draws)]
        return [DrawnColumns(root, draws)]
    if len(root.rows) >= 2 * _GLIMPSE_ROWS and len(_if_enough(root, numeric)):
        special, numeric = _of_special_columns(root, numeric, most_bins)
        layouts += special
    return [SortedColumns(root, numeric, targets.additive), *layouts] if len(numeric) else layouts


def _affordable_bins(root: Root, targets: Targets, settings: Settings) -> int:
    """Return up to how many values a column is quicker in bins than sorted."""
    most_leaves = min(settings.max_leaf_nodes or 2**40, 2 ** min(settings.max_depth or 40, 40))
    leaf_rows = max(
        len(root.rows) // most_leaves,
        settings.min_samples_leaf,
        1 if targets.is_regression else _LEAF_ROWS_OF_CLASSES,
    )
    return min(_BINS_PER_LEAF_ROW * leaf_rows // root.n_classes, _MOST_BINS)


def _if_enough(root: Root, columns: np.ndarray, least_cells: int = _LEAST_CELLS) -> np.ndarray:
    return columns if len(columns) * len(root.rows) >= least_cells else columns[:0]


def _of_categories(
    root: Root, columns: np.ndarray, targets: Targets, draws: Draws | None, most_bins: int
) -> list[Layout]:
    n_codes = np.array([np.fmax.reduce(root.X[:, column], initial=0) + 1 for column in columns])
    is_binned = n_codes <= _COST_OF_LEVELS * most_bins
    layouts: list[Layout] = []
    if is_binned.any():
        layouts.append(BinnedCategories(root, columns[is_binned], n_codes[is_binned], targets))

    def group(chosen: np.ndarray, values: np.ndarray) -> Layout:
        return GroupedCategories(chosen, values, targets, draws)

    return [*layouts, *root.map(group, columns[~is_binned], MOST_ENTRIES)]


def _of_special_columns(
    root: Root, columns: np.ndarray, most_bins: int
) -> tuple[list[Layout], np.ndarray]:
    """Lay out the columns that look 0/1, sparse or few-valued in a few rows, and list the rest."""
    glimpse = np.sort(root.X[root.rows[:: len(root.rows) // _GLIMPSE_ROWS]].T)
    is_left = np.zeros(len(glimpse), bool)
    is_left[columns] = True

    is_flag = ((glimpse == 0) | (glimpse == 1)).all(axis=1) & (most_bins >= 2)
    flags, taken = flag_layouts(root, _if_enough(root, (is_left & is_flag).nonzero()[0]))
    is_left[taken] = False

    is_sparse = (glimpse != 0).mean(axis=1) <= _MOST_NON_ZEROS
    taken = _if_enough(root, (is_left & is_sparse).nonzero()[0], 5 * _LEAST_CELLS)
    mostly_zero = sparse_layouts(root, taken, None)
    is_left[taken] = False

    n_steps = np.count_nonzero(glimpse[:, 1:] > glimpse[:, :-1], axis=1)
    is_few = n_steps < min(most_bins, 0.75 * _GLIMPSE_ROWS)  # a glimpse must show repeats
    few_valued = _if_enough(root, (is_left & is_few).nonzero()[0])
    histograms, taken = histogram_layouts(root, few_valued, most_bins)
    is_left[taken] = False
    return [*flags, *mostly_zero, *histograms], is_left.nonzero()[0]
