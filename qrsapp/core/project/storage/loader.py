"""Reading the project file into a `State`, again and again, each time reading only what has changed."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from qrsapp.core.annotations.labels import Layer
from qrsapp.core.annotations.scheme import PAPER, Scheme
from qrsapp.core.arrays import Arrays, Floats
from qrsapp.core.ecg.features.parameters import PARAMETERS
from qrsapp.core.ecg.measurement import Stamp, current_stamp, stretches, unmeasured
from qrsapp.core.project.contents.audits import StoredAudit
from qrsapp.core.project.contents.columns import Measured
from qrsapp.core.project.contents.features import Features
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.rhythm import Rhythms
from qrsapp.core.project.contents.sittings import Sitting
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import Calls, LearningSet, Model, Split, Study
from qrsapp.core.project.storage import items
from qrsapp.core.project.storage.joining import Joined, Piece
from qrsapp.core.project.storage.store import DamagedError, Item, Shelf, Store
from qrsapp.core.space.disease import Template, built_in_templates
from qrsapp.core.space.space import Space

T = TypeVar("T")


class StaleError(Exception):
    """Something derived is missing, damaged or of another version, and must be remade before loading."""


def _packed(unpack: Callable[[str, dict[str, Any], Arrays], T]) -> Callable[[Store, Item], T]:
    return lambda store, item: unpack(item.name, item.settings, store.arrays(item))


READERS: dict[str, Callable[[Store, Item], Any]] = {
    "record": lambda _, item: Record.unpack(item.id, item.name, item.settings),
    "cases": lambda store, item: store.arrays(item),
    "labels": items.read_layer,
    "episodes": lambda _, item: items.read_episodes(item),
    "detected": items.read_detected,
    "scheme": lambda _, item: Scheme.from_dict(item.settings),
    "space": lambda _, item: Space.from_dict(item.settings | {"name": item.name}),
    "template": lambda _, item: Template.from_dict(item.settings | {"name": item.name}),
    "split": _packed(Split.unpack),
    "set": _packed(LearningSet.unpack),
    "model": _packed(Model.unpack),
    "calls": lambda store, item: Calls(**store.arrays(item)),
    "study": _packed(Study.unpack),
    "features": _packed(Features.unpack),
    "queue": lambda _, item: Sitting.unpack(item.settings),
    "audit": _packed(StoredAudit.unpack),
}


@dataclass
class Loaded:
    """A state with what it was read from. A part that has not changed is the same object in the next."""

    store: Store
    shelves: dict[str, Shelf] = field(default_factory=dict)
    values: dict[str, dict[str, Any]] = field(default_factory=dict)  # by kind and name, oldest first
    reviewer: str = ""
    joined: Joined | None = None
    state: State = field(init=False)

    def reloaded(self, reviewer: str) -> "Loaded":
        """The present state, which is this one if nothing has changed. Call it inside a transaction."""
        shelves = {kind: self.store.shelf(kind) for kind in (*READERS, "measurement", "undo", "redo")}
        changed = {kind for kind, shelf in shelves.items() if shelf is not self.shelves.get(kind)}
        if not changed and reviewer == self.reviewer:
            return self
        values = self.values | {kind: self._read(kind, shelves[kind]) for kind in changed & READERS.keys()}
        new, old = Loaded(self.store, shelves, values, reviewer, self.joined), getattr(self, "state", None)
        records = tuple(values["record"].values()) if old is None or "record" in changed else old.records
        measured = new._join(records) if old is None or changed & {"cases", "measurement"} else old.measured
        templates = {each.name: each for each in built_in_templates()} | values["template"]
        tops = (last_edit(shelves[stack], reviewer) for stack in ("undo", "redo"))
        undo, redo = (top.settings["text"] if top else "" for top in tops)
        new.state = State(
            records,
            measured,
            new._labels(self, records, measured),
            values["episodes"],
            values["detected"],
            tuple(templates.values()),
            values["space"],
            values["split"],
            values["set"],
            values["model"],
            {
                m.name: values["calls"][str(m.id)]
                for m in shelves["model"].values()
                if str(m.id) in values["calls"]
            },
            values["study"],
            values["features"],
            values["queue"],
            values["audit"],
            undo,
            redo,
            old.rhythms if old else Rhythms(),
        )
        return new

    def _read(self, kind: str, shelf: Shelf) -> dict[str, Any]:
        old, known = self.shelves.get(kind, {}), self.values.get(kind, {})
        try:
            return {
                item.name: known[item.name] if old.get(item.name) == item else READERS[kind](self.store, item)
                for item in sorted(shelf.values())
            }
        except DamagedError as error:
            raise (StaleError if kind in items.DERIVED else error) from None

    def _labels(self, old: "Loaded", records: tuple[Record, ...], measured: Measured) -> Labels:
        free = bool(records) and not records[0].has_signal
        scheme = None if free else self.values["scheme"].get("", PAPER)
        before = old.state.labels if old.shelves and old.state.measured is measured else None
        now, then = self.shelves["labels"], old.shelves.get("labels", {})
        if before and now is then and scheme in (None, before.scheme):
            return before
        layers: dict[int, tuple[Layer, ...]] = {}
        for layer in self.values["labels"].values():
            layers[layer.record] = (*layers.get(layer.record, ()), layer)
        if before is None:
            return Labels.join(measured, layers, scheme)
        changed = {item.parent or 0 for item in set(now.values()) ^ set(then.values())}
        return before.updated(layers, changed, scheme)

    def _join(self, records: tuple[Record, ...]) -> Measured:
        cases = [self.values["cases"][str(record.id)] for record in records]
        tables = bool(records) and not records[0].has_signal
        self.joined, stamp = (self._join_tables(records), "") if tables else self._join_beats(records)
        arrays = {name: column[:] for name, column in self.joined.arrays.items() if name != "waves"}
        for name, kind in (("number", np.int32), ("sample", np.int64)):
            arrays[name] = np.concatenate([np.empty(0, kind), *(each[name] for each in cases)])
        arrays.setdefault("flaw", np.zeros(len(arrays["number"]), np.uint8))
        return Measured(
            np.array([record.id for record in records], np.int64),
            np.cumsum([0, *(len(each["number"]) for each in cases)], dtype=np.int64),
            arrays,
            self.joined.columns,
            self.joined.arrays.get("waves", np.empty(0)),
            stamp,
        )

    def _join_tables(self, records: tuple[Record, ...]) -> Joined:
        """A table that lacks a category, or the marks of filled values, has 0 for it."""
        tables = [self.shelves["cases"][str(record.id)] for record in records]
        keys = list({key: 0 for item in tables for key in item.settings["keys"]})

        def read(item: Item) -> tuple[Floats, Arrays]:
            arrays = dict(self.values["cases"][item.name])
            values = np.zeros((len(keys), len(arrays["number"])), np.float32)
            values[[keys.index(key) for key in item.settings["keys"]]] = arrays.pop("values")
            return values, arrays

        sizes = (len(self.values["cases"][item.name]["number"]) for item in tables)
        return Joined([Piece(x, size, partial(read, x)) for x, size in zip(tables, sizes, strict=True)], keys)

    def _join_beats(self, records: tuple[Record, ...]) -> tuple[Joined, str]:
        """Beats left with another stamp than the rest, for want of a recording, count as unmeasured."""
        stored, keys = list(self._stretches(records)), [each.key for each in PARAMETERS]
        distinct = {item.text: item for item, _ in stored}
        stamps = {text: Stamp(*item.settings["stamp"]) for text, item in distinct.items()}
        if any(stamp.context != current_stamp().context for stamp in stamps.values()):
            raise StaleError
        counts = Counter(stamps[item.text] for item, _ in stored if stamps[item.text].signal)
        stamp = current_stamp() if current_stamp() in counts or not counts else counts.most_common(1)[0][0]

        def read(item: Item | None, size: int) -> tuple[Floats, Arrays]:
            try:
                found = items.read_measurement(self.store, item) if item else unmeasured(size)
            except DamagedError:
                raise StaleError from None
            return np.array([found.columns[key] for key in keys]), found.arrays

        pieces = [Piece(None, 0, partial(read, None, 0))]  # gives even an empty project every array
        for item, size in stored:
            usable = stamps[item.text] == stamp
            pieces.append(Piece((item, usable), size, partial(read, item if usable else None, size)))
        return Joined(pieces, keys, self.joined), stamp.of_parameters

    def _stretches(self, records: tuple[Record, ...]) -> Iterator[tuple[Item, int]]:
        """Each stretch's item and its number of beats."""
        for record in records:
            sample = self.values["cases"][str(record.id)]["sample"]
            for number, beats in enumerate(stretches(sample, record.length, record.fs)):
                if (item := self.shelves["measurement"].get(f"{record.id}/{number}")) is None:
                    raise StaleError
                yield item, beats.stop - beats.start


def last_edit(stack: Shelf, reviewer: str) -> Item | None:
    """A reviewer's edit that is highest on the undo or the redo stack. One with no owner is anyone's."""
    return next((item for item in reversed(list(stack.values())) if edit_owner(item) in (reviewer, "")), None)


def edit_owner(item: Item) -> str:
    """The reviewer who made an edit."""
    return item.name.partition("/")[2]


def edit_time(item: Item) -> int:
    """When an edit was made, in microseconds since 1970."""
    return int(item.name.partition("/")[0])
