"""Fit the first guess, and write resources/guess.json.

Usage: pip install ".[fit]", then QRSAPP_DATA=FOLDER python scripts/build_guess.py

It is first fitted without each of four folds of patients. Those fits give the scores and the temperature, and
are kept in the cache for benchmarks/unseen.py. Run it whenever an input's meaning changes.
"""

from collections.abc import Iterator

import examples
import jax
import numpy as np
import optax
from examples import UNKNOWN, Example
from fitting import first_weights, minimise, one_cycle, stacked
from strips import Beats, Strips

from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.ecg.features.atrial_rhythm import fibrillation_log_odds
from qrsapp.core.ecg.features.guess import class_log_odds, guess_inputs, guess_waves
from qrsapp.core.ecg.features.measure import add_scores
from qrsapp.core.ecg.features.network import Inputs, as_matrix, standardised

NETWORKS, FILTERS, HIDDEN, WIDTH, STEPS, DECAY = 1, 24, 48, 24, 2500, 0.1
LONG = 128, {"holter": 12, "simulated": 7, "replayed": 3, "vfdb": 1}  # beats in a strip; strips by group
SHORT = 32, {"short holter": 6, "short simulated": 4, "cinc2017": 3, "ludb": 2}
SHORT_WEIGHT = 0.25
SHIFT = 0.2  # noise on each strip's standardised inputs, so that no patient is known by them
WAVES_KEPT = 0.8  # the share of strips that are shown their waveforms


def inputs_of(example: Example) -> tuple[Inputs, Floats]:
    context = example.context()
    inputs = add_scores(context)
    return guess_inputs(context, inputs, fibrillation_log_odds(inputs)), guess_waves(context)


def training_beats() -> tuple[Beats, Floats]:
    """The beats, and their waveforms."""
    chosen = examples.with_excerpts(examples.holter("mitdb") + examples.holter("svdb"), 2500)
    chosen += examples.with_excerpts(examples.simulated(), 2000) + examples.replayed()
    chosen += (
        examples.resting() + examples.malignant() + [e for e in examples.hand_held() if e.version == "N"]
    )
    made = (
        (as_matrix(named).astype(np.float16), waves.astype(np.float16))
        for named, waves in map(inputs_of, chosen)
    )
    inputs, waves = map(np.concatenate, zip(*made, strict=True))
    return Beats(chosen, inputs, np.concatenate([each.classes for each in chosen])), waves


def loss(weights: Arrays, *parts: tuple[Floats, Floats, Mask, Ints]) -> jax.Array:
    total = 0
    for share, (inputs, waves, present, truth) in zip((1, SHORT_WEIGHT), parts, strict=True):
        odds = class_log_odds(weights, inputs, waves, present)
        entropy = optax.softmax_cross_entropy_with_integer_labels(odds, truth.clip(0))
        total += share * entropy.mean(where=present & (truth != UNKNOWN))
    return total


def fit_guess(beats: Beats, waves: Floats, allowed: Mask, networks: int = NETWORKS, seed: int = 0) -> Arrays:
    """Fit to the `allowed` examples."""
    rng, scaling, count = np.random.default_rng(seed), beats.scaling(), beats.inputs.shape[1]
    sources = [Strips(beats, allowed, *kind) for kind in (LONG, SHORT)]

    def part(strips: Strips) -> tuple[Floats, Floats, Mask, Ints]:
        rows, present = strips.draw(rng)
        shift = SHIFT * rng.standard_normal((len(rows), 1, count), np.float32)
        shown = waves[rows]
        shown[rng.random(len(rows)) > WAVES_KEPT] = 0
        return beats.inputs[rows], shift, shown, present, beats.truth[rows]

    def noisy_loss(weights: Arrays, *parts: tuple) -> jax.Array:
        return loss(
            weights,
            *((standardised(scaling, x) + shift, w.astype("float32"), *rest) for x, shift, w, *rest in parts),
        )

    def batches() -> Iterator[tuple]:
        return (tuple(map(part, sources)) for _ in range(STEPS))

    def start() -> Arrays:
        return first_weights(HIDDEN, WIDTH, len(CLINICAL.classes), rng) | {
            "filters": rng.normal(0, 0.1, (waves.shape[2], FILTERS)),
            "shape": rng.normal(0, 0.05, (FILTERS, HIDDEN)),
            "hidden": rng.normal(0, count**-0.5, (count, HIDDEN)),
            "hidden_bias": np.zeros((1, HIDDEN)),
        }

    fitted = [
        minimise(noisy_loss, start(), one_cycle(STEPS, decay=DECAY), batches()) for _ in range(networks)
    ]
    return scaling | stacked(fitted) | {"temperature": np.ones(1, np.float32)}
