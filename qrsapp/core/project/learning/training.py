"""Training and testing models on a project's state. Nothing here writes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qrsapp.core.annotations.labels import key_records
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Ints, Mask, Texts
from qrsapp.core.ecg.features.spaces import GENERAL_SPACE
from qrsapp.core.errors import InputError, StaleModelError
from qrsapp.core.learn.classifiers import kind_name
from qrsapp.core.learn.cross_validation import Fold, Recipe, cross_predict, train_on
from qrsapp.core.learn.evaluation import Evaluation
from qrsapp.core.learn.familiarity import Familiarity
from qrsapp.core.learn.predictor import Predictor
from qrsapp.core.learn.splits import FOLDS, TEST_GROUPS, Role, draw_folds
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents.splits import named_cases, testable_cases
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import LearningSet, Model
from qrsapp.core.project.learning.sets import in_rhythms
from qrsapp.core.recruit import METHODS
from qrsapp.core.space.cases import thin

_QUICK_SET = {True: 500, False: 2_000}  # the largest set cross-validated unasked, by whether it read labels
_CROSS_CASES = 150_000  # most cases that a fold recruits from, and that all folds together test on
_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Prediction:
    """A model's view of some cases. An unmeasurable case has no class, and is outside its competence."""

    classes: Texts
    outside: Mask


def learning_rows(state: State, chosen: LearningSet) -> Ints:
    """The rows that a model of this set learns from: those of its cases that have a label.

    A set that was chosen without labels only says what to ask. So the answers that reviewers gave elsewhere
    in its pool, on patients who have few labels, are learned too.
    """
    rows, cases = state.rows_of(chosen.keys), state.cases
    if not METHODS[chosen.method].reads_labels:
        pool = state.rows(state.splits[chosen.split], Role.POOL)
        scarce = ~testable_cases(state.labels, state.patients[1], cases.measurable)
        answered = pool[scarce[pool] & (state.labels.own_origin[pool] == Origin.CONFIRMED)]
        answered = np.setdiff1d(answered, np.concatenate([rows, state.rows_of(chosen.barred)]))
        if len(answered):
            rows = np.concatenate([rows, answered[~in_rhythms(state, answered, chosen.barred_rhythms)]])
    return chosen.fitted.placeable(cases, rows[cases.label[rows] >= 0])


def train_model(
    state: State,
    chosen: LearningSet,
    kind: str | Any,
    seed: int,
    progress: Progress = SILENT,
    cross_validate: bool | None = None,
) -> Model:
    """Train on `learning_rows` as they are labelled now, test on the set's split, and cross-validate.

    Unless `cross_validate` says otherwise, that is done where it is quick and the test was drawn by chance.
    """
    name, split, cases = kind_name(kind), state.splits[chosen.split], state.cases
    if not len(rows := learning_rows(state, chosen)):
        raise InputError(f"None of the {state.noun} in “{chosen.name}” has a label yet. Label them first.")
    tests = {
        group: chosen.fitted.placeable(cases, state.rows(split, role)) for group, role in TEST_GROUPS.items()
    }
    if cross_validate is None:
        quick = len(rows) <= _QUICK_SET[METHODS[chosen.method].reads_labels] and not chosen.made_for
        cross_validate = (quick and split.is_drawn) or not any(map(len, tests.values()))
    own = progress.part(0, 0.3 if cross_validate else 1)
    own.report(0, f"Training on “{chosen.name}”")
    pool = chosen.fitted.placeable(cases, state.rows(split, Role.POOL))
    classifier = train_on(cases, chosen.fitted, rows, pool, kind, seed, own.part(0, 0.6))
    familiarity = None
    if state.can.compare_shapes:
        familiarity = Familiarity.fit(state.spaces[GENERAL_SPACE], cases, rows, pool, own.quiet())
    own.report(0.6, f"Testing “{chosen.name}”")
    evaluation = Evaluation.empty(cases.classes)
    for group, test in tests.items():
        predicted = chosen.fitted.apply(classifier.predict, cases, test, own.quiet())
        evaluation = _with_calls(state, evaluation, group, test, predicted)
    model = Model(
        f"{chosen.name} ({name})",
        chosen.name,
        chosen.method,
        seed,
        split.name,
        state.basis(split),
        state.keys(rows),
        Predictor(state.scheme, chosen.fitted, classifier, state.measured.stamp, familiarity),
        evaluation,
    )
    return _cross_validated(state, chosen, model, kind, progress.part(0.3, 1)) if cross_validate else model


def _with_calls(state: State, evaluation: Evaluation, group: str, rows: Ints, calls: Ints) -> Evaluation:
    return evaluation.with_group(
        group, state.keys(rows), state.labels.truth[rows], calls, state.patients[1][rows]
    )


def _cross_validated(
    state: State, chosen: LearningSet, model: Model, kind: str | Any, progress: Progress
) -> Model:
    """The model with the results of making it again without each fold of the patients.

    Each fold recruits afresh where the pool is labelled. Where only the set is, it learns the set's cases of
    the other folds. With one patient the folds are of cases.
    """
    split, cases, patient = state.splits[chosen.split], state.cases, state.patients[1]
    roles = state.roles(split)
    used = (roles != Role.UNUSED) & (split.is_drawn | (roles != Role.NEW))
    rows = chosen.fitted.placeable(cases, np.flatnonzero(used))
    candidates, recipe = state.rows_of(model.keys), Recipe(chosen.fitted, kind, model.seed)
    labelled = rows[cases.label[rows] >= 0]
    if METHODS[chosen.method].reads_labels or len(labelled) > 0.9 * len(rows):
        candidates = labelled[~np.isin(labelled, state.rows_of(chosen.barred))]
        barred = in_rhythms(state, candidates, chosen.barred_rhythms, progress)
        candidates = thin(candidates[~barred], _CROSS_CASES)
        recipe = replace(recipe, method=chosen.method, count=len(model.keys), method_seed=chosen.seed)
    accepted = (state.labels.own_origin[candidates] == Origin.ACCEPTED).any()
    test = thin(rows[state.scorable[rows] if accepted else state.labels.truth[rows] >= 0], _CROSS_CASES)
    if len(test) < 2 * FOLDS:
        return model
    unit = patient if np.ptp(patient[test]) else np.arange(state.count)
    fold_of_unit = np.full(unit.max() + 1, -1)
    fold_of_unit[unit[test]] = draw_folds(unit[test], state.labels.truth[test], FOLDS, split.seed)
    fold = fold_of_unit[unit]
    folds = [
        Fold(rows[fold[rows] != number], candidates[fold[candidates] != number], test[fold[test] == number])
        for number in np.unique(fold[test])
    ]
    if not (folds := [each for each in folds if len(each.candidates)]):
        return model
    progress.report(0, f"Cross-validating “{chosen.name}”")
    calls = np.concatenate(cross_predict(cases, recipe, folds, progress))
    tested = np.concatenate([each.test for each in folds])
    order = np.argsort(tested)
    evaluation = _with_calls(state, model.evaluation, "cross", tested[order], calls[order])
    return replace(model, evaluation=evaluation, folds=len(folds), recruited_in_folds=bool(recipe.method))


def tested_elsewhere(state: State, model: Model, names: Sequence[str], progress: Progress = SILENT) -> Model:
    """The model with its results on other records, by default on all labelled ones outside its split.

    A patient who was in the pool, or a case that was learned, is never tested on.
    """
    if not state.serves(model.predictor):
        raise StaleModelError(model.name)
    patient = state.patients[1]
    roles = np.zeros(state.count, np.uint8) if model.imported else state.roles(state.splits[model.split])
    chosen = roles == Role.UNUSED
    if names:
        chosen = named_cases(names, state.records, state.record_positions, state.patients)
    truth = model.predictor.scheme.codes(state.labels.own)
    known = np.isin(patient, patient[roles == Role.POOL], kind="table")
    true = (state.labels.own_origin != Origin.ACCEPTED) & ~state.taught & (truth >= 0)
    if not len(rows := model.fitted.placeable(state.cases, np.flatnonzero(chosen & ~known & true))):
        raise InputError(
            f"There are no labelled {state.noun} of patients outside the pool of “{model.name}” among "
            f"{'those named' if names else 'the other records'}. Import another database first."
        )
    progress.report(0, f"Testing “{model.name}”")
    calls = model.fitted.apply(model.classifier.predict, state.cases, rows, progress)
    evaluation = model.evaluation.with_group("other", state.keys(rows), truth[rows], calls, patient[rows])
    return replace(model, evaluation=evaluation)


def predict(state: State, model: Model, rows: Ints, progress: Progress = SILENT) -> Prediction:
    """A model made with other measurements gives the calls that it made then, on the records that it had."""
    if state.serves(model.predictor):
        codes, outside = model.predictor.predict(state.cases, rows, progress)
    else:
        calls, keys = state.calls.get(model.name), state.keys(rows)
        if calls is None or not np.isin(key_records(keys), key_records(calls.keys)).all():
            raise StaleModelError(model.name)
        codes, outside = calls.of(keys)
    return Prediction(model.predictor.scheme.names_of(codes), outside)


def nearest_examples(state: State, model: Model, row: int, count: int) -> Ints:
    """The rows of the learning-set cases nearest to a measurable case. An imported model has none here."""
    if model.imported or not state.serves(model.predictor):
        return _NONE
    x = model.fitted.coordinates(state.cases, np.array([row]))[0]
    return state.rows_of(model.keys[model.classifier.nearest(x, count)])
