"""Keeping who the patients are out of a project, and out of all that leaves it.

What a file calls a patient is stored only as an HMAC under the project's own secret, so that a list of names
or hospital numbers cannot be matched against an export. A copy for sharing lacks the secret too.
"""

import hashlib
import hmac
import re
import secrets
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np

from qrsapp.core.arrays import Texts
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.storage.store import Store
from qrsapp.core.records.patient import opaque_key

REMOVED = "(a removed record)"
_KEY = re.compile(r"[0-9a-f]{12}")
_COUNTED = r"(?! (?:more |beats?\b|cases?\b|suggestions?\b|answers?\b|labels?\b|records\b))"


def keyed(store: Store, digests: Iterable[str]) -> list[str]:
    """A key that cannot be guessed for each digest of an identifier. Call it inside a write transaction."""
    item = store.find("secret", "") or store.add("secret", "", {"key": secrets.token_hex(32)})
    secret = bytes.fromhex(item.settings["key"])
    return [hmac.digest(secret, digest.encode(), "sha256")[:6].hex() for digest in digests]


def table_patient_keys(store: Store, patients: Texts, known: Collection[str]) -> Texts:
    """Keys in place of what a table calls its patients. `known` are the project's, which our exports hold.

    A number is the same patient however a spreadsheet has written it: 01017, 1,017 or 1017.0.
    """
    names, position = np.unique(patients, return_inverse=True)
    as_written = [name.casefold() for name in names.tolist()]
    plain = list(map(_plain_number, as_written))
    spellings = (keyed(store, map(_digest, each)) for each in (as_written, plain))
    keys = [
        next((k for k in found if k in known), found[-1])
        for found in zip(as_written, *spellings, strict=True)
    ]
    chosen: Texts = np.array(keys)[position]
    return chosen


def rekeyed(store: Store, patients: Texts) -> Texts:
    """Turn the plain digests of formats 1 and 2 into the keys that `table_patient_keys` gives."""
    names, position = np.unique(patients, return_inverse=True)
    keys: Texts = np.array(keyed(store, names.tolist()))[position] if _KEY.fullmatch(names[0]) else patients
    return keys


def shared_patient_keys(records: Iterable[Record]) -> dict[str, str]:
    """The recordings' patient keys as exports write them: twelve hexadecimal digits."""
    return {r.patient: r.patient if _KEY.fullmatch(r.patient) else opaque_key(r.patient) for r in records}


def forget_removed(store: Store, source_name: str = "") -> None:
    """Take every name that the removed records had out of the edit log and the undo texts."""
    lines = [text for _, _, text in store.read_log()]
    gone = {
        text.removeprefix("Remove the record ") for text in lines if text.startswith("Remove the record ")
    }
    gone = (gone | _former_names(lines, gone) | {source_name}) - {"", REMOVED}
    _reword(store, dict.fromkeys(gone, REMOVED))


def prepare_for_sharing(store: Store) -> None:
    """Take the secret, the folders, and the names of source files out of a copy of a project."""
    lines, former = [text for _, _, text in store.read_log()], dict[str, str]()
    renames = [text for text in lines if text.startswith("Rename the record ")]
    for item in list(store.shelf("record").values()):
        record = Record.unpack(item.id, item.name, item.settings)
        old = (_former_names(renames, {record.name}) | {record.source_name}) - {record.name}
        former |= dict.fromkeys(old, record.name)
        stand_in = record.source.checksum[:12] + PurePosixPath(record.source.path).suffix[:6]
        annotator = (
            record.options.annotator and PureWindowsPath(record.options.annotator).name.rpartition(".")[2]
        )
        bare = replace(
            record,
            source_name=record.name,
            source=replace(record.source, path=stand_in, stamp="", companions=()),
            options=replace(record.options, annotator=annotator),
            notes=tuple(note.replace(record.source_name, record.name) for note in record.notes),
        )
        store.put("record", item.name, bare.pack())
    _reword(store, former)
    if secret := store.find("secret", ""):
        store.remove(secret)


def _plain_number(name: str) -> str:
    found = re.fullmatch(r"0*(\d{1,3}(?:[,. ']\d{3})+|\d+)(?:[.,]0)?", name)
    return re.sub(r"\D", "", found[1]) if found else name


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:12]


def _former_names(lines: list[str], names: set[str]) -> set[str]:
    found = set(names)
    for text in reversed(lines):
        if text.startswith("Rename the record "):
            both = text.removeprefix("Rename the record ")
            found |= {both[: to.start()] for to in re.finditer(" to ", both) if both[to.end() :] in found}
    return found


def _reword(store: Store, changes: dict[str, str]) -> None:
    """Replace whole names. One that a record still has stays, and so does a count that looks like a name."""
    kept = store.shelf("record")
    if not (changes := {old: new for old, new in changes.items() if old not in kept}):
        return
    wider = (name for name in (*kept, REMOVED) if any(old in name for old in changes))
    names = "|".join(map(re.escape, sorted({*changes, *wider}, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^\s“(])(?<!row )(?<!audit )(?:{names})(?![\w:-]|[.,]\d){_COUNTED}")

    def reworded(text: str) -> str:
        return pattern.sub(lambda found: changes.get(found[0], found[0]), text)

    store.reword_log(reworded)
    for item in (*store.shelf("undo").values(), *store.shelf("redo").values()):
        if (text := reworded(item.settings["text"])) != item.settings["text"]:
            store.put(item.kind, item.name, item.settings | {"text": text})
