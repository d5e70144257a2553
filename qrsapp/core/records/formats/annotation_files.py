"""Finding the annotation file beside a recording, and reading its marks."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from qrsapp.core import limits
from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records.folders import names_starting
from qrsapp.core.records.formats import ishne
from qrsapp.core.records.labelling import labelled, spaced_like_heartbeats
from qrsapp.core.records.leads import listed
from qrsapp.core.records.marks import EVENTS, TEXT, Marks
from qrsapp.core.records.recording import Recording, noted
from qrsapp.core.records.refusals import reading, starts_with
from qrsapp.core.records.text import TEXT_SUFFIXES

_USUAL_ANNOTATORS = re.compile(r"[a-z]?qrs[a-z0-9]?|ann|ari|beats?|ecg|man|ref|rev")
_MOST_BYTES = 60 * limits.MAX_CASES


def annotate(recording: Recording, annotator: str, own: Marks | None) -> Recording:
    """Attach the beats and episodes of an annotation file, named by its extension or in full.

    With no annotator named, that is `atr` or rdann text; else the marks in the recording's `own` file; else
    the file named after the main lead; else the only file of a usual annotator that holds heartbeats. Where
    a file has episodes but no beats, the beats come from the next.
    """
    archived = own if annotator == EVENTS else _archived(recording, annotator or "atr")
    if annotator:
        file = annotation_file(recording, annotator)
        if not archived and not file.is_file():
            name = file.name if "." in annotator else f"{recording.name}.{annotator}"
            raise InputError(f"The annotation file {name} is missing.")
        return labelled(recording, archived or read_marks(file), trusted=True)
    beside = _files_beside(recording)
    references = ["atr", TEXT] + ["ann"] * starts_with(recording.path, ishne.SIGNAL_MAGIC)
    for source in filter(None, [archived, *(beside.pop(name, None) for name in references), own]):
        recording = labelled(recording, _reference(source) if isinstance(source, Path) else source)
        if recording.annotations:
            return recording
    if (lead := recording.leads[0].casefold()) in beside:
        beside = {lead: beside[lead]}
    usual = {name: file for name, file in beside.items() if name == lead or _USUAL_ANNOTATORS.fullmatch(name)}
    found = []
    for file in usual.values():
        with suppress(InputError):  # it may be any kind of file
            each = labelled(recording, read_marks(file))
            if each.annotations and spaced_like_heartbeats(each.annotations.sample, each.fs):
                found.append(each)
    if len(found) == 1 or not usual:
        return found[0] if found else recording
    cause = "several hold beats" if found else "no beats in them fit the signal"
    return noted(recording, f"The annotation files beside it ({listed(list(usual))}) were not used: {cause}.")


def annotation_file(recording: Recording, annotator: str) -> Path:
    """The file of an annotator, named by its extension or in full. It need not exist."""
    beside = _files_beside(recording).get(annotator.casefold())
    named = recording.path.with_name(f"{recording.path.stem}.{Path(annotator).name}")
    return beside or (named if named.is_file() else recording.path.parent / Path(annotator).name)


def read_marks(file: Path) -> Marks:
    """Every mark in a WFDB or ISHNE annotation file, or in rdann text."""
    with reading(file, "is damaged, or is not an annotation file"):
        if (size := file.stat().st_size) > _MOST_BYTES:
            raise InputError(f"{file.name} is too large: the limit is {limits.MAX_CASES:,} beats.")
        if starts_with(file, ishne.ANNOTATION_MAGIC):
            return ishne.read_marks(file)
        with file.open("rb") as stream:
            stream.seek(max(size - 2, 0), os.SEEK_SET)
            has_end_mark = size % 2 == 0 and stream.read() == b"\0\0"
        if has_end_mark:
            return _wfdb_marks(file, file.suffix[1:])
        if file.suffix.casefold() not in TEXT_SUFFIXES:
            raise InputError(f"{file.name} is truncated, or is not an annotation file.")
        from qrsapp.core.records.text import rdann

        return replace(rdann.read_marks(file), annotator=TEXT)


def _reference(file: Path) -> Marks:
    """The marks of a file that nobody named. If it is damaged, the signal can still be read without it."""
    try:
        return read_marks(file)
    except InputError as error:
        raise MissingOptionError(str(error), "annotator", ["none"]) from None


def _archived(recording: Recording, annotator: str) -> Marks | None:
    """The marks that a `.wfdb` archive holds under an annotator."""
    if recording.path.suffix == ".wfdb" and "." not in annotator:
        with reading(recording.path, "has damaged annotations"), suppress(FileNotFoundError):
            return _wfdb_marks(recording.path, annotator)
    return None


def _files_beside(recording: Recording) -> dict[str, Path]:
    """By annotator, the files named like r01.qrs or r01.edf.qrs; like 100annotations.txt as "annotations"."""
    path = recording.path
    stem = re.sub(r"[ _-](?:samples?|signals?|ecg|data)$", "", path.stem)
    endings = [
        f"{gap}{word}.txt" for gap in ("", " ", "_", "-", ".") for word in ("ann", "annotation", TEXT, "atr")
    ]
    texts = {(start + ending).casefold() for start in (path.stem, stem) for ending in endings}
    files = {"atr": path.with_suffix(".atr")} if path.with_suffix(".atr").is_file() else {}
    for name in names_starting(path.parent, stem):
        owner, _, extension = name.casefold().rpartition(".")
        if name.casefold() in texts:
            files[TEXT] = path.with_name(name)
        elif owner in (path.stem.casefold(), path.name.casefold()):
            files[extension] = path.with_name(name)
    return {annotator: file for annotator, file in files.items() if file not in recording.files}


def _wfdb_marks(path: Path, annotator: str) -> Marks:
    import wfdb

    try:
        marks = wfdb.read_annotations(path, annotator=annotator)
    except ValueError:  # wfdb looks for the rate in the header beside the file, and may not parse that
        with TemporaryDirectory() as folder:
            marks = wfdb.read_annotations(shutil.copy(path, folder), annotator=annotator)
    order = np.argsort(marks.sample, kind="stable")
    return Marks(
        annotator,
        marks.sample[order].astype(float),
        np.array([symbol if isinstance(symbol, str) else "unnamed" for symbol in marks.symbol], object)[
            order
        ],
        np.array([note.strip("\0 ") for note in marks.aux_note], object)[order],
        marks.subtype[order],
        marks.chan[order],
        np.zeros(len(order)),
        marks.fs,
    )
