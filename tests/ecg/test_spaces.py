from dataclasses import replace

import numpy as np
import pytest

from qrsapp.core.annotations.scheme import PAPER
from qrsapp.core.ecg.features.measure import measure_beats
from qrsapp.core.ecg.features.parameters import BETA_BLOCKER, PARAMETERS
from qrsapp.core.ecg.features.spaces import SUMMARIES, built_in_spaces
from qrsapp.core.learn.classifiers import train_classifier
from qrsapp.core.learn.scores import Scores
from qrsapp.core.records import open_recording
from qrsapp.core.recruit import recruit
from qrsapp.core.space.cases import Cases
from qrsapp.core.space.disease import built_in_templates
from qrsapp.core.space.space import fit_space

LEARN = [f"mitdb/{name}" for name in (106, 118, 119, 201, 203, 209, 215, 223)]
NEW = [f"svdb/{name}" for name in (803, 809, 812, 825, 847)]


@pytest.fixture(scope="module")
def cases(data):
    recordings = [open_recording(data / name) for name in LEARN + NEW]
    parts = [measure_beats(recording, recording.annotations.sample) for recording in recordings]
    return Cases(
        (*PARAMETERS, BETA_BLOCKER),
        {key: np.concatenate([part.columns[key] for part in parts]) for key in parts[0].columns},
        np.concatenate([part.flaw == 0 for part in parts]),
        np.repeat(np.arange(len(parts)), [len(part.flaw) for part in parts]),
        PAPER.codes(np.concatenate([recording.annotations.symbol for recording in recordings])),
        PAPER.names,
        np.concatenate([part.waves for part in parts]),
        {BETA_BLOCKER.key: np.array([recording.beta_blocker for recording in recordings], float)},
    )


def f1_of_s_and_v(cases, space, kind, pool, test):
    fitted = fit_space(built_in_spaces()[space], cases, pool)
    X = fitted.coordinates(cases, pool)
    rows = recruit(X, 300, method="coverage")
    model = train_classifier(kind, X[rows], cases.label[pool][rows], pool=X)
    return Scores.compare(
        cases.classes, cases.label[test], model.predict(fitted.coordinates(cases, test))
    ).f1[1:3]


def test_every_space_has_a_summary_and_every_parameter_its_own_name():
    assert SUMMARIES.keys() == built_in_spaces().keys()
    assert len({p.key for p in PARAMETERS}) == len({p.title for p in PARAMETERS}) == len(PARAMETERS)


def test_hardly_a_real_beat_is_lost(cases):
    assert np.mean(cases.measurable) > 0.999


@pytest.mark.parametrize("name", built_in_spaces())
def test_coordinates_are_finite_and_owe_nothing_to_labels(cases, name):
    rows = np.flatnonzero(cases.measurable)[::5]
    scrambled = replace(cases, label=np.random.default_rng(0).permutation(cases.label))
    first, second = (
        fit_space(built_in_spaces()[name], each, rows, built_in_templates()).coordinates(each, rows)
        for each in (cases, scrambled)
    )
    assert np.isfinite(first).all()
    assert (first.std(axis=0) > 0).all()
    assert np.array_equal(first, second)


def test_the_full_space_serves_known_patients_of_two_databases(cases):
    rows = np.flatnonzero(cases.measurable)
    assert (f1_of_s_and_v(cases, "full", "kernel", rows[::2], rows[1::2]) > [88, 95]).all()


def test_the_space_for_new_patients_carries_over_to_another_database(cases):
    pool, test = (
        np.flatnonzero(cases.measurable & ((cases.record < len(LEARN)) == side)) for side in (True, False)
    )
    assert (f1_of_s_and_v(cases, "new-patients", "linear", pool, test) > [85, 90]).all()


@pytest.mark.parametrize(
    ("name", "values", "score"),
    [
        ("Arrhythmia", {"prematurity_pct": 0, "irregularity_pct": 0}, 0),
        ("Arrhythmia", {"prematurity_pct": 35, "irregularity_pct": 25}, 1),
        ("Beta-blocker", {"beta_blocker": 1, "resting_rate_bpm": 55}, 1),
        ("Beta-blocker", {"beta_blocker": 1, "resting_rate_bpm": 95}, 0.5),
        ("Beta-blocker", {"beta_blocker": np.nan, "resting_rate_bpm": 55}, 0.5),
        ("Beta-blocker", {"beta_blocker": 0, "resting_rate_bpm": 55}, 0),
        ("Ischaemia", {"st_deviation_mv": 0.01, "qrs_ms": 90}, 0),
        ("Ischaemia", {"st_deviation_mv": 0.25, "qrs_ms": 90}, 1),
        ("Ischaemia", {"st_deviation_mv": 0.25, "qrs_ms": 170}, 2 / 3),
    ],
)
def test_built_in_templates_score_textbook_cases(name, values, score):
    template = next(template for template in built_in_templates() if template.name == name)
    one = np.zeros(1, int)
    case = Cases((), {key: np.float32([value]) for key, value in values.items()}, one == 0, one, one, ("N",))
    assert template.score(case) == pytest.approx(score, abs=1e-6)
