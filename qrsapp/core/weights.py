"""The fitted weights under resources/: plain arrays in JSON, with the credit for their training data."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core.about import shipped
from qrsapp.core.arrays import Arrays, Floats

_SOURCES = {
    "mitdb": "the MIT-BIH Arrhythmia Database (Moody and Mark, IEEE Eng Med Biol 20(3):45, 2001)",
    "svdb": "the MIT-BIH Supraventricular Arrhythmia Database (Greenwald, PhD thesis, Harvard-MIT, 1990)",
    "nstdb": "the MIT-BIH Noise Stress Test Database (Moody, Muldrow and Mark, Comput Cardiol 11:381, 1984)",
    "ludb": "the Lobachevsky University Database (Kalyakulina et al., IEEE Access 8:186181, 2020)",
}


@cache
def read_weights(name: str) -> Arrays:
    text = (shipped("resources") / f"{name}.json").read_text(encoding="utf-8")
    return {key: np.array(values, np.float32) for key, values in json.loads(text)["weights"].items()}


@cache
def weights_digest(*names: str) -> str:
    """A short digest of some weights, which changes when any of them is fitted again."""
    digest = hashlib.sha256()
    for name in names:
        for key, values in sorted(read_weights(name).items()):
            digest.update(key.encode() + values.tobytes())
    return digest.hexdigest()[:12]


def write_weights(path: Path, weights: Arrays, records: Mapping[str, Any]) -> None:
    """`records` names the training records, by database. Without any, the weights come from simulation."""
    credit = (
        f"Fitted to records of {' and '.join(_SOURCES[database] for database in records)}, from PhysioNet "
        "(Goldberger et al., Circulation 101(23):e215, 2000), under the Open Data Commons Attribution "
        "License. The annotations are the work of each database's own annotators."
        if records
        else "Fitted to simulated patients alone."
    )
    rounded = {key: values.astype(float).round(4).tolist() for key, values in weights.items()}
    text = json.dumps({"credit": credit, "records": records, "weights": rounded})
    path.write_text(text + "\n", encoding="utf-8")


def perceptron_weights(fitted: Any) -> Arrays:
    """The weights of a scikit-learn perceptron with one hidden layer."""
    names = ("hidden", "output", "hidden_bias", "output_bias")
    return dict(zip(names, (*fitted.coefs_, *fitted.intercepts_), strict=True))


def log_odds(weights: Arrays, features: Floats) -> Floats:
    """(case, output) of a perceptron with one hidden layer of rectifiers."""
    hidden = np.maximum(features @ weights["hidden"] + weights["hidden_bias"], 0)
    odds: Floats = hidden @ weights["output"] + weights["output_bias"]
    return odds
