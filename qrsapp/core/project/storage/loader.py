"""Reading the project file into a `State`, again and again, each time reading only what has changed."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from qrsapp.core.annotations.symbols import FIVE_CLASSES, FOUR_CLASSES
from qrsapp.core.arrays import Arrays
from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.columns import Labels, Measured
from qrsapp.core.project.record import Record
from qrsapp.core.project.state import State
from qrsapp.core.project.storage.migrations import completed
from qrsapp.core.project.storage.store import Item, Store
from qrsapp.core.project.values import LearningSet, Model, Split, Study
from qrsapp.core.space.disease import Template, built_in_templates
from qrsapp.core.space.space import Space

T = TypeVar("T")
_UNPACK: dict[str, Callable[[str, dict[str, Any], Arrays], Any]] = {
    "split": Split.unpack,
    "set": LearningSet.unpack,
    "model": Model.unpack,
    "study": Study.unpack,
    "space": lambda name, settings, _: Space.from_dict(settings | {"name": name}),
    "template": lambda name, settings, _: Template.from_dict(settings | {"name": name}),
    "labels": lambda _, settings, arrays: (settings["digest"], arrays),
    "option": lambda _, settings, __: settings["value"],
}


class Loader:
    """A part that has not changed is the same object in the next state, so views can skip it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._old: dict[object, Any] = {}
        self._new: dict[object, Any] = {}
        self._items: dict[str, list[Item]] = {}
        self._measured: tuple[list[Item], Measured] | None = None

    def load(self, progress: Progress) -> State:
        """The present state. Call it inside a transaction."""
        try:
            return self._load(progress)
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise self._store.damaged() from error

    def items(self, kind: str) -> list[Item]:
        return self._items[kind]

    def child(self, kind: str, record: Record) -> int:
        return next(item.id for item in self._items[kind] if item.parent == record.id)

    def _load(self, progress: Progress) -> State:
        items = self._store.items()
        whole = tuple(items)
        if whole in self._old:
            unchanged: State = self._old[whole]
            return unchanged
        self._new, self._items = {}, defaultdict(list)
        for item in items:
            self._items[item.kind].append(item)
        records = self._kept(("records", *self._items["record"]), self._records)
        five = self._named("option").get("five classes", False)
        scheme = None if records and records[0].is_table else FIVE_CLASSES if five else FOUR_CLASSES
        labels = {item.parent or 0: self._value(item) for item in self._items["labels"]}
        parts = [labels[record.id][1] for record in records]
        templates = {template.name: template for template in built_in_templates()} | self._named("template")
        state = State(
            records,
            self._join(records, [len(part["origin"]) for part in parts], progress),
            self._kept(("labels", five, *self._items["labels"]), lambda: Labels.join(parts, scheme)),
            {record: digest for record, (digest, _) in labels.items()},
            tuple(templates.values()),
            self._named("space"),
            self._named("split"),
            self._named("set"),
            self._named("model"),
            self._named("study"),
            *(self._edit_text(kind) for kind in ("undo", "redo")),
        )
        self._old = self._new | {whole: state}
        return state

    def _kept(self, key: object, make: Callable[[], T]) -> T:
        value: T = self._old[key] if key in self._old else make()
        self._new[key] = value
        return value

    def _value(self, item: Item) -> Any:
        store, unpack = self._store, _UNPACK[item.kind]
        return self._kept(item, lambda: unpack(item.name, store.settings(item.id), store.arrays(item.id)))

    def _named(self, kind: str) -> dict[str, Any]:
        return {item.name: self._value(item) for item in self._items[kind]}

    def _records(self) -> tuple[Record, ...]:
        return tuple(Record.unpack(i.id, i.name, self._store.settings(i.id)) for i in self._items["record"])

    def _edit_text(self, kind: str) -> str:
        stack = self._items[kind]
        return str(self._store.settings(stack[-1].id)["text"]) if stack else ""

    def _join(self, records: tuple[Record, ...], counts: list[int], progress: Progress) -> Measured:
        items = self._items["cases"]
        if self._measured and self._measured[0] == items:
            return self._measured[1]
        old_items, old = self._measured or ([], None)
        positions = {item: position for position, item in enumerate(old_items)}

        def read(position: int) -> Arrays:
            if old is None or items[position] not in positions:
                share = progress.part(position / len(items), (position + 1) / len(items))
                return completed(self._store.arrays(items[position].id), share)
            span = old.span(positions[items[position]])
            return {name: array[span] for name, array in old.arrays.items()}

        self._measured = items, Measured.join([record.id for record in records], counts, read)
        return self._measured[1]
