"""Fitting networks with JAX and optax."""

from collections.abc import Callable, Iterable
from typing import Any

import jax
import numpy as np
import optax

from qrsapp.core.arrays import Arrays
from qrsapp.core.ecg.features.network import REACHES


def minimise(
    loss: Callable[..., jax.Array],
    weights: Arrays,
    optimiser: optax.GradientTransformation,
    batches: Iterable[tuple[Any, ...]],
) -> Arrays:
    """The weights after one step down `loss(weights, *batch)` for each batch."""

    @jax.jit
    def step(weights: Arrays, state: optax.OptState, *batch: Any) -> tuple[Arrays, optax.OptState]:
        change, state = optimiser.update(jax.grad(loss)(weights, *batch), state, weights)
        return optax.apply_updates(weights, change), state

    weights = {key: np.asarray(values, np.float32) for key, values in weights.items()}
    state = optimiser.init(weights)
    for batch in batches:
        weights, state = step(weights, state, *batch)
    return jax.device_get(weights)


def one_cycle(steps: int, rate: float = 6e-3, decay: float = 0.05) -> optax.GradientTransformation:
    """AdamW with clipped gradients, at a learning rate that rises and then falls."""
    schedule = optax.cosine_onecycle_schedule(steps, rate)
    return optax.chain(optax.clip_by_global_norm(1), optax.adamw(schedule, weight_decay=decay))


def first_weights(inputs: int, width: int, outputs: int, rng: np.random.Generator) -> Arrays:
    """Random weights for `sequence_log_odds`."""
    return {
        "input": rng.normal(0, inputs**-0.5, (inputs, width)),
        "input_bias": np.zeros((1, width)),
        "mix": rng.normal(0, 0.5 * (3 * width) ** -0.5, (len(REACHES), 3, width, width)),
        "mix_bias": np.zeros((len(REACHES), 1, width)),
        "output": rng.normal(0, 0.1, (width, outputs)),
        "output_bias": np.zeros((1, outputs)),
    }


def stacked(networks: list[Arrays]) -> Arrays:
    """The weights of several networks, along a new first axis."""
    return {key: np.array([weights[key] for weights in networks]) for key in networks[0]}
