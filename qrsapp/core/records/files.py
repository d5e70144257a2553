"""Finding recordings, and handing each to the reader of its format."""

import hashlib
from pathlib import Path

from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.faults import reading
from qrsapp.core.records.recording import ReadOptions, Recording

_NOTHING_STATED = ReadOptions()


def open_recording(path: Path, options: ReadOptions = _NOTHING_STATED) -> Recording:
    """Open a recording by any of its files, or a WFDB record by its name without extension."""
    from qrsapp.core.records.wfdb_record import open_wfdb

    return open_wfdb(_main_file(path), options)


def find_recordings(path: Path) -> list[Path]:
    """The recordings in a folder and below it, sorted; or the one that a file belongs to."""
    if not path.is_dir():
        return [_main_file(path)]
    from qrsapp.core.records.wfdb_record import member_files

    headers = sorted(path.absolute().rglob("*.hea"))
    members = {member for header in headers for member in member_files(header)}
    return [header for header in headers if header not in members]


def checksum(recording: Recording, progress: Progress = SILENT) -> str:
    """SHA-256 of the files that the signal is read from, one after the other."""
    digest = hashlib.sha256()
    done = 0
    with reading(recording.path):
        total = sum(file.stat().st_size for file in recording.files)
        for file in recording.files:
            with file.open("rb") as stream:
                while block := stream.read(1 << 22):
                    progress.report(done / total)
                    digest.update(block)
                    done += len(block)
    return digest.hexdigest()


def _main_file(path: Path) -> Path:
    path = path.absolute()
    for header in (path.with_name(path.name + ".hea"), path.with_suffix(".hea")):
        if header.is_file():
            return header
    if not path.exists():
        raise InputError(f"{path.name} is missing.")
    return path
