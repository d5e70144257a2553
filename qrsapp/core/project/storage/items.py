"""How a record and its annotations are laid out as items.

| Kind        | Name                 | Holds                                                        |
|-------------|----------------------|--------------------------------------------------------------|
| record      | its own              | a `Record`; the parent of all below                          |
| content     | the record's digest  | nothing: it keeps the same cases from coming in twice        |
| cases       | record id            | each case's number and sample; a table's columns too         |
| labels      | id/origin/author     | a `Layer`                                                    |
| episodes    | record id            | the episodes that its file and reviewers have stated         |
| measurement | id/stretch           | derived: a `Measurement`                                     |
| detected    | record id            | derived: the episodes found in the signal                    |
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from qrsapp.core.annotations.changes import Change, Moves
from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.labels import Layer
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Arrays, Floats, Ints, Packed, prefixed, take_prefixed
from qrsapp.core.ecg.measurement import Measurement, Stamp
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.storage.store import Item, Store

DERIVED = ("measurement", "detected")


def add_record(store: Store, record: Record) -> int:
    """Store a record under its name, and under its id if it has one. Returns the id."""
    number = store.add("record", record.name, record.pack(), number=record.id or None).id
    store.add("content", record.content, {}, parent=number)
    return number


def put_cases(
    store: Store,
    record: int,
    number: Ints,
    sample: Ints,
    columns: Mapping[str, Floats] | None = None,
    **more: np.ndarray,
) -> None:
    """Store a record's cases. `columns` and `more` are a table's own."""
    old = store.find("cases", str(record))
    settings: dict[str, Any] = {"next": max(old.settings["next"] if old else 0, number.max(initial=-1) + 1)}
    arrays: Arrays = {"number": number.astype(np.int32), "sample": sample.astype(np.int64), **more}
    if columns is not None:
        settings["keys"], arrays["values"] = list(columns), np.array(list(columns.values()), np.float32)
    store.put("cases", str(record), settings, arrays, record)


def take_numbers(store: Store, record: int, count: int) -> Ints:
    """Numbers that no case of the record has ever had."""
    first = store.shelf("cases")[str(record)].settings
    store.put("cases", str(record), first | {"next": first["next"] + count})
    return np.arange(first["next"], first["next"] + count)


def put_measurement(store: Store, record: int, stretch: int, found: Measurement) -> None:
    """Store the measurement of one stretch."""
    settings = {"stamp": found.stamp, "keys": list(found.columns)}
    arrays = found.arrays | {"values": np.array(list(found.columns.values()), np.float32)}
    store.put("measurement", f"{record}/{stretch}", settings, arrays, record)


def read_measurement(store: Store, item: Item) -> Measurement:
    """The inverse of `put_measurement`."""
    settings, arrays = item.settings, store.arrays(item)
    columns = dict(zip(settings["keys"], arrays.pop("values"), strict=True))
    return Measurement(Stamp(*settings["stamp"]), columns, arrays)


def put_detected(store: Store, record: int, stamp: str, episodes: Iterable[Episode]) -> None:
    """Store the episodes that were found in a record's signal."""
    found = list(episodes)
    spans = np.array([(each.start, each.stop) for each in found], np.int64).reshape(-1, 2)
    arrays: Arrays = {"spans": spans, "kinds": np.array([each.kind for each in found], str)}
    store.put("detected", str(record), {"stamp": stamp}, arrays if found else {}, record)


def read_detected(store: Store, item: Item) -> tuple[Episode, ...]:
    """The inverse of `put_detected`."""
    if not (arrays := store.arrays(item)):
        return ()
    pairs = zip(arrays["spans"].tolist(), arrays["kinds"].tolist(), strict=True)
    return tuple(Episode(start, stop, kind) for (start, stop), kind in pairs)


def read_episodes(item: Item | None) -> tuple[Episode, ...]:
    """The episodes that a record's file and reviewers have stated."""
    return tuple(map(_episode, item.settings["episodes"])) if item else ()


def change_episodes(
    store: Store, record: int, added: Iterable[Episode] = (), withdrawn: Iterable[Episode] = ()
) -> None:
    """Add stated episodes that the record does not have yet, and take others out."""
    old, gone = read_episodes(store.find("episodes", str(record))), set(withdrawn)
    new = tuple(each for each in dict.fromkeys((*old, *added)) if each not in gone)
    if new != old:
        store.put("episodes", str(record), {"episodes": list(map(vars, new))}, parent=record)


def layer_name(record: int, origin: Origin, author: str) -> str:
    """A record has one layer of suggestions, whoever made them."""
    return f"{record}/{origin.value}/{'' if origin == Origin.SUGGESTED else author}"


def put_layer(store: Store, layer: Layer) -> None:
    """Store a layer in place of its earlier form. An empty one is removed."""
    name = layer_name(layer.record, layer.origin, layer.author)
    if len(layer):
        store.put("labels", name, *_pack_layer(layer), layer.record)
    elif old := store.find("labels", name):
        store.remove(old)


def read_layer(store: Store, item: Item) -> Layer:
    """The inverse of `put_layer`."""
    return _unpack_layer(item.settings, store.arrays(item))


def add_labels(store: Store, new: Layer) -> None:
    """Add labels to their author's layer."""
    old = store.find("labels", layer_name(new.record, new.origin, new.author))
    put_layer(store, read_layer(store, old).extended(new) if old else new)


def withdraw_labels(store: Store, given: Layer) -> None:
    """Take the labels of one edit out of their author's layer."""
    if item := store.find("labels", layer_name(given.record, given.origin, given.author)):
        old = read_layer(store, item)
        put_layer(store, old.only(~given.holds(old)))


def pack_change(change: Change) -> Packed:
    """A change as it is kept for undo and redo."""
    layers = [_pack_layer(layer) for layer in change.labels]
    settings = {
        "records": sorted(change.records),
        "labels": [head for head, _ in layers],
        "episodes": [(record, vars(episode)) for record, episode in change.episodes],
    }
    arrays = prefixed("moves:", vars(change.moves))
    for number, (_, columns) in enumerate(layers):
        arrays |= prefixed(f"{number}:", columns)
    return settings, arrays


def read_change(store: Store, item: Item) -> Change:
    """The inverse of `pack_change`."""
    settings, arrays = item.settings, store.arrays(item)
    labels = (
        _unpack_layer(head, take_prefixed(f"{n}:", arrays)) for n, head in enumerate(settings["labels"])
    )
    episodes = ((record, _episode(each)) for record, each in settings["episodes"])
    return Change(tuple(labels), tuple(episodes), Moves(**take_prefixed("moves:", arrays)))


def read_moves(store: Store) -> list[tuple[Item, Moves]]:
    """The edits in force that added, moved or deleted beats, oldest first."""
    edits = ((item, read_change(store, item).moves) for item in store.shelf("undo").values())
    return [(item, moves) for item, moves in edits if len(moves.keys)]


def _episode(fields: dict[str, Any]) -> Episode:
    return replace(Episode(**fields), origin=Origin(fields["origin"]))


def _pack_layer(layer: Layer) -> Packed:
    """A column of one value, such as the time of a file's labels, is stored as that value."""
    columns = {name: a[:1] if len(a) and (a == a[0]).all() else a for name, a in layer.columns.items()}
    head = {"record": layer.record, "author": layer.author, "origin": layer.origin}
    return head, columns | {"number": layer.number}


def _unpack_layer(head: dict[str, Any], arrays: Arrays) -> Layer:
    columns = {name: np.broadcast_to(column, len(arrays["number"])) for name, column in arrays.items()}
    return Layer(head["record"], head["author"], Origin(head["origin"]), **columns)
