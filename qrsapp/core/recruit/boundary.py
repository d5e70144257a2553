"""Boundary: the cases from which the kernel classifier learns the labelled pool best.

The set starts with a few typical cases. It is grown greedily, a batch at a time, and then improved by
exchanges: learn a batch more, forget as many. Each batch draws fresh candidates and judges from where the
classifier is wrong or unsure. The loss is a sigmoid of each judge's lead, so a wrong label costs no more than
any other error, and it is steepened as the search goes on, from a smooth guide to nearly the count of errors.
"""

from dataclasses import replace

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.kernel import GaussianProcess, chunks, gamma_for, squared_distances
from qrsapp.core.progress import Progress
from qrsapp.core.recruit import coverage
from qrsapp.core.recruit.balanced import fill_evenly
from qrsapp.core.recruit.geometry import draw, sample
from qrsapp.core.recruit.request import Recruitment, Request, Roster
from qrsapp.core.recruit.swaps import Jury, best_to_forget, best_to_learn

_POOL = 120_000  # labelled cases looked at; common classes are thinned first
_CLASSES = 100  # with more, or with one, there is no search
_LEAN = 100  # a larger set can afford some typical cases, which also serve other classifiers
_NEIGHBOURS = 5
_CANDIDATES = 400
_JUDGES = 4_000
_RARITY = 0.25  # an error weighs its class's size to the power of minus this
_STEEPNESS = (4.0, 7.0, 15.0)  # at the start, when the set is full, after the last exchange
_EXCHANGES = 50
_REVIEW = 4  # batches between looks at the whole pool
_SEARCHED = 2_000  # places filled by search; a larger set gets the rest by class, at random
_FOCUS = 6.0  # how fast a case's priority falls as its lead grows
_SUSPECT = (-0.7, 5.0)  # the lead below which a label is doubted, and how fast its priority then falls
_BUDGET = 5_000  # exchanges times the size of the set, which bounds their cost


def choose(request: Request) -> Recruitment:
    roster = Roster(request)
    classes = np.count_nonzero(np.bincount(request.labels + 1)[1:])
    if 1 < classes <= min(_CLASSES, roster.room) and len(roster.rows) < _SEARCHED:
        size = min(int(np.sum(request.labels[request.pinned] >= 0)) + roster.room, _SEARCHED)
        search = _Search(request, size)
        exchanges = min(_EXCHANGES, _BUDGET // size) if size <= _SEARCHED // 2 else 0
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
        self._gamma = gamma_for(request.points[:: len(labels) // 20_000 + 1])
        self._hot = np.eye(len(sizes), dtype=np.float32)
        stands_for = sizes / np.maximum(np.bincount(self._labels, minlength=len(sizes)), 1)
        self._weights = (stands_for * sizes**-_RARITY)[self._labels].astype(np.float32)
        fixed = np.argsort(order)[np.searchsorted(rows, pinned)]
        if (typical := min((size - _LEAN - len(sizes)) // 2, (size - len(fixed)) // 3)) > 0:
            fixed = np.concatenate([fixed, self._typical(request, fixed, typical)])
        self._fixed = len(fixed)
        missing = np.setdiff1d(self._labels, self._labels[fixed])
        firsts = [self._rng.choice(np.flatnonzero(self._labels == code)) for code in missing]
        self.chosen: Ints = np.concatenate([fixed, np.array(firsts, np.intp)])
        self._model = self._fit(request.progress.quiet())
        self._batches = 0
        self._priority: Floats = self._weights

    def grow(self, size: int, progress: Progress) -> bool:
        """False if the pool runs out first."""
        while (have := len(self.chosen)) < size:
            progress.report((have / size) ** 2)
            steepness = np.interp(have, (0, size), _STEEPNESS[:2])
            batch = min(size - have, max(2, min(have // 4, 16), have // 8))
            if not self._learn(batch, steepness, progress.quiet()):
                return False
        return True

    def exchange(self, rounds: int, progress: Progress) -> None:
        size = len(self.chosen)
        for done in range(rounds):
            progress.report(done / rounds)
            steepness = np.interp(done + 1, (0, rounds), _STEEPNESS[1:])
            batch = max(2, round(min(size // 3, 25 + size // 20) * (1 - 0.8 * done / rounds)))
            self._learn(batch, steepness, progress.quiet())
            jury = self._jury(steepness)  # a fresh one, so that luck with the last is not kept
            gone = best_to_forget(self._model, self._free(), jury, len(self.chosen) - size, progress)
            self.chosen = np.delete(self.chosen, gone)
            self._model = self._fit(progress.quiet())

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
        """The positions in the set that may be given up: not pinned, typical or the mainstay of a class."""
        own = self._hot[self._labels[self.chosen]] > 0
        mainstays = np.where(own, self._model.weights, -np.inf).argmax(axis=0)
        return np.setdiff1d(np.arange(self._fixed, len(self.chosen)), mainstays)

    def _fit(self, progress: Progress) -> GaussianProcess:
        model = GaussianProcess(self._points.shape[1], len(self._hot), self._gamma)
        model.add(self._points[self.chosen], self._hot[self._labels[self.chosen]], progress=progress)
        return model

    def _jury(self, steepness: float) -> Jury:
        judges, stands_for = draw(self._priority, _JUDGES, self._rng)
        return Jury(
            self._points[judges], self._labels[judges], self._weights[judges] * stands_for, float(steepness)
        )

    def _review(self, progress: Progress) -> None:
        """Give priority to the cases near a boundary. Those far on the wrong side may be mislabelled."""
        means = np.ascontiguousarray(self._model.mean(self._points, progress=progress).T)
        everyone = np.arange(len(self.rows))
        own = means[self._labels, everyone]
        means[self._labels, everyone] = -1
        lead = np.clip(own - means.max(axis=0), -2, 2)
        trust = np.exp(_SUSPECT[1] * np.minimum(lead - _SUSPECT[0], 0))
        self._priority = self._weights * trust / (1 + np.exp(_FOCUS * lead))

    def _learn(self, count: int, steepness: float, progress: Progress) -> bool:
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
        points, targets = self._points[candidates], self._hot[self._labels[candidates]]
        best = best_to_learn(self._model, points, targets, self._jury(steepness), count, progress)
        self._model.add(points[best], targets[best])
        self.chosen = np.concatenate([self.chosen, candidates[best]])
        return True
