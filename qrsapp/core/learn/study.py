"""Studies: methods × sizes × seeds, each run a recruitment, a training and a test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.classifiers import CLASSIFIERS, train_classifier
from qrsapp.core.learn.scores import Scores
from qrsapp.core.parallel import in_parallel
from qrsapp.core.progress import Progress
from qrsapp.core.recruit import METHODS, run_recruitment
from qrsapp.core.space.cases import thin

REFERENCE = "random"
REFERENCE_SIZES = (500, 1_000, 2_000, 5_000, 10_000)
SCALE_CASES = 20_000


@dataclass(frozen=True)
class Plan:
    methods: tuple[str, ...] = ("random", "coverage", "boundary")
    sizes: tuple[int, ...] = (50, 100, 200, 500)
    seeds: int = 3
    spaces: tuple[str, ...] = ("full",)
    classifier: str = "kernel"
    split: str = "patients"
    reference: bool = True  # carry the random curve on to large sets, to say what the others are worth

    def __post_init__(self) -> None:
        if not (self.methods and self.sizes) or self.seeds < 1 or min(self.sizes) < 1:
            raise InputError("A study needs at least one method, one size above 0 and one seed.")
        choose("classifier", self.classifier, CLASSIFIERS)
        for method in self.methods:
            choose("method", method, METHODS)

    @property
    def is_experiment(self) -> bool:
        """The paper's experiment is the study that compares spaces; its result is tables, not curves."""
        return len(self.spaces) > 1

    @staticmethod
    def parse_sizes(text: str) -> tuple[int, ...]:
        """Sizes as they are typed: "50, 200, 1000"."""
        words = text.replace(",", " ").replace(";", " ").split()
        for word in words:
            if not word.isdecimal() or word.startswith("0"):
                raise InputError(f"“{word}” is not a size. Write whole numbers such as 50, 200, 1000.")
        return tuple(map(int, words))

    def steps(self, pool: int) -> list[tuple[str, int, int]]:
        """Method, size and seed of each run in one space, ordered so that whole curves appear early."""
        points = set(product(self.sizes, self.methods))
        if self.reference:
            points |= {(size, REFERENCE) for size in (*self.sizes, *REFERENCE_SIZES)}
        capped = sorted({(min(size, pool), method) for size, method in points})
        return [(method, size, seed) for seed in range(self.seeds) for size, method in capped]


@dataclass(frozen=True)
class Run:
    space: str
    method: str
    size: int
    seed: int
    recruited: int
    scores: dict[str, Scores]  # by test group


@dataclass(frozen=True)
class Trial:
    """A pool and its test groups, placed in one space."""

    space: str
    classes: tuple[str, ...]
    pool: Floats
    labels: Ints
    tests: dict[str, tuple[Floats, Ints]]


@dataclass(frozen=True)
class Curve:
    """Macro F1 against set size: the mean, lowest and highest over the seeds."""

    sizes: Ints
    mean: Floats
    low: Floats
    high: Floats


def run_study(plan: Plan, trial: Trial, keep: Callable[[Run], None], progress: Progress) -> None:
    """Hand each run to `keep` as it finishes."""
    steps = plan.steps(len(trial.pool))
    with in_parallel(_run, [(trial, plan.classifier, *step) for step in steps], progress) as runs:
        for done, run in enumerate(runs, 1):
            keep(run)
            progress.report(done / len(steps), f"Run {done} of {len(steps)}")


def _run(trial: Trial, kind: str, method: str, size: int, seed: int, progress: Progress) -> Run:
    progress.check()
    rows = run_recruitment(
        trial.pool, size, method=method, labels=trial.labels, seed=seed, progress=progress
    ).rows
    scale = trial.pool[thin(np.arange(len(trial.pool)), SCALE_CASES)]
    model = train_classifier(
        kind, trial.pool[rows], trial.labels[rows], pool=scale, seed=seed, progress=progress
    )
    scores = {
        group: Scores.compare(trial.classes, truth, model.predict(X, progress) if len(X) else truth)
        for group, (X, truth) in trial.tests.items()
    }
    return Run(trial.space, method, size, seed, len(rows), scores)


def learning_curves(runs: Sequence[Run], group: str) -> dict[str, Curve]:
    """A curve for each method, unless the group has no test cases."""
    found: dict[str, dict[int, list[float]]] = {}
    for run in sorted(runs, key=lambda run: (list(METHODS).index(run.method), run.size)):
        if run.scores[group].tested.any():
            found.setdefault(run.method, {}).setdefault(run.size, []).append(run.scores[group].macro_f1)

    def curve(points: dict[int, list[float]]) -> Curve:
        mean, low, high = np.array([(np.mean(f1), min(f1), max(f1)) for f1 in points.values()]).T
        return Curve(np.array(list(points)), mean, low, high)

    return {method: curve(points) for method, points in found.items()}


def curve_rows(runs: Sequence[Run], group: str) -> list[list[str]]:
    """The curves as text, a row a size, under a row of headings."""
    curves = learning_curves(runs, group)
    cells = {
        (method, size): f"{curve.mean[at]:.1f} ({curve.low[at]:.1f}–{curve.high[at]:.1f})"
        for method, curve in curves.items()
        for at, size in enumerate(curve.sizes.tolist())
    }
    sizes = sorted({size for _, size in cells})
    return [
        ["Macro F1 %, by size", *curves],
        *([f"{n:,}", *(cells.get((m, n), "") for m in curves)] for n in sizes),
    ]


def verdicts(runs: Sequence[Run], group: str, noun: str) -> list[str]:
    """For each method, in words, how many random cases a set of up to about 200 is worth."""
    curves = learning_curves(runs, group)
    reference = curves.pop(REFERENCE, None)
    if reference is None:
        return []
    lines = []
    for method, curve in curves.items():
        at = np.abs(np.log(curve.sizes / 200)).argmin()
        at = np.argmax(curve.mean >= curve.mean[at])  # a smaller set may do as well
        reads = "reads the pool’s labels" if METHODS[method].reads_labels else "reads no labels"
        worth = _worth(reference, curve.mean[at])
        lines.append(
            f"{METHODS[method].title} ({reads}): these {curve.sizes[at]:,} {noun} {worth} random ones "
            f"(macro F1 {curve.mean[at]:.1f})."
        )
    return lines


def _worth(reference: Curve, f1: float) -> str:
    """Where the random curve first reaches `f1`, interpolating in the logarithm of the size."""
    reached = np.flatnonzero(reference.mean >= f1)
    if not len(reached):
        return f"do better than {reference.sizes[-1]:,}"
    if reached[0] == 0:
        return f"do no better than {reference.sizes[0]:,}"
    between = slice(reached[0] - 1, reached[0] + 1)
    size = np.exp(np.interp(f1, reference.mean[between], np.log(reference.sizes[between])))
    return f"match about {float(f'{size:.2g}'):,.0f}"
