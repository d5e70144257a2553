"""Running a study on a project's state. Nothing here writes."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from qrsapp.core.annotations.scheme import PAPER
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.classifiers import kind_name
from qrsapp.core.learn.splits import TEST_GROUPS, Role, draw_folds, draw_roles
from qrsapp.core.learn.study import Plan, Run, Trial, run_trial
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.splits import testable_cases
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import Split, Study
from qrsapp.core.project.learning.sets import BARRED_RHYTHMS, in_rhythms
from qrsapp.core.space.cases import thin
from qrsapp.core.space.disease import built_in_templates

_TEST_CASES = 40_000  # of each group, over all folds
Rows = dict[Role, Ints]


def conduct_study(
    state: State, name: str, plan: Plan, split: Split, keep: Callable[[Study], None], progress: Progress
) -> None:
    """Hand the study so far to `keep` after each run."""
    classifier, basis = kind_name(plan.classifier), state.basis(split)
    if plan.is_experiment:  # as the paper has them, whatever the project's are
        state = replace(state, labels=replace(state.labels, scheme=PAPER), templates=built_in_templates())
    spaces = [choose("space", space, state.spaces) for space in plan.spaces]
    folds, cases = _folds(state, plan, split), state.cases
    pools = [fold[Role.POOL][cases.label[fold[Role.POOL]] >= 0] for fold in folds]
    needed = [key for space in spaces for key in space.keys if not cases.may_fill(key)]
    pools = [pool[cases.having(needed, pool)] for pool in pools]
    if not plan.is_experiment:
        pools = [pool[~in_rhythms(state, pool, BARRED_RHYTHMS, progress)] for pool in pools]
    if not all(map(len, pools)) or not len(folds[0][Role.KNOWN]) + len(folds[0][Role.NEW]):
        raise InputError(f"A study needs labelled {state.noun}, both to learn from and to test on.")
    steps = plan.steps(min(map(len, pools)))
    trials = list(product(spaces, range(len(folds))))
    kept = replace(plan, classifier=classifier, folds=len(folds), split=split.preset)
    study = Study(name, kept, len(steps) * len(trials), cases.classes, split.name, basis)

    def add(run: Run) -> None:
        nonlocal study
        keep(study := replace(study, runs=(*study.runs, run)))
        progress.report(len(study.runs) / study.planned, f"Run {len(study.runs)} of {study.planned}")

    progress.report(0, f"Placing the {state.noun}")
    for space, number in trials:
        fitted, tests = state.fit(space, folds[number][Role.POOL]), {}
        for group, role in TEST_GROUPS.items():
            rows = thin(fitted.placeable(cases, folds[number][role]), _TEST_CASES // len(folds))
            tests[group] = fitted.coordinates(cases, rows), cases.label[rows], state.patients[1][rows]
        X: Floats = fitted.coordinates(cases, pools[number], progress.quiet())
        trial = Trial(space.name, number, cases.classes, space.general, X, cases.label[pools[number]], tests)
        run_trial(trial, plan.classifier, steps, add, progress.quiet())
        del X, trial  # before the next pool is placed


def _folds(state: State, plan: Plan, split: Split) -> list[Rows]:
    """The rows in each role, for each fold of the patients or else for the split alone."""
    usable, patient = state.cases.measurable & (state.roles(split) != Role.UNUSED), state.patients[1]
    scored = np.flatnonzero(usable & state.scorable)
    if split.preset != "patients" or plan.folds == 1 or len(np.unique(patient[scored])) < 2:
        return [{role: state.rows(split, role) for role in (Role.POOL, Role.KNOWN, Role.NEW)}]
    fold = np.full(patient.max() + 1, -1)
    fold[patient[scored]] = draw_folds(patient[scored], state.labels.truth[scored], plan.folds, split.seed)
    testable, folds = testable_cases(state.labels, patient, usable), []
    for number in range(fold.max() + 1):
        new = usable & (fold[patient] == number)
        roles = draw_roles(state.measured.key, usable, new, patient, testable, split.seed + number)
        tests = {role: scored[roles[scored] == role] for role in TEST_GROUPS.values()}
        folds.append(tests | {Role.POOL: np.flatnonzero(roles == Role.POOL)})
    return folds
