"""A list whose rows its owner paints, and a block of named figures."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QStandardItemModel
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.widgets import LEFT, RIGHT, tip

Index = QModelIndex | QPersistentModelIndex
_LINE = 18  # pixels


class _Rows(QStandardItemModel):
    """It has no items. A view asks for the number of rows once for each row, so Qt keeps that number."""

    def __init__(self, parent: QWidget, describe: Callable[[int], str]) -> None:
        super().__init__(0, 1, parent)
        self._describe = describe

    def data(self, index: Index, role: int = 0) -> object:
        if role == Qt.ItemDataRole.ToolTipRole.value:
            return tip(self._describe(index.row()))
        return self._describe(index.row()) if role == Qt.ItemDataRole.AccessibleTextRole.value else None


class _Painter(QStyledItemDelegate):
    def __init__(self, parent: QWidget, paint: Callable[[QPainter, QRectF, int], None]) -> None:
        super().__init__(parent)
        self.size, self._paint = QSize(), paint

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self.size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        box = QRectF(option.rect)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.colours().tint))
            painter.drawRoundedRect(box, 4, 4)
        elif index.row():
            painter.fillRect(
                QRectF(box.left() + 4, box.top(), box.width() - 8, 1), QColor(theme.colours().line)
            )
        self._paint(painter, box, index.row())
        painter.restore()


class PaintedList(QListView):
    """Rows of one height, of which only those in sight cost anything. `describe` gives a row in words."""

    chosen = Signal(int)  # by the user

    def __init__(
        self, name: str, paint: Callable[[QPainter, QRectF, int], None], describe: Callable[[int], str]
    ) -> None:
        super().__init__(uniformItemSizes=True)
        self._rows, self._painter = _Rows(self, describe), _Painter(self, paint)
        self.setModel(self._rows)
        self.setItemDelegate(self._painter)
        self.setAccessibleName(name)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.pressed.connect(lambda index: self.chosen.emit(index.row()))

    def set_rows(self, count: int, size: QSize | None = None) -> None:
        """Say how many rows there are, and paint them anew."""
        if (count, size or self._painter.size) != (self._rows.rowCount(), self._painter.size):
            self._painter.size = size or self._painter.size
            self.reset()
            self._rows.setRowCount(count)
        self.viewport().update()

    def highlight(self, number: int) -> None:
        """Make a row the current one, or none for -1."""
        self.setCurrentIndex(self._rows.index(number, 0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if self.currentIndex().row() != before:
            self.chosen.emit(self.currentIndex().row())


class Figures(QWidget):
    """A line for each figure: its name to the left and its value to the right."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: Mapping[str, str] = {}

    def show_figures(self, figures: Mapping[str, str]) -> None:
        """Replace the figures."""
        self.shown = figures
        self.setFixedHeight(_LINE * len(figures))
        self.setAccessibleName("; ".join(f"{name} {value}" for name, value in figures.items()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        with QPainter(self) as painter:
            for number, (name, value) in enumerate(self.shown.items()):
                line = QRectF(0, number * _LINE, self.width(), _LINE)
                drawing.text(painter, line, value, colours.text, RIGHT, 12)
                taken = painter.fontMetrics().horizontalAdvance(value) + 6
                drawing.text(painter, line.adjusted(0, 0, -taken, 0), name, colours.muted, LEFT, 12)
