import numpy as np
import pytest
from sklearn.decomposition import PCA

from qrsapp.core.space.shape import fit_components


def test_components_are_scikit_learns():
    rng = np.random.default_rng(0)
    waves = (rng.normal(size=(500, 12)) * np.arange(1, 13) ** 2 @ rng.normal(size=(12, 12)) + 300).astype(
        np.int16
    )
    ours = fit_components(waves.reshape(500, 2, 6), 4).project(waves.reshape(500, 2, 6))
    theirs = PCA(4).fit_transform(waves)
    assert ours == pytest.approx(theirs * np.sign((theirs**3).sum(axis=0)), abs=0.05)


def test_one_point_and_no_points_project_without_error():
    components = fit_components(np.ones((1, 2)), 3)
    assert components.project(np.ones((1, 2))).tolist() == [[0, 0]]
    assert components.project(np.ones((0, 2))).shape == (0, 2)
