"""Equidistant support (paper, 3.2): each recruit lies about one spacing from its nearest earlier one.

The paper takes the spacing from the histogram of pair distances and stops when no case is in range. Given
a count, we solve for the spacing instead, and step across the gaps between clusters.
"""

from dataclasses import replace

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.kernel import chunks
from qrsapp.core.progress import Progress
from qrsapp.core.recruit.geometry import distances_to, nearest, sample
from qrsapp.core.recruit.request import Recruitment, Request, Roster
from qrsapp.core.recruit.spacing import Spacing, histogram, pair_distances

_CANDIDATES = 30_000  # cases among which a spacing is solved for
_TRIALS = 14
_SURPLUS = 1.03  # a spacing is good enough if it yields no more than this many times the count


def choose(request: Request) -> Recruitment:
    """Recruit at the given spacing, at the one that gives the count, or at the commonest pair distance."""
    rng = np.random.default_rng(request.seed)
    cases, distances = pair_distances(request.points, rng)
    spacing = histogram(distances)
    start = request.pinned
    if not len(start):
        low, high = spacing.edges[spacing.fullest : spacing.fullest + 2]
        typical = cases[(distances >= low) & (distances <= high)]
        start = rng.choice(typical, 1) if len(typical) else np.zeros(1, np.intp)
    if request.count is not None and request.distance is None:
        return _solve(request, start, spacing, rng)
    spacing = spacing.around(request.distance or spacing.middle)
    everyone = np.arange(len(request.points))
    rows, beyond = _walk(request.points, everyone, start, spacing, request.most, False, request.progress)
    note = ""
    if len(rows) < request.most and (beyond or request.count):
        note = f"No case is left between {spacing.low:.3g} and {spacing.high:.3g} from its nearest recruit"
        note += f"; {beyond:,} lie farther out, across a gap." if beyond else "."
    return Recruitment(rows, note, spacing)


def _solve(request: Request, start: Ints, spacing: Spacing, rng: np.random.Generator) -> Recruitment:
    """Search for the widest spacing that yields the count. The yield is roughly a power of the spacing."""
    points, count = request.points, request.most
    candidates = sample(len(points), max(_CANDIDATES, 3 * count), rng)
    best = Recruitment(start, spacing=spacing)
    enough, short = (0.0, 0), (np.inf, 0)  # the nearest spacings tried on either side, with their yields
    for trial in range(_TRIALS):
        progress = request.progress.part(1 - 0.75**trial, 1 - 0.75 ** (trial + 1))
        rows, _ = _walk(points, candidates, start, spacing, count + count // 2 + 1, True, progress)
        if len(rows) >= count or len(rows) > len(best.rows):
            best = Recruitment(rows[:count], spacing=spacing)
        if len(rows) >= count:
            enough = (spacing.middle, len(rows))
        else:
            short = (spacing.middle, len(rows))
        if count <= len(rows) <= _SURPLUS * count or short[0] < 1.003 * enough[0]:
            break
        spacing = spacing.around(_next_spacing(enough, short, count))
    roster = Roster(replace(request, pinned=best.rows))
    if roster.room:  # all that is left is closer to a recruit than any spacing tried
        roster.fill(rng.permutation(len(points)))
    return replace(roster.result(), spacing=best.spacing)


def _next_spacing(enough: tuple[float, int], short: tuple[float, int], count: int) -> float:
    if not short[1]:
        return 1.5 * enough[0]
    if not enough[1]:
        return short[0] * float(np.clip((short[1] / count) ** 0.3, 0.25, 0.7))
    share = np.log(enough[1] / count) / np.log(enough[1] / short[1])
    return float(enough[0] * (short[0] / enough[0]) ** np.clip(share, 0.2, 0.8))


def _walk(
    points: Floats, candidates: Ints, start: Ints, spacing: Spacing, most: int, leap: bool, progress: Progress
) -> tuple[Ints, int]:
    """The recruits at one spacing, and how many cases were left beyond its range."""
    rows: list[int] = start.tolist()
    places = points if len(candidates) == len(points) else points[candidates]
    gap = nearest(places, points[start], progress.quiet())[1]
    size = len(gap)
    while len(rows) < most:
        free = gap >= spacing.low  # a gap only shrinks, so the others are out for good
        if not (left := np.count_nonzero(free)):
            return np.array(rows, np.intp), 0
        if left < 0.8 * len(gap) and left * points.shape[1] < 1 << 24:
            candidates, places, gap = candidates[free], places[free], gap[free]
            continue
        progress.report(max(len(rows) / most, 1 - left / size) if not leap else len(rows) / most)
        mismatch = np.where(free, np.abs(gap - spacing.middle), np.inf)
        best = mismatch.argmin()
        if gap[best] > spacing.high and not leap:
            return np.array(rows, np.intp), int(left)
        rows.append(int(candidates[best]))
        for part in chunks(*places.shape):
            np.minimum(gap[part], distances_to(places[part], places[best]), out=gap[part])
    return np.array(rows, np.intp), 0
