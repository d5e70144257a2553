"""The scrolling strip of ECG paper."""

from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.records import Recording
from qrsapp.core.records.envelope import Envelope, build_envelope, peak_near, thinned
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.viewer import paper as papers
from qrsapp.gui.viewer.calipers import Calipers
from qrsapp.gui.viewer.paper import HEADER, Paper

_FASTEST = 200.0  # mm/s
_MOST_READ = 60_000  # samples read for one frame; wider windows come from the envelope
_GRAB = 10  # pixels


class Strip(QWidget):
    """Drag or scroll to move, Ctrl+scroll to zoom. A click chooses a beat; with Ctrl or Shift it selects."""

    moved = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.start, self.speed, self.gain = 0.0, 25.0, 10.0
        self.leads = [0]
        self.measuring = self.marching = self.editing = False
        self.calipers: Calipers | None = None
        self._envelope: tuple[Recording, Envelope | None] | None = None
        self._press: tuple[QPointF, float] | None = None  # where, and the strip's start then
        self._dragged = False
        self._leg, self._carried, self._pointer = 1, -1, 0.0
        self.setMinimumHeight(130)
        self.setAccessibleName("ECG strip")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    @property
    def paper(self) -> Paper:
        """True to size, unless the screen reports a size that no screen has."""
        dots = self.physicalDpiX()
        return Paper(
            QRectF(self.rect()), (dots if 70 <= dots <= 200 else 96) / 25.4, self.start, self.speed, self.gain
        )

    def scroll_to(self, start: float) -> None:
        record = self.workspace.record
        last = record.seconds - self.paper.seconds if record and record.has_signal else 0
        self.start = max(min(start, last), 0.0)
        self.update()
        self.moved.emit()

    def centre_on(self, seconds: float) -> None:
        self.scroll_to(seconds - self.paper.seconds / 2)

    def set_speed(self, speed: float, about: float | None = None) -> None:
        """Change the paper's speed, keeping the time at x = `about`, or else the current beat, in place."""
        paper, record = self.paper, self.workspace.record
        if record is None:
            return
        if about is None:
            rows, xs = paper.beats(self.workspace.state, self.workspace.position)
            about = float(next(iter(xs[rows == self.workspace.current]), self.width() / 2))
        whole = self.speed * paper.seconds / record.seconds
        self.speed = min(max(speed, min(whole, 5.0)), _FASTEST)
        self.scroll_to(paper.time(about) - (about - paper.left) / self.paper.per_second)

    def paintEvent(self, event: QPaintEvent) -> None:
        workspace, paper, colours = self.workspace, self.paper, theme.colours()
        record = workspace.record
        with QPainter(self) as painter:
            painter.fillRect(paper.box, QColor(colours.surface))
            papers.paint_grid(painter, paper, colours)
            if record is None or not record.has_signal:
                return
            self._paint_marks(painter, paper)
            try:
                if trace := self._trace(paper):
                    papers.paint_leads(painter, paper, record, self.leads, workspace.reach, trace, colours)
            except InputError as error:
                drawing.text(painter, paper.grid, str(error), colours.warning, size=12)
            papers.paint_beats(painter, paper, workspace.state, workspace.position, colours)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.measuring and self.calipers:
                self.calipers.paint(painter, paper, self.marching, record.calibrated)
            if self._carried >= 0 and self._dragged:
                painter.setPen(pen(colours.accent, 1.5, Qt.PenStyle.DashLine))
                painter.drawLine(QLineF(self._pointer, 0, self._pointer, self.height()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.scroll_to(self.start)

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = (event.angleDelta().y() or event.angleDelta().x()) / 120
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.set_speed(self.speed * 2 ** (notches / 2), event.position().x())
        else:
            self.scroll_to(self.start - notches * self.paper.seconds / 10)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        point, paper = event.position(), self.paper
        self._press, self._dragged = (point, self.start), False
        self._carried = self._beat_near(point.x(), _GRAB) if self.editing else -1
        if self.measuring:
            held = self.calipers.held(paper, point.x()) if self.calipers else None
            self._leg = 1 if held is None else held
            if held is None:
                self.calipers = Calipers([Calipers.leg_at(paper, point)] * 2)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press is None:
            return
        point, (origin, start) = event.position(), self._press
        self._dragged |= (point - origin).manhattanLength() > 4
        self._pointer = point.x()
        if self.measuring and self.calipers:
            self.calipers.legs[self._leg] = Calipers.leg_at(self.paper, point)
        elif self._dragged and self._carried < 0:
            self.scroll_to(start - (point.x() - origin.x()) / self.paper.per_second)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        workspace, x = self.workspace, event.position().x()
        pressed, carried = self._press is not None, self._carried
        self._press, self._carried = None, -1
        self.update()
        record, recording = workspace.record, workspace.recording
        if not pressed or self.measuring or record is None or recording is None:
            return
        sample = round(self.paper.time(x) * record.fs)
        if carried >= 0 and self._dragged:
            old = int(workspace.state.samples[carried])
            workspace.edit_beat(sample, partial(workspace.project.move_beat, record.name, old, sample))
        elif self.editing and carried < 0 and not self._dragged:
            sample = peak_near(recording, sample)
            workspace.edit_beat(sample, partial(workspace.project.add_beat, record.name, sample))
        elif not self._dragged and (row := self._beat_near(x, self.width())) >= 0:
            workspace.click(row, workspace.record_rows, event.modifiers())

    def _beat_near(self, x: float, reach: float) -> int:
        rows, xs = self.paper.beats(self.workspace.state, self.workspace.position)
        return int(rows[np.abs(xs - x).argmin()]) if len(rows) and np.abs(xs - x).min() <= reach else -1

    def _trace(self, paper: Paper) -> tuple[Floats, Floats] | None:
        recording = self.workspace.recording
        if recording is None or max(self.leads) >= len(recording.leads):
            return None
        start, stop = paper.window(recording.fs)
        columns = round(self.width() * self.devicePixelRatioF())
        if stop - start <= _MOST_READ:
            return thinned(recording, start, stop, self.leads, columns)
        if self._envelope is None or self._envelope[0] is not recording:
            self._envelope = recording, None
            self.workspace.jobs.view(
                self, partial(build_envelope, recording), partial(self._keep_envelope, recording)
            )
        envelope = self._envelope[1]
        return envelope.trace(start, stop, self.leads, columns) if envelope else None

    def _keep_envelope(self, recording: Recording, envelope: Envelope) -> None:
        self._envelope = recording, envelope
        self.update()

    def _paint_marks(self, painter: QPainter, paper: Paper) -> None:
        """The selection, the learning set's beats, and the current beat's QRS."""
        workspace, colours, grid = self.workspace, theme.colours(), paper.grid
        rows, xs = paper.beats(workspace.state, workspace.position)
        half = min(max(0.12 * paper.per_second, 0.5), 13)
        for x in np.unique(xs[workspace.selected[rows]].round()).tolist():
            painter.fillRect(QRectF(x - half, 0, 2 * half, HEADER), theme.faded(colours.accent, 0.22))
        for x in xs[np.isin(rows, workspace.recruited)].tolist() if half == 13 else ():
            drawing.text(painter, QRectF(x + 9, HEADER, 14, 14), "◆", colours.accent)
        for x in xs[rows == workspace.current].tolist():
            painter.fillRect(QRectF(x - 10, HEADER - 2, 20, 2), QColor(colours.accent))
            onset, end = (
                workspace.state.cases.column(key)[workspace.current] for key in ("qrs_onset_ms", "qrs_end_ms")
            )
            left, right = (x + float(np.nan_to_num(ms)) / 1000 * paper.per_second for ms in (onset, end))
            painter.fillRect(
                QRectF(left, grid.top(), right - left, grid.height()), theme.faded(colours.accent, 0.12)
            )
            painter.setPen(pen(theme.faded(colours.accent, 0.7)))
            painter.drawLines([QLineF(each, grid.top(), each, grid.bottom()) for each in (left, right)])
