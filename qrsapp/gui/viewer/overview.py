"""The whole record at a glance: the heart rate, the episodes, and where the ectopic beats are."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.clock import ticks, time_text
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.record import Record
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.theme import Colours
from qrsapp.gui.common.widgets import CENTRE, LEFT, RIGHT
from qrsapp.gui.viewer.bands import Bands
from qrsapp.gui.viewer.beats import normal_code
from qrsapp.gui.viewer.feed import RhythmFeed

_MARGIN, _AXIS, _LANE = 56, 13, 10  # pixels
_LEAST_TREND = 62  # pixels; the classes share one lane rather than leave the rate less
_HEIGHTS = ((520, 150), (340, 96), (265, 70))  # for a panel at least so tall
_LEAST_RANGE_BPM = 40  # so that a steady rate looks steady
_SHORTEST_S = 15  # a shorter record is on the paper whole


@dataclass(frozen=True, eq=False)
class _Picture:
    """An overview as it is painted on a worker."""

    record: Record
    samples: Ints
    codes: Ints
    labels: Labels
    bands: Bands
    rate: tuple[Floats, Floats]
    colours: Colours

    def paint(self, painter: QPainter, box: QRectF) -> None:
        plot, normal = box.adjusted(_MARGIN, 1, 0, -_AXIS), normal_code(self.labels.scheme)
        counts = np.bincount(self.codes + 1, minlength=2)[1:]
        ectopic = [code for code in np.argsort(-counts).tolist() if counts[code] and code != normal]
        lanes = [[code] for code in sorted(ectopic)]
        if plot.height() - _LANE * (len(lanes) + 1) < _LEAST_TREND:
            lanes = [ectopic] * bool(ectopic)
        lane = QRectF(plot.left(), plot.bottom() - _LANE * (len(lanes) + 1), plot.width(), _LANE)
        trend = QRectF(plot.left(), plot.top(), plot.width(), lane.top() - plot.top() - 2)
        painter.fillRect(trend, theme.faded(self.colours.window, 0.6))
        self._paint_axis(painter, plot)
        self._paint_rate(painter, trend)
        self._name(painter, lane, "Episodes", self.colours.muted)
        self.bands.paint_lane(painter, lane.adjusted(0, 1, 0, -1), 0, self.record.seconds, self.colours)
        for codes in lanes:
            lane.translate(0, _LANE)
            self._paint_classes(painter, lane, codes)

    def _name(self, painter: QPainter, row: QRectF, text: str, colour: str) -> None:
        drawing.text(painter, QRectF(0, row.center().y() - 6, _MARGIN - 5, 12), text, colour, RIGHT, 9)

    def _paint_axis(self, painter: QPainter, plot: QRectF) -> None:
        record, colours = self.record, self.colours
        name = "Elapsed" if record.start_s is None else "Clock"
        self._name(painter, QRectF(0, plot.bottom() + 1, 0, _AXIS), name, colours.muted)
        for time, text in ticks(0, record.seconds, record.start_s, 62 * record.seconds / plot.width()):
            x = round(plot.left() + plot.width() * time / record.seconds)
            painter.setPen(pen(colours.line))
            painter.drawLine(QLineF(x, plot.top(), x, plot.bottom() + 2))
            if x + 16 < plot.right():
                early = x - 18 < plot.left()
                label = QRectF(x if early else x - 35, plot.bottom() + 1, 70, _AXIS)
                drawing.text(painter, label, text, colours.muted, LEFT if early else CENTRE, 9)

    def _paint_rate(self, painter: QPainter, plot: QRectF) -> None:
        """In each column of pixels the mean rate, over its range."""
        (seconds, bpm), colours, width = self.rate, self.colours, int(plot.width())
        known = np.isfinite(bpm)
        if not known.any():
            drawing.text(painter, plot, "No heart rate", colours.muted)
            return
        column = (seconds / self.record.seconds * width).astype(np.int64)
        firsts = np.flatnonzero(np.diff(column, prepend=-1))
        lows, highs = np.fmin.reduceat(bpm, firsts), np.fmax.reduceat(bpm, firsts)
        counts = np.add.reduceat(known, firsts)
        means = np.add.reduceat(np.where(known, bpm, 0), firsts) / np.where(counts, counts, np.nan)
        broken = np.flatnonzero(counts < np.diff(firsts, append=len(bpm)))
        low, high = 10 * np.floor(np.nanmin(lows) / 10 - 0.1), 10 * np.ceil(np.nanmax(highs) / 10 + 0.1)
        spare = 10 * np.ceil(max(_LEAST_RANGE_BPM - (high - low), 0) / 20)
        low, high = max(low - spare, 0), high + spare
        scale, x = plot.height() / (high - low), plot.left() + column[firsts] + 0.5
        step = next((each for each in (10, 20, 25, 50, 100) if each * scale >= 13), 200)
        levels = np.arange(step * np.ceil(low / step), high + 1, step).tolist()
        for value in levels if len(levels) > 1 else (low, high):
            y = round(plot.bottom() - (value - low) * scale)
            painter.setPen(pen(colours.line))
            painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
            y = min(max(y, int(plot.top()) + 4), int(plot.bottom()) - 3)
            self._name(painter, QRectF(0, y, 0, 0), f"{value:.0f}", colours.muted)
        drawing.text(painter, QRectF(2, plot.center().y() - 6, 30, 12), "bpm", colours.muted, LEFT, 9)
        lows, highs, means = (plot.bottom() - (each - low) * scale for each in (lows, highs, means))
        ranges = np.column_stack([x - 0.5, highs, np.ones(len(x)), lows - highs])[counts > 0]
        for each in ranges.tolist():
            painter.fillRect(QRectF(*each), QColor(colours.edge))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        broken = broken[np.diff(x, prepend=x[0])[broken] > 1]  # a gap too narrow to see is not drawn
        drawing.trace(painter, np.insert(x, broken, 0), np.insert(means, broken, np.nan), colours.text)
        painter.restore()

    def _paint_classes(self, painter: QPainter, lane: QRectF, codes: list[int]) -> None:
        """A bar in each column that has such beats, taller the more it has."""
        for number, code in enumerate(codes):
            colour = self.colours.of(self.labels.scheme, code)
            if number < 5:
                name = QRectF(_MARGIN - 14 - 10 * number, lane.top() - 1, 10, 12)
                drawing.text(painter, name, self.labels.classes[code][:1], colour, CENTRE, 9)
            at = self.samples[self.codes == code].astype(np.int64) * int(lane.width()) // self.record.length
            counts = np.bincount(at)
            xs = np.flatnonzero(counts)
            heights = np.round((_LANE - 1) * (0.25 + 0.75 * np.sqrt(counts[xs] / counts.max())))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            bars = zip(xs.tolist(), heights.tolist(), strict=True)
            painter.drawRects([QRectF(lane.left() + x, lane.bottom() - tall, 1, tall) for x, tall in bars])


class Overview(QWidget):
    """A box marks the stretch that is on show. A click or a drag goes elsewhere."""

    def __init__(self, feed: RhythmFeed) -> None:
        super().__init__()
        self._feed, self._workspace = feed, feed.workspace
        self._subject: object = None
        self._image = QImage()
        self._window = 0.0, 0.0
        self.setAccessibleName("Overview of the record")
        self.setStatusTip(
            "Heart rate, episodes and ectopic beats through the whole record. Click to go there."
        )
        self.setMouseTracking(True)
        feed.changed.connect(self.update)

    def fit(self, room: int) -> None:
        """Take a share of a panel so tall, or none of a low one or for a record of a few seconds."""
        record = self._workspace.record
        height = next((height for least, height in _HEIGHTS if room >= least), 0)
        self.setFixedHeight(height)
        self.setVisible(bool(height and record and record.has_signal and record.seconds > _SHORTEST_S))

    def show_window(self, start: float, seconds: float) -> None:
        """Mark the stretch that is on show."""
        self._window = start, seconds
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """The picture, which is made again only when its subject changes, and the box."""
        colours, record = theme.colours(), self._workspace.record
        if record is None or not record.has_signal:
            return
        if (subject := (self._feed.bands, record.id, self.size())) != self._subject:
            self._subject = subject
            self._redraw(record)
        per_second, (start, seconds) = (self.width() - _MARGIN) / record.seconds, self._window
        left, right = (
            _MARGIN + per_second * min(max(t, 0), record.seconds) for t in (start, start + seconds)
        )
        with QPainter(self) as painter:
            painter.drawImage(QRectF(self.rect()), self._image)
            painter.setPen(pen(colours.accent))
            painter.setBrush(theme.faded(colours.accent, 0.13))
            left = min(left, self.width() - 3)
            painter.drawRect(QRectF(left, 0, max(right - left - 1, 2), self.height() - _AXIS))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Tell the time under the pointer, and with the button down go there."""
        record = self._workspace.record
        if record is None or not record.has_signal:
            return
        share = min(max((event.position().x() - _MARGIN) / (self.width() - _MARGIN), 0), 1)
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._workspace.go_to_time(round(share * (record.length - 1)))
        QToolTip.showText(
            event.globalPosition().toPoint(), time_text(share * record.seconds, record.start_s), self
        )

    mousePressEvent = mouseMoveEvent

    def _redraw(self, record: Record) -> None:
        """A day's beats take a moment to draw, so that is done on a worker."""
        workspace, feed, box, image = (
            self._workspace,
            self._feed,
            QRectF(self.rect()),
            drawing.blank_image(self),
        )
        samples, codes = workspace.state.samples[workspace.span], workspace.labels.shown[workspace.span]
        picture = _Picture(record, samples, codes, workspace.labels, feed.bands, feed.rate, theme.colours())

        def work(_: object) -> QImage:
            with QPainter(image) as painter:
                picture.paint(painter, box)
            return image

        workspace.jobs.view(self, work, self._show)

    def _show(self, image: QImage) -> None:
        self._image = image
        self.update()
