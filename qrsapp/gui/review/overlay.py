"""Waveforms drawn over one another, lead by lead, with time and voltage to scale."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QRectF, QSize
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.features.parameters import WAVE_MS
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.jobs import Jobs
from qrsapp.gui.common.widgets import LEFT, RIGHT

_QUICK = 10  # waveforms; more are drawn on a worker


class Overlay(QWidget):
    """Draws its waveforms once, and again only when they or its size change."""

    def __init__(self, name: str, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._content: tuple[Ints | Floats, Sequence[QPen], Sequence[str], str] | None = None
        self._drawn = QImage()
        self._drawn_for: QSize | None = None
        self.scale_text = ""
        self.setAccessibleName(name)
        self.setMinimumSize(180, 110)

    def show_waves(
        self, waves: Ints | Floats, pens: Sequence[QPen], leads: Sequence[str], caption: str, calibrated: bool
    ) -> None:
        """`waves` is (beat, lead, time) in µV if `calibrated`; the last is drawn on top."""
        self.scale_text = "200 ms" + " × 0.5 mV" * calibrated
        self._content, self._drawn_for = (waves, pens, leads, caption) if len(waves) else None, None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (content := self._content) is None:
            return
        if self._drawn_for != (size := self.size() * self.devicePixelRatioF()):
            self._drawn_for, image, whole = size, drawing.blank_image(self), QRectF(self.rect())

            def draw(_: object) -> QImage:
                with QPainter(image) as painter:
                    self._paint(painter, whole, *content)
                return image

            self._jobs.cancel("view", owner=self)
            if len(content[0]) <= _QUICK:
                self._drawn = draw(None)
            else:
                self._jobs.view(self, draw, self._show)
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._drawn)

    def _show(self, image: QImage) -> None:
        self._drawn = image
        self.update()

    def _paint(
        self,
        painter: QPainter,
        whole: QRectF,
        waves: Ints | Floats,
        pens: Sequence[QPen],
        leads: Sequence[str],
        caption: str,
    ) -> None:
        """The grid is ECG paper's: 200 ms by 0.5 mV."""
        colours, beside = theme.colours(), whole.width() > 1.5 * whole.height()
        low, high = drawing.wave_range(waves[:, : len(leads)])
        span = low - 0.1 * (high - low), high + 0.1 * (high - low)
        foot = QRectF(0, whole.height() - 16, whole.width(), 16)
        drawing.text(painter, foot, self.scale_text, colours.muted, RIGHT, 10)
        drawing.text(painter, foot.adjusted(0, 0, -95, 0), caption, colours.muted, LEFT, 10)
        for number, lead in enumerate(leads):
            box = QRectF(0, 0, whole.width() + 4, foot.top() + 2)
            if beside:
                box = QRectF(number * box.width() / len(leads), 0, box.width() / len(leads), box.height())
            else:
                box = QRectF(0, number * box.height() / len(leads), box.width(), box.height() / len(leads))
            box.adjust(0, 0, -4, -4)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setClipRect(box)
            painter.fillRect(box, QColor(colours.paper))
            painter.setPen(pen(colours.grid))
            for ms in np.arange(-200, WAVE_MS[-1], 200):
                x = box.left() + (ms - WAVE_MS[0]) / np.ptp(WAVE_MS) * box.width()
                painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
            for microvolts in np.arange(np.ceil(span[0] / 500) * 500, span[1], 500):
                y = box.bottom() - (microvolts - span[0]) / (span[1] - span[0]) * box.height()
                painter.drawLine(QLineF(box.left(), y, box.right(), y))
            drawing.text(painter, box.adjusted(5, 2, 0, 18 - box.height()), lead, colours.muted, LEFT)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            drawing.draw_waves(painter, box, waves[:, number], pens, span)
