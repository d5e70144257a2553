import json
from dataclasses import replace

import numpy as np
import pytest

from qrsapp.core.about import shipped
from qrsapp.core.annotations.scheme import CLINICAL, WFDB, CaseClass, Scheme
from qrsapp.core.ecg.detect.detector import detect_beats
from qrsapp.core.ecg.measurement import measure_stretch
from qrsapp.core.ecg.mitdb import DS2
from qrsapp.core.ecg.review.answer_spaces import Beats
from qrsapp.core.ecg.review.task import beat_task
from qrsapp.core.ecg.review.tree import class_tree
from qrsapp.core.ecg.simulation.cohort import write_cohort
from qrsapp.core.learn.active import ActiveLearner
from qrsapp.core.records import open_recording

N, S, V, F, P, Q, ARTEFACT = range(7)
BLOCKS = Scheme("blocks", tuple(CaseClass(each, each, "", 0, (each,)) for each in "LR/"))


def cohort_of(recordings, detect=False):
    """The measurable beats of some recordings, and the symbol of the mark nearest to each."""
    parts, symbols = [], []
    for recording in recordings:
        marked = recording.annotations
        samples = detect_beats(recording) if detect else marked.sample
        parts.append(measure_stretch(recording, samples, slice(0, len(samples))))
        symbols.append(marked.symbol[np.searchsorted((marked.sample[1:] + marked.sample[:-1]) / 2, samples)])
    columns = {key: np.concatenate([part.columns[key] for part in parts]) for key in parts[0].columns}
    waves, guess, flaw = (
        np.concatenate([part.arrays[key] for part in parts]) for key in ("waves", "guess", "flaw")
    )
    sizes = np.array([np.sum(part.arrays["flaw"] == 0) for part in parts])
    return Beats(columns, waves, guess, np.flatnonzero(flaw == 0), sizes), np.concatenate(symbols)[flaw == 0]


def reviewed(beats, symbols, answers, scheme=CLINICAL):
    """The true classes, and those suggested after some answers."""
    tree = class_tree(scheme)
    learner, truth = ActiveLearner(beat_task(beats, tree)), tree.answers.codes(symbols)
    for _ in range(answers):
        case = np.array([learner.ask()])
        learner.answer(case, truth[case])
    return truth, learner.suggest(np.arange(len(truth))).classes


def f1(truth, found, code):
    return 2 * np.sum((truth == code) & (found == code)) / (np.sum(truth == code) + np.sum(found == code))


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return cohort_of(open_recording(path) for path in write_cohort(tmp_path_factory.mktemp("cohort")))


def test_the_weights_credit_their_data_and_never_saw_ds2():
    stored = json.loads((shipped("resources") / "review.json").read_text(encoding="utf-8"))
    assert "MIT-BIH Arrhythmia Database" in stored["credit"]
    assert not set(stored["records"]["mitdb"]) & set(DS2)


def test_a_dozen_answers_a_record_label_the_simulated_cohort(cohort):
    truth, found = reviewed(*cohort, 12 * len(cohort[0].sizes))
    assert min(f1(truth, found, code) for code in (N, S, V, P)) > 0.9


def test_a_reader_who_marks_early_beats_in_fibrillation_is_found_out_and_followed(cohort):
    beats, symbols = cohort
    in_fibrillation = np.repeat(np.arange(len(beats.sizes)), beats.sizes) == 5
    early = in_fibrillation & (symbols == "N") & (beats.columns["prematurity_pct"][beats.rows] > 25)
    assert early.sum() > 30 and (reviewed(beats, symbols, 0)[1][early] == N).all()
    found = reviewed(beats, np.where(early, "S", symbols), 6 * len(beats.sizes))[1]
    assert np.mean(found[early] == S) > 0.5


@pytest.mark.parametrize("guess", [N, V])
def test_answers_overturn_a_first_guess_that_is_sure_and_wrong(cohort, guess):
    beats, symbols = cohort
    sure = replace(beats, guess=np.eye(6)[np.full(len(beats.guess), guess)])
    truth, found = reviewed(sure, symbols, 15 * len(beats.sizes))
    assert np.mean(found == truth) > 0.9


@pytest.mark.parametrize("scheme", [CLINICAL, WFDB, BLOCKS])
def test_every_beat_symbol_has_a_class_and_the_first_guess_is_shared_out_whole(scheme):
    tree = class_tree(scheme)
    assert (tree.answers.codes(np.array([*"NLRBejSAaJnVErF/fQ?|"])) >= 0).all()
    assert tree.answers.names[: len(scheme.classes)] == scheme.names
    assert tree.shares.sum(axis=0) == pytest.approx(1)


def test_a_class_that_joins_unlike_beats_is_learned(cohort):
    normal, *others = CLINICAL.classes
    rest = CaseClass("other", "Other", "", 1, tuple(symbol for each in others for symbol in each.symbols))
    truth, found = reviewed(*cohort, 10 * len(cohort[0].sizes), Scheme("two", (normal, rest)))
    assert f1(truth, found, 1) > 0.93


def test_left_against_right_bundle_branch_block_against_paced(data):
    recordings = (
        open_recording(data / "mitdb" / f"{name}.hea") for name in ("107", "109", "111", "118", "124")
    )
    truth, found = reviewed(*cohort_of(recordings), 25, BLOCKS)
    assert min(f1(truth, found, code) for code in range(3)) > 0.97


@pytest.mark.parametrize("leads", [1, 2])
@pytest.mark.parametrize(("name", "code", "least"), [("208", V, 0.92), ("209", S, 0.9), ("217", P, 0.95)])
def test_real_records_from_detected_beats(data, name, code, least, leads):
    recording = open_recording(data / "mitdb" / f"{name}.hea")
    beats = cohort_of([replace(recording, leads=recording.leads[:leads])], detect=True)
    assert f1(*reviewed(*beats, 12), code) > least
