"""Every cell of a table of cases, column by column, before any column has a role."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qrsapp.core import limits
from qrsapp.core.arrays import Floats, Ints, Mask, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.refusals import reading
from qrsapp.core.records.text.cells import CENSORED, NOT_KNOWN, is_missing, is_number, tidy, to_number
from qrsapp.core.records.text.sheet import LARGEST, Sheet

# What a cell holds. MISWRITTEN is a number with another decimal mark than the file's.
NUMBER, MISSING, BEYOND_LIMIT, WORD, MISWRITTEN, TOO_LARGE = range(6)
_MOST_TEXT_CHARACTERS = 200
_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)
_GUARDED = re.compile(r"^'(?=[=+\-@])")  # the apostrophe that keeps a spreadsheet from running a cell


@dataclass(frozen=True, eq=False)
class Column:
    """One column's cells."""

    values: Floats  # float32. A censored value, such as <3, is its limit; any other that is no number is NaN
    holds: Ints  # NUMBER, MISSING and so on
    # Where the column was read as text: each cell's position among the distinct texts, of which "" is one.
    codes: Ints | None = None
    distinct: tuple[str, ...] = ()

    @cached_property
    def counts(self) -> list[int]:
        """How many cells hold a NUMBER, are MISSING, and so on."""
        counts: list[int] = np.bincount(self.holds, minlength=TOO_LARGE + 1).tolist()
        return counts

    @cached_property
    def is_numeric(self) -> bool:
        """Whether at least half of what it holds is numbers. Ranges such as <40 and >65 alone are words."""
        numbers, words = self.counts[NUMBER] + self.counts[TOO_LARGE], self.counts[WORD]
        if numbers and len(self.holds) - self.counts[MISSING] >= 2 * words:
            return True
        return self.counts[MISWRITTEN] > 0 and self.counts[MISWRITTEN] >= words

    @property
    def unreadable(self) -> Mask:
        """The cells that should hold a number, if it is a column of numbers, and hold something else."""
        return np.isin(self.holds, (WORD, MISWRITTEN))

    @cached_property
    def blanks(self) -> int:
        """How many cells are empty, as a column of texts sees it: there "unknown" is a text like another."""
        if self.codes is None:
            return self.counts[MISSING]
        return int(np.count_nonzero(self.codes == self.distinct.index("")))

    @property
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest of its numbers."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    @cached_property
    def spelled(self) -> tuple[Texts, Ints]:
        """The distinct texts, sorted, and each cell's position among them.

        Texts that differ only in letter case or spaces, or as 1 and 1.0 do, take their commonest spelling.
        """
        assert self.codes is not None
        counts = np.bincount(self.codes, minlength=len(self.distinct))
        commonest: dict[str, str] = {}
        for at in np.argsort(-counts, kind="stable").tolist():
            commonest.setdefault(_plain(self.distinct[at]), self.distinct[at])
        used = np.flatnonzero(counts)
        names, position = np.unique(
            [commonest[_plain(self.distinct[at])] for at in used], return_inverse=True
        )
        return names, position[np.searchsorted(used, self.codes)]

    @property
    def texts(self) -> Texts:
        """Each cell in its column's one spelling."""
        texts: Texts = self.spelled[0][self.spelled[1]]
        return texts

    @property
    def categories(self) -> list[str]:
        """The distinct texts, but for the blank."""
        return [name for name in self.spelled[0].tolist() if name]


@dataclass(frozen=True, eq=False)
class Survey:
    """A whole table."""

    sheet: Sheet
    rows: Ints  # each case's row, as a spreadsheet numbers it
    columns: dict[str, Column]

    def fault(self, name: str, faulty: Mask, cause: str) -> str:
        """The message for the first faulty cell of a column."""
        return f"{self.sheet.path.name}, row {self.rows[faulty.argmax()]}, column “{name}”: {cause}."


def survey(sheet: Sheet, as_text: Collection[str] = (), progress: Progress = SILENT) -> Survey:
    """Read every cell. The columns `as_text`, and all that do not start with numbers, keep their texts."""
    names, rows, count = sheet.names, [], 0
    texts: dict[int, dict[str, int]] = {
        at: {} for at, name in enumerate(names) if name in as_text or at not in sheet.layout.numeric
    }
    parts: list[list[tuple[Any, ...]]] = [[] for _ in names]
    heads, last = Counter[str](), ("", 0)
    with reading(sheet.path), sheet.open_data() as stream:
        for frame in sheet.frames(stream, sheet.layout.skip + 1, texts):
            progress.check()
            cells = [_cells(frame[at], sheet.layout.decimal, texts.get(at)) for at in range(len(names))]
            filled = np.array([each[-1] for each in cells]).any(axis=0)  # spaces alone do not make a row
            if (count := count + int(filled.sum())) > limits.MAX_CASES:
                raise InputError(f"{sheet.path.name} has more cases than the limit of {limits.MAX_CASES:,}.")
            rows.append(frame.index.to_numpy()[filled])
            for column, each in zip(parts, cells, strict=True):
                column.append(tuple(array[filled] for array in each[:-1]))
            if frame[0].dtype.kind == "O" and len(first := frame[0].dropna()):
                heads.update(filter(_SUMMARY.fullmatch, (str(cell).strip() for cell in first)))
                last = str(first.iloc[-1]).strip(), first.index[-1]
    if heads[last[0]] == 1:  # a last row headed "Total" or "Mean" is no case, unless others are headed so too
        raise InputError(f"{sheet.path.name}, row {last[1]}: this row sums up the others. Remove it.")
    if not count:
        raise InputError(f"{sheet.path.name} has no rows of cases.")
    columns = {}
    for at, name in enumerate(names):
        values, holds, *codes = map(np.concatenate, zip(*parts[at], strict=True))
        columns[name] = Column(values, holds, codes[0] if codes else None, tuple(texts.get(at, ())))
        parts[at].clear()
    return Survey(sheet, np.concatenate(rows), columns)


def _cells(cells: Any, decimal: str, texts: dict[str, int] | None) -> tuple[np.ndarray, ...]:
    """Values, what each cell holds, its code if `texts` are being collected, and whether it is written in."""
    codes: tuple[Ints, ...] = ()
    if cells.dtype.kind in "iuf" and texts is None:
        values = cells.to_numpy(np.float64)
        holds, written = np.where(np.isnan(values), MISSING, NUMBER), ~np.isnan(values)
    else:
        position, distinct = cells.factorize()
        tidied = [*(tidy(str(cell))[:_MOST_TEXT_CHARACTERS] for cell in distinct), ""]
        values, holds = np.array([_value(cell, decimal) for cell in tidied])[position].T
        written = np.array([bool(cell) for cell in tidied])[position]
        if texts is not None:
            kept = ("" if is_missing(cell) else _GUARDED.sub("", cell) for cell in tidied)
            codes = (np.array([texts.setdefault(cell, len(texts)) for cell in kept], np.int32)[position],)
    huge = np.abs(values) > LARGEST
    values, holds = np.where(huge, np.nan, values), np.where(huge, TOO_LARGE, holds)
    return values.astype(np.float32), holds.astype(np.uint8), *codes, written


def _value(cell: str, decimal: str) -> tuple[float, int]:
    if is_missing(cell) or NOT_KNOWN.fullmatch(cell):
        return np.nan, MISSING
    censored = CENSORED.fullmatch(cell)
    number = to_number(censored[1] if censored else cell, decimal)
    if number is None:
        return np.nan, MISWRITTEN if is_number(cell) else WORD
    return number, BEYOND_LIMIT if censored else NUMBER


def _plain(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().replace(" ", "").removesuffix(".")
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", plain) or name
