"""Importing: files in, records with their measured cases out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qrsapp.core.arrays import Arrays, Ints, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.limits import MAX_CASES
from qrsapp.core.parallel import in_parallel
from qrsapp.core.progress import Progress
from qrsapp.core.project.record import PARAMETER_PREFIX, Origin, Record, case_arrays, label_item
from qrsapp.core.project.sources import describe_source
from qrsapp.core.project.state import State
from qrsapp.core.project.store import Store
from qrsapp.core.records import ReadOptions, Recording, checksum, find_recordings, open_recording
from qrsapp.core.records.files import TEXT_SUFFIXES

if TYPE_CHECKING:
    from qrsapp.core.records.table import TableOptions


@dataclass
class ImportReport:
    added: list[str] = field(default_factory=list)  # record names
    already: list[str] = field(default_factory=list)  # file names of records that the project had
    failed: dict[Path, InputError] = field(default_factory=dict)


@dataclass(frozen=True)
class _Imported:
    record: Record
    cases: Arrays
    symbols: Texts


def import_paths(
    store: Store,
    state: State,
    paths: Sequence[Path],
    options: ReadOptions,
    table: "TableOptions | None",
    progress: Progress,
) -> ImportReport:
    """Each record is its own transaction: a bad file, or a cancel, leaves the others in."""
    report, found = ImportReport(), list[Path]()
    progress.report(0, "Looking for recordings")
    for path in paths:
        try:
            found += find_recordings(path.absolute()) or _nothing_in(path)
        except InputError as error:
            report.failed[path] = error
    known = frozenset(record.source.checksum for record in state.records)
    tasks = [(path, options, table, store.path.parent, known) for path in found]
    total = len(state.measured)
    columns = list(state.measured.columns) if state.records else None
    with in_parallel(_read, tasks, progress) as results:
        for done, (path, result) in enumerate(zip(found, results, strict=True), 1):
            if isinstance(result, _Imported):
                brought = [
                    n.removeprefix(PARAMETER_PREFIX) for n in result.cases if n.startswith(PARAMETER_PREFIX)
                ]
                result = _refusal(path, brought, columns, total + len(result.symbols)) or result
            if isinstance(result, InputError):
                report.failed[path] = result
            elif result is None or (name := _save(store, result)) is None:
                report.already.append(path.name)
            else:
                report.added.append(name)
                total, columns = total + len(result.symbols), brought
            progress.report(done / len(found), f"Imported {done} of {len(found)}")
    return report


def measure(recording: Recording, number: Ints, sample: Ints, progress: Progress) -> Arrays:
    """The stored form of a recording's beats."""
    from qrsapp.core.beats.measure import measure_beats

    beats = measure_beats(recording, sample, progress)
    return case_arrays(number, sample, beats.flaw, dict(beats.columns), waves=beats.waves)


def _nothing_in(path: Path) -> list[Path]:
    raise InputError(f"No recording was found in {path.name}.")


def _refusal(path: Path, brought: list[str], columns: list[str] | None, total: int) -> InputError | None:
    if total > MAX_CASES:
        return InputError(f"{path.name} would take the project past its limit of {MAX_CASES:,} cases.")
    if columns is not None and (differing := set(brought) ^ set(columns)):
        return InputError(
            f"{path.name} does not have the same parameters as the cases in this project "
            f"(one has “{min(differing)}”, the other not). Import it into a new project."
        )
    return None


def _read(
    path: Path,
    options: ReadOptions,
    table: "TableOptions | None",
    folder: Path,
    known: frozenset[str],
    progress: Progress,
) -> _Imported | InputError | None:
    """One file's record, why it cannot be read, or None if it is known already."""
    progress.check()
    try:
        if table is not None or _is_table(path, options):
            return _read_table(path, table, options, folder, progress)
        recording = open_recording(path, options)
        digest = checksum(recording, progress.part(0, 0.05))
        return None if digest in known else _read_recording(recording, options, digest, folder, progress)
    except InputError as error:
        return error
    except OSError as error:
        return InputError(f"{path.name} could not be read: {error.strerror}.")


def _is_table(path: Path, options: ReadOptions) -> bool:
    if path.suffix.lower() not in TEXT_SUFFIXES or options.fs or options.unit:
        return False
    from qrsapp.core.records.text import looks_like_table

    return looks_like_table(path)


def _read_recording(
    recording: Recording, options: ReadOptions, digest: str, folder: Path, progress: Progress
) -> _Imported:
    beats = recording.annotations
    detected = beats is None or not len(beats.sample)
    if beats is None or detected:
        from qrsapp.core.beats.detect import detect_beats

        progress.report(0.05, f"Finding the beats of {recording.name}")
        sample = detect_beats(recording, progress.part(0.05, 0.5))
        symbols = np.full(len(sample), "")
    else:
        sample, symbols = beats.sample, beats.symbol.astype("U1")
    measuring = progress.part(0.5 if detected else 0.05, 1)
    measuring.report(0, f"Measuring the beats of {recording.name}")
    record = Record(
        recording.name,
        recording.name,
        describe_source(recording.path, recording.files, digest, folder),
        recording.patient or digest[:12],
        options,
        float(recording.fs),
        int(recording.length),
        recording.leads,
        recording.beta_blocker,
        recording.calibrated,
        recording.simulated,
        detected,
    )
    return _Imported(record, measure(recording, np.arange(len(sample)), sample, measuring), symbols)


def _read_table(
    path: Path, layout: "TableOptions | None", options: ReadOptions, folder: Path, progress: Progress
) -> _Imported:
    """Without a patient column, each row is a patient of its own."""
    from qrsapp.core.records.table import TableOptions, read_table

    table = read_table(path, layout or TableOptions(options.columns), progress)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    number = np.arange(len(table.label))
    ids = (number + 1).astype(f"U{len(str(len(number)))}") if table.id is None else table.id
    patient = np.strings.add(f"{table.name} ", ids) if table.patient is None else table.patient
    flaw = np.zeros(len(number), np.uint8)
    cases = case_arrays(number, number + 1, flaw, dict(table.columns), patient=patient, id=ids)
    record = Record(table.name, table.name, describe_source(path, [path], digest, folder), "")
    return _Imported(record, cases, table.label)


def _save(store: Store, imported: _Imported) -> str | None:
    """Store a record under a free name. Its cases are named by its checksum, which keeps it from doubling."""
    record, symbols = imported.record, imported.symbols
    with store.transaction(write=True):
        if store.find("cases", record.source.checksum) is not None:
            return None
        names = (record.name if number == 1 else f"{record.name} ({number})" for number in count(1))
        name = next(name for name in names if store.find("record", name) is None)
        item = store.add("record", name, record.pack())
        store.add("cases", record.source.checksum, {}, imported.cases, item)
        origin = np.where(symbols == "", Origin.NONE, Origin.FILE)
        settings, arrays = label_item(imported.cases["sample"], symbols, origin, np.full(len(symbols), ""))
        store.add("labels", None, settings | {"next": len(symbols)}, arrays, item)
    return name
