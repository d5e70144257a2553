"""Importing tables of cases. A row that the project has is not added again, but may correct a label."""

import hashlib
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from qrsapp.core.annotations.labels import Layer, case_keys, key_numbers, key_records, labels_in_force
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.limits import MAX_CLASSES, MAX_PARAMETERS
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.importing.report import ImportReport
from qrsapp.core.project.importing.same_rows import Rows, same_cases, same_people
from qrsapp.core.project.importing.saving import RefusedError, Saver
from qrsapp.core.project.storage import items, privacy, sources
from qrsapp.core.project.storage.journal import Journal
from qrsapp.core.space.cases import CATEGORY, FILLED, source_column

if TYPE_CHECKING:
    from qrsapp.core.records.text.table import CaseTable


def columns_of(state: State) -> dict[str, bool]:
    """The columns that a project's tables have as parameters, and whether each holds categories."""
    return {} if state.can.show_signal else _columns_of(state.measured.keys)


def _columns_of(keys: Iterable[str]) -> dict[str, bool]:
    return {source_column(key): CATEGORY in key for key in keys if not key.endswith(FILLED)}


class TableSaver:
    """Stores tables one after another, each in a transaction of its own."""

    def __init__(self, saver: Saver, journal: Journal) -> None:
        self._saver, self._journal, state = saver, journal, journal.state
        measured, tables = state.measured, not state.can.show_signal
        none = np.empty(0, np.uint64)
        self._keys, self._classes = (list(measured.keys), list(state.scheme.names)) if tables else ([], [])
        self._patients: Texts = measured.arrays["patient"] if tables else np.empty(0, str)
        self._known = set(self._patients.tolist())
        self._cases: Ints = measured.key if tables else np.empty(0, np.int64)
        self._starts: Ints = measured.starts if tables else np.zeros(1, np.int64)
        self._rows = (
            Rows.of(
                {key: column[:] for key, column in measured.columns.items()},
                self._patients,
                measured.arrays["id"],
            )
            if tables
            else Rows(none, none, none)
        )

    def save(self, table: "CaseTable", digest: str, report: ImportReport) -> None:
        """Store a table's new rows and corrected labels, and say so in the report."""
        store, file = self._saver.store, table.path.name
        self._saver.admit(table.path, 0, has_signal=False)
        columns, labels = self._columns(table), self._labels(table)
        patient = (
            None if table.patient is None else privacy.table_patient_keys(store, table.patient, self._known)
        )
        rows = Rows.of(columns, patient, table.id)
        same = self._same(table, rows, patient)
        new, notes = same < 0, list(table.notes)
        self._saver.admit(table.path, int(new.sum()), has_signal=False)
        content = hashlib.sha256(
            b"".join(sorted(each[new].tobytes() for each in columns.values()))
        ).hexdigest()
        if patient is None:  # each row is a patient of its own, unless it is another copy of a row
            own = np.strings.add(f"{content[:4]}-", table.row.astype(f"U{len(str(table.row[-1]))}"))
            patient = np.concatenate([self._patients, own])[
                np.where(
                    (at := same_people(self._rows, rows, same)) >= 0,
                    at,
                    len(self._patients) + np.arange(len(own)),
                )
            ]
        stated = ~new & (labels != "") & ~table.accepted
        corrected = self._correct(self._cases[same[stated]], labels[stated])
        if not new.all():
            notes.append(f"Rows that the project has already: {np.sum(~new):,} of {len(new):,}.")
        if corrected:
            notes.append(f"Labels corrected: {corrected:,}. The earlier ones stay in each case’s history.")
            report.updated.append(file)
        if added := bool(new.any() and not store.find("content", content)):
            source = sources.describe_source(table.path, [table.path], digest, store.path.parent)
            record = Record(table.name, table.name, source, "", notes=tuple(notes[1:]), content=content)
            record, number = self._saver.add(record, "file", labels[new], table.accepted[new])
            ids = np.full(len(number), "") if table.id is None else table.id[new]
            kept = {key: column[new] for key, column in columns.items()}
            items.put_cases(store, record.id, number, table.row[new], kept, id=ids, patient=patient[new])
            self._remember(case_keys(record.id, number), kept, patient[new], ids)
            report.added.append(record.name)
        if added or corrected:
            self._classes += sorted({*np.unique(labels).tolist()} - {"", *self._classes})
            report.known_rows += int(np.sum(~new))
            sources.note_content(store, digest)
            report.notes.append(f"{file}: {' '.join(notes)}")
        else:
            report.already.append(file)

    def _same(self, table: "CaseTable", rows: Rows, patient: Texts | None) -> Ints:
        same = same_cases(self._rows, self._starts, rows)
        if patient is not None and len(known := np.flatnonzero(same >= 0)):
            other = known[self._patients[same[known]] != patient[known]]
            if 2 * len(other) > len(known):
                raise RefusedError(
                    f"{table.path.name} has {len(other):,} rows that the project has already, under other "
                    "patients. Remove the earlier table first, or import this one into a new project."
                )
            same[other] = -1
        return same

    def _columns(self, table: "CaseTable") -> dict[str, Floats]:
        """The table's parameters, in the project's letter case. They must be of the same columns."""
        had = _columns_of(self._keys)
        given = [*table.columns, *table.categories]
        name = dict(zip(given, _respelled(given, list(had)), strict=True))
        columns = {name[key]: values for key, values in table.columns.items()}
        for key, texts in table.categories.items():
            levels, codes = np.unique(texts, return_inverse=True)
            keys = _respelled([name[key] + CATEGORY + level for level in levels.tolist()], self._keys)
            columns |= {each: (codes == at).astype(np.float32) for at, each in enumerate(keys) if levels[at]}
        columns |= {name[key] + FILLED: marks.astype(np.float32) for key, marks in table.filled.items()}
        if had and (differing := {*had.items()} ^ {*_columns_of(columns).items()}):
            raise RefusedError(
                f"{table.path.name} does not have the same parameters as the cases in this project "
                f"(they differ in “{min(differing)[0]}”). Import it into a new project."
            )
        if len({*self._keys, *columns}) > 2 * MAX_PARAMETERS:
            raise RefusedError(f"{table.path.name} would give the project too many categories.")
        return columns

    def _labels(self, table: "CaseTable") -> Texts:
        names, position = np.unique(table.label, return_inverse=True)
        spelled = _respelled(names.tolist(), self._classes)
        if len({*spelled, *self._classes} - {""}) > MAX_CLASSES:
            raise RefusedError(f"{table.path.name} would give the project more than {MAX_CLASSES} classes.")
        labels: Texts = np.array(spelled)[position]
        return labels

    def _correct(self, keys: Ints, labels: Texts) -> int:
        """Add the labels that are new to these cases, after the file's earlier ones. Returns how many."""
        store, count = self._saver.store, 0
        for record in np.unique(key_records(keys)).tolist():
            mine = key_records(keys) == record
            number, symbol = key_numbers(keys[mine]), labels[mine]
            layers = [
                items.read_layer(store, i) for i in store.shelf("labels").values() if i.parent == record
            ]
            files = [layer for layer in layers if layer.origin == Origin.FILE][:1]
            cases = np.unique(number)
            said = [
                labels_in_force(each, cases).symbol[np.searchsorted(cases, number)]
                for each in (layers, files)
            ]
            if (changed := (symbol != said[0]) & (symbol != said[1])).any():
                now = max([time.time_ns() // 1000, *(int(layer.time.max()) + 1 for layer in files)])
                author = files[0].author if files else "file"
                items.add_labels(
                    store, Layer.of(record, author, Origin.FILE, number[changed], symbol[changed], now)
                )
                count += int(changed.sum())
        if count:
            self._journal.log(f"Correct {count:,} labels from a revised table")
        return count

    def _remember(self, cases: Ints, columns: dict[str, Floats], patient: Texts, ids: Texts) -> None:
        self._keys = list(dict.fromkeys([*self._keys, *columns]))
        self._rows = self._rows.joined(Rows.of(columns, patient, ids))
        self._cases = np.concatenate([self._cases, cases])
        self._patients = np.concatenate([self._patients, patient])
        self._known |= set(patient.tolist())
        self._starts = np.append(self._starts, len(self._cases))


def _respelled(names: list[str], spellings: list[str]) -> list[str]:
    folded = {spelling.casefold(): spelling for spelling in spellings}
    return [name if name in spellings else folded.get(name.casefold(), name) for name in names]
