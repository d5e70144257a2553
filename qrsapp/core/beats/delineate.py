"""QRS onset and end."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qrsapp.core.arrays import Floats, Ints

_GRID = np.arange(-160, 181, 4, dtype=np.float32)


def delineate(signal: Floats, fs: float, peaks: Ints) -> tuple[Floats, Floats]:
    """QRS onset and end in ms from each peak. `signal` is (lead, time), the main lead first."""
    half = int(0.22 * fs)
    lag = (np.arange(-half, half + 1)[:, None] * 1000 / fs - _GRID) / 6
    slope = lag * np.exp(-(lag**2) / 2)
    slope = (slope - slope.mean(axis=0)).astype(np.float32)
    padded = np.pad(signal, ((0, 0), (half, half)), "edge")
    windows = sliding_window_view(padded, 2 * half + 1, axis=1)[:, peaks]
    energy = np.cumsum(np.abs(windows @ slope).sum(axis=0) ** 2, axis=1)
    onset = _GRID[(energy >= 0.01 * energy[:, -1:]).argmax(axis=1)]
    end = _GRID[(energy >= 0.98 * energy[:, -1:]).argmax(axis=1)]
    return np.minimum(onset, -10), np.maximum(end, 10)
