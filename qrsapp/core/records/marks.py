"""The marks of an annotation file, in WFDB's terms, whatever the file's format."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask, Texts

UNLABELLED_NOTE = "unlabelled"  # on a beat that we wrote out, WFDB having no symbol for "no class"
TEXT = "annotations"  # the annotator of rdann text
EVENTS = "edf"  # the annotator of a file's own events, which may be about anything


class Mark(NamedTuple):
    """One mark. Its note may be anyone's free text, so it is kept only where it is a known code."""

    sample: float
    symbol: str  # "" for a beat without a class
    note: str = ""
    subtype: int = 0
    channel: int = 0
    duration: float = 0  # in samples; only EDF+ states one


@dataclass(frozen=True)
class Marks:
    """The fields of `Mark` as columns, in time order."""

    annotator: str
    sample: Floats
    symbol: Texts
    note: Texts
    subtype: Ints
    channel: Ints
    duration: Floats
    fs: float | None = None  # the rate that `sample` and `duration` count at, where the file states one

    @classmethod
    def of(cls, annotator: str, marks: Iterable[Mark], fs: float | None = None) -> "Marks":
        """Marks from rows in any order."""
        columns = list(zip(*sorted(marks, key=lambda mark: mark.sample), strict=True)) or [()] * 6
        types = float, object, object, int, int, float
        arrays: dict[str, Any] = {
            name: np.array(column, kind)
            for name, column, kind in zip(Mark._fields, columns, types, strict=True)
        }
        return cls(annotator, **arrays, fs=fs)

    def rows(self, chosen: Mask) -> list[Mark]:
        """Some of the marks, one by one."""
        columns = (getattr(self, name)[chosen].tolist() for name in Mark._fields)
        return list(map(Mark._make, zip(*columns, strict=True)))
