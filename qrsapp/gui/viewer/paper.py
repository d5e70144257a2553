"""ECG paper: the grid, the leads and the beats' marks, at true proportions. On screen and in reports."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.clock import elapsed
from qrsapp.core.project.record import Record
from qrsapp.core.project.state import State
from qrsapp.gui.common import drawing
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.theme import Colours
from qrsapp.gui.common.widgets import LEFT

HEADER = 22  # pixels above the grid, for class letters and RR intervals
LEAD_IN_MM = 10  # paper before the signal, for the calibration pulse
_PULSE_MM, _PULSE_MV = np.array([[1, 2.5, 2.5, 7.5, 7.5, 9], [0, 0, 1, 1, 0, 0]])
_LETTER_ROOM, _RR_ROOM = 17, 42  # pixels between beats
_TIME_STEPS_S = (0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400, 172800)


@dataclass(frozen=True)
class Paper:
    """A stretch of paper in `box`, whose signal begins at `start` seconds."""

    box: QRectF
    pixels_per_mm: float
    start: float
    speed: float = 25.0  # mm/s
    gain: float = 10.0  # mm/mV

    @property
    def grid(self) -> QRectF:
        return self.box.adjusted(0, HEADER, 0, 0)

    @property
    def left(self) -> float:
        return self.box.left() + LEAD_IN_MM * self.pixels_per_mm

    @property
    def per_second(self) -> float:
        return self.speed * self.pixels_per_mm

    @property
    def per_mv(self) -> float:
        return self.gain * self.pixels_per_mm

    @property
    def seconds(self) -> float:
        return max(self.box.right() - self.left, 1) / self.per_second

    def x(self, seconds: float) -> float:
        return self.left + (seconds - self.start) * self.per_second

    def time(self, x: float) -> float:
        return self.start + (x - self.left) / self.per_second

    def window(self, fs: float) -> tuple[int, int]:
        """The samples on this paper."""
        return int(self.start * fs), int((self.start + self.seconds) * fs) + 2

    def beats(self, state: State, position: int) -> tuple[Ints, Floats]:
        """The rows of a record's beats on this paper, and their x."""
        span, fs = state.span_at(position), state.records[position].fs
        rows = span.start + np.arange(*np.searchsorted(state.samples[span], self.window(fs)))
        return rows, self.left + (state.samples[rows] / fs - self.start) * self.per_second


def paint_grid(painter: QPainter, paper: Paper, colours: Colours, hairline: float = 1.0) -> None:
    """1 mm and 5 mm squares that move with the signal, and the time at round intervals."""
    grid, mm = paper.grid, paper.pixels_per_mm
    painter.fillRect(grid, QColor(colours.paper))
    offset = paper.start * paper.speed - LEAD_IN_MM
    across = np.arange(np.ceil(offset), offset + grid.width() / mm)
    down = np.arange(0, grid.height() / mm)
    for every, colour in ((1, colours.fine_grid), (5, colours.grid)):
        xs = grid.left() + (across[across % every == 0] - offset) * mm
        ys = grid.top() + down[down % every == 0] * mm
        painter.setPen(pen(colour, hairline))
        painter.drawLines([QLineF(x, grid.top(), x, grid.bottom()) for x in xs.tolist()])
        painter.drawLines([QLineF(grid.left(), y, grid.right(), y) for y in ys.tolist()])
    step = next((step for step in _TIME_STEPS_S if step * paper.per_second > 150), _TIME_STEPS_S[-1])
    for time in (
        step * np.arange(np.ceil(paper.start / step), (paper.start + paper.seconds) / step)
    ).tolist():
        box = QRectF(paper.x(time) + 3, grid.bottom() - 15, 70, 14)
        if box.left() + 40 < grid.right():
            drawing.text(painter, box, elapsed(time, int(step < 1)), colours.muted, LEFT, 10)


def paint_leads(
    painter: QPainter,
    paper: Paper,
    record: Record,
    leads: list[int],
    reach: Floats,
    trace: tuple[Floats, Floats],
    colours: Colours,
) -> None:
    """The leads stacked, each with the room that it usually needs, and a 1 mV pulse if it is calibrated."""
    samples, values = trace
    grid, mm = paper.grid, paper.pixels_per_mm
    x = paper.left + (samples / record.fs - paper.start) * paper.per_second
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, paper.speed > 5)
    bases = _baselines(paper, reach[leads])
    crowded = (np.diff(bases) < paper.per_mv + 12).any()  # then one pulse stands for all
    for lead, signal, base in zip(leads, values, bases.tolist(), strict=True):
        painter.setClipRect(paper.box)
        foot = min(max(base, paper.box.top() + paper.per_mv + 3), grid.bottom() - 16)
        pulsed = record.calibrated and (lead == leads[0] or not crowded)
        name = QRectF(grid.left() + 3, foot + 1 if pulsed else base - 8, 90, 14)
        drawing.text(painter, name, record.leads[lead], colours.text, LEFT)
        if pulsed:
            drawing.trace(
                painter, grid.left() + _PULSE_MM * mm, foot - _PULSE_MV * paper.per_mv, colours.text
            )
        painter.setClipRect(paper.box.adjusted(LEAD_IN_MM * mm, HEADER - 4, 0, 0))
        known = signal[np.isfinite(signal)]
        y = base - (signal.astype(np.float64) - (np.median(known) if len(known) else 0)) * paper.per_mv
        drawing.trace(painter, x, np.clip(y, grid.top() - 2000, grid.bottom() + 2000), colours.text)
    painter.restore()


def _baselines(paper: Paper, reach: Floats) -> Floats:
    """Spare room is shared out. Where there is too little, the leads overlap rather than leave the paper."""
    above, below = (reach * paper.per_mv).T
    packed = np.cumsum(above + below) - below
    spare = paper.grid.height() - packed[-1] - below[-1]
    numbers = np.arange(len(packed))
    if spare >= 0 or len(packed) == 1:
        spread: Floats = packed + spare * (numbers + 0.5) / len(packed)
        return paper.grid.top() + spread
    ends = np.array([above[0], below[-1]])
    first, last = (ends * min(1, 0.78 * paper.grid.height() / ends.sum())).tolist()
    share = (packed - packed[0]) / (packed[-1] - packed[0])
    squeezed: Floats = paper.grid.top() + first + share * (paper.grid.height() - first - last)
    return squeezed


def paint_beats(painter: QPainter, paper: Paper, state: State, position: int, colours: Colours) -> None:
    """Class letters with the RR interval in ms between them. Beats too close for letters are ticks."""
    rows, xs = paper.beats(state, position)
    top = paper.box.top()
    if len(rows) > 1 and np.ptp(xs) / len(rows) < _LETTER_ROOM:
        for code in range(-1, len(state.labels.classes)):
            painter.setPen(pen(colours.of(state.labels.scheme, code)))
            upper = top + (13 if code <= 0 else 3)
            columns = np.flatnonzero(
                np.bincount(np.maximum(xs[state.labels.shown[rows] == code], 0).astype(int))
            )
            painter.drawLines([QLineF(x, upper, x, top + HEADER - 2) for x in columns.tolist()])
        return
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for row, x in zip(rows.tolist(), xs.tolist(), strict=True):
        drawing.case_chip(painter, QPointF(x, top + HEADER / 2), state.labels, row, colours)
        if not state.cases.measurable[row]:
            painter.setPen(pen(colours.text, 1, Qt.PenStyle.SolidLine))
            painter.drawLine(QLineF(x - 8, top + HEADER - 4, x + 8, top + 4))
    for left, right in pairwise(xs[state.labels.symbol[rows] != ARTEFACT].tolist()):
        if right - left > _RR_ROOM:
            rr = f"{1000 * (right - left) / paper.per_second:.0f}"
            drawing.text(painter, QRectF(left, top, right - left, HEADER), rr, colours.muted, size=10)
    painter.restore()
