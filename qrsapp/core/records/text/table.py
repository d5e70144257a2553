"""Tables of cases: numeric parameters, with optional class, patient and id columns."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core import limits
from qrsapp.core.annotations.symbols import ACCEPTED_NOTE
from qrsapp.core.arrays import Floats, Mask, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.refusals import reading
from qrsapp.core.records.text.cells import is_missing, tidy
from qrsapp.core.records.text.columns import ID_NAMES, LABEL_NAMES, PATIENT_NAMES, named
from qrsapp.core.records.text.sheet import LARGEST, Sheet, read_sheet

_MOST_TEXT_CHARACTERS = 200
_NO_PARAMETERS = (
    *LABEL_NAMES[:5],
    *PATIENT_NAMES,
    *ID_NAMES,
    "time s",
    r".*(\b(dob|born|date)\b|of ?birth|birth ?(da|year)).*",
)
_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)


@dataclass(frozen=True)
class TableOptions:
    """Which column is what. None: found by its name. "": there is no such column."""

    parameters: tuple[str, ...] | None = None
    label: str | None = None
    patient: str | None = None
    id: str | None = None


@dataclass(frozen=True)
class CaseTable:
    name: str
    path: Path
    columns: dict[str, Floats]  # float32 and finite, by the column's name
    label: Texts  # "" where a case is unlabelled
    patient: Texts | None
    id: Texts | None
    accepted: Mask  # the labels that our own export marked as a model's accepted suggestions
    reading: str  # which column was taken for what, in words


_BY_NAME = TableOptions()


def suggest_columns(sheet: Sheet, stated: TableOptions = _BY_NAME) -> TableOptions:
    """Fill in what is not stated: roles by the columns' names, and other numeric columns as parameters."""
    names = sheet.names
    given = [name and names[sheet.find(name)] for name in (stated.label, stated.patient, stated.id)]
    parameters = stated.parameters and tuple(names[sheet.find(name)] for name in stated.parameters)
    roles: list[str] = []
    for name, patterns in zip(given, (LABEL_NAMES, PATIENT_NAMES, ID_NAMES), strict=True):
        free = [
            other for other in named(names, patterns) if other not in (*given, *roles, *(parameters or ()))
        ]
        roles.append(next(iter(free), "") if name is None else name)
    if parameters is None:
        header = sheet.layout.header  # where there is one, a column without a name numbers the rows
        numeric = [names[column] for column in sheet.layout.numeric if header[column] or not any(header)]
        excluded = {*roles, *named(names, _NO_PARAMETERS), "#"}
        parameters = tuple(name for name in numeric if name not in excluded)
    return TableOptions(parameters, *roles)


def read_table(path: Path, options: TableOptions = _BY_NAME, progress: Progress = SILENT) -> CaseTable:
    """Read every case. A missing or unreadable value is refused by its row and column."""
    sheet = read_sheet(path)
    options = suggest_columns(sheet, options)
    if not options.parameters:
        raise InputError(f"{path.name} has no column of numbers to use as a parameter.")
    if len(options.parameters) > limits.MAX_PARAMETERS:
        raise InputError(f"{path.name} has more parameters than the limit of {limits.MAX_PARAMETERS:,}.")
    if options.label in options.parameters:
        raise InputError(f"The column “{options.label}” cannot be both the class and a parameter.")
    numbers: dict[int, list[Floats]] = {sheet.find(name): [] for name in options.parameters}
    label, patient, case = (sheet.find(n) if n else -1 for n in (options.label, options.patient, options.id))
    origin = sheet.names.index("label_origin") if "label_origin" in sheet.names else -1
    texts: dict[int, list[Texts]] = {column: [] for column in (label, patient, case, origin) if column >= 0}
    count = 0
    with reading(path), sheet.open_data() as stream:
        for frame in sheet.frames(stream, sheet.layout.skip + 1, texts):
            progress.check()
            if (count := count + len(frame)) > limits.MAX_CASES:
                raise InputError(f"{path.name} has more cases than the limit of {limits.MAX_CASES:,}.")
            _refuse_summary(sheet, frame)
            for column, parts in numbers.items():
                parts.append(_parameter(sheet, frame, column))
            for column, words in texts.items():
                words.append(_texts(frame, column))
            if patient >= 0 and (absent := texts[patient][-1] == "").any():
                raise sheet.fault(frame, absent, patient, "the patient is missing")
    joined = {column: np.concatenate(words) for column, words in texts.items()}
    labels = _one_spelling(joined[label]) if label in joined else np.full(count, "")
    if len(np.unique(labels)) > limits.MAX_CLASSES:
        raise InputError(
            f"{path.name}: the column “{options.label}” has more than {limits.MAX_CLASSES} different values, "
            "so it cannot be the class. Name another (--class-column)."
        )
    return CaseTable(
        name=path.stem,
        path=path.absolute(),
        columns={sheet.names[column]: np.concatenate(parts) for column, parts in numbers.items()},
        label=labels,
        patient=_one_spelling(joined[patient]) if patient in joined else None,
        id=joined.get(case),
        accepted=joined[origin] == ACCEPTED_NOTE if origin in joined else np.zeros(count, bool),
        reading=_reading(sheet, options),
    )


def _reading(sheet: Sheet, options: TableOptions) -> str:
    roles = {"class": options.label, "patient": options.patient, "id": options.id}
    unused = [name for name in sheet.names if name not in (*roles.values(), *(options.parameters or ()))]
    parts = [f"{role} “{name}”" if name else f"no {role} column" for role, name in roles.items()]
    return f"{sheet.path.name}: {', '.join(parts)}" + (f"; left out: {', '.join(unused)}." if unused else ".")


def _refuse_summary(sheet: Sheet, frame: Any) -> None:
    """A last row headed "Total" or "Mean" is no case, unless other rows are headed so too."""
    heads = frame[0].dropna()
    if len(heads) and _SUMMARY.fullmatch(tidy(str(heads.iloc[-1]))) and (heads == heads.iloc[-1]).sum() == 1:
        raise InputError(f"{sheet.path.name}, row {heads.index[-1]}: this row sums up the others. Remove it.")


def _parameter(sheet: Sheet, frame: Any, column: int) -> Floats:
    values = sheet.numbers(frame, column)
    if (absent := np.isnan(values)).any():
        raise sheet.fault(frame, absent, column, "the value is missing")
    if (huge := np.abs(values) > LARGEST).any():
        raise sheet.fault(frame, huge, column, "the value is too large")
    return values.astype(np.float32)


def _texts(frame: Any, column: int) -> Texts:
    codes, distinct = frame[column].factorize()
    cells = (tidy(cell)[:_MOST_TEXT_CHARACTERS] for cell in distinct)
    texts: Texts = np.array([*("" if is_missing(cell) else cell for cell in cells), ""])[codes]
    return texts


def _one_spelling(texts: Texts) -> Texts:
    """Names that differ only in letter case or spaces, or as 1 and 1.0 do, in their commonest spelling."""

    def key(name: str) -> str:
        plain = unicodedata.normalize("NFKC", name).casefold().replace(" ", "").removesuffix(".")
        return re.sub(r"^(-?\d+)[.,]0+$", r"\1", plain) or name

    names = texts.tolist()
    counts = Counter(names)
    commonest: dict[str, str] = {}
    spelling = {name: commonest.setdefault(key(name), name) for name, _ in counts.most_common()}
    return np.array([spelling[name] for name in names])
