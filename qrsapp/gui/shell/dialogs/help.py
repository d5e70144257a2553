"""The Help menu: the manual, the shortcut sheet, the desktop entry and the About box."""

import sys
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt, QUrl
from PySide6.QtGui import QAction, QFont, QImage, QKeySequence, QTextDocument
from PySide6.QtWidgets import QLabel, QTextBrowser, QWidget

from qrsapp.core.about import RESEARCH_ONLY, VERSION, shipped
from qrsapp.core.writing import written_whole
from qrsapp.gui.common import theme
from qrsapp.gui.common.actions import Act, Actions, ClassMenu
from qrsapp.gui.common.messages import Dialog, tell
from qrsapp.gui.common.widgets import Table, button, column, label, row

_PICTURE_WIDTH = 800
_CREDIT = (
    "After P. Augustyniak, “Clinical Examples as Non-uniform Learning and Testing Sets”, ICAISC 2010.\n\n"
    "The shipped weights were fitted to PhysioNet’s databases and the VitalDB Arrhythmia Database, which "
    "were labelled by their own annotators. Each weights file names and credits its records."
)


class _Manual(QTextBrowser):
    """Shows the shipped pages, and follows no link that leaves them."""

    def __init__(self) -> None:
        super().__init__()
        self.setOpenLinks(False)
        self.setFont(QFont(self.font().family(), 10))  # Markdown's margins are worked out from points
        self.document().setDocumentMargin(18)
        self.anchorClicked.connect(self._follow)
        self.setSource(QUrl.fromLocalFile(shipped("docs") / "index.md"))

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        image = QImage(self.source().resolved(QUrl(name)).toLocalFile())
        image.setDevicePixelRatio(self.devicePixelRatioF())
        width = min(image.width(), round(_PICTURE_WIDTH * self.devicePixelRatioF()))
        return image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)

    def _follow(self, link: QUrl) -> None:
        page = self.source().resolved(link)
        if page.isLocalFile() and Path(page.toLocalFile()).is_file():
            self.setSource(page)


def show_manual(parent: QWidget) -> None:
    """Open the manual at its contents."""
    dialog, pages = Dialog(parent, "qrsapp manual"), _Manual()
    dialog.lay_out(row(button("Back", pages.backward), button("Contents", pages.home), None), (pages, 1))
    dialog.resize(900, 660)
    dialog.show()


def show_shortcuts(parent: QWidget, acts: Actions) -> None:
    """List the keys in force, those of the open project's classes first."""
    dialog, tables = Dialog(parent, "Keyboard shortcuts"), []
    for menus in (("Review", "Learn"), ("Edit", "Go"), ("View",), ("File", "Help")):
        rows = _class_keys(acts) if "Review" in menus else []
        for menu in menus:
            listed = (act for act in Act if act.value.menu.strip("-&").startswith(menu))
            rows += [[act.title, _keys(acts[act])] for act in listed if acts[act].shortcuts()]
        tables.append(table := Table(selectable=False))
        table.fill([", ".join(menus), "Keys"], rows)
    dialog.lay_out(row(*tables, spacing=8))
    dialog.resize(1320, 660)
    dialog.show()


def _keys(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


def _class_keys(acts: Actions) -> list[list[str]]:
    labels = [each for each in acts.class_menus[ClassMenu.LABEL].actions() if each.shortcuts()]
    rows = [[f"Label as {each.text().replace('&&', '&')}", _keys(each)] for each in labels]
    steps = [["Next of a class", "Shift+its key"], ["Previous of a class", "Alt+Shift+its key"]]
    return (rows or [["Label as a class", "Its key"]]) + steps


def add_desktop_entry(parent: QWidget) -> None:
    """Put qrsapp in the applications menu of a Linux desktop."""
    folder = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation))
    entry = (shipped("resources") / "qrsapp.desktop").read_text(encoding="utf-8")
    module = "" if getattr(sys, "frozen", False) else " -m qrsapp"  # a bundle's executable is qrsapp itself
    entry = entry.replace("Exec=qrsapp", f'Exec="{sys.executable}"{module}')
    folder.mkdir(parents=True, exist_ok=True)
    with written_whole(folder / "qrsapp.desktop", overwrite=True) as draft:
        draft.write_text(
            entry.replace("Icon=qrsapp", f"Icon={shipped('resources') / 'icon.svg'}"), encoding="utf-8"
        )
    tell(parent, "qrsapp is now in your applications menu.")


def show_about(parent: QWidget) -> None:
    """Show the version and the credits."""
    dialog, logo = Dialog(parent, "About qrsapp"), QLabel()
    logo.setPixmap(theme.application_icon().pixmap(56, 56))
    heading = column(label(f"qrsapp {VERSION}", "heading"), label(RESEARCH_ONLY, "warning"))
    dialog.lay_out(row(logo, heading, None, spacing=14), label(_CREDIT, wrap=True))
    dialog.open()
