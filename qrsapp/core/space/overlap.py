"""Complementary parameters (paper, 2.3): which classes overlap, and what would tell them apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.space.cases import Cases, thin
from qrsapp.core.space.disease import Template
from qrsapp.core.space.space import Dimension, FittedSpace, Space, available_dimensions, fit_space

_PER_CLASS = 250
_NEIGHBOURS = 7
_MOST_CLASSES = 12


@dataclass(frozen=True)
class Overlap:
    """`share` is 0 where no case has a neighbour of the other class, and 1 where the two are fully mixed."""

    classes: tuple[int, int]
    share: float
    added: Dimension | None = None


def class_overlaps(
    fitted: FittedSpace, cases: Cases, pool: Ints, progress: Progress = SILENT
) -> list[Overlap]:
    """Every pair of the commonest classes in the pool, the worst first."""
    pool = fitted.placeable(cases, pool)
    counts = cases.class_counts(pool)
    present = sorted(int(code) for code in np.argsort(-counts)[:_MOST_CLASSES] if counts[code] > 1)
    overlaps = []
    for pair in combinations(present, 2):
        progress.check()
        rows = _equal_sample(cases, pool, pair)
        overlaps.append(Overlap(pair, _mixing(_squared_distances(fitted.coordinates(cases, rows)))))
    return sorted(overlaps, key=lambda overlap: -overlap.share)


def complements(
    fitted: FittedSpace,
    cases: Cases,
    pool: Ints,
    templates: Sequence[Template],
    pair: tuple[int, int],
    progress: Progress = SILENT,
) -> list[Overlap]:
    """The overlap of one pair that would remain with each unused dimension added, the best first."""
    keys = [key for key in available_dimensions(cases, templates) if key not in fitted.space.keys]
    pool = fitted.placeable(cases, pool)
    keys = [key for key in keys if cases.may_fill(key) or cases.having([key], pool).all()]
    if not keys or len(_equal_sample(cases, pool, pair)) < 4:
        return []
    unused = Space("unused", tuple(Dimension(key, fitted.space.usual_weight, "quantile") for key in keys))
    rows = _equal_sample(cases, pool, pair)
    now = _squared_distances(fitted.coordinates(cases, rows))
    columns = fit_space(unused, cases, pool, templates).coordinates(cases, rows).T
    base, found = Overlap(pair, 0.0), []
    for dimension, column in zip(unused.dimensions, columns, strict=True):
        progress.check()
        found.append(
            replace(base, share=_mixing(now + np.subtract.outer(column, column) ** 2), added=dimension)
        )
    return sorted(found, key=lambda overlap: overlap.share)


def _equal_sample(cases: Cases, pool: Ints, pair: tuple[int, int]) -> Ints:
    """As many cases of the first class as of the second, which follow them."""
    members = [pool[cases.label[pool] == code] for code in pair]
    size = min(_PER_CLASS, *map(len, members))
    return np.concatenate([thin(rows, size) for rows in members])


def _squared_distances(points: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(points, points, "sqeuclidean")
    np.fill_diagonal(distances, np.inf)
    return distances


def _mixing(distances: Floats) -> float:
    """Twice the share of near neighbours that are of the other class. Neighbours that tie all count."""
    half = len(distances) // 2
    last = min(_NEIGHBOURS, half - 1) - 1
    near = distances <= np.partition(distances, last, axis=1)[:, last, None]
    other = np.concatenate([near[:half, half:], near[half:, :half]]).sum(axis=1)
    return min(1.0, 2 * float(np.mean(other / near.sum(axis=1))))
