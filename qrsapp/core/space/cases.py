"""Cases: rows of numeric parameters, each from a record that belongs to a patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask

Rows = Ints | slice
ALL = slice(None)


@dataclass(frozen=True)
class Parameter:
    """A number that each case has."""

    key: str  # the column's name in exports, with its unit: "qrs_ms"
    title: str  # as a clinician reads it: "QRS length"
    unit: str = ""
    group: str = ""

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(frozen=True)
class Cases:
    """Cases as columns, in order of record and then of time."""

    parameters: tuple[Parameter, ...]
    columns: Mapping[str, Floats]  # by parameter key; finite wherever `measurable`
    measurable: Mask
    record: Ints  # the position of each case's record
    label: Ints  # the position of each case's class in `classes`, or -1
    classes: tuple[str, ...]
    waves: Ints | None = None  # (case, channel, time), where cases have a waveform
    per_record: Mapping[str, Floats] = field(default_factory=dict)  # one value a record; NaN is "unknown"

    def __len__(self) -> int:
        return len(self.record)

    def column(self, key: str, rows: Rows = ALL) -> Floats:
        if key in self.per_record:
            return self.per_record[key][self.record[rows]]
        return self.columns[key][rows]

    def class_counts(self, rows: Rows = ALL) -> Ints:
        return np.bincount(self.label[rows] + 1, minlength=len(self.classes) + 1)[1:]


def thin(rows: Ints, most: int) -> Ints:
    """At most `most` of the rows, in order: a sample that is the same every time."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
