"""The fitted weights under resources/: plain arrays in JSON.

Each file also states its purpose, its inputs, its training records with their checksums and credit, and its
scores.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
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
    "vfdb": "the MIT-BIH Malignant Ventricular Ectopy Database (Greenwald, MS thesis, MIT, 1986)",
    "cudb": "the Creighton University Ventricular Tachyarrhythmia Database (Nolle et al., Comput Cardiol "
    "13:515, 1986)",
    "cinc2017": "the PhysioNet/CinC Challenge 2017, given by AliveCor (Clifford et al., Comput Cardiol 44, "
    "2017)",
    "ltafdb": "the Long Term AF Database (Petrutiu et al., Europace 9:466, 2007)",
    "afdb": "the MIT-BIH Atrial Fibrillation Database (Moody and Mark, Comput Cardiol 10:227, 1983)",
    "edb": "the European ST-T Database (Taddei et al., Eur Heart J 13:1164, 1992)",
    "ltdb": "the MIT-BIH Long-Term ECG Database",
}
_OTHER_SOURCES = {"vitaldb": "the VitalDB Arrhythmia Database (Eun et al., 2025), under the MIT License"}


def _contents(name: str) -> dict[str, Any]:
    contents: dict[str, Any] = json.loads((shipped("resources") / f"{name}.json").read_bytes())
    return contents


@cache
def read_weights(name: str) -> Arrays:
    """The arrays of resources/NAME.json, as float32."""
    return {key: np.array(values, np.float32) for key, values in _contents(name)["weights"].items()}


def fitted_to(checksum: str) -> tuple[str, ...]:
    """The purposes of the shipped weights that were fitted to a recording's labels, such as "beat detection".

    `checksum` is that of `qrsapp.core.records.checksum`. A converted copy of a record is not recognised.
    """
    return tuple(purpose for purpose, checksums in _training_checksums().items() if checksum in checksums)


@cache
def _training_checksums() -> dict[str, set[str]]:
    seen: dict[str, set[str]] = {}
    for path in sorted(shipped("resources").glob("*.json")):
        if "weights" in (contents := _contents(path.stem)):
            checksums = (each for records in contents["records"].values() for each in records.values())
            seen.setdefault(contents["purpose"], set()).update(filter(None, checksums))
    return seen


@cache
def weights_digest(*names: str) -> str:
    """A short digest of some weights, which changes when any of them is fitted again."""
    digest = hashlib.sha256()
    for name in names:
        for key, values in sorted(read_weights(name).items()):
            digest.update(key.encode() + values.tobytes())
    return digest.hexdigest()[:12]


def write_weights(
    path: Path,
    weights: Arrays,
    *,
    purpose: str,
    inputs: Sequence[str],
    records: Mapping[str, Mapping[str, str]],
    scores: Mapping[str, float],
    decimals: int = 4,
) -> None:
    """Write a weights file.

    `purpose` completes "the weights for ...". `records` gives each training record's checksum by database and
    name ("" for annotations without a signal), and is empty for weights fitted to simulation. The name of
    each score says what was measured, and on which patients.
    """
    contents = {
        "purpose": purpose,
        "credit": _credit(list(records)),
        "inputs": list(inputs),
        "scores": {name: round(float(score), 4) for name, score in scores.items()},
        "records": records,
        "weights": {
            key: np.asarray(values, float).round(decimals).tolist() for key, values in weights.items()
        },
    }
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in contents.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def _credit(databases: Sequence[str]) -> str:
    if not databases:
        return "Fitted to simulated patients alone."
    physionet = " and ".join(_SOURCES[name] for name in databases if name not in _OTHER_SOURCES)
    sources = [_OTHER_SOURCES[name] for name in databases if name in _OTHER_SOURCES]
    if physionet:
        sources.insert(
            0,
            f"{physionet}, from PhysioNet (Goldberger et al., Circulation 101(23):e215, 2000), under the "
            "Open Data Commons Attribution License",
        )
    return (
        f"Fitted to records of {', and of '.join(sources)}. "
        "The annotations are the work of each database's own annotators."
    )


def perceptron_weights(fitted: Any) -> Arrays:
    """The weights of a scikit-learn perceptron with one hidden layer."""
    names = ("hidden", "output", "hidden_bias", "output_bias")
    return dict(zip(names, (*fitted.coefs_, *fitted.intercepts_), strict=True))


def rectified(values: Any) -> Any:
    """NumPy's or JAX's values, with 0 for the negative ones. NumPy's `maximum` takes four times as long."""
    return values.clip(0, np.inf)


def log_odds(weights: Arrays, features: Floats) -> Floats:
    """(case, output) of a perceptron with one hidden layer of rectifiers."""
    hidden = rectified(features @ weights["hidden"] + weights["hidden_bias"])
    odds: Floats = hidden @ weights["output"] + weights["output_bias"]
    return odds
