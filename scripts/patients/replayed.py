"""Histories taken from real annotations that have no signal here, so that an ECG can be drawn for them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import wfdb

from patients.rhythm import (
    FIRST_ATRIAL_FOCUS,
    FIRST_VENTRICULAR_FOCUS,
    FUSION,
    SINUS,
    USUAL,
    Chance,
    History,
    N,
    S,
    V,
)
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Floats, Ints, Texts

UNKNOWN = -1
_VITALDB_RHYTHMS = {"AFIB/AFL": "(AFIB", "MAT": "(MAT", "SND": "(SND"}


@dataclass(frozen=True)
class Series:
    """The annotated beats of one record."""

    database: str
    name: str
    time: Floats  # s
    classes: Ints  # clinical codes, or UNKNOWN
    rhythm: Texts  # WFDB's note of the rhythm at each beat


def rhythm_at(annotations: wfdb.Annotation, samples: Ints) -> Texts:
    """The rhythm note in force at each sample, such as "(AFIB"; "" before the first."""
    notes = np.array([str(note).strip("\0 ") for note in annotations.aux_note])
    marks = np.char.startswith(notes, "(") & (np.array(annotations.symbol) == "+")
    return np.r_[[""], notes[marks]][np.searchsorted(annotations.sample[marks], samples, "right")]


def read_series(folder: Path) -> Iterator[Series]:
    """Every record under a folder that holds ltafdb, afdb, edb, ltdb and vitaldb."""
    for database in ("ltafdb", "afdb", "edb", "ltdb"):
        for path in sorted((folder / database).glob("*.atr")):
            rhythms = wfdb.read_annotations(path)
            beats = wfdb.read_annotations(path.with_suffix(".qrs")) if database == "afdb" else rhythms
            classes = CLINICAL.codes(np.array(beats.symbol))
            samples = beats.sample[classes >= 0]
            yield Series(
                database, path.stem, samples / beats.fs, classes[classes >= 0], rhythm_at(rhythms, samples)
            )
    table = pd.read_csv(folder / "vitaldb" / "beats.csv.gz").dropna(subset="beat_type")
    for case, beats in table.groupby("case"):
        classes = CLINICAL.codes(beats["beat_type"].to_numpy(str))
        classes[beats["bad_signal_quality"].to_numpy(bool)] = UNKNOWN
        rhythm = beats["rhythm_label"].map(_VITALDB_RHYTHMS).fillna("").to_numpy(str)
        yield Series("vitaldb", str(case), beats["time_second"].to_numpy(), classes, rhythm)


def excerpt(series: Series, beats: int, chance: Chance) -> slice:
    """Some successive beats, more often than not round an ectopic beat or a change of rhythm."""
    ectopic = np.flatnonzero(series.classes == chance.choice((S, S, V)))
    changes = np.flatnonzero(series.rhythm[1:] != series.rhythm[:-1])
    rows = chance.choices((ectopic, changes, ()), (4, 3, 3))[0]
    centre = chance.choice(rows) if len(rows) else chance.randrange(len(series.time))
    start = max(min(centre - chance.randrange(beats), len(series.time) - beats), 0)
    return slice(start, start + beats)


class Replayed(History):
    """The beats of an excerpt, with the atrial activity that their classes and rhythm imply."""

    def __init__(self, series: Series, rows: slice, chance: Chance) -> None:
        super().__init__()
        times = 1 + np.cumsum(np.diff(series.time[rows], prepend=series.time[rows][0]).clip(0.2, 4))
        pr = chance.uniform(0.11, 0.22)
        ectopic_pr, last = chance.about(pr, 0.15), 0.0
        for time, label, rhythm in zip(times, series.classes[rows], series.rhythm[rows], strict=True):
            if label in (V, FUSION):
                shape = FIRST_VENTRICULAR_FOCUS + chance.happens(0.15)
                self.beats.append((time, label, shape, 1.0 if label == V else 0.5))
            else:
                self.beats.append((time, label, USUAL, 1.0))
            if rhythm in ("(AFIB", "(AFL"):
                start = self.f_waves.pop()[0] if self.f_waves and self.f_waves[-1][1] == last else last
                self.f_waves.append((start, time, 0.22 * (rhythm == "(AFL")))
            elif label == S or rhythm == "(MAT":
                self.p_waves.append((time - ectopic_pr, FIRST_ATRIAL_FOCUS + chance.choice((0, 0, 0, 1, 2))))
            elif label in (N, FUSION, UNKNOWN) and rhythm != "(J":
                self.p_waves.append((time - chance.about(pr, 0.02), SINUS))
            last = time
