"""Boundary: the cases whose learning most lowers the kernel classifier's loss over the pool."""

import numpy as np

from qrsapp.core.kernel import GaussianProcess, gamma_for
from qrsapp.core.recruit.balanced import fill_evenly
from qrsapp.core.recruit.geometry import sample
from qrsapp.core.recruit.request import Recruitment, Request, Roster


def choose(request: Request) -> Recruitment:
    rng = np.random.default_rng(request.seed)
    roster = Roster(request)
    rows = np.flatnonzero(request.labels >= 0)
    rows = rows[sample(len(rows), 100_000, rng)]
    points, labels = request.points[rows], request.labels[rows]
    hot = np.eye(request.labels.max() + 1, dtype=np.float32)
    model = GaussianProcess(points.shape[1], len(hot), gamma_for(points))
    known = request.pinned[request.labels[request.pinned] >= 0]
    model.add(request.points[known], hot[request.labels[known]])
    rarity = np.bincount(labels)[labels] ** -0.35
    for _ in range(min(request.most, 1000) // 4 + 1):
        request.progress.report(len(roster.rows) / request.most)
        mean = model.mean(points)
        lead = mean[np.arange(len(mean)), labels] - (mean - 9 * hot[labels]).max(axis=1)
        loss = rarity / (1 + np.exp(7 * np.minimum(lead, 2)))
        new = [r for r in rows[rng.choice(len(rows), 4, p=loss / loss.sum())] if roster.admit(r)]
        model.add(request.points[new], hot[request.labels[new]])
    fill_evenly(roster, request)
    return roster.result()
