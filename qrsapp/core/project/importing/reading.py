"""Importing: finding the files, reading them side by side, and storing each as it arrives."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from qrsapp.core.errors import InputError
from qrsapp.core.parallel import expect_files, in_parallel
from qrsapp.core.progress import Progress
from qrsapp.core.project.importing.case_tables import TableSaver, columns_of
from qrsapp.core.project.importing.recordings import Found, RecordingSaver, read_recording
from qrsapp.core.project.importing.report import ImportReport as ImportReport
from qrsapp.core.project.importing.saving import RefusedError, Saver
from qrsapp.core.project.storage import sources
from qrsapp.core.project.storage.journal import Journal
from qrsapp.core.records import ReadOptions, find_recordings
from qrsapp.core.records.readers import TEXT_SUFFIXES
from qrsapp.core.records.recording import worth_telling

if TYPE_CHECKING:
    from qrsapp.core.records.text.table import CaseTable, TableOptions

# Small records are committed together, since each commit waits for the disk.
_BATCH_S, _BATCH_BEATS = 2.0, 10_000


@dataclass(frozen=True, eq=False)  # Dask hashes it
class _Reader:
    """Reads one file, in any thread or process. Its size does not grow with the project."""

    options: ReadOptions
    table: "TableOptions | None"
    folder: Path
    like: dict[str, bool]

    def __call__(
        self, path: Path, analyse: bool, digest: str | None, progress: Progress
    ) -> "Found | tuple[CaseTable, str] | InputError":
        progress.check()
        try:
            if not self._is_table(path):
                return read_recording(path, self.options, self.folder, analyse, digest, progress)
            from qrsapp.core.records.text.table import TableOptions, read_table

            layout = self.table or TableOptions()
            layout = replace(layout, parameters=layout.parameters or self.options.columns)
            return read_table(path, layout, progress, self.like), sources.file_checksum(path)
        except InputError as error:
            return error
        except OSError as error:
            return InputError(f"{path.name} could not be read: {error.strerror}.")

    def _is_table(self, path: Path) -> bool:
        if self.table or path.suffix.lower() not in TEXT_SUFFIXES or self.options.fs or self.options.unit:
            return self.table is not None
        from qrsapp.core.records.text.sheet import looks_like_table

        return looks_like_table(path)


class Importer:
    """One import of records. A bad file, or a cancel, leaves the others in."""

    def __init__(
        self, journal: Journal, options: ReadOptions, table: "TableOptions | None", report: ImportReport
    ) -> None:
        self._journal, self._report, state = journal, report, journal.refresh()
        self._read = _Reader(options, table, journal.store.path.parent, columns_of(state))
        self._saver = Saver(journal.store, state)
        self._recordings = RecordingSaver(self._saver, state)
        self._known = {record.source.checksum: record for record in state.records if record.has_signal}
        self._batch: list[tuple[Path, Found]] = []
        self._beats, self._since = 0, time.monotonic()

    def run(self, paths: Sequence[Path], progress: Progress) -> None:
        """Import some files, and the files in some folders."""
        found: list[Path] = []
        progress.report(0, "Looking for recordings")
        expect_files(paths)
        for path in paths:
            try:
                if not (inside := find_recordings(path.absolute(), progress)):
                    raise InputError(f"No recording was found in {path.name}.")
                found += inside
            except InputError as error:
                self._report.failed[path] = error
        share = 0.15 if self._known else 0
        new = self._unknown(found, progress.part(0, share)) if self._known else [(p, None) for p in found]
        tasks, progress = [(path, True, digest) for path, digest in new], progress.part(share, 1)
        try:
            with in_parallel(self._read, tasks, progress, light=True) as results:
                for done, ((path, _), result) in enumerate(zip(new, results, strict=True), 1):
                    self._take(path, result)
                    progress.report(done / len(new), f"Imported {done:,} of {len(new):,}")
        finally:
            self._commit()

    @cached_property
    def _tables(self) -> TableSaver:
        return TableSaver(self._saver, self._journal)

    def _unknown(self, paths: list[Path], progress: Progress) -> list[tuple[Path, str | None]]:
        """The files that are not recordings of the project yet, with their checksums."""
        new: list[tuple[Path, str | None]] = []
        with in_parallel(
            self._read, [(path, False, None) for path in paths], progress, light=True
        ) as results:
            for done, (path, result) in enumerate(zip(paths, results, strict=True), 1):
                progress.report(done / len(paths), f"Looking at {path.name}")
                if not isinstance(result, Found):
                    self._take(path, result)
                elif (old := self._known.get(result.record.source.checksum)) is None:
                    new.append((path, result.record.source.checksum))
                elif self._read.options == ReadOptions() or (
                    sources.same_signal(old, result.record) and old.detected == result.record.detected
                ):
                    self._recordings.recognise(result, old)
                    self._report.already.append(path.name)
                else:
                    self._report.failed[path] = InputError(
                        f"{path.name} is in the project as “{old.name}”, read another way. Remove that first."
                    )
        return new

    def _take(self, path: Path, result: "Found | tuple[CaseTable, str] | InputError") -> None:
        if isinstance(result, InputError):
            self._report.failed[path] = result
        elif isinstance(result, Found):
            self._batch.append((path, result))
            self._beats += len(result.beats.sample) if result.beats else 0
            if self._beats > _BATCH_BEATS or time.monotonic() - self._since > _BATCH_S:
                self._commit()
        else:
            self._commit()
            with self._journal.store.transaction(write=True):
                try:
                    self._tables.save(*result, self._report)
                except RefusedError as error:
                    self._report.failed[path] = error

    def _commit(self) -> None:
        batch, self._batch, self._beats, report = self._batch, [], 0, self._report
        if not batch:
            return
        with self._journal.store.transaction(write=True):
            for path, found in batch:
                try:
                    name = self._recordings.save(path, found)
                except RefusedError as error:
                    report.failed[path] = error
                    continue
                (report.added if name else report.already).append(name or path.name)
                if name and (notes := worth_telling(found.record.notes)):
                    report.notes.append(" ".join([f"{name}:", *notes]))
        self._since = time.monotonic()
