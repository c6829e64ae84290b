import numpy as np
import pytest

from cartlite._growth.layouts import plan
from cartlite._growth.layouts.binned import columns
from cartlite._growth.layouts.costs import Costs


@pytest.fixture(autouse=True)
def seeded_peers():
    """Without a random_state, scikit-learn's trees order their columns by the global generator."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(params=["as planned", "in bins"])
def every_layout(request, monkeypatch):
    """Run a test again with small tables held as large ones are: in bins, a few nodes a batch."""
    if request.param == "in bins":
        monkeypatch.setattr(plan, "_LEAST_CELLS", 0)
        monkeypatch.setattr(
            Costs, "better_in_bins", lambda self, *kinds: sum(kinds) * self.may_bin > 0
        )
        monkeypatch.setattr(Costs, "drawing_pays", lambda *_: False)
        monkeypatch.setattr(columns, "_LEAST_FLAGS", 1)
        monkeypatch.setattr(columns, "_BATCH", 400)
