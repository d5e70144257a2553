"""The cases of all records joined end to end, with all that is known of them but their labels."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qrsapp.core.annotations.labels import case_keys
from qrsapp.core.arrays import Arrays, Column, Floats, Ints


@dataclass(frozen=True, eq=False)
class Measured:
    """Everything about the cases that a relabelling leaves alone. Every array has a row a case."""

    record_ids: Ints
    starts: Ints  # the first row of each record, then the number of rows
    arrays: Arrays  # "number", "sample" and "flaw"; a beat's "guess" and "fibrillation"
    columns: dict[str, Column]  # the parameters, by key
    waves: Column  # (beat, lead, time); empty for tables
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

    @property
    def keys(self) -> tuple[str, ...]:
        """The keys of the parameters."""
        return tuple(self.columns)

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
        levels: Floats = np.nan_to_num(
            (np.array([column[row] for column in self.columns.values()]) - low) / width, nan=0.5
        )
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
        low, high = (
            np.array([end.reduce(c[:]) for c in self.columns.values()]) for end in (np.fmin, np.fmax)
        )
        return np.array([low, np.where(high > low, high - low, 1)])

    @cached_property
    def _digests(self) -> list[str]:
        times = (self.sample[self.span(at)].astype("<i8") for at in range(len(self.record_ids)))
        return [hashlib.sha256(each.tobytes()).hexdigest() for each in times]

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.key, kind="stable")
