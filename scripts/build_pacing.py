"""Fit the perceptron behind `pacing_score`, and write resources/pacing.json.

Usage: QRSAPP_DATA=FOLDER python scripts/build_pacing.py

Users benchmark the parameters on mitdb and svdb, so those two are only scored, never fitted to.
"""

import examples
import numpy as np
from examples import UNKNOWN, Example
from patients.rhythm import PACED
from sklearn.neural_network import MLPClassifier

from qrsapp.core.arrays import Arrays
from qrsapp.core.ecg.features.network import as_matrix, standardised
from qrsapp.core.ecg.features.pacing import pacing_inputs
from qrsapp.core.weights import log_odds, perceptron_weights, write_weights

UNITS = 32
BEATS = {"simulated": 40, "cinc2017": 15, "ludb": 12, "vfdb": 400}  # from each example; else 12


def training_examples() -> list[Example]:
    """vfdb's paced record is left out, since it does not say which beats are paced."""
    real = examples.resting() + [each for each in examples.malignant() if each.version != "paced"]
    real += [each for each in examples.hand_held() if each.version in ("N", "A")]
    return examples.with_excerpts(examples.simulated(), 2000) + examples.replayed()[::3] + real


def fit_pacing(training: list[Example]) -> Arrays:
    """Each example gives a few beats, the rarer classes first, so that many patients count."""
    rng, inputs, paced = np.random.default_rng(0), [], []
    for each in training:
        rarity = 1 / np.sqrt(np.bincount(each.classes - UNKNOWN)[each.classes - UNKNOWN])
        count = min(BEATS.get(each.database, 12), len(rarity))
        rows = rng.choice(len(rarity), count, replace=False, p=rarity / rarity.sum())
        inputs.append(as_matrix(pacing_inputs(each.context()))[rows])
        paced.append(each.classes[rows] == PACED)
    X = np.concatenate(inputs)
    scaling = {"centre": X.mean(axis=0), "spread": X.std(axis=0)}
    blurred = standardised(scaling, X) + rng.normal(0, 0.15, X.shape)  # real spikes differ from ours
    model = MLPClassifier((UNITS,), alpha=0.03, batch_size=512, learning_rate_init=3e-3, random_state=0)
    return scaling | perceptron_weights(model.fit(blurred, np.concatenate(paced)))


def main() -> None:
    training = training_examples()
    weights = fit_pacing(training)
    tested = [each for each in examples.holter("mitdb") if each.version == "detected"]
    inputs = [pacing_inputs(each.context()) for each in tested]
    called = log_odds(weights, standardised(weights, np.concatenate([*map(as_matrix, inputs)])))[:, 0] > 0
    paced = np.concatenate([each.classes == PACED for each in tested])
    scores = {
        "Se of paced beats, mitdb, not fitted to": 100 * called[paced].mean(),
        "+P of paced beats, mitdb, not fitted to": 100 * paced[called].mean(),
    }
    print(scores)
    write_weights(
        examples.RESOURCES / "pacing.json",
        weights,
        purpose="the pacing score",
        inputs=list(inputs[0]),
        records=examples.training_records(training),
        scores=scores,
    )


if __name__ == "__main__":
    main()
