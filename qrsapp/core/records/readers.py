"""Finding recordings, and handing each to the reader of its format."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.assembly import assemble, reassembled
from qrsapp.core.records.catalogue import FORMAT_OF, SUFFIXES, describe_formats
from qrsapp.core.records.contents import Contents
from qrsapp.core.records.folders import in_any_case
from qrsapp.core.records.formats.annotation_files import annotate, read_marks
from qrsapp.core.records.labelling import labelled
from qrsapp.core.records.plausibility import unusual_rate, with_rate_checked, with_rate_confirmed
from qrsapp.core.records.recording import ReadOptions, Recording, in_memory
from qrsapp.core.records.refusals import reading, starts_with
from qrsapp.core.records.text import TEXT_SUFFIXES as TEXT_SUFFIXES

_NOTHING_STATED = ReadOptions()


def open_recording(
    path: Path | str, options: ReadOptions = _NOTHING_STATED, to_analyse: bool = False
) -> Recording:
    """Open a recording by any of its files, or a WFDB record by its name without extension.

    With `to_analyse`, all of the signal is about to be read several times, so a short one is kept in memory.
    """
    path = _main_file(Path(path))
    contents = _contents(path, options)
    recording = assemble(path, contents, contents.lead or options.lead)
    is_text = path.suffix.casefold() in TEXT_SUFFIXES
    if is_text and options.fs and options.fs != recording.fs and unusual_rate(recording):
        # The file's own rate comes first, unless the heartbeats speak against it.
        recording = assemble(path, _at_rate(contents, options.fs), contents.lead or options.lead)
    recording = in_memory(recording) if to_analyse else recording
    if contents.fs_is_guess:
        recording = with_rate_confirmed(recording)
    else:
        recording = with_rate_checked(recording, may_ask=is_text and options.fs is None)
    annotator = (options.annotator or "").strip().lstrip(".")
    return recording if annotator.casefold() == "none" else annotate(recording, annotator, contents.marks)


def earlier_readings(
    path: Path, options: ReadOptions, fs: float, length: int, leads: Sequence[str], calibrated: bool
) -> Iterator[Recording]:
    """The ways to read a signal with the leads and time base that it was imported with; mostly just one.

    Nothing is chosen or asked again, since the project's beats rest on the earlier reading. A text file
    keeps the stored rate, and its rows stay evenly spaced if they were stored so.
    """
    path = _main_file(path)
    stated = replace(options, annotator="none", fs=options.fs or fs, lead=options.lead or leads[0])
    contents = _contents(path, stated)
    if path.suffix.casefold() in TEXT_SUFFIXES:
        contents, rows = _at_rate(contents, fs), contents.channels[0].length
        if rows + sum(round(lasting * fs) for _, lasting in contents.gaps) != length:
            # A footer may have been read as missing samples, and a row of counts as the first sample.
            after = min(max(length - rows, 0), contents.footer_rows)
            gaps = ((0.0, 1 / fs),) * (length == rows + after + 1) + ((rows / fs, after / fs),) * bool(after)
            contents = replace(contents, gaps=gaps)
    return reassembled(path, contents, leads, calibrated)


def _at_rate(contents: Contents, fs: float) -> Contents:
    """The same rows and gaps of a text signal at another sampling rate."""
    speed = contents.channels[0].fs / fs
    gaps = tuple((at * speed, lasting * speed) for at, lasting in contents.gaps)
    return replace(contents, channels=[replace(each, fs=fs) for each in contents.channels], gaps=gaps)


def _contents(path: Path, options: ReadOptions) -> Contents:
    if (suffix := path.suffix.casefold()) in (".dat", ".mat", ".atr"):
        raise InputError(f"{path.name} cannot be read without its header {path.stem}.hea, which is missing.")
    if suffix not in FORMAT_OF and _kind(path) != "signal":
        raise InputError(f"{path.name} is not in a format that can be read: {describe_formats()}.")
    return FORMAT_OF.get(suffix, FORMAT_OF[".dcm"]).open(path, options)


def read_annotations(recording: Recording, file: Path) -> Recording:
    """The recording with the beats, episodes and notes of another annotation file in place of its own.

    The file may lie anywhere. It is read and checked as the one beside a recording is.
    """
    bare = replace(recording, annotations=None, events=None, episodes=(), notes=())
    found = labelled(bare, read_marks(file), trusted=True)
    found = replace(found, annotations=found.annotations or found.events, events=None)
    if not found.annotations and not found.episodes:
        raise InputError(f"{file.name} holds no beats or episodes within {recording.name}.")
    return found


def find_recordings(path: Path, progress: Progress = SILENT) -> list[Path]:
    """The recordings in a folder and below it, sorted; or the one that a file belongs to.

    Tables of cases count only in a folder without recordings: beside recordings they describe the patients.
    A folder that cannot be searched is listed too, so that opening it gives the cause.
    """
    with reading(path):
        if not path.is_dir():
            return [_main_file(path)]
    files, closed, seen = [], list[OSError](), {path.resolve()}
    for folder, folders, names in os.walk(path.absolute(), onerror=closed.append, followlinks=True):
        progress.check()
        places = {
            Path(folder, name).resolve(): name for name in folders if not name.startswith((".", "__MACOSX"))
        }
        folders[:] = [name for place, name in places.items() if place not in seen]
        seen |= places.keys()
        files += [Path(folder, name) for name in names if not name.startswith((".", "~$"))]
    files = sorted(file for file in files if _opens_recording(file) or not file.suffix.strip(".0123456789"))
    if headers := [file for file in files if file.suffix.casefold() == ".hea"]:
        from qrsapp.core.records.formats.wfdb_record import member_files

        members = {member for header in progress.checked(headers) for member in member_files(header)}
        files = [file for file in files if file not in members]
    kinds = {file: _kind(file) for file in progress.checked(files)}
    wanted = "signal" if "signal" in kinds.values() else "table"
    return [file for file, kind in kinds.items() if kind in (wanted, "faulty")] + [
        Path(error.filename) for error in closed
    ]


def checksum(recording: Recording, progress: Progress = SILENT) -> str:
    """SHA-256 of the files that hold the signal, one after the other. A WFDB header may be edited freely."""
    files = [file for file in recording.files if file.suffix.casefold() != ".hea"]
    digest = hashlib.sha256()
    done = 0
    with reading(recording.path):
        total = sum(file.stat().st_size for file in files)
        for file in files:
            with file.open("rb") as stream:
                while block := stream.read(1 << 22):
                    progress.report(done / total)
                    digest.update(block)
                    done += len(block)
    return digest.hexdigest()


def _main_file(path: Path) -> Path:
    """The file that opens the recording which `path` belongs to."""
    with reading(path):
        path = Path(os.path.normpath(path.expanduser().absolute()))
        if path.is_dir():
            next(path.iterdir(), None)
            raise InputError(f"{path.name} is a folder, not a recording.")
        if _opens_recording(path) and path.is_file():
            return path
        owners = [path.with_name(path.name + ".hea")]
        if path.exists():  # a signal or annotation file: 100.dat, holter.ann, r01.edf.qrs
            owners += [path.with_suffix(suffix) for suffix in (".hea", ".ecg", ".edf", "")]
        for owner in map(in_any_case, owners):
            if owner.suffix.casefold() in SUFFIXES and owner.is_file():
                return owner
        path.stat()
    return path


def _opens_recording(path: Path) -> bool:
    """Whether the suffix is a format's. Some WFDB databases name annotation files as ISHNE names signals."""
    suffix = path.suffix.casefold()
    return suffix in SUFFIXES and not (suffix == ".ecg" and in_any_case(path.with_suffix(".hea")).is_file())


def _kind(path: Path) -> str:
    """A file is a "signal", a "table", "faulty", or "other": labels, a README, an image, any other XML."""
    if (suffix := path.suffix.casefold()) in TEXT_SUFFIXES:
        return _text_kind(path)
    if suffix in SUFFIXES and suffix not in (".xml", ".dcm", ".dicom"):
        return "signal"
    try:
        # DICOM files often have no suffix, or a number.
        if suffix not in SUFFIXES and not (path.is_file() and starts_with(path, b"DICM", offset=128)):
            return "other"
        from qrsapp.core.records.formats.hospital import holds_ecg

        return (
            "signal"
            if holds_ecg(path)
            else "other"
            if suffix == ".xml" or starts_with(path, b"DICM", 128)
            else "faulty"
        )
    except InputError:
        return "faulty" if suffix in SUFFIXES else "other"


def _text_kind(path: Path) -> str:
    from qrsapp.core.records.text.rdann import is_rdann
    from qrsapp.core.records.text.sheet import holds_cases, read_sheet

    if is_rdann(path):
        return "other"
    try:
        sheet = read_sheet(path, most_rows=1)
    except InputError:
        return "other" if path.suffix.casefold() == ".txt" else "faulty"
    if path.suffix.casefold() == ".txt" and not sheet.is_regular:
        return "other"
    return "table" if holds_cases(sheet) else "signal"
