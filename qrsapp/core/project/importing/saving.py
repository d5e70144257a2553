"""Storing the records of one import: what they must agree on, their names, and their first labels."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from qrsapp.core.annotations.labels import Layer
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Ints, Mask, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.limits import MAX_CASES
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.storage import items
from qrsapp.core.project.storage.store import Store


class RefusedError(InputError):
    """One file cannot join the project. Nothing of it has been stored, and the import goes on."""


class Saver:
    """Call its methods inside a write transaction."""

    def __init__(self, store: Store, state: State) -> None:
        self.store, self._total = store, state.count
        self._has_signal: bool | None = None
        self._tried = Counter[str]()  # the numbers that each name has had

    def admit(self, path: Path, count: int, has_signal: bool) -> None:
        """Refuse cases that cannot join those which the project has."""
        if self._total + count > MAX_CASES:
            raise RefusedError(f"{path.name} would take the project past its limit of {MAX_CASES:,} cases.")
        if self._has_signal is None and (first := next(iter(self.store.shelf("record").values()), None)):
            self._has_signal = bool(first.settings["leads"])
        if self._has_signal not in (None, has_signal):
            raise RefusedError(
                f"{path.name}: recordings and tables cannot share a project. Import it into a new project."
            )

    def add(self, record: Record, author: str, symbols: Texts, accepted: Mask | None) -> tuple[Record, Ints]:
        """Store a record under a free name, with its labels. Returns it, and the numbers of its cases."""
        stem = record.name.encode(errors="replace").decode()  # a file's name need not be valid text
        name = ""
        while not name or self.store.find("record", name):
            self._tried[stem] += 1
            name = stem if self._tried[stem] == 1 else f"{stem} ({self._tried[stem]})"
        record = replace(record, name=name)
        record, number = replace(record, id=items.add_record(self.store, record)), np.arange(len(symbols))
        accepted = np.zeros(len(number), bool) if accepted is None else accepted
        for origin, chosen in ((Origin.FILE, ~accepted), (Origin.ACCEPTED, accepted)):
            items.put_layer(self.store, Layer.of(record.id, author, origin, number[chosen], symbols[chosen]))
        self._total += len(number)
        return record, number
