"""The trends of a record's report: heart rate, ectopic beats and episodes against one time axis."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.clock import ROUND_STEPS_S, ticks
from qrsapp.core.ecg.rhythm.beats import spans_of
from qrsapp.core.ecg.rhythm.periods import Periods
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.theme import LIGHT
from qrsapp.gui.common.widgets import CENTRE, RIGHT
from qrsapp.gui.reports.page import Pages, rule, write

_MOST_PERIODS, _MOST_TICKS = 300, 13
_SHORTEST_PERIOD_S = 5
_NAMES = 92  # pixels left of the plots
_RATE, _BARS, _BAND, _AXIS = 104, 26, 12, 18  # heights
_VENTRICULAR, _SUPRAVENTRICULAR, _PACED = LIGHT.series[1], LIGHT.series[2], LIGHT.series[6]
_BANDS = (
    ("VF", ("VF",), "#b3261e"),
    ("Pause", ("pause",), LIGHT.text),
    ("VT", ("VT",), _VENTRICULAR),
    ("AF or flutter", ("AF", "flutter"), LIGHT.series[3]),
    ("SVT", ("SVT",), _SUPRAVENTRICULAR),
    ("Paced", ("paced",), _PACED),
    ("Not analysable", ("noise", "lost", "unannotated"), LIGHT.faint),
)


def add_trends(pages: Pages, rhythm: Rhythm) -> None:
    """A row is left out if the record has nothing to show in it."""
    seconds = rhythm.summary.seconds
    step = next(each for each in ROUND_STEPS_S if each >= max(seconds / _MOST_PERIODS, _SHORTEST_PERIOD_S))
    periods = rhythm.periods(step)
    bars = [("V", periods.ventricular, _VENTRICULAR), ("S", periods.supraventricular, _SUPRAVENTRICULAR)]
    bars = [each for each in bars if each[1].any()]
    bands = [(name, spans_of(rhythm.episodes, *kinds), colour) for name, kinds, colour in _BANDS]
    bands = [each for each in bands if len(each[1])]
    height = _RATE + (_BARS + 6) * len(bars) + _BAND * len(bands) + _AXIS + 12

    def paint(painter: QPainter, box: QRectF) -> None:
        plot = box.adjusted(_NAMES, 6, 0, -_AXIS)
        _paint_axis(painter, plot, rhythm)
        row = QRectF(plot.left(), plot.top(), plot.width(), _RATE)
        x = plot.left() + plot.width() * periods.edges_s / seconds
        _paint_rate(painter, row, x, periods)
        for name, counts, colour in bars:
            row = QRectF(row.left(), row.bottom() + 6, row.width(), _BARS)
            _paint_bars(painter, row, x, counts, f"{name} beats", colour)
        row.translate(0, 6)
        for name, spans, colour in bands:
            row = QRectF(row.left(), row.bottom(), row.width(), _BAND)
            _paint_band(painter, row, spans / rhythm.beats.length, name, colour)

    pages.heading("Trends", keep=height + 20)
    pages.block(height, paint)
    each = f"{step:.0f} s" if step < 60 else f"{step / 60:.0f} min"
    axis = "Time is elapsed time." if rhythm.start_s is None else "Time is the time of day."
    pages.note(f"For each {each}: the mean rate, its range, and the number of ectopic beats. {axis}")


def _name(painter: QPainter, row: QRectF, text: str) -> None:
    write(painter, QRectF(row.left() - _NAMES, row.top(), _NAMES, row.height()), text, 9)


def _scale(painter: QPainter, row: QRectF, y: float, value: float) -> None:
    write(painter, QRectF(row.left() - 36, y - 6, 32, 12), f"{value:,.0f}", 8, LIGHT.muted, RIGHT)


def _paint_axis(painter: QPainter, plot: QRectF, rhythm: Rhythm) -> None:
    seconds = rhythm.summary.seconds
    for time, text in ticks(0, seconds, rhythm.start_s, seconds / _MOST_TICKS):
        x = plot.left() + plot.width() * time / seconds
        painter.setPen(pen(LIGHT.line, 0.5))
        painter.drawLine(QLineF(x, plot.top(), x, plot.bottom() + 3))
        label = QRectF(min(x - 25, plot.right() - 38), plot.bottom() + 3, 50, 13)
        write(painter, label, text, 8, LIGHT.muted, CENTRE)


def _paint_rate(painter: QPainter, row: QRectF, x: Floats, periods: Periods) -> None:
    top = 50 * np.ceil(np.fmax.reduce(periods.fastest_bpm, initial=101) / 50)
    _name(painter, row, "Heart rate\nbpm")

    def y(bpm: Floats) -> Floats:
        heights: Floats = row.bottom() - row.height() * np.minimum(bpm / top, 1)
        return heights

    levels = np.arange(0, top + 1, 50 * np.ceil(top / 300))
    for level, height in zip(levels.tolist(), y(levels).tolist(), strict=True):
        painter.setPen(pen(LIGHT.line if level else LIGHT.faint, 0.5))
        painter.drawLine(QLineF(row.left(), height, row.right(), height))
        if level:
            _scale(painter, row, height, level)
    ranges = np.column_stack([x[:-1], y(periods.fastest_bpm), x[1:], y(periods.slowest_bpm)])
    for left, upper, right, lower in ranges[np.isfinite(periods.fastest_bpm)].tolist():
        painter.fillRect(QRectF(QPointF(left - 0.1, upper), QPointF(right + 0.1, lower)), QColor("#bcd9ea"))
    painter.setPen(pen(LIGHT.series[0], 0.9))
    drawing.polyline(painter, (x[:-1] + x[1:]) / 2, y(periods.mean_bpm))


def _paint_bars(painter: QPainter, row: QRectF, x: Floats, counts: Ints, name: str, colour: str) -> None:
    _name(painter, row, name)
    _scale(painter, row, row.top() + 4, counts.max())
    rule(painter, row, LIGHT.faint)
    for at in np.flatnonzero(counts).tolist():
        height = max(row.height() * counts[at] / counts.max(), 1)
        painter.fillRect(
            QRectF(x[at], row.bottom() - height, 0.8 * (x[at + 1] - x[at]), height), QColor(colour)
        )


def _paint_band(painter: QPainter, row: QRectF, shares: Floats, name: str, colour: str) -> None:
    _name(painter, row, name)
    band = row.adjusted(0, 2, 0, -2)
    painter.fillRect(band, theme.faded(LIGHT.line, 0.4))
    for left, right in (band.left() + band.width() * shares).tolist():
        painter.fillRect(QRectF(left, band.top(), max(right - left, 0.8), band.height()), QColor(colour))
