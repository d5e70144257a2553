"""Importing: files in, records with their measured cases out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.labels import Layer
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Arrays, Floats, Ints, Mask, Texts
from qrsapp.core.ecg.analysis import Analysis, find_beats, measure_recording
from qrsapp.core.ecg.rhythm.signal_episodes import signal_episodes_stamp
from qrsapp.core.errors import InputError
from qrsapp.core.limits import MAX_CASES
from qrsapp.core.parallel import in_parallel
from qrsapp.core.progress import Progress
from qrsapp.core.project.record import Record
from qrsapp.core.project.sources import describe_source, fits, signal_level
from qrsapp.core.project.state import State
from qrsapp.core.project.storage import items
from qrsapp.core.project.storage.store import Store
from qrsapp.core.records import ReadOptions, Recording, checksum, find_recordings, open_recording, with_events
from qrsapp.core.records.readers import TEXT_SUFFIXES

if TYPE_CHECKING:
    from qrsapp.core.records.text.table import TableOptions


@dataclass
class ImportReport:
    added: list[str] = field(default_factory=list)  # record names
    already: list[str] = field(default_factory=list)  # file names of records that the project had
    failed: dict[Path, InputError] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # how each table's columns were taken


@dataclass(frozen=True)
class _Imported:
    record: Record
    sample: Ints
    symbols: Texts
    accepted: Mask | None
    author: str  # of its labels
    episodes: tuple[Episode, ...] = ()
    analysis: Analysis | None = None  # a recording's
    columns: dict[str, Floats] = field(default_factory=dict)  # a table's parameters
    identity: Arrays = field(default_factory=dict)  # a table's "id" and "patient"
    note: str = ""


class _Contents:
    """What the project holds so far, which each further record must agree with."""

    def __init__(self, state: State) -> None:
        self._total, self._signals = state.count, state.can.show_signal if state.records else None
        self._columns = [] if state.can.show_signal else list(state.measured.keys)
        self._classes = [] if state.can.use_beat_classes else list(state.scheme.names)

    def conform(self, path: Path, new: _Imported) -> _Imported:
        """The record with the project's letter case for its columns and classes, or why it cannot join."""
        if self._total + len(new.symbols) > MAX_CASES:
            raise InputError(f"{path.name} would take the project past its limit of {MAX_CASES:,} cases.")
        if self._signals not in (None, new.record.has_signal):
            raise InputError(
                f"{path.name}: recordings and tables cannot share a project. Import it into a new project."
            )
        if new.record.has_signal:
            return new
        columns = dict(zip(_respelled(list(new.columns), self._columns), new.columns.values(), strict=True))
        if self._columns and (differing := set(columns) ^ set(self._columns)):
            raise InputError(
                f"{path.name} does not have the same parameters as the cases in this project (one has "
                f"“{min(differing)}”, the other not). Import it into a new project."
            )
        names, position = np.unique(new.symbols, return_inverse=True)
        symbols = np.array(_respelled(names.tolist(), self._classes))[position]
        return replace(new, columns=columns, symbols=symbols)

    def add(self, new: _Imported) -> None:
        self._total += len(new.symbols)
        self._columns, self._signals = list(new.columns), new.record.has_signal
        self._classes += [] if new.record.has_signal else np.unique(new.symbols).tolist()


def import_paths(
    store: Store,
    state: State,
    paths: Sequence[Path],
    options: ReadOptions,
    table: "TableOptions | None",
    progress: Progress,
) -> ImportReport:
    """Each record is its own transaction: a bad file, or a cancel, leaves the others in."""
    report, found, contents = ImportReport(), list[Path](), _Contents(state)
    progress.report(0, "Looking for recordings")
    for path in paths:
        try:
            found += find_recordings(path.absolute()) or _nothing_in(path)
        except InputError as error:
            report.failed[path] = error
    stated = options != ReadOptions()  # only then can a known record be read another way
    known = {record.source.checksum: record if stated else None for record in state.records}
    tasks = [(path, options, table, store.path.parent, known) for path in found]
    with in_parallel(_read, tasks, progress, light=True) as results:
        for done, (path, result) in enumerate(zip(found, results, strict=True), 1):
            try:
                result = contents.conform(path, result) if isinstance(result, _Imported) else result
            except InputError as error:
                result = error
            if isinstance(result, InputError):
                report.failed[path] = result
            elif result is None or (name := _save(store, result)) is None:
                report.already.append(path.name)
            else:
                contents.add(result)
                report.added.append(name)
                report.notes += [result.note] if result.note else []
            progress.report(done / len(found), f"Imported {done} of {len(found)}")
    return report


def _nothing_in(path: Path) -> list[Path]:
    raise InputError(f"No recording was found in {path.name}.")


def _respelled(names: list[str], spellings: list[str]) -> list[str]:
    folded = {spelling.casefold(): spelling for spelling in spellings}
    return [name if name in spellings else folded.get(name.casefold(), name) for name in names]


def _read(
    path: Path,
    options: ReadOptions,
    table: "TableOptions | None",
    folder: Path,
    known: dict[str, Record | None],
    progress: Progress,
) -> _Imported | InputError | None:
    """One file's record, why it cannot be read, or None if it is known already."""
    progress.check()
    try:
        if table is not None or _is_table(path, options):
            return _read_table(path, table, options, folder, progress)
        recording = open_recording(path, options)
        digest = checksum(recording, progress.part(0, 0.05))
        if digest not in known:
            return _read_recording(recording, options, digest, folder, progress)
        old = known[digest]
        if old and not (fits(old, recording) and old.detected == (recording.annotations is None)):
            return InputError(
                f"{path.name} is in the project as “{old.name}”, read another way. Remove that first."
            )
        return None
    except InputError as error:
        return error
    except OSError as error:
        return InputError(f"{path.name} could not be read: {error.strerror}.")


def _is_table(path: Path, options: ReadOptions) -> bool:
    if path.suffix.lower() not in TEXT_SUFFIXES or options.fs or options.unit:
        return False
    from qrsapp.core.records.text.sheet import looks_like_table

    return looks_like_table(path)


def _read_recording(
    recording: Recording, options: ReadOptions, digest: str, folder: Path, progress: Progress
) -> _Imported:
    beats = recording.annotations
    sample, found = find_beats(recording, beats.sample if beats else None, progress.part(0.05, 0.5))
    beats = beats or with_events(recording, sample)
    analysis = Analysis(
        beats.sample, found, measure_recording(recording, beats.sample, progress.part(0.5, 1))
    )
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
        signal_level(recording),
        recording.annotations is None,
        recording.start_s,
        recording.notes,
        digest,
    )
    author, note = beats.annotator or "file", " ".join([f"{recording.name}:", *recording.notes])
    imported = _Imported(
        record, beats.sample, beats.symbol, beats.accepted, author, recording.episodes, analysis
    )
    return replace(imported, note=note) if recording.notes else imported


def _read_table(
    path: Path, layout: "TableOptions | None", options: ReadOptions, folder: Path, progress: Progress
) -> _Imported:
    """Without a patient column, each row is a patient of its own."""
    from qrsapp.core.records.text.table import TableOptions, read_table

    table = read_table(path, layout or TableOptions(options.columns), progress)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    number = np.arange(len(table.label))
    row_numbers = (number + 1).astype(f"U{len(str(len(number)))}")
    ids = row_numbers if table.id is None else table.id
    content = hashlib.sha256(
        b"".join(sorted(column.tobytes() for column in table.columns.values()))
    ).hexdigest()
    patient = (
        np.strings.add(f"{content[:4]}-", row_numbers) if table.patient is None else _opaque(table.patient)
    )
    record = Record(
        table.name, table.name, describe_source(path, [path], digest, folder), "", content=content
    )
    return _Imported(
        record,
        number + 1,
        table.label,
        table.accepted,
        "file",
        columns=dict(table.columns),
        identity={"patient": patient, "id": ids},
        note=table.reading,
    )


def _opaque(patients: Texts) -> Texts:
    """Keys in place of what a table calls its patients, which may be their names."""
    names, position = np.unique(patients, return_inverse=True)
    keys: Texts = np.array(
        [hashlib.sha256(name.casefold().encode()).hexdigest()[:12] for name in names.tolist()]
    )
    return keys[position]


def _save(store: Store, new: _Imported) -> str | None:
    """Store a record under a free name, unless the project has its cases already."""
    with store.transaction(write=True):
        if store.find("content", new.record.content):
            return None
        stem = new.record.name.encode(errors="replace").decode()  # a file's name need not be valid text
        names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
        name = next(name for name in names if store.find("record", name) is None)
        record, number = items.add_record(store, replace(new.record, name=name)), np.arange(len(new.sample))
        items.put_cases(store, record, number, new.sample, new.columns or None, **new.identity)
        accepted = np.zeros(len(number), bool) if new.accepted is None else new.accepted
        for origin, chosen in ((Origin.FILE, ~accepted), (Origin.ACCEPTED, accepted)):
            items.put_layer(store, Layer.of(record, new.author, origin, number[chosen], new.symbols[chosen]))
        items.change_episodes(store, record, new.episodes)
        if new.analysis:
            items.put_detected(store, record, signal_episodes_stamp(), new.analysis.episodes)
            for stretch, measurement in enumerate(new.analysis.measurements):
                items.put_measurement(store, record, stretch, measurement)
    return name
