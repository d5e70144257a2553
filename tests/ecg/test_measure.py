from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly

from qrsapp.core.annotations.scheme import PAPER
from qrsapp.core.ecg.features.measure import measure_beats
from qrsapp.core.ecg.features.parameters import ALONE, AT_EDGE, IN_GAP, ON_FLAT_LEAD, PARAMETERS, WAVE_MS
from qrsapp.core.ecg.features.qrs import FINE_MS, qrs_parameters
from qrsapp.core.ecg.features.spikes import SPIKE_KEYS
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.records import open_recording
from qrsapp.core.records.recording import Recording

FS = 250
# Each wave is a bell: its time and width in s, and its height in mV in two leads.
CONDUCTED = [
    (-0.025, 0.008, -0.1, 0.1),
    (0, 0.011, 1.2, 0.3),
    (0.028, 0.009, -0.3, -0.7),
    (0.24, 0.04, 0.3, 0.2),
]
SHAPES = {
    "N": [(-0.16, 0.022, 0.15, 0.08), *CONDUCTED],
    "S": [(-0.13, 0.018, -0.12, 0.05), *CONDUCTED],
    "f": CONDUCTED,
    "V": [(0, 0.03, -1.5, 1.0), (0.06, 0.025, 0.4, 0.3), (0.27, 0.05, 0.5, -0.4)],
}
ECTOPY = ("ectopic_timing_score", "ectopy_score")
RR_S = {"N": 0.9, "S": 0.6, "V": 0.55}


def draw(kinds, rr=None, fs=FS):
    """A two-lead signal with one beat for each letter, and the beats' samples."""
    rng = np.random.default_rng(0)
    times = 1 + np.cumsum([RR_S[kind] for kind in kinds] if rr is None else rr)
    signal = rng.normal(0, 0.01, (2, round((times[-1] + 1.5) * fs)))
    for kind, time in zip(kinds, times, strict=True):
        near = np.arange(round((time - 0.4) * fs), round((time + 0.5) * fs))
        for at, width, *heights in SHAPES[kind]:
            signal[:, near] += np.outer(heights, np.exp(-0.5 * ((near / fs - time - at) / width) ** 2))
    return signal.astype(np.float32), np.rint(times * fs).astype(int)


def recording(signal, fs=FS):
    names = tuple(f"lead {number}" for number in range(len(signal)))
    return Recording(
        "r", Path("r"), (), fs, signal.shape[1], names, lambda a, b, leads: signal[list(leads), a:b]
    )


def measure(signal, samples, fs=FS):
    found = measure_beats(recording(signal, fs), samples)
    assert list(found.columns) == [parameter.key for parameter in PARAMETERS]
    assert found.waves.shape == (len(samples), 2, len(WAVE_MS))
    for key, column in found.columns.items():
        assert column.dtype == np.float32
        assert np.array_equal(np.isfinite(column), found.flaw == 0), key
    return found


def having(kinds, kind):
    return np.array(list(kinds)) == kind


def test_the_papers_parameters_of_a_triangle_are_those_of_geometry():
    triangle = np.maximum(1 - np.abs(FINE_MS) / 40, 0)[None] + 0.3  # 2 mm wide and 10 mm high on the chart
    found = qrs_parameters(triangle, np.array([-40.0]), np.array([40.0]))
    assert found["qrs_ms"] == 80
    assert found["qrs_area_border_mm"] == pytest.approx(10 / (2 * np.hypot(1, 10) + 2), rel=0.03)
    assert found["qrs_curvature_mv_s2"] == pytest.approx(
        3 * 25 / 0.08, rel=1e-4
    )  # the slope turns by 25 mV/s thrice
    assert found["qrs_amplitude_mv"] == pytest.approx(1)
    assert found["st_mv"] == pytest.approx(0)


def test_waves_are_in_microvolts_free_of_wander_and_hum():
    signal, samples = draw("N" * 30)
    clean = measure(signal, samples).waves
    assert np.median(clean[:, 0, WAVE_MS == 0]) == pytest.approx(1100, abs=80)
    time = np.arange(signal.shape[1]) / FS
    spoilt = signal + 5 + 0.5 * np.sin(2 * np.pi * 0.1 * time) + 0.2 * np.sin(2 * np.pi * 60 * time)
    assert np.abs(measure(spoilt.astype(np.float32), samples).waves - clean).max() < 35


@pytest.mark.parametrize("shift_mv", [-0.2, 0, 0.2])
def test_st_deviation_is_that_of_the_conducted_beats(shift_mv):
    signal, samples = draw("NV" * 30)
    for sample in samples[::2]:
        signal[0, sample + 8 : sample + 60] += shift_mv
    assert measure(signal, samples).columns["st_deviation_mv"] == pytest.approx(abs(shift_mv), abs=0.05)


@pytest.mark.parametrize("fs", [128, 1000])
def test_parameters_do_not_depend_on_the_sampling_rate(data, fs):
    """Nine beats in ten agree with their value at 360 Hz within the tolerances that the manual states."""
    absolute = {
        "qrs_ms": 6,
        "st_mv": 0.03,
        "rr_before_ms": 8,
        "prematurity_pct": 1.5,
        "ectopic_timing_score": 0.06,
        "ectopy_score": 0.06,
    }
    relative = {
        "qrs_area_border_mm": 0.04,
        "qrs_curvature_mv_s2": 0.08,
        "qrs_amplitude_mv": 0.02,
        "novelty_ratio": 0.12,
    }
    pairs = []
    for name in ("106", "107", "109", "208", "209"):
        source = open_recording(data / "mitdb" / name)
        signal, samples = source.read(0, 360 * 200), source.annotations.sample[2:180]
        other = resample_poly(signal, fs, 360, axis=1), np.rint(samples * fs / 360).astype(int), fs
        pairs.append((measure(signal, samples, 360).columns, measure(*other).columns))
    for key in (parameter.key for parameter in PARAMETERS if parameter.key not in SPIKE_KEYS):
        ours, theirs = np.concatenate([[first[key], second[key]] for first, second in pairs], axis=1)
        error = np.abs(theirs - ours)
        assert np.quantile(error, 0.9) <= absolute.get(key, np.inf), key
        assert np.mean(error <= relative.get(key, np.inf) * np.maximum(ours, 1e-9)) >= 0.9, key
        assert np.median(error) <= 0.1 * max(ours.std(), np.abs(ours).mean()), key


@pytest.mark.parametrize("kinds", ["NNNNV" * 30, "NV" * 60, "NVVV" * 40, "VVVVVVNN" * 20])
@pytest.mark.parametrize("leads", [1, 2])
def test_the_usual_beat_is_the_conducted_one_even_in_a_minority(kinds, leads):
    signal, samples = draw(kinds)
    found, normal = measure(signal[:leads], samples).columns, having(kinds, "N")
    assert found["qrs_mismatch_1"][normal].max() < 0.05 < 1 < found["qrs_mismatch_1"][~normal].min()
    assert found["novelty_ratio"][normal].max() < 2 < 5 < found["novelty_ratio"][~normal].min()
    assert found["qrs_length_ratio"][~normal].min() > 1.2
    assert found["family_share_pct"][normal] == pytest.approx(100 * normal.mean(), abs=2)


@pytest.mark.parametrize(("rr_s", "beats"), [(0.35, 6000), (0.5, 900), (1.3, 900)])
def test_a_sustained_ventricular_rhythm_is_not_the_usual_beat(rr_s, beats):
    kinds = "N" * 8 + "V" * beats
    found = measure(*draw(kinds, [0.9] * 8 + [rr_s] * beats, fs=128), fs=128).columns
    assert found["qrs_mismatch_1"][:8].max() < 0.05 < 1 < found["qrs_mismatch_1"][8:].min()


def test_the_usual_beat_follows_a_slow_turn_of_the_axis_and_signal_is_read_by_window():
    kinds = ("N" * 49 + "V") * 200
    signal, samples = draw(kinds, fs=128)
    angle = np.linspace(0, np.pi / 2, signal.shape[1], dtype=np.float32)
    turned = np.cos(angle) * signal + np.sin(angle) * signal[::-1] * np.float32([[1], [-1]])
    source, reads = recording(turned, 128), []
    watched = replace(source, source=lambda a, b, leads: reads.append(b - a) or source.source(a, b, leads))
    novelty = measure_beats(watched, samples).columns["novelty_ratio"]
    assert novelty[having(kinds, "N")].max() < 3 < novelty[having(kinds, "V")].min()
    assert max(reads) < source.length / 4
    assert sum(reads) < 1.02 * source.length


@pytest.mark.parametrize(
    ("kinds", "keys"),
    [
        ("NNNNNNNS" * 20, ECTOPY),
        ("NS" * 80, ECTOPY),
        ("N" * 100 + "S" * 150 + "N" * 100, ECTOPY),
        ("SSSSSSN" * 40, ["ectopic_timing_score"]),  # the network takes it for a fast rhythm with pauses
    ],
    ids=["lone", "bigeminy", "long run", "majority"],
)
def test_ectopic_timing_is_judged_against_sinus_rhythm(kinds, keys):
    found, early = measure(*draw(kinds)).columns, having(kinds, "S")
    assert found["sinus_rr_ms"] == pytest.approx(900, abs=10)
    assert found["resting_rate_bpm"] == pytest.approx(66.7, abs=1)
    for key in keys:
        assert found[key][~early][1:].max() < 0.2
        assert np.quantile(found[key][early], 0.05) > 0.6
    assert found["p_sinus_correlation"][early].max() < 0.5 < found["p_sinus_correlation"][~early][1:].min()


def test_a_gradual_tachycardia_is_sinus_rhythm():
    rr = np.r_[np.full(100, 1.0), np.linspace(1.0, 0.45, 100), np.full(200, 0.45)]
    found = measure(*draw("N" * len(rr), rr)).columns
    assert found["sinus_rr_ms"] == pytest.approx(1000 * rr, rel=0.05)
    assert found["ectopic_timing_score"].max() < 0.2
    assert found["ectopy_score"].max() < 0.5


def test_sinus_beats_between_spells_of_two_to_one_block_are_no_run():
    rr = np.tile(np.r_[np.full(15, 0.8), np.full(30, 1.6)], 6)
    assert measure(*draw("N" * len(rr), rr)).columns["early_run_score"].max() < 0.3


def test_early_beats_in_fibrillation_are_not_ectopic():
    rr = np.r_[np.full(200, 0.9), np.random.default_rng(1).uniform(0.55, 1.2, 200)]
    found = measure(*draw("N" * 200 + "f" * 200, rr)).columns
    assert found["fibrillation_score"][:170].max() < 0.1
    assert np.median(found["fibrillation_score"][230:]) > 0.85
    assert max(np.quantile(found[key][230:], 0.95) for key in ECTOPY) < 0.4


@pytest.mark.parametrize(("name", "least"), [("118", 0.9), ("209", 0.9), ("220", 0.9), ("201", 0.75)])
def test_ectopic_timing_alone_finds_supraventricular_beats(data, name, least):
    source = open_recording(data / "mitdb" / name)
    classes = PAPER.codes(source.annotations.symbol)
    called = (
        measure_beats(source, source.annotations.sample).columns["ectopic_timing_score"][classes < 2] > 0.5
    )
    true = classes[classes < 2] == 1
    assert 2 * np.sum(called & true) / (called.sum() + true.sum()) > least


@pytest.mark.parametrize(("count", "flaws"), [(0, []), (1, [ALONE]), (2, [0, 0]), (3, [0, 0, 0])])
def test_records_of_very_few_beats(count, flaws):
    signal, samples = draw("NVN")
    assert measure(signal, samples[:count]).flaw.tolist() == flaws


@pytest.mark.parametrize(("room_ms", "flaw"), [(0, AT_EDGE), (24, AT_EDGE), (100, 0)])
def test_a_beat_at_the_edge_is_kept_if_its_qrs_is_whole(room_ms, flaw):
    signal, samples = draw("N" * 9)
    start, stop = samples[0] - room_ms // 4, samples[-1] + room_ms // 4 + 1
    found = measure(signal[:, start:stop], samples - start)
    assert found.flaw.tolist() == [flaw, *[0] * 7, flaw]
    assert found.columns["qrs_ms"][found.flaw == 0] == pytest.approx(found.columns["qrs_ms"][4], abs=8)


@pytest.mark.parametrize(
    ("filler", "flaw"), [(np.nan, IN_GAP), (np.inf, IN_GAP), (0, ON_FLAT_LEAD), (9, ON_FLAT_LEAD)]
)
def test_beats_in_a_dead_stretch_are_flagged_and_no_pause_is_made_of_it(filler, flaw):
    signal, samples = draw("N" * 40)
    signal[:, samples[10] - 100 : samples[19] + 100] = filler
    assert measure(signal, samples).flaw.tolist() == [0] * 10 + [flaw] * 10 + [0] * 20
    without = measure(signal, np.delete(samples, np.s_[10:20]))
    assert not without.flaw.any()
    assert without.columns["rr_before_ms"] == pytest.approx(900, abs=4)
    assert without.columns["rr_after_ms"] == pytest.approx(900, abs=4)


def test_a_true_pause_keeps_its_length():
    rr = np.r_[np.full(20, 0.9), 12, np.full(20, 0.9)]
    found = measure(*draw("N" * len(rr), rr)).columns
    assert found["rr_before_ms"][20] == found["rr_after_ms"][19] == pytest.approx(12_000, abs=4)
    assert found["ectopic_timing_score"].max() < 0.5


@pytest.mark.parametrize("filler", [np.nan, 0.4])
@pytest.mark.parametrize("beats", [20, 100])
def test_a_dead_second_lead_loses_no_beat(filler, beats):
    kinds = "NNNNV" * 20
    signal, samples = draw(kinds)
    signal[1, : samples[beats - 1] + 130] = filler
    found = measure(signal, samples)
    assert not found.flaw.any()
    novelty = found.columns["novelty_ratio"]
    assert novelty[having(kinds, "N")].max() < 2.2 < novelty[having(kinds, "V")].min()


def test_leads_after_the_second_change_nothing_and_threads_do_not_interfere():
    signal, samples = draw("NNSNV" * 20)
    with ThreadPoolExecutor(3) as threads:
        first, *others = threads.map(lambda copies: measure(np.tile(signal, (copies, 1)), samples), (1, 2, 6))
    for other in others:
        np.testing.assert_equal(other.columns, first.columns)


@given(
    st.sets(st.integers(0, 2999), max_size=25),
    st.sampled_from([50, 128, 257.3, 2000]),
    st.sampled_from([0, 1e-3, 1, 1e4]),
    st.tuples(st.integers(0, 3000), st.integers(0, 3000)),
)
def test_any_beats_on_any_signal_are_finite_or_flagged(samples, fs, gain, gap):
    signal = gain * np.random.default_rng(0).standard_normal((2, 3000), np.float32)
    signal[len(samples) % 2, slice(*gap)] = np.nan
    found = measure(signal, np.array(sorted(samples), int), fs)
    assert gain or found.flaw.all()


def test_measuring_can_be_cancelled():
    signal, samples = draw("NNN")
    progress = Progress()
    progress.cancel.set()
    with pytest.raises(CancelledError):
        measure_beats(recording(signal), samples, progress)
