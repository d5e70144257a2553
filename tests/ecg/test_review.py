import json
from dataclasses import replace

import numpy as np
import pytest

from qrsapp.core.about import shipped
from qrsapp.core.annotations.symbols import FIVE_CLASSES, class_codes
from qrsapp.core.ecg.detect.detector import detect_beats
from qrsapp.core.ecg.features.measure import measure_beats
from qrsapp.core.ecg.features.starter import starter_probabilities
from qrsapp.core.ecg.review.reviewer import REVIEW_SYMBOLS, Reviewer
from qrsapp.core.ecg.simulation.cohort import write_cohort
from qrsapp.core.learn.splits import DS2
from qrsapp.core.records import open_recording

N, S, V, Q, F, ARTEFACT = range(6)
SCHEME = {symbol: FIVE_CLASSES[symbol] for symbol in REVIEW_SYMBOLS[:5]}


def beats_of(recording, samples=None):
    """The columns, waves and true classes of the measurable beats: the marked ones, or those at `samples`."""
    marked = recording.annotations
    samples = marked.sample if samples is None else samples
    measured = measure_beats(recording, samples)
    sound = measured.flaw == 0
    symbols = marked.symbol[np.searchsorted((marked.sample[1:] + marked.sample[:-1]) / 2, samples[sound])]
    columns = {key: column[sound] for key, column in measured.columns.items()}
    return columns, measured.waves[sound], class_codes(symbols, SCHEME)


def start(beats, prior=None):
    columns, waves, _ = beats
    return Reviewer(columns, waves, starter_probabilities(columns) if prior is None else prior)


def reviewed(beats, prior=None, answers=12):
    reviewer = start(beats, prior)
    for _ in range(answers):
        position = reviewer.ask()
        reviewer.answer(position, beats[2][position])
    return reviewer


def f1(truth, found, code):
    return 2 * np.sum((truth == code) & (found == code)) / (np.sum(truth == code) + np.sum(found == code))


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return [open_recording(path) for path in write_cohort(tmp_path_factory.mktemp("cohort"))]


@pytest.fixture(scope="module")
def cohort(recordings):
    return [beats_of(recording) for recording in recordings]


@pytest.fixture(scope="module")
def mixed(cohort):
    """The record with most beats of each of N, S and V."""
    return max(cohort, key=lambda beats: np.bincount(beats[2], minlength=3)[:3].min())


def test_the_starter_gives_probabilities_that_are_mostly_right(mixed):
    probabilities = starter_probabilities(mixed[0])
    assert probabilities.shape == (len(mixed[2]), 4)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.mean(probabilities.argmax(axis=1) == mixed[2]) > 0.9


def test_the_starter_credits_its_data_and_never_saw_ds2():
    stored = json.loads((shipped("resources") / "starter.json").read_text(encoding="utf-8"))
    assert "MIT-BIH Arrhythmia Database" in stored["credit"]
    assert not set(stored["records"]["mitdb"]) & set(DS2)


def test_a_dozen_answers_label_the_simulated_cohort(cohort):
    truth = np.concatenate([beats[2] for beats in cohort])
    found = np.concatenate([reviewed(beats).classes() for beats in cohort])
    assert min(f1(truth, found, code) for code in (N, S, V, Q)) > 0.9


@pytest.mark.parametrize("guess", [N, S, V, Q])
def test_answers_overturn_a_first_guess_that_is_sure_and_wrong(mixed, guess):
    prior = np.eye(4)[np.full(len(mixed[2]), guess)]
    assert np.mean(reviewed(mixed, prior, 20).classes() == mixed[2]) > 0.93


def test_answers_shrink_the_doubt(mixed):
    prior = np.full((len(mixed[2]), 4), 0.25)
    assert start(mixed, prior).in_doubt().all()
    assert reviewed(mixed, prior, 30).in_doubt().mean() < 0.2


def test_an_answer_stands_and_can_be_replaced(mixed):
    position = int(np.flatnonzero(mixed[2] == V)[0])
    changed, direct = start(mixed), start(mixed)
    for code in (ARTEFACT, S, F, N):
        changed.answer(position, code)
        assert changed.classes()[position] == code
        assert not changed.in_doubt()[position]
    direct.answer(position, N)
    assert (changed.classes() == direct.classes()).all()
    assert changed.ask() == direct.ask()


def test_a_resumed_review_goes_on_where_it_was_left(mixed):
    first, asked = start(mixed), []
    for _ in range(8):
        asked.append(first.ask())
        first.answer(asked[-1], mixed[2][asked[-1]])
    resumed = start(mixed)
    resumed.answer_all(np.array(asked), mixed[2][asked])
    assert (resumed.classes() == first.classes()).all()
    assert resumed.ask() == first.ask() == first.ask()


def test_a_skipped_beat_is_not_asked_again_and_teaches_nothing(mixed):
    reviewer = start(mixed)
    before, position = reviewer.classes(), reviewer.ask()
    reviewer.skip(position)
    assert reviewer.ask() != position
    assert (reviewer.classes() == before).all()


def test_thousands_of_answers_at_once_teach_the_rest(mixed):
    columns, waves, truth = mixed
    copies = np.arange(8_000) % len(truth)
    reviewer = start(({key: column[copies] for key, column in columns.items()}, waves[copies], None))
    renamed = np.where(truth == V, Q, truth)[copies]
    reviewer.answer_all(np.arange(5_000), renamed[:5_000])
    assert np.mean(reviewer.classes() == renamed) > 0.995
    assert reviewer.ask() >= 5_000


@pytest.mark.parametrize("count", [1, 3])
def test_a_record_of_a_few_beats_is_asked_through(recordings, count):
    columns, waves, _ = beats_of(recordings[0], recordings[0].annotations.sample[5:8])
    reviewer = start(({key: column[:count] for key, column in columns.items()}, waves[:count], None))
    for _ in range(count):
        reviewer.answer(reviewer.ask(), V)
    assert reviewer.ask() is None
    assert reviewer.classes().tolist() == [V] * count


@pytest.mark.parametrize("leads", [1, 2])
@pytest.mark.parametrize(("name", "code", "floor"), [("208", V, 0.92), ("209", S, 0.9), ("217", Q, 0.95)])
def test_real_records_from_detected_beats(data, name, code, floor, leads):
    recording = open_recording(data / "mitdb" / f"{name}.hea")
    recording = replace(recording, leads=recording.leads[:leads])
    beats = beats_of(recording, detect_beats(recording))
    assert f1(beats[2], reviewed(beats).classes(), code) > floor
