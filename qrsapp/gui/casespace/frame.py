"""The box round the points: its far walls, their grid, and labelled axes on its near edges."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPolygonF

from qrsapp.core.arrays import Floats
from qrsapp.core.space.view import Axis
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.drawing import pen

_SHORTEST_AXIS = 50  # pixels; an axis seen end on has no room for words


def paint_frame(painter: QPainter, matrix: Floats, axes: tuple[Axis, ...], flat: bool) -> None:
    """The far walls of the box, with their grid lines, and the axes' ticks and titles."""
    colours = theme.colours()
    far, rows = np.where(matrix[2, :3] > 0, 0.5, -0.5).tolist(), matrix[:2].tolist()

    def at(place: dict[int, float]) -> QPointF:
        u, v, w = (place.get(axis, 0.0) for axis in range(3))
        return QPointF(*(a * u + b * v + c * w + d for a, b, c, d in rows))

    for wall in (2,) if flat else (0, 1, 2):
        u, v = (axis for axis in range(3) if axis != wall)
        corners = [
            at({wall: far[wall], u: a, v: b}) for a, b in ((-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5))
        ]
        painter.setPen(pen(colours.edge))
        painter.setBrush(theme.faded(colours.window, 0.55))
        painter.drawPolygon(QPolygonF(corners))
        painter.setPen(pen(colours.line))
        for along, other in ((u, v), (v, u)):
            for place, _ in axes[along].ticks if along < len(axes) else ():
                ends = [at({wall: far[wall], along: place - 0.5, other: side}) for side in (-0.5, 0.5)]
                painter.drawLine(QLineF(*ends))
    for number, axis in enumerate(axes):
        if flat:
            edge = {1 - number: -0.5}
        elif number < 2:
            edge = {1 - number: -far[1 - number], 2: far[2]}
        else:
            edge = {side: -0.5 if matrix[0, side] > 0 else 0.5 for side in (0, 1)}
        _label_axis(painter, axis, QLineF(at(edge | {number: -0.5}), at(edge | {number: 0.5})), at({}))


def _label_axis(painter: QPainter, axis: Axis, line: QLineF, centre: QPointF) -> None:
    if line.length() < _SHORTEST_AXIS:
        return
    colours, normal = theme.colours(), line.normalVector().unitVector()
    out = QPointF(normal.dx(), normal.dy())
    out *= 1 if QPointF.dotProduct(out, line.center() - centre) > 0 else -1
    painter.setFont(theme.font(10))
    metrics = painter.fontMetrics()
    widest = max((metrics.horizontalAdvance(text) for _, text in axis.ticks), default=0)
    thickness = abs(out.x()) * widest + abs(out.y()) * 11
    last = QRectF()
    for place, text in axis.ticks:
        foot = line.pointAt(place)
        painter.setPen(pen(colours.faint))
        painter.drawLine(QLineF(foot, foot + out * 4))
        box = QRectF(0, 0, metrics.horizontalAdvance(text) + 4, 11)
        box.moveCenter(foot + out * (6 + thickness / 2))
        if not box.intersects(last):
            drawing.text(painter, last := box, text, colours.muted, size=10)
    painter.save()
    painter.translate(line.center() + out * (16 + thickness))
    painter.rotate((90.01 - line.angle()) % 180 - 90)
    room = max(1.5 * line.length(), 160)
    drawing.text(painter, QRectF(-room / 2, -8, room, 16), axis.title, colours.text)
    painter.restore()
