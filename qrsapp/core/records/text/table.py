"""Tables of cases: parameters that are numbers or categories, with optional class, patient and id columns."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qrsapp.core import limits
from qrsapp.core.annotations.symbols import ACCEPTED_NOTE
from qrsapp.core.arrays import Floats, Ints, Mask, Texts
from qrsapp.core.errors import InputError, MissingOptionError, choose
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.text.roles import (
    FILLED_MARK,
    RENAMED_MARK,
    is_our_export,
    with_parameters,
    with_roles,
)
from qrsapp.core.records.text.sheet import read_sheet
from qrsapp.core.records.text.survey import (
    BEYOND_LIMIT,
    MISSING,
    MISWRITTEN,
    TOO_LARGE,
    Column,
    Survey,
    survey,
)
from qrsapp.core.records.text.table_options import TableOptions as TableOptions

REMEDIES = {"drop-rows": "Drop those rows", "drop-column": "Drop the column", "fill": "Fill them in"}
_BY_NAME = TableOptions()


@dataclass(frozen=True)
class CaseTable:
    """Every array has a value for each case that is kept."""

    name: str
    path: Path
    columns: dict[str, Floats]  # float32 numbers by the column's name; finite unless they are `filled`
    categories: dict[str, Texts]  # "" where the cell is blank
    filled: dict[str, Mask]  # the values to be filled in, which are NaN, and the censored, which are limits
    row: Ints  # among the rows of data, from 1
    label: Texts  # "" where a case is unlabelled
    patient: Texts | None
    id: Texts | None
    accepted: Mask  # the labels that our own export marked as a model's accepted suggestions
    notes: tuple[str, ...]  # which column was taken for what, and what was left out


def survey_table(
    path: Path,
    stated: TableOptions = _BY_NAME,
    progress: Progress = SILENT,
    like: Mapping[str, bool] | None = None,
) -> tuple[Survey, TableOptions]:
    """A table's cells, and the options with all that was not stated filled in, but for `missing`.

    `like` has the parameters of the tables that it is to join, and whether each holds categories.
    """
    sheet = read_sheet(path)
    there = {name.removesuffix(RENAMED_MARK).casefold() for name in sheet.names}
    if like and stated.parameters is None and {*map(str.casefold, like)} <= there:
        stated = replace(stated, parameters=tuple(like), categories=tuple(n for n in like if like[n]))
    options = with_roles(sheet, stated)
    as_text = {options.label, options.patient, options.id, *options.categories} - {None}
    table = survey(sheet, {str(name) for name in as_text}, progress)
    return table, with_parameters(table, options)


def holds_categories(column: Column, stated: bool = False) -> bool:
    """Whether a parameter's column is taken as categories."""
    return column.codes is not None and (stated or not column.is_numeric) and bool(column.categories)


def presets_remedies(table: Survey) -> bool:
    """Whether gaps need no question: our own export marks what was filled, and the rest is unknown."""
    return is_our_export(table.sheet)


def read_table(
    path: Path,
    options: TableOptions = _BY_NAME,
    progress: Progress = SILENT,
    like: Mapping[str, bool] | None = None,
) -> CaseTable:
    """Read every case. An unreadable value is refused by its row and column; a missing one needs a remedy."""
    table, options = survey_table(path, options, progress, like)
    chosen = {name: table.columns[name] for name in options.parameters or ()}
    for role, name in (("class", options.label), ("patient", options.patient)):
        if name in chosen:
            raise InputError(f"The column “{name}” cannot be both the {role} and a parameter.")
    worded = {
        name: each for name, each in chosen.items() if holds_categories(each, name in options.categories)
    }
    numeric = {name: each for name, each in chosen.items() if name not in worded}
    _check(table, options, numeric, worded)
    keep, filled, notes = _remedy(table, options, numeric, _holding_a_case(table, options))
    if not numeric and not worded:
        raise InputError(f"{path.name} has no column of numbers or categories to use as a parameter.")
    if not keep.any():
        raise InputError(f"{path.name} would have no case left: every row lacks a value. Drop a column.")

    def texts(name: str | None) -> Texts | None:
        column = table.columns.get(name or "")
        return column.texts[keep] if column and column.codes is not None and column.categories else None

    def own(name: str) -> str:
        return name.removesuffix(RENAMED_MARK) if is_our_export(table.sheet) else name

    label, origin, blank = texts(options.label), texts("label_origin"), np.full(keep.sum(), "")
    ids = table.columns.get(options.id or "")
    return CaseTable(
        name=path.stem,
        path=path.absolute(),
        columns={own(name): each.values[keep] for name, each in numeric.items()},
        categories={own(name): each.texts[keep] for name, each in worded.items()},
        filled={own(name): marks[keep] for name, marks in filled.items()},
        row=np.flatnonzero(keep) + 1,
        label=blank if label is None else label,
        patient=texts(options.patient),
        id=np.array(ids.distinct)[ids.codes][keep] if ids and any(ids.distinct) else None,
        accepted=(blank if origin is None else origin) == ACCEPTED_NOTE,
        notes=(_reading(table, options, [*numeric, *worded]), *_category_notes(worded), *notes),
    )


def _check(
    table: Survey, options: TableOptions, numeric: dict[str, Column], worded: dict[str, Column]
) -> None:
    file = table.sheet.path.name
    if options.label and len(table.columns[options.label].categories) > limits.MAX_CLASSES:
        raise MissingOptionError(
            f"{file}: the column “{options.label}” has more than {limits.MAX_CLASSES} different values, "
            "so it cannot be the class. Name another.",
            "class-column",
        )
    for name, column in worded.items():
        if len(column.categories) > limits.MAX_CLASSES:
            raise InputError(f"{file}: “{name}” has more categories than the limit of {limits.MAX_CLASSES}.")
    if len(numeric) + sum(len(each.categories) for each in worded.values()) > limits.MAX_PARAMETERS:
        raise InputError(f"{file} has more parameters than the limit of {limits.MAX_PARAMETERS:,}.")
    for name, column in numeric.items():
        if column.unreadable.any() and _remedy_for(options, name) != "drop-column":
            if column.holds[column.unreadable.argmax()] == MISWRITTEN:
                cause = "the value has another decimal mark than the rest of the file"
                raise InputError(table.fault(name, column.unreadable, cause))
            cause = "the value is not a number. Correct it, or take the column as categories"
            raise MissingOptionError(table.fault(name, column.unreadable, cause), "categories")
        if column.counts[TOO_LARGE]:
            raise InputError(table.fault(name, column.holds == TOO_LARGE, "the value is too large"))


def _holding_a_case(table: Survey, options: TableOptions) -> Mask:
    """All rows but footnotes, written in the first column alone, and our own beats that were not measured."""
    if is_our_export(table.sheet) and "qrs_ms" in table.columns and "source_row" not in table.columns:
        measured: Mask = table.columns["qrs_ms"].holds != MISSING
        return measured
    used, written = {options.label, *(options.parameters or ())}, np.zeros(len(table.rows), bool)
    for at, (name, column) in enumerate(table.columns.items()):
        if at or name in used:
            written |= column.holds != MISSING
        if name in used and column.codes is not None and not column.is_numeric:  # "none" is a category
            written |= column.codes != column.distinct.index("")
    return written


def _remedy_for(options: TableOptions, name: str) -> str | None:
    assert isinstance(options.missing, Mapping)
    if (remedy := options.missing.get(name, options.missing.get(""))) is not None:
        remedy = "drop-column" if remedy == "drop-columns" else remedy
        choose("remedy for missing values", remedy, REMEDIES)
    return remedy


def _remedy(
    table: Survey, options: TableOptions, numeric: dict[str, Column], keep: Mask
) -> tuple[Mask, dict[str, Mask], list[str]]:
    """The rows to keep, the marks of filled values, and notes. Dropped columns are taken out of `numeric`."""
    filled, notes = {}, []
    ours = presets_remedies(table)
    unsettled: dict[str, Mask] = {}
    for name, column in list(numeric.items()):
        lacking = keep & _gaps(column)
        remedy = _remedy_for(options, name) or ("drop-column" if ours else None)
        if ours and (marks := table.columns.get(name.removesuffix(RENAMED_MARK) + FILLED_MARK)):
            lacking, remedy = lacking | (marks.values == 1), _remedy_for(options, name) or "fill"
        if not (lacking.any() or column.unreadable.any()):
            continue
        if remedy == "drop-column":
            del numeric[name]
            notes.append(f"“{name}” is dropped: {gaps_text(column)}.")
        elif remedy == "fill":
            filled[name] = lacking
            notes.append(f"“{name}” is filled in and marked: {gaps_text(column)}.")
        else:
            unsettled[name] = lacking
    if asked := {name: each for name, each in unsettled.items() if _remedy_for(options, name) is None}:
        raise _question(table, asked)
    for lacking in unsettled.values():
        keep &= ~lacking
    if options.patient and (unnamed := keep & (table.columns[options.patient].texts == "")).any():
        if _remedy_for(options, options.patient) != "drop-rows":
            cause = "the patient is missing. Complete the file, or choose drop-rows"
            raise MissingOptionError(table.fault(options.patient, unnamed, cause), "missing")
        keep &= ~unnamed
    if dropped := len(keep) - int(keep.sum()):
        notes.append(f"Rows dropped for lack of a value: {dropped:,} of {len(keep):,}.")
    return keep, filled, notes


def rows_lacking(table: Survey, names: Iterable[str], as_text: Container[str]) -> int:
    """How many rows have a gap in any of some columns. In those taken `as_text` a gap is a blank."""
    columns = {name: table.columns[name] for name in names}
    gaps = [each.texts == "" if name in as_text else _gaps(each) for name, each in columns.items()]
    return int(np.any(gaps, axis=0).sum())


def _gaps(column: Column) -> Mask:
    return np.isin(column.holds, (MISSING, BEYOND_LIMIT))


def gaps_text(column: Column) -> str:
    """How many of a column's numbers are missing, censored or unreadable, in words; "" for none."""
    counts = (column.counts[MISSING], column.counts[BEYOND_LIMIT], int(column.unreadable.sum()))
    words = ("missing", "censored", "unreadable")
    return ", ".join(f"{count:,} {word}" for count, word in zip(counts, words, strict=True) if count)


def _question(table: Survey, lacking: dict[str, Mask]) -> MissingOptionError:
    name, cells = next(iter(lacking.items()))
    blank = table.columns[name].holds[cells.argmax()] == MISSING
    first = table.fault(name, cells, "the value is missing" if blank else "the value is only a limit")
    listed = "; ".join(f"“{each}” {gaps_text(table.columns[each])}" for each in list(lacking)[:8])
    more = f"; and {len(lacking) - 8} more columns" if len(lacking) > 8 else ""
    return MissingOptionError(f"{first} In all: {listed}{more}. Choose {', '.join(REMEDIES)}.", "missing")


def _reading(table: Survey, options: TableOptions, used: list[str]) -> str:
    roles = {"class": options.label, "patient": options.patient, "id": options.id}
    named = zip(table.sheet.names, table.sheet.layout.header, strict=True)
    there = (name for name, head in named if head or table.columns[name].counts[MISSING] < len(table.rows))
    unused = [name for name in there if name not in (*roles.values(), *used)]
    parts = [f"{role} “{name}”" if name else f"no {role} column" for role, name in roles.items()]
    return ", ".join(parts) + (f"; left out: {', '.join(unused)}." if unused else ".")


def _category_notes(worded: dict[str, Column]) -> list[str]:
    def described(name: str, column: Column) -> str:
        blanks = column.blanks
        return f"{name} ({len(column.categories)}" + (f"; {blanks:,} blank, in none)" if blanks else ")")

    return [f"Categories: {', '.join(described(*each) for each in worded.items())}."] if worded else []
