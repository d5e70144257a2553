"""Maximum volume (paper, 3.2): always the case farthest from its nearest recruit."""

import numpy as np

from qrsapp.core.recruit.geometry import distances_to
from qrsapp.core.recruit.request import Recruitment, Request


def choose(request: Request) -> Recruitment:
    points = request.points
    rows = request.pinned.tolist() or [int(distances_to(points, points.mean(axis=0)).argmax())]
    gap = np.full(len(points), np.inf)
    done = 0
    while len(rows) < request.most:
        request.progress.report(len(rows) / request.most)
        for row in rows[done:]:
            np.minimum(gap, distances_to(points, points[row]), out=gap)
        done = len(rows)
        if not gap.max() or gap.max() < (request.distance or 0):
            break
        rows.append(int(gap.argmax()))
    return Recruitment(np.array(rows, np.intp))
