"""Making learning sets, models and studies from a project's state. Nothing here writes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from qrsapp.core.annotations.labels import key_records
from qrsapp.core.arrays import Floats, Ints, Mask, Texts
from qrsapp.core.errors import InputError, StaleModelError, choose
from qrsapp.core.learn.classifiers import CLASSIFIERS, train_classifier
from qrsapp.core.learn.evaluation import Evaluation
from qrsapp.core.learn.predictor import Predictor
from qrsapp.core.learn.scores import Scores
from qrsapp.core.learn.splits import TEST_GROUPS, Role
from qrsapp.core.learn.study import SCALE_CASES, Plan, Run, Trial, run_study
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.state import State
from qrsapp.core.project.values import LearningSet, Model, Split, Study
from qrsapp.core.recruit import METHODS, run_recruitment
from qrsapp.core.space.cases import thin
from qrsapp.core.space.disease import built_in_templates
from qrsapp.core.space.space import FittedSpace

DEFAULT_COUNT = 200
_STUDY_TEST_CASES = 40_000
_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Prediction:
    """A model's view of some cases. An unmeasurable case has no class, and is outside its competence."""

    classes: Texts
    outside: Mask


def recruit_set(
    state: State,
    split: Split,
    fitted: FittedSpace,
    method: str,
    count: int | None = None,
    distance: float | None = None,
    seed: int = 0,
    pinned: Ints = _NONE,
    barred: Ints = _NONE,
    progress: Progress = SILENT,
) -> LearningSet:
    """An unnamed set from the split's pool. `pinned` and `barred` are keys."""
    reads_labels = choose("method", method, METHODS).reads_labels
    pool = state.rows(split, Role.POOL)
    keys = state.measured.key[pool]
    if not np.isin(pinned, keys).all():
        raise InputError("A test case, or one that could not be measured, cannot be put in a learning set.")
    progress.report(0, f"Placing the {state.noun}")
    X = fitted.coordinates(state.cases, pool, progress.part(0, 0.15))
    progress.report(0.15, "Recruiting")
    chosen = run_recruitment(
        X,
        count,
        method=method,
        labels=state.cases.label[pool] if reads_labels else None,
        distance=distance,
        seed=seed,
        pinned=np.searchsorted(pool, state.measured.rows(pinned)),
        barred=np.flatnonzero(np.isin(keys, barred)),
        progress=progress.part(0.15, 1),
    )
    settings = (method, seed, count, distance, chosen.note, split.name, state.basis(split))
    return LearningSet("", *settings, fitted, keys[chosen.rows], pinned, barred)


def revise_set(
    state: State, old: LearningSet, more: int, pin: Ints, bar: Ints, progress: Progress = SILENT
) -> LearningSet:
    """The set with cases pinned, others barred, and then `more` recruited by its own method."""
    split = state.splits[old.split]
    if more < 0:
        raise InputError("The number of cases to add cannot be negative.")
    still = state.measured.key[state.rows(split, Role.POOL)]
    kept = old.keys[~np.isin(old.keys, bar) & np.isin(old.keys, still)]
    kept = np.concatenate([kept, np.setdiff1d(pin, np.concatenate([kept, bar]))])
    barred = np.union1d(np.setdiff1d(old.barred, pin), bar)
    if not len(kept) + more:
        raise InputError("That would leave the learning set empty.")
    new = recruit_set(
        state, split, old.fitted, old.method, len(kept) + more, None, old.seed, kept, barred, progress
    )
    pinned = np.setdiff1d(np.union1d(old.pinned, pin), bar)
    return replace(new, name=old.name, basis=old.basis, pinned=pinned)


def train_model(
    state: State, chosen: LearningSet, kind: str, seed: int, progress: Progress = SILENT
) -> Model:
    """Train on the set's cases as they are labelled now, and test on its split."""
    choose("classifier", kind, CLASSIFIERS)
    split, cases = state.splits[chosen.split], state.cases
    rows = state.measured.rows(chosen.keys)
    rows = rows[cases.measurable[rows] & (cases.label[rows] >= 0)]
    if not len(rows):
        raise InputError(f"None of the {state.noun} in “{chosen.name}” has a label yet. Label them first.")
    progress.report(0, f"Training on “{chosen.name}”")
    classifier = train_classifier(
        kind,
        chosen.fitted.coordinates(cases, rows),
        cases.label[rows],
        pool=chosen.fitted.coordinates(cases, thin(state.rows(split, Role.POOL), SCALE_CASES)),
        seed=seed,
        progress=progress.part(0, 0.6),
    )
    groups = [state.rows(split, role) for role in TEST_GROUPS.values()]
    test = np.concatenate(groups)
    progress.report(0.6, f"Testing “{chosen.name}”")
    X = chosen.fitted.coordinates(cases, test, progress.part(0.6, 0.7))
    roles = np.repeat(np.array(list(TEST_GROUPS.values()), np.uint8), [len(group) for group in groups])
    predicted = classifier.predict(X, progress.part(0.7, 1)).astype(np.int16)
    return Model(
        f"{chosen.name} ({kind})",
        chosen.name,
        chosen.method,
        seed,
        split.name,
        state.basis(split),
        state.keys(rows),
        Predictor(state.scheme, chosen.fitted, classifier, state.measured.stamp),
        Evaluation(cases.classes, state.keys(test), roles, state.labels.truth[test], predicted),
    )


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
    """The rows of the learning-set cases nearest to a measurable case."""
    if not state.serves(model.predictor):
        return _NONE
    x = model.fitted.coordinates(state.cases, np.array([row]))[0]
    return state.rows_of(model.keys[model.classifier.nearest(x, count)])


def errors_in(state: State, model: Model, record: str) -> Ints:
    """The rows of a record's test cases that a model got wrong."""
    tested = model.evaluation
    wrong = tested.test_keys[tested.truth != tested.predicted]
    return state.rows_of(wrong[key_records(wrong) == state.record(record).id])


def scores_by_record(state: State, model: Model) -> list[tuple[str, str, Scores]]:
    """Record name, test group and scores, the record with the largest share of errors first."""
    found = []
    for group, role in TEST_GROUPS.items():
        positions = np.flatnonzero(model.evaluation.test_roles == role)
        ids = key_records(model.evaluation.test_keys[positions])  # rising, as the rows were
        for record in state.records:
            mine = positions[slice(*np.searchsorted(ids, [record.id, record.id + 1]))]
            if len(mine):
                found.append(
                    (
                        record.name,
                        group,
                        Scores.compare(
                            model.classes, model.evaluation.truth[mine], model.evaluation.predicted[mine]
                        ),
                    )
                )
    return sorted(found, key=lambda entry: -entry[2].errors / entry[2].tested.sum())


def conduct_study(
    state: State, name: str, plan: Plan, split: Split, keep: Callable[[Study], None], progress: Progress
) -> None:
    """Hand the study so far to `keep` after each run."""
    pool = state.rows(split, Role.POOL)
    labelled = pool[state.cases.label[pool] >= 0]
    tests = {group: thin(state.rows(split, role), _STUDY_TEST_CASES) for group, role in TEST_GROUPS.items()}
    if not len(labelled) or not any(map(len, tests.values())):
        raise InputError(f"A study needs labelled {state.noun}, both to learn from and to test on.")
    classes = state.cases.classes
    planned = len(plan.steps(len(labelled))) * len(plan.spaces)
    study = Study(name, plan, planned, classes, split.name, state.basis(split))

    def add(run: Run) -> None:
        nonlocal study
        keep(study := replace(study, runs=(*study.runs, run)))

    spaces = replace(state, templates=built_in_templates()) if plan.is_experiment else state
    for number, fitted in enumerate([spaces.fit(space, pool) for space in plan.spaces]):
        part = progress.part(number / len(plan.spaces), (number + 1) / len(plan.spaces))
        part.report(0, f"Placing the {state.noun}")

        def placed(rows: Ints, fitted: FittedSpace = fitted) -> tuple[Floats, Ints]:
            return fitted.coordinates(state.cases, rows, progress.quiet()), state.cases.label[rows]

        trial = Trial(fitted.space.name, classes, *placed(labelled), {g: placed(r) for g, r in tests.items()})
        run_study(plan, trial, add, part)
