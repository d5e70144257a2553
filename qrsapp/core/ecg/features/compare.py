"""Comparing waveforms, given as (beat, lead, WAVE_MS)."""

from functools import lru_cache

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.features.parameters import WAVE_MS

QRS_MS = (-72, 104)
_TINY = 1e-6
_NEIGHBOURS = 8


def section(waves: Floats, span_ms: tuple[float, float], degree: int = 0) -> Floats:
    """A span of each lead, less the polynomial of this `degree` that fits it best: by default, its mean."""
    points, projection = _projection(span_ms, degree)
    flat = waves.reshape(-1, len(WAVE_MS))[:, points] @ projection
    return flat.reshape(*waves.shape[:-1], -1)


@lru_cache(maxsize=64)
def _projection(span_ms: tuple[float, float], degree: int) -> tuple[slice, Floats]:
    points = slice(*np.searchsorted(WAVE_MS, span_ms))
    line = np.linalg.qr(np.vander(WAVE_MS[points], degree + 1)).Q
    return points, (np.eye(len(line)) - line @ line.T).astype(np.float32)


def slopes(waves: Floats, span_ms: tuple[float, float]) -> Floats:
    """The change for each ms over a span of each lead."""
    points = slice(*np.searchsorted(WAVE_MS, span_ms))
    span = waves[..., points]
    return (span[..., 1:] - span[..., :-1]) / np.diff(WAVE_MS[points]).astype(np.float32)


def joined(waves: Floats) -> Floats:
    """Each beat's leads end to end."""
    return waves.reshape(len(waves), -1)


def size(waves: Floats) -> Floats:
    """The length of the last axis as a vector; never quite 0."""
    length: Floats = np.sqrt(np.einsum("...i,...i->...", waves, waves) + _TINY)
    return length


def unit(waves: Floats) -> Floats:
    """The waves scaled to a `size` of 1."""
    return waves / size(waves)[..., None]


def correlation(a: Floats, b: Floats) -> Floats:
    """The cosine along the last axis, which is the correlation of waves whose mean is 0."""
    cosine: Floats = np.einsum("...i,...i->...", a, b) / (size(a) * size(b))
    return cosine


def mismatch(a: Floats, b: Floats) -> Floats:
    """One less the correlation, kept above 0 so that it has a logarithm."""
    return 1.01 - correlation(a, b)


def like_beats(points: Floats, candidates: Ints) -> Ints:
    """(9, beat): each beat itself, and its nearest in each of eight random parts of the candidates.

    That is as good as the eight nearest for taking a mean over, and needs no sorting.
    """
    shares = min(_NEIGHBOURS, len(candidates))
    found = [np.arange(len(points))]
    lifted = np.column_stack([points, np.ones(len(points), np.float32)])
    for share in np.array_split(np.random.default_rng(0).permutation(candidates), shares):
        others = np.column_stack([points[share], -0.5 * size(points[share]) ** 2])
        found.append(share[(lifted @ others.T).argmax(axis=1)])
    return np.array(found)


def mean_over(peers: Ints, values: Floats) -> Floats:
    """For each beat, the mean value of its `like_beats`."""
    mean: Floats = values.take(peers, axis=0).mean(axis=0)
    return mean
