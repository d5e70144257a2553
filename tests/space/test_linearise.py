import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from qrsapp import InputError
from qrsapp.core.space.linearise import PRESETS, Knots, fit_knots

columns = arrays(np.float32, st.integers(1, 60), elements=st.floats(-1e6, 1e6, width=32))


@given(columns, st.sampled_from(list(PRESETS)), st.integers(0, 9))
def test_every_preset_maps_any_column_monotonically_into_the_unit_interval(values, preset, seed):
    labels = np.random.default_rng(seed).integers(-1, 3, len(values))
    mapped = fit_knots(preset, values, labels).apply(np.sort(values))
    assert ((mapped >= 0) & (mapped <= 1)).all()
    assert (np.diff(mapped) >= -1e-12).all()


def test_range_is_the_line_between_the_extremes():
    assert fit_knots("range", np.array([2.0, 3, 12]), np.zeros(3, int)).apply(
        np.array([2, 7, 12])
    ).tolist() == [0, 0.5, 1]


def test_quantile_spreads_a_skewed_column_evenly():
    values = np.random.default_rng(0).lognormal(size=5_000)
    counts, _ = np.histogram(fit_knots("quantile", values, np.zeros(5_000, int)).apply(values), 10, (0, 1))
    assert np.abs(counts - 500).max() <= 2


def test_equal_separation_gives_a_rare_class_half_of_the_axis():
    values = np.concatenate([np.linspace(0, 1, 980), np.linspace(1.01, 1.2, 20)])
    knots = fit_knots("separation", values, (values > 1).astype(int))
    assert knots.apply(np.array([1.0]))[0] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("x", "y"), [((0,), (0,)), ((1, 0), (0, 1)), ((0, 1), (1, 0)), ((0, np.nan), (0, 1)), ((0, 1), (0, 2))]
)
def test_knots_that_do_not_rise_are_refused(x, y):
    with pytest.raises(InputError, match="knots"):
        Knots(x, y)
