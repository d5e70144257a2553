"""The errors that are expected to remain, as a curve that falls with the answers."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QWidget

from qrsapp.core.arrays import Floats
from qrsapp.core.project.review.questions import Standing
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.widgets import LEFT, RIGHT

_LEAST_ANSWERS = 10  # across the plot


def about(errors: float) -> str:
    """An expected count, to two significant digits."""
    return f"{float(f'{errors:.2g}'):,.0f}"


def errors_text(standing: Standing) -> str:
    """The errors expected in all, as a count and a share."""
    errors = standing.curve[-1]
    return (
        f"About {about(errors)} labels wrong ({100 * errors / max(standing.cases, 1):.1f}\N{NO-BREAK SPACE}%)"
    )


class ErrorCurve(QWidget):
    """Drawn by hand: it is redrawn with every answer, and a chart library takes longer than the answer."""

    def __init__(self) -> None:
        super().__init__()
        self.errors: Floats = np.zeros(1)
        self._across = _LEAST_ANSWERS
        self.setAccessibleName("Errors expected to remain, by answers")
        self.setMinimumSize(150, 70)

    def show_standing(self, standing: Standing) -> None:
        """Draw a queue's curve, with room for the rest of its budget."""
        self.errors = standing.curve
        self._across = max(standing.planned or _LEAST_ANSWERS, standing.answered, 1)
        self.setAccessibleDescription(errors_text(standing))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """The vertical axis starts at no errors, so that a flat curve looks flat."""
        colours, top = theme.colours(), max(float(self.errors.max()), 1)
        with QPainter(self) as painter:
            painter.setFont(theme.font(10))
            margin = painter.fontMetrics().horizontalAdvance(about(top)) + 6
            box = QRectF(self.rect()).adjusted(margin, 7, -5, -16)
            painter.setPen(pen(colours.edge))
            painter.drawLines(
                [QLineF(box.topLeft(), box.bottomLeft()), QLineF(box.bottomLeft(), box.bottomRight())]
            )
            for level, text in ((box.top(), about(top)), (box.bottom(), "0")):
                drawing.text(painter, QRectF(0, level - 7, margin - 4, 14), text, colours.muted, RIGHT, 10)
            foot = QRectF(box.left(), box.bottom() + 2, box.width(), 14)
            drawing.text(painter, foot, "0", colours.muted, LEFT, 10)
            drawing.text(painter, foot, words.counted(self._across, "answers"), colours.muted, RIGHT, 10)
            x = box.left() + box.width() * np.arange(len(self.errors)) / self._across
            y = box.bottom() - box.height() * self.errors / top
            points = [QPointF(*each) for each in zip(x.tolist(), y.tolist(), strict=True)]
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.faded(colours.accent, 0.12))
            painter.drawPolygon(QPolygonF([box.bottomLeft(), *points, QPointF(x[-1], box.bottom())]))
            painter.setBrush(QColor(colours.accent))
            painter.drawEllipse(points[-1], 3, 3)
            painter.setPen(pen(colours.accent, 1.6))
            painter.drawPolyline(QPolygonF(points))
