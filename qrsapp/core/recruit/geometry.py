"""Distances and samples that several methods need."""

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.kernel import chunks, squared_distances, total_variance
from qrsapp.core.progress import SILENT, Progress


def sample(size: int, most: int, rng: np.random.Generator) -> Ints:
    """Rising positions of all `size` rows, or of a random `most` of them."""
    return np.arange(size) if size <= most else np.sort(rng.choice(size, most, replace=False))


def standardised(points: Floats) -> Floats:
    """float32 points of the same shape, centred and with a total variance of 1."""
    centre, scale = points.mean(axis=0, dtype=np.float64), total_variance(points) ** -0.5
    return np.vstack([((points[part] - centre) * scale).astype(np.float32) for part in chunks(*points.shape)])


def distances_to(points: Floats, others: Floats) -> Floats:
    """The distance from each point to one point, or to the other in its row. Equal points give exactly 0."""
    difference = points - others
    squared: Floats = np.einsum("ij,ij->i", difference, difference)
    return np.sqrt(squared)


def nearest(points: Floats, centres: Floats, progress: Progress = SILENT) -> tuple[Ints, Floats]:
    """Each point's nearest centre, and the distance to it."""
    which, distance = np.empty(len(points), np.intp), np.empty(len(points), points.dtype)
    scale = 1 / total_variance(centres)
    for part in chunks(len(points), max(centres.shape), progress):
        which[part] = squared_distances(points[part], centres, scale).argmin(axis=1)
        distance[part] = distances_to(points[part], centres[which[part]])
    return which, distance


def draw(priority: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """About `size` rising positions, drawn in proportion to `priority`, and how many cases each stands for.

    This is systematic sampling: no position comes twice, and one of high enough priority is certain.
    """
    chance = (priority > 0).astype(np.float64)
    if chance.sum() > size:
        chance = np.minimum(priority * (size / priority.sum(dtype=np.float64)), 1, dtype=np.float64)
        for _ in range(2):  # hand on the share that the certain ones cannot use
            certain = np.count_nonzero(chance == 1)
            chance = np.minimum(chance * max((size - certain) / max(chance.sum() - certain, 1e-9), 1), 1)
    ticks = (np.cumsum(chance) + rng.random()).astype(np.intp)
    drawn = np.flatnonzero(np.diff(ticks, prepend=0))
    return drawn, (1 / chance[drawn]).astype(np.float32)
