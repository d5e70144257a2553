"""A convolutional network along a sequence of beats. It runs on NumPy's arrays, and on JAX's to be fitted."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.weights import rectified

REACHES = (1, 2, 4, 8, 16, 32, 1)  # of the layers, in beats: together they see 64 on either side
Inputs = dict[str, Floats]  # by name, a value a beat


def as_matrix(inputs: Inputs) -> Floats:
    """(beat, input)."""
    return np.array(list(inputs.values()), np.float32).T


def logarithm(values: Floats) -> Floats:
    """The logarithm of a size or a ratio, which is finite also at 0."""
    logs: Floats = np.log(np.maximum(values, 1e-3))
    return logs


def logistic(log_odds: Floats) -> Floats:
    """The probability that has these log odds."""
    probability: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return probability


def softmax(scores: Floats) -> Floats:
    """Probabilities along the first axis, from log odds."""
    odds: Floats = np.exp(scores - scores.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def standardised(weights: Mapping[str, Any], inputs: Any) -> Any:
    """Inputs as standard scores of the training beats, clipped so that no odd value decides alone."""
    return ((inputs - weights["centre"]) / weights["spread"]).clip(-4, 4)


def sequence_log_odds(weights: Mapping[str, Any], inputs: Any, present: Any = None) -> Any:
    """(..., beat, class) from (..., beat, input), by residual dilated convolutions.

    The weights may have a leading axis of networks. `present` is 0 where a batch is padded, and else 1.
    """
    xp, beats = inputs.__array_namespace__(), inputs.shape[-2]
    state = weights["input"].mT @ inputs.mT + weights["input_bias"].mT  # (..., channel, beat)
    for layer, reach in enumerate(REACHES):
        active = rectified(state) if present is None else rectified(state) * present[..., None, :]
        blank = xp.zeros((*state.shape[:-1], reach), state.dtype)
        active = xp.concat([blank, active, blank], axis=-1)
        state += weights["mix_bias"][..., layer, :, :].mT
        for tap in range(3):
            state += weights["mix"][..., layer, tap, :, :].mT @ active[..., tap * reach : tap * reach + beats]
    return rectified(state).mT @ weights["output"] + weights["output_bias"]
