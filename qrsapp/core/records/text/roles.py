"""Which column of a table is the class, the patient or the id, and which are its parameters."""

import re
from dataclasses import replace

import numpy as np

from qrsapp.core.records.text.columns import ID_NAMES, LABEL_NAMES, PATIENT_NAMES, named
from qrsapp.core.records.text.sheet import Sheet
from qrsapp.core.records.text.survey import Column, Survey
from qrsapp.core.records.text.table_options import TableOptions

_USUAL_CATEGORIES = 30  # a column with more is a parameter only if the user says so
_NO_PARAMETERS = (
    *LABEL_NAMES[:5],
    *PATIENT_NAMES,
    *ID_NAMES,
    "time s",
    r".*(\b(dob|born|date)\b|of ?birth|birth ?(da|year)).*",
    r"(.* )?(first|last|full|given|family|middle|maiden|sur|fore|vor|nach) ?name|name|initials",
    r"(encounter|visit|admission|accession|case|study|exam|chart) ?(id|nbr)|accession.*",
    r"(encounter|admission|case|study|exam) ?(no|nr|num|number)",
    r"(.* )?(address|street|zip|zip ?code|post ?code|postal code|(tele)?phone( number)?|e ?mail)",
)
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}.*")
# The columns that our own CSV export has besides the parameters. 1.1.0 wrote only the first six.
_OURS = ("record", "sample", "time_s", "symbol", "class", "label_origin")
_OURS_TOO = ("id", "patient", "role", "label_author", "source_row")
FILLED_MARK, RENAMED_MARK = " (filled)", " (parameter)"


def is_our_export(sheet: Sheet) -> bool:
    """Whether it has the columns that qrsapp writes."""
    return {*_OURS} <= {*sheet.names}


def with_roles(sheet: Sheet, stated: TableOptions) -> TableOptions:
    """The options with every column under its own name, and the roles that are not stated found by name."""
    names = sheet.names

    def own(name: str) -> str:
        return name and names[sheet.find(name + RENAMED_MARK if name + RENAMED_MARK in names else name)]

    parameters = stated.parameters and tuple(dict.fromkeys(map(own, stated.parameters)))
    given = [name and names[sheet.find(name)] for name in (stated.label, stated.patient, stated.id)]
    patterns = (("class",), ("patient", "record"), ("id",)) if is_our_export(sheet) else None
    roles: list[str] = []
    for name, fitting in zip(given, patterns or (LABEL_NAMES, PATIENT_NAMES, ID_NAMES), strict=True):
        free = [
            other for other in named(names, fitting) if other not in (*given, *roles, *(parameters or ()))
        ]
        roles.append(next(iter(free), "") if name is None else name)
    missing = {"": stated.missing} if isinstance(stated.missing, str) else stated.missing or {}
    return TableOptions(
        parameters,
        roles[0],
        roles[1],
        roles[2],
        tuple(map(own, stated.categories)),
        {own(name): remedy for name, remedy in missing.items()},
    )


def with_parameters(table: Survey, options: TableOptions) -> TableOptions:
    """Unless they are stated, the parameters are the columns of numbers and those of a few categories.

    Columns that name, date or reach a person are not among them.
    """
    if options.parameters is not None:
        return replace(options, parameters=tuple(dict.fromkeys([*options.parameters, *options.categories])))
    names, header, ours = table.sheet.names, table.sheet.layout.header, is_our_export(table.sheet)
    excluded = {options.label, options.patient, options.id, "#"}
    if ours:
        excluded |= {*_OURS, *_OURS_TOO, *(n for n in names if n.startswith("x:") or n.endswith(FILLED_MARK))}
        excluded |= set() if "source_row" in names else {"rhythm"}
    else:
        excluded |= {*named(names, _NO_PARAMETERS)}
        excluded |= {name for at, name in enumerate(names) if any(header) and not header[at]}  # row numbers
    patient = table.columns.get(options.patient or "")

    def is_parameter(name: str, column: Column) -> bool:
        if name in options.categories or name in excluded:
            return name in options.categories
        return column.is_numeric or (
            column.codes is not None
            and (bool(column.categories) if ours else _is_categorical(column, patient))
        )

    return replace(options, parameters=tuple(n for n, each in table.columns.items() if is_parameter(n, each)))


def _is_categorical(column: Column, patient: Column | None) -> bool:
    """A few texts that recur, and are neither dates nor another name for each patient."""
    if len(column.distinct) > 10 * _USUAL_CATEGORIES:
        return False
    categories, (texts, codes) = column.categories, column.spelled
    if not 1 < len(texts) <= _USUAL_CATEGORIES or 2 * len(categories) > np.count_nonzero(texts[codes] != ""):
        return False
    if patient is not None and len(patient.categories) > 2:
        pairs = np.unique(patient.spelled[1] * len(texts) + codes)
        if len(pairs) == len(patient.categories) <= len(categories):
            return False
    return not all(map(_DATE.fullmatch, categories))
