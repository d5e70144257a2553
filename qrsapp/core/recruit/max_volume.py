"""Maximum volume (paper, 3.2): first the case farthest from the centre of gravity, then always the case
farthest from its nearest recruit. This is Kennard and Stone's order. Ties go to the first row.

A gap only shrinks, so an old value is an upper bound. Matrix products tighten the bounds of just the cases
that could be the farthest, and a gap is computed exactly before its case is taken.
"""

from collections.abc import Iterator

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.kernel import chunks
from qrsapp.core.progress import Progress
from qrsapp.core.recruit.request import Recruitment, Request

_CONTENDERS = 2_048
_BUCKETS_FROM = 500_000_000  # cases times recruits, above which compiling the three-dimensional search pays


def choose(request: Request) -> Recruitment:
    """Recruit in farthest-point order, up to the count or down to the distance."""
    points, progress = request.points, request.progress
    if points.shape[1] <= 3 and len(points) * request.most > _BUCKETS_FROM:
        from qrsapp.core.recruit.buckets import farthest_first
    else:
        farthest_first = _farthest_first
    centre, reach, outermost = _extent(points, progress)
    rows = request.pinned.tolist() or [outermost]
    order = farthest_first(points, rows.copy(), centre, reach, progress)
    note = ""
    while len(rows) < request.most:
        row, gap = next(order)
        if gap == 0:
            break
        if request.distance and gap < request.distance:
            note = f"Every case is within {request.distance:g} of a recruit." if request.count else ""
            break
        rows.append(row)
        if not len(rows) % 16:
            done = (request.distance / gap) ** 2 if request.distance else 0
            progress.report(max(len(rows) / request.most, done))
    return Recruitment(np.array(rows, np.intp), note)


def _extent(points: Floats, progress: Progress) -> tuple[Floats, float, int]:
    """The centre of gravity, the distance to the case farthest from it, and that case."""
    parts = list(chunks(len(points), 8 * points.shape[1]))
    centre = sum(np.ones(len(points[part])) @ points[part] for part in parts) / np.full(1, len(points))
    squared = np.empty(len(points))
    for part in parts:
        progress.check()
        offsets = np.subtract(points[part].T, centre[:, None], order="C" if len(centre) < 8 else "F")
        np.einsum("ij,ij->j", offsets, offsets, out=squared[part])
    return centre, float(squared.max()) ** 0.5 or 1.0, int(squared.argmax())


def _farthest_first(
    points: Floats, start: list[int], centre: Floats, reach: float, progress: Progress
) -> Iterator[tuple[int, float]]:
    """Each next recruit after `start`, with its gap."""
    gaps = _Gaps(points, centre, reach, progress)
    for row in start:
        gaps.recruit(row)
    size = _CONTENDERS
    while True:
        rows, others = gaps.contenders(size)
        bounds, lifted, before = gaps.bounds[rows], gaps.lifted[rows], gaps.count
        while bounds[best := bounds.argmax()] > others:
            bounds[best] = gap = gaps.exact(rows[best : best + 1])[0]
            if gap <= others or bounds.argmax() != best:
                rivals = np.flatnonzero(bounds > max(gap, others))
                bounds[rivals] = gaps.exact(rows[rivals])
                continue
            yield int(rows[best]), gap**0.5 / gaps.scale
            np.minimum(bounds, lifted @ gaps.recruit(rows[best]), out=bounds)
            if 2 * np.count_nonzero(alive := bounds > others) < len(rows) and alive.any():
                gaps.settle(rows, bounds)
                rows, bounds, lifted = rows[alive], bounds[alive], lifted[alive]
        gaps.settle(rows, bounds)
        size = _CONTENDERS if gaps.count > before else 2 * size  # more were tied than fitted in


class _Gaps:
    """Upper bounds on each case's squared gap, times `scale` squared, and how many recruits each has seen."""

    def __init__(self, points: Floats, centre: Floats, reach: float, progress: Progress) -> None:
        self._points, self._progress = points, progress
        self.scale = 2.0 ** -np.ceil(np.log2(reach))  # a power of two changes no tie
        self.lifted = np.empty((len(points), points.shape[1] + 2), np.float32)
        self._rounding = rounding = 2 * (points.shape[1] + 8) * np.finfo(np.float32).eps
        centre = centre.astype(points.dtype)
        for part in chunks(len(points), 8 * points.shape[1], progress.quiet()):
            body = ((points[part] - centre) * points.dtype.type(self.scale)).astype(np.float32, copy=False)
            self.lifted[part, :-2], self.lifted[part, -1] = body, 1
            self.lifted[part, -2] = np.einsum("ij,ij->i", body, body) * (1 + rounding) + 1e-30
        self.bounds = np.full(len(points), np.inf)
        self._seen = np.zeros(len(points), np.int32)
        self.count = 0
        self._places = np.empty((64, points.shape[1]))  # of the recruits
        self._factors = np.empty((64, self.lifted.shape[1]), np.float32)

    def recruit(self, row: int) -> Floats:
        """Note a recruit. Returns the vector whose product with a `lifted` case bounds their distance."""
        if self.count == len(self._places):
            self._places, self._factors = np.tile(self._places, (2, 1)), np.tile(self._factors, (2, 1))
        self._places[self.count] = self._points[row]
        factor: Floats = self._factors[self.count]
        factor[:-2], factor[-2], factor[-1] = -2 * self.lifted[row, :-2], 1, self.lifted[row, -2]
        self.count += 1
        return factor

    def exact(self, rows: Ints) -> Floats:
        """The gaps in double precision, measured to each recruit that rounding could make the nearest."""
        factors, gaps = self._factors[: self.count], np.empty(len(rows))
        step = max((1 << 19) // factors.size, 1)
        for start in range(0, len(rows), step):
            self._progress.check()
            lifted = self.lifted[some := rows[start : start + step]]
            upper = lifted @ factors.T
            slack = 3 * self._rounding * (lifted[:, -2:-1] + factors[:, -1]) + 1e-29
            near = (upper - slack <= upper.min(axis=1, keepdims=True)).any(axis=0).nonzero()[0]
            offsets = self._points[some, None] - self._places[near]
            gaps[start : start + step] = np.square(offsets).sum(axis=2).min(axis=1)
        gaps *= self.scale**2
        return gaps

    def settle(self, rows: Ints, bounds: Floats) -> None:
        self.bounds[rows], self._seen[rows] = bounds, self.count

    def contenders(self, size: int) -> tuple[Ints, float]:
        """Up to `size` rising rows with the highest bounds, up to date, and a bound for the others."""
        if size >= len(self.bounds):
            self._refresh(everyone := np.arange(len(self.bounds)))
            return everyone, -1.0
        others = 0.0
        for rank in (2 * size, 8 * size, len(self.bounds)):  # each tier raises the bar for the next
            bar = _highest(self.bounds, rank) if rank < len(self.bounds) else 0.0
            self._refresh(some := np.flatnonzero(self.bounds >= max(bar, others)))
            others = _highest(self.bounds[some], size + 1)
        above = some[self.bounds[some] > others]
        return above if len(above) else some[:1], others

    def _refresh(self, rows: Ints) -> None:
        seen = self._seen[rows]
        for first in np.flatnonzero(np.bincount(seen)[: self.count]):
            group, factors = rows[seen == first], self._factors[first : self.count]
            for part in chunks(len(group), 4 * max(factors.shape), self._progress.quiet()):
                some = group[part]
                nearest = (factors @ self.lifted.take(some, axis=0).T).min(axis=0)
                self.bounds[some] = np.minimum(self.bounds[some], nearest)
        self._seen[rows] = self.count


def _highest(values: Floats, rank: int) -> float:
    return float(np.partition(values, -rank)[-rank])
