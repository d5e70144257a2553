import numpy as np
import pytest
import wfdb
from scipy.signal import resample_poly

from qrsapp.core.ecg.features.delineate import delineate
from qrsapp.core.ecg.features.measure import measure_beats
from qrsapp.core.records import ReadOptions, open_recording

# The corners of a QRS as (ms, mV), the first its onset and the last its end; and the height of its T wave.
SHAPES = {
    "narrow": ([(-40, 0), (-25, -0.12), (0, 1.2), (24, -0.3), (48, 0)], 0.3),
    "notched": ([(-60, 0), (-20, 0.8), (5, 0.6), (35, 1.0), (90, 0)], -0.3),
    "slurred S": ([(-40, 0), (0, 1.0), (30, -0.4), (65, -0.38), (100, 0)], 0.3),
    "ventricular": ([(-80, 0), (-45, -0.4), (0, -1.8), (40, -1.2), (90, 0)], 0.6),
    "paced": ([(-70, 0), (-67, 1.5), (-63, 0), (-30, -0.5), (20, -1.3), (60, -1.0), (110, 0)], 0.5),
}


def drawn(shape, fs):
    """One beat whose mark is a second in."""
    corners, t_wave = SHAPES[shape]
    time = np.arange(-1000, 1000, 0.5)
    trace = np.interp(time, *zip(*corners, strict=True))
    trace += 0.12 * np.exp(-(((time - corners[0][0] + 110) / 28) ** 2))
    trace += t_wave * np.exp(-(((time - corners[-1][0] - 190) / 70) ** 2))
    return resample_poly(trace, fs, 2000)[None].astype(np.float32)


def bounds(signal, fs, peaks):
    return np.array(delineate(signal.astype(np.float32), fs, np.asarray(peaks)))


@pytest.mark.parametrize("fs", [128, 360, 1000])
@pytest.mark.parametrize("shape", SHAPES)
def test_bounds_of_drawn_beats(shape, fs):
    corners = SHAPES[shape][0]
    assert bounds(drawn(shape, fs), fs, [fs])[:, 0] == pytest.approx([corners[0][0], corners[-1][0]], abs=18)


@pytest.mark.parametrize("shape", SHAPES)
def test_scale_polarity_and_offset_do_not_matter(shape):
    signal = drawn(shape, 360)
    for changed in (-signal, 0.01 * signal, 1000 * signal, signal + 5, np.vstack([signal, 0 * signal])):
        assert bounds(changed, 360, [360]) == pytest.approx(bounds(signal, 360, [360]), abs=0.1)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_mark_may_be_off_the_peak(shape):
    offsets = np.array([0, -40, -20, 20, 40])
    found = bounds(drawn(shape, 1000), 1000, 1000 + offsets) + offsets
    assert np.abs(found - found[:, :1]).max() < 8


@pytest.mark.parametrize("fs", [50, 257.5, 20_000])
def test_flat_signal_noise_and_edges_give_ordered_bounds(fs):
    for signal in (np.zeros((2, 40)), np.random.default_rng(0).normal(size=(1, 40))):
        onset, end = bounds(signal, fs, [0, 20, 39])
        assert (onset < end).all()
    assert bounds(np.zeros((1, 40)), fs, np.empty(0, int)).shape == (2, 0)


@pytest.mark.parametrize(
    ("record", "symbol", "low", "high"),
    [
        ("100", "N", 60, 100),
        ("103", "N", 65, 105),
        ("111", "L", 125, 170),
        ("212", "R", 115, 150),
        ("119", "V", 140, 190),
        ("233", "V", 140, 200),
        ("217", "/", 150, 210),
    ],
)
def test_real_beats_are_as_wide_as_their_kind_at_any_rate(data, record, symbol, low, high):
    recording = open_recording(data / "mitdb" / f"{record}.hea")
    signal, beats = recording.read(0, 360 * 200), recording.annotations
    peaks = beats.sample[(beats.symbol == symbol) & (beats.sample < 360 * 199)]
    lengths = np.diff(bounds(signal, 360, peaks), axis=0)
    assert low < np.median(lengths) < high
    for fs in (128, 1000):
        other = bounds(resample_poly(signal, fs, 360, axis=1), fs, np.rint(peaks * fs / 360).astype(int))
        assert np.abs(np.diff(other, axis=0) - lengths).mean() < 5


def test_qrs_length_on_ludb(data):
    errors = []
    for path in sorted((data / "ludb").glob("*.hea")):
        recording = open_recording(path, ReadOptions(annotator="ii"))
        peaks, marks = recording.annotations.sample, wfdb.read_annotations(path.with_suffix(".ii"))
        lengths = dict(zip(peaks, measure_beats(recording, peaks).columns["qrs_ms"], strict=True))
        for at in range(len(marks.symbol)):
            if "".join(marks.symbol[at : at + 3]) == "(N)":
                onset, peak, end = marks.sample[at : at + 3]
                errors.append(lengths[peak] - 2 * (end - onset))
    assert len(errors) > 800
    assert np.abs(errors).mean() < 9
