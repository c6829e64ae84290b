"""Give each column the layout that suits it. The choice affects only speed."""

import numpy as np

from cartlite._growth.criteria import Targets
from cartlite._growth.draws import Draws
from cartlite._growth.layouts.base import Layout
from cartlite._growth.layouts.binned.columns import binned_layouts
from cartlite._growth.layouts.costs import Costs
from cartlite._growth.layouts.glimpse import Glimpse
from cartlite._growth.layouts.listed.categories import grouped_layouts
from cartlite._growth.layouts.listed.sparse import sparse_layouts
from cartlite._growth.layouts.root import Root
from cartlite._growth.layouts.sorted.columns import SortedColumns
from cartlite._growth.layouts.sorted.drawn import DrawnColumns
from cartlite._growth.layouts.sorted.resorted import ResortedColumns
from cartlite._growth.sample import Sample
from cartlite._growth.settings import Settings
from cartlite._threads import Runner

#: Tables of fewer cells are not worth a closer look, nor are fewer sparse ones worth a layout.
_LEAST_CELLS, _LEAST_SPARSE_CELLS = 60_000, 300_000
_MOST_NON_ZEROS = 0.15
#: Up to this many cells, sorting them at every level is quicker than moving them.
_MOST_RESORTED = 20_000


def lay_out(
    sample: Sample, targets: Targets, settings: Settings, draws: Draws | None, run: Runner
) -> list[Layout]:
    """Return the layouts of all the columns at the root."""
    root, categorical = Root(sample, run), settings.categorical
    is_numeric = np.ones(sample.X.shape[1], bool)
    is_numeric[categorical] = False
    numeric = is_numeric.nonzero()[0]
    if settings.random_cuts or not isinstance(sample.X, np.ndarray):
        of_cuts = draws if settings.random_cuts else None
        grouped = grouped_layouts(root, categorical, targets, of_cuts)
        return grouped + sparse_layouts(root, numeric, of_cuts)

    drawn = None if len(categorical) else draws
    n_cells = len(numeric) * len(root.rows)
    if not len(categorical) and n_cells < _LEAST_CELLS:
        if drawn:
            return [DrawnColumns(root, drawn)]
        is_tiny = not sample.has_missing and n_cells <= _MOST_RESORTED
        return [ResortedColumns(root) if is_tiny else SortedColumns(root, numeric, False)]
    glimpse = Glimpse(root, is_numeric)
    costs = Costs(root, glimpse, targets, settings)
    if drawn and costs.drawing_pays(settings.max_features):
        return [DrawnColumns(root, drawn)]
    may_retry = targets.additive and draws is None
    return _by_kind_of_column(root, is_numeric, glimpse, costs, targets, may_retry)


def _by_kind_of_column(
    root: Root,
    is_numeric: np.ndarray,
    glimpse: Glimpse,
    costs: Costs,
    targets: Targets,
    may_retry: bool,
) -> list[Layout]:
    is_sparse = is_numeric & (glimpse.non_zeros <= _MOST_NON_ZEROS)
    is_sparse &= ~(glimpse.is_flag & costs.may_bin)
    is_sparse &= np.count_nonzero(is_sparse) * len(root.rows) >= _LEAST_SPARSE_CELLS
    is_binned = costs.better_in_bins(is_numeric & ~is_sparse, ~is_numeric)
    binned, taken = binned_layouts(
        root, is_binned & is_numeric, is_binned & ~is_numeric, glimpse, targets
    )
    is_unplaced = ~is_sparse
    is_unplaced[taken] = False

    others = sparse_layouts(root, is_sparse.nonzero()[0], None)
    if len(numeric := (is_unplaced & is_numeric).nonzero()[0]):
        others.append(SortedColumns(root, numeric, may_retry))
    others += grouped_layouts(root, (is_unplaced & ~is_numeric).nonzero()[0], targets, None)
    if not others:
        targets.expect_bins_alone()
    return binned + others
