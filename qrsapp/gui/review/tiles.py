"""Beats as small pictures: a scrolling grid of any length, and a row of a model's nearest examples."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from qrsapp.core.arrays import Ints
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.widgets import LEFT
from qrsapp.gui.common.workspace import NO_ROWS, Workspace


def paint_tile(painter: QPainter, box: QRectF, current: bool = False, selected: bool = False) -> None:
    """A tile's background and border."""
    colours = theme.colours()
    painter.setPen(pen(colours.accent, 2) if current else pen(colours.line))
    painter.setBrush(QColor(colours.tint if selected else colours.surface))
    painter.drawRoundedRect(box, 5, 5)


class TileGrid(QAbstractScrollArea):
    """Draws only the tiles in sight, so their number does not matter. The arrow keys walk through them."""

    chosen = Signal(int, object)  # the tile, and the keys held
    opened = Signal()  # the current tile, by a double-click

    def __init__(self, paint: Callable[[QPainter, QRectF, int], None]) -> None:
        super().__init__()
        self._paint = paint
        self.count, self.current, self._least = 0, -1, (104, 84)
        self.setFrameShape(self.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setAccessibleName("Gallery")
        self.verticalScrollBar().setSingleStep(28)

    def show_tiles(self, count: int, size: tuple[int, int]) -> None:
        """Say how many tiles there are, and their least width and height."""
        self.count, self._least = count, size
        self._fit()

    def box(self, tile: int) -> QRectF:
        """Where a tile is in the viewport."""
        down, across = divmod(tile, self._across)
        width, height = self.viewport().width() / self._across, self._least[1]
        return QRectF(
            across * width, down * height - self.verticalScrollBar().value(), width, height
        ).adjusted(2, 2, -2, -2)

    def reveal(self, tile: int) -> None:
        """Make a tile the current one, and scroll to it."""
        self.current = tile
        if tile >= 0:
            box, bar = self.box(tile), self.verticalScrollBar()
            bar.setValue(
                bar.value()
                + int(min(box.top() - 2, 0) or max(box.bottom() + 2 - self.viewport().height(), 0))
            )
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        first = self.verticalScrollBar().value() // self._least[1] * self._across
        last = first + (self.viewport().height() // self._least[1] + 2) * self._across
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for tile in range(first, min(last, self.count)):
                self._paint(painter, self.box(tile), tile)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        down = int(event.position().y() + self.verticalScrollBar().value()) // self._least[1]
        tile = down * self._across + int(event.position().x() * self._across / self.viewport().width())
        if tile < self.count:
            self.chosen.emit(tile, event.modifiers())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.opened.emit()

    def event(self, event: QEvent) -> bool:
        """Keep the arrow keys from the window's shortcuts while the grid has the focus."""
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and self._step(event)
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (step := self._step(event)) and self.count:
            self.chosen.emit(
                min(max(self.current + step, 0), self.count - 1) if self.current >= 0 else 0,
                event.modifiers(),
            )
        else:
            super().keyPressEvent(event)

    @property
    def _across(self) -> int:
        return max(self.viewport().width() // self._least[0], 1)

    def _step(self, event: QKeyEvent) -> int:
        if event.modifiers() & (Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ControlModifier):
            return 0
        key, page = Qt.Key, self._across * max(self.viewport().height() // self._least[1], 1)
        steps: dict[int, int] = {
            key.Key_Right: 1,
            key.Key_Down: self._across,
            key.Key_PageDown: page,
            key.Key_End: self.count,
        }
        steps |= {
            key.Key_Left: -1,
            key.Key_Up: -self._across,
            key.Key_PageUp: -page,
            key.Key_Home: -self.count,
        }
        return steps.get(event.key(), 0)

    def _fit(self) -> None:
        height = self.viewport().height()
        self.verticalScrollBar().setRange(0, max(-(-self.count // self._across) * self._least[1] - height, 0))
        self.verticalScrollBar().setPageStep(height)
        self.viewport().update()


class Neighbours(QWidget):
    """The learning-set cases nearest to the current one. A click goes to one."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.rows = workspace, NO_ROWS
        self.setFixedHeight(88)
        workspace.cases_changed.connect(self._forget)

    def show_rows(self, rows: Ints) -> None:
        """Show these cases."""
        self.rows = rows
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        state, width = self._workspace.state, self.width() / 3
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            drawing.text(
                painter,
                QRectF(0, 0, self.width(), 16),
                "Nearest in its learning set",
                theme.colours().muted,
                LEFT,
            )
            for number, row in enumerate(self.rows.tolist()):
                box = QRectF(
                    QPointF(number * width + 1, 18), QPointF((number + 1) * width - 2, self.height() - 1)
                )
                paint_tile(painter, box)
                drawing.thumbnail(
                    painter, box, state, self._workspace.labels, row, words.case_place(state, row, brief=True)
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (number := int(3 * event.position().x() / self.width())) < len(self.rows):
            self._workspace.go_to(int(self.rows[number]))

    def _forget(self) -> None:
        self.show_rows(NO_ROWS)
