"""What a learning set covers of its pool: the paper's point that a count of cases says little."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.errors import InputError
from qrsapp.core.kernel import chunks, squared_distances, total_variance
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.recruit.checks import as_points, as_rows
from qrsapp.core.recruit.geometry import distances_to, nearest, sample, standardised

_AXES = 3


@dataclass(frozen=True)
class Reach:
    """Three measures of how a set spans its pool."""

    volume: float  # 0..1: the set's convex hull over the pool's, on the pool's three principal axes
    largest_gap: float  # the farthest that any case lies from its nearest recruit
    evenness: float  # 0..1: 1 when every recruit is equally far from its nearest fellow


def measure_reach(X: ArrayLike, rows: Sequence[int] | Ints, progress: Progress = SILENT) -> Reach:
    """How the cases at `rows` span all of `X`."""
    points = as_points(X)
    chosen = as_rows(rows, len(points), "recruited")
    if not len(chosen):
        raise InputError("The learning set is empty.")
    gaps = nearest(points, points[chosen], progress.part(0, 0.7))[1]
    evenness = _evenness(points[chosen], progress.part(0.7, 0.8))
    return Reach(_volume(points, chosen, progress.part(0.8, 1)), float(gaps.max()), evenness)


def _volume(points: Floats, chosen: Ints, progress: Progress) -> float:
    """In more than a few dimensions any set's hull is a vanishing share of the pool's, so three are used."""
    some = points[sample(len(points), 20_000, np.random.default_rng(0))]
    unit = standardised(some).astype(np.float64)
    variances, axes = np.linalg.eigh(unit.T @ unit / len(unit))
    strong = np.flatnonzero(variances > 1e-10)[-_AXES:]
    if not len(strong):
        return 1.0
    axes = axes[:, strong] / np.sqrt(variances[strong] * total_variance(some))
    corners = [
        _hull((points[part] - some[0]) @ axes)[0]
        for part in chunks(len(points), max(points.shape[1], 16), progress)
    ]
    whole = _hull(np.vstack(corners))[1]
    return min(_hull((points[chosen] - some[0]) @ axes)[1] / whole, 1.0) if whole else 1.0


def _hull(points: Floats) -> tuple[Floats, float]:
    """The corners and the volume of a convex hull."""
    from scipy.spatial import ConvexHull, QhullError

    if points.shape[1] == 1:
        return np.array([points.min(axis=0), points.max(axis=0)]), float(np.ptp(points))
    try:
        hull = ConvexHull(points)
    except QhullError:  # too few points, or all in one plane
        return points, 0.0
    return points[hull.vertices], float(hull.volume)


def _evenness(recruits: Floats, progress: Progress) -> float:
    """One minus the Gini coefficient of the distances from each recruit to its nearest fellow."""
    gaps = np.empty(len(recruits))
    scale = 1 / total_variance(recruits)
    for part in chunks(len(recruits), len(recruits), progress):
        squared = squared_distances(recruits[part], recruits, scale)
        np.fill_diagonal(squared[:, part], np.inf)
        gaps[part] = distances_to(recruits[part], recruits[squared.argmin(axis=1)])
    if not gaps.any():
        return 1.0
    ranks = 2 * np.arange(len(gaps)) + 1 - len(gaps)
    return float(np.clip(1 - ranks @ np.sort(gaps) / (len(gaps) * gaps.sum()), 0, 1))
