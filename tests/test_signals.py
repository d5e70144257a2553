import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from qrsapp.core.signals import extended, mirrored, sliding, sliding_product

VALUES = np.random.default_rng(0).normal(size=(2, 203)).astype(np.float32)


@pytest.mark.parametrize(("width", "step"), [(1, 1), (16, 4), (17, 5), (3, 8), (203, 2)])
def test_windows_and_their_products_are_numpys(width, step):
    values, matrix = VALUES[:, ::-1], VALUES.T[:width]
    windows = sliding_window_view(values, width, axis=1)[:, ::step]
    np.testing.assert_array_equal(sliding(values, width, step), windows)
    np.testing.assert_allclose(sliding_product(values, matrix, step), windows @ matrix, atol=1e-4)


@pytest.mark.parametrize("reach", [0, 1, 5, 12])
def test_the_ends_are_padded_as_numpy_pads_them(reach):
    values = VALUES[0, :5]
    np.testing.assert_array_equal(mirrored(values, reach), np.pad(values, reach, "symmetric"))
    np.testing.assert_array_equal(extended(values, reach), np.pad(values, reach, "edge"))
