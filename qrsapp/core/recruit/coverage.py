"""Coverage: k-means++ and a few Lloyd steps, then the real case nearest each centre. Reads no labels."""

import numpy as np

from qrsapp.core.recruit.geometry import distances_to, nearest, sample, standardised
from qrsapp.core.recruit.request import Recruitment, Request, Roster


def choose(request: Request) -> Recruitment:
    rng = np.random.default_rng(request.seed)
    roster = Roster(request)
    rows = np.concatenate([request.pinned, sample(len(request.points), 20_000, rng)])
    points = standardised(request.points[rows])
    fixed = len(request.pinned)
    seeds = list(range(fixed)) or [int(rng.integers(len(rows)))]
    gap = nearest(points, points[seeds])[1].astype(float) ** 2
    while len(seeds) < request.most and gap.any():
        request.progress.report(len(seeds) / request.most)
        seeds.append(rng.choice(len(gap), p=gap / gap.sum()))
        gap = np.minimum(gap, distances_to(points, points[seeds[-1]]) ** 2)
    centres = points[seeds]
    for _ in range(3):
        which = nearest(points, centres)[0]
        sums = centres.copy()
        np.add.at(sums, which, points)
        centres[fixed:] = (sums / (np.bincount(which, minlength=len(centres))[:, None] + 1))[fixed:]
    roster.fill(rows[nearest(centres[fixed:], points)[0]])
    roster.fill(rng.permutation(len(request.points)))
    return roster.result()
