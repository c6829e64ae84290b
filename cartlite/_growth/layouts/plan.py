"""Give each column the layout that suits it. The choice affects only speed."""

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.draws import Draws
from cartlite._growth.layouts.base import Layout
from cartlite._growth.layouts.binned.bins import Bins
from cartlite._growth.layouts.binned.coding import code_levels, code_numbers
from cartlite._growth.layouts.binned.columns import BinnedColumns
from cartlite._growth.layouts.binned.flags import Flags
from cartlite._growth.layouts.costs import Costs
from cartlite._growth.layouts.glimpse import Glimpse
from cartlite._growth.layouts.listed.categories import GroupedCategories
from cartlite._growth.layouts.listed.entries import MOST_ENTRIES
from cartlite._growth.layouts.listed.sparse import sparse_layouts
from cartlite._growth.layouts.root import Root
from cartlite._growth.layouts.sorted.columns import SortedColumns
from cartlite._growth.layouts.sorted.drawn import DrawnColumns
from cartlite._growth.sample import Sample
from cartlite._growth.settings import Settings
from cartlite._segments import batches
from cartlite._threads import Runner

#: Tables of fewer cells are not worth a closer look, nor are fewer sparse ones worth a layout.
_LEAST_CELLS, _LEAST_SPARSE_CELLS = 60_000, 300_000
#: The bins that one layout is meant to hold, and the least that a column counts for.
_MOST_BINS, _LEAST_BINS = 1 << 16, 64
#: Fewer 0/1 columns than this save less than it costs to treat them apart.
_LEAST_FLAGS = 4
_MOST_NON_ZEROS = 0.15


def lay_out(
    sample: Sample, targets: Targets, settings: Settings, draws: Draws | None, run: Runner
) -> list[Layout]:
    """Return the layouts of all the columns at the root."""
    root, is_category = Root(sample, run), np.zeros(sample.X.shape[1], bool)
    is_category[settings.categorical] = True
    numeric = (~is_category).nonzero()[0]
    if not isinstance(sample.X, np.ndarray):
        return sparse_layouts(root, numeric, draws)
    if draws is not None:
        if draws.random_cuts or len(settings.categorical) or sample.has_missing:
            grouped = _grouped(root, settings.categorical, targets, draws)
            return grouped + sparse_layouts(root, numeric, draws)
        return [DrawnColumns(root, draws)]
    if len(settings.categorical) or len(numeric) * len(root.rows) >= _LEAST_CELLS:
        return _by_kind_of_column(root, is_category, targets, Costs(root, targets, settings))
    return [SortedColumns(root, numeric, targets.additive)]


def _by_kind_of_column(
    root: Root, is_category: np.ndarray, targets: Targets, costs: Costs
) -> list[Layout]:
    glimpse, may_bin = Glimpse(root, is_category), costs.entry < 1
    is_sparse = (glimpse.non_zeros <= _MOST_NON_ZEROS) & ~is_category & ~(glimpse.is_flag & may_bin)
    is_sparse &= np.count_nonzero(is_sparse) * len(root.rows) >= _LEAST_SPARSE_CELLS
    is_left, layouts = ~is_sparse, sparse_layouts(root, is_sparse.nonzero()[0], None)
    if may_bin and (is_binned := _better_in_bins(is_left, is_category, glimpse, costs)).any():
        binned, taken = _binned(root, is_binned, is_category, glimpse, targets)
        layouts += binned
        is_left[taken] = False
    if len(numeric := (is_left & ~is_category).nonzero()[0]):
        layouts.append(SortedColumns(root, numeric, targets.additive))
    return layouts + _grouped(root, (is_left & is_category).nonzero()[0], targets, None)


def _better_in_bins(
    is_left: np.ndarray, is_category: np.ndarray, glimpse: Glimpse, costs: Costs
) -> np.ndarray:
    """Bin all the numeric columns, none, or each by its own cost, whichever saves the most."""
    is_numeric = is_left & ~is_category
    has_few_levels = is_category & (glimpse.n_values <= _MOST_BINS)
    saving = costs.savings(glimpse) * is_numeric
    by_own_cost = saving.clip(0).sum() - costs.layout
    if_none = -costs.layout if has_few_levels.any() else 0
    if saving.sum() >= max(by_own_cost, if_none):
        return has_few_levels | is_numeric
    return has_few_levels | ((saving > 0) & (by_own_cost >= if_none))


def _binned(
    root: Root, is_binned: np.ndarray, is_category: np.ndarray, glimpse: Glimpse, targets: Targets
) -> tuple[list[Layout], np.ndarray]:
    """Lay out in bins the columns that the glimpse did not misjudge, and list them."""
    of_flags = (is_binned & glimpse.is_flag).nonzero()[0]
    flags = Flags(root.X, of_flags if len(of_flags) >= _LEAST_FLAGS else of_flags[:0])
    is_numeric = ~is_category
    is_numeric[flags.columns] = False
    parts = code_numbers(root, (is_binned & is_numeric).nonzero()[0], glimpse.n_values)
    parts += code_levels(root, (is_binned & is_category).nonzero()[0], glimpse.n_values)
    n_bins = np.cumsum([np.maximum(part.n_bins, _LEAST_BINS).sum() for part in parts])
    groups = [parts[group] for group in batches(n_bins, _MOST_BINS)] or [[]]
    tables = [Bins(root, group, None if nth else flags) for nth, group in enumerate(groups)]
    tables = [bins for bins in tables if bins.lists.labels.size]  # flags may be all zero
    taken = np.concatenate([flags.columns, *(part.columns for part in parts)])
    return [BinnedColumns(bins, targets) for bins in tables], taken


def _grouped(
    root: Root, columns: np.ndarray, targets: Targets, draws: Draws | None
) -> list[Layout]:
    def group(chosen: np.ndarray, values: np.ndarray) -> Layout:
        return GroupedCategories(chosen, values, targets, draws)

    return list(root.map(group, columns, MOST_ENTRIES))
