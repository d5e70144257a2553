"""Linearisation (paper, 2.4): a monotone piecewise-linear map of one dimension onto 0..1."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.errors import InputError, choose

PRESETS = {
    "range": "Range",
    "quantile": "Quantile",
    "separation": "Equal separation",
    "standard": "Standard score",
    "log": "Standard score of the logarithm",
    "shared": "Scale shared by all waveform components",
}
CUSTOM = "custom"
CLIP_SD = 4.0
_LEVELS = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class Knots:
    """The corners of the map. It is flat outside them."""

    x: tuple[float, ...]
    y: tuple[float, ...]

    def __post_init__(self) -> None:
        x, y = np.array(self.x), np.array(self.y)
        if len(x) != len(y) or len(x) < 2 or not np.isfinite([x, y]).all():
            raise InputError("A linearisation needs two or more knots, each a pair of numbers.")
        if (np.diff(x) <= 0).any() or (np.diff(y) < 0).any() or y[0] < 0 or y[-1] > 1:
            raise InputError("The knots of a linearisation must rise from left to right, within 0 to 1.")

    def apply(self, values: Floats) -> Floats:
        """The values mapped onto 0..1."""
        mapped: Floats = np.interp(values, self.x, self.y)
        return mapped


def straight(low: float, high: float) -> Knots:
    """The line from `low` to `high`. A constant dimension lands in the middle."""
    pad = 0.0 if high > low else max(abs(low), 1.0)
    return Knots((float(low - pad), float(high + pad)), (0.0, 1.0))


def fit_knots(preset: str, values: Floats, labels: Ints) -> Knots:
    """The knots that a preset gives for these values. Only "separation" reads the labels."""
    choose("linearisation", preset, PRESETS)
    values = values.astype(np.float64)
    low, high = values.min(), values.max()
    if preset == "range" or low == high:
        return straight(low, high)
    if preset == "log" and high > 0:
        logs = np.log(np.maximum(values, values[values > 0].min()))
        return _through(np.exp(logs.mean() + (2 * _LEVELS - 1) * CLIP_SD * logs.std()), _LEVELS)
    if preset in ("standard", "log", "shared"):
        return straight(values.mean() - CLIP_SD * values.std(), values.mean() + CLIP_SD * values.std())
    weights = _equal_shares(labels) if preset == "separation" else np.ones(len(values))
    x = np.quantile(values, _LEVELS, weights=weights, method="inverted_cdf")
    return _through(x, _LEVELS)


def _equal_shares(labels: Ints) -> Floats:
    """Weights under which the normal (commonest) class and all the others each fill half of the axis."""
    known = labels >= 0
    if not known.any():
        return np.ones(len(labels))
    normal = labels == np.bincount(labels[known]).argmax()
    abnormal = known & ~normal
    weights: Floats = normal / normal.sum() + abnormal / max(abnormal.sum(), 1)
    return weights


def _through(x: Floats, y: Floats) -> Knots:
    """Knots through the points, with those that share an x merged, stretched to fill 0..1."""
    distinct, group = np.unique(x, return_inverse=True)
    if len(distinct) < 2:
        return straight(distinct[0], distinct[0])
    merged = np.bincount(group, y) / np.bincount(group)
    return Knots(tuple(distinct.tolist()), tuple(((merged - merged[0]) / np.ptp(merged)).tolist()))
