"""The beats' marks above ECG paper: class letters and RR intervals, or ticks where those have no room."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from qrsapp.core.annotations.scheme import Scheme
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.ecg.rhythm.beats import covered
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.state import State
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.theme import Colours
from qrsapp.gui.common.widgets import CENTRE
from qrsapp.gui.viewer.paper import Paper

LETTERS_FROM = 8.0  # mm/s
LETTER_ROW = 20  # pixels high; the RR intervals have the rest of the header
_LETTER_WIDTH, _SMALLEST_LETTER = 19, 0.55
_NEIGHBOURS = 20  # beyond the paper, among which the other end of an interval is looked for


def normal_code(scheme: Scheme) -> int:
    """The class that is not drawn attention to."""
    return int(scheme.codes(np.array(["N"]))[0])


def marked_columns(paper: Paper, samples: Ints, fs: float, chosen: Mask) -> Floats:
    """The x of each column of pixels that holds a chosen one of some rising samples."""
    xs = np.arange(np.ceil(paper.left), paper.box.right())
    times = paper.start + (np.append(xs, paper.box.right()) - paper.left) / paper.per_second
    before = samples.searchsorted((times * fs).astype(samples.dtype))
    found: Floats = xs[np.diff(np.flatnonzero(chosen).searchsorted(before)) > 0]
    return found


def rr_intervals(paper: Paper, samples: Ints, symbols: np.ndarray, fs: float, breaks: Ints) -> Ints:
    """The two samples of each RR interval that shows on a paper, a row each.

    An artefact is no beat, and no interval runs through `breaks`, the spans in which beats may be hidden.
    """
    shown = paper.among(samples, fs)
    near = slice(max(shown.start - _NEIGHBOURS, 0), shown.stop + _NEIGHBOURS)
    beats, (start, stop) = samples[near][symbols[near] != ARTEFACT], paper.window(fs)
    kept = (beats[1:] > start) & (beats[:-1] < stop) & (covered(breaks, beats) == 0)
    intervals: Ints = np.column_stack([beats[:-1], beats[1:]])[kept]
    return intervals


def paint_beats(
    painter: QPainter,
    paper: Paper,
    state: State,
    labels: Labels,
    position: int,
    breaks: Ints,
    colours: Colours,
) -> None:
    """The marks of a record's beats. `breaks` are as for `rr_intervals`."""
    span, fs = state.span_at(position), state.records[position].fs
    samples = state.samples[span]
    shown = paper.among(samples, fs)
    rows = slice(span.start + shown.start, span.start + shown.stop)
    if paper.speed < LETTERS_FROM:
        _paint_ticks(painter, paper, samples[shown], fs, labels, rows, colours)
        return
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    xs = paper.xs(samples[shown] / fs)
    gaps = np.diff(xs, prepend=-np.inf, append=np.inf)
    sizes = np.clip(np.minimum(gaps[:-1], gaps[1:]) / _LETTER_WIDTH, _SMALLEST_LETTER, 1)
    for row, x, size in zip(range(rows.start, rows.stop), xs.tolist(), sizes.tolist(), strict=True):
        painter.save()
        painter.translate(x, paper.header.top() + LETTER_ROW / 2 + 0.5)
        painter.scale(size, size)
        _paint_letter(painter, state, labels, row, colours)
        painter.restore()
    paint_intervals(
        painter, paper, rr_intervals(paper, samples, labels.symbol[span], fs, breaks) / fs, colours
    )
    painter.restore()


def _paint_letter(painter: QPainter, state: State, labels: Labels, row: int, colours: Colours) -> None:
    """At the origin. An artefact is a cross, and a beat that was not measurable has dots under it."""
    if labels.symbol[row] == ARTEFACT:
        painter.setPen(pen(colours.warning, 1.8))
        painter.drawLines([QLineF(-4, -4, 4, 4), QLineF(-4, 4, 4, -4)])
        return
    drawing.case_chip(painter, QPointF(), labels, row, colours)
    if not state.cases.measurable[row]:
        painter.setPen(pen(colours.muted, 1.4))
        painter.drawPoints([QPointF(x, 11.5) for x in (-3.5, 0, 3.5)])


def paint_intervals(painter: QPainter, paper: Paper, intervals: Floats, colours: Colours) -> None:
    """RR intervals in ms, on a line of their own. Only where the figures would touch is one left out."""
    painter.setFont(theme.font(10))
    painter.setPen(QColor(colours.muted))
    header, digit, free = paper.header, painter.fontMetrics().horizontalAdvance("0"), -np.inf
    for first, second in intervals.tolist():
        text, left, right = f"{1000 * (second - first):.0f}", paper.x(first), paper.x(second)
        width, whole = digit * len(text), right - left
        size = min(max((whole - 4) / width, 0.72), 1)
        left, right = max(left, header.left()), min(right, header.right())
        middle, half = (left + right) / 2, width * size / 2
        if middle - half > free and right - left >= min(2 * half, whole) - 1e-6:
            free = middle + half + 2
            painter.save()
            painter.translate(middle, (header.top() + LETTER_ROW + header.bottom()) / 2 - 0.5)
            painter.scale(size, 1)
            painter.drawText(QRectF(-width, -7, 2 * width, 14), CENTRE, text)
            painter.restore()


def _paint_ticks(
    painter: QPainter, paper: Paper, samples: Ints, fs: float, labels: Labels, rows: slice, colours: Colours
) -> None:
    """A row for each class on the paper. Normal beats are left out once they would make a solid bar."""
    codes, header, normal = labels.shown[rows], paper.header, normal_code(labels.scheme)
    found = [
        (code, xs)
        for code in range(len(labels.classes))
        if (code != normal or len(samples) < header.width() / 3)
        and (chosen := codes == code).any()
        and len(xs := marked_columns(paper, samples, fs, chosen))
    ]
    edges = np.linspace(header.top() + 1, header.bottom() - 1, max(len(found), 3) + 1).round()[::-1].tolist()
    for (code, xs), (bottom, top) in zip(found, pairwise(edges), strict=False):
        colour = colours.of(labels.scheme, code)
        name = QRectF(header.left() - 24, (top + bottom) / 2 - 6, 20, 12)
        drawing.text(
            painter, name, labels.classes[code], colour, CENTRE, max(min(int(bottom - top) + 1, 9), 6)
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRects([QRectF(x, top + 1, 1, bottom - top - 1) for x in xs.tolist()])
