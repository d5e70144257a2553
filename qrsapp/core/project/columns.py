"""The cases of all records joined end to end: what was measured, and what each case is called."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import class_codes
from qrsapp.core.arrays import Arrays, Floats, Ints, Texts
from qrsapp.core.project.record import PARAMETER_PREFIX


@dataclass(frozen=True, eq=False)
class Measured:
    """Everything about the cases that a relabelling leaves alone."""

    record_ids: Ints
    starts: Ints  # the first row of each record, then the number of rows
    arrays: Arrays

    @classmethod
    def join(cls, ids: Sequence[int], counts: Sequence[int], read: Callable[[int], Arrays]) -> "Measured":
        """Read one record at a time into place, so that nothing is held twice."""
        starts = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
        joined: Arrays = {name: np.empty(0, np.int64) for name in ("number", "sample", "flaw")}
        for position in range(len(ids)):
            parts = read(position)
            if position == 0:
                joined = _room_for(parts, int(starts[-1]))
            for name, part in parts.items():
                whole = joined[name] = joined[name].astype(np.result_type(joined[name], part), copy=False)
                whole[starts[position] : starts[position + 1]] = part
        return cls(np.array(ids, np.int64), starts, joined)

    def __len__(self) -> int:
        return int(self.starts[-1])

    def span(self, position: int) -> slice:
        return slice(int(self.starts[position]), int(self.starts[position + 1]))

    @property
    def sample(self) -> Ints:
        return self.arrays["sample"]

    @property
    def flaw(self) -> Ints:
        return self.arrays["flaw"]

    @cached_property
    def columns(self) -> dict[str, Floats]:
        prefix = PARAMETER_PREFIX
        return {name.removeprefix(prefix): a for name, a in self.arrays.items() if name.startswith(prefix)}

    @cached_property
    def record(self) -> Ints:
        return np.repeat(np.arange(len(self.record_ids), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def key(self) -> Ints:
        """A case's name for good: its record's id, and its number in that record."""
        keys: Ints = self.record_ids[self.record] << 32 | self.arrays["number"]
        return keys

    def profile(self, row: int) -> Floats:
        """A table's case as each parameter's place in its range, 0..1."""
        low, width = self._ranges
        levels: Floats = (np.array([column[row] for column in self.columns.values()]) - low) / width
        return levels

    def find(self, keys: Ints) -> Ints:
        """The row of each key, or -1 for a case that is gone."""
        if not len(self):
            return np.full(len(keys), -1)
        rows = self._order.take(np.searchsorted(self.key, keys, sorter=self._order), mode="clip")
        return np.where(self.key[rows] == keys, rows, -1)

    def rows(self, keys: Ints) -> Ints:
        """The rows of those keys whose cases are still there."""
        rows = self.find(keys)
        return rows[rows >= 0]

    @cached_property
    def _ranges(self) -> Floats:
        return np.array([(column.min(), np.ptp(column) or 1) for column in self.columns.values()]).T

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.key, kind="stable")


def _room_for(parts: Arrays, count: int) -> Arrays:
    """The parameters share one block, which the system gives quickly and takes back whole."""
    keys = [name for name in parts if name.startswith(PARAMETER_PREFIX)]
    others = {
        name: np.empty((count, *part.shape[1:]), part.dtype)
        for name, part in parts.items()
        if name not in keys
    }
    return others | dict(zip(keys, np.empty((len(keys), count), np.float32), strict=True))


@dataclass(frozen=True, eq=False)
class Labels:
    """A case shows its own label if it has one, and otherwise a model's suggestion, if there is one."""

    own: Texts  # from the file, confirmed or accepted; "" for none
    own_origin: Ints
    suggested: Texts
    scheme: dict[str, str] | None  # the classes of beat symbols; None where each symbol is a class

    @classmethod
    def join(cls, parts: Sequence[Arrays], scheme: dict[str, str] | None) -> "Labels":
        def column(name: str, dtype: str) -> np.ndarray:
            return np.concatenate([np.empty(0, dtype), *(part[name] for part in parts)])

        return cls(column("symbol", "U1"), column("origin", "u1"), column("suggested", "U1"), scheme)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.scheme or (name for name in np.unique(self.own).tolist() if name))

    @cached_property
    def origin(self) -> Ints:
        suggested = (self.own_origin == Origin.NONE) & (self.suggested != "")
        return np.where(suggested, np.uint8(Origin.SUGGESTED), self.own_origin)

    @cached_property
    def symbol(self) -> Texts:
        return np.where(self.own_origin == Origin.NONE, self.suggested, self.own)

    @cached_property
    def shown(self) -> Ints:
        """Class codes for display, suggestions included."""
        return self._codes(self.symbol)

    @cached_property
    def learnable(self) -> Ints:
        """Class codes to learn from and export: no suggestion unless it was accepted."""
        return self._codes(self.own)

    @cached_property
    def truth(self) -> Ints:
        """Class codes to score against: no suggestion at all."""
        return np.where(self.own_origin == Origin.ACCEPTED, np.int16(-1), self.learnable)

    def names(self, codes: Ints) -> Texts:
        names: Texts = np.array([*self.classes, ""])[codes]
        return names

    def _codes(self, symbols: Texts) -> Ints:
        if self.scheme:
            return class_codes(symbols, self.scheme)
        names = np.array(self.classes, str)
        return np.where(np.isin(symbols, names), np.searchsorted(names, symbols), -1).astype(np.int16)
