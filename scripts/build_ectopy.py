"""Fit the ectopy networks to simulated patients, and write resources/ectopy.json.

Usage: pip install ".[fit]", then python scripts/build_ectopy.py

Run it whenever their evidence changes. It reads no recording, and takes a quarter of an hour on two cores.
"""

from pathlib import Path
from unittest.mock import patch

import jax
import numpy as np
import optax
from joblib import Parallel, delayed
from patients.signal import simulate

from qrsapp.core.arrays import Arrays, Floats, Ints
from qrsapp.core.ecg.features import context
from qrsapp.core.ecg.features.ectopy import REACHES, TIMING_INPUTS, class_log_odds
from qrsapp.core.ecg.features.measure import measure_beats
from qrsapp.core.weights import write_weights

PATIENTS, HELD_OUT, BEATS = 8000, 300, 1000
NETWORKS, WIDTH = 4, 16
STEPS, BATCH, STRIP_BEATS = 5000, 24, 256
SHAPE_NOISE = 0.07  # a strip's waveform evidence is shifted by this much, since real waves differ from ours


def patient(seed: int) -> tuple[Floats, Ints]:
    """The evidence for BEATS beats, measured as a real recording's are, and their classes."""
    recording, samples, classes = simulate(seed, BEATS + 40)
    with patch.object(context, "ectopy_score", return_value=0) as network:
        sound = measure_beats(recording, samples).flaw == 0
    rows = np.arange(BEATS) % sound.sum()
    return network.call_args.args[0][rows], classes[sound][rows]


def first_weights(inputs: int, rng: np.random.Generator) -> Arrays:
    return {
        "input": rng.normal(0, inputs**-0.5, (inputs, WIDTH)),
        "input_bias": np.zeros((1, WIDTH)),
        "mix": rng.normal(0, 0.5 * (3 * WIDTH) ** -0.5, (len(REACHES), 3, WIDTH, WIDTH)),
        "mix_bias": np.zeros((len(REACHES), 1, WIDTH)),
        "output": rng.normal(0, 0.1, (WIDTH, 3)),
        "output_bias": np.zeros((1, 3)),
    }


def loss(weights: Arrays, evidence: Floats, classes: Ints) -> jax.Array:
    return optax.softmax_cross_entropy_with_integer_labels(class_log_odds(weights, evidence), classes).mean()


def fit_network(evidence: Floats, classes: Ints, seed: int) -> Arrays:
    """`evidence` is (patient, beat, input)."""
    rng, inputs = np.random.default_rng(seed), evidence.shape[-1]
    rate = optax.cosine_onecycle_schedule(STEPS, 6e-3)
    optimiser = optax.chain(optax.clip_by_global_norm(1), optax.adamw(rate, weight_decay=0.05))

    @jax.jit
    def step(weights: Arrays, state: optax.OptState, *batch: np.ndarray) -> tuple[Arrays, optax.OptState]:
        change, state = optimiser.update(jax.grad(loss)(weights, *batch), state, weights)
        return optax.apply_updates(weights, change), state

    weights = first_weights(inputs, rng)
    state = optimiser.init(weights)
    for _ in range(STEPS):
        first = rng.integers(BEATS - STRIP_BEATS + 1, size=(BATCH, 1))
        strips = rng.integers(len(evidence), size=(BATCH, 1)), first + np.arange(STRIP_BEATS)
        noise = rng.normal(0, SHAPE_NOISE, (BATCH, 1, inputs)) * (np.arange(inputs) >= TIMING_INPUTS)
        weights, state = step(weights, state, evidence[strips] + noise.astype(np.float32), classes[strips])
    return jax.device_get(weights)


def main() -> None:
    patients = Parallel(-1)(map(delayed(patient), range(HELD_OUT + PATIENTS)))
    evidence, classes = map(np.array, zip(*patients, strict=True))
    networks = [fit_network(evidence[HELD_OUT:], classes[HELD_OUT:], seed) for seed in range(NETWORKS)]
    for weights in networks:
        print(
            f"Loss on unseen simulated patients: {loss(weights, evidence[:HELD_OUT], classes[:HELD_OUT]):.4f}"
        )
    stacked = {key: np.array([weights[key] for weights in networks]) for key in networks[0]}
    write_weights(
        Path(__file__).parents[1] / "resources" / "ectopy.json",
        stacked,
        purpose="the ectopy scores",
        inputs=["timing", "waveforms"],
        records={},
        scores={},
    )


if __name__ == "__main__":
    main()
