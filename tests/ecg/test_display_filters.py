from pathlib import Path

import numpy as np
import pytest

from qrsapp.core.ecg.display_filters import Filters, filtered
from qrsapp.core.records import Recording
from qrsapp.core.records.envelope import levelled_columns

FS = 360
TIME = np.arange(60 * FS) / FS
EVERY = Filters(True, 50, True)


def recording(signal):
    signal = np.array([signal], np.float32)
    return Recording("r", Path(), (), FS, len(TIME), ("II",), lambda a, b, leads: signal[leads, a:b])


def wave(hz):
    return np.sin(2 * np.pi * hz * TIME)


@pytest.mark.parametrize(
    ("filters", "hz", "gain"),
    [
        (Filters(baseline=True), 0.1, 0),
        (Filters(baseline=True), 0.5, 0.707),
        (Filters(baseline=True), 2, 1),
        (Filters(mains_hz=50), 50, 0),
        (Filters(mains_hz=50), 100, 0),
        (Filters(mains_hz=50), 60, 1),
        (Filters(mains_hz=60), 60, 0),
        (Filters(mains_hz=60), 50, 1),
        (Filters(muscle=True), 35, 0.707),
        (Filters(muscle=True), 80, 0),
        (EVERY, 10, 1),
    ],
)
def test_each_filter_has_its_stated_gain_and_shifts_nothing(filters, hz, gain):
    seen = filtered(recording(wave(hz)), filters).read(20 * FS, 40 * FS)[0]
    np.testing.assert_allclose(seen, gain * wave(hz)[20 * FS : 40 * FS], atol=0.01)


def test_a_stretch_looks_the_same_in_any_window():
    noisy = filtered(recording(np.random.default_rng(0).normal(0, 0.2, len(TIME)) + 3 * wave(0.05)), EVERY)
    np.testing.assert_allclose(noisy.read(9_000, 9_500), noisy.read(0, len(TIME))[:, 9_000:9_500], atol=0.005)


def test_a_gap_stays_a_gap_and_an_offset_leaves_no_step_at_the_ends():
    signal = 5 + 0.1 * wave(5)
    signal[1_000:1_400] = np.nan
    seen = filtered(recording(signal), EVERY).read(-10, len(TIME) + 10)[0]
    np.testing.assert_array_equal(np.isnan(seen), np.r_[[True] * 10, np.isnan(signal), [True] * 10])
    assert np.nanmax(np.abs(seen)) < 0.15


@pytest.mark.parametrize("step_s", [0.001, 0.08])
def test_levelled_columns_keep_a_spike_and_lose_the_drift(step_s):
    signal = 4 + TIME / 10
    signal[30 * FS] += 1
    low, high = levelled_columns(recording(signal), 0, 25, step_s, round(10 / step_s))
    assert high.max() == pytest.approx(1, abs=0.03)
    assert 25 + step_s * high.argmax() == pytest.approx(30, abs=step_s + 2 / FS)
    assert np.abs(np.median(low)) < 0.01
