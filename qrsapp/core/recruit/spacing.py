"""The histogram of pair distances, from which the equidistant method takes its spacing (paper, 3.2)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.kernel import chunks
from qrsapp.core.recruit.checks import as_points
from qrsapp.core.recruit.geometry import distances_to

TOLERANCE = 0.2  # the range reaches this share of the spacing to either side
_BINS = 40
_PAIRS = 200_000
_DIP = 0.1  # a valley between two modes is at least this share of the fullest bin deep


@dataclass(frozen=True)
class Spacing:
    """How far apart the pool's cases lie, and the range of distances accepted between recruits."""

    edges: Floats
    counts: Ints
    low: float
    high: float

    @property
    def fullest(self) -> int:
        """The position of the bin with the most pairs."""
        return int(self.counts.argmax())

    @property
    def middle(self) -> float:
        """The middle of the accepted range."""
        return (self.low + self.high) / 2

    @property
    def unimodal(self) -> bool:
        """False if the counts rise again, away from the fullest bin, by more than chance would explain."""
        smooth = np.convolve(self.counts, [0.25, 0.5, 0.25], "same")
        top = int(smooth.argmax())
        return not any(
            (side - np.minimum.accumulate(side) > np.maximum(_DIP * smooth[top], 3 * np.sqrt(side))).any()
            for side in (smooth[top:], smooth[top::-1])
        )

    def around(self, distance: float) -> "Spacing":
        """The same histogram, with the range set around another distance."""
        return replace(self, low=distance * (1 - TOLERANCE), high=distance * (1 + TOLERANCE))


def pair_histogram(X: ArrayLike, seed: int = 0) -> Spacing:
    """The histogram, with the range around its fullest bin."""
    return histogram(pair_distances(as_points(X), np.random.default_rng(seed))[1])


def pair_distances(points: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """One case of each pair of different cases, and the pair's distance: all pairs, or a sample of many."""
    size = len(points)
    if size * (size - 1) // 2 <= _PAIRS:
        first, second = np.triu_indices(size, 1)
    else:
        first, second = rng.integers(size, size=(2, _PAIRS))
    distances = np.empty(len(first))
    for part in chunks(len(first), points.shape[1]):
        distances[part] = distances_to(points[first[part]], points[second[part]])
    either = np.where(rng.random(len(first)) < 0.5, first, second)
    return either[distances > 0], distances[distances > 0]


def histogram(distances: Floats) -> Spacing:
    """The last bin also holds the longest thousandth, so that one wild case cannot squeeze the rest."""
    longest = float(np.quantile(distances, 0.999, method="higher")) if len(distances) else 1.0
    counts, edges = np.histogram(np.minimum(distances, longest), _BINS, (0.0, longest))
    fullest = counts.argmax()
    return Spacing(edges, counts, 0.0, 0.0).around(float(edges[fullest : fullest + 2].mean()))
