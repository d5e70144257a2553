"""Small builders for the widgets that every view uses. Whatever text they are given stays plain text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QSpinBox,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from qrsapp.gui.common import theme

Part = QWidget | QLayout | None | tuple[QWidget | QLayout, int]
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """`role` is a name in the style sheet: title, heading, strong, muted, warning or badge."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setObjectName(role)
    made.setWordWrap(wrap)
    return made


def tip(text: str) -> str:
    """A tooltip that shows this text as it is."""
    return f"<span>{escape(text)}</span>" if text else ""


def button(text: str, clicked: Callable[[], object], role: str = "", hint: str = "") -> QPushButton:
    """A push button that Enter does not press by default."""
    made = QPushButton(text)
    made.setObjectName(role)
    made.setAutoDefault(False)
    made.setProperty("hint", hint)
    made.setToolTip(tip(hint))
    made.clicked.connect(lambda: clicked())
    return made


class ActionButton(QPushButton):
    """Triggers an action, and is disabled for the same reason when that is."""

    def __init__(self, action: QAction, text: str, role: str = "") -> None:
        super().__init__(text)
        self._action = action
        self.setObjectName(role)
        self.clicked.connect(action.trigger)
        action.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.setEnabled(self._action.isEnabled())
        self.setToolTip(self._action.toolTip())


def tool(action: QAction, text: bool = False) -> QToolButton:
    """A flat button for an action."""
    made = QToolButton()
    made.setDefaultAction(action)
    action.setParent(action.parent())  # PySide would let the action die with the button
    styles = Qt.ToolButtonStyle
    made.setToolButtonStyle(styles.ToolButtonTextBesideIcon if text else styles.ToolButtonIconOnly)
    return made


def icon_button(icon: str, hint: str, clicked: Callable[[], object], text: str = "") -> QToolButton:
    """A flat button with an icon, whose `hint` is its tooltip and accessible name."""
    made = QToolButton()
    made.setIcon(theme.icon(icon))
    made.setText(text)
    made.setAccessibleName(hint)
    made.setProperty("hint", hint)
    made.setToolTip(tip(hint))
    if text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    made.clicked.connect(lambda: clicked())
    return made


def block(widget: QWidget, reason: str) -> None:
    """Disable a widget and say why in its tooltip. With no reason, enable it."""
    widget.setEnabled(not reason)
    widget.setToolTip(tip(reason or widget.property("hint") or ""))


def number_box(low: int, high: int, value: int) -> QSpinBox:
    """A field for a whole number."""
    made = QSpinBox()
    made.setRange(low, high)
    made.setValue(value)
    return made


def row(*parts: Part, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """None is a stretch, and (part, n) a part that stretches."""
    return _fill(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """As `row`, from the top down."""
    return _fill(QVBoxLayout(), parts, margin, spacing)


def holder(layout: QLayout, role: str = "") -> QFrame:
    """A widget round a layout."""
    made = QFrame()
    made.setObjectName(role)
    made.setLayout(layout)
    return made


def card(*parts: Part, margin: int = 8) -> QFrame:
    """A `column` on a raised surface."""
    return holder(column(*parts, margin=margin), "card")


def _fill(layout: QBoxLayout, parts: Iterable[Part], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def plain_rows(table: QTableView, selectable: bool = True) -> None:
    """Make a table read-only, without a grid, and selected by row."""
    table.setEditTriggers(table.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(table.SelectionBehavior.SelectRows)
    table.setSelectionMode(
        table.SelectionMode.SingleSelection if selectable else table.SelectionMode.NoSelection
    )
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 7)
    table.horizontalHeader().setHighlightSections(False)
    table.horizontalHeader().setMinimumSectionSize(26)


class Choice(QComboBox):
    """A drop-down of titles, each standing for a key. `chosen` is sent only when the user chooses."""

    chosen = Signal()

    def __init__(self, titles: Mapping[str, str] | None = None, characters: int = 0, hint: str = "") -> None:
        super().__init__()
        self.setMaxVisibleItems(24)
        self.setAccessibleName(hint)
        self.setToolTip(tip(hint))
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToContents)
        if characters:
            self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self.setMinimumContentsLength(characters)
        self.fill(titles or {})
        self.activated.connect(self.chosen)

    @property
    def key(self) -> str:
        """The key of the chosen title. Setting an unknown one chooses the first."""
        return str(self.currentData() or "")

    @key.setter
    def key(self, key: str) -> None:
        self.setCurrentIndex(max(self.findData(key), 0))

    def fill(self, titles: Mapping[str, str], key: str | None = None) -> None:
        """Replace the choices, keeping the chosen one if it is still there."""
        key = self.key if key is None else key
        if list(titles.items()) != [(self.itemData(i), self.itemText(i)) for i in range(self.count())]:
            self.clear()
            for each, title in titles.items():
                self.addItem(title, each)
        self.key = key

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
        super().showPopup()


class Switch(QWidget):
    """A few buttons side by side, of which one is down."""

    chosen = Signal()

    def __init__(self, titles: Mapping[str, str]) -> None:
        super().__init__()
        self.buttons = {key: QToolButton() for key in titles}
        group = QButtonGroup(self)
        for key, each in self.buttons.items():
            each.setText(titles[key])
            each.setCheckable(True)
            group.addButton(each)
        self.key = next(iter(titles))
        group.buttonClicked.connect(self.chosen)
        self.setLayout(row(*self.buttons.values(), spacing=2))

    @property
    def key(self) -> str:
        """The key of the button that is down."""
        return next(key for key, each in self.buttons.items() if each.isChecked())

    @key.setter
    def key(self, key: str) -> None:
        self.buttons[key].setChecked(True)


class Table(QTableWidget):
    """Read-only rows of text: names in the first column, figures to the right in the others."""

    def __init__(self, selectable: bool = True, names: int = 1) -> None:
        super().__init__()
        self._names = names
        plain_rows(self, selectable)

    def fill(self, head: Sequence[str], rows: Sequence[Sequence[str]], stretch: int | None = 0) -> None:
        """Replace the contents. The column `stretch` takes any spare width."""
        with QSignalBlocker(self):
            self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            self.setColumnCount(len(head))
            self.setRowCount(len(rows))
            for number, texts in enumerate([head, *rows], -1):
                for at, text in enumerate(texts):
                    item = QTableWidgetItem(text)
                    item.setTextAlignment(LEFT if at < self._names else RIGHT)
                    item.setToolTip(tip(text) if at < self._names else "")
                    self.setItem(number, at, item) if number >= 0 else self.setHorizontalHeaderItem(at, item)
            self.resizeColumnsToContents()
            for at in range(len(head)):
                self.setColumnWidth(at, self.columnWidth(at) + 8)
            if stretch is not None and head:
                self.horizontalHeader().setSectionResizeMode(stretch, QHeaderView.ResizeMode.Stretch)

    def cell(self, number: int, at: int) -> QTableWidgetItem:
        """Row -1 is the heading."""
        item = self.item(number, at) if number >= 0 else self.horizontalHeaderItem(at)
        assert item is not None
        return item

    def highlight(self, number: int) -> None:
        """Make a row the current one without announcing it."""
        with QSignalBlocker(self):
            self.setCurrentCell(number, 0)
        self.viewport().update()
