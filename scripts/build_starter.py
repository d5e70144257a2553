"""Fit the starter model to mitdb's DS1 and svdb, and write resources/starter.json.

Usage: QRSAPP_DATA=FOLDER python scripts/build_starter.py

Run it whenever the meaning of one of the starter's inputs changes. DS2 is left out, to test on.
"""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from provenance import with_checksums
from sklearn.linear_model import LogisticRegression

from qrsapp.core.annotations.symbols import class_codes
from qrsapp.core.arrays import Arrays, Floats, Ints
from qrsapp.core.ecg.features.measure import measure_beats
from qrsapp.core.ecg.features.starter import INPUTS, evened
from qrsapp.core.ecg.mitdb import DS1
from qrsapp.core.records import Recording, open_recording
from qrsapp.core.weights import write_weights

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "benchmarks"))
from common import data_folder  # noqa: E402


@dataclass(frozen=True)
class Beats:
    """The measurable beats of one record."""

    columns: Mapping[str, Floats]
    waves: Ints
    symbol: np.ndarray

    @classmethod
    def of(cls, recording: Recording) -> "Beats":
        measured = measure_beats(recording, recording.annotations.sample)
        sound = measured.flaw == 0
        columns = {key: column[sound] for key, column in measured.columns.items()}
        return cls(columns, measured.waves[sound], recording.annotations.symbol[sound])


def training_beats(database: str, name: str) -> list[Beats]:
    """A record as measured on two leads, and on its first alone."""
    recording = open_recording(data_folder() / database / f"{name}.hea")
    return [Beats.of(recording), Beats.of(replace(recording, leads=recording.leads[:1]))]


def fit_starter(records: Iterable[Beats]) -> Arrays:
    """A class in a record counts by about the root of its size, so that no one patient shapes it."""
    rng, inputs, labels, weights = np.random.default_rng(0), [], [], []
    for beats in records:
        codes, values = class_codes(beats.symbol), evened(beats.columns, INPUTS)
        for code, most in enumerate((360, 120, 120)):
            rows = rng.permutation(np.flatnonzero(codes == code))
            inputs.append(values[rows[:most]])
            labels += [code] * len(inputs[-1])
            weights += [max(len(rows) / most, 1) ** 0.5] * len(inputs[-1])
    X = np.vstack(inputs)
    mean, spread = X.mean(axis=0), X.std(axis=0)
    model = LogisticRegression(C=0.02).fit((X - mean) / spread, labels, sample_weight=weights)
    slopes = model.coef_.T / spread[:, None]
    low, high = np.quantile(X, [0.001, 0.999], axis=0)
    return {"low": low, "high": high, "slopes": slopes, "bias": model.intercept_ - mean @ slopes}


def main() -> None:
    records = {
        "mitdb": sorted(DS1),
        "svdb": sorted(path.stem for path in (data_folder() / "svdb").glob("*.hea")),
    }
    beats = [
        part for database in records for name in records[database] for part in training_beats(database, name)
    ]
    write_weights(
        ROOT / "resources" / "starter.json",
        fit_starter(beats),
        purpose="the first guess",
        inputs=INPUTS,
        records=with_checksums(records),
        scores={},
    )


if __name__ == "__main__":
    main()
