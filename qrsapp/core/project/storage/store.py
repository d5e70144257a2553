"""The project file: one SQLite database of items, each some JSON settings and some plain arrays."""

import json
import sqlite3
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from qrsapp.core.arrays import Arrays
from qrsapp.core.errors import InputError
from qrsapp.core.writing import written_whole

SUFFIX = ".qrsproj"
FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"QRSP")
_TABLES = (
    """CREATE TABLE items (
        id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, name TEXT, revision INTEGER NOT NULL,
        parent INTEGER REFERENCES items ON DELETE CASCADE, settings TEXT NOT NULL, crc INTEGER NOT NULL,
        UNIQUE (kind, name))""",
    """CREATE TABLE arrays (
        item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE, name TEXT NOT NULL, dtype TEXT NOT NULL,
        shape TEXT NOT NULL, crc INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (item, name))""",
    "CREATE TABLE log (time TEXT NOT NULL, user TEXT NOT NULL, text TEXT NOT NULL)",
)
_CAUSES = {
    sqlite3.SQLITE_FULL: "could not be changed: the disk is full",
    sqlite3.SQLITE_READONLY: "could not be changed: the file or its folder is read-only, or it was moved",
    sqlite3.SQLITE_CANTOPEN: "could not be changed: the file or its folder is read-only",
    sqlite3.SQLITE_IOERR: "could not be read or changed: the disk is full or has failed",
    sqlite3.SQLITE_BUSY: "is being changed by another program. Try again when that has finished",
    sqlite3.SQLITE_CORRUPT: "is damaged",
    sqlite3.SQLITE_NOTADB: "is damaged",
    sqlite3.SQLITE_TOOBIG: "could not be changed: one record is too large for it",
}


class Item(NamedTuple):
    """An item as it stands now. The same value means the same content."""

    id: int
    kind: str
    name: str
    revision: int
    parent: int | None


class Store:
    """Threads and programs may share a project: all access is inside a `transaction`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = RLock()
        self.outdated = self._check_header() < FORMAT_VERSION  # as it was opened
        with self._explained():
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        try:
            with self._explained():
                self._db.executescript("PRAGMA trusted_schema = OFF; PRAGMA foreign_keys = ON")
                schema = {sql for (sql,) in self._db.execute("SELECT sql FROM sqlite_schema") if sql}
            if schema != {*_TABLES, "CREATE TABLE sqlite_sequence(name,seq)"}:
                raise self.damaged()
        except InputError:
            self._db.close()
            raise

    @staticmethod
    def create(path: Path) -> None:
        with closing(sqlite3.connect(":memory:")) as db, written_whole(path) as draft:
            db.executescript(
                "PRAGMA auto_vacuum = FULL;"
                f"PRAGMA user_version = {FORMAT_VERSION};"
                f"PRAGMA application_id = {_APPLICATION_ID}; {';'.join(_TABLES)}"
            )
            draft.write_bytes(db.serialize())

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def copy_to(self, path: Path) -> None:
        with self._lock, self._explained():
            self._db.execute("VACUUM INTO ?", (str(path),))

    def damaged(self) -> InputError:
        return InputError(f"{self.path.name} is damaged.")

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """All or nothing. One inside another is part of the outer one."""
        with self._lock, self._explained():
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._db:
                yield

    def mark_up_to_date(self) -> None:
        self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def items(self) -> list[Item]:
        rows = self._db.execute("SELECT id, kind, name, revision, parent FROM items ORDER BY id")
        return list(map(Item._make, rows))

    def find(self, kind: str, name: str) -> int | None:
        row = self._db.execute("SELECT id FROM items WHERE kind = ? AND name = ?", (kind, name)).fetchone()
        return int(row[0]) if row else None

    def settings(self, item: int) -> dict[str, Any]:
        text, crc = self._db.execute("SELECT settings, crc FROM items WHERE id = ?", (item,)).fetchone()
        if zlib.crc32(text.encode()) != crc:
            raise self.damaged()
        settings: dict[str, Any] = json.loads(text)
        return settings

    def arrays(self, item: int) -> Arrays:
        query = "SELECT rowid, name, dtype, shape, crc FROM arrays WHERE item = ? ORDER BY rowid"
        found = {}
        for rowid, name, dtype, shape, crc in self._db.execute(query, (item,)).fetchall():
            with self._db.blobopen("arrays", "data", rowid, readonly=True) as blob:
                data = blob.read()
            if zlib.crc32(data) != crc:
                raise self.damaged()
            found[name] = np.frombuffer(data, dtype).reshape(json.loads(shape))
        return found

    def add(
        self,
        kind: str,
        name: str | None,
        settings: dict[str, Any],
        arrays: Arrays | None = None,
        parent: int | None = None,
    ) -> int:
        insert = "INSERT INTO items VALUES (NULL, ?, ?, 0, ?, '', 0) RETURNING id"
        [(item,)] = self._db.execute(insert, (kind, name, parent)).fetchall()
        self.update(item, settings, arrays)
        return int(item)

    def update(self, item: int, settings: dict[str, Any], arrays: Arrays | None = None) -> None:
        """Replace an item's settings, and those of its arrays that are given."""
        text = json.dumps(settings, default=np.generic.item)
        update = "UPDATE items SET revision = revision + 1, settings = ?, crc = ? WHERE id = ?"
        self._db.execute(update, (text, zlib.crc32(text.encode()), item))
        for name, array in (arrays or {}).items():
            data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            row = (item, name, array.dtype.str, json.dumps(array.shape), zlib.crc32(data), len(data))
            insert = "INSERT OR REPLACE INTO arrays VALUES (?, ?, ?, ?, ?, zeroblob(?)) RETURNING rowid"
            [(rowid,)] = self._db.execute(insert, row).fetchall()
            with self._db.blobopen("arrays", "data", rowid) as blob:
                blob.write(data)

    def put(self, kind: str, name: str, settings: dict[str, Any], arrays: Arrays | None = None) -> None:
        """Add an item, in place of any of its kind and name."""
        if (item := self.find(kind, name)) is not None:
            self.remove(item)
        self.add(kind, name, settings, arrays)

    def rename(self, item: int, name: str) -> None:
        self._db.execute("UPDATE items SET revision = revision + 1, name = ? WHERE id = ?", (name, item))

    def remove(self, item: int) -> None:
        self._db.execute("DELETE FROM items WHERE id = ?", (item,))

    def write_log(self, time: str, user: str, text: str) -> None:
        self._db.execute("INSERT INTO log VALUES (?, ?, ?)", (time, user, text))

    def read_log(self) -> list[tuple[str, str, str]]:
        return self._db.execute("SELECT time, user, text FROM log ORDER BY rowid").fetchall()

    def _check_header(self) -> int:
        """The format version. It refuses what is not ours before SQLite touches it."""
        try:
            with self.path.open("rb") as file:
                header = file.read(100).ljust(100)
        except OSError as error:
            raise InputError(f"{self.path.name} could not be opened: {error.strerror}.") from error
        version, _, application = struct.unpack_from(">III", header, 60)
        if not header.startswith(b"SQLite format 3\0") or application != _APPLICATION_ID:
            raise InputError(f"{self.path.name} is not a qrsapp project.")
        if version > FORMAT_VERSION:
            raise InputError(f"{self.path.name} was saved by a newer qrsapp. Update qrsapp to open it.")
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if cause is None:
                raise
            raise InputError(f"{self.path.name} {cause}.") from error
