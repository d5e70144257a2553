"""Beat annotations: finding the file beside a recording, and keeping its beats."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from qrsapp.core import limits
from qrsapp.core.annotations.symbols import ACCEPTED_NOTE, BEAT_SYMBOLS
from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.records.formats import ishne
from qrsapp.core.records.readers import TEXT_SUFFIXES, starts_with
from qrsapp.core.records.recording import Annotations, Recording
from qrsapp.core.records.refusals import reading

UNLABELLED_NOTE = "unlabelled"  # on a beat that we wrote out, WFDB having no symbol for "no class"
_USUAL_ANNOTATORS = re.compile(r"[a-z]?qrs[a-z0-9]?|ann|ari|beats?|ecg|man|ref|rev")
_REFERENCES = ("atr", "annotations")
_MOST_BYTES = 60 * limits.MAX_CASES
_HEARTBEAT_S = (0.15, 3.0)


def keep_beats(recording: Recording, sample: Ints | Floats, symbol: Texts) -> Annotations | None:
    """The beats inside the recording, in order, one a sample. A symbol may end in `ACCEPTED_NOTE`."""
    sample, marked = np.rint(sample), np.asarray(symbol, str)
    symbol = np.where(np.strings.endswith(marked, ACCEPTED_NOTE), marked.astype("U1"), marked)
    kept = np.isin(symbol, [*BEAT_SYMBOLS, ""]) & (sample >= 0) & (sample < recording.length)
    samples, first = np.unique(sample[kept].astype(np.int64), return_index=True)
    if len(samples) > limits.MAX_CASES:
        raise InputError(f"{recording.path.name} has more beats than the limit of {limits.MAX_CASES:,}.")
    accepted = (symbol != marked)[kept][first]
    return Annotations(samples, symbol[kept][first].astype("U1"), accepted) if len(samples) else None


def paced_as_a_heart(recording: Recording, beats: Annotations | None) -> Annotations | None:
    """The marks, unless their spacing shows them to be something else, such as sleep stages or odd events."""
    if beats is None or len(beats.sample) < 2:
        return None
    interval = np.median(np.diff(beats.sample)) / recording.fs
    return beats if _HEARTBEAT_S[0] <= interval <= _HEARTBEAT_S[1] else None


def annotate(recording: Recording, annotator: str | None, first_sample: int = 0) -> Recording:
    """Attach the beats of an annotation file beside a recording, named by its extension or in full.

    With no annotator named, that is `atr` or rdann text; else the recording's own beats; else the file named
    after the main lead; else the only file of a usual annotator that holds heartbeats. `first_sample` is the
    number that the annotations give to the recording's first sample.
    """
    annotator = (annotator or "").strip().lstrip(".")
    if annotator.casefold() == "none":
        return replace(recording, annotations=None)
    if beats := _archived(recording, annotator or "atr"):
        return replace(recording, annotations=beats)
    beside = _files_beside(recording)
    if annotator:
        file = beside.get(annotator.casefold(), recording.path.parent / Path(annotator).name)
        if not file.is_file():
            name = file.name if "." in annotator else f"{recording.name}.{annotator}"
            raise InputError(f"The annotation file {name} is missing.")
        return replace(recording, annotations=_read(recording, file, first_sample))
    for name in (*_REFERENCES, *(["ann"] if starts_with(recording.path, ishne.SIGNAL_MAGIC) else [])):
        if name in beside and (beats := _read(recording, beside.pop(name), first_sample)):
            return replace(recording, annotations=beats)
    if recording.annotations:
        return recording
    if (lead := recording.leads[0].casefold()) in beside:
        beside = {lead: beside[lead]}
    others = {file for name, file in beside.items() if name == lead or _USUAL_ANNOTATORS.fullmatch(name)}
    found = [beats for file in others if (beats := _heartbeats(recording, file, first_sample))]
    return replace(recording, annotations=found[0] if len(found) == 1 else None)


def _archived(recording: Recording, annotator: str) -> Annotations | None:
    """The beats that a `.wfdb` archive holds under an annotator."""
    if recording.path.suffix == ".wfdb" and "." not in annotator:
        with reading(recording.path, "has damaged annotations"), suppress(FileNotFoundError):
            return _beats(recording, annotator, *_wfdb_marks(recording.path, annotator, recording.fs))
    return None


def _files_beside(recording: Recording) -> dict[str, Path]:
    """By annotator, the files named like r01.qrs or r01.edf.qrs; like 100annotations.txt as "annotations"."""
    path = recording.path
    stem = re.sub(r"[ _-](?:samples?|signals?|ecg|data)$", "", path.stem)
    pattern = re.compile(
        rf"{re.escape(path.stem)}(?:{re.escape(path.suffix)})?\.([^.]+)"
        rf"|(?:{re.escape(path.stem)}|{re.escape(stem)})[ ._-]?(?i:ann|annotations?|atr)\.(?i:txt)"
    )
    with reading(path.parent):
        names = sorted(name for name in os.listdir(path.parent) if name.startswith(stem))  # noqa: PTH208
    matches = {path.with_name(name): match for name in names if (match := pattern.fullmatch(name))}
    return {
        (m[1] or "annotations").casefold(): file for file, m in matches.items() if file not in recording.files
    }


def _heartbeats(recording: Recording, file: Path, first_sample: int) -> Annotations | None:
    """The beats of a file that may be anything."""
    try:
        return paced_as_a_heart(recording, _read(recording, file, first_sample))
    except InputError:
        return None


def _read(recording: Recording, file: Path, first_sample: int) -> Annotations | None:
    with reading(file, "is damaged, or is not an annotation file"):
        if file.stat().st_size > _MOST_BYTES:
            raise InputError(f"{file.name} is too large: the limit is {limits.MAX_CASES:,} beats.")
        sample, symbol = _marks(file, recording.fs)
    return _beats(recording, file.suffix, sample - first_sample, symbol)


def _beats(recording: Recording, annotator: str, sample: Ints | Floats, symbol: Texts) -> Annotations | None:
    beats = keep_beats(recording, sample, symbol)
    # Detectors, and files of wave boundaries, write N for every QRS complex, whatever its kind.
    if beats and ("qrs" in annotator.casefold() or "(" in symbol) and np.isin(beats.symbol, ["N", "Q"]).all():
        return Annotations(beats.sample, np.full(len(beats.sample), "", "U1"))
    return beats


def _marks(file: Path, fs: float) -> tuple[Ints | Floats, Texts]:
    """Every mark in a file, timed in samples at the rate `fs`."""
    if starts_with(file, ishne.ANNOTATION_MAGIC):
        return ishne.read_marks(file)
    with file.open("rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(size - 2, 0))
        has_end_mark = size % 2 == 0 and stream.read() == b"\0\0"
    if not has_end_mark and file.suffix.casefold() in TEXT_SUFFIXES:
        from qrsapp.core.records.text import rdann

        return rdann.read_marks(file)
    if not has_end_mark:
        raise InputError(f"{file.name} is truncated, or is not an annotation file.")
    return _wfdb_marks(file, file.suffix[1:], fs)


def _wfdb_marks(path: Path, annotator: str, fs: float) -> tuple[Floats, Texts]:
    import wfdb

    marks = wfdb.read_annotations(path, annotator=annotator)
    pairs = zip(marks.symbol, marks.aux_note, strict=True)
    symbols = [
        "" if note == UNLABELLED_NOTE else (symbol or "~") + ACCEPTED_NOTE * (note == ACCEPTED_NOTE)
        for symbol, note in pairs
    ]
    return marks.sample * (fs / (marks.fs or fs)), np.array(symbols, str)
