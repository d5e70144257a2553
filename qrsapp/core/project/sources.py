"""Finding a record's files again, and noticing when they have changed."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.record import Record, Source
from qrsapp.core.project.storage.store import Store, replacing
from qrsapp.core.records import ReadOptions, Recording, checksum, find_recordings, open_recording
from qrsapp.core.records.folders import names_starting

_OURS = (".npz", ".joblib", ".json", ".pdf", ".png", ".svg")  # exports, never sources


def describe_source(path: Path, files: Sequence[Path], digest: str, folder: Path) -> Source:
    """The source of a record that opens by `path`, for a project in `folder`."""
    beside = {*names_starting(path.parent, f"{path.stem}."), path.name}
    ends = (name.removeprefix(path.stem) for name in beside if name.startswith(path.stem))
    companions = sorted(end for end in ends if not end.endswith(_OURS))
    return Source(_relative(path, folder), digest, _stamp(files), tuple(companions))


def source_files(record: Record, folder: Path) -> list[Path]:
    path = folder / record.source.path
    return [path.with_name(path.stem + suffix).resolve() for suffix in record.source.companions]


def reopen(record: Record, folder: Path, progress: Progress) -> Recording:
    if not record.has_signal:
        raise InputError(f"{record.name} is a table of cases, and has no recording.")
    path = folder / record.source.path
    if not path.exists():
        raise InputError(f"The recording of {record.name} is not where it was. Use “Locate recordings”.")
    recording = _as_measured(record, _open_signal(path, record.options))
    untouched = _stamp(recording.files) == record.source.stamp
    if not fits(record, recording) or not (
        untouched or checksum(recording, progress) == record.source.checksum
    ):
        raise InputError(
            f"The recording of {record.name} has changed since it was imported. "
            "Use “Locate recordings” to find the original."
        )
    return recording


def locate(records: Sequence[Record], place: Path, folder: Path, progress: Progress) -> Iterator[Record]:
    """Those of the records whose recordings are found under `place`, each with its new source."""
    paths = find_recordings(place)
    wanted = {record.source.checksum: record for record in records if record.has_signal}
    shapes = {(record.fs, record.length) for record in wanted.values()}
    choices = {record.options for record in wanted.values()}
    for done, path in enumerate(paths):
        progress.report(done / len(paths), f"Looking at {path.name}")
        for options in choices:
            try:
                recording = _open_signal(path, options)
            except InputError:
                continue
            if (recording.fs, recording.length) not in shapes:
                continue
            digest = checksum(recording, progress.quiet())
            if digest in wanted and fits(wanted[digest], _as_measured(wanted[digest], recording)):
                source = describe_source(recording.path, recording.files, digest, folder)
                yield replace(wanted.pop(digest), source=source)
                break


def copy_project(store: Store, target: Path, overwrite: bool) -> None:
    """Write a copy of a project that finds the same recordings from its own folder."""
    if target.exists() and target.samefile(store.path):
        raise InputError("A project cannot be copied onto itself.")
    with replacing(target, overwrite) as draft:
        store.copy_to(draft)
        with closing(Store(draft)) as copy, copy.transaction(write=True):
            rebase(copy, store.path.parent, target.parent)


def rebase(store: Store, old: Path, new: Path) -> None:
    """Make the records' paths, which are relative to the folder `old`, relative to `new`."""
    for item in store.shelf("record").values():
        settings = item.settings
        settings["source"]["path"] = _relative(old / settings["source"]["path"], new)
        store.put("record", item.name, settings)


def _open_signal(path: Path, options: ReadOptions) -> Recording:
    """The project has the labels, so the annotation file may have changed or gone."""
    return open_recording(path, replace(options, annotator="none"))


def _as_measured(record: Record, recording: Recording) -> Recording:
    """The recording with the record's first lead, where the release that imported it chose another."""
    if recording.leads != record.leads:
        with suppress(InputError):
            return _open_signal(recording.path, replace(record.options, lead=record.leads[0]))
    return recording


def _relative(path: Path, folder: Path) -> str:
    """On Windows, no relative path leads to another drive."""
    path = path.parent.resolve() / path.name
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()


def signal_level(recording: Recording) -> float:
    return float(np.abs(np.nan_to_num(recording.read(0, 2_000)[:2])).mean())


def fits(record: Record, recording: Recording) -> bool:
    same = (recording.fs, recording.length, recording.leads) == (record.fs, record.length, record.leads)
    return same and bool(np.isclose(signal_level(recording), record.level, rtol=1e-3))


def _stamp(files: Sequence[Path]) -> str:
    facts = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
