"""The leads on ECG paper: which stand where, the gain at which they all fit, and their traces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter

from qrsapp.core.arrays import Floats
from qrsapp.core.project.contents.record import Record
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.theme import Colours
from qrsapp.gui.common.widgets import LEFT
from qrsapp.gui.viewer.paper import OUTLINE_BELOW, Paper

Rows = tuple[tuple[int, ...], ...]  # the leads of each row; several share its time, one after another
FITTED_GAINS = (10, 5, 2.5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.01)  # mm/mV
_SPELLINGS = {name.casefold(): name for name in "I II III aVR aVL aVF V1 V2 V3 V4 V5 V6".split()}
_TWELVE = list(_SPELLINGS)
_PULSE_MM, _PULSE_MV = np.array([[1, 2.5, 2.5, 7.5, 7.5, 9], [0, 0, 1, 1, 0, 0]])
_CLEARANCE = 2  # pixels between leads, and at the paper's edges
_NAME = 13  # pixels high


def usual_order(leads: Sequence[str]) -> list[int]:
    """The leads as a 12-lead sheet has them, or for a Holter's few, as they are."""
    rank = {name: place for place, name in enumerate(_TWELVE if len(leads) > 3 else ())}
    return sorted(range(len(leads)), key=lambda number: rank.get(leads[number].casefold(), len(rank)))


def stacked(leads: Iterable[int]) -> Rows:
    """A row for each lead."""
    return tuple((lead,) for lead in leads)


def three_by_four(leads: Sequence[str]) -> Rows:
    """The standard sheet, with lead II as its rhythm strip. Empty if one of the twelve is missing."""
    names = [name.casefold() for name in leads]
    if not set(_TWELVE) <= set(names):
        return ()
    return (*(tuple(map(names.index, _TWELVE[row::3])) for row in range(3)), (names.index("ii"),))


def leads_in(rows: Rows) -> list[int]:
    """The leads that are to be read for some rows."""
    return sorted({lead for row in rows for lead in row})


@dataclass(frozen=True, eq=False)
class Traces:
    """Leads placed on a paper, whose gain is the one that they are drawn at."""

    paper: Paper
    rows: Rows
    x: Floats
    y: Floats  # (row, point); NaN in gaps, and where one lead gives way to the next
    bases: Floats  # the y of each row's baseline
    borders: Floats  # the y between the rows, and above and below them all; no trace is drawn across one
    columns: Floats  # the x at which each lead of a shared row begins
    cut: bool  # whether a trace runs over a border


def place(
    paper: Paper,
    record: Record,
    rows: Rows,
    trace: tuple[Floats, Floats],
    usual: Floats | None = None,
    fit: bool = True,
) -> Traces:
    """Lay out a `trace` of the `leads_in` some rows. With `fit`, lower the gain until none is cut.

    Given each lead's `usual_reach`, the gain and baselines stay still for as long as the signal allows.
    """
    x, signals = paper.xs(trace[0] / record.fs), dict(zip(leads_in(rows), trace[1], strict=True))
    count, end = max(map(len, rows)), min(paper.x(record.seconds), paper.box.right())
    columns = np.linspace(paper.left, end, count + 1)[:-1]
    parts = [slice(*pair) for pair in pairwise([0, *x.searchsorted(columns[1:]).tolist(), len(x)])]
    values = np.array([_joined([signals[lead] for lead in row], parts) for row in rows])
    reach = np.stack([_reach(values[:, part]) for part in parts], axis=1)
    steady = reach if usual is None else np.array([usual[list(row * count)[:count]] for row in rows])
    needed, wanted = _gaps(reach), _gaps(steady)
    room = max(paper.grid.height() - _CLEARANCE * len(needed), 1)
    if fit:
        most = room / paper.pixels_per_mm / max(needed.sum(), wanted.sum())
        paper = replace(paper, gain=next((gain for gain in FITTED_GAINS if gain <= most), most))
    cut = bool(needed.sum() * paper.per_mv > room + 1e-6)
    needed, wanted = needed * paper.per_mv, wanted * paper.per_mv
    if cut:
        bases = np.cumsum(wanted * room / wanted.sum())[:-1]
        above, below = steady.max(axis=1).T
        inner = bases[:-1] + np.diff(bases) * below[:-1] / (below[:-1] + above[1:])
    else:
        bases, inner = _baselines(needed, wanted, room), np.empty(0)
    bases = paper.grid.top() + bases + _CLEARANCE * np.arange(1, len(rows) + 1)
    inner = paper.grid.top() + inner + _CLEARANCE * np.arange(1.5, len(inner) + 1)
    borders = np.array([paper.grid.top(), *inner, paper.grid.bottom()])
    return Traces(paper, rows, x, bases[:, None] - values * paper.per_mv, bases, borders, columns, cut)


def paint_leads(painter: QPainter, traces: Traces, record: Record, colours: Colours) -> None:
    """The traces with their names, and calibration pulses if they are in true mV."""
    paper, grid = traces.paper, traces.paper.grid
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _paint_lead_in(painter, traces, record, colours)
    for number, row in enumerate(traces.rows):
        for lead, x in zip(row[1:], traces.columns[1:].tolist(), strict=False):
            _paint_change(painter, traces, number, x, record.leads[lead], colours)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, paper.speed >= OUTLINE_BELOW)
    for number, y in enumerate(traces.y):
        top, bottom = traces.borders[[number, number + 1] if traces.cut else [0, -1]].tolist()
        painter.setClipRect(QRectF(paper.left, top, grid.right() - paper.left, bottom - top))
        y = np.clip(y, top - 500, bottom + 500)
        if paper.speed >= OUTLINE_BELOW:
            drawing.trace(
                painter, traces.x, y, colours.text if paper.speed > 2 * OUTLINE_BELOW else colours.muted
            )
        else:
            painter.setPen(pen(colours.faint if paper.speed > 0.7 else colours.edge, 0))
            drawing.polyline(painter, traces.x, y)
    painter.restore()


def _paint_lead_in(painter: QPainter, traces: Traces, record: Record, colours: Colours) -> None:
    """Each row's name under a 1 mV pulse. Where rows are close, the first one's pulse stands for all."""
    paper, grid, count = traces.paper, traces.paper.grid, len(traces.rows)
    each_pulsed = (np.diff(traces.bases) >= paper.per_mv + _NAME + 2).all()
    free = grid.top() + _CLEARANCE  # below what has been drawn so far
    for number, (row, base) in enumerate(zip(traces.rows, traces.bases.tolist(), strict=True)):
        foot, lowest = max(base, free + paper.per_mv), grid.bottom() - _NAME * (count - number)
        if (
            record.calibrated
            and (each_pulsed or not number)
            and foot <= min(lowest + _NAME / 2, base + 2 * _NAME)
        ):
            x = grid.left() + _PULSE_MM * paper.pixels_per_mm
            drawing.trace(painter, x, foot - _PULSE_MV * paper.per_mv, colours.text)
            free = foot + 1
        top = min(max(free, base - _NAME / 2), lowest)
        box = QRectF(grid.left() + 3, top, paper.left - grid.left() - 4, _NAME)
        _name(painter, box, record.leads[row[0]], colours)
        free = top + _NAME


def _paint_change(painter: QPainter, traces: Traces, row: int, x: float, name: str, colours: Colours) -> None:
    """Where a row changes lead: a bar, and the new name clear of the trace."""
    base, grid = float(traces.bases[row]), traces.paper.grid
    painter.setPen(pen(colours.text, 1))
    painter.drawLine(QLineF(x, base - 7, x, base + 7))
    lefts = x + 3 + 8 * np.arange(8)
    spans = traces.x.searchsorted(np.column_stack([lefts - 2, lefts + 26])).tolist()
    feet = np.array([np.fmin.reduce(traces.y[row, a:b], initial=base - 14) for a, b in spans])
    best = int(feet.argmax())  # the first place where the trace is lowest
    top = max(feet[best] - _NAME - 1, grid.top())
    _name(painter, QRectF(lefts[best], top, 40, _NAME), name, colours)


def _name(painter: QPainter, box: QRectF, name: str, colours: Colours) -> None:
    """Shortened in the middle, since names such as "Channel 2" differ at their end."""
    painter.setFont(theme.font(11))
    name = _SPELLINGS.get(name.casefold(), name)
    short = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, int(box.width()))
    drawing.text(painter, box, short, colours.text, LEFT)


def _joined(signals: list[Floats], parts: list[slice]) -> Floats:
    """One row: each signal's part, about its own median."""
    row = np.empty(len(signals[0]))
    for signal, part in zip(signals, parts if len(signals) > 1 else [slice(0, None)], strict=True):
        known = signal[part][np.isfinite(signal[part])]
        row[part] = signal[part] - (np.median(known) if len(known) else 0)
        row[part][: bool(part.start)] = np.nan
    return row


def _reach(values: Floats) -> Floats:
    """(row, 2): the mV above and below the baseline."""
    return np.column_stack([np.fmax.reduce(side, axis=1, initial=0.1) for side in (values, -values)])


def _gaps(reach: Floats) -> Floats:
    """From a reach (row, column, 2), the mV needed above the first baseline, between each two, and below."""
    above, below = reach[..., 0], reach[..., 1]
    return np.array([above[0].max(), *(below[:-1] + above[1:]).max(axis=1), below[-1].max()])


def _baselines(needed: Floats, wanted: Floats, room: float) -> Floats:
    """Share out the room that the `wanted` gaps leave, then move baselines only as far as is `needed`."""
    count = len(needed) - 1
    bases: Floats = np.cumsum(wanted)[:-1] + (room - wanted.sum()) * (np.arange(count) + 0.5) / count
    least = np.cumsum(needed)[:-1]
    return least + np.maximum.accumulate(np.clip(bases - least, 0, max(room - needed.sum(), 0)))
