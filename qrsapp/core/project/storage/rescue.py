"""Copying what is sound in a damaged project file into a new one."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.storage import format_2
from qrsapp.core.project.storage.items import DERIVED
from qrsapp.core.project.storage.store import DamagedError, Item, Store, connect

_TITLES = {"cases": "the cases", "labels": "some labels", "episodes": "the episodes", "calls": "old calls"}
_MOST_MISSES = 100_000  # ids in a row that cannot be read, after which the end of a table is assumed


def copy_sound(source: Path, target: Store, progress: Progress) -> list[str]:
    """Fill an empty store from a damaged file, which stays as it is. Returns what was lost, in words."""
    lost: list[str] = []
    with closing(connect(source)) as db:
        try:
            # With a writable schema SQLite reads a file that is shorter than its header says.
            db.executescript("PRAGMA query_only = 1; PRAGMA writable_schema = ON")
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}
        except sqlite3.DatabaseError:
            tables = set()
        if {"items", "arrays", "log"} <= tables:
            format_2.Converter(db, target, lost.append).convert(progress)
        elif {"heads", "contents"} <= tables:
            lost += _copy_items(db, target, progress)
        else:
            raise InputError(f"Nothing in {source.name} could be rescued.")
    return list(dict.fromkeys(lost))


def _copy_items(db: sqlite3.Connection, target: Store, progress: Progress) -> Iterator[str]:
    heads = [Item._make(row) for row in _readable_rows(db, "heads") if len(row) == len(Item._fields)]
    sound = [item for item in heads if item.is_sound]
    if (sum(item.crc for item in sound),) not in _readable_rows(db, "seal"):
        yield "one or more items whose names could not be read"
    names, kept = {item.id: item.name for item in sound}, set[int | None]([None])
    last = max(
        [0, *names, *(seq for _, seq in _readable_rows(db, "sqlite_sequence") if isinstance(seq, int))]
    )
    target.remove(target.add("reserved", "", {}, number=min(last, 2**30) + 1))  # no id is used twice
    for done, item in enumerate(sound):
        progress.report(done / len(sound), "Rescuing the project")
        try:
            arrays = target.arrays(item, db)
        except DamagedError:
            if item.kind not in DERIVED:
                owner = f"{_TITLES.get(item.kind, item.kind)} of “{names.get(item.parent or 0, '?')}”"
                yield owner if item.parent else f"the {item.kind} “{item.name}”"
            continue
        if item.parent in kept:
            kept.add(target.add(item.kind, item.name, item.settings, arrays, item.parent, item.id).id)
    for item in target.items():
        needs = ("cases", str(item.id)) if item.kind == "record" else ("split", item.settings.get("split"))
        if needs[1] and target.find(*needs) is None:
            target.remove(item)
            yield f"the {item.kind} “{item.name}”"
    for line, crc in _readable_rows(db, "history"):
        if zlib.crc32(str(line).encode()) == crc:
            target.db.execute("INSERT INTO history VALUES (?, ?)", (line, crc))


def _readable_rows(db: sqlite3.Connection, table: str) -> list[Any]:
    """A table's rows, stepping over those on pages that cannot be read."""
    rows, start, misses = [], 0, 0
    while misses < _MOST_MISSES:
        with suppress(sqlite3.DatabaseError):
            for rowid, *row in db.execute(f"SELECT rowid, * FROM {table} WHERE rowid >= ?", (start,)):
                rows.append(tuple(row))
                start, misses = max(rowid, start) + 1, 0
            break
        with suppress(sqlite3.DatabaseError):  # the cursor fails one row ahead of the last that it gave
            rows += db.execute(f"SELECT * FROM {table} WHERE rowid = ?", (start,)).fetchall()
        start, misses = start + 1, misses + 1
    return rows
