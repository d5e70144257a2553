"""The widget that draws points in a box, and lets the user turn it, point at them and lasso them."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPolygonF,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.space.view import View
from qrsapp.gui.casespace.camera import Camera, project
from qrsapp.gui.casespace.frame import paint_frame
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.workspace import Workspace

if TYPE_CHECKING:
    from qrsapp.gui.casespace.raster import Styles

_KEY_TURNS = {
    Qt.Key.Key_A: (-15, 0),
    Qt.Key.Key_D: (15, 0),
    Qt.Key.Key_Up: (0, -15),
    Qt.Key.Key_Down: (0, 15),
}


class Canvas(QWidget):
    """Drag turns, right-drag pans, the wheel zooms, Shift+drag lassoes, and a double click resets."""

    lassoed = Signal(object, bool)  # rows, and whether to add them to the selection

    def __init__(self, workspace: Workspace, flat: bool) -> None:
        super().__init__()
        self._workspace = workspace
        self.camera = Camera(flat=flat)
        self.lassoing = flat
        self.view: View | None = None
        self.hovered = -1
        self._look: tuple[Ints, Styles] | None = None
        self._frame: tuple[object, QImage, Ints] | None = None
        self._pointer = QPointF()
        self._lasso: list[QPointF] = []
        self._travel = 0.0
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(200, 160)
        self.setAccessibleName("Lorenz plot" if flat else "Case space")

    def show_points(self, view: View | None, look: "tuple[Ints, Styles] | None" = None) -> None:
        """`look` is each point's style, and the styles."""
        self.view, self._look, self._frame, self.hovered = view, look, None, -1
        self.update()

    def reset(self) -> None:
        """Undo all turning, panning and zooming."""
        self.camera = Camera(flat=self.camera.flat)
        self.update()

    def pixel_of(self, row: int) -> QPointF | None:
        """Where a case is drawn, if it is in the view."""
        if self.view is None:
            return None
        at = int(np.searchsorted(self.view.rows, row))
        if at == len(self.view.rows) or self.view.rows[at] != row:
            return None
        x, y = project(self._matrix(), self.view.points[:, at : at + 1])[:, 0].tolist()
        return QPointF(x, y)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The frame and the points, then the current case, the lasso and the hovered case."""
        colours = theme.colours()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.surface))
            if self.view is None or self._look is None:
                drawing.text(painter, QRectF(self.rect()), "Laying out…", colours.muted, size=12)
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_frame(painter, self._matrix(), self.view.axes, self.camera.flat)
            painter.drawImage(0, 0, self._image(self.view, *self._look))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if (centre := self.pixel_of(self._workspace.current)) is not None:
                for colour, width in ((colours.surface, 4.5), (colours.accent, 2.2)):
                    painter.setPen(pen(colour, width))
                    painter.drawEllipse(centre, 8, 8)
            if self._lasso:
                painter.setPen(pen(colours.accent, 1.5, Qt.PenStyle.DashLine))
                painter.setBrush(theme.faded(colours.accent, 0.1))
                painter.drawPolygon(QPolygonF(self._lasso))
            if self.hovered >= 0:
                self._paint_card(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Begin a click, a turn or a lasso."""
        self._pointer, self._travel = event.position(), 0
        shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if event.button() == Qt.MouseButton.LeftButton and (self.lassoing or shifted):
            self._lasso = [event.position()]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Hover, lasso, turn or pan."""
        moved, self._pointer = event.position() - self._pointer, event.position()
        self._travel += moved.manhattanLength()
        self.hovered = -1
        if event.buttons() == Qt.MouseButton.NoButton:
            self.hovered = self._row_at(self._pointer)
        elif self._lasso:
            self._lasso.append(self._pointer)
        elif event.buttons() & Qt.MouseButton.LeftButton:
            self._turn(moved.x(), moved.y())
        else:
            self.camera = replace(
                self.camera, pan=(self.camera.pan[0] + moved.x(), self.camera.pan[1] + moved.y())
            )
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Go to the case that was clicked, or close the lasso."""
        lasso, self._lasso = self._lasso, []
        if self._travel < 4 and event.button() == Qt.MouseButton.LeftButton:
            if (row := self._row_at(event.position())) >= 0:
                self._workspace.click(row, np.array([row]), event.modifiers())
        elif len(lasso) > 2:
            self.lassoed.emit(
                self._inside(lasso), bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            )
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Reset the view."""
        self._travel = 4
        self.reset()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom about the pointer."""
        zoom = min(max(self.camera.zoom * 1.2 ** (event.angleDelta().y() / 120), 0.5), 60)
        from_centre = np.array(event.position().toTuple()) - self._matrix()[:2, 3]
        x, y = (self.camera.pan + from_centre * (1 - zoom / self.camera.zoom)).tolist()
        self.camera, self.hovered = replace(self.camera, zoom=zoom, pan=(x, y)), -1
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Turn by keys."""
        if event.key() in _KEY_TURNS:
            self._turn(*_KEY_TURNS[Qt.Key(event.key())])
            self.update()
        else:
            super().keyPressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        """Put the hovered case away."""
        self.hovered = -1
        self.update()

    def _matrix(self) -> Floats:
        return self.camera.matrix(self.width(), self.height())

    def _turn(self, across: float, down: float) -> None:
        tilt = min(max(self.camera.tilt + down / 120, -np.pi / 2), np.pi / 2)
        self.camera = replace(self.camera, turn=self.camera.turn - across / 120, tilt=tilt)

    def _image(self, view: View, style: Ints, styles: "Styles") -> QImage:
        from qrsapp.gui.casespace.raster import render

        ratio = self.devicePixelRatioF()
        subject = self.camera, self.size(), ratio
        if self._frame is None or self._frame[0] != subject:
            width, height = round(self.width() * ratio), round(self.height() * ratio)
            matrix = self._matrix() * np.array([[ratio], [ratio], [1]], np.float32)
            scaled = styles._replace(
                radius=styles.radius * np.float32(ratio * min(self.camera.zoom, 4) ** 0.25)
            )
            pixels, keys = render(view.points, style, scaled, matrix, width, height)
            image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied).copy()
            image.setDevicePixelRatio(ratio)
            self._frame = subject, image, keys
        return self._frame[1]

    def _row_at(self, point: QPointF) -> int:
        if self._frame is None or self.view is None:
            return -1
        from qrsapp.gui.casespace.raster import point_at

        ratio = self.devicePixelRatioF()
        at = point_at(self._frame[2], int(point.x() * ratio), int(point.y() * ratio), round(5 * ratio))
        return int(self.view.rows[at]) if at >= 0 else -1

    def _inside(self, lasso: list[QPointF]) -> Ints:
        """Every point within the lasso, also those behind others, unless the legend has hidden it."""
        if self.view is None or self._look is None:
            return np.empty(0, np.int64)
        mask = QImage(self.width() + 2, self.height() + 2, QImage.Format.Format_Grayscale8)
        mask.fill(0)
        with QPainter(mask) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(Qt.GlobalColor.white)
            painter.setClipRect(1, 1, self.width(), self.height())
            painter.drawPolygon(QPolygonF(lasso).translated(1, 1), Qt.FillRule.WindingFill)
        inside = np.frombuffer(mask.constBits(), np.uint8).reshape(mask.height(), -1)
        x, y = project(self._matrix(), self.view.points) + 1
        hit = inside[
            np.clip(y, 0, mask.height() - 1).astype(int), np.clip(x, 0, mask.width() - 1).astype(int)
        ]
        rows: Ints = self.view.rows[(hit > 0) & (self._look[0] > 0)]
        return rows

    def _paint_card(self, painter: QPainter) -> None:
        colours, state = theme.colours(), self._workspace.state
        box = QRectF(self._pointer + QPointF(14, 14), QSizeF(186, 112))
        if box.right() > self.width():
            box.moveRight(self._pointer.x() - 14)
        box.moveLeft(max(box.left(), 1))
        box.moveBottom(min(box.bottom(), self.height() - 1))
        painter.setPen(pen(colours.edge))
        painter.setBrush(QColor(colours.surface))
        painter.drawRoundedRect(box, 6, 6)
        drawing.thumbnail(
            painter, box, state, self._workspace.labels, self.hovered, words.case_place(state, self.hovered)
        )
