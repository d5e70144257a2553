from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from sleepecg import compare_heartbeats

from qrsapp.core.annotations.episodes import Episode, inside
from qrsapp.core.ecg.detect.detector import detect, detect_beats
from qrsapp.core.ecg.detect.network import CELL
from qrsapp.core.ecg.detect.trains import choose_beats
from qrsapp.core.ecg.rhythm.signal_episodes import signal_episodes, signal_episodes_stamp
from qrsapp.core.errors import InputError
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.records import Recording, open_recording
from qrsapp.core.weights import weights_digest

BEATS_S = np.cumsum(0.8 + 0.05 * np.sin(np.arange(74)))
# Each wave as (s from the beat, s wide, mV in two leads).
P_WAVE = [(-0.16, 0.03, (0.12, 0.06))]
QRS_AND_T = [(0, 0.014, (1.1, 0.3)), (0.03, 0.014, (-0.25, -0.8)), (0.26, 0.06, (0.3, 0.2))]


def ecg(beats=BEATS_S, seconds=60, fs=360, blocked=()):
    time = np.arange(round(seconds * fs)) / fs
    signal = np.random.default_rng(0).normal(0, 0.01, (2, len(time))) + 0.2 * np.sin(time)
    for beat, waves in [(beat, P_WAVE + QRS_AND_T) for beat in beats] + [(beat, P_WAVE) for beat in blocked]:
        near = slice(max(int((beat - 0.5) * fs), 0), int((beat + 0.6) * fs))
        for delay, width, heights in waves:
            signal[:, near] += np.outer(heights, np.exp(-(((time[near] - beat - delay) / width) ** 2)))
    return signal


def recording_of(signal, fs=360):
    def source(start, stop, leads):
        return signal[list(leads), start:stop]

    return Recording("drawn", Path("drawn"), (), fs, signal.shape[1], ("I", "II")[: len(signal)], source)


def found_s(signal, fs=360):
    return detect_beats(recording_of(signal, fs)) / fs


def episodes_s(signal, fs=360):
    """The episodes' kinds, and their starts and stops. Both ways to find them must agree."""
    recording = recording_of(signal, fs)
    beats, episodes = detect(recording)
    assert episodes == signal_episodes(recording)
    assert not inside(episodes, beats, "VF", "noise", "lost").any()
    return [each.kind for each in episodes], [at / fs for each in episodes for at in (each.start, each.stop)]


def fibrillation(seconds, fs=360, hz=5.0, unsteady=1.0):
    """Two leads of waves that wander in rate and height. Steady ones are flutter."""
    time, rng = np.arange(round(seconds * fs)) / fs, np.random.default_rng(3)
    knots = np.arange(0, seconds + 1, 0.4)
    drifts = unsteady * np.array([np.interp(time, knots, rng.normal(size=len(knots))) for _ in range(4)])
    turn = 2 * np.pi * hz * time + 1.2 * drifts[:2]
    return 0.45 * (1 + 0.3 * drifts[2:]) * (np.sin(turn) + 0.15 * np.sin(2 * turn + 1))


def without_beats(start_s, stop_s, fs=360):
    return ecg(BEATS_S[(start_s > BEATS_S + 0.4) | (stop_s < BEATS_S - 0.2)], fs=fs)


@pytest.mark.parametrize("fs", [50, 128, 257.5, 360, 1000, 8000])
def test_beats_are_marked_on_their_peaks_at_any_rate(fs):
    assert found_s(ecg(fs=fs), fs) == pytest.approx(BEATS_S, abs=0.003 + 1 / fs)


@pytest.mark.parametrize("gains", [(1,), (-1,), (-1, -1), (1, 0), (0.15, 0.15), (50, 50), (1, np.nan)])
def test_one_lead_inverted_leads_and_any_gain(gains):
    assert found_s(ecg()[: len(gains)] * np.array(gains)[:, None]) == pytest.approx(BEATS_S, abs=0.005)


@pytest.mark.parametrize("fault", ["flat", "missing", "noisy"])
@pytest.mark.parametrize("span", [slice(None), slice(7_000, 15_000)])
def test_the_second_lead_stands_in_for_the_first(fault, span):
    signal = ecg()
    noise = np.random.default_rng(1).normal(0, 0.8, signal[0, span].shape)
    signal[0, span] = {"flat": 0, "missing": np.nan, "noisy": noise}[fault]
    assert found_s(signal) == pytest.approx(BEATS_S, abs=0.07)


@pytest.mark.parametrize("fill", [0.0, np.nan])
def test_no_beat_is_made_up_in_a_dead_stretch(fill):
    signal, start, stop = ecg(), BEATS_S[20] + 0.5, BEATS_S[45] + 0.5
    signal[:, int(start * 360) : int(stop * 360)] = fill
    assert found_s(signal) == pytest.approx(np.delete(BEATS_S, range(21, 46)), abs=0.005)


@pytest.mark.parametrize("leads", [1, 2])
@pytest.mark.parametrize("dropped", [[30], [30, 31], range(30, 42), range(20, 60, 2)])
def test_heart_block_is_not_filled_in(dropped, leads):
    conducted = np.delete(BEATS_S, dropped)
    assert found_s(ecg(conducted, blocked=BEATS_S[dropped])[:leads]) == pytest.approx(conducted, abs=0.005)


@pytest.mark.parametrize("leads", [1, 2])
def test_a_blunted_stretch_is_no_pause(leads):
    signal, span = ecg()[:leads], slice(int(360 * (BEATS_S[30] + 0.5)), int(360 * (BEATS_S[38] + 0.5)))
    baseline = 0.2 * np.sin(np.arange(signal.shape[1]) / 360)[span]
    signal[:, span] = baseline + 0.6 * gaussian_filter1d(signal[:, span] - baseline, 0.015 * 360)
    assert found_s(signal) == pytest.approx(BEATS_S, abs=0.05)


@pytest.mark.parametrize("interval", [0.28, 2.0])
def test_fast_and_slow_rhythms(interval):
    beats = np.arange(0.5, 59.5, interval)
    assert found_s(ecg(beats)) == pytest.approx(beats, abs=0.01)


@pytest.mark.parametrize(("count", "seconds"), [(1, 1.5), (3, 3), (3, 60)])
def test_a_few_beats(count, seconds):
    assert found_s(ecg(BEATS_S[:count], seconds)) == pytest.approx(BEATS_S[:count], abs=0.005)


@pytest.mark.parametrize(
    "signal",
    [
        np.zeros((2, 0)),
        np.ones((2, 1)),
        np.arange(2.0)[None],
        np.ones((1, 9_000)),
        np.full((2, 9_000), np.nan),
        ecg(beats=()),
        np.random.default_rng(2).normal(size=(1, 20_000)),
        np.sin(2 * np.pi * 50 * np.arange(9_000) / 360)[None],
    ],
    ids=["empty", "one sample", "two samples", "flat", "missing", "hiss", "loud noise", "hum"],
)
def test_no_beats(signal):
    assert len(found_s(signal)) == 0


def test_a_long_record_is_read_by_window_and_no_beat_is_lost_or_doubled_at_a_seam():
    beats = np.arange(1, 999.5, 0.5)  # some fall exactly on the seams
    recording, spans = recording_of(ecg(beats, 1000, 128), 128), []
    source = recording.source
    object.__setattr__(recording, "source", lambda *at: spans.append(at[1] - at[0]) or source(*at))
    assert detect_beats(recording) / 128 == pytest.approx(beats, abs=0.01)
    assert max(spans) <= 300 * 128


@pytest.mark.parametrize(
    ("fs", "gains", "hz", "unsteady"),
    [
        (360, (1, 1), 5, 1),
        (128, (-1,), 6.5, 1),
        (1000, (0.3,), 4, 1),
        (250, (20, 0), 5, 1),
        (360, (np.nan, 1), 5, 1),
        (360, (1, 1), 4.5, 0.05),
    ],
)
def test_vf_is_found_and_holds_no_beats(fs, gains, hz, unsteady):
    signal = without_beats(20, 40, fs)
    signal[:, 20 * fs : 40 * fs] += fibrillation(20, fs, hz, unsteady)
    kinds, edges = episodes_s(signal[: len(gains)] * np.array(gains)[:, None], fs)
    assert (kinds, edges) == (["VF"], pytest.approx([20, 40], abs=1.5))


@pytest.mark.parametrize("seconds", [5, 10, 700])
def test_a_recording_that_is_all_vf_is_one_episode(seconds):
    assert episodes_s(fibrillation(seconds, 128), 128) == (["VF"], pytest.approx([0, seconds], abs=1.1))


def test_vf_that_looks_flat_in_the_first_lead_is_found_in_the_second():
    signal = without_beats(20, 45)
    signal[1, 20 * 360 : 45 * 360] += fibrillation(25)[1]
    assert episodes_s(signal)[0] == ["VF"]


def test_vf_is_found_beside_a_lead_of_noise():
    signal = fibrillation(30)
    signal[0] = np.random.default_rng(1).normal(0, 1, signal.shape[1])
    assert episodes_s(signal) == (["VF"], pytest.approx([0, 30], abs=1.1))


@pytest.mark.parametrize("gains", [(0.5,), (0.5, 0.3), (3, 0)], ids=["one lead", "two", "one swamped"])
def test_waves_like_vf_are_not_vf_while_the_qrs_goes_on(gains):
    signal = ecg()[: len(gains)] + (fibrillation(60)[: len(gains)].T * gains).T
    assert episodes_s(signal) == ([], [])
    assert found_s(signal) == pytest.approx(BEATS_S, abs=0.07)


@pytest.mark.parametrize("leads", [1, 2])
def test_noise_is_where_no_lead_can_be_read(leads):
    signal = ecg()[:leads]
    signal[:, 20 * 360 : 35 * 360] += np.random.default_rng(1).normal(0, 4, (leads, 15 * 360))
    assert episodes_s(signal) == (["noise"], pytest.approx([20, 35], abs=1.5))


def test_noise_in_one_lead_and_readable_noise_in_both_are_kept():
    noise = np.random.default_rng(1).normal(size=(2, 60 * 360))
    assert episodes_s(ecg() + noise * [[4], [0]]) == ([], [])
    assert episodes_s(ecg() + 0.2 * noise) == ([], [])


@pytest.mark.parametrize(("hz", "fs"), [(50, 250), (60, 360), (60, 128), (50, 1000)])
def test_hum_alone_is_noise_and_hum_on_an_ecg_is_harmless(hz, fs):
    hum = 0.8 * np.sin(2 * np.pi * hz * np.arange(60 * fs) / fs + 1)[None]
    assert episodes_s(hum, fs) == (["noise"], [0, 60])
    assert found_s(ecg(fs=fs) + hum, fs) == pytest.approx(BEATS_S, abs=0.01)


@pytest.mark.parametrize("leads", [1, 2])
@pytest.mark.parametrize("seconds", [14, 200])
@pytest.mark.parametrize("p_waves", [False, True])
def test_an_asystole_is_no_episode_and_has_no_beats(leads, seconds, p_waves):
    beats = np.arange(0.5, 39 + seconds, 0.8)
    stopped = (beats > 20) & (beats < 20 + seconds)
    signal = ecg(beats[~stopped], 40 + seconds, blocked=beats[stopped & p_waves])[:leads]
    assert episodes_s(signal) == ([], [])
    assert found_s(signal) == pytest.approx(beats[~stopped], abs=0.005)


@pytest.mark.parametrize(
    ("fill", "seconds"),
    [(np.nan, 0.2), (np.nan, 9), (0, 2), (0, 9), (5.12, 0.8), (-5.12, 9), ("last bit", 9)],
)
def test_missing_flat_and_railed_signal_is_lost(fill, seconds):
    signal, span = ecg(), slice(7_300, 7_300 + round(360 * seconds))
    toggling = 0.5 + 0.005 * np.random.default_rng(1).integers(2, size=span.stop - span.start)
    signal[0, span] = toggling if fill == "last bit" else fill
    assert episodes_s(signal) == ([], [])
    signal[1, span] = signal[0, span]
    assert episodes_s(signal) == (["lost"], pytest.approx([span.start / 360, span.stop / 360], abs=0.01))


def test_a_loss_over_several_windows_is_one_episode():
    signal = ecg(np.arange(0.5, 899, 0.8), 900, 128)
    signal[:, 100 * 128 : 800 * 128] = 0.3
    assert episodes_s(signal, 128) == (["lost"], pytest.approx([100, 800], abs=0.02))


def test_peaks_stored_as_missing_lose_neither_beats_nor_signal():
    signal = ecg()[:1]
    signal[signal > 0.9] = np.nan
    assert episodes_s(signal) == ([], [])
    assert found_s(signal) == pytest.approx(BEATS_S, abs=0.01)


def test_episodes_are_the_same_when_calm_windows_are_not_searched_for_beats():
    signal = ecg(np.arange(1, 1199, 0.8), seconds=1200)
    signal[:, 360 * 700 : 360 * 720] = fibrillation(20)
    assert episodes_s(signal) == (["VF"], pytest.approx([700, 720], abs=1.5))


@pytest.mark.parametrize(
    ("noise", "width", "cycle", "kept"),
    [(-9, 6, 120, True), (-3, 6, 120, False), (-3, 2, 120, True), (-3, 6, 280, True)],
)
def test_a_doubtful_beat_of_an_odd_shape_is_dropped_only_in_noise_and_not_for_a_pause(
    noise, width, cycle, kept
):
    time, beats, extra = np.arange(2560), np.arange(100, 2500, cycle), 104 + 9 * cycle // 2
    wave = sum(np.exp(-(((time - at) / (width if at == extra else 2)) ** 2)) for at in (*beats, extra))
    odds = np.full(len(time) // CELL, -9.0)
    odds[beats // CELL], odds[extra // CELL] = 8, 2.9
    found = choose_beats(odds, np.full(20, noise), wave[None])
    assert len(found) == len(beats) + kept


def test_episodes_that_are_given_replace_those_found():
    beats = detect_beats(recording_of(ecg()), episodes=[Episode(0, 3_600, "noise"), Episode(0, 9_000, "AF")])
    assert beats / 360 == pytest.approx(BEATS_S[BEATS_S > 10], abs=0.005)


@pytest.mark.parametrize(("bpm", "fs"), [(400, 500), (600, 1000), (750, 4000)])
def test_a_rodents_rate_is_refused_and_is_not_vf(bpm, fs):
    slowed = fs * 75 / bpm
    recording = recording_of(ecg(np.arange(0.5, 59.5, 0.8), fs=slowed), fs)
    with pytest.raises(InputError, match=f"about {bpm} beats a minute, which is out of range"):
        detect_beats(recording)
    assert signal_episodes(recording) == ()


def test_the_stamp_follows_the_weights():
    assert signal_episodes_stamp().endswith(weights_digest("detector"))


def test_real_vf(data):
    recording = open_recording(data / "cudb" / "cu01.hea")
    beats, episodes = detect(recording)
    assert [(each.kind, each.start / 250, each.stop / 250) for each in episodes] == [
        ("VF", pytest.approx(214, abs=2), pytest.approx(509, abs=2))
    ]
    assert len(beats) == pytest.approx(len(recording.annotations.sample), abs=3)


def test_an_overloaded_amplifier_is_noise_and_a_quiet_gap_is_not():
    signal = without_beats(20, 26)[:1]
    assert episodes_s(signal) == ([], [])
    signal[:, 20 * 360 :] += 3.5 * np.exp(-np.arange(40 * 360) / 360 / 2)
    assert episodes_s(signal) == (["noise"], pytest.approx([20, 26.5], abs=1))


def test_cancel():
    progress = Progress()
    progress.cancel.set()
    with pytest.raises(CancelledError):
        detect_beats(recording_of(ecg()), progress)


@pytest.mark.parametrize(
    ("name", "floor"),
    [
        ("mitdb/104", 0.995),
        ("mitdb/108", 0.995),
        ("mitdb/208", 0.995),
        ("mitdb/231", 0.998),
        ("mitdb/232", 0.997),
        ("svdb/800", 0.998),
        ("nstdb/119e06", 0.98),
    ],
)
def test_hard_real_records(data, name, floor):
    recording = open_recording(data / f"{name}.hea")
    marked, found = recording.annotations.sample, detect_beats(recording)
    result = compare_heartbeats(found, marked, int(0.15 * recording.fs))
    assert len(result.FN) < (1 - floor) * len(marked)
    assert len(result.FP) < (1 - floor) * len(found)


@pytest.mark.parametrize(
    ("name", "start_s", "stop_s"),
    [("208", 206.3, 211.4), ("203", 1488.8, 1491.2), ("201", 1795.5, 1798.5), ("207", 173.5, 176.2)],
)
def test_faint_real_beats_leave_no_false_pause(data, name, start_s, stop_s):
    recording = open_recording(data / "mitdb" / f"{name}.hea")
    beats, episodes = detect(recording)
    marked, found = (
        times[(times > start_s) & (times < stop_s)]
        for times in (recording.annotations.sample / 360, beats / 360)
    )
    assert np.abs(found[:, None] - marked).min(axis=1).max() < 0.15
    assert np.diff([start_s, *found, stop_s]).max() < 2
    assert not inside(episodes, marked * 360, "noise").any()


def test_a_qrs_that_overflows_into_a_burst_is_marked_and_not_its_p_wave(data):
    recording = open_recording(data / "wfdb-layouts" / "v102s.hea")
    found = detect_beats(recording)
    jumps = np.abs(np.diff(recording.read(0, recording.length, [0, 1]))) > 1  # mV a sample: only in a burst
    on_burst = [jumps[:, max(beat - 15, 0) : beat + 15].any() for beat in found]  # within 60 ms
    assert len(found) == pytest.approx(300 / 0.58, abs=5)
    assert np.mean(on_burst) > 0.98
    assert np.mean(np.abs(np.diff(found) / recording.fs - 0.58) < 0.06) > 0.9
