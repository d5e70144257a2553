"""The whole record at a glance: heart rate, and where the ectopic beats are."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from qrsapp.core.clock import elapsed
from qrsapp.core.project.state import State
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.theme import Colours
from qrsapp.gui.common.widgets import LEFT, RIGHT
from qrsapp.gui.viewer.strip import Strip

_MARGIN = 58


def paint_overview(
    painter: QPainter, box: QRectF, state: State, position: int, colours: Colours, lane: float
) -> None:
    """The heart rate above a lane for each class but the normal one. `box` includes a margin for labels."""
    record, span, classes = state.records[position], state.span_at(position), state.labels.classes
    plot, ectopic = box.adjusted(_MARGIN, 2, 0, 0), range(1, len(classes))
    columns = max(int(plot.width()), 1)
    at = (state.samples[span] * columns // record.length).astype(np.int64)
    for code in ectopic:
        top, colour = plot.bottom() - lane * (len(classes) - code), colours.of(state.scheme, code)
        drawing.text(
            painter, QRectF(box.left(), top - 2, _MARGIN - 5, lane + 4), classes[code], colour, RIGHT, 9
        )
        painter.setPen(pen(colours.line))
        painter.drawLine(QLineF(plot.left(), top + lane / 2, plot.right(), top + lane / 2))
        painter.setPen(pen(colour))
        xs = plot.left() + np.flatnonzero(np.bincount(at[state.labels.shown[span] == code]))
        painter.drawLines([QLineF(x, top + 1, x, top + lane - 1) for x in xs.tolist()])
    rate = state.rhythm(record.name).rate
    if not len(rate.bpm):
        return
    plot.setBottom(plot.bottom() - lane * len(ectopic) - 3)
    low, high = 10 * np.floor(rate.bpm.min() / 10 - 0.1), 10 * np.ceil(rate.bpm.max() / 10 + 0.1)
    for value, top in ((high, plot.top() - 1), (low, plot.bottom() - 10)):
        drawing.text(
            painter, QRectF(box.left(), top, _MARGIN - 5, 11), f"{value:.0f} bpm", colours.muted, RIGHT, 9
        )
    column = (rate.seconds / record.seconds * columns).astype(np.int64)
    firsts = np.flatnonzero(np.diff(column, prepend=-1))
    bpm = np.stack(
        [np.minimum.reduceat(rate.bpm, firsts), np.maximum.reduceat(rate.bpm, firsts)], axis=1
    ).ravel()
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    y = plot.bottom() - (bpm - low) / (high - low) * plot.height()
    drawing.trace(painter, plot.left() + np.repeat(column[firsts], 2).astype(np.float64), y, colours.muted)
    painter.restore()


def paint_time_axis(painter: QPainter, box: QRectF, seconds: float, colours: Colours) -> None:
    """The first and last time, to go under an overview."""
    for time, align in ((0, LEFT), (seconds, RIGHT)):
        drawing.text(painter, box.adjusted(_MARGIN, 0, 0, 0), elapsed(time), colours.muted, align, 9)


class Overview(QWidget):
    """A click or a drag takes the strip there."""

    def __init__(self, strip: Strip) -> None:
        super().__init__()
        self._strip, self._workspace = strip, strip.workspace
        self._subject: object = None
        self._image = QImage()
        self.setFixedHeight(54)
        self.setAccessibleName("Overview of the record")
        self.setToolTip("Heart rate and ectopic beats through the whole record. Click to go there.")
        strip.moved.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        workspace, colours = self._workspace, theme.colours()
        record = workspace.record
        if record is None or not record.has_signal:
            return
        subject = workspace.state.labels, workspace.position, self.size()
        if subject != self._subject:
            self._subject = subject
            self._redraw()
        per_second = (self.width() - _MARGIN) / record.seconds
        width = max(min(self._strip.paper.seconds, record.seconds) * per_second, 3)
        with QPainter(self) as painter:
            painter.drawImage(QRectF(self.rect()), self._image)
            painter.setPen(pen(colours.accent))
            painter.setBrush(theme.faded(colours.accent, 0.15))
            painter.drawRect(
                QRectF(_MARGIN + self._strip.start * per_second, 0, width - 1, self.height() - 1)
            )

    def _redraw(self) -> None:
        """A day's beats take a moment to draw, so that is done on a worker."""
        state, position, box = self._workspace.state, self._workspace.position, QRectF(self.rect())
        image, colours = drawing.blank_image(self), theme.colours()

        def work(_: object) -> QImage:
            with QPainter(image) as painter:
                paint_overview(painter, box, state, position, colours, 9)
            return image

        self._workspace.jobs.view(self, work, self._show)

    def _show(self, image: QImage) -> None:
        self._image = image
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if record := self._workspace.record:
            share = min(max((event.position().x() - _MARGIN) / (self.width() - _MARGIN), 0), 1)
            self._workspace.go_near(round(share * record.length))
            self._strip.centre_on(share * record.seconds)

    mousePressEvent = mouseMoveEvent
