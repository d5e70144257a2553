"""The cases of all records joined end to end, with all that is known of them but their labels."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qrsapp.core.annotations.labels import case_keys
from qrsapp.core.arrays import Arrays, Floats, Ints


@dataclass(frozen=True, eq=False)
class Measured:
    """Everything about the cases that a relabelling leaves alone. Every array has a row a case."""

    record_ids: Ints
    starts: Ints  # the first row of each record, then the number of rows
    arrays: Arrays  # "number", "sample" and "flaw"; a beat's `Measurement.arrays`; a table's "id", "patient"
    keys: tuple[str, ...]  # of the parameters
    values: Floats  # (parameter, case)
    stamp: str  # of the version that measured the beats; "" for tables

    def __len__(self) -> int:
        return int(self.starts[-1])

    def span(self, position: int) -> slice:
        """The rows of the record at a position."""
        return slice(int(self.starts[position]), int(self.starts[position + 1]))

    @property
    def sample(self) -> Ints:
        """Each beat's sample in its recording, or each case's row in its table."""
        return self.arrays["sample"]

    @property
    def number(self) -> Ints:
        """Each case's number in its record, which stays with it wherever it is moved."""
        return self.arrays["number"]

    @property
    def flaw(self) -> Ints:
        """Why each case cannot be measured, or 0."""
        return self.arrays["flaw"]

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """The parameters, by key."""
        return dict(zip(self.keys, self.values, strict=True))

    @cached_property
    def record(self) -> Ints:
        """The position of each case's record."""
        return np.repeat(np.arange(len(self.record_ids), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def key(self) -> Ints:
        """Each case's key."""
        return case_keys(self.record_ids[self.record], self.number)

    def profile(self, row: int) -> Floats:
        """A table's case as each parameter's place in its range, 0..1."""
        low, width = self._ranges
        levels: Floats = np.nan_to_num((self.values[:, row] - low) / width, nan=0.5)
        return levels

    def digest(self, position: int) -> str:
        """A digest of a record's beat times."""
        return self._digests[position]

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
        low, high = np.fmin.reduce(self.values, axis=1), np.fmax.reduce(self.values, axis=1)
        return np.array([low, np.where(high > low, high - low, 1)])

    @cached_property
    def _digests(self) -> list[str]:
        times = (self.sample[self.span(at)].astype("<i8") for at in range(len(self.record_ids)))
        return [hashlib.sha256(each.tobytes()).hexdigest() for each in times]

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.key, kind="stable")


class Joiner:
    """Builds a `Measured` piece by piece, each written straight into place so that nothing is held twice."""

    def __init__(self, count: int, keys: Sequence[str]) -> None:
        self.keys = tuple(keys)
        self.values: Floats = np.empty((len(keys), count), np.float32)
        self.arrays: Arrays = {"flaw": np.zeros(count, np.uint8)}
        self.places: dict[Hashable, slice] = {}  # the rows of each piece, by whatever identifies its content

    def place(self, piece: Hashable, rows: slice, values: Floats, arrays: Mapping[str, np.ndarray]) -> None:
        """Put a piece in its rows. `values` is (parameter, case), in the order of `keys`."""
        self.places[piece] = rows
        self.values[:, rows] = values
        for name, part in arrays.items():
            if name not in self.arrays:
                self.arrays[name] = np.zeros((self.values.shape[1], *part.shape[1:]), part.dtype)
            elif part.itemsize > self.arrays[name].itemsize:  # longer texts
                self.arrays[name] = self.arrays[name].astype(part.dtype)
            self.arrays[name][rows] = part

    def copy(self, piece: Hashable, rows: slice, old: "Joiner") -> None:
        """Take a piece that has not changed from an earlier join."""
        source = old.places[piece]
        self.place(piece, rows, old.values[:, source], {n: a[source] for n, a in old.arrays.items()})
