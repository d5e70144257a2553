"""Reading formats 1 and 2 into the present one.

They kept one label a case, which an edit overwrote. The undo stack holds what each edit replaced, so walking
down it gives back the file's own labels and every reviewer's since.
"""

import hashlib
import json
import sqlite3
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any, NamedTuple, NoReturn

import numpy as np

from qrsapp.core.annotations.changes import GONE, Change, Moves
from qrsapp.core.annotations.labels import Layer, key_numbers, key_records
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import AAMI, PAPER, Scheme
from qrsapp.core.arrays import Arrays, take_prefixed
from qrsapp.core.ecg.measurement import Measurement, Stamp, stretches
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.storage import items, privacy
from qrsapp.core.project.storage.store import DamagedError, Store, create_tables

TABLES = (
    """CREATE TABLE items (
        id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, name TEXT, revision INTEGER NOT NULL,
        parent INTEGER REFERENCES items ON DELETE CASCADE, settings TEXT NOT NULL, crc INTEGER NOT NULL,
        UNIQUE (kind, name))""",
    """CREATE TABLE arrays (
        item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE, name TEXT NOT NULL, dtype TEXT NOT NULL,
        shape TEXT NOT NULL, crc INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (item, name))""",
    "CREATE TABLE log (time TEXT NOT NULL, user TEXT NOT NULL, text TEXT NOT NULL)",
)
_KINDS = "record cases labels undo redo option space template split set model study".split()
_STAMP = Stamp("1.x", "1.x")
CURRENT = "current"  # stands for the basis of what was up to date, until the new state can work that out


class _Old(NamedTuple):
    id: int
    kind: str
    name: str
    parent: int | None
    settings: dict[str, Any]


def upgrade(store: Store, progress: Progress) -> None:
    """Turn the store's own file from format 2 into the present one."""

    def refuse(_: str) -> NoReturn:
        raise DamagedError(store.path)

    store.check_schema(TABLES)
    # Names and kinds had no checksum, but SQLite's indexes hold a second copy to compare them with.
    if store.db.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
        raise DamagedError(store.path)
    create_tables(store.db)
    Converter(store.db, store, refuse).convert(progress)
    for table in ("arrays", "items", "log"):
        store.db.execute(f"DROP TABLE {table}")


class Converter:
    """Copies an old database's contents into a store. `lost` is told of each part that is damaged."""

    def __init__(self, db: sqlite3.Connection, store: Store, lost: Callable[[str], None]) -> None:
        self._db, self._store, self._lost = db, store, lost
        self._items: dict[str, list[_Old]] = {kind: [] for kind in _KINDS}
        self._records: dict[int, Record] = {}
        self._digests: dict[int, str] = {}
        self._cases: dict[int, Arrays] = {}  # each record's sample, symbol and origin, by case number
        self._log: list[tuple[str, str, str]] = []

    def convert(self, progress: Progress) -> None:
        """Copy everything, inside a transaction of the store."""
        for number, kind, name, parent, text, crc in self._rows(
            "id, kind, name, parent, settings, crc", "items"
        ):
            if kind in _KINDS and zlib.crc32(str(text).encode()) == crc:
                self._items[kind].append(_Old(number, kind, name, parent, json.loads(text)))
            else:
                self._lost(f"the {kind} “{name}”" if name else "an item")
        self._log = [(str(a), str(b), str(c)) for a, b, c in self._rows("time, user, text", "log")]
        for line in self._log:
            self._store.write_log(*line)
        # Keys hold record ids, so the records keep theirs, and no other item may take a removed record's.
        last = max(
            [0, *(number for (number,) in self._rows("seq", "sqlite_sequence") if isinstance(number, int))]
        )
        last = max([last, *(item.id for each in self._items.values() for item in each)])
        self._store.remove(self._store.add("reserved", "", {}, number=last + 1))
        parts = {(each.kind, each.parent): each for each in (*self._items["cases"], *self._items["labels"])}
        for done, item in enumerate(self._items["record"]):
            progress.report(done / len(self._items["record"]), "Upgrading the project")
            self._convert_record(item, parts.get(("cases", item.id)), parts.get(("labels", item.id)))
        self._convert_learning()
        self._convert_edits()
        privacy.forget_removed(self._store)

    def _rows(self, columns: str, table: str, where: str = "") -> Iterator[Any]:
        try:
            yield from self._db.execute(f"SELECT {columns} FROM {table} {where} ORDER BY rowid")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_CORRUPT:
                raise
            self._lost("a part of the file that could not be read")

    def _arrays(self, item: _Old) -> tuple[Arrays, bool]:
        """An item's sound arrays, and whether they are all of them."""
        found, whole = {}, True
        columns = "name, dtype, shape, crc, CAST(data AS BLOB)"
        for name, dtype, shape, crc, data in self._rows(columns, "arrays", f"WHERE item = {item.id}"):
            with suppress(TypeError, ValueError):  # a type or shape that is spoilt: those had no checksum
                if zlib.crc32(data) == crc:
                    found[name] = np.frombuffer(data, dtype).reshape(json.loads(shape))
            whole &= name in found
        return found, whole

    def _convert_record(self, item: _Old, stored: _Old | None, labelled: _Old | None) -> None:
        store, record = self._store, Record.unpack(item.id, item.name, item.settings)
        cases, whole = self._arrays(stored) if stored else ({}, False)
        if not stored or not {"number", "sample"} <= cases.keys() or not (whole or record.has_signal):
            return self._lost(f"the record “{item.name}”")
        record = replace(record, content=stored.name, episodes_read=not record.has_signal)
        items.add_record(store, record)
        self._records[record.id] = record
        number, sample, columns = cases["number"], cases["sample"], take_prefixed("parameter:", cases)
        if not record.has_signal:
            ids = np.full(len(sample), "") if (cases["id"] == sample.astype(str)).all() else cases["id"]
            patient = privacy.rekeyed(store, cases["patient"])
            items.put_cases(store, record.id, number, sample, columns, id=ids, patient=patient)
        else:
            items.put_cases(store, record.id, number, sample)
            for at, beats in enumerate(stretches(sample, record.length, record.fs) if whole else ()):
                values = {key: column[beats] for key, column in columns.items()}
                arrays = {name: cases[name][beats] for name in ("waves", "flaw")}
                items.put_measurement(store, record.id, at, Measurement(_STAMP, values, arrays))
        labels, whole = self._arrays(labelled) if labelled else ({}, False)
        if not (labelled and whole and labels):
            return self._lost(f"the labels of “{item.name}”")
        total = labelled.settings["next"]
        items.take_numbers(store, record.id, total - int(number.max(initial=-1)) - 1)
        items.put_layer(store, Layer.of(record.id, "review", Origin.SUGGESTED, number, labels["suggested"]))
        now = {
            "sample": np.full(total, GONE),
            "symbol": np.full(total, "", object),
            "origin": np.zeros(total, int),
        }
        now["sample"][number], now["symbol"][number], now["origin"][number] = (
            sample,
            labels["symbol"],
            labels["origin"],
        )
        self._cases[record.id], self._digests[record.id] = now, labelled.settings["digest"]
        return None

    def _convert_edits(self) -> None:
        """Undo every edit to find the file's own labels, then store the edits as changes, oldest first."""
        store, present = self._store, deepcopy(self._cases)
        undone = [(item, before, after) for item, after, before in self._popped("undo")]
        for record, first in self._cases.items():
            for origin in (Origin.FILE, Origin.ACCEPTED, Origin.CONFIRMED):
                numbers = np.flatnonzero(first["origin"] == origin)
                author = self._records[record].options.annotator or "file"
                items.put_layer(
                    store, Layer.of(record, author, origin, numbers, first["symbol"][numbers].astype(str))
                )
        self._cases = present
        edits = [*reversed(undone), *self._popped("redo")]
        stamps = _times_and_authors([item.settings["text"] for item, _, _ in edits], self._log)
        changes = [
            (item, time, author, _as_change(before, after, time, author))
            for (item, before, after), (time, author) in zip(edits, stamps, strict=True)
        ]
        made = changes[: len(undone)]
        for layer in (layer for *_, change in made for layer in change.labels):
            items.add_labels(store, layer)
        # The old stacks were shared by all users, so these edits get no owner.
        for item, time, author, change in (*made, *reversed(changes[len(undone) :])):
            settings, arrays = items.pack_change(change)
            settings |= {"text": item.settings["text"], "author": author}
            store.add(item.kind, f"{time}/", settings, arrays)

    def _popped(self, stack: str) -> Iterator[tuple[_Old, Arrays, Arrays]]:
        """From the top of a stack: each entry, with its cases' values before and after it is applied."""
        for item in reversed(self._items[stack]):
            new, whole = self._arrays(item)
            if not (whole and new):
                return self._lost(f"edits that could be taken back by {stack}")
            known = np.isin(key_records(new["keys"]), list(self._cases))
            new = {name: new[name][known] for name in ("keys", "sample", "symbol", "origin")}
            old = {name: np.empty(len(new["keys"]), object) for name in ("sample", "symbol", "origin")}
            for record in np.unique(key_records(new["keys"])).tolist():
                mine = key_records(new["keys"]) == record
                for name, column in self._cases[record].items():
                    numbers = key_numbers(new["keys"][mine])
                    old[name][mine], column[numbers] = column[numbers], new[name][mine]
            yield item, {name: np.array(old[name].tolist()) for name in old} | {"keys": new["keys"]}, new
        return None

    def _convert_learning(self) -> None:
        store, splits = self._store, {item.name: item.settings["records"] for item in self._items["split"]}
        five = any(item.settings["value"] for item in self._items["option"])
        if five:
            store.add("scheme", "", asdict(AAMI))
        beats = all(record.has_signal for record in self._records.values())
        classes = (AAMI if five else PAPER).names
        if not beats:
            classes = tuple(sorted({name for each in self._cases.values() for name in each["symbol"]} - {""}))
        for item in (each for kind in _KINDS[6:] for each in self._items[kind]):
            settings, (arrays, whole) = dict(item.settings), self._arrays(item)
            if not whole or ("split" in settings and store.find("split", settings["split"]) is None):
                self._lost(f"the {item.kind} “{item.name}”")
                continue
            if "basis" in settings:
                current = settings["basis"] == self._basis(splits[settings["split"]], classes)
                settings["basis"] = CURRENT if current else ""
            if item.kind == "model":
                names = tuple(settings.pop("classes"))
                known = {scheme.names: scheme for scheme in (PAPER, AAMI) if beats}
                settings["scheme"] = asdict(known.get(names) or Scheme.of_names(names))
                settings["stamp"] = _STAMP.of_parameters if beats else ""
            store.add(item.kind, item.name, settings, arrays)

    def _basis(self, records: list[int], classes: tuple[str, ...]) -> str:
        """The old digest of everything editable in some records."""
        chosen = (record for record in self._records.values() if record.id in records)
        facts = [(self._digests.get(each.id), each.patient, each.beta_blocker) for each in chosen]
        return hashlib.sha256(json.dumps([facts, classes]).encode()).hexdigest()[:24]


def _times_and_authors(texts: list[str], log: list[tuple[str, str, str]]) -> Iterator[tuple[int, str]]:
    """When, and by whom, each of some edits was made. They are oldest first, and their times will rise.

    Edits may have the same text, so the log is replayed to find the lines of those that are left.
    """
    undo, redo, known = list[tuple[str, str, str]](), list[tuple[str, str, str]](), set(texts)
    for line in log:
        verb, _, rest = line[2].partition(": ")
        source, target = (undo, redo) if verb == "Undo" else (redo, undo)
        if line[2] in known:
            undo.append(line)
            redo.clear()
        elif verb in ("Undo", "Redo") and source and source[-1][2] == rest:
            target.append(source.pop())
    lines: dict[str, deque[tuple[str, str]]] = {text: deque() for text in known}
    for when, user, text in (*undo, *reversed(redo)):
        lines[text].append((when, user))
    time = 0
    for text in texts:
        when, author = lines[text].popleft() if lines[text] else ("", "unknown")
        with suppress(ValueError):
            time = max(time, int(datetime.fromisoformat(when).timestamp()) * 1_000_000)
        time += 1
        yield time, author


def _as_change(before: Arrays, after: Arrays, time: int, author: str) -> Change:
    """An edit, from its cases' values on either side of it."""
    keys, moved = after["keys"], before["sample"] != after["sample"]
    records, layers = key_records(keys), []
    for record, origin in set(zip(records[~moved].tolist(), after["origin"][~moved].tolist(), strict=True)):
        mine = ~moved & (records == record) & (after["origin"] == origin)
        layers.append(
            Layer.of(record, author, Origin(origin), key_numbers(keys[mine]), after["symbol"][mine], time)
        )
    samples = (each["sample"][moved].astype(np.int64) for each in (before, after))
    return Change(tuple(layers), (), Moves(keys[moved], *samples))
