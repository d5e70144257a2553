"""Fit the atrial fibrillation network, and write resources/fibrillation.json.

Usage: pip install ".[fit]", then QRSAPP_DATA=FOLDER python scripts/build_fibrillation.py

mitdb and svdb are never fitted to. Run scripts/build_guess.py afterwards, since the first guess reads this
network. The fits without each fold of cinc2017 are kept in the cache, for benchmarks/atrial_fibrillation.py.
"""

from collections.abc import Iterator
from itertools import compress

import examples
import jax
import numpy as np
import optax
from examples import UNKNOWN
from fitting import first_weights, minimise, one_cycle, stacked
from folds import SHORT_FOLDS, short_fold_of, weights_path
from strips import Beats, Strips

from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.ecg.features.atrial_rhythm import fibrillation_log_odds
from qrsapp.core.ecg.features.ectopy import TIMING_INPUTS
from qrsapp.core.ecg.features.measure import add_scores
from qrsapp.core.ecg.features.network import as_matrix, sequence_log_odds, standardised
from qrsapp.core.weights import write_weights

NETWORKS, WIDTH, STEPS = 2, 24, 2500
LONG = 160, {"simulated": 9, "replayed": 8, "vfdb": 1}  # beats in a strip, and strips in a batch by group
SHORT = 56, {"cinc2017": 20, "ludb": 2, "short simulated": 3, "short replayed": 3}
SHIFT = 0.15  # noise on each strip's standardised waveform inputs, since real waves differ from ours


def training_beats() -> Beats:
    drawn = examples.with_excerpts(examples.simulated() + examples.replayed(), 2500)
    chosen = drawn + examples.hand_held() + examples.resting() + examples.malignant()
    inputs = [as_matrix(add_scores(each.context())).astype(np.float16) for each in chosen]
    return Beats(chosen, np.concatenate(inputs), np.concatenate([each.fibrillation for each in chosen]))


def loss(weights: Arrays, *parts: tuple[Floats, Mask, Ints]) -> jax.Array:
    total = 0
    for inputs, present, truth in parts:
        entropy = optax.sigmoid_binary_cross_entropy(
            sequence_log_odds(weights, inputs, present)[..., 0], truth == 1
        )
        total += entropy.mean(where=present & (truth != UNKNOWN))
    return total


def fit_fibrillation(beats: Beats, allowed: Mask, networks: int) -> Arrays:
    """Fit to the `allowed` examples."""
    rng, scaling, count = np.random.default_rng(0), beats.scaling(), beats.inputs.shape[1]
    sources = [Strips(beats, allowed, *kind) for kind in (LONG, SHORT)]

    def part(strips: Strips) -> tuple[Floats, Mask, Ints]:
        rows, present = strips.draw(rng)
        shift = (
            SHIFT
            * rng.standard_normal((len(rows), 1, count), np.float32)
            * (np.arange(count) >= TIMING_INPUTS)
        )
        return (
            standardised(scaling, beats.inputs[rows].astype(np.float32)) + shift,
            present,
            beats.truth[rows],
        )

    def batches() -> Iterator[tuple]:
        return (tuple(map(part, sources)) for _ in range(STEPS))

    fitted = [
        minimise(loss, first_weights(count, WIDTH, 1, rng), one_cycle(STEPS), batches())
        for _ in range(networks)
    ]
    return scaling | stacked(fitted)


def main() -> None:
    beats, called = training_beats(), {"A": [], "other": []}
    folds = np.array([short_fold_of(each.database, each.name) for each in beats.examples])
    for fold in range(SHORT_FOLDS):
        weights = fit_fibrillation(beats, folds != fold, 1)
        np.savez(weights_path(fold, "fibrillation"), **weights)
        for each in compress(beats.examples, folds == fold):
            if each.database == "cinc2017":
                odds = fibrillation_log_odds(add_scores(each.context()), weights)
                called["A" if each.version == "A" else "other"].append(np.median(odds) > 0)
    scores = {
        "Se by record, cinc2017, three folds": 100 * np.mean(called["A"]),
        "specificity by record, cinc2017, three folds": 100 - 100 * np.mean(called["other"]),
    }
    print(scores)
    write_weights(
        examples.RESOURCES / "fibrillation.json",
        fit_fibrillation(beats, np.ones(len(folds), bool), NETWORKS),
        purpose="atrial fibrillation",
        inputs=list(add_scores(beats.examples[0].context())),
        records=examples.training_records(beats.examples),
        scores=scores,
    )


if __name__ == "__main__":
    main()
