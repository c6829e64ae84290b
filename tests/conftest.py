import numpy as np
import pytest

from cartlite._growth import class_weights, duplicates
from cartlite._growth.criteria import classes, targets
from cartlite._growth.layouts import plan
from cartlite._growth.layouts.binned import columns
from cartlite._growth.layouts.costs import Costs
from cartlite._growth.subsets import search

IN_BINS = [
    (plan, "_LEAST_CELLS", 0),
    (Costs, "better_in_bins", lambda self, *kinds: sum(kinds) * self.may_bin > 0),
    (Costs, "drawing_pays", lambda *_: False),
    (columns, "_LEAST_FLAGS", 1),
    (columns, "_BATCH", 400),
]
MERGED = [
    (duplicates, "_LEAST_ROWS", 1),
    (duplicates, "_GLIMPSE", 1),
    (duplicates, "_MERGING", 0),
    (duplicates, "_MERGED_ROW", 1),
]
MANY_CLASSES = [
    (class_weights, "_FEW_PACKED", 2),
    (class_weights, "_FEW_UNPACKED", 2),
    (classes, "_MOST_WITH_COMMON_CODES", 2),
    (targets, "_FEW_CLASSES", 2),
    (search, "_WALKED", 200),
]
LAYOUTS = {
    "as planned": [],
    "in bins": IN_BINS,
    "moved and merged": [(plan, "_MOST_RESORTED", 0), *MERGED],
    "in bins, merged, as if classes were many": IN_BINS + MERGED + MANY_CLASSES,
}


@pytest.fixture(autouse=True)
def seeded_peers():
    """Without a random_state, scikit-learn's trees order their columns by the global generator."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(params=LAYOUTS)
def every_layout(request, monkeypatch):
    """Run a test again with small tables held in the ways that large ones are."""
    for owner, name, value in LAYOUTS[request.param]:
        monkeypatch.setattr(owner, name, value)
