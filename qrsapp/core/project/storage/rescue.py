"""Copying what is sound in a damaged project file into a new one."""

import shutil
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.storage import format_2
from qrsapp.core.project.storage.items import DERIVED
from qrsapp.core.project.storage.loader import READERS
from qrsapp.core.project.storage.store import SEQUENCE, TABLES, DamagedError, Item, Store, connect

_TITLES = {"cases": "the cases", "labels": "some labels", "episodes": "the episodes", "calls": "old calls"}
_LOST_WHOLE = {"undo": "an edit’s undo", "redo": "an edit’s redo"}  # their names would tell a user nothing
# By offset, as in SQLite's "Database File Format", section 1.3.
_HEADER = {
    0: b"SQLite format 3\0" + bytes([16, 0, 1, 1, 0, 64, 32, 32]),  # pages of 4,096 bytes; a rollback journal
    44: (4).to_bytes(4),  # the schema's format
    56: (1).to_bytes(4),  # UTF-8
    100: bytes([13]),  # the schema fits on the first page
}
_MOST_MISSES = 100_000  # ids in a row that cannot be read, after which the end of a table is assumed


def copy_sound(source: Path, target: Store, progress: Progress) -> list[str]:
    """Fill an empty store from a damaged file, which stays as it is. Returns what was lost, in words."""
    lost: list[str] = []
    with _mended_copy(source, target.path.with_name(f"{target.path.name}.damaged")) as (db, tables):
        if {"items", "arrays", "log"} <= tables:
            format_2.Converter(db, target, lost.append).convert(progress)
            lost += _drop_incomplete(target)
        elif {"heads", "contents"} <= tables:
            lost += _copy_items(db, target, progress)
        else:
            raise InputError(f"Nothing in {source.name} could be rescued.")
    return list(dict.fromkeys(lost))


@contextmanager
def _mended_copy(source: Path, copy: Path) -> Iterator[tuple[sqlite3.Connection, set[str]]]:
    """A copy of a file with the header and the table definitions that every project has, and its tables."""
    with suppress(sqlite3.DatabaseError), closing(connect(source)) as db:
        db.execute("PRAGMA schema_version")  # makes SQLite take back what a killed program left unfinished
    try:
        shutil.copyfile(source, copy)
        with copy.open("r+b") as file:
            for offset, content in _HEADER.items():
                file.seek(offset)
                file.write(content)
        tables: set[str] = set()
        with suppress(sqlite3.DatabaseError), closing(connect(copy)) as db:
            tables = _mend_schema(db)
        with closing(connect(copy)) as db:
            db.executescript("PRAGMA query_only = 1; PRAGMA writable_schema = ON")
            yield db, tables
    finally:
        copy.unlink(missing_ok=True)


def _mend_schema(db: sqlite3.Connection) -> set[str]:
    """Put right the definitions of the tables that can still be recognised. Returns their names."""
    # With a writable schema SQLite also reads a file that is shorter than its header says.
    db.execute("PRAGMA writable_schema = ON")
    known = {sql.split()[2]: sql for sql in (*TABLES, *format_2.TABLES)} | {"sqlite_sequence": SEQUENCE}
    found = set()
    for rowid, *row in db.execute("SELECT rowid, type, name, tbl_name, sql FROM sqlite_schema").fetchall():
        name = row[1] if row[1] in known else row[2]
        if name in known and row[3]:  # an index has no definition
            found.add(name)
            if row != (sound := ["table", name, name, known[name]]):
                update = "UPDATE sqlite_schema SET type = ?, name = ?, tbl_name = ?, sql = ? WHERE rowid = ?"
                db.execute(update, (*sound, rowid))
    return found


def _drop_incomplete(target: Store) -> Iterator[str]:
    """Formats 1 and 2 did not list an item's arrays, so a missing one shows only when the item is read."""
    for kind in ("split", "set", "model", "study"):
        for item in list(target.shelf(kind).values()):
            split, sound = item.settings.get("split"), False
            with suppress(KeyError, TypeError, ValueError):
                READERS[kind](target, item)
                sound = not split or target.find("split", split) is not None
            if not sound:
                target.remove(item)
                yield f"the {kind} “{item.name}”"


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
                yield owner if item.parent else _LOST_WHOLE.get(item.kind, f"the {item.kind} “{item.name}”")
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
