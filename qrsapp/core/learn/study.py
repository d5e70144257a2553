"""Studies: methods × sizes × seeds × folds, each run a recruitment, a training and a test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.classifiers import train_classifier
from qrsapp.core.learn.scores import Scores
from qrsapp.core.learn.splits import FOLDS
from qrsapp.core.parallel import in_parallel
from qrsapp.core.progress import Progress
from qrsapp.core.recruit import METHODS, run_recruitment
from qrsapp.core.space.cases import thin

REFERENCE = "random"
REFERENCE_SIZES = (500, 1_000, 2_000, 5_000, 10_000)
SCALE_CASES = 20_000


@dataclass(frozen=True)
class Plan:
    """What a study tries."""

    methods: tuple[str, ...] = ("random", "coverage", "boundary")
    sizes: tuple[int, ...] = (50, 100, 200, 500)
    seeds: int = 1
    spaces: tuple[str, ...] = ("full",)
    classifier: str | Any = "kernel"  # one of `CLASSIFIERS`, or any scikit-learn classifier
    split: str = "patients"
    reference: bool = True  # carry the random curve on to large sets, to say what the others are worth
    folds: int = FOLDS  # of patients, for the split "patients"; 1 tests on that split alone
    test: tuple[str, ...] = ()  # the records or patients to test on, in place of a drawn split
    is_experiment: bool = False  # whether this is the paper's experiment, whose result is its two tables

    def __post_init__(self) -> None:
        if not (self.methods and self.sizes and self.spaces) or min(self.seeds, self.folds, *self.sizes) < 1:
            raise InputError("A study needs at least one method, one size above 0, one seed and one fold.")
        for method in self.methods:
            choose("method", method, METHODS)

    @staticmethod
    def parse_sizes(text: str) -> tuple[int, ...]:
        """Sizes as they are typed: "50, 200, 1000"."""
        words = text.replace(",", " ").replace(";", " ").split()
        for word in words:
            if not word.isdecimal() or word.startswith("0"):
                raise InputError(f"“{word}” is not a size. Write whole numbers such as 50, 200, 1000.")
        return tuple(map(int, words))

    def steps(self, pool: int) -> list[tuple[str, int, int]]:
        """Method, size and seed of each run of one fold, ordered so that whole curves appear early."""
        points = set(product(self.sizes, self.methods))
        if self.reference:
            points |= {(size, REFERENCE) for size in (*self.sizes, *REFERENCE_SIZES)}
        capped = sorted({(min(size, pool), method) for size, method in points})
        return [(method, size, seed) for seed in range(self.seeds) for size, method in capped]


@dataclass(frozen=True)
class Run:
    """One recruitment, training and test."""

    space: str
    method: str
    size: int
    seed: int
    recruited: int
    scores: dict[str, Scores]  # by test group
    fold: int = 0


@dataclass(frozen=True)
class Trial:
    """One fold's pool and test groups, placed in one space."""

    space: str
    fold: int
    classes: tuple[str, ...]
    general: Floats | None
    pool: Floats
    labels: Ints
    tests: dict[str, tuple[Floats, Ints, Ints]]  # by group: points, true classes and patients


def run_trial(
    trial: Trial,
    classifier: str | Any,
    steps: Sequence[tuple[str, int, int]],
    keep: Callable[[Run], None],
    progress: Progress,
) -> None:
    """Hand the run of each of `Plan.steps` to `keep` as it finishes."""
    with in_parallel(_run, [(trial, classifier, *step) for step in steps], progress) as runs:
        for done, run in enumerate(runs, 1):
            keep(run)
            progress.report(done / len(steps))


def _run(trial: Trial, kind: str | Any, method: str, size: int, seed: int, progress: Progress) -> Run:
    progress.check()
    pool, general = trial.pool, trial.general
    rows = run_recruitment(
        pool, size, method=method, labels=trial.labels, seed=seed, general=general, progress=progress
    ).rows
    scale = pool[thin(np.arange(len(pool)), SCALE_CASES)]
    model = train_classifier(
        kind, pool[rows], trial.labels[rows], pool=scale, general=general, seed=seed, progress=progress
    )
    scores = {
        group: Scores.compare(trial.classes, truth, model.predict(X, progress), patient)
        for group, (X, truth, patient) in trial.tests.items()
    }
    return Run(trial.space, method, size, seed, len(rows), scores, trial.fold)
