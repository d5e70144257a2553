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
from strips import Beats, Strips, group_of

from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.ecg.features.atrial_rhythm import fibrillation_log_odds
from qrsapp.core.ecg.features.ectopy import TIMING_INPUTS
from qrsapp.core.ecg.features.measure import add_scores
from qrsapp.core.ecg.features.network import as_matrix, sequence_log_odds, standardised
from qrsapp.core.weights import write_weights

WIDTH, STEPS = 24, 2500
NETWORKS = 3  # fitted from different seeds, and averaged
LONG = 160, {"simulated": 9, "replayed": 8, "vfdb": 1}  # beats in a strip, and strips in a batch by group
SHORT = 56, {"cinc2017": 26, "short simulated": 3, "short replayed": 3}
RESTING = 14, {"short cinc2017": 14, "ludb": 4}  # about 10 s
SHARES = 1, 1.25, 0.25  # of those three in the loss
SHIFT = 0.15  # noise on each strip's standardised waveform inputs, since real waves differ from ours


def training_beats() -> Beats:
    drawn = examples.with_excerpts(examples.simulated() + examples.replayed(), 2500)
    chosen = (
        drawn
        + examples.with_excerpts(examples.hand_held(), 4000, 14)
        + examples.resting()
        + examples.malignant()
    )
    inputs = [as_matrix(add_scores(each.context())).astype(np.float16) for each in chosen]
    return Beats(chosen, np.concatenate(inputs), np.concatenate([each.fibrillation for each in chosen]))


def loss(weights: Arrays, *parts: tuple[Floats, Mask, Ints]) -> jax.Array:
    total = 0
    for share, (inputs, present, truth) in zip(SHARES, parts, strict=True):
        entropy = optax.sigmoid_binary_cross_entropy(
            sequence_log_odds(weights, inputs, present)[..., 0], truth == 1
        )
        total += share * entropy.mean(where=present & (truth != UNKNOWN))
    return total


def fit_network(beats: Beats, allowed: Mask, seed: int) -> Arrays:
    """Fit one network to the `allowed` examples."""
    rng, scaling, count = np.random.default_rng(seed), beats.scaling(), beats.inputs.shape[1]
    sources = [Strips(beats, allowed, *kind) for kind in (LONG, SHORT, RESTING)]

    def part(strips: Strips) -> tuple[Floats, Mask, Ints]:
        rows, present = strips.draw(rng)
        shift = (
            SHIFT
            * rng.standard_normal((len(rows), 1, count), np.float32)
            * (np.arange(count) >= TIMING_INPUTS)
        )
        inputs = standardised(scaling, beats.inputs[rows].astype(np.float32)) + shift
        return inputs, present, beats.truth[rows]

    def batches() -> Iterator[tuple]:
        return (tuple(map(part, sources)) for _ in range(STEPS))

    return minimise(loss, first_weights(count, WIDTH, 1, rng), one_cycle(STEPS), batches())


def fit_without(beats: Beats, fold: int | None) -> Arrays:
    """Weights fitted without a fold, or to all."""
    allowed = np.array([fold is None or short_fold_of(e.database, e.name) != fold for e in beats.examples])
    return beats.scaling() | stacked([fit_network(beats, allowed, seed) for seed in range(NETWORKS)])


def score_and_write(chosen: list[Example], by_fold: list[Arrays], shipped: Arrays) -> None:
    """Score each fold by the weights that were fitted without it, and write those fitted to all."""
    called: dict[bool, list[bool]] = {True: [], False: []}
    for fold, weights in enumerate(by_fold):
        np.savez(weights_path(fold, "fibrillation"), **weights)
        for each in chosen:
            if group_of(each) == "cinc2017" and short_fold_of(each.database, each.name) == fold:
                odds = fibrillation_log_odds(add_scores(each.context()), weights)
                called[each.version == "A"].append(np.median(odds) > 0)
    write_weights(
        examples.RESOURCES / "fibrillation.json",
        shipped,
        purpose="atrial fibrillation",
        inputs=list(add_scores(chosen[0].context())),
        records=examples.training_records(chosen),
        scores={
            "Se by each record's median beat, cinc2017, five folds": 100 * np.mean(called[True]),
            "specificity by the same": 100 - 100 * np.mean(called[False]),
        },
    )


def main() -> None:
    beats = training_beats()
    by_fold = [fit_without(beats, fold) for fold in range(SHORT_FOLDS)]
    score_and_write(list(beats.examples), by_fold, fit_without(beats, None))


if __name__ == "__main__":
    main()
