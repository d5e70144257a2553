"""Cases that look alike: shape families, the beats most like one, and labels that neighbours contradict."""

from collections.abc import Iterator

import numpy as np

from qrsapp.core.arrays import Column, Floats, Ints, Mask
from qrsapp.core.ecg.features.compare import joined, section, size
from qrsapp.core.ecg.features.parameters import WAVE_MS
from qrsapp.core.kernel import chunks, squared_distances
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.recruit import recruit
from qrsapp.core.recruit.geometry import nearest
from qrsapp.core.space.cases import thin
from qrsapp.core.space.shape import fit_components

_SHAPE_MS = (-88, 300)
_SHIFTS_MS = range(-32, 33, 4)
_TEMPLATES = 64
_MOST_FAMILIES = 16
_SAME_FAMILY = 0.35  # the distance between two shapes, over their size
_LEAST_UV = 100.0  # a smaller shape is not magnified

_TREES, _LEAF = 3, 400
_RANK_WEIGHTS = 1 / np.sqrt(np.arange(1, 7, dtype=np.float32))  # of the nearest neighbours' votes
_MOST_SUPPORT = 0.3  # the share of the votes that a contradicted label may have


def _shapes(waves: Floats | Ints) -> Floats:
    """The QRS and T wave in both leads, less their levels. Differences in size count by their root."""
    shapes = joined(section(waves.astype(np.float32), _SHAPE_MS))
    scaled: Floats = shapes / np.sqrt(size(shapes) + _LEAST_UV)[:, None]
    return scaled


def most_alike(waves: Column, wave: Ints, count: int) -> Ints:
    """The positions of the `count` waveforms whose shape is closest to this one's, the closest first."""
    wanted, distance = _shapes(wave[None]), np.empty(len(waves), np.float32)
    for part in chunks(len(waves), wave.size):
        distance[part] = size(_shapes(waves[part]) - wanted)
    closest = np.argpartition(distance, count)[:count] if count < len(waves) else np.arange(len(waves))
    return closest[np.lexsort((closest, distance[closest]))]


def shape_families(waves: Column, progress: Progress = SILENT) -> Ints:
    """Each beat's family, 0 the largest.

    Beats go to the nearest of some templates that cover rare shapes too. Templates are then merged by
    average linkage, allowing for marks that sit on different peaks of one shape.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(waves) < 2:
        return np.zeros(len(waves), np.intp)
    components = fit_components(_shapes(waves[thin(np.arange(len(waves)), 10_000)]), 16)
    parts = chunks(len(waves), waves[0].size, progress.part(0, 0.5))
    points = np.vstack([components.project(_shapes(waves[part])) for part in parts])
    seeds = recruit(points, min(_TEMPLATES, len(points)), method="coverage", progress=progress.part(0.5, 0.8))
    template = np.unique(nearest(points, points[seeds], progress.part(0.8, 1))[0], return_inverse=True)[1]
    if not template.any():
        return template
    members = (thin(np.flatnonzero(template == number), 300) for number in range(template.max() + 1))
    tree = linkage(_differences(np.array([waves[rows].mean(axis=0) for rows in members])), "average")
    height = max(_SAME_FAMILY, tree[-_MOST_FAMILIES, 2] if len(tree) >= _MOST_FAMILIES else 0)
    family = fcluster(tree, height, "distance")[template] - 1
    rank: Ints = np.argsort(np.argsort(-np.bincount(family), kind="stable"))[family]
    return rank


def two_shapes(waves: Column, progress: Progress = SILENT) -> Mask:
    """Which of two groups each beat's shape falls in, by k-means."""
    from sklearn.cluster import KMeans

    sample = np.unique(_shapes(waves[thin(np.arange(len(waves)), 5_000)]), axis=0)
    if len(sample) < 2:
        return np.zeros(len(waves), bool)
    means = KMeans(2, n_init=3, random_state=0).fit(sample)
    parts = chunks(len(waves), waves[0].size, progress)
    return np.concatenate([means.predict(_shapes(waves[part])) == 1 for part in parts])


def _differences(templates: Floats) -> Floats:
    """For each pair, the least distance over small shifts in time, relative to their size."""
    shapes = _shapes(templates)
    least = np.full((len(shapes), len(shapes)), np.inf)
    for shift in _SHIFTS_MS:
        shifter = np.array([np.interp(WAVE_MS + shift, WAVE_MS, point) for point in np.eye(len(WAVE_MS))])
        least = np.minimum(least, squared_distances(shapes, _shapes(templates @ shifter)))
    sizes = size(shapes) + 1
    relative: Floats = np.sqrt(np.maximum(np.minimum(least, least.T), 0) / np.outer(sizes, sizes))
    return relative[np.triu_indices(len(shapes), 1)]


def contradicted(X: Floats, labels: Ints, progress: Progress = SILENT) -> tuple[Ints, Ints]:
    """The cases whose nearest neighbours have another class, the worst first, and that class.

    `labels` are class codes, -1 where there is none. Neighbours are sought within the leaves of a few
    random-projection trees (Dasgupta and Freund, 2008), which takes about linear time.
    """
    known = np.flatnonzero(labels >= 0)
    count = len(_RANK_WEIGHTS)
    if len(known) <= count:
        return known[:0], labels[:0]
    rng, done = np.random.default_rng(0), 0
    votes = np.empty((len(labels), _TREES, count), np.int16)
    votes[:] = labels[:, None, None]  # `tile` would hold up the other threads
    apart = np.zeros(len(labels), np.float32)
    for tree in range(_TREES):
        for rows in _leaves(X, known, rng, progress):
            progress.report(done / (_TREES * len(known)))
            done += len(rows)
            if np.ptp(labels[rows]):
                neighbours, distances = _neighbours(X[rows], count)
                votes[rows, tree] = labels[rows][neighbours]
                apart[rows] += distances[:, 0]

    support = sum((votes[:, tree] == labels[:, None]) @ _RANK_WEIGHTS for tree in range(_TREES))
    suspects = np.flatnonzero(support <= _MOST_SUPPORT * _TREES * _RANK_WEIGHTS.sum())
    against, suggested = np.zeros(len(suspects), np.float32), labels[suspects]
    for code in np.unique(votes[suspects]):
        backing = ((votes[suspects] == code) @ _RANK_WEIGHTS).sum(axis=1)
        suggested[backing > against] = code
        against = np.maximum(against, backing)
    order = np.lexsort((apart[suspects], -against.round(3)))
    order = order[suggested[order] != labels[suspects[order]]]
    return suspects[order], suggested[order]


def _leaves(X: Floats, rows: Ints, rng: np.random.Generator, progress: Progress) -> Iterator[Ints]:
    """The rows, cut again and again across the line through two of them."""
    if len(rows) <= _LEAF:
        yield rows
        return
    first, second = X[rng.choice(rows, 2)]
    along = np.concatenate(
        [
            X.take(rows[part], axis=0) @ (first - second)
            for part in chunks(len(rows), X.shape[1], progress.quiet())
        ]
    )
    cut = int(len(rows) * rng.uniform(0.35, 0.65))
    for side in np.split(rows[np.argpartition(along, cut)], [cut]):
        yield from _leaves(X, side, rng, progress)


def _neighbours(points: Floats, count: int) -> tuple[Ints, Floats]:
    """(point, rank): each point's nearest others, and the squared distances to them."""
    distances, each = squared_distances(points, points), np.arange(len(points))
    distances[each, each] = np.inf
    found, squared = [], []
    for _ in range(count):  # for so few, quicker than a partition
        found.append(distances.argmin(axis=1))
        squared.append(distances[each, found[-1]])
        distances[each, found[-1]] = np.inf
    return np.transpose(found), np.transpose(squared)
