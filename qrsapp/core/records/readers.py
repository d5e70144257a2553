"""Finding recordings, and handing each to the reader of its format."""

import hashlib
import mimetypes
import os
import re
from pathlib import Path

from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.recording import ReadOptions, Recording
from qrsapp.core.records.refusals import reading

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
SUFFIXES = (".hea", ".wfdb", ".edf", ".bdf", ".ecg", *TEXT_SUFFIXES)  # of the files that open a recording
_OTHER_FORMATS = ".hea .dat .mat .edf .bdf .wfdb .xlsx .docx .npy .npz .joblib .parquet .qrsproj".split()
_NOTHING_STATED = ReadOptions()


def open_recording(path: Path, options: ReadOptions = _NOTHING_STATED) -> Recording:
    """Open a recording by any of its files, or a WFDB record by its name without extension."""
    path = _main_file(path)
    match path.suffix.casefold():
        case ".hea" | ".wfdb":
            from qrsapp.core.records.formats.wfdb_record import open_wfdb

            return open_wfdb(path, options)
        case ".edf" | ".bdf":
            from qrsapp.core.records.formats.edf import open_edf

            return open_edf(path, options)
        case ".ecg":
            from qrsapp.core.records.formats.annotation_files import annotate
            from qrsapp.core.records.formats.ishne import open_ishne

            return annotate(open_ishne(path, options), options.annotator)
        case suffix if suffix in TEXT_SUFFIXES:
            from qrsapp.core.records.text.rdann import is_rdann
            from qrsapp.core.records.text.signal import open_text

            if is_rdann(path):
                raise InputError(
                    f"{path.name} holds beat labels, not a signal. Open the signal's file beside it."
                )
            return open_text(path, options)
    if path.suffix.casefold() in (".dat", ".mat", ".atr"):
        raise InputError(f"{path.name} cannot be read without its header {path.stem}.hea, which is missing.")
    raise InputError(f"{path.name} is not a WFDB, EDF, BDF, ISHNE, CSV, TSV, .txt or .xlsx file.")


def find_recordings(path: Path) -> list[Path]:
    """The recordings in a folder and below it, sorted; or the one that a file belongs to.

    Tables of cases count only in a folder without recordings: beside recordings they describe the patients.
    A folder that cannot be searched is listed too, so that opening it gives the cause.
    """
    with reading(path):
        if not path.is_dir():
            return [_main_file(path)]
    files, closed, seen = [], list[OSError](), {path.resolve()}
    for folder, folders, names in os.walk(path.absolute(), onerror=closed.append, followlinks=True):
        places = {
            Path(folder, name).resolve(): name for name in folders if not name.startswith((".", "__MACOSX"))
        }
        folders[:] = [name for place, name in places.items() if place not in seen]
        seen |= places.keys()
        files += [Path(folder, name) for name in names if not name.startswith((".", "~$"))]
    files = sorted(
        file for file in files if file.suffix.casefold() in SUFFIXES and not _is_annotator_ecg(file)
    )
    if headers := [file for file in files if file.suffix == ".hea"]:
        from qrsapp.core.records.formats.wfdb_record import member_files

        members = {member for header in headers for member in member_files(header)}
        files = [file for file in files if file not in members]
    kinds = {
        file: _text_kind(file) if file.suffix.casefold() in TEXT_SUFFIXES else "signal" for file in files
    }
    wanted = "signal" if "signal" in kinds.values() else "table"
    return [file for file, kind in kinds.items() if kind in (wanted, "faulty")] + [
        Path(error.filename) for error in closed
    ]


def checksum(recording: Recording, progress: Progress = SILENT) -> str:
    """SHA-256 of the files that hold the signal, one after the other. A WFDB header may be edited freely."""
    files = [file for file in recording.files if file.suffix != ".hea"]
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


def is_annotator(suffix: str) -> bool:
    """Whether a suffix can name a WFDB annotation file, and is no other format's."""
    known = suffix.lower() in (*_OTHER_FORMATS, *mimetypes.MimeTypes().types_map[True])
    return bool(re.fullmatch(r"\.[A-Za-z0-9][A-Za-z0-9_-]*", suffix)) and not known


def starts_with(path: Path, magic: bytes) -> bool:
    with reading(path), path.open("rb") as stream:
        return stream.read(len(magic)) == magic


def _main_file(path: Path) -> Path:
    """The file that opens the recording which `path` belongs to."""
    with reading(path):
        path = Path(os.path.normpath(path.expanduser().absolute()))
        if path.is_dir():
            next(path.iterdir(), None)
            raise InputError(f"{path.name} is a folder, not a recording.")
        if path.suffix.casefold() in SUFFIXES and path.is_file() and not _is_annotator_ecg(path):
            return path
        owners = [path.with_name(path.name + ".hea")]
        if path.exists():  # a signal or annotation file: 100.dat, holter.ann, r01.edf.qrs
            owners += [path.with_suffix(suffix) for suffix in (".hea", ".ecg", ".edf", "")]
        for owner in owners:
            if owner.suffix.casefold() in SUFFIXES and owner.is_file():
                return owner
        path.stat()
    return path


def _is_annotator_ecg(path: Path) -> bool:
    """Some WFDB databases name their annotation files as ISHNE names its signals."""
    return path.suffix == ".ecg" and path.with_suffix(".hea").is_file()


def _text_kind(path: Path) -> str:
    """A text file is a "signal", a "table", "faulty", or "other": labels, a README, a list of checksums."""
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
