"""Finding a record's files again, and noticing when they have changed."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np

from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.record import Record, Source
from qrsapp.core.project.storage.store import Store
from qrsapp.core.records import ReadOptions, Recording, checksum, find_recordings, open_recording
from qrsapp.core.records.folders import in_any_case, names_starting
from qrsapp.core.records.readers import earlier_readings
from qrsapp.core.records.text import TEXT_SUFFIXES

MANIFEST = "manifest.json"  # ends the name of the file that goes with an export
_OURS = (".npz", ".joblib", ".json", ".html", ".pdf", ".png", ".svg", ".parquet", ".qrsmodel", ".qrsproj")


def describe_source(path: Path, files: Sequence[Path], digest: str, folder: Path) -> Source:
    """The source of a record that opens by `path`, for a project in `folder`."""
    beside = (name[len(path.stem) :] for name in names_starting(path.parent, f"{path.stem}."))
    companions = sorted(each for each in beside if not each.endswith(_OURS))
    return Source(_relative(path, folder), digest, _stamp(files), tuple(companions))


def file_checksum(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def note_content(store: Store, digest: str) -> None:
    """Remember that the file with this checksum was imported, for `protect_known_content`."""
    store.put("source", digest, {})


def protect_known_content(store: Store, target: Path) -> None:
    """Refuse to replace a table, a model or features that were imported, whatever the file is called now."""
    with store.transaction():
        known = store.shelf("source")
    with suppress(OSError):  # a file that cannot be read is left to the writer to report
        if known and target.is_file() and not target.samefile(store.path) and file_checksum(target) in known:
            raise _is_source(target)


def protect_sources(records: Sequence[Record], project: Path, target: Path) -> None:
    """Refuse to replace the project, or a file that a record was imported from.

    A source may have moved, and its file system may ignore letter case. So any file with a source's name is
    taken for it, unless it is an export of ours that lies apart from the recording.
    """
    if target.exists() and project.exists() and target.samefile(project):
        raise InputError(f"{target.name} is the project itself. Choose another name.")
    for place in (target, target.resolve()):
        name = place.name.casefold()
        there = place.parent.is_dir() and name in map(str.casefold, names_starting(place.parent, place.name))
        if not (there or os.path.lexists(place)):
            continue
        ours = place.with_name(f"{place.name}.{MANIFEST}").exists()
        for record in records:
            main = PurePosixPath(record.source.path)
            if name in _source_names(record, main) and (
                not ours or in_any_case(place.with_name(main.name)).exists()
            ):
                raise _is_source(target)


def _source_names(record: Record, main: PurePosixPath) -> set[str]:
    named = PureWindowsPath(record.options.annotator or "").name  # an annotation file may be named in full
    names = (
        main.name,
        named,
        f"{main.stem}.{named}",
        *(main.stem + each for each in record.source.companions),
    )
    return {name.casefold() for name in names}


def _is_source(target: Path) -> InputError:
    return InputError(f"{target.name} is a source file, and those are never changed. Choose another name.")


def reopen(record: Record, folder: Path, progress: Progress) -> Recording:
    """A record's signal, which must be the one that was imported."""
    if not record.has_signal:
        raise InputError(f"{record.name} is a table of cases, and has no recording.")
    path = folder / record.source.path
    if not path.exists():
        raise InputError(
            f"The recording of {record.name} is not where it was. Locate recordings to relink it."
        )
    recording = _as_measured(record, path)
    if not recording or not (
        _stamp(recording.files) == record.source.stamp
        or checksum(recording, progress) == record.source.checksum
    ):
        raise InputError(
            f"The recording of {record.name} has changed since it was imported. "
            "Locate recordings to find the original."
        )
    return recording


def locate(records: Sequence[Record], place: Path, folder: Path, progress: Progress) -> Iterator[Record]:
    """Those of the records whose recordings are found under `place`, each with its new source."""
    paths = find_recordings(place, progress)
    wanted = {record.source.checksum: record for record in records if record.has_signal}
    shapes = {(record.fs, record.length) for record in wanted.values()}
    choices = {record.options for record in wanted.values()}
    for done, path in enumerate(paths):
        progress.report(done / len(paths), f"Looking at {path.name}")
        with suppress(InputError, OSError):
            digest = _digest(path, choices, shapes, progress.quiet())
            if digest in wanted and (recording := _as_measured(wanted[digest], path)):
                source = describe_source(recording.path, recording.files, digest, folder)
                yield replace(wanted.pop(digest), source=source)


def _digest(path: Path, choices: set[ReadOptions], shapes: set[tuple[float, int]], progress: Progress) -> str:
    """The checksum of a recording that may be one of these rates and lengths; "" for any other."""
    if path.suffix.casefold() in TEXT_SUFFIXES:  # its rate and length depend on how it is read
        return file_checksum(path)
    for options in choices:
        with suppress(InputError):
            recording = open_recording(path, replace(options, annotator="none"))
            if (recording.fs, recording.length) in shapes:
                return checksum(recording, progress)
    return ""


def rebase(store: Store, old: Path, new: Path) -> None:
    """Make the records' paths, which are relative to the folder `old`, relative to `new`."""
    for item in store.shelf("record").values():
        settings = item.settings
        settings["source"]["path"] = _relative(old / settings["source"]["path"], new)
        store.put("record", item.name, settings)


def _as_measured(record: Record, path: Path) -> Recording | None:
    """The signal as it was imported. The project has the labels, so their file may have changed or gone."""
    readings = earlier_readings(
        path, record.options, record.fs, record.length, record.leads, record.calibrated
    )
    return next((each for each in readings if fits(record, each)), None)


def _relative(path: Path, folder: Path) -> str:
    """On Windows, no relative path leads to another drive."""
    path = path.parent.resolve() / path.name
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()


def signal_level(recording: Recording) -> float:
    """The size of a signal's start, which a change of gain in a header would alter."""
    return float(np.abs(np.nan_to_num(recording.read(0, 2_000)[:2])).mean())


def same_signal(first: Record, second: Record) -> bool:
    """Whether two readings of a recording agree in rate, length, leads and gain."""
    same = (first.fs, first.length, first.leads) == (second.fs, second.length, second.leads)
    return same and bool(np.isclose(first.level, second.level, rtol=1e-3))


def fits(record: Record, recording: Recording) -> bool:
    """Whether a recording is read as a record's was."""
    # A text file's row of counts may have been read as its first sample, which swamped the level.
    is_text = recording.path.suffix.casefold() in TEXT_SUFFIXES
    level = record.level if is_text and np.isnan(recording.read(0, 1)).all() else signal_level(recording)
    return same_signal(
        record, replace(record, fs=recording.fs, length=recording.length, leads=recording.leads, level=level)
    )


def _stamp(files: Sequence[Path]) -> str:
    facts = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
