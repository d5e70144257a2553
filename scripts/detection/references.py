"""What each database's annotators say of beats, VF and noise, and which patients make each fold."""

import csv
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import wfdb

from qrsapp.core.arrays import Ints, Mask
from qrsapp.core.records import ReadOptions, Recording, open_recording

DATABASES = ("mitdb", "svdb", "nstdb", "ludb", "cudb", "vfdb", "cinc2017")
FOLDS = 3
UNKNOWN = -1
_VF_NOTES = ("(VF", "(VFIB", "(VFL")
# vfdb's "VT" covers very different rhythms. These lists are model-labelled, from a few strips of each record.
# VT with distinct complexes counts against VF. Long VT that is polymorphic or sinusoidal counts as VF, as it
# would in cudb. Other VT, and noise, which can hide VF, count for neither.
_DISTINCT_VT = ("421", "611")
_VF_LIKE_VT, _LONG_S = ("422", "423", "427", "430", "602", "607", "612", "614"), 60
_DOUBTFUL_ASYSTOLE = ("602", "607")  # with pacing spikes, or with small regular waves
_SAME_PATIENT = {"202": "201", "118e12": "118", "119e06": "118", "119": "118"}  # or the same added noise


@dataclass(frozen=True)
class Reference:
    """A recording, and for each of its samples 1, 0 or UNKNOWN."""

    database: str
    recording: Recording
    beats: Ints
    ventricular: Mask  # which beats are wide: ventricular, paced or with left bundle-branch block
    annotated: Mask  # the samples at which every beat is marked
    vf: Ints
    noise: Ints


def data_folder() -> Path:
    return Path(os.environ["QRSAPP_DATA"])


def record_names(database: str) -> list[str]:
    return sorted(path.stem for path in (data_folder() / database).glob("*.hea"))


@cache
def fold_of(database: str, name: str) -> int:
    """The patients of each database are dealt to the folds in turn."""
    if database in ("mitdb", "nstdb"):
        database, name = "mitdb", _SAME_PATIENT.get(name, name)
    return _places(database)[name] % FOLDS


@cache
def _places(database: str) -> dict[str, int]:
    return {name: place for place, name in enumerate(record_names(database))}


@cache
def cinc_labels() -> dict[str, str]:
    with (data_folder() / "cinc2017" / "labels.csv").open(encoding="utf-8") as file:
        return {row["record"]: row["label"] for row in csv.DictReader(file)}


def _vf_by_note(name: str, note: str, seconds: float) -> int:
    """Whether a stretch of a vfdb record is VF."""
    if note == "(VT" and name not in _DISTINCT_VT:
        return 1 if name in _VF_LIKE_VT and seconds > _LONG_S else UNKNOWN
    if note == "(NOISE" or (note == "(ASYS" and name in _DOUBTFUL_ASYSTOLE):
        return UNKNOWN
    return note in _VF_NOTES


def read_reference(database: str, name: str) -> Reference:
    path = data_folder() / database / f"{name}.hea"
    recording = open_recording(path, ReadOptions(annotator="none"))
    vf, noise = np.zeros((2, recording.length), np.int8)
    annotated = np.full(recording.length, database not in ("vfdb", "cinc2017"))
    if database == "cinc2017":
        noise[:] = cinc_labels()[name] == "~"
        return Reference(database, recording, np.empty(0, int), np.empty(0, bool), annotated, vf, noise)

    marks = wfdb.read_annotations(path.with_suffix(".ii" if database == "ludb" else ".atr"))
    symbols = np.array(marks.symbol)
    for mark in np.flatnonzero(np.isin(symbols, list("[]~+"))):
        symbol, after = symbols[mark], slice(marks.sample[mark], None)
        if symbol in "[]":
            vf[after] = symbol == "["
        elif symbol == "~":
            noise[after] = marks.subtype[mark] == -1
        elif database == "vfdb":
            note = marks.aux_note[mark].strip("\0")
            seconds = (np.append(marks.sample, recording.length)[mark + 1] - after.start) / recording.fs
            vf[after] = _vf_by_note(name, note, seconds)
            annotated[after] = note == "(ASYS" and name not in _DOUBTFUL_ASYSTOLE
            noise[after] = UNKNOWN if note == "(NOISE" else 0
    is_beat = np.isin(symbols, list("NLRBejAaJSnVErF/fQ?")) & (marks.sample < recording.length)
    beats = marks.sample[is_beat]
    annotated &= (vf == 0) & (noise == 0)
    noise[vf == 1] = 0
    if database in ("ludb", "cudb"):  # ludb leaves the first and last beats unmarked, and cudb some stretches
        margin = int(0.2 * recording.fs)
        edges = np.r_[-margin, beats, recording.length + margin]
        for gap in {0, len(beats), *np.flatnonzero(np.diff(edges) > 2.5 * recording.fs)}:
            annotated[edges[gap] + margin : max(edges[gap + 1] - margin, 0)] = False
    return Reference(
        database, recording, beats, np.isin(symbols[is_beat], list("VE/L")), annotated, vf, noise
    )
