"""Messages, questions and file choosers."""

import re
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSettings, QStandardPaths, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLabel,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from qrsapp.gui.common.widgets import Part, column, label

PROJECT_FILES = "qrsapp project (*.qrsproj)"
_LOSING = ("Remove", "Replace", "Discard")  # never what Enter does
_Buttons = QDialogButtonBox.StandardButton


class Target(NamedTuple):
    """A file that the user chose to write."""

    path: Path
    overwrite: bool  # the user has agreed to replace it


class Dialog(QDialog):
    """Some content above a named button and Cancel, or above Close."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(420)
        self.buttons = QDialogButtonBox()
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self.deleteLater)

    def lay_out(self, *parts: Part, verb: str = "") -> None:
        """Stack the parts above the buttons. `verb` names the button that accepts."""
        self.buttons.setStandardButtons(_Buttons.Ok | _Buttons.Cancel if verb else _Buttons.Close)
        self.ok = self.buttons.buttons()[0]
        if verb:
            self.ok = self.buttons.button(_Buttons.Ok)
            self.ok.setText(verb)
        self.setLayout(column(*parts, self.buttons, margin=16, spacing=10))


def form(*rows: tuple[str, QWidget]) -> QFormLayout:
    """Fields, each beside its title."""
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in rows:
        layout.addRow(title, field)
    return layout


def tell(parent: QWidget, heading: str, text: str = "", details: str = "") -> None:
    """Show a message, without waiting for it to be read."""
    box = _box(parent, QMessageBox.Icon.Information, heading, text)
    box.setDetailedText(details)
    box.open()


def ask(parent: QWidget, heading: str, text: str, *verbs: str) -> str:
    """The verb that the user chose, or "" for Cancel."""
    box = _box(parent, QMessageBox.Icon.Question, heading, text)
    buttons = {verb: box.addButton(verb, QMessageBox.ButtonRole.AcceptRole) for verb in verbs}
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(cancel if verbs[0] in _LOSING else buttons[verbs[0]])
    box.exec()
    return next((verb for verb, each in buttons.items() if each is box.clickedButton()), "")


def ask_name(parent: QWidget, title: str, name: str, verb: str) -> str:
    """The name that the user typed, or "" for Cancel."""
    dialog, field = Dialog(parent, title), QLineEdit(name)
    field.selectAll()
    dialog.lay_out(label("Name"), field, verb=verb)
    return field.text().strip() if dialog.exec() else ""


def pick_files(parent: QWidget, title: str, kinds: str) -> list[Path]:
    """The files that the user chose to open."""
    return _noted("open", QFileDialog.getOpenFileNames(parent, title, _last_folder("open"), kinds)[0])


def pick_folder(parent: QWidget, title: str) -> list[Path]:
    """The folder that the user chose, or none."""
    return _noted("open", [QFileDialog.getExistingDirectory(parent, title, _last_folder("open"))])


def pick_target(parent: QWidget, title: str, stem: str, kinds: str) -> Target | None:
    """A file to write. Its suffix is the chosen kind's, unless the user typed another that is on offer."""
    offered = re.findall(r"\*(\.\w+)", kinds)
    name, kind = QFileDialog.getSaveFileName(
        parent,
        title,
        str(Path(_last_folder("save"), stem)),
        kinds,
        options=QFileDialog.Option.DontConfirmOverwrite,
    )
    for path in _noted("save", [name]):
        if path.suffix.lower() not in offered:
            path = path.with_name(path.name + (re.findall(r"\*(\.\w+)", kind) or offered)[0])
        exists = path.exists()
        if not exists or ask(
            parent, f"Replace {path.name}?", "A file of that name is there already.", "Replace"
        ):
            return Target(path, exists)
    return None


def _box(parent: QWidget, icon: QMessageBox.Icon, heading: str, text: str) -> QMessageBox:
    box = QMessageBox(icon, "qrsapp", "", parent=parent)
    box.setText(heading)
    if text:
        box.setInformativeText(text)
        box.setObjectName("headed")
    for each in box.findChildren(QLabel):
        each.setTextFormat(Qt.TextFormat.PlainText)
    if layout := box.layout():
        layout.setContentsMargins(16, 16, 16, 16)
    box.finished.connect(box.deleteLater)
    return box


def _last_folder(purpose: str) -> str:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return str(QSettings().value(f"folder/{purpose}", documents))


def _noted(purpose: str, names: list[str]) -> list[Path]:
    paths = [Path(name) for name in names if name]
    if paths:
        QSettings().setValue(f"folder/{purpose}", str(paths[0].parent))
    return paths
