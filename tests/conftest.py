import numpy as np
import pytest


@pytest.fixture(autouse=True)
def seeded_peers():
    """Without a random_state, scikit-learn's trees order their columns by the global generator."""
    np.random.seed(0)  # noqa: NPY002
