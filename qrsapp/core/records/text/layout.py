"""Working out from its first lines how a sheet is laid out: delimiter, preamble, header and decimal mark."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from pathlib import Path

from qrsapp.core import limits
from qrsapp.core.errors import InputError
from qrsapp.core.records.leads import name_apart
from qrsapp.core.records.text.cells import decimal_mark, is_missing, is_number, is_value, tidy, to_seconds
from qrsapp.core.records.text.columns import is_time, is_unit

SPACES = " "
ONE_COLUMN = "\x1f"  # a delimiter that no text holds
BLANK = " \t,;|\u00a0\n"
_JUDGED_ROWS = 60

_Row = list[str]


@dataclass(frozen=True)
class Layout:
    """How a sheet's text divides into preamble, header and columns."""

    delimiter: str
    decimal: str
    preamble: tuple[str, ...]  # the lines above the header
    header: tuple[str, ...]  # a text for every column, "" where it has none; a row of units is joined in
    numeric: tuple[int, ...]  # the columns that mostly hold numbers
    skip: int  # the lines above the data

    @property
    def names(self) -> tuple[str, ...]:
        """A unique name for each column."""
        return tuple(name_apart(self.header, "Column"))


def split(lines: Sequence[str], delimiter: str) -> list[_Row]:
    """The tidy cells of each line. A quoted cell may run over several lines, which are then left empty."""
    if delimiter == SPACES:
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    rows: list[_Row] = []
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        rows.append([tidy(cell) for cell in row])
        rows += [[]] * (reader.line_num - len(rows))
    return rows


def find_layout(path: Path, lines: Sequence[str]) -> Layout:
    """The layout that the lines show. The last of them are taken to be data."""
    filled = [number for number, line in enumerate(lines) if line.strip(BLANK)]
    if not filled:
        raise InputError(f"{path.name} is empty.")
    judged = filled[max(len(filled) // 2, len(filled) - _JUDGED_ROWS) :]
    delimiter = _delimiter([lines[number] for number in filled], [lines[number] for number in judged])
    rows = split(lines, delimiter)
    if (width := max(len(rows[number]) for number in judged)) > 2 * limits.MAX_PARAMETERS:
        raise InputError(f"{path.name} has {width:,} columns; the limit is {limits.MAX_PARAMETERS:,}.")
    if not (numeric := _numeric_columns([rows[number] for number in judged])):
        return _layout_of_words(path, lines, filled, judged)
    filled = [number for number in filled if any(rows[number])]
    filled = filled[:1] + [n for above, n in pairwise(filled) if not _counts_samples(rows[above], rows[n])]
    first = _first_data_row([rows[number] for number in filled], numeric)
    data = [rows[number] for number in filled[first:]]
    header, header_rows = _header([rows[number] for number in filled[:first]], numeric, delimiter)
    for number in filled[first:]:
        if header and any(rows[number][len(header) :]):
            raise too_many_cells(path, number + 1)
    width = max(len(header), *map(len, data))
    return Layout(
        delimiter,
        _decimal(path, [cell for row in data for cell in _cells(row, numeric)], delimiter),
        tuple(lines[number].strip(BLANK) for number in filled[: first - header_rows]),
        tuple(header + [""] * (width - len(header))),
        _numeric_columns(data),
        filled[first],
    )


def _layout_of_words(
    path: Path, lines: Sequence[str], filled: Sequence[int], judged: Sequence[int]
) -> Layout:
    """A table of words: rows of one width, with ids or recurring cells, under the first full row."""
    for delimiter in "\t;|,":
        rows = split(lines, delimiter)
        data = [rows[number] for number in judged if any(rows[number])]
        if len({len(row) for row in data}) == 1 and len(data[0]) > 1:
            recurring = sum(2 * len(set(cells)) <= len(cells) for cells in zip(*data, strict=True))
            head = next((n for n in filled if len(rows[n]) == len(data[0]) and all(rows[n][1:])), judged[0])
            has_ids = any(re.fullmatch(r"(case[ _]?)?id|case", name.casefold()) for name in rows[head])
            if (recurring > 1 or has_ids) and head < judged[0]:
                preamble = tuple(lines[number].strip(BLANK) for number in filled if number < head)
                return Layout(delimiter, ".", preamble, tuple(rows[head]), (), head + 1)
    raise InputError(f"{path.name} has no column of numbers.")


def too_many_cells(path: Path, row: int) -> InputError:
    """The error for a row that is wider than the header."""
    return InputError(f"{path.name}, row {row}: there are more cells than the header has columns.")


def _delimiter(lines: Sequence[str], data: Sequence[str]) -> str:
    for delimiter in ("\t", ";", "|", ",", SPACES):
        rows = [row for row in split(data, delimiter) if row]
        splits = 2 * sum(len(row) > 1 for row in rows) > len(rows) and _numeric_columns(rows)
        if splits and not (delimiter == "," and _has_decimal_commas(lines, data)):
            return delimiter
    return ONE_COLUMN


def _has_decimal_commas(lines: Sequence[str], data: Sequence[str]) -> bool:
    """Whether the commas are decimal marks: in a single column, or in columns that spaces keep apart."""
    if not all(re.fullmatch(r"\s*(?:-?\d+(?:,\d+)?(?:[eE][-+]?\d+)?(?:\s+|$))+", line) for line in data):
        return False
    header = next((line for line in reversed(lines) if re.search(r"[^\W\deE]", line)), ",")
    if "," not in header and not re.search("[:=#]", header):
        return True
    # No whole number is written 05 or -0, and two columns have a comma in every row.
    return any("," not in line or len(line.split()) > 1 for line in data) or any(
        re.fullmatch(r"-?\d+,0\d+|-0,\d+", line.strip()) for line in lines
    )


def _numeric_columns(rows: Sequence[_Row]) -> tuple[int, ...]:
    rows = [row for row in rows if any(row)]
    numeric = []
    for index, cells in enumerate(zip_longest(*rows, fillvalue="")):
        present = [cell for cell in cells if not is_missing(cell)][:_JUDGED_ROWS]
        if present and 2 * sum(map(is_number, present)) >= len(present):
            numeric.append(index)
    return tuple(numeric)


def _cells(row: _Row, columns: Sequence[int]) -> _Row:
    return [row[index] if index < len(row) else "" for index in columns]


def _is_header(row: _Row, numeric: Sequence[int]) -> bool:
    """Whether a row names the numeric columns: in words, or by counting them from 0 or 1."""
    cells = [cell for cell in _cells(row, numeric) if cell]
    numbers = [cell for cell in cells if is_number(cell)]
    if len(numbers) > 2 and any(numbers == [str(n + one) for n in range(len(numbers))] for one in (0, 1)):
        return True
    words = [cell for cell in cells if not (is_value(cell) or to_seconds(cell))]
    return len(words) > len(numbers) and len(cells) >= max(len(numeric) - 1, len(numeric) // 2 + 1)


def _counts_samples(above: _Row, row: _Row) -> bool:
    """Whether a row under a time's heading has no time, and only says how many samples each column has."""
    return not row[0] and is_time(above[0]) and all(re.fullmatch(r"\d*( samples)?", cell) for cell in row)


def _first_data_row(rows: Sequence[_Row], numeric: Sequence[int]) -> int:
    """Where three rows of numbers first run together; or higher, if faulty rows lie below a header."""

    def numbers(row: _Row) -> int:
        return sum(map(is_number, _cells(row, numeric)))

    def is_data(row: _Row) -> bool:
        return 2 * numbers(row) > len(numeric) and not _is_header(row, numeric)

    first = next((n for n in range(len(rows)) if all(map(is_data, rows[n : n + 3]))), len(rows) - 1)
    below = {(at, cell) for row in rows[first:] for at, cell in enumerate(row) if at not in numeric and cell}
    for above in reversed(range(first)):
        if above and rows[above] not in rows[first:] and below.intersection(enumerate(rows[above])):
            continue  # it has a category of the rows below, so it is a faulty case and no heading
        if _is_header(rows[above], numeric):
            return above + 1
        if not numbers(rows[above]) and not all(map(is_value, _cells(rows[above], numeric))):
            break
    while first and all(map(is_value, rows[first - 1])):
        first -= 1
    return first


def _header(above: Sequence[_Row], numeric: Sequence[int], delimiter: str) -> tuple[_Row, int]:
    """The column names, and how many of the rows above the data they take."""
    if not above or not _is_header(above[-1], numeric):
        return [], 0
    names = list(above[-1])
    is_setting = re.fullmatch(r"(?i:units?( .*)?|lead)", names[0]) or re.search("[,;:=]", names[0])
    if is_setting and tuple(numeric) == (0,):  # such as "Unit,mV" above a lone signal
        return [], 0
    listed = [" ".join(row).strip() for row in above[-2 * len(numeric) : -1]]
    if len(listed) == 2 * len(numeric) - 1 > 1 and re.fullmatch(r"\d+ channels?", listed[0]):
        return [names[0], *map("{} ({})".format, listed[1::2], listed[2::2])], 1  # Biopac's names and units
    units = 2 * sum(map(is_unit, cells := [cell for cell in _cells(names, numeric) if cell])) > len(cells)
    if units and len(above) > 1 and _is_header(above[-2], numeric):
        pairs = zip_longest(above[-2], (cell.strip("()[]-") for cell in names), fillvalue="")
        return [f"{name} ({unit})" if unit and f"({unit})" not in name else name for name, unit in pairs], 2
    if names[0].startswith("#") and names[0] != "#":
        names[0] = names[0].lstrip("# ")
    return (names[1:] if delimiter == SPACES and names[0] == "#" else names), 1


def _decimal(path: Path, cells: Sequence[str], delimiter: str) -> str:
    proven, doubtful = decimal_mark(cells)
    usual = "," if delimiter == ";" else "."
    if not proven and doubtful and usual not in doubtful:
        raise InputError(
            f"{path.name}: “{doubtful}” may be a decimal number or a number of thousands. "
            "Save the file without thousands separators, or as .xlsx."
        )
    return proven or usual
