"""The time base of a text signal: its rate and its gaps, from all that the file says about them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qrsapp.core import limits
from qrsapp.core.arrays import Floats
from qrsapp.core.errors import MissingOptionError
from qrsapp.core.records.leads import names_ecg
from qrsapp.core.records.text import columns
from qrsapp.core.records.text.blocks import Blocks
from qrsapp.core.records.text.cells import tidy, to_seconds
from qrsapp.core.records.text.sheet import Sheet

DAY_S = 86_400
_SAME_RATE = 0.05
_JITTER_S = 0.1  # time stamps may jitter, or come in packets, by this much
_ADVICE = "State the sampling rate to read the rows as evenly spaced"
_Gaps = dict[int, float]  # for each row that follows a gap, the seconds from the row before


@dataclass(frozen=True)
class _Clock:
    sheet: Sheet
    column: int
    unit_s: float | None  # None: written as hours, minutes and seconds

    def steps(self, frame: Any) -> Floats:
        """The seconds from each row to the next. A time of day may pass midnight."""
        if self.unit_s:
            steps: Floats = np.diff(self.sheet.numbers(frame, self.column)) * self.unit_s
        else:
            steps = np.diff(np.array([to_seconds(tidy(str(cell))) for cell in frame[self.column]], float))
            steps[steps < -DAY_S / 2] += DAY_S
        if (faulty := ~(steps >= 0)).any():
            cause = f"the time does not follow from the row before. {_ADVICE}"
            raise MissingOptionError(str(self.sheet.fault(frame[1:], faulty, self.column, cause)), "fs")
        return steps


def time_column(sheet: Sheet) -> int | None:
    """The first column that holds times: by its name, or else because its values rise evenly."""
    first_row, header = sheet.preview(1)[0], sheet.layout.header
    for column, name in sorted(enumerate(header), key=lambda pair: not columns.is_time(pair[1])):
        steps = np.diff(sheet.first_values(column))
        if to_seconds(first_row[column]) is not None or (columns.is_time(name) and steps.any()):
            return column
        may_be = len(header) > 1 and len(steps) and not (columns.is_counter(name) or names_ecg(name))
        if may_be and (steps > 0).all() and (column == 0 or np.ptp(steps) < steps.mean()):
            return column
    return None


def time_base(blocks: Blocks, signals: list[int], given: float | None) -> tuple[float, _Gaps | None]:
    """The sampling rate, and the gaps; None for those if no column of times was followed."""
    sheet, name = blocks.sheet, blocks.sheet.path.name
    stated = columns.stated_rates(sheet.preamble)
    known = stated[0] if len(stated) == 1 else given
    try:
        clock = _clock(sheet, signals, known)
        timed, gaps = _measure(blocks, clock) if clock else (0.0, None)
    except MissingOptionError:
        if known is None:
            raise
        timed, gaps = 0.0, None
    for rate in stated or ([given] if given else columns.possible_rates(sheet.preamble)):
        if timed and abs(rate / timed - 1) < _SAME_RATE:
            return float(rate), gaps
    claims = [*stated, *[timed] * bool(timed)]
    if len(claims) == 1:
        return claims[0], gaps
    if given is None:
        rates = " and ".join(f"{rate:.4g} Hz" for rate in claims)
        cause = f"gives different sampling rates: {rates}" if claims else "does not state its sampling rate"
        raise MissingOptionError(f"{name} {cause}. State the rate of the ECG.", "fs")
    return float(given), None


def _clock(sheet: Sheet, signals: list[int], known: float | None) -> _Clock | None:
    """How to read the time column or, where the rate is `known`, a first column that numbers the samples.

    Seconds, ms, µs and ns are 1000 times apart and the allowed rates only 400, so at most one unit fits a
    column that states none. A column that counts in ones may as well number the rows, and gives no rate.
    """
    column = time_column(sheet)
    if column is None and columns.is_counter(sheet.names[0]):
        column = 0
    if column is None or column in signals:
        return None
    unit_s = columns.seconds_per(sheet.names[column])
    if column not in sheet.layout.numeric or unit_s:
        return _Clock(sheet, column, unit_s if column in sheet.layout.numeric else None)
    steps = np.diff(sheet.first_values(column))
    if len(steps) and np.median(steps) == 1:
        return _Clock(sheet, column, 1 / known) if known else None
    for unit_s in (1.0, 1e-3, 1e-6, 1e-9) if len(steps) else ():
        step = float(np.median(steps) or steps.mean()) * unit_s
        fits = 1 / limits.MAX_RATE_HZ <= step <= 1.001 / limits.MIN_RATE_HZ
        if fits and (abs(step * known - 1) < 0.5 if known else not columns.is_counter(sheet.names[column])):
            return _Clock(sheet, column, unit_s)
    return None


def _measure(blocks: Blocks, clock: _Clock) -> tuple[float, _Gaps]:
    """The rate between the gaps, a whole number where that is within half a sample; and the gaps.

    Only the first block is parsed, and any other that lasts too long or too short for its rows.
    """
    steps, filled = clock.steps(blocks.frame(0)), np.flatnonzero(np.diff(blocks.starts))
    uneven = MissingOptionError(f"{blocks.sheet.path.name} has coarse or uneven times. {_ADVICE}.", "fs")
    if not steps.any() or (usual := float(np.median(steps[steps > 0]))) > _JITTER_S:
        raise uneven
    longest = 1.6 * usual
    is_last_digit = abs(np.log10(usual) - round(np.log10(usual))) < 1e-3  # rounding then doubles some steps
    if steps.min() < 0.6 * usual:
        longest = usual + _JITTER_S
    elif is_last_digit and np.mean(steps > longest) > 0.02:
        longest = 2.5 * usual
    step, spans = steps[steps <= longest].mean(), clock.steps(blocks.edges())
    if np.ptp(np.cumsum(steps[steps <= longest] - step)) > max(5 * _JITTER_S, 0.02 * spans[0]):
        raise uneven  # the pace changes
    rows = np.diff(np.r_[blocks.starts[filled], blocks.length - 1])
    gaps: _Gaps = {}
    for block in filled[(np.abs(spans - rows * step) > (longest - step) / 2) | (filled == 0)]:
        steps = clock.steps(blocks.frame(block))
        gaps |= {int(blocks.starts[block] + row + 1): steps[row] for row in np.flatnonzero(steps > longest)}
    count, span = blocks.length - 1 - len(gaps), float(spans.sum() - sum(gaps.values()))
    if abs(span / (count * step) - 1) > _SAME_RATE:
        raise uneven
    whole = round(count / span)
    return float(whole) if abs(whole * span - count) < 0.5 * (1 + len(gaps)) ** 0.5 else count / span, gaps
