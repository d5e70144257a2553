"""Nothing about the test beats reaches a learning set, a space or a model."""

from dataclasses import replace

import numpy as np
import pytest

from qrsapp import InputError
from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.learn.splits import Role
from qrsapp.core.project.learning import results, sets, training
from qrsapp.core.recruit import METHODS


def held_out(state):
    return np.setdiff1d(np.arange(len(state.measured)), state.pool)


def relabelled(state, rows):
    own = state.labels.own.copy()
    own[rows] = np.random.default_rng(0).choice(list("NSVQ"), len(rows))
    return replace(state, labels=replace(state.labels, own=own))


def learn(state, split, method, kind="kernel"):
    fitted = state.fit("full", state.rows(split, Role.POOL))
    chosen = sets.recruit_set(state, split, fitted, method, 40)
    return chosen, training.train_model(state, chosen, kind, 0, cross_validate=False)


@pytest.mark.parametrize("method", METHODS)
def test_no_test_beat_is_recruited_and_the_seed_fixes_the_set(project, method):
    first, again = (project.recruit(name, 40, method=method, seed=3) for name in ("first", "again"))
    assert len(first.keys) == 40
    assert np.isin(project.state.measured.rows(first.keys), project.state.pool).all()
    np.testing.assert_array_equal(first.keys, again.keys)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_predictions_do_not_change_when_the_test_labels_are_scrambled(project, kind):
    state, split = project.state, project.state.split()
    (_, honest), (_, blind) = (
        learn(each, split, "boundary", kind) for each in (state, relabelled(state, held_out(state)))
    )
    assert (honest.evaluation.truth != blind.evaluation.truth).any()
    np.testing.assert_array_equal(honest.evaluation.predicted, blind.evaluation.predicted)


def test_coverage_picks_the_same_beats_whatever_the_labels(project):
    state, split = project.state, project.state.split()
    scrambled = relabelled(state, np.arange(len(state.measured)))
    np.testing.assert_array_equal(*(learn(each, split, "coverage")[0].keys for each in (state, scrambled)))


def test_nothing_is_fitted_on_the_test_beats(project):
    state, split, rows = project.state, project.state.split(), held_out(project.state)
    columns, waves = (
        {key: each[:].copy() for key, each in state.measured.columns.items()},
        state.cases.waves.copy(),
    )
    for array in (*columns.values(), waves):
        array[rows] *= 3
    spoiled = replace(state, measured=replace(state.measured, columns=columns, waves=waves))
    (chosen, model), (other, other_model) = (learn(each, split, "boundary") for each in (state, spoiled))
    assert chosen.fitted.space == other.fitted.space
    np.testing.assert_array_equal(chosen.keys, other.keys)
    np.testing.assert_equal(model.classifier.arrays, other_model.classifier.arrays)


def test_a_test_beat_cannot_be_pinned(project):
    with pytest.raises(InputError, match="test case"):
        project.revise_set("random", pin=held_out(project.state)[:1])


def test_one_persons_records_stay_on_one_side(project):
    project.set_patient("sim02", "sim01")
    state = project.state
    for seed in range(8):
        new = state.measured.record[state.rows(state.split(seed=seed), Role.NEW)]
        assert (0 in new) == (1 in new)


def test_a_patient_found_to_be_in_the_pool_is_no_longer_tested_as_new(project):
    state = project.state
    new, known = (
        state.records[state.measured.record[state.rows(state.split(), role)[0]]]
        for role in (Role.NEW, Role.POOL)
    )
    project.set_patient(new.name, known.name)
    assert new.id not in project.train("random", cross_validate=False).evaluation.test_keys >> 32


def test_deleting_a_beat_hardly_changes_the_next_split(project):
    before = project.state.measured.key[held_out(project.state)]
    project.delete_beats([700])
    assert len(np.setxor1d(before, project.state.measured.key[held_out(project.state)])) <= 2


@pytest.mark.parametrize("method", ["balanced", "coverage"])
def test_a_patients_cross_validated_calls_owe_nothing_to_their_own_labels(project, method, monkeypatch):
    monkeypatch.setattr(training, "draw_folds", lambda patient, *_: patient % 4)
    state, split = project.state, project.state.split()
    chosen = sets.recruit_set(state, split, state.fit("full"), method, 40)
    own = np.flatnonzero(state.patients[1] == state.patients[1][state.pool[0]])
    honest, blind = (
        training.train_model(each, chosen, "kernel", 0).evaluation for each in (state, relabelled(state, own))
    )
    crossed, theirs = honest.test_roles == Role.CROSS, np.isin(honest.test_keys, state.keys(own))
    np.testing.assert_array_equal(honest.predicted[crossed & theirs], blind.predicted[crossed & theirs])
    assert (crossed & theirs).any()
    assert (honest.predicted != blind.predicted)[crossed & ~theirs].any()


def test_answers_that_shaped_accepted_suggestions_are_no_longer_tested(project, unlabelled):
    state = project.state
    new = state.rows(state.split(), Role.NEW)
    answered = new[state.record_positions[new] != state.position(unlabelled.stem)][:6]
    keys = state.keys(answered)
    project.relabel(answered, "V")
    assert np.isin(keys, project.train("random").evaluation.test_keys).all()
    project.remove("record", unlabelled.stem)
    project.import_paths([unlabelled])
    project.accept(unlabelled.stem)
    model = project.train("random")
    tested = model.evaluation.test_keys[model.evaluation.test_roles != Role.CROSS]
    assert len(project.state.rows_of(keys)) == 6
    assert not np.isin(keys, tested).any()
    assert "6 answered" in results.held_out_text(project.state, model)
