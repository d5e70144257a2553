"""The one reader of CSV, TSV, plain text and xlsx, for signals and case tables alike."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer
import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.records.leads import names_ecg
from qrsapp.core.records.refusals import reading
from qrsapp.core.records.text import TEXT_SUFFIXES, columns
from qrsapp.core.records.text.cells import RDANN_LINE, is_missing, is_number, tidy, to_number
from qrsapp.core.records.text.layout import SPACES, Layout, find_layout, split, too_many_cells

LARGEST = 1e30  # of any number read: well inside float32
_HEAD_LINES = 300
_MOST_LINE_CHARACTERS = 100_000
_ENCODING_BYTES = 1 << 22
_CHUNK_CELLS = 200_000
_FEWEST_SAMPLES = 100


@dataclass(frozen=True)
class Text:
    """A file as text that can be opened many times. A workbook is held as the CSV of its sheet."""

    path: Path
    encoding: str = "utf-8"
    held: str | None = field(default=None, repr=False)

    def open(self) -> TextIO:
        """The text from its start."""
        return self.path.open(encoding=self.encoding) if self.held is None else io.StringIO(self.held)


@dataclass(frozen=True)
class Sheet:
    """Rows and columns under an optional preamble and header. Only its first rows have been read."""

    text: Text
    layout: Layout
    head: tuple[Sequence[str], ...] = field(repr=False)

    @property
    def path(self) -> Path:
        """The file."""
        return self.text.path

    @property
    def preamble(self) -> tuple[str, ...]:
        """The lines above the header. They may name the patient: show them, but never keep them."""
        return self.layout.preamble

    @property
    def names(self) -> tuple[str, ...]:
        """A unique name for each column; "Column 3" where the file gives none."""
        return self.layout.names

    @property
    def is_regular(self) -> bool:
        """Whether there are several rows, nearly all of one width and with a number, as prose never has."""
        rows = [len(row) for row in self.head if any(map(is_number, row))]
        return len(rows) > 2 and rows.count(rows[-1]) >= 0.9 * len(self.head)

    def preview(self, rows: int) -> list[list[str]]:
        """The cells of the first rows, of which a few hundred are at hand."""
        return [[*row, *[""] * (len(self.layout.header) - len(row))] for row in self.head[:rows]]

    def first_values(self, column: int) -> Floats:
        """The numbers in a column's first rows."""
        values = (to_number(row[column], self.layout.decimal) for row in self.head if column < len(row))
        return np.array([value for value in values if value is not None and abs(value) < LARGEST])

    def find(self, name: str) -> int:
        """The position of a column, named in any letter case, with or without its unit."""
        wanted = tidy(name).casefold()
        for names in (self.names, [columns.split_unit(other)[0] for other in self.names]):
            if wanted in (keys := [other.casefold() for other in names]):
                return keys.index(wanted)
        raise InputError(f"{self.path.name} has no column “{name}”.")

    def open_data(self) -> TextIO:
        """The text from the first row of data on."""
        stream = self.text.open()
        for _ in range(self.layout.skip):
            stream.readline()
        return stream

    def frames(self, stream: TextIO, row: int, texts: Collection[int] = ()) -> Iterator[Any]:
        """Parse rows into data frames without blank rows, indexed by a spreadsheet's row numbers.

        `row` is the number of the stream's first row; the columns in `texts` are kept as they are written.
        """
        import pandas as pd

        width = len(self.layout.header)
        with reading(
            self.path, "has an unclosed quotation mark, a stray character or a row of too many cells"
        ):
            for frame in pd.read_csv(
                stream,
                sep=r"\s+" if self.layout.delimiter == SPACES else self.layout.delimiter,
                decimal=self.layout.decimal,
                names=range(width + 1),
                dtype=dict.fromkeys(texts, object),
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
                chunksize=max(_CHUNK_CELLS // width, 1),
            ):
                if not isinstance(frame.index, pd.RangeIndex):
                    raise too_many_cells(self.path, row)
                frame.index = np.arange(row, row + len(frame))
                row += len(frame)
                if (spill := frame.pop(width).first_valid_index()) is not None:
                    raise too_many_cells(self.path, spill)
                yield frame.dropna(how="all")

    def numbers(self, frame: Any, column: int) -> Floats:
        """A column of a frame as float64, with NaN where a value is missing."""
        cells = frame[column]
        if cells.dtype.kind in "iuf":
            values: Floats = cells.to_numpy(np.float64)
        else:
            codes, distinct = cells.factorize()
            texts = [tidy(str(cell)) for cell in distinct]
            parsed = [np.nan if is_missing(text) else to_number(text, self.layout.decimal) for text in texts]
            if None in parsed:
                raise self.fault(frame, codes == parsed.index(None), column, "the value is not a number")
            values = np.array([*parsed, np.nan], np.float64)[codes]
        return values

    def fault(self, frame: Any, faulty: Any, column: int, cause: str) -> InputError:
        """The error for the first faulty cell of a frame's column."""
        row = frame.index[np.argmax(faulty)]
        name = self.names[column] if len(self.names) > 1 else "1"  # a lone heading may be a patient's name
        return InputError(f"{self.path.name}, row {row}, column “{name}”: {cause}.")


def read_sheet(path: Path, most_rows: int | None = None) -> Sheet:
    """Open a file of rows and columns. `most_rows` spares reading a whole workbook for a preview."""
    text = read_text(path, most_rows and max(most_rows, _HEAD_LINES))
    with reading(path, "is not a table of text"), text.open() as stream:
        lines = list(islice(iter(lambda: stream.readline(_MOST_LINE_CHARACTERS), ""), _HEAD_LINES))
        if any(len(line) == _MOST_LINE_CHARACTERS for line in lines):
            raise InputError(
                f"{path.name} has a row too long to read. Put each sample or case in its own row."
            )
        layout = find_layout(path, lines)
        rows = split(lines[layout.skip :], layout.delimiter)
    return Sheet(text, layout, tuple(row for row in rows if any(row)))


def read_text(path: Path, most_rows: int | None = None) -> Text:
    """A text file in its encoding, or a workbook as text."""
    if path.suffix.casefold() == ".xlsx":
        return Text(path, held=_workbook_as_csv(path, most_rows))
    with reading(path), path.open("rb") as stream:
        start = stream.read(_ENCODING_BYTES)
    match = charset_normalizer.from_bytes(
        start, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path.name} is not a text file. Save it as CSV or .xlsx.")
    return Text(path, match.encoding.replace("utf_8", "utf_8_sig"))


def _workbook_as_csv(path: Path, most_rows: int | None) -> str:
    """The first visible sheet that holds two rows with numbers; failing that, the first sheet."""
    import openpyxl

    texts = []
    with reading(path, "is damaged, or is not an Excel workbook"), path.open("rb") as stream:
        for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = list(map(_up_to_last, islice(sheet.iter_rows(values_only=True), most_rows)))
            rows = _up_to_last(rows)
            width = max(map(len, rows), default=0)
            held = io.StringIO()
            csv.writer(held, lineterminator="\n").writerows(
                ["" if cell is None else tidy(str(cell)) for cell in row] + [""] * (width + 1 - len(row))
                for row in rows
            )
            if sum(any(isinstance(cell, int | float) for cell in row) for row in rows[:_HEAD_LINES]) > 1:
                return held.getvalue()
            texts.append(held.getvalue())
    return texts[0] if texts else ""


def _up_to_last(cells: Sequence[Any]) -> list[Any]:
    """The cells or rows up to the last with a value. Formatting alone may reach a sheet's far edge."""
    return list(dropwhile(lambda cell: cell in (None, []), reversed(cells)))[::-1]


def looks_like_table(path: Path) -> bool:
    """Whether a file is a table of cases rather than a signal. False for a file that is neither."""
    if path.suffix.casefold() not in TEXT_SUFFIXES:
        return False
    try:
        return holds_cases(read_sheet(path, _HEAD_LINES))
    except InputError:
        return False


def holds_cases(sheet: Sheet) -> bool:
    """Judge by the preamble and the column names, and by whether each row follows smoothly from the last."""
    is_rdann = all(RDANN_LINE.match(" ".join(row)) and ":" in row[0] for row in sheet.head)
    rates = columns.stated_rates(sheet.preamble) or columns.possible_rates(sheet.preamble)
    if is_rdann or rates or columns.names_marks(sheet.names):
        return False
    if not sheet.layout.numeric:
        return True
    names = sheet.names
    clocks = [name for name in names if columns.is_time(name) or columns.is_counter(name)]
    series = [sheet.first_values(column) for column in sheet.layout.numeric]
    varying = [values for values in series if not (np.diff(values) >= 0).all()]
    needed = 1 if len(varying) == 2 else len(varying) // 2 + bool(varying)  # most, or one lead of two
    smooth = len(sheet.head) >= _FEWEST_SAMPLES and sum(map(_is_smooth, varying)) >= needed
    leads = [names_ecg(columns.split_unit(name)[0]) for name in names if name not in clocks]
    if columns.named(names, columns.LABEL_NAMES):
        return not (smooth and any(leads))
    lone_column = len(series) == 1 and len(leads) <= 1
    # V1, V2, ... alone are also R's names for any columns.
    only_leads = all(leads) and (clocks or not all(re.fullmatch(r"V\d", name) for name in names))
    return not (smooth or lone_column or only_leads)


def _is_smooth(values: Floats) -> bool:
    """Whether neighbouring values are closely correlated, or fairly so and only seldom far apart."""
    steps = np.abs(np.diff(values)) / values.std()
    correlation = 1 - np.mean(steps**2) / 2
    return bool(correlation > 0.85 or (correlation > 0.5 and np.median(steps) < 0.25))
