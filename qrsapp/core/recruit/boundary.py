"""Boundary: the cases from which several unlike classifiers learn the labelled pool best.

The set is grown greedily, a batch at a time, and then improved by exchanges: add a batch more, drop as many.
Each batch draws fresh candidates and validation cases from where the learners are wrong or unsure. The loss
is a sigmoid of each validation case's margin, so a wrong label costs no more than any other error. It is
steepened as the search goes on, from a smooth guide to nearly the count of errors.

Three learners score every change, so that the set suits no one of them alone: the kernel classifier, a
strongly regularised one that behaves as a support vector machine or a logistic regression does at its
defaults, and a nearest-neighbour vote. Where the kernel has a general term, the kernel classifier is also
scored by that term alone, as it would class a patient whom it has never seen.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.kernel import NOISE, GaussianProcess, Kernel, chunks, gamma_for, squared_distances
from qrsapp.core.progress import Progress
from qrsapp.core.recruit import coverage
from qrsapp.core.recruit.balanced import fill_evenly
from qrsapp.core.recruit.geometry import draw, sample
from qrsapp.core.recruit.request import Recruitment, Request, Roster
from qrsapp.core.recruit.swaps import (
    KernelOptions,
    NeighbourOptions,
    Options,
    Validation,
    best_options,
    votes,
)
from qrsapp.core.recruit.tailored import tailor

_POOL = 30_000  # labelled cases looked at; common classes are thinned first
_CLASSES = 100  # with more, or with one, there is no search
_TYPICAL = ((100, 200, 500), (0, 0.16, 0.35))  # the share of typical cases in sets of these sizes
_NEIGHBOURS = 5
_CANDIDATES = 400
_VALIDATION_CASES = 3_500
_RARITY = 0.18  # an error weighs its class's size to the power of minus this
_STEEPNESS = (4.0, 7.0, 15.0)  # at the start, when the set is full, after the last exchange
_EXCHANGES = 30
_REVIEW = 5  # batches between looks at the whole pool
_SEARCHED = 2_000  # places filled by search; a larger set gets the rest by class, at random
_FOCUS = 6.0  # how fast a case's priority falls as its margin grows
_SUSPECT = (-0.7, 5.0)  # the margin below which a label is doubted, and how fast its priority then falls
_BUDGET = 1_000_000  # exchanges times the square of the size of the set, which bounds their cost
_SMOOTH = (0.3, 0.5)  # the regularised learner's gamma, times the pool's total variance, and its noise
_OWN_WEIGHT = 4.0  # of the kernel classifier's loss, where the other two learners' weigh 1
_NEW_PATIENT_WEIGHT = 1.0  # of its loss by the general term alone


def choose(request: Request) -> Recruitment:
    """Search for up to 2,000 cases, and fill any places left evenly by class."""
    if request.estimator is not None:
        start = choose(replace(request, estimator=None, progress=request.progress.part(0, 0.3)))
        return tailor(start.rows, replace(request, progress=request.progress.part(0.3, 1)))
    roster = Roster(request)
    classes = np.count_nonzero(np.bincount(request.labels + 1)[1:])
    if 1 < classes <= min(_CLASSES, roster.room) and len(roster.rows) < _SEARCHED:
        size = min(int(np.sum(request.labels[request.pinned] >= 0)) + roster.room, _SEARCHED)
        search = _Search(request, size)
        exchanges = min(_EXCHANGES, _BUDGET // size**2)
        grown = size / (size + 25 * exchanges)
        if search.grow(size, request.progress.part(0, grown)):
            search.exchange(exchanges, request.progress.part(grown, 1))
        roster.fill(search.rows[search.chosen])
    if roster.room:
        fill_evenly(roster, request)
    return roster.result()


class _Search:
    """A learning set under construction, as positions in `rows`, the labelled cases in order of class."""

    def __init__(self, request: Request, size: int) -> None:
        self._rng = np.random.default_rng(request.seed)
        labels = request.labels
        pinned = request.pinned[labels[request.pinned] >= 0]
        sizes = np.maximum(np.bincount(labels + 1)[1:], 1)
        priority = np.append(1 / sizes, 0)[labels]
        rows = np.union1d(draw(priority, _POOL, self._rng)[0], pinned)
        order = np.argsort(labels[rows], kind="stable")
        self.rows, self._labels = rows[order], labels[rows[order]]
        self._points = request.points[self.rows]
        scale = request.points[:: len(labels) // 20_000 + 1]
        self._gamma = gamma_for(scale)
        self._kernels = (
            (Kernel.for_pool(scale, request.general), NOISE),
            (Kernel.radial(scale.shape[1], _SMOOTH[0] * self._gamma), _SMOOTH[1]),
        )
        self._hot = np.eye(len(sizes), dtype=np.float32)
        stands_for = sizes / np.maximum(np.bincount(self._labels, minlength=len(sizes)), 1)
        self._weights = (stands_for * sizes**-_RARITY)[self._labels].astype(np.float32)
        fixed = np.argsort(order)[np.searchsorted(rows, pinned)]
        if (typical := int(np.interp(size, *_TYPICAL) * (size - len(fixed) - len(sizes)))) > 0:
            fixed = np.concatenate([fixed, self._typical(request, fixed, typical)])
        self._fixed = len(fixed)
        missing = np.setdiff1d(self._labels, self._labels[fixed])
        firsts = [self._rng.choice(np.flatnonzero(self._labels == code)) for code in missing]
        self.chosen: Ints = np.concatenate([fixed, np.array(firsts, np.intp)])
        self._models = self._fit(request.progress.quiet())
        self._batches = 0
        self._priority: Floats = self._weights

    def grow(self, size: int, progress: Progress) -> bool:
        """Add cases until the set has this size. False if the pool runs out first."""
        while (have := len(self.chosen)) < size:
            progress.report((have / size) ** 2)
            steepness = np.interp(have, (0, size), _STEEPNESS[:2])
            batch = min(size - have, max(2, min(have // 4, 16), have // 8))
            if not self._add(batch, steepness, progress.quiet()):
                return False
        return True

    def exchange(self, rounds: int, progress: Progress) -> None:
        """Add a batch and drop as many, `rounds` times, with ever smaller batches."""
        size = len(self.chosen)
        for done in range(rounds):
            progress.report(done / rounds)
            steepness = np.interp(done + 1, (0, rounds), _STEEPNESS[1:])
            batch = max(2, round(min(size // 3, 25 + size // 20) * (1 - 0.8 * done / rounds)))
            self._add(batch, steepness, progress.quiet())
            self._drop(len(self.chosen) - size, steepness, progress.quiet())

    def _typical(self, request: Request, pinned: Ints, count: int) -> Ints:
        """What coverage would add, less the cases whose label at most one near neighbour shares."""
        wish = replace(request, points=self._points, count=len(pinned) + count, pinned=pinned)
        typical = coverage.choose(replace(wish, progress=request.progress.quiet())).rows[len(pinned) :]
        others = np.setdiff1d(sample(len(self.rows), 20_000, self._rng), typical)
        if len(others) <= _NEIGHBOURS:
            return typical
        points, supported = self._points[others], np.empty(len(typical), bool)
        for part in chunks(len(typical), len(others), request.progress.quiet()):
            squared = squared_distances(self._points[typical[part]], points, self._gamma)
            neighbours = others[np.argpartition(squared, _NEIGHBOURS)[:, :_NEIGHBOURS]]
            supported[part] = (self._labels[neighbours] == self._labels[typical[part], None]).sum(axis=1) > 1
        return typical[supported]

    def _free(self) -> Ints:
        """The positions in the set that may be dropped: not pinned, typical or a class's weightiest case."""
        own = self._hot[self._labels[self.chosen]] > 0
        weightiest = np.where(own, self._models[0].weights, -np.inf).argmax(axis=0)
        return np.setdiff1d(np.arange(self._fixed, len(self.chosen)), weightiest)

    def _fit(self, progress: Progress) -> list[GaussianProcess]:
        models = [GaussianProcess(self._points.shape[1], len(self._hot), *each) for each in self._kernels]
        for model in models:
            model.add(self._points[self.chosen], self._hot[self._labels[self.chosen]], progress=progress)
        return models

    def _learners(self, progress: Progress) -> Iterator[tuple[float, GaussianProcess, Kernel]]:
        """The weight of each kernel learner's loss, its model, and the kernel that it sees cases through."""
        own, smooth = self._models
        learners = [(_OWN_WEIGHT, own, own.kernel), (1.0, smooth, smooth.kernel)]
        if len(own.kernel.shares) > 1:
            learners.append((_NEW_PATIENT_WEIGHT, own, own.kernel.general))
        for learner in learners:
            progress.check()
            yield learner

    def _validation(self, steepness: float) -> Validation:
        """A fresh sample each time, so that luck with the last one is not kept."""
        rows, stands_for = draw(self._priority, _VALIDATION_CASES, self._rng)
        weights = self._weights[rows] * stands_for
        return Validation(self._points[rows], self._labels[rows], weights, float(steepness))

    def _review(self, progress: Progress) -> None:
        """Give priority to the cases near a boundary. Those far on the wrong side may be mislabelled."""
        everyone, margins = np.arange(len(self.rows)), []
        for _, model, kernel in self._learners(progress):
            means = kernel.weighted_sum(self._points, model.points, model.weights, progress).T.copy()
            own = means[self._labels, everyone]
            means[self._labels, everyone] = -1
            margins.append(np.clip(own - means.max(axis=0), -2, 2))
        trust = np.exp(_SUSPECT[1] * np.minimum(margins[0] - _SUSPECT[0], 0))
        self._priority = self._weights * trust / (1 + np.exp(_FOCUS * np.min(margins, axis=0)))

    def _add(self, count: int, steepness: float, progress: Progress) -> bool:
        if self._batches % _REVIEW == 0 or len(self.chosen) < 30:
            self._review(progress)
        self._batches += 1
        priority = self._priority.copy()
        priority[self.chosen] = 0
        candidates = draw(priority, max(_CANDIDATES, 3 * count), self._rng)[0]
        places = self._points[np.concatenate([self.chosen, candidates])] + 0
        firsts = np.unique(places.view(f"V{places[0].nbytes}"), return_index=True)[1] - len(self.chosen)
        candidates = candidates[firsts[firsts >= 0]]  # each differs from the set and from the others
        if not len(candidates):
            return False
        points, labels = self._points[candidates], self._labels[candidates]
        validation = self._validation(steepness)
        cast, offered = (
            votes(each, validation.points, self._gamma) for each in (self._points[self.chosen], points)
        )
        learners: list[tuple[float, Options]] = [
            (weight, KernelOptions.adding(model, kernel, points, self._hot[labels], validation))
            for weight, model, kernel in self._learners(progress)
        ]
        learners.append((1.0, NeighbourOptions(cast, self._labels[self.chosen], offered, labels, validation)))
        best = best_options(learners, len(points), count, progress)
        for model in self._models:
            model.add(points[best], self._hot[labels[best]])
        self.chosen = np.concatenate([self.chosen, candidates[best]])
        return True

    def _drop(self, count: int, steepness: float, progress: Progress) -> None:
        free, labels, validation = self._free(), self._labels[self.chosen], self._validation(steepness)
        cast = votes(self._points[self.chosen], validation.points, self._gamma)
        learners: list[tuple[float, Options]] = [
            (weight, KernelOptions.dropping(model, kernel, free, validation))
            for weight, model, kernel in self._learners(progress)
        ]
        learners.append((1.0, NeighbourOptions(cast, labels, -cast[free], labels[free], validation)))
        gone = best_options(learners, len(free), count, progress)
        self.chosen = np.delete(self.chosen, free[gone])
        self._models = self._fit(progress)
