"""QRS onset and end.

Each beat is resampled to a fixed grid and described at every instant by how steep, how bent and how far
from the baseline it is, as a share of the beat's own greatest. A small network, the same at every instant,
scores how much the instant looks like an onset, an end, or the inside of a QRS. A boundary is the mean time
under the softmax of its own score plus the inside scores that it would enclose.

The weights are fitted to the Lobachevsky University Database by scripts/build_delineator.py.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.signals import extended, sliding
from qrsapp.core.weights import read_weights, rectified

GRID_MS = np.arange(-189, 218, 7, dtype=np.float32)
_TRACES = ("slope", "bend", "coarse slope", "coarse bend", "level")
FEATURE_NAMES = (
    *(f"{trace} of {leads}" for leads in ("the main lead", "both leads") for trace in _TRACES),
    *("slope × bend", "coarse slope × coarse bend", "slope × coarse slope", "coarse slope × level"),
    *("time from the centre", "sharpness", "mean bend", "mean slope", "mean slope of both leads", "constant"),
)
FEATURES = len(FEATURE_NAMES)
_TIME = GRID_MS[:, None]
_CORE = slice(9, 47)  # of the grid: where the QRS is taken to have its steepest part
_NEAR = np.exp(-((GRID_MS / 130) ** 4))
_FINE_MS, _COARSE_MS = 5.0, 11.0  # standard deviations of the two smoothings
_KNEES = np.array([0.15, 0.15, 0.15, 0.15, 0.3], np.float32)[:, None, None]  # shares that count as half
_TINY = 1e-15
_BLOCK = 192  # beats whose features stay in the cache
_SIDES = np.array([-1, 1], np.float32)[:, None, None]  # of the centre, for the onset and the end
# Sums the inside scores after each onset and before each end, up to a constant.
_ENCLOSED = 0.3 * _SIDES * np.tri(len(GRID_MS), dtype=np.float32)


@dataclass(frozen=True)
class Network:
    """The weights, as NumPy's arrays or, while they are fitted, JAX's."""

    hidden: Floats  # (unit, feature)
    output: Floats  # (score, unit): onset, end, inside as seen from the onset, inside as seen from the end

    def probabilities(self, features: Any, centre_ms: Any) -> Any:
        """(boundary, instant, beat): how likely the onset, and the end, is to lie at each instant."""
        xp = features.__array_namespace__()
        activity = rectified(self.hidden @ features.reshape(FEATURES, -1))
        scores = (self.output @ activity).reshape(4, len(GRID_MS), -1)
        odds = scores[:2] + _ENCLOSED @ scores[2:] - rectified(10 - _SIDES * (_TIME - centre_ms))
        odds = xp.exp((odds - odds.max(axis=1, keepdims=True)).clip(-30, 1))  # subnormal numbers are slow
        return odds / odds.sum(axis=1, keepdims=True)


def delineate(signal: Floats, fs: float, peaks: Ints) -> tuple[Floats, Floats]:
    """Each QRS's onset and end, in ms from its peak.

    `signal` is (lead, time): one or two leads, the main one first, unfiltered and finite, of any scale and
    polarity. A peak may be anywhere in its QRS.
    """
    network = Network(**read_weights("delineator"))
    bounds = np.empty((2, len(peaks)), np.float32)
    windows = beat_windows(signal, fs)
    for start in range(0, len(peaks), _BLOCK):
        block = slice(start, start + _BLOCK)
        features, centre_ms = describe(windows[:, peaks[block]], fs)
        bounds[:, block] = GRID_MS @ network.probabilities(features, centre_ms)
    return bounds[0], bounds[1]


def beat_windows(signal: Floats, fs: float) -> Floats:
    """(lead, sample, time): a view of the stretch that `describe` needs round every sample."""
    width = _slope_filter(fs).shape[1]
    return sliding(extended(signal, width // 2), width)


def describe(windows: Floats, fs: float) -> tuple[Floats, Floats]:
    """The features (feature, instant, beat) of some beats, and the centre of each QRS in ms."""
    leads, count, width = windows.shape
    features = np.empty((FEATURES, len(GRID_MS), count), np.float32)
    # Of each lead: its slope, bend, coarse slope, coarse bend and level.
    traces = np.empty((leads, 5, len(GRID_MS), count), np.float32)
    windows = windows - windows[:, :, width // 2, None]
    np.matmul(_slope_filter(fs), windows.transpose(0, 2, 1), out=traces[:, 0])
    np.matmul(_trace_filters(), traces[:, :1], out=traces[:, 1:])
    coarse_slope, level = traces[:, 2], traces[:, 4]

    steepness = np.einsum("ltb,ltb->tb", coarse_slope, coarse_slope)
    centre_ms = (GRID_MS * _NEAR) @ steepness / (_NEAR @ steepness + _TINY)
    before = 1 / (1 + np.square(np.square((_TIME - centre_ms + 85) / 25)))
    level -= (np.einsum("ltb,tb->lb", level, before) / before.sum(axis=0))[:, None]

    sizes = features[:10].reshape(2, *traces.shape[1:])  # of the main lead, and of both together
    np.abs(traces[0], out=sizes[0])
    np.sqrt(np.einsum("lktb,lktb->ktb", traces, traces), out=sizes[1])
    greatest = sizes[:, :, _CORE].max(axis=2, keepdims=True) + _TINY
    sizes /= sizes + _KNEES * greatest

    # Whether the main lead is speeding up or settling, and leaving the baseline or returning to it.
    trends = features[10:14]
    for trend, (first, second) in zip(trends, ((0, 1), (2, 3), (0, 2), (2, 4)), strict=True):
        np.multiply(traces[0, first], traces[0, second], out=trend)
        trend /= np.abs(trend) + 0.01 * greatest[0, first] * greatest[0, second]

    features[14] = np.abs(_TIME - centre_ms) / 150
    features[15] = np.log(greatest[1, 1] / greatest[1, 2])  # how sharp the beat is as a whole
    features[16:19] = 3 * sizes[[0, 0, 1], [1, 2, 2], _CORE].mean(axis=1, keepdims=True) - 1  # noise, breadth
    features[19] = 1
    return features, centre_ms


def _gaussians(times_ms: Floats, sigma_ms: float) -> Floats:
    """(instant, time): weights that average round each instant of the grid."""
    weights: Floats = np.exp(-0.5 * np.square((times_ms - _TIME) / sigma_ms))
    weights[weights < 1e-6] = 0
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


@lru_cache(maxsize=8)
def _slope_filter(fs: float) -> Floats:
    """(instant, sample): the slope per step of the grid, from a line fitted round each instant."""
    sigma_ms = max(_FINE_MS, 640 / fs)
    half = int((GRID_MS[-1] + 4 * sigma_ms) * fs / 1000)
    times_ms = np.arange(-half, half + 1) * 1000 / fs
    weights = _gaussians(times_ms, sigma_ms)
    lag = (times_ms - (weights @ times_ms)[:, None]) / (GRID_MS[1] - GRID_MS[0])
    slopes: Floats = weights * lag / (weights * lag**2).sum(axis=1, keepdims=True)
    return slopes.astype(np.float32)


@cache
def _trace_filters() -> Floats:
    """From the slope to the bend, the coarse slope, the coarse bend and the level."""
    same = np.eye(len(GRID_MS))
    change, coarse = np.gradient(same, axis=0), _gaussians(GRID_MS, _COARSE_MS)
    return np.array([change, coarse, change @ coarse, np.tri(len(same)) - same / 2], np.float32)
