"""The editor of the classes in use."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QComboBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from qrsapp.core.annotations.scheme import SCHEME_TITLES, SCHEMES, CaseClass, Scheme, check_beat_scheme
from qrsapp.core.annotations.symbols import BEAT_SYMBOLS, SYMBOL_NAMES
from qrsapp.core.errors import InputError
from qrsapp.core.project.contents.state import State
from qrsapp.gui.common import theme
from qrsapp.gui.common.messages import Dialog
from qrsapp.gui.common.widgets import LEFT, Choice, button, label, row

_HEADS = ("Name", "Title", "Key", "WFDB symbols", "Colour")
_COLOURS = 28
_OWN = "own"


class SchemeEditor(Dialog):
    """`scheme` is the last valid scheme that the table held."""

    def __init__(self, parent: QWidget, state: State) -> None:
        super().__init__(parent, "Classes")
        self.scheme, self._counts = state.scheme, state.labels_seen().symbol_counts()
        self.preset = Choice(SCHEME_TITLES | {_OWN: "The lab’s own"})
        self.table = QTableWidget(0, len(_HEADS))
        self.table.setHorizontalHeaderLabels(_HEADS)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setDefaultAlignment(LEFT)
        self.table.setAccessibleName("Classes")
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        for at, width in ((0, 80), (2, 50), (3, 150), (4, 70)):
            self.table.setColumnWidth(at, width)
        self.remark, self.fault = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.add, self.remove = button("Add a class", self._add), button("Remove", self._remove)
        legend = "   ".join(f"{each} = {SYMBOL_NAMES[each]};".replace(" ", "\u00a0") for each in BEAT_SYMBOLS)
        self.lay_out(
            row(label("Start from"), self.preset, None, self.add, self.remove),
            (self.table, 1),
            self.fault,
            self.remark,
            label(legend.removesuffix(";"), "muted", wrap=True),
            verb="Use these classes",
        )
        self.resize(660, 520)
        self.preset.chosen.connect(lambda: self._show(SCHEMES.get(self.preset.key, self.scheme)))
        self.table.itemChanged.connect(self._read)
        self._show(state.scheme)

    def _show(self, scheme: Scheme) -> None:
        self.table.setRowCount(0)
        for each in scheme.classes:
            self._append(each)
        self._read()

    def _append(self, of: CaseClass) -> None:
        number, colours = self.table.rowCount(), QComboBox()
        for each in range(max(_COLOURS, of.colour + 1)):
            swatch = QPixmap(32, 32)
            swatch.fill(QColor(theme.colours().numbered(each)))
            colours.addItem(QIcon(swatch), "")
        colours.setCurrentIndex(of.colour)
        colours.setAccessibleName(f"Colour of {of.title}")
        colours.activated.connect(self._read)
        with QSignalBlocker(self.table):
            self.table.insertRow(number)
            for at, text in enumerate((of.name, of.title, of.key, " ".join(of.symbols))):
                self.table.setItem(number, at, QTableWidgetItem(text))
            self.table.setCellWidget(number, len(_HEADS) - 1, colours)

    def _add(self) -> None:
        used = {each.colour for each in self.scheme.classes}
        self._append(CaseClass("", "", "", min(set(range(len(used) + 1)) - used), ()))
        self.table.setCurrentCell(self.table.rowCount() - 1, 0)
        self.table.setFocus()
        self._read()

    def _remove(self) -> None:
        self.table.removeRow(self.table.currentRow())
        self._read()

    def _class_in(self, number: int) -> CaseClass:
        items, colours = (self.table.item(number, at) for at in range(4)), self.table.cellWidget(number, 4)
        name, title, key, symbols = (" ".join(item.text().split()) if item else "" for item in items)
        assert isinstance(colours, QComboBox)
        letters = tuple(symbol for symbol in symbols if symbol not in " ,;")
        return CaseClass(name, title or name, key.upper(), colours.currentIndex(), letters)

    def _read(self) -> None:
        try:
            scheme = Scheme(_OWN, tuple(map(self._class_in, range(self.table.rowCount()))))
            check_beat_scheme(scheme)
        except InputError as error:
            self.fault.setText(str(error))
        else:
            self.scheme = next((x for x in SCHEMES.values() if replace(x, name=_OWN) == scheme), scheme)
            self.fault.clear()
        self.preset.key = _OWN if self.fault.text() else self.scheme.name
        self.fault.setVisible(bool(self.fault.text()))
        self.ok.setEnabled(not self.fault.text())
        used = {symbol for each in self.scheme.classes for symbol in each.symbols}
        left = ", ".join(
            f"{count:,} {symbol}" for symbol, count in self._counts.items() if symbol not in used
        )
        self.remark.setText(
            "Labels are kept as symbols, so changing the classes loses none."
            + (f" In no class, and so not learned from or scored: {left}." if left else "")
        )
