"""Calipers: a time and a voltage between two points, which can be marched out along the strip."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.viewer.paper import Paper


@dataclass
class Calipers:
    """Each leg is a time in seconds and a height in mV above the foot of the paper."""

    legs: list[tuple[float, float]]

    @staticmethod
    def leg_at(paper: Paper, point: QPointF) -> tuple[float, float]:
        """The leg at a point of the paper."""
        return paper.time(point.x()), (paper.box.bottom() - point.y()) / paper.per_mv

    @property
    def seconds(self) -> float:
        """The time between the legs."""
        return abs(self.legs[1][0] - self.legs[0][0])

    def reading(self, calibrated: bool) -> str:
        """The interval, its rate, and the voltage if that is true."""
        parts = [f"{1000 * self.seconds:.0f} ms"]
        if self.seconds >= 0.15:
            parts.append(f"{60 / self.seconds:.0f} bpm")
        if calibrated:
            parts.append(f"{self.legs[1][1] - self.legs[0][1]:+.2f} mV")
        return " · ".join(parts)

    def held(self, paper: Paper, x: float) -> int | None:
        """The leg under the pointer."""
        return next((number for number in (1, 0) if abs(paper.x(self.legs[number][0]) - x) < 6), None)

    def paint(self, painter: QPainter, paper: Paper, march: bool, calibrated: bool) -> None:
        """The legs and their reading. With `march`, the interval is repeated along the paper."""
        colours, grid = theme.colours(), paper.grid
        ends = [
            QPointF(paper.x(time), paper.box.bottom() - height * paper.per_mv) for time, height in self.legs
        ]
        step = self.seconds * paper.per_second
        if march and step > 6:
            painter.setPen(pen(colours.accent, 1, Qt.PenStyle.DashLine))
            xs = np.arange(paper.left + (ends[0].x() - paper.left) % step, grid.right(), step)
            painter.drawLines([QLineF(x, grid.top(), x, grid.bottom()) for x in xs.tolist()])
        painter.setPen(pen(colours.accent, 1.5))
        painter.setBrush(QColor(colours.accent))
        painter.drawLine(QLineF(ends[0], QPointF(ends[1].x(), ends[0].y())))
        for end in ends:
            painter.drawLine(QLineF(end.x(), grid.top(), end.x(), grid.bottom()))
            painter.drawEllipse(end, 2.5, 2.5)
        painter.setFont(theme.font(12))
        reading = self.reading(calibrated)
        box = QRectF(0, grid.bottom() - 23, painter.fontMetrics().horizontalAdvance(reading) + 14, 20)
        box.moveLeft(
            min(max((ends[0].x() + ends[1].x() - box.width()) / 2, 2), grid.right() - box.width() - 2)
        )
        painter.drawRoundedRect(box, 4, 4)
        drawing.text(painter, box, reading, colours.on_accent, size=12)
