"""Beat annotations: finding the file beside a recording, and keeping its beats."""

import glob
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import wfdb

from qrsapp.core import limits
from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.records.faults import reading
from qrsapp.core.records.recording import Annotations, Recording
from qrsapp.core.records.symbols import BEAT_SYMBOLS

_NO_ANNOTATORS = {"hea", "dat", "mat", "xws", "edf", "bdf", "wfdb", "wabp", "abp", "ple", "bak"}
_MOST_BYTES = 40 * limits.MAX_CASES
_HEARTBEAT_S = (0.15, 3.0)


def keep_beats(recording: Recording, sample: Ints | Floats, symbol: Texts) -> Annotations | None:
    """The beats inside the recording, in order, one a sample. None if there is none."""
    sample = np.rint(sample)
    kept = np.isin(symbol, [*BEAT_SYMBOLS, ""]) & (sample >= 0) & (sample < recording.length)
    samples, first = np.unique(sample[kept].astype(np.int64), return_index=True)
    if len(samples) > limits.MAX_CASES:
        raise InputError(f"{recording.path.name} has more beats than the limit of {limits.MAX_CASES:,}.")
    return Annotations(samples, symbol[kept][first].astype("U1")) if len(samples) else None


def annotate(recording: Recording, annotator: str | None, stems: Collection[str] = ()) -> Recording:
    """Attach the beats of the annotation file beside a recording, named `<record>.<annotator>`.

    With no annotator named, that is `atr`; else the recording's own; else the one named after the main
    lead; else the only other file that holds heartbeats. `stems` are other names that the record goes by.
    """
    annotator = (annotator or "").strip().lstrip(".")
    if annotator.casefold() == "none":
        return replace(recording, annotations=None)
    beside = {
        file.name[len(stem) + 1 :].casefold(): file
        for stem in (recording.name, *stems)
        for file in sorted(recording.path.parent.glob(glob.escape(stem) + ".*"))
        if "." not in file.name[len(stem) + 1 :] and file not in recording.files
    }
    if annotator:
        if annotator.casefold() not in beside:
            raise InputError(f"The annotation file {recording.name}.{annotator} is missing.")
        return replace(recording, annotations=_read(recording, beside[annotator.casefold()]))
    if "atr" in beside and (beats := _read(recording, beside.pop("atr"))):
        return replace(recording, annotations=beats)
    if recording.annotations:
        return recording
    if (lead := recording.leads[0].casefold()) in beside:
        beside = {lead: beside[lead]}
    others = (_heartbeats(recording, file) for name, file in beside.items() if name not in _NO_ANNOTATORS)
    found = [beats for beats in others if beats]
    return replace(recording, annotations=found[0] if len(found) == 1 else None)


def _heartbeats(recording: Recording, file: Path) -> Annotations | None:
    """The beats of a file that may be anything, if it is an annotation file and they are paced as a heart's."""
    try:
        beats = _read(recording, file)
    except InputError:
        return None
    if beats is None or len(beats.sample) < 2:
        return beats
    interval = np.median(np.diff(beats.sample)) / recording.fs
    return beats if _HEARTBEAT_S[0] <= interval <= _HEARTBEAT_S[1] else None


def _read(recording: Recording, file: Path) -> Annotations | None:
    with reading(file, "is damaged, or is not an annotation file"):
        size = file.stat().st_size
        if size > _MOST_BYTES:
            raise InputError(f"{file.name} is too large: the limit is {limits.MAX_CASES:,} beats.")
        with file.open("rb") as stream:
            stream.seek(max(size - 2, 0))
            if size % 2 or stream.read() != b"\0\0":
                raise InputError(f"{file.name} is truncated, or is not an annotation file.")
        marks = wfdb.read_annotations(file.with_suffix(""), annotator=file.suffix[1:])
    symbol = np.array([text or "~" for text in marks.symbol], str)
    beats = keep_beats(recording, marks.sample * (recording.fs / (marks.fs or recording.fs)), symbol)
    # Detectors, and files of wave boundaries, write N for every QRS complex, whatever its kind.
    if (
        beats
        and ("qrs" in file.suffix.casefold() or "(" in symbol)
        and np.isin(beats.symbol, ["N", "Q"]).all()
    ):
        return Annotations(beats.sample, np.full(len(beats.sample), "", "U1"))
    return beats
