"""How few answers label a cohort, and how well the doubt is calibrated.

The answers are a simulated reviewer's.

Usage: QRSAPP_DATA=FOLDER python benchmarks/labelling.py

Neither the review's weights nor the first guess have seen svdb-b or DS2. Each figure is the mean of five
seeds, with the lowest and the highest.
"""

from dataclasses import replace

import numpy as np
from common import SEEDS
from simulated_review import COHORTS, Cohort, S, V, f1, measured_records
from sklearn import datasets

from qrsapp.core.annotations.scheme import CaseClass, Scheme
from qrsapp.core.ecg.review.task import beat_task
from qrsapp.core.ecg.review.tree import class_tree
from qrsapp.core.learn.active import ActiveLearner, table_task

STAGES = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12)  # mean answers a record
SHOWN = (0, 2, 4, 8, 12)
EARLIER = {"svdb-b": (87.0, 97.4)}  # F1 of S and V that release 1.1.0 reached with 12 answers in every record
BLOCKS = Scheme("blocks", tuple(CaseClass(each, each, "", 0, (each,)) for each in "LR/"))


def spread(values, form=".1f"):
    return f"{np.mean(values):{form}} ({np.min(values):{form}}-{np.max(values):{form}})"


def figures(learner, truth):
    found = learner.suggest(np.arange(len(truth)))
    wrong = found.classes != truth
    doubtful = np.argsort(-found.doubt)[: len(truth) // 20]
    scores = f1(truth, found.classes, S), f1(truth, found.classes, V)
    return *scores, 100 * wrong[doubtful].sum() / wrong.sum(), learner.panel_errors().sum() / wrong.sum()


def report_cohort(name):
    cohort = Cohort.of(measured_records(*COHORTS[name]))
    truth = cohort.truth()
    runs = np.array([[figures(learner, truth) for learner in cohort.review(STAGES, seed)] for seed in SEEDS])
    print(
        f"\n{name}: answers a record | F1 of S | F1 of V | errors in the most doubtful 5 % | expected / made"
    )
    for stage in SHOWN:
        *shares, ratio = runs[:, STAGES.index(stage)].T
        print(f"{stage:2} | {' | '.join(map(spread, shares))} | {spread(ratio, '.2f')}")
    if name in EARLIER:
        first = [
            next((n for n, each in zip(STAGES, run, strict=True) if (each[:2] >= EARLIER[name]).all()), None)
            for run in runs
        ]
        mean = next(
            (
                n
                for n, each in zip(STAGES, runs.mean(axis=0), strict=True)
                if (each[:2] >= EARLIER[name]).all()
            ),
            None,
        )
        print(f"answers a record to reach {EARLIER[name]}: {mean} on the mean curve; by seed {first}")
    at_random = []
    for seed in SEEDS:
        [learner] = cohort.review([0], seed)
        cases = np.random.default_rng(seed).choice(len(truth), 12 * len(cohort.beats.sizes), replace=False)
        learner.answer(cases, truth[cases])
        at_random.append(figures(learner, truth)[:2])
    print("12 at random |", " | ".join(map(spread, np.array(at_random).T)))


def report_blocks():
    """Whole records, and the same cut into strips of 12 beats, most of which then get no answer."""
    cohort = Cohort.of(
        measured_records(
            "mitdb", ["102", "107", "109", "111", "118", "124", "207", "212", "214", "217", "231"]
        )
    )
    truth, sizes = cohort.truth(BLOCKS), cohort.beats.sizes
    strips = np.concatenate([np.diff([*range(0, size, 12), size]) for size in sizes])
    print("\nLeft, right bundle branch block and paced: F1 after 60 answers in all")
    for title, beats in (("records", cohort.beats), ("strips", replace(cohort.beats, sizes=strips))):
        scores = []
        for seed in SEEDS:
            found = answered(ActiveLearner(beat_task(beats, class_tree(BLOCKS)), seed), truth, 60)
            scores.append(
                [
                    200 * np.sum((found == c) & (truth == c)) / np.sum([found == c, truth == c])
                    for c in range(3)
                ]
            )
        print(f"{len(beats.sizes):,} {title} |", " | ".join(map(spread, np.array(scores).T)))


def report_tables():
    print("\nTables: % wrong after 60 answers | at random | expected / made")
    for load in (datasets.load_breast_cancer, datasets.load_digits):
        points, truth = load(return_X_y=True)
        points = ((points - points.mean(axis=0)) / (points.std(axis=0) + 1e-9)).astype(np.float32)
        task, rows = table_task(len(truth), truth.max() + 1, points.__getitem__), []
        for seed in SEEDS:
            asking, other = ActiveLearner(task, seed), ActiveLearner(task, seed)
            wrong, cases = (
                answered(asking, truth, 60) != truth,
                np.random.default_rng(seed).permutation(len(truth))[:60],
            )
            other.answer(cases, truth[cases])
            rows.append(
                [
                    100 * wrong.mean(),
                    100 * np.mean(answered(other, truth, 0) != truth),
                    asking.panel_errors().sum() / wrong.sum(),
                ]
            )
        print(load.__name__.removeprefix("load_"), "|", " | ".join(map(spread, np.array(rows).T)))


def answered(learner, truth, count):
    for _ in range(count):
        case = np.array([learner.ask()])
        learner.answer(case, truth[case])
    return learner.suggest(np.arange(len(truth))).classes


if __name__ == "__main__":
    report_cohort("svdb-b")
    report_cohort("DS2")
    report_blocks()
    report_tables()
