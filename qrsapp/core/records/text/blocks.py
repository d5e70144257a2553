"""Reading a long text signal by window: the file is indexed in blocks, and a block is parsed when needed."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.errors import InputError
from qrsapp.core.records.refusals import reading
from qrsapp.core.records.text.cells import is_missing, is_number, to_seconds
from qrsapp.core.records.text.layout import split
from qrsapp.core.records.text.sheet import LARGEST, Sheet

BLOCK_CHARACTERS = 1 << 19
_MOST_FOOTER_LINES = 30

_BLANK_ROW = re.compile(r'\n(?!""\n)[ \t\u00a0,;|"]*(?=\n)')
_MISSING_ROW = re.compile(r'\n""(?=\n)')  # how CSV writers put a missing sample in a lone column


@dataclass(frozen=True, eq=False)
class Blocks:
    """Where the blocks of a sheet's data begin. Each array ends with an entry for the end of the file."""

    sheet: Sheet
    offsets: tuple[int, ...]  # in the text stream
    lines: Ints  # the first row of each, as a spreadsheet numbers it
    starts: Ints  # the first sample of each
    edge_rows: str  # the first row of each block that has one, and the last row of all
    footer: int  # the rows under the last sample

    @property
    def length(self) -> int:
        """The number of samples."""
        return int(self.starts[-1])

    def frame(self, block: int) -> Any:
        """A block's rows, followed by the first row of the next block."""
        with reading(self.sheet.path), self.sheet.text.open() as stream:
            stream.seek(self.offsets[block])
            text = _whole_lines(stream.read(BLOCK_CHARACTERS) + stream.readline() + stream.readline())
        if self.footer:
            text = "\n".join(text.split("\n")[:-1][: 1 + self.lines[-1] - self.lines[block]]) + "\n"
        frame = self._parse(_MISSING_ROW.sub("\nnan", _BLANK_ROW.sub("\n", text))[1:], self.lines[block])
        if len(frame) - (self.starts[block + 1] - self.starts[block]) not in (0, 1):
            raise InputError(f"{self.sheet.path.name} has changed, or has cells that run over several lines.")
        return frame

    def edges(self) -> Any:
        """The `edge_rows` as a frame, each numbered as the block that it begins."""
        rows = np.r_[self.lines[:-1][np.diff(self.starts) > 0], self.lines[-1] - 1]
        return self._parse(self.edge_rows, 0).set_axis(rows)

    def _parse(self, text: str, row: int) -> Any:
        import pandas as pd

        return pd.concat(self.sheet.frames(io.StringIO(text), row))


def index_blocks(sheet: Sheet, columns: Sequence[int]) -> Blocks:
    """Count the rows of a sheet without parsing them, down to the last with values in these columns."""
    tail = ""
    offsets, lines, starts, edges = [], [sheet.layout.skip + 1], [0], list[str]()
    with reading(sheet.path, "holds characters that are not text"), sheet.open_data() as stream:
        offsets.append(stream.tell())
        while text := stream.read(BLOCK_CHARACTERS) + stream.readline():
            tail, text = tail[-BLOCK_CHARACTERS // 8 :] + text, _whole_lines(text)
            count = text.count("\n") - 1
            offsets.append(stream.tell())
            lines.append(lines[-1] + count)
            rows, blank = _BLANK_ROW.subn("", text)
            starts.append(starts[-1] + count - blank)
            if count > blank:
                edges[-1:] = rows[1 : rows.index("\n", 1) + 1], rows[rows.rindex("\n", 0, -1) + 1 :]
        last = tail.removesuffix("\n").rsplit("\n", _MOST_FOOTER_LINES)[:0:-1]
        filled = [n for n, line in enumerate(last) if not _BLANK_ROW.match(f"\n{line}\n")]
        whole = (k for k, n in enumerate(filled) if _holds_sample(sheet, last[n], columns, k == 0))
        footer = next(whole, 0)
    ends = np.minimum(starts, starts[-1] - footer)
    if footer:
        lines = np.minimum(lines, lines[-1] - filled[footer]).tolist()
        edges[np.count_nonzero(np.diff(ends)) :] = [last[filled[footer]] + "\n"]
    return Blocks(sheet, tuple(offsets), np.array(lines), ends, "".join(edges), footer)


def _holds_sample(sheet: Sheet, line: str, columns: Sequence[int], may_be_cut: bool) -> bool:
    row = split([line], sheet.layout.delimiter)[0]
    cells = [row[column] for column in columns if column < len(row)]
    is_whole = len(cells) == len(columns) or (bool(cells) and not may_be_cut)
    times = sum(column not in sheet.layout.numeric for column in columns)
    return is_whole and all(
        is_number(cell) or is_missing(cell) or (n < times and to_seconds(cell) is not None)
        for n, cell in enumerate(cells)
    )


def _whole_lines(text: str) -> str:
    """The text with a line break before and after every line."""
    return "\n" + text.removesuffix("\n") + "\n"


@dataclass(frozen=True, eq=False)
class TextSource:
    """The signal columns of a sheet, in the file's units."""

    blocks: Blocks = field(repr=False)
    columns: tuple[int, ...]

    def __call__(self, start: int, stop: int, leads: Sequence[int]) -> Floats:
        starts = self.blocks.starts
        parts = [
            _parsed(self, block)[list(leads), max(start - starts[block], 0) : stop - starts[block]]
            for block in range(np.searchsorted(starts, start, "right") - 1, np.searchsorted(starts, stop))
        ]
        return np.concatenate(parts, axis=1)


@lru_cache(maxsize=64)
def _parsed(source: TextSource, block: int) -> Floats:
    sheet, starts = source.blocks.sheet, source.blocks.starts
    frame = source.blocks.frame(block)
    values = np.array([sheet.numbers(frame, column) for column in source.columns])
    values = values[:, : starts[block + 1] - starts[block]]
    return np.where(np.abs(values) < LARGEST, values, np.nan).astype(np.float32)
