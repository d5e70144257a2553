"""The actions and buttons that a scheme generates: one to label as each class, and two to step through it."""

from functools import partial

from PySide6.QtCore import QObject, QSize, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QToolButton, QWidget

from qrsapp.core.annotations.scheme import ARTEFACT_KEY, CaseClass, Scheme
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.actions import LABELLING, Actions, ClassMenu
from qrsapp.gui.common.widgets import tip, tool

_ARTEFACT = CaseClass(ARTEFACT, "Artefact", ARTEFACT_KEY, -1, (ARTEFACT,))


class ClassActions(QObject):
    """Keeps the class menus and their keys in step with the scheme that people label in."""

    labelled = Signal(str)  # a symbol
    stepped = Signal(str, bool)  # a class's name, and whether forward
    changed = Signal()

    def __init__(self, acts: Actions, parent: QObject) -> None:
        super().__init__(parent)
        self._acts = acts
        self._scheme: Scheme | None = None
        self.labels: dict[str, QAction] = {}  # by symbol

    def follow(self, scheme: Scheme, with_artefact: bool) -> None:
        """Make the actions anew if the scheme is another."""
        if scheme == self._scheme:
            return
        self._scheme, self.labels = scheme, {}
        classes = [*scheme.classes, *[_ARTEFACT] * with_artefact]
        self._acts.clear_classes({each.key.upper() for each in classes})
        for each in classes:
            symbol, colour = each.symbols[0], theme.colours().numbered(each.colour)
            action = self.labels[symbol] = self._add(ClassMenu.LABEL, each, "")
            action.setIcon(drawing.chip_icon(each.name, colour))
            if (
                each.key and each.key != each.name[0].upper() and each is not _ARTEFACT
            ):  # else the chip shows it
                action.setIconText(f"{action.text()} ({each.key})")
            action.setAutoRepeat(False)
            action.setToolTip(tip(f"{each.title} ({each.key})" if each.key else each.title))
            action.triggered.connect(partial(self._label, symbol))
            for menu, modifiers in ((ClassMenu.NEXT, "Shift+"), (ClassMenu.PREVIOUS, "Alt+Shift+")):
                step = partial(self._step, each.name, menu is ClassMenu.NEXT)
                self._add(menu, each, modifiers).triggered.connect(step)
        self.changed.emit()

    def _add(self, menu: ClassMenu, of: CaseClass, modifiers: str) -> QAction:
        action = self._acts.class_menus[menu].addAction(of.title.replace("&", "&&"))
        if of.key and (of.key.isalpha() or not modifiers):
            action.setShortcut(QKeySequence(modifiers + of.key))
        return action

    def _label(self, symbol: str, *_: object) -> None:
        if self._acts.allows(LABELLING):
            self.labelled.emit(symbol)

    def _step(self, name: str, forward: bool, *_: object) -> None:
        self.stepped.emit(name, forward)


class LabelButtons(QWidget):
    """A button for each class, `across` in a row, with its title if `text`."""

    def __init__(self, classes: ClassActions, across: int, text: bool = False) -> None:
        super().__init__()
        self._classes, self._across, self._text = classes, across, text
        self.buttons: dict[str, QToolButton] = {}  # by symbol
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4 if text else 2)
        self._grid.setColumnStretch(across, int(not text))
        classes.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        for old in self.buttons.values():
            old.hide()
            old.deleteLater()
        self.buttons = {symbol: tool(action, self._text) for symbol, action in self._classes.labels.items()}
        for number, each in enumerate(self.buttons.values()):
            each.setObjectName("answer")
            each.setIconSize(QSize(22, 22))
            if self._text:
                each.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self._grid.addWidget(each, *divmod(number, self._across))
