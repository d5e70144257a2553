"""Competence: whether a case lies farther from every learning case than the pool's cases usually do.

The distance to the nearest learning case tells unseen kinds of beat from familiar ones better than the
kernel model's variance does, and its cost grows only linearly with the learning set.
"""

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.kernel import total_variance
from qrsapp.core.progress import Progress
from qrsapp.core.recruit.geometry import nearest, sample

_USUAL = 0.99  # the share of the pool that should count as covered
_LIMITS = (0.35, 0.85)  # on the radius, in root mean squared distances from the pool's centre
_GAPS = (1.6, 5.0)  # the upper limit is kept between these multiples of the median gap
_POOL = 4_000
_LANDMARKS = 10_000  # most learning cases that stand for the set
_STAGES = 5


def fit(X: Floats, pool: Floats, progress: Progress) -> Arrays:
    """The radius. Its upper limit matters when the pool holds a common kind of case that the set lacks."""
    rng = np.random.default_rng(0)
    landmarks = _landmarks(X, rng, progress.part(0, 0.9))
    gaps = nearest(pool[sample(len(pool), _POOL, rng)], X[landmarks], progress.part(0.9, 1))[1]
    low, high = np.multiply(_LIMITS, total_variance(pool) ** 0.5)
    radius = high
    if len(gaps := gaps[gaps > 0]):  # the others are in the set
        high = np.clip(high, *np.multiply(_GAPS, np.median(gaps)))
        radius = max(min(np.quantile(gaps, _USUAL), high), low)
    return {"landmarks": landmarks, "radius": np.array(radius, np.float64)}


def outside(arrays: Arrays, X: Floats, progress: Progress) -> Mask:
    """Which cases lie beyond the radius of every learning case."""
    return nearest(X, arrays["points"][arrays["landmarks"]], progress)[1] > float(arrays["radius"].item())


def _landmarks(X: Floats, rng: np.random.Generator, progress: Progress) -> Ints:
    """Every case or, of very many, those of each random stage that lie farthest from the ones kept so far."""
    if len(X) <= _LANDMARKS:
        return np.arange(len(X))
    first, *stages = np.array_split(rng.permutation(len(X)), _STAGES)
    kept = first[: _LANDMARKS // _STAGES]
    for done, rows in enumerate(stages):
        progress.report(done / len(stages))
        gaps = nearest(X[rows], X[kept], progress.quiet())[1]
        kept = np.concatenate([kept, rows[np.argsort(-gaps)[: _LANDMARKS // _STAGES]]])
    return kept
