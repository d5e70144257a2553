"""A window onto a record's ECG paper, which scrolls and zooms."""

from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPolygonF, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.display_filters import Filters, filtered
from qrsapp.core.errors import InputError
from qrsapp.core.records import Recording
from qrsapp.core.records.envelope import Envelope, build_envelope, thinned
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.viewer.bands import paint_chosen
from qrsapp.gui.viewer.beats import LETTER_ROW, LETTERS_FROM, marked_columns
from qrsapp.gui.viewer.feed import RhythmFeed
from qrsapp.gui.viewer.leads import Rows, leads_in
from qrsapp.gui.viewer.paper import Paper, paint_grid
from qrsapp.gui.viewer.sheet import Sheet

_FASTEST = 200.0  # mm/s
_MOST_READ = 120_000  # samples of a lead for one frame; wider windows come from the envelope


def pixels_per_mm(widget: QWidget) -> float:
    """True to size, unless the screen reports a size that no screen has."""
    dots = widget.physicalDpiX()
    return (dots if 70 <= dots <= 200 else 96) / 25.4


class PaperView(QWidget):
    """The wheel scrolls, and with Ctrl zooms."""

    moved = Signal()

    def __init__(self, feed: RhythmFeed) -> None:
        super().__init__()
        self.feed, self.workspace = feed, feed.workspace
        self.start, self.speed = 0.0, 25.0
        self.gain: float | None = None  # None: the highest at which the leads fit
        self.rows: Rows = ((0,),)
        self.filters = Filters()
        self.chosen: float | None = None  # the time that was last gone to, if that was not a beat's
        self._drawn_gain = 10.0
        self._envelope: tuple[Recording, Envelope | None] | None = None
        self.setMinimumHeight(130)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        feed.changed.connect(self.update)

    @property
    def paper(self) -> Paper:
        """The paper on show."""
        gain = self.gain or self._drawn_gain
        return Paper(QRectF(self.rect()), pixels_per_mm(self), self.start, self.speed, gain, with_lane=True)

    def sheet(self, filters: Filters) -> Sheet:
        """What is on show, for a signal read through some filters."""
        each = self.workspace
        return Sheet(
            each.state,
            each.labels,
            each.position,
            self.feed.bands,
            self.rows,
            each.reach,
            self.gain,
            filters,
            each.episode,
        )

    def scroll_to(self, start: float) -> None:
        """Begin the paper at a time, or as near to it as the record allows."""
        record = self.workspace.record
        last = record.seconds - self.paper.seconds if record and record.has_signal else 0
        self.start = max(min(start, last), 0.0)
        self.update()
        self.moved.emit()

    def centre_on(self, seconds: float) -> None:
        """Put a time in the middle."""
        self.scroll_to(seconds - self.paper.seconds / 2)

    def set_speed(self, speed: float, about: float | None = None) -> None:
        """Change the paper's speed, keeping the time at x = `about`, or else `here`, in place."""
        paper, record = self.paper, self.workspace.record
        if record is None or not record.has_signal:
            return
        about = paper.x(self.here()) if about is None else about
        whole = self.speed * paper.seconds / record.seconds
        self.speed = min(max(speed, min(whole, 5.0)), _FASTEST)
        self.scroll_to(paper.time(about) - (about - paper.left) / self.paper.per_second)

    def here(self) -> float:
        """The time that was gone to, or the current beat's, if it is in view; and otherwise the middle."""
        workspace, paper, record = self.workspace, self.paper, self.workspace.record
        if record is None or not record.has_signal:
            return 0.0
        beat = (
            float(workspace.state.samples[workspace.current] / record.fs) if workspace.current >= 0 else None
        )
        seen = (time for time in (self.chosen, beat) if time is not None and paper.holds(time))
        return next(seen, (self.start + min(self.start + paper.seconds, record.seconds)) / 2)

    def sample_at(self, x: float) -> int:
        """The record's sample nearest to an x."""
        record = self.workspace.record
        return min(max(round(self.paper.time(x) * record.fs), 0), record.length - 1) if record else 0

    def beat_near(self, x: float, reach: float) -> int:
        """The row of the nearest beat in view within `reach` pixels, or -1."""
        workspace, paper, record = self.workspace, self.paper, self.workspace.record
        if record is None or not record.has_signal:
            return -1
        samples = workspace.state.samples[workspace.span]
        shown = paper.among(samples, record.fs)
        apart = np.abs(paper.xs(samples[shown] / record.fs) - x)
        return int(workspace.span.start + shown.start + apart.argmin()) if (apart <= reach).any() else -1

    def paint_paper(self, painter: QPainter) -> None:
        """Paint the sheet, with the selection, the current beat and the current episode."""
        paper, colours, record = self.paper, theme.colours(), self.workspace.record
        painter.fillRect(paper.box, QColor(colours.surface))
        if record is None or not record.has_signal:
            paint_grid(painter, paper, colours)
            return
        start, stop = paper.window(record.fs)
        direct = stop - start <= _MOST_READ
        try:
            trace = self._read(start, stop) if direct else self._outline(start, stop)
            message = "" if trace else "Reading the recording…"
        except InputError as error:
            trace, message = None, str(error)
        self._paint_selection(painter, paper, record.fs)
        caution = "" if direct or not self.filters.names else "Not filtered at this scale"
        sheet = self.sheet(self.filters if direct else Filters())
        paper = sheet.paint(painter, paper, trace, colours, caution=caution)
        self._drawn_gain = paper.gain
        drawing.text(painter, paper.grid, message, colours.muted, size=12)
        self._paint_current(painter, paper, record.fs)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Stay within the record."""
        self.scroll_to(self.start)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scroll, or zoom about the pointer."""
        notches = (event.angleDelta().y() or event.angleDelta().x()) / 120
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.set_speed(self.speed * 2 ** (notches / 2), event.position().x())
        else:
            self.scroll_to(self.start - notches * self.paper.seconds / 10)

    def _read(self, start: int, stop: int) -> tuple[Floats, Floats] | None:
        recording = self.workspace.recording
        if recording is None:
            return None
        return thinned(filtered(recording, self.filters), start, stop, leads_in(self.rows), self._columns())

    def _outline(self, start: int, stop: int) -> tuple[Floats, Floats] | None:
        recording = self.workspace.recording
        if recording is None:
            return None
        if self._envelope is None or self._envelope[0] is not recording:
            self._envelope = recording, None
            work = partial(build_envelope, recording)
            self.workspace.jobs.view(self, work, partial(self._keep_envelope, recording))
        envelope = self._envelope[1]
        return envelope.trace(start, stop, leads_in(self.rows), self._columns()) if envelope else None

    def _columns(self) -> int:
        return round(self.width() * self.devicePixelRatioF())

    def _keep_envelope(self, recording: Recording, envelope: Envelope) -> None:
        self._envelope = recording, envelope
        self.update()

    def _paint_selection(self, painter: QPainter, paper: Paper, fs: float) -> None:
        """The selected beats, and a diamond for those of the learning set."""
        workspace, colours, top = self.workspace, theme.colours(), paper.header.top()
        span = workspace.span
        samples = workspace.state.samples[span]
        if len(workspace.selection):
            half = min(max(0.12 * paper.per_second, 0.5), 12)
            for x in marked_columns(paper, samples, fs, workspace.selected[span]).tolist():
                painter.fillRect(
                    QRectF(x - half, top, 2 * half, LETTER_ROW + 1), theme.faded(colours.accent, 0.22)
                )
        if paper.speed >= 2 * LETTERS_FROM and not workspace.sight.review:
            shown = paper.among(samples, fs)
            recruited = np.isin(span.start + np.arange(shown.start, shown.stop), workspace.recruited)
            for x in paper.xs(samples[shown][recruited] / fs).tolist():
                drawing.text(painter, QRectF(x + 8, top, 12, 12), "◆", colours.accent, size=10)

    def _paint_current(self, painter: QPainter, paper: Paper, fs: float) -> None:
        """The current episode, the current beat's QRS, and the time that was gone to."""
        workspace, colours, grid = self.workspace, theme.colours(), paper.grid
        if episode := workspace.episode:
            paint_chosen(painter, paper, episode.start / fs, episode.stop / fs, colours)
        if self.chosen is not None and paper.holds(self.chosen):
            x, foot = paper.x(self.chosen), grid.bottom()
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent))
            painter.drawPolygon(QPolygonF([QPointF(x - 5, foot), QPointF(x + 5, foot), QPointF(x, foot - 8)]))
        row = workspace.current
        if row < 0 or not paper.holds(time := float(workspace.state.samples[row] / fs)):
            return
        x, half = paper.x(time), 5 if paper.speed >= LETTERS_FROM else 1
        painter.fillRect(QRectF(x - half, grid.top() - 3, 2 * half, 3), QColor(colours.accent))
        ends = (
            workspace.state.cases.column(key, np.array([row]))[0] for key in ("qrs_onset_ms", "qrs_end_ms")
        )
        left, right = (x + float(np.nan_to_num(ms)) / 1000 * paper.per_second for ms in ends)
        painter.fillRect(
            QRectF(left, grid.top(), right - left, grid.height()), theme.faded(colours.accent, 0.1)
        )
        painter.setPen(pen(theme.faded(colours.accent, 0.45)))
        painter.drawLines([QLineF(each, grid.top(), each, grid.bottom()) for each in (left, right)])
