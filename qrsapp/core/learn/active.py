"""Active learning over groups of cases: which case to ask about, and what the answers say of the rest.

A class is reached through a tree of decisions, each made by a `Propagation` in a space of its own. Questions
and expected errors come from a weighted sample of the cases, the *panel*, so the time that an answer takes
does not grow with the cohort. Everything depends only on the answers and skips in force, not on their order.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.learn.propagation import Posterior, Propagation, Tuning, softmax
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.recruit.geometry import draw

_PANEL = 40_000  # cases in all
_PANEL_PER_ROOT = 16  # a group of n cases has up to this times the root of n in the panel
_BLOCK = 4_096  # cases whose coordinates are held at once
_SHORTLIST, _DRAWN = 3, 2  # the groups searched for a question: the most unsettled, and some more at random
_CANDIDATES, _REFERENCES = (
    48,
    192,
)  # in each group searched: cases that may be asked, and cases they may settle
_LEAST_DOUBT = 0.003  # keeps a large cluster that the first guess is sure of from going unasked
_RARITY_POWER = 0.4  # raises that doubt in a rare class, whose scores such a cluster would spoil most


@dataclass(frozen=True)
class Decision:
    """One node of the tree."""

    branch_of: Ints  # for each leaf, the branch that leads to it, or -1 if it lies elsewhere in the tree
    tuning: Tuning


class Evidence(NamedTuple):
    """What is known about the reliability of some suggestions. Each has one value a case."""

    cases: Ints
    classes: Ints  # the likeliest
    doubt: Floats  # one less the probability of that class
    first_doubt: Floats  # one less the first guess's probability of it
    variance: Floats  # near 0 beside an answer, 1 far from all
    group_doubt: Floats  # the mean doubt in the case's group
    group_answers: Floats  # how many of the group's cases are answered
    group_surprise: Floats  # the share of those answers that the first guess had wrong


@dataclass(frozen=True)
class Task:
    """What there is to label. Cases are in order of group. A class has one leaf of the tree, or several."""

    sizes: Ints  # the number of cases in each group
    class_of: Ints  # by leaf
    decisions: Sequence[Decision]
    guess: Callable[[Ints], Floats]  # (leaf, case) for some cases: the first guess
    place: Callable[[Ints], Sequence[Floats]]  # (case, dimension) for some cases, for each decision
    calibrate: Callable[[Evidence], Floats] = lambda evidence: evidence.doubt


def table_task(
    count: int, classes: int, place: Callable[[Ints], Floats], guess: Callable[[Ints], Floats] | None = None
) -> Task:
    """Cases of any kind in one space.

    `place` and `guess` are as in a `Task`; by default all classes are alike.
    """
    tuning = Tuning(
        amplitudes=np.array([0.02, 0.45, 0.45, 0.08]),
        noise=np.full(classes, 0.08),
        trust=1.0,
        floor=0.01,
        gap=9.0,
        caution=0.7,
        adaptation=1.0,
        shared=0.0,
        self_scaling=True,
        room=512,
    )

    def even(cases: Ints) -> Floats:
        return np.full((classes, len(cases)), 1 / classes, np.float32)

    def calibrate(evidence: Evidence) -> Floats:
        """One answer says nothing of how the classes differ, so the first few leave the first doubt."""
        kept = np.maximum(evidence.group_answers, 1) ** -2
        doubt: Floats = evidence.doubt + kept * np.maximum(evidence.first_doubt - evidence.doubt, 0)
        return doubt

    leaves = np.arange(classes)
    decisions = [Decision(leaves, tuning)]
    return Task(np.array([count]), leaves, decisions, guess or even, lambda cases: [place(cases)], calibrate)


class Suggestions(NamedTuple):
    """For some cases. An answered case has its answer, and no doubt."""

    classes: Ints
    doubt: Floats  # the chance that the class is wrong
    chances: Floats  # (case, class)


class ActiveLearner:
    """Asks about the case whose answer is worth most, and suggests a class for all others.

    `answers` has a class for each case, or -1. It reads no other label.
    """

    def __init__(self, task: Task, seed: int = 0, progress: Progress = SILENT) -> None:
        self.task, self._seed = task, seed
        self._bounds = np.append(0, np.cumsum(task.sizes))
        self.answers: Ints = np.full(self._bounds[-1], -1, np.int16)
        self.skipped: Mask = np.zeros(len(self.answers), bool)
        self._class_sums = np.eye(task.class_of.max() + 1, dtype=np.float32)[task.class_of].T
        self._answered, self._surprised = np.zeros((2, len(task.sizes)), np.float32)
        self.panel, self._stands_for = self._draw_panel(progress)
        self._edges = np.searchsorted(self.panel, self._bounds)
        self._group = self.group_of(self.panel)
        self._guess = task.guess(self.panel)
        widths = (points.shape[1] for points in task.place(self.panel[:1]))
        self._points: list[Floats] = [np.empty((len(self.panel), width), np.float32) for width in widths]
        for part in _blocks(len(self.panel), progress):
            for points, placed in zip(self._points, task.place(self.panel[part]), strict=True):
                points[part] = placed
        self._models = [
            Propagation(decision.tuning, points, self._variances(points))
            for decision, points in zip(task.decisions, self._points, strict=True)
        ]
        self._posteriors = self._posterior(-1, self._points, self._guess)
        self._errors: Floats | None = None  # `panel_errors`, until the next answer
        self._conclude()

    def group_of(self, cases: Ints) -> Ints:
        """The group of each case."""
        return np.searchsorted(self._bounds, cases, "right") - 1

    def answer(self, cases: Ints, classes: Ints, progress: Progress = SILENT) -> None:
        """Learn the classes of some cases, in place of any earlier answers. -1 withdraws an answer."""
        self.answers[cases] = classes
        groups = np.unique(self.group_of(cases)).tolist()
        for number, group in enumerate(groups):
            progress.report(number / len(groups))
            self._learn(group)
        for model in self._models:
            model.solve()
        self._conclude()

    def ask(self) -> int | None:
        """The case whose answer most reduces the variance of those in doubt, or None when none is left."""
        rng = np.random.default_rng([int(self._answered.sum()), self._seed])
        askable = (self.answers[self.panel] < 0) & ~self.skipped[self.panel]
        if not askable.any():
            left = np.flatnonzero((self.answers < 0) & ~self.skipped)
            return int(rng.choice(left)) if len(left) else None
        unsettled = self._by_group(
            askable * self._weight * (self._doubt + self._least) * (self._variance + 1e-3)
        )
        unsettled /= np.sqrt(1 + self._answered)
        shortlist = np.union1d(np.argsort(-unsettled)[:_SHORTLIST], draw(unsettled**2, _DRAWN, rng)[0])
        everywhere = self._shared_doubt(rng)
        offers = [self._best_in(group, askable, everywhere, rng) for group in shortlist if unsettled[group]]
        return int(self.panel[max(offers)[1]])

    def panel_errors(self) -> Floats:
        """The errors to be expected among the cases that each one of the `panel` stands for."""
        if self._errors is None:
            evidence = self._evidence(self.panel, self._chances, self._guess, self._variance)
            unfinished = (self._answered < self.task.sizes)[self._group]
            self._errors = self._weight * self.task.calibrate(evidence) * unfinished
        return self._errors

    def suggest(self, cases: Ints, progress: Progress = SILENT) -> Suggestions:
        """The likeliest class of some cases, which are in rising order."""
        classes, doubt = self.answers[cases], np.zeros(len(cases), np.float32)
        chances = np.zeros((len(cases), len(self._class_sums)), np.float32)
        for block in _blocks(len(cases), progress):
            groups = self.group_of(cases[block])
            points, guess = self.task.place(cases[block]), self.task.guess(cases[block])
            fitted = np.where(self._answered[groups] > 0, groups, -1)
            found, variance = np.empty_like(chances[block].T), np.empty_like(doubt[block])
            for start, stop in pairwise([0, *np.flatnonzero(np.diff(fitted)) + 1, len(groups)]):
                part = slice(start, stop)
                posteriors = self._posterior(fitted[start], [each[part] for each in points], guess[:, part])
                found[:, part], _, variance[part] = self._combine(posteriors)
            doubt[block] = self.task.calibrate(self._evidence(cases[block], found, guess, variance))
            chances[block] = found.T
        known = classes >= 0
        chances[known], doubt[known] = np.eye(chances.shape[1])[classes[known]], 0
        return Suggestions(chances.argmax(axis=1), doubt, chances)

    def _draw_panel(self, progress: Progress) -> tuple[Ints, Floats]:
        """Cases that the first guess doubts are drawn more often, and stand for fewer."""
        sizes, rng = self.task.sizes, np.random.default_rng(self._seed)
        wanted = np.minimum(sizes, _PANEL_PER_ROOT * np.sqrt(sizes))
        wanted = np.ceil(np.maximum(wanted * min(_PANEL / wanted.sum(), 1), 16)).astype(int)
        cases = np.arange(len(self.answers))
        first = [1 - self.task.guess(cases[part]).max(axis=0) for part in _blocks(len(cases), progress)]
        priority, weights = np.sqrt(np.concatenate(first).clip(0) + 0.005), np.ones(len(cases), np.float32)
        for group in np.flatnonzero(sizes > wanted):
            start, stop = self._bounds[group : group + 2]
            drawn, stands_for = draw(priority[start:stop], wanted[group], rng)
            weights[start:stop] = 0
            weights[start + drawn] = stands_for
        return np.flatnonzero(weights), weights[weights > 0]

    def _variances(self, points: Floats) -> Floats:
        """The total variance of each group."""
        share = self._stands_for / self._by_group(self._stands_for)[self._group]
        squares = self._by_group(share * np.einsum("ij,ij->i", points, points))
        means = np.array([self._by_group(share * column) for column in points.T])
        variances: Floats = np.maximum(squares - np.square(means).sum(axis=0), 0)
        return variances

    def _by_group(self, values: Floats) -> Floats:
        return np.bincount(self._group, values, len(self.task.sizes)).astype(np.float64)

    def _learn(self, group: int) -> None:
        start, stop = self._bounds[group : group + 2]
        cases = start + np.flatnonzero(self.answers[start:stop] >= 0)
        answers, guess = self.answers[cases], self.task.guess(cases)
        # Where a class has several leaves, the answer is taken for the one that the first guess favours.
        leaves = np.where(self.task.class_of[:, None] == answers, guess, -1).argmax(axis=0)
        places = self.task.place(cases) if len(cases) else [points[:0] for points in self._points]
        for decision, model, points in zip(self.task.decisions, self._models, places, strict=True):
            branches = decision.branch_of[leaves]
            own = branches >= 0
            model.learn(group, points[own], branch_guess(decision.branch_of, guess[:, own]), branches[own])
        self._answered[group] = len(cases)
        self._surprised[group] = np.count_nonzero((self._class_sums @ guess).argmax(axis=0) != answers)
        part = slice(*self._edges[group : group + 2])
        fresh = self._posterior(group, [points[part] for points in self._points], self._guess[:, part])
        for old, new in zip(self._posteriors, fresh, strict=True):
            old.mean[:, part], old.features[part], old.variance[part] = new

    def _posterior(self, group: int, points: Sequence[Floats], guess: Floats) -> list[Posterior]:
        return [
            model.posterior(group, each, branch_guess(decision.branch_of, guess))
            for decision, model, each in zip(self.task.decisions, self._models, points, strict=True)
        ]

    def _combine(self, posteriors: Sequence[Posterior]) -> tuple[Floats, list[Floats], Floats]:
        """The chances (class, case), the doubt that is due to each decision, and the mean variance."""
        leaves = np.ones((len(self.task.class_of), len(posteriors[0].variance)), np.float32)
        doubts = []
        for decision, model, posterior in zip(self.task.decisions, self._models, posteriors, strict=True):
            chances, below = softmax(model.log_odds(posterior)), np.flatnonzero(decision.branch_of >= 0)
            doubts.append(leaves[below[0]] * (1 - chances.max(axis=0)))
            for leaf in below:
                leaves[leaf] *= chances[decision.branch_of[leaf]]
        variance = np.mean([posterior.variance for posterior in posteriors], axis=0)
        return self._class_sums @ leaves, doubts, variance

    def _conclude(self) -> None:
        self._errors = None
        self._chances, self._doubts, self._variance = self._combine(self._posteriors)
        self._doubt = 1 - self._chances.max(axis=0)
        shares = self._chances @ self._stands_for / len(self.answers)
        self._least = _LEAST_DOUBT * (shares + 0.02) ** -_RARITY_POWER @ self._chances
        self._weight = self._stands_for - (self.answers[self.panel] >= 0)
        self._group_doubt = self._by_group(self._stands_for * self._doubt) / np.maximum(self.task.sizes, 1)

    def _evidence(self, cases: Ints, chances: Floats, guess: Floats, variance: Floats) -> Evidence:
        groups, classes = self.group_of(cases), chances.argmax(axis=0)
        best, first = (each[classes, np.arange(len(cases))] for each in (chances, self._class_sums @ guess))
        of_groups = self._group_doubt, self._answered, self._surprised / (self._answered + 2)
        return Evidence(
            cases,
            classes,
            (1 - best).clip(0),
            (1 - first).clip(0),
            variance,
            *(each.astype(np.float32)[groups] for each in of_groups),
        )

    def _shared_doubt(self, rng: np.random.Generator) -> list[Floats]:
        """For each decision, the second moment of the shared features over the cohort, weighted by doubt."""
        drawn, stands_for = draw(self._weight * (self._doubt + self._least), 4 * _REFERENCES, rng)
        moments: list[Floats] = []
        for posterior, doubt in zip(self._posteriors, self._doubts, strict=True):
            features = posterior.features[drawn]
            moments.append(features.T * (stands_for * self._weight[drawn] * doubt[drawn]) @ features)
        return moments

    def _best_in(
        self, group: int, askable: Mask, everywhere: Sequence[Floats], rng: np.random.Generator
    ) -> tuple[float, int]:
        """The gain of a group's best question, and its position in the panel."""
        start, stop = self._edges[group : group + 2]
        priority = self._weight[start:stop] * (self._doubt[start:stop] + self._least[start:stop])
        candidates = start + draw((priority + 1e-9) * askable[start:stop], _CANDIDATES, rng)[0]
        drawn, stands_for = draw(priority, _REFERENCES, rng)
        others, gains = start + drawn, np.zeros(len(candidates))
        for model, posterior, points, doubt, moment in zip(
            self._models, self._posteriors, self._points, self._doubts, everywhere, strict=True
        ):
            shared = posterior.features[candidates] @ model.shared_covariance
            covariance = model.covariance(group, points[candidates], points[others])
            covariance += shared @ posterior.features[others].T
            settled = covariance**2 @ (
                stands_for * self._weight[others] * (doubt[others] + self._least[others])
            )
            settled += np.einsum("ij,ij->i", shared @ moment, shared)
            variance = posterior.variance[candidates] + (shared * posterior.features[candidates]).sum(axis=1)
            gains += (
                settled * (doubt[candidates] + self._least[candidates]) / (variance + model.tuning.noise[0])
            )
        return float(gains.max()), int(candidates[gains.argmax()])


def branch_guess(branch_of: Ints, guess: Floats) -> Floats:
    """(branch, case): the first guess of a decision, given that it applies."""
    branches = np.arange(branch_of.max() + 1)[:, None] == branch_of
    sums: Floats = branches.astype(np.float32) @ guess + np.float32(1e-7)
    sums /= sums.sum(axis=0)
    return sums


def _blocks(count: int, progress: Progress) -> Iterator[slice]:
    for start in range(0, count, _BLOCK):
        progress.report(start / count)
        yield slice(start, start + _BLOCK)
