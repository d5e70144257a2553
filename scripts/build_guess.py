"""Fit the first guess, and write resources/guess.json.

Usage: pip install ".[fit]", then QRSAPP_DATA=FOLDER python scripts/build_guess.py

It is fitted without each of four folds of patients, and then to all. The first fits give the scores and the
temperature, and are kept in the cache for benchmarks/unseen.py. Run it whenever an input's meaning changes.
"""

from collections.abc import Iterator

import examples
import jax
import numpy as np
import optax
from examples import UNKNOWN, Example
from fitting import first_weights, minimise, one_cycle, stacked
from folds import FOLDS, fold_of, held_out, weights_path
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.metrics import f1_score
from strips import Beats, Strips

from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.ecg.features.atrial_rhythm import fibrillation_log_odds
from qrsapp.core.ecg.features.guess import class_log_odds, guess_inputs, guess_probabilities, guess_waves
from qrsapp.core.ecg.features.measure import add_scores
from qrsapp.core.ecg.features.network import Inputs, as_matrix, standardised
from qrsapp.core.weights import write_weights

FILTERS, HIDDEN, WIDTH, STEPS, DECAY = 24, 48, 24, 3000, 0.1
NETWORKS = 2  # fitted from different seeds, and averaged
LONG = 128, {"holter": 12, "simulated": 7, "replayed": 3, "vfdb": 1}  # beats in a strip; strips by group
SHORT = 32, {"short holter": 6, "short simulated": 4, "cinc2017": 3, "ludb": 2}
SHORT_WEIGHT = 0.25
SHIFT = 0.3  # noise on each strip's standardised inputs, so that no patient is recognised by them
INPUTS_SHOWN = 0.8  # the share of its inputs that each strip is shown, for the same reason
WAVES_SHOWN = 0.8  # the share of strips that are shown their waveforms
# Inputs, which of them are shown, their noise, waveforms, present, and true classes.
Part = tuple[Floats, Mask, Floats, Floats, Mask, Ints]


def inputs_of(example: Example) -> tuple[Inputs, Floats]:
    context = example.context()
    inputs = add_scores(context)
    return guess_inputs(context, inputs, fibrillation_log_odds(inputs)), guess_waves(context)


def training_beats() -> tuple[Beats, Floats]:
    """The beats, and their waveforms."""
    holter = examples.holter("mitdb") + examples.holter("svdb")
    chosen = examples.with_excerpts(examples.with_electrodes_moved(holter), 2500)
    chosen += examples.with_excerpts(examples.simulated(), 2000) + examples.replayed()
    chosen += examples.resting() + examples.malignant()
    chosen += [each for each in examples.hand_held() if each.version == "N"]
    made = ((np.float16(as_matrix(named)), np.float16(waves)) for named, waves in map(inputs_of, chosen))
    inputs, waves = map(np.concatenate, zip(*made, strict=True))
    return Beats(chosen, inputs, np.concatenate([each.classes for each in chosen])), waves


def fit_network(beats: Beats, waves: Floats, allowed: Mask, seed: int) -> Arrays:
    """Fit one network to the `allowed` examples."""
    rng, scaling, count = np.random.default_rng(seed), beats.scaling(), beats.inputs.shape[1]
    sources = [Strips(beats, allowed, *kind) for kind in (LONG, SHORT)]

    def part(strips: Strips) -> Part:
        rows, present = strips.draw(rng)
        shift = SHIFT * rng.standard_normal((len(rows), 1, count), np.float32)
        shown = waves[rows]
        shown[rng.random(len(rows)) > WAVES_SHOWN] = 0
        return (
            beats.inputs[rows],
            rng.random(shift.shape) < INPUTS_SHOWN,
            shift,
            shown,
            present,
            beats.truth[rows],
        )

    def loss(weights: Arrays, *parts: Part) -> jax.Array:
        total = 0
        for share, (inputs, kept, shift, shown, present, truth) in zip((1, SHORT_WEIGHT), parts, strict=True):
            inputs = standardised(scaling, inputs) * kept + shift
            odds = class_log_odds(weights, inputs, shown.astype("f"), present)
            entropy = optax.softmax_cross_entropy_with_integer_labels(odds, truth.clip(0))
            total += share * entropy.mean(where=present & (truth != UNKNOWN))
        return total

    def batches() -> Iterator[tuple[Part, ...]]:
        return (tuple(map(part, sources)) for _ in range(STEPS))

    start = first_weights(HIDDEN, WIDTH, len(CLINICAL.classes), rng) | {
        "filters": rng.normal(0, 0.1, (waves.shape[2], FILTERS)),
        "shape": rng.normal(0, 0.05, (FILTERS, HIDDEN)),
        "hidden": rng.normal(0, count**-0.5, (count, HIDDEN)),
        "hidden_bias": np.zeros((1, HIDDEN)),
    }
    return minimise(loss, start, one_cycle(STEPS, decay=DECAY), batches())


def fit_without(beats: Beats, waves: Floats, fold: str | None) -> Arrays:
    """Weights fitted without a fold, or to all, and not yet calibrated."""
    allowed = np.array([not (fold and held_out(fold, each.database, each.name)) for each in beats.examples])
    networks = [fit_network(beats, waves, allowed, seed) for seed in range(NETWORKS)]
    return beats.scaling() | {"temperature": np.ones(1, np.float32)} | stacked(networks)


def calibrate_and_write(beats: Beats, by_fold: dict[str, Arrays], shipped: Arrays) -> None:
    """Find the temperature that suits unseen patients best, and write all the weights with it."""
    tested = [each for each in beats.examples if each.version == "detected"]
    guesses = [guess_probabilities(*inputs_of(e), by_fold[fold_of(e.database, e.name)]) for e in tested]
    truth = np.concatenate([each.classes for each in tested])
    odds, truth = np.log(np.concatenate(guesses)[truth != UNKNOWN] + 1e-12), truth[truth != UNKNOWN]
    rows = np.arange(len(truth))
    best = minimize_scalar(lambda t: -log_softmax(odds / t, axis=1)[rows, truth].mean(), bounds=(0.5, 3))
    calibration = {"temperature": np.float32([best.x])}
    for fold, weights in by_fold.items():
        np.savez(weights_path(fold), **weights | calibration)
    f1 = dict(zip(CLINICAL.names, 100 * f1_score(truth, odds.argmax(axis=1), average=None), strict=True))
    write_weights(
        examples.RESOURCES / "guess.json",
        shipped | calibration,
        purpose="the first guess",
        inputs=[*inputs_of(tested[0])[0], "waveform less the usual beat", "usual beat"],
        records=examples.training_records(beats.examples),
        scores={f"F1 of {name}, detected beats of mitdb and svdb, four folds": f1[name] for name in "NSVFP"},
    )


def main() -> None:
    beats, waves = training_beats()
    by_fold = {fold: fit_without(beats, waves, fold) for fold in FOLDS}
    calibrate_and_write(beats, by_fold, fit_without(beats, waves, None))


if __name__ == "__main__":
    main()
