"""Statistics over neighbouring beats. Each takes a value a beat and gives a value a beat."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from qrsapp.core.arrays import Floats, Mask
from qrsapp.core.signals import mirrored, sliding

_Item = TypeVar("_Item", bound=np.generic)


def shifted(values: NDArray[_Item], by: int) -> NDArray[_Item]:
    """The value of the beat `by` places later. The ends repeat."""
    return values.take(np.arange(by, len(values) + by), axis=0, mode="clip")


def running_quantile(values: Floats, reach: int, quantile: float = 0.5, among: Mask | None = None) -> Floats:
    """Over `reach` beats on either side, counting only those `among`, unless there are none."""
    rows = np.flatnonzero(among) if among is not None and among.any() else np.arange(len(values))
    step = max(reach // 8, 1)
    windows = sliding(mirrored(values[rows], reach), 2 * reach + 1, step)
    found = np.sort(windows)[:, round(2 * reach * quantile)]
    return np.interp(np.arange(len(values)), rows[::step], found).astype(np.float32)


def running_mean(values: Floats, reach: int) -> Floats:
    """Over `reach` beats on either side, the nearer counting more."""
    bell = np.hanning(2 * reach + 3)[1:-1]
    return np.convolve(mirrored(values, reach), bell / bell.sum(), "valid")


def spread_over(among: Mask, values: Floats) -> Floats:
    """Values known only for the beats `among`, interpolated to all."""
    everywhere: Floats = np.interp(np.arange(len(among)), np.flatnonzero(among), values)
    return everywhere.astype(np.float32)


def or_else(chosen: Mask, others: Mask) -> Mask:
    """The beats chosen, or the others if there are none."""
    return chosen if chosen.any() else others
