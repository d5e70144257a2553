"""Coverage: a typical case of each kind, common or rare, found without labels.

This is greedy facility location. A case's cost is an S-shaped function of its distance to the nearest
recruit, as is the chance that their classes differ: nothing is gained by splitting a tight cluster, and an
outlier's cost is bounded. Cases are drawn for validation by their squared gap, so sparse regions, where
rare classes live, have more say than their numbers would give them.
"""

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.kernel import chunks, squared_distances
from qrsapp.core.progress import Progress
from qrsapp.core.recruit.geometry import draw, nearest, sample, standardised
from qrsapp.core.recruit.request import Recruitment, Request, Roster

_SAMPLE = 20_000  # cases looked at, or more for a large set
_CANDIDATES = 1_000
_VALIDATION_CASES = 4_000
_BATCH = (16, 200)  # fewest and most recruits from one draw of candidates and validation cases
_REACH = 6.0  # a case is half covered at this many times the mean squared gap


def choose(request: Request) -> Recruitment:
    """Spread the set over a sample of the pool."""
    rng = np.random.default_rng(request.seed)
    roster = Roster(request)
    fixed = len(request.pinned)
    size = max(_SAMPLE, min(20 * request.most, 100_000), 2 * request.most)
    rows = np.concatenate([request.pinned, sample(len(request.points), size, rng)])
    points = standardised(request.points[rows])
    chosen = _spread(points, fixed, request.most, rng, request.progress)
    roster.fill(rows[chosen])
    if roster.room:  # the sample had too few different cases
        roster.fill(rng.permutation(len(request.points)))
    return roster.result()


def _spread(points: Floats, fixed: int, count: int, rng: np.random.Generator, progress: Progress) -> Ints:
    """Up to `count` rows, starting with the first `fixed`, in batches that attend to what is uncovered."""
    chosen = np.arange(fixed) if fixed else np.linalg.norm(points, axis=1).argmin(keepdims=True)
    gap = nearest(points, points[chosen], progress.quiet())[1]
    while len(chosen) < count and gap.any():
        progress.report(len(chosen) / count)
        share = min(max(len(chosen), _BATCH[0]), _BATCH[1], count - len(chosen))
        candidates = draw(gap, min(_CANDIDATES, 16 * max(share, _BATCH[0])), rng)[0]
        validation = draw(np.square(gap), _VALIDATION_CASES, rng)[0]
        scale = 1 / max(_REACH * float(np.square(gap).mean()), 1e-10)
        cover = _covered(squared_distances(points[candidates], points[validation], scale))
        new = candidates[_greedy(cover, _covered(np.square(gap[validation] * scale**0.5)), share)]
        gap = np.minimum(gap, nearest(points, points[new], progress.quiet())[1])
        gap[new] = 0
        chosen = np.concatenate([chosen, new])
    return chosen


def _covered(squared: Floats) -> Floats:
    """From 1 at a recruit toward 0 far away, for scaled squared distances, which it overwrites."""
    squared *= squared
    squared += 1
    return np.reciprocal(squared, out=squared)


def _greedy(cover: Floats, covered: Floats, count: int) -> list[int]:
    """The rows of `cover` (candidate, case) that add most. Gains only shrink, so few need recomputing."""
    covered = covered.astype(np.float32)
    gains = np.concatenate([np.maximum(cover[part], covered).sum(axis=1) for part in chunks(*cover.shape)])
    gains -= covered.sum()
    chosen: list[int] = []
    while len(chosen) < min(count, len(cover)):
        leaders = np.argsort(-gains, kind="stable")[: min(12, len(cover) - len(chosen))]
        gains[leaders] = np.maximum(cover[leaders] - covered, 0).sum(axis=1)
        if (best := int(gains.argmax())) in leaders:
            if chosen and gains[best] <= 0:
                break
            chosen.append(best)
            np.maximum(covered, cover[best], out=covered)
            gains[best] = -np.inf
    return chosen
