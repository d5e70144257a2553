import numpy as np
import pytest

from qrsapp.core.recruit import METHODS


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="session")
def blobs():
    """Makes cases of a common class, a middling one and two rare ones, each in three clusters."""
    centres = np.random.default_rng(0).normal(size=(4, 3, 6)) * 1.6

    def make(size, seed=0):
        rng = np.random.default_rng(seed)
        labels = rng.choice(4, size, p=[0.85, 0.1, 0.03, 0.02])
        return centres[labels, rng.integers(3, size=size)] + 0.6 * rng.normal(size=(size, 6)), labels

    return make
