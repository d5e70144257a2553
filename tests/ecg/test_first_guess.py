from dataclasses import replace

import numpy as np
import pytest

from qrsapp.core.annotations.episodes import inside
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.ecg.features.measure import Measurements, measure_beats, measure_context
from qrsapp.core.ecg.features.spikes import SPIKE_KEYS, spike_parameters
from qrsapp.core.ecg.rhythm.fibrillation import atrial_episodes
from qrsapp.core.ecg.simulation.cohort import write_cohort
from qrsapp.core.ecg.simulation.waves import COMPLEXES, SINUS_P, SPIKE, draw
from qrsapp.core.records import Recording, checksum, open_recording
from qrsapp.core.weights import fitted_to

N, S, V, F, P, Q = range(6)
SINUS = [*np.add(SINUS_P, [-160, 0, 0, 0, 0]), *COMPLEXES["N"]]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return {path.stem: open_recording(path) for path in write_cohort(tmp_path_factory.mktemp("cohort"))}


def drawn(beats, fs=250):
    """A recording of beats given as (RR in ms, waves), and their samples."""
    times = np.cumsum([rr for rr, _ in beats])
    waves = np.concatenate(
        [np.add(shape, [t, 0, 0, 0, 0]) for t, (_, shape) in zip(times, beats, strict=True)]
    )
    length = round(times[-1] * fs / 1000) + fs
    signal = draw(waves, fs, length) + np.random.default_rng(0).normal(0, 0.008, (2, length))
    recording = Recording("r", None, (), fs, length, ("a", "b"), lambda a, b, leads: signal[list(leads), a:b])
    return recording, np.rint(times * fs / 1000).astype(int)


def annotated(recording):
    return measure_beats(recording, recording.annotations.sample), CLINICAL.codes(
        recording.annotations.symbol
    )


def burden(recording, samples, found):
    episodes = atrial_episodes(samples, found.fibrillation, recording.fs, recording.length)
    return sum(each.stop - each.start for each in episodes) / recording.length


@pytest.mark.parametrize("leads", [1, 2])
def test_the_demonstration_is_recognised(cohort, leads):
    for name, source in cohort.items():
        found, truth = annotated(replace(source, leads=source.leads[:leads]))
        sound = found.flaw == 0
        assert found.guess[sound].sum(axis=1) == pytest.approx(1, abs=0.01)
        assert np.mean((found.guess.argmax(axis=1) == truth)[sound & (truth != F)]) > 0.93, name
        assert np.mean((found.columns["pacing_score"] > 0.5) == (truth == P)) > 0.9, name
        if name != "sim10":  # fibrillation that is mostly paced
            expected = float(name == "sim06")
            assert burden(source, source.annotations.sample, found) == pytest.approx(expected, abs=0.03), name


@pytest.mark.parametrize("name", ["100", "111", "124"])
def test_beats_are_not_ventricular_because_the_electrodes_were_moved(data, name):
    source = open_recording(data / "mitdb" / f"{name}.hea")
    signal = source.read(0, source.length)
    signal[:, 250_000:450_000] = np.array([[0.5, 1], [-1, 0.5]]) @ signal[:, 250_000:450_000]
    found, truth = annotated(replace(source, source=lambda a, b, leads: signal[list(leads), a:b]))
    assert np.mean(found.guess.argmax(axis=1)[truth == N] == V) < 0.01


def test_an_inverted_lead_changes_nothing(cohort):
    source = cohort["sim12"]
    inverted = replace(source, source=lambda a, b, leads: source.source(a, b, leads) * [[-1], [1]])
    first, second = annotated(source)[0], annotated(inverted)[0]
    assert second.guess == pytest.approx(first.guess, abs=0.01)
    assert second.fibrillation == pytest.approx(first.fibrillation, abs=0.01)


@pytest.mark.parametrize("beats", [13, 400])
def test_fibrillation_is_found_in_ten_seconds_or_more_and_its_beats_are_normal(beats):
    recording, samples = drawn(
        [(rr, COMPLEXES["N"]) for rr in np.random.default_rng(1).uniform(420, 1100, beats)]
    )
    found = measure_beats(recording, samples)
    assert burden(recording, samples, found) == 1
    assert (found.guess.argmax(axis=1) == N).all()


def test_fibrillation_ends_where_steady_pacing_takes_over():
    irregular = [(rr, COMPLEXES["N"]) for rr in np.random.default_rng(1).uniform(420, 850, 60)]
    recording, samples = drawn(irregular + [(857, SPIKE + COMPLEXES["/"])] * 16 + irregular)
    episodes = atrial_episodes(samples, measure_beats(recording, samples).fibrillation, 250, recording.length)
    called = inside(episodes, samples, "AF")
    assert called[:55].all() and called[-55:].all() and not called[63:73].any()


def test_frequent_ectopic_beats_are_not_fibrillation():
    rng, beats, truth = np.random.default_rng(2), [], []
    early = {S: [(-130, 16, 16, -0.13, 0.08), *COMPLEXES["N"]], V: COMPLEXES["outflow tract"]}
    for code in rng.choice([N, S, V], 200):
        beats += [(rng.normal(850, 25), SINUS)]
        beats += [] if code == N else [(rng.uniform(450, 650), early[code]), (rng.uniform(950, 1200), SINUS)]
        truth += [N] if code == N else [N, code, N]
    recording, samples = drawn(beats)
    found = measure_beats(recording, samples)
    assert burden(recording, samples, found) == 0
    assert np.mean(found.guess.argmax(axis=1) == truth) > 0.97


@pytest.mark.parametrize("sinus_beats", [0, 8])
def test_a_ventricular_tachycardia_that_fills_the_recording_is_ventricular(sinus_beats):
    run = [(rr, COMPLEXES["left ventricle"]) for rr in np.random.default_rng(3).normal(360, 6, 600)]
    called = measure_beats(*drawn([(850, SINUS)] * sinus_beats + run)).guess.argmax(axis=1)
    assert (called[:sinus_beats] == N).all()
    assert np.mean(called[sinus_beats:] == V) > 0.95


@pytest.mark.parametrize("fs", [128, 250, 500, 1000])
def test_pacing_is_told_from_a_bundle_branch_block_at_any_sampling_rate(fs):
    paced = measure_beats(*drawn([(857, SPIKE + COMPLEXES["/"])] * 60, fs))
    assert np.mean(paced.guess.argmax(axis=1) == P) > 0.9
    assert np.median(paced.columns["pacing_score"]) > 0.8
    block = [*np.add(SINUS_P, [-190, 0, 0, 0, 0]), *COMPLEXES["L"]]
    conducted = measure_beats(*drawn([(857 + 25 * np.sin(beat), block) for beat in range(60)], fs))
    assert (conducted.guess.argmax(axis=1) == N).all()
    assert conducted.columns["pacing_score"].max() < 0.5


def test_a_spike_is_measured_in_the_lead_that_shows_it():
    signal = np.tile(np.linspace(-1, 1, 1000) ** 3, (2, 1))
    signal[1, 470] -= 0.6
    found = spike_parameters(signal, 500, np.array([500]))
    assert (found["spike_mv"], found["spike_ms"]) == (pytest.approx(0.6), -60)
    assert found["spike_ratio"] > 100


def test_beats_stored_before_spikes_were_measured_are_not_taken_for_paced(cohort):
    for name in ("sim01", "sim04", "sim05"):
        old = annotated(cohort[name])[0]
        columns = old.columns | {key: 0 * old.columns[key] for key in SPIKE_KEYS}
        found = Measurements.of(columns, old.waves, old.flaw)
        measure_context(found)
        assert np.mean(found.guess.argmax(axis=1) == old.guess.argmax(axis=1)) > 0.98


def test_only_the_first_guess_has_seen_the_benchmark_databases(data):
    for name in ("mitdb/107.hea", "svdb/801.hea"):
        purposes = set(fitted_to(checksum(open_recording(data / name))))
        assert "the first guess" in purposes
        assert not purposes & {"the pacing score", "the ectopy score", "atrial fibrillation"}


@pytest.mark.parametrize("name", ["119", "201", "209", "210", "232"])
def test_real_fibrillation_is_told_from_real_ectopy(data, name):
    source = open_recording(data / "mitdb" / f"{name}.hea")
    samples, found = source.annotations.sample, annotated(source)[0]
    called = inside(atrial_episodes(samples, found.fibrillation, source.fs, source.length), samples, "AF")
    assert np.mean(called == inside(source.episodes, samples, "AF")) > 0.95
