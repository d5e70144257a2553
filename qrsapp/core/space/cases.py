"""Cases: rows of numeric parameters, each from a record that belongs to a patient."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from qrsapp.core.arrays import Column, Floats, Ints, Mask

Rows = Ints | slice
ALL = slice(None)
# Parts of a table's parameter keys: "sex = F" and "CRP (filled)". No column's own name has a no-break space.
CATEGORY, FILLED = "\u00a0=\u00a0", "\u00a0(filled)"


@dataclass(frozen=True)
class Parameter:
    """A number that each case has."""

    key: str  # the column's name in exports, with its unit: "qrs_ms"
    title: str  # as a clinician reads it: "QRS length"
    unit: str = ""
    group: str = ""

    @property
    def label(self) -> str:
        """Its title with its unit."""
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(frozen=True)
class Cases:
    """Cases as columns, in order of record and then of time."""

    parameters: tuple[Parameter, ...]
    columns: Mapping[str, Column]  # by parameter key; finite wherever `measurable`, but for `gaps`
    measurable: Mask
    record: Ints  # the position of each case's record
    label: Ints  # the position of each case's class in `classes`, or -1
    classes: tuple[str, ...]
    waves: Column | None = None  # (case, channel, time), where cases have a waveform
    per_record: Mapping[str, Floats] = field(default_factory=dict)  # one value a record; NaN is "unknown"
    gaps: frozenset[str] = frozenset()  # the columns that may be NaN for a measurable case

    def __len__(self) -> int:
        return len(self.record)

    def has(self, key: str) -> bool:
        """Whether the cases have a parameter. They have every category of a column of categories."""
        if key in self.columns or key in self.per_record:
            return True
        return CATEGORY in key and any(k.startswith(source_column(key) + CATEGORY) for k in self.columns)

    def may_fill(self, key: str) -> bool:
        """Whether the user asked for a parameter's missing values to be filled in."""
        return key + FILLED in self.columns

    def having(self, keys: Iterable[str], rows: Rows = ALL) -> Mask:
        """Which cases are measurable, and have a value of each of some parameters."""
        known = self.measurable[rows]
        for key in self.gaps.intersection(keys):
            known = known & ~np.isnan(self.columns[key][rows])
        return known

    def column(self, key: str, rows: Rows = ALL) -> Floats:
        """A parameter's values."""
        if key not in self.columns and CATEGORY in key:
            return np.zeros(len(self.record[rows]), np.float32)
        if key in self.per_record:
            return self.per_record[key][self.record[rows]]
        return self.columns[key][rows]

    def class_counts(self, rows: Rows = ALL) -> Ints:
        """The number of labelled cases of each class."""
        return np.bincount(self.label[rows] + 1, minlength=len(self.classes) + 1)[1:]


def source_column(key: str) -> str:
    """The name of the table's column that a parameter comes from."""
    return key.removesuffix(FILLED).partition(CATEGORY)[0]


def thin(rows: Ints, most: int) -> Ints:
    """At most `most` of the rows, in order: a sample that is the same every time."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
