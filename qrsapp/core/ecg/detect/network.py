"""The convolutional network that reads one lead: where its beats are, and whether it is VF or noise.

It is a small U-Net (Ronneberger et al., 2015). The encoder halves the rate five times and judges each frame
from about five seconds either side. The decoder brings that context back to each cell of 64 ms. The same code
runs on NumPy's arrays here and on JAX's in scripts/build_detector.py.
"""

from collections.abc import Mapping
from math import gcd
from typing import Any, NamedTuple

import numpy as np

from qrsapp.core.signals import sliding_product

CELL = 8  # conditioned samples: the step in which beats are scored
_LONG_ROW = 32  # places
Array = Any  # of NumPy or of JAX
Weights = Mapping[str, Array]


class Layer(NamedTuple):
    """A convolution. One with a `spread` gives that many outputs at each place, and so raises the rate."""

    taps: int
    inputs: int
    outputs: int
    stride: int = 1
    spread: int = 1


LAYERS = {
    "down31": Layer(16, 1, 16, stride=4),  # each is named by its rate in Hz
    "down16": Layer(4, 16, 24, stride=2),
    "down8": Layer(4, 24, 32, stride=2),
    "down4": Layer(4, 32, 32, stride=2),
    "down2": Layer(4, 32, 40, stride=2),
    "down1": Layer(4, 40, 48, stride=2),
    "near": Layer(3, 48, 48),
    "far": Layer(5, 48, 48),
    "frames": Layer(1, 48, 3),
    "up4": Layer(1, 48, 32, spread=4),
    "across4": Layer(3, 32, 32),
    "up8": Layer(1, 32, 32, spread=2),
    "across8": Layer(1, 32, 32),
    "up16": Layer(1, 32, 16, spread=2),
    "across16": Layer(1, 24, 16),
    "cells": Layer(1, 16, 2),
}
# The outputs. VF, NOISE and BEAT are log odds, and TRUST is the log of a lead's weight against the others.
VF, TRUST, NOISE = 0, 1, 2
BEAT = 0


def encode(weights: Weights, wave: Array) -> dict[str, Array]:
    """Each layer's (lead, time, channel) for a scaled (lead, time) wave. "frames" has VF, TRUST and NOISE."""
    xp = wave.__array_namespace__()
    values = (wave / xp.sqrt(1 + abs(wave)))[..., None]  # compresses large artefacts
    layers = {}
    for name in ("down31", "down16", "down8", "down4", "down2", "down1"):
        layers[name] = values = _rectified(_convolve(weights, name, values))
    for name in ("near", "far"):
        layers[name] = values = values + _rectified(_convolve(weights, name, values))
    return layers | {"frames": _convolve(weights, "frames", values)}


def decode(weights: Weights, layers: Mapping[str, Array]) -> Array:
    """(lead, cell, output) with BEAT and TRUST, from `encode`'s layers."""
    values = layers["far"]
    for rate in (4, 8, 16):
        values = _convolve(weights, f"up{rate}", values)
        values += _convolve(weights, f"across{rate}", layers[f"down{rate}"])
        values = _rectified(values)
    return _convolve(weights, "cells", values)


def pooled(odds: Array, trust: Array) -> Array:
    """The mean of (..., lead, time) log odds over the leads, weighted by the softmax of their trust."""
    shares = odds.__array_namespace__().exp(trust - trust.max(axis=-2, keepdims=True))
    return (shares * odds).sum(axis=-2) / shares.sum(axis=-2)


def _convolve(weights: Weights, name: str, values: Array) -> Array:
    layer = LAYERS[name]
    result = values @ weights[name] if layer.taps == 1 else _over_taps(values, weights[name], layer)
    if (bias := weights.get(f"{name}_bias")) is not None:
        repeats = gcd(result.shape[1], _LONG_ROW)  # NumPy adds short rows slowly
        result = result.reshape(-1, repeats * len(bias))
        result += bias[None].repeat(repeats, axis=0).ravel()
    return result.reshape(len(values), -1, layer.outputs)


def _over_taps(values: Array, matrix: Array, layer: Layer) -> Array:
    """(lead, place, output): the values under the taps, with zeros beyond the ends, times a matrix."""
    xp, (leads, length, channels) = values.__array_namespace__(), values.shape
    zeros = xp.zeros((leads, (layer.taps - layer.stride) // 2, channels), values.dtype)
    padded = xp.concat([zeros, values, zeros], axis=1).reshape(leads, -1)
    step = layer.stride * channels
    if xp is np:
        return sliding_product(padded, matrix, step)
    rows, places = padded.reshape(leads, -1, step), length // layer.stride  # JAX has no strided views
    taps = [rows[:, tap : tap + places] for tap in range(layer.taps // layer.stride)]
    return xp.concat(taps, axis=2) @ matrix


def _rectified(values: Array) -> Array:
    if isinstance(values, np.ndarray):
        return values.clip(0, np.inf, out=values)
    return values * (values > 0)
