"""The project file: one SQLite database of items, each some JSON settings and some plain arrays.

An item's head (its id, kind, name, parent, settings and the layout of its arrays) has one checksum and its
arrays another. The sum of the heads' checksums is stored too, so that no item can go missing unnoticed.

The file is only ever opened through SQLite: on POSIX, closing any other descriptor of it would drop the locks
that this process holds.
"""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from math import prod
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from qrsapp.core.arrays import Arrays
from qrsapp.core.errors import InputError
from qrsapp.core.writing import written_whole

SUFFIX = ".qrsproj"
FORMAT_VERSION = 3
# No table has the name of one in an earlier format, so an earlier release that still has the file open can
# neither read nor write it.
TABLES = (
    """CREATE TABLE heads (
        id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, name TEXT NOT NULL, parent INTEGER,
        settings TEXT NOT NULL, layout TEXT NOT NULL, content INTEGER NOT NULL, crc INTEGER NOT NULL)""",
    "CREATE TABLE contents (id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    "CREATE TABLE seal (total INTEGER NOT NULL)",
    "CREATE TABLE history (line TEXT NOT NULL, crc INTEGER NOT NULL)",
)
SEQUENCE = "CREATE TABLE sqlite_sequence(name,seq)"  # SQLite adds this table itself
_APPLICATION_ID = int.from_bytes(b"QRSP")
_ALIGNMENT = 8  # bytes, of each array within an item's content
_READ_ONLY = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
_CAUSES = {
    sqlite3.SQLITE_FULL: "could not be changed: the disk is full",
    sqlite3.SQLITE_IOERR: "could not be read or changed: the disk is full or has failed",
    sqlite3.SQLITE_BUSY: "is being changed by another program. Try again when that has finished",
    sqlite3.SQLITE_NOTADB: "is not a qrsapp project",
    sqlite3.SQLITE_TOOBIG: "could not be changed: one record is too large for it",
}


class DamagedError(InputError):
    """A project file fails a check. What is sound in it may still be rescued."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name} is damaged. What is sound in it can be rescued into a new project.")
        self.path = path


class ReadOnlyError(InputError):
    """A project file cannot be written."""


class Item(NamedTuple):
    """An item's head. Equal heads mean equal contents."""

    id: int
    kind: str
    name: str
    parent: int | None  # removing the parent removes the item
    text: str
    layout: str
    content: int  # the checksum of its arrays
    crc: int

    @property
    def settings(self) -> dict[str, Any]:
        """A fresh copy of its settings."""
        settings: dict[str, Any] = json.loads(self.text)
        return settings

    @property
    def is_sound(self) -> bool:
        """Whether the head agrees with its checksum."""
        return self.crc == _head_crc(self[:-1])


Shelf = Mapping[str, Item]


class Store:
    """Threads and programs may share a project: all access is inside a `transaction`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = RLock()
        self._shelves: dict[str, dict[str, Item]] = {}
        self._unshared: set[str] = set()  # the kinds whose shelves no reader holds, so they may be changed
        self._seal = 0
        self._data_version: int | None = None
        if not path.is_file():
            raise InputError(f"{path.name} could not be opened: there is no such file.")
        with self.explained():
            self.db = connect(path)
        try:
            with self.explained():
                if self.pragma("application_id") != _APPLICATION_ID:
                    raise InputError(f"{path.name} is not a qrsapp project.")
        except InputError:
            self.db.close()
            raise

    @staticmethod
    def create(path: Path) -> None:
        """Write an empty project."""
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as db, replacing(path) as draft:
            db.executescript("PRAGMA page_size = 4096; PRAGMA auto_vacuum = FULL")
            db.executescript(f"PRAGMA application_id = {_APPLICATION_ID}")
            create_tables(db)
            draft.write_bytes(db.serialize())

    def close(self) -> None:
        """Let go of the file."""
        with self.lock:
            self.db.close()

    def copy_to(self, path: Path) -> None:
        """Write a compact copy, which holds no trace of anything removed."""
        with self.lock, self.explained():
            self.db.execute("VACUUM INTO ?", (str(path),))

    @contextmanager
    def on_private_copy(self) -> Iterator[None]:
        """Leave the file as it is, and work on a temporary copy. It can be changed only inside the block."""
        with self.lock, self.explained():
            copy = connect(None)
            self.db.backup(copy)
            self.db.close()
            self.db, self._data_version = copy, None
        yield
        self.db.execute("PRAGMA query_only = 1")

    def pragma(self, name: str) -> int:
        """One of SQLite's numbers for the file, such as "user_version", which is the format's."""
        return int(self.db.execute(f"PRAGMA {name}").fetchone()[0])

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """All or nothing. One inside another is part of the outer one."""
        with self.lock, self.explained():
            if self.db.in_transaction:
                yield
                return
            self.db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            before = None
            try:
                self._catch_up()
                before, self._unshared = (dict(self._shelves), self._seal), set()
                yield
                if self._seal != before[1]:
                    self.db.execute("UPDATE seal SET total = ?", (self._seal,))
                self.db.commit()
            except BaseException:
                self._shelves, self._seal = before or ({}, 0)
                self.db.rollback()
                raise

    def shelf(self, kind: str) -> Shelf:
        """The items of a kind, by name. While none of them changes, it is the same object."""
        self._unshared.discard(kind)
        return self._shelves.setdefault(kind, {})

    def items(self) -> list[Item]:
        """Every item."""
        return [item for shelf in self._shelves.values() for item in shelf.values()]

    def find(self, kind: str, name: str) -> Item | None:
        """The item of this kind and name, if there is one."""
        return self._shelves.get(kind, {}).get(name)

    def arrays(self, item: Item, db: sqlite3.Connection | None = None) -> Arrays:
        """An item's arrays, read-only, from this file or another. They must pass their checksum."""
        layout, arrays, offset = json.loads(item.layout), {}, 0
        if not layout:
            return {}
        with self.explained():
            query = "SELECT CAST(data AS BLOB) FROM contents WHERE id = ?"
            row = (db or self.db).execute(query, (item.id,)).fetchone()
        if row is None or zlib.crc32(row[0] or b"") != item.content:
            raise DamagedError(self.path)
        for name, dtype, shape in layout:
            arrays[name] = np.frombuffer(row[0], dtype, prod(shape), offset).reshape(shape)
            offset += arrays[name].nbytes + -arrays[name].nbytes % _ALIGNMENT
        return arrays

    def add(
        self,
        kind: str,
        name: str,
        settings: dict[str, Any],
        arrays: Arrays | None = None,
        parent: int | None = None,
        number: int | None = None,
    ) -> Item:
        """Add an item, in place of any of its kind and name. Its id is `number`, or one never used before."""
        if old := self.find(kind, name):
            self.remove(old)
        insert = "INSERT INTO heads VALUES (?, '', '', NULL, '', '[]', 0, 0) RETURNING id"
        [(number,)] = self.db.execute(insert, (number,)).fetchall()
        return self._write(Item(number, kind, name, parent, "", "[]", 0, 0), settings, arrays)

    def put(
        self,
        kind: str,
        name: str,
        settings: dict[str, Any],
        arrays: Arrays | None = None,
        parent: int | None = None,
    ) -> Item:
        """Add an item, or change the one of this kind and name. That keeps its arrays if none are given."""
        old = self.find(kind, name)
        return self._write(old, settings, arrays) if old else self.add(kind, name, settings, arrays, parent)

    def rename(self, item: Item, name: str) -> Item:
        """Give an item another name, which must be free."""
        del self._own_shelf(item.kind)[item.name]
        return self._write(item._replace(name=name), item.settings, None)

    def remove(self, item: Item, with_children: bool = True) -> None:
        """Remove an item. Those that have no children are spared the search for them."""
        if with_children and item.parent is None:
            for child in [each for each in self.items() if each.parent == item.id]:
                self.remove(child)
        for table in ("heads", "contents"):
            self.db.execute(f"DELETE FROM {table} WHERE id = ?", (item.id,))
        self._seal -= self._own_shelf(item.kind).pop(item.name).crc

    def write_log(self, time: str, user: str, text: str) -> None:
        """Add a line to the edit log."""
        line = json.dumps([time, user, text])
        self.db.execute("INSERT INTO history VALUES (?, ?)", (line, zlib.crc32(line.encode())))

    def read_log(self) -> list[tuple[str, str, str]]:
        """The time, user and text of each line of the edit log, oldest first."""
        rows = self.db.execute("SELECT CAST(line AS BLOB), crc FROM history ORDER BY rowid")
        return [
            tuple(json.loads(line)) if zlib.crc32(line or b"") == crc else ("", "", "(A damaged line)")
            for line, crc in rows
        ]

    def reword_log(self, reworded: Callable[[str], str]) -> None:
        """Pass the text of every line of the edit log through a function."""
        lines = self.read_log()
        self.db.execute("DELETE FROM history")
        for time, user, text in lines:
            self.write_log(time, user, reworded(text))

    def check_schema(self, tables: tuple[str, ...]) -> None:
        """Refuse a file with any other table, view or trigger than these."""
        schema = {sql for (sql,) in self.db.execute("SELECT sql FROM sqlite_schema") if sql}
        if schema != {*tables, SEQUENCE}:
            raise DamagedError(self.path)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn those of SQLite's errors that are not ours into messages for the user."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_CORRUPT or "unsupported file format" in str(error):
                raise DamagedError(self.path) from error
            if code in _READ_ONLY:
                cause = "could not be changed: the file or its folder is read-only, or it was moved"
                raise ReadOnlyError(f"{self.path.name} {cause}.") from error
            if code not in _CAUSES:
                raise
            raise InputError(f"{self.path.name} {_CAUSES[code]}.") from error

    def _catch_up(self) -> None:
        """Read and check every head, unless no other program has written since they were last read."""
        version = self.pragma("user_version")
        if version > FORMAT_VERSION:
            raise InputError(f"{self.path.name} was saved by a newer qrsapp. Update qrsapp to open it.")
        seen, self._data_version = self._data_version, None
        if version < FORMAT_VERSION:
            self._shelves, self._seal = {}, 0
            return
        if (now := self.pragma("data_version")) != seen:
            self.check_schema(TABLES)
            items = list(map(Item._make, self.db.execute("SELECT * FROM heads ORDER BY id")))
            sealed = self.db.execute("SELECT total FROM seal").fetchall()
            if not all(item.is_sound for item in items) or sealed != [(sum(item.crc for item in items),)]:
                raise DamagedError(self.path)
            shelves: dict[str, dict[str, Item]] = {kind: {} for kind in self._shelves}
            for item in items:
                shelves.setdefault(item.kind, {})[item.name] = item
            old, self._seal = self._shelves, sealed[0][0]
            self._shelves = {
                kind: old[kind] if old.get(kind) == new else new for kind, new in shelves.items()
            }
        self._data_version = now

    def _own_shelf(self, kind: str) -> dict[str, Item]:
        if kind not in self._unshared:
            self._shelves[kind] = dict(self._shelves.get(kind, {}))
            self._unshared.add(kind)
        return self._shelves[kind]

    def _write(self, old: Item, settings: dict[str, Any], arrays: Arrays | None) -> Item:
        layout, content = (old.layout, old.content) if arrays is None else self._write_content(old.id, arrays)
        head = (*old[:4], json.dumps(settings, default=np.generic.item), layout, content)
        new = Item(*head, _head_crc(head))
        self.db.execute("REPLACE INTO heads VALUES (?, ?, ?, ?, ?, ?, ?, ?)", new)
        self._own_shelf(new.kind)[new.name] = new
        self._seal += new.crc - old.crc
        return new

    def _write_content(self, number: int, arrays: Arrays) -> tuple[str, int]:
        parts = []
        for array in arrays.values():
            parts += [np.ascontiguousarray(array).tobytes(), bytes(-array.nbytes % _ALIGNMENT)]
        data = b"".join(parts)
        self.db.execute("REPLACE INTO contents VALUES (?, ?)", (number, data))
        return json.dumps([(name, a.dtype.str, a.shape) for name, a in arrays.items()]), zlib.crc32(data)


def connect(path: Path | None) -> sqlite3.Connection:
    """A connection to an existing file or, for None, to a temporary database."""
    db = sqlite3.connect(path or "", timeout=30, isolation_level=None, check_same_thread=False)
    db.text_factory = lambda text: text.decode(errors="replace")  # spoilt text then fails its checksum
    db.executescript("PRAGMA trusted_schema = OFF; PRAGMA secure_delete = FAST")
    return db


def create_tables(db: sqlite3.Connection) -> None:
    """Give a database the tables of the present format, empty."""
    for statement in (*TABLES, "INSERT INTO seal VALUES (0)", f"PRAGMA user_version = {FORMAT_VERSION}"):
        db.execute(statement)


@contextmanager
def replacing(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """As `written_whole`, for a project file.

    SQLite would apply to it the journal that a killed program left under its name, so that goes first.
    """
    with written_whole(path, overwrite) as draft:
        yield draft
        Path(f"{path}-journal").unlink(missing_ok=True)


def _head_crc(head: tuple[Any, ...]) -> int:
    return zlib.crc32("\0".join(map(str, head)).encode())
