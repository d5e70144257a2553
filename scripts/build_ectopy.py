"""Fit the ectopy networks to simulated patients, and write resources/ectopy.json.

Usage: pip install ".[fit]", then python scripts/build_ectopy.py

Run it whenever their inputs change. It reads no recording, and takes a quarter of an hour on two cores.
"""

from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
import optax
from fitting import first_weights, minimise, one_cycle, stacked
from joblib import Parallel, delayed
from patients.signal import simulate
from sklearn.metrics import f1_score

from qrsapp.core.arrays import Arrays, Floats, Ints
from qrsapp.core.ecg.features.ectopy import TIMING_INPUTS, ectopy_inputs
from qrsapp.core.ecg.features.measure import context_of, measure_signal
from qrsapp.core.ecg.features.network import Inputs, as_matrix, sequence_log_odds
from qrsapp.core.weights import write_weights

PATIENTS, HELD_OUT, BEATS = 8000, 300, 1000
NETWORKS, WIDTH = 4, 16
STEPS, BATCH, STRIP_BEATS = 5000, 24, 256
SHAPE_NOISE = 0.07  # a strip's waveform inputs are shifted by this much, since real waves differ from ours


def patient(seed: int) -> tuple[Inputs, Ints]:
    """The inputs for BEATS beats, measured as a real recording's are, and their classes."""
    recording, samples, classes = simulate(seed, BEATS + 40)
    found = measure_signal(recording, samples)
    sound = np.flatnonzero(found.flaw == 0)
    rows = np.arange(BEATS) % len(sound)
    inputs = ectopy_inputs(context_of(found, sound))
    return {name: values[rows].astype(np.float32) for name, values in inputs.items()}, classes[sound][rows]


def cohort(seeds: range) -> tuple[Floats, Ints]:
    """Inputs as (patient, beat, input), and classes as (patient, beat)."""
    inputs, classes = zip(*Parallel(-1)(map(delayed(patient), seeds)), strict=True)
    return np.array([*map(as_matrix, inputs)]), np.array(classes)


def loss(weights: Arrays, inputs: Floats, classes: Ints) -> jax.Array:
    return optax.softmax_cross_entropy_with_integer_labels(sequence_log_odds(weights, inputs), classes).mean()


def fit_network(inputs: Floats, classes: Ints, seed: int) -> Arrays:
    rng, count = np.random.default_rng(seed), inputs.shape[-1]

    def batches() -> Iterator[tuple[Floats, Ints]]:
        for _ in range(STEPS):
            first = rng.integers(BEATS - STRIP_BEATS + 1, size=(BATCH, 1))
            strips = rng.integers(len(inputs), size=(BATCH, 1)), first + np.arange(STRIP_BEATS)
            noise = rng.normal(0, SHAPE_NOISE, (BATCH, 1, count)) * (np.arange(count) >= TIMING_INPUTS)
            yield inputs[strips] + noise.astype(np.float32), classes[strips]

    return minimise(loss, first_weights(count, WIDTH, 3, rng), one_cycle(STEPS), batches())


def score_and_write(weights: Arrays) -> None:
    inputs, classes = cohort(range(HELD_OUT))
    called = [sequence_log_odds(weights, each).mean(axis=0).argmax(axis=1) > 0 for each in inputs]
    f1 = 100 * f1_score(classes.ravel() > 0, np.ravel(called))
    write_weights(
        Path(__file__).parents[1] / "resources" / "ectopy.json",
        weights,
        purpose="the ectopy score",
        inputs=list(patient(0)[0]),
        records={},
        scores={f"F1 of ectopic beats, {HELD_OUT} other simulated patients": f1},
    )


def main() -> None:
    training = cohort(range(HELD_OUT, HELD_OUT + PATIENTS))
    score_and_write(stacked([fit_network(*training, seed) for seed in range(NETWORKS)]))


if __name__ == "__main__":
    main()
