"""Recruiting for the user's own classifier, which is treated as a black box.

A boundary set is the start. Each trial swaps a few of its cases, at random, for cases that the classifier
gets wrong, and is kept if the classifier then makes fewer errors on a sample of the pool.
"""

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.recruit.estimators import unfitted_copy, unit_scaler
from qrsapp.core.recruit.geometry import draw, sample
from qrsapp.core.recruit.request import Recruitment, Request, Roster

TRIALS = 120  # each fits the classifier once
_VALIDATION_CASES = 8_000
_SWAPPED = 0.015  # of the set, in one trial
_RARITY = 0.25  # an error weighs its class's size to the power of minus this


def tailor(start: Ints, request: Request) -> Recruitment:
    """The set `start`, whose first rows are the pinned ones, improved for `request.estimator`."""
    rng, labels = np.random.default_rng(request.seed), request.labels
    estimator = unfitted_copy(request.estimator, request.seed)
    scaler = unit_scaler(request.points[sample(len(labels), 20_000, rng)])
    sizes = np.append(np.maximum(np.bincount(labels + 1)[1:], 1), np.inf)[labels]
    validation, stands_for = draw(sizes**-0.5, _VALIDATION_CASES, rng)
    points, weights = scaler.transform(request.points[validation]), stands_for * sizes[validation] ** -_RARITY

    def errors(rows: Ints) -> Floats:
        rows = rows[labels[rows] >= 0]
        estimator.fit(scaler.transform(request.points[rows]), labels[rows])
        weighed: Floats = weights * (estimator.predict(points) != labels[validation])
        return weighed

    fixed, classes = len(request.pinned), len(np.unique(labels[start]))
    swapped = min(max(1, round(_SWAPPED * len(start))), len(start) - fixed)
    if not swapped or len(np.unique(labels[start][labels[start] >= 0])) < 2:
        return Recruitment(start)
    best, least = start, errors(start)
    for trial in range(TRIALS):
        request.progress.report(trial / TRIALS)
        if not least.any():
            break
        roster = Roster(request)
        roster.fill(np.delete(best[fixed:], rng.choice(len(best) - fixed, swapped, replace=False)))
        roster.fill(rng.choice(validation, swapped, p=least / least.sum()))
        rows = np.array(roster.rows, np.intp)
        whole = len(rows) == len(best) and len(np.unique(labels[rows])) == classes
        if whole and (found := errors(rows)).sum() < least.sum():
            best, least = rows, found
    return Recruitment(best)
