"""Fit the atrial fibrillation network, and write resources/fibrillation.json.

Usage: pip install ".[fit]", then QRSAPP_DATA=FOLDER python scripts/build_fibrillation.py

mitdb and svdb are never fitted to. Run scripts/build_guess.py afterwards, since the first guess reads this
network. The fits without each fold of cinc2017 are kept in the cache, for benchmarks/atrial_fibrillation.py.
"""

from collections.abc import Iterator

import examples
import jax
import numpy as np
import optax
from examples import UNKNOWN, Example
from fitting import first_weights, minimise, one_cycle, stacked
from folds import SHORT_FOLDS, short_fold_of, weights_path
from strips import Beats, Strips

from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.ecg.features.atrial_rhythm import fibrillation_log_odds
from qrsapp.core.ecg.features.ectopy import TIMING_INPUTS
from qrsapp.core.ecg.features.measure import add_scores
from qrsapp.core.ecg.features.network import as_matrix, sequence_log_odds, standardised
from qrsapp.core.weights import write_weights

WIDTH, STEPS = 24, 2500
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


def fit_fibrillation(beats: Beats, allowed: Mask) -> Arrays:
    """Fit one network to the `allowed` examples."""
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

    return minimise(loss, first_weights(count, WIDTH, 1, rng), one_cycle(STEPS), batches())


def score_and_write(chosen: list[Example], scaling: Arrays, networks: list[Arrays]) -> None:
    """Score each network on the fold that it was fitted without, and ship them all, to be averaged."""
    called: dict[bool, list[bool]] = {True: [], False: []}
    for fold, network in enumerate(networks):
        weights = scaling | stacked([network])
        np.savez(weights_path(fold, "fibrillation"), **weights)
        for each in chosen:
            if each.database == "cinc2017" and short_fold_of(each.database, each.name) == fold:
                odds = fibrillation_log_odds(add_scores(each.context()), weights)
                called[each.version == "A"].append(np.median(odds) > 0)
    write_weights(
        examples.RESOURCES / "fibrillation.json",
        scaling | stacked(networks),
        purpose="atrial fibrillation",
        inputs=list(add_scores(chosen[0].context())),
        records=examples.training_records(chosen),
        scores={
            "Se by each record's median beat, cinc2017, three folds": 100 * np.mean(called[True]),
            "specificity by the same": 100 - 100 * np.mean(called[False]),
        },
    )


def main() -> None:
    beats = training_beats()
    folds = np.array([short_fold_of(each.database, each.name) for each in beats.examples])
    networks = [fit_fibrillation(beats, folds != fold) for fold in range(SHORT_FOLDS)]
    score_and_write(list(beats.examples), beats.scaling(), networks)


if __name__ == "__main__":
    main()
