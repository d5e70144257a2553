"""The ECG strips of a record's report, at 25 mm/s and, where the leads fit, 10 mm/mV."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.rhythm.findings import Finding
from qrsapp.core.records.envelope import thinned
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.pdf import PIXELS_PER_MM
from qrsapp.gui.common.theme import LIGHT
from qrsapp.gui.common.widgets import RIGHT
from qrsapp.gui.reports import wording
from qrsapp.gui.reports.page import SHEET, Pages, write
from qrsapp.gui.reports.subject import Subject
from qrsapp.gui.viewer import paper as papers
from qrsapp.gui.viewer.bands import Bands
from qrsapp.gui.viewer.leads import stacked
from qrsapp.gui.viewer.sheet import Sheet

_STRIP_S = papers.Paper(SHEET, PIXELS_PER_MM, 0).seconds
WHOLE_RECORD_S = 2 * _STRIP_S  # a record up to this long is printed whole
_BEFORE_S = 2.0  # shown before the onset of a finding that is longer than a strip
_CONTEXT_S = 60.0
_LOWEST_MM, _TALLEST_MM = 30, 55  # so that three strips fit on a page
_CAPTION, _MARK, _CONTEXT, _GAP = 18, 6, 34, 12  # heights
_KEY = (
    "Above each strip are the beats’ classes and RR intervals in ms. A bare letter is from the file and a "
    "filled one confirmed; a ringed one is qrsapp’s and unreviewed."
)


def add_strips(pages: Pages, subject: Subject, chosen: Sequence[Finding]) -> None:
    """A strip for each chosen finding. A short record is printed whole before them."""
    record = subject.record
    starts = np.arange(0, record.seconds, _STRIP_S).tolist() if record.seconds <= WHOLE_RECORD_S else []
    if not starts and not chosen:
        return
    bands = Bands(subject.rhythm.findings, record.fs)
    strips = [_Strip(subject, bands, start, None) for start in starts]
    strips += [_Strip(subject, bands, _start(subject, finding), finding) for finding in chosen]
    pages.heading("Strips", keep=strips[0].height + 50)
    context = f" The bar marks the finding, and the trace below gives the {_CONTEXT_S:.0f} s around it."
    pages.note(f"The scale under each strip is true when printed at 100 %. {_KEY}{context * (not starts)}")
    for strip in strips:
        pages.block(_GAP, keep=strip.height)
        pages.block(strip.height, strip.paint)


def _start(subject: Subject, finding: Finding) -> float:
    """A finding is in the middle of its strip if it fits, and otherwise begins near the strip's start."""
    record = subject.record
    before = (_STRIP_S - finding.seconds) / 2 if finding.seconds < _STRIP_S - 0.4 else _BEFORE_S
    before = before if finding.episode else max(min(before, (_STRIP_S - finding.seconds) / 2), 0.2)
    return max(min(finding.start / record.fs - before, record.seconds - _STRIP_S), 0)


def _reach(values: Floats) -> Floats:
    """(lead, 2): the mV that each lead of a trace reaches above and below its baseline."""
    known = (lead[np.isfinite(lead)] if np.isfinite(lead).any() else np.zeros(1) for lead in values)
    return np.maximum([(each.max() - np.median(each), np.median(each) - each.min()) for each in known], 0.3)


class _Strip:
    def __init__(self, subject: Subject, bands: Bands, start: float, finding: Finding | None) -> None:
        self._subject, self._start, self._finding = subject, start, finding
        record = subject.record
        self._leads = list(range(min(len(record.leads), 2)))
        window = papers.Paper(SHEET, PIXELS_PER_MM, start).window(record.fs)
        self._trace = thinned(subject.recording, *window, self._leads, 4_000)
        state, rows = subject.state, stacked(self._leads)
        self._sheet = Sheet(state, state.labels, subject.position, bands, rows)
        millimetres = np.clip(5 * np.ceil(2 * _reach(self._trace[1]).sum() + 1.5), _LOWEST_MM, _TALLEST_MM)
        self._paper_height = papers.HEADER + papers.FOOTER + float(millimetres) * PIXELS_PER_MM
        self._with_context = finding is not None and record.seconds > WHOLE_RECORD_S
        self.height = self._paper_height + (_CAPTION + _MARK) * bool(finding) + _CONTEXT * self._with_context

    def paint(self, painter: QPainter, box: QRectF) -> None:
        subject, finding = self._subject, self._finding
        top = box.top() + _CAPTION * bool(finding)
        paper = papers.Paper(
            QRectF(box.left(), top, box.width(), self._paper_height), PIXELS_PER_MM, self._start
        )
        self._sheet.paint(painter, paper, self._trace, LIGHT, hairline=0.45)
        if finding is None:
            return
        caption = QRectF(box.left(), box.top(), box.width(), _CAPTION)
        write(painter, caption, f"{finding.title} · {wording.details(subject.rhythm, finding)}", bold=True)
        if not finding.reviewed:
            write(painter, caption, "unreviewed", 10, LIGHT.warning, RIGHT)
        self._mark(painter, paper, finding, paper.box.bottom() + 1)
        if self._with_context:
            self._paint_context(painter, box.adjusted(0, box.height() - _CONTEXT, 0, 0), finding)

    def _mark(self, painter: QPainter, paper: papers.Paper, finding: Finding, top: float) -> None:
        fs = self._subject.record.fs
        left, right = (
            max(paper.x(finding.start / fs), paper.left),
            min(paper.x(finding.stop / fs), SHEET.right()),
        )
        painter.fillRect(QRectF(left, top, max(right - left, 1.5), 2), QColor(LIGHT.accent))

    def _paint_context(self, painter: QPainter, box: QRectF, finding: Finding) -> None:
        record = self._subject.record
        seconds = min(_CONTEXT_S, record.seconds)
        before = np.clip((seconds - finding.seconds) / 2, _BEFORE_S + 4, (seconds - _STRIP_S) / 2 + 4)
        start = max(min(finding.start / record.fs - float(before), record.seconds - seconds), 0)
        paper = papers.Paper(box, PIXELS_PER_MM, start)
        paper = replace(paper, speed=paper.speed * paper.seconds / seconds)
        shown = QRectF(paper.x(self._start), box.top(), _STRIP_S * paper.per_second, box.height() - 3)
        painter.fillRect(shown, theme.faded(LIGHT.grid, 0.35))
        samples, (values,) = thinned(self._subject.recording, *paper.window(record.fs), [0], 1_200)
        write(
            painter, QRectF(box.left(), box.top(), 36, box.height() - 3), f"{seconds:.0f} s", 8, LIGHT.muted
        )
        self._mark(painter, paper, finding, box.bottom() - 2)
        if np.isfinite(values).any():
            low, high = np.nanquantile(values, (0.002, 0.998))
            heights = np.clip((values - low) / max(high - low, 0.5), 0, 1).astype(np.float64)
            painter.setPen(pen(LIGHT.text, 0.4))
            x = paper.left + (samples / record.fs - start) * paper.per_second
            drawing.polyline(painter, x, shown.bottom() - 1 - heights * (shown.height() - 2))
