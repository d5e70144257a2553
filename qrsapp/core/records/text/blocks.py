"""Reading a long text signal by window: the file is indexed in blocks, and a block is parsed when needed."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records.refusals import reading
from qrsapp.core.records.text.cells import tidy, to_seconds
from qrsapp.core.records.text.sheet import LARGEST, Sheet

BLOCK_CHARACTERS = 1 << 19
DAY_S = 86_400
_CLOCK_STRIDE = 32  # times with colons are slow to parse, so only every so many are checked
_JITTER_S = 0.1  # time stamps may jitter, or come in packets, by this much

_BLANK_ROW = re.compile(r'\n(?!""\n)[ \t\u00a0,;|"]*(?=\n)')
_MISSING_ROW = re.compile(r'\n""(?=\n)')  # how CSV writers put a missing sample in a lone column


@dataclass(frozen=True, eq=False)
class Blocks:
    """Where the blocks of a sheet's data begin. Each array ends with an entry for the end of the file."""

    sheet: Sheet
    offsets: tuple[int, ...]  # in the text stream
    lines: Ints  # the first row of each, as a spreadsheet numbers it
    starts: Ints  # the first sample of each

    @property
    def length(self) -> int:
        return int(self.starts[-1])

    def frame(self, block: int) -> Any:
        """A block's rows, followed by the first row of the next block."""
        import pandas as pd

        with reading(self.sheet.path), self.sheet.text.open() as stream:
            stream.seek(self.offsets[block])
            text = _whole_lines(stream.read(BLOCK_CHARACTERS) + stream.readline() + stream.readline())
        text = _MISSING_ROW.sub("\nnan", _BLANK_ROW.sub("\n", text))
        frame = pd.concat(self.sheet.frames(io.StringIO(text[1:]), self.lines[block]))
        if len(frame) - (self.starts[block + 1] - self.starts[block]) not in (0, 1):
            raise InputError(f"{self.sheet.path.name} has changed, or has cells that run over several lines.")
        return frame


def index_blocks(sheet: Sheet) -> Blocks:
    """Count the rows of a sheet without parsing them."""
    offsets, lines, starts = [], [sheet.layout.skip + 1], [0]
    with reading(sheet.path, "holds characters that are not text"), sheet.open_data() as stream:
        offsets.append(stream.tell())
        while text := stream.read(BLOCK_CHARACTERS) + stream.readline():
            text = _whole_lines(text)
            count = text.count("\n") - 1
            offsets.append(stream.tell())
            lines.append(lines[-1] + count)
            starts.append(starts[-1] + count - len(_BLANK_ROW.findall(text)))
    return Blocks(sheet, tuple(offsets), np.array(lines), np.array(starts))


def _whole_lines(text: str) -> str:
    """The text with a line break before and after every line."""
    return "\n" + text.removesuffix("\n") + "\n"


@dataclass(frozen=True)
class Clock:
    """A column of times."""

    column: int
    unit_s: float | None  # None: written as hours, minutes and seconds

    def seconds(self, sheet: Sheet, frame: Any) -> Floats:
        """A frame's times, which must advance without a jump. A time of day may pass midnight."""
        if self.unit_s:
            times = _finite(sheet.numbers(frame, self.column)) * self.unit_s
        else:
            times = np.array([to_seconds(tidy(str(cell))) for cell in frame[self.column]], float)
            times[1:] += DAY_S * np.cumsum(np.diff(times) < 1 - DAY_S)
        if not len(times):
            return times
        steps = np.diff(times, prepend=times[0])
        usual = np.median(np.nan_to_num(steps))
        if (jumps := ~((steps >= 0) & (steps <= usual + _JITTER_S))).any():
            cause = "the time does not follow evenly from the row before. Split the file there, or "
            cause += "state the sampling rate (--fs) to read the rows as evenly spaced"
            raise MissingOptionError(str(sheet.fault(frame, jumps, self.column, cause)), "fs")
        return times


@dataclass(frozen=True, eq=False)
class TextSource:
    """The signal columns of a sheet, in the file's units."""

    blocks: Blocks = field(repr=False)
    columns: tuple[int, ...]
    clock: Clock | None  # checked in every block that is read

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
    if source.clock:
        thinned = not source.clock.unit_s and len(frame) > 10 * _CLOCK_STRIDE
        source.clock.seconds(
            sheet, frame.iloc[np.r_[: len(frame) : _CLOCK_STRIDE, len(frame) - 1]] if thinned else frame
        )
    values = np.array([sheet.numbers(frame, column) for column in source.columns])
    values = values[:, : starts[block + 1] - starts[block]]
    return _finite(values).astype(np.float32)


def _finite(values: Floats) -> Floats:
    return np.where(np.abs(values) < LARGEST, values, np.nan)
