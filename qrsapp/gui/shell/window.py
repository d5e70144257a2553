"""The main window: menus, the start page or the open project, and the state of running work."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QDialog, QLineEdit

from qrsapp.core.ecg.measurement import current_stamp
from qrsapp.core.error_log import log_fault
from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project import Project
from qrsapp.core.project.storage.store import DamagedError
from qrsapp.core.weights import fitted_to
from qrsapp.gui.common import theme
from qrsapp.gui.common.actions import Act
from qrsapp.gui.common.messages import tell
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.shell.dialogs import help as help_dialogs
from qrsapp.gui.shell.host import Host
from qrsapp.gui.shell.opening import Files, remember
from qrsapp.gui.shell.project_view import ProjectView
from qrsapp.gui.shell.start import StartPage
from qrsapp.gui.shell.status import JobStatus

_USUAL_SIZE = QSize(1600, 950)


class Window(Host):
    """Remembers its place and its colours between runs."""

    def __init__(self) -> None:
        super().__init__()
        self._reported: set[str] = set()
        self.jobs.failed.connect(self.report)
        self.files = Files(self)
        self.statusBar().addPermanentWidget(JobStatus(self.jobs))
        self.statusBar().setSizeGripEnabled(False)
        self.acts.handle(
            {
                Act.CLOSE: lambda: self.show_project(None),
                Act.QUIT: self.close,
                Act.DARK: self._switch_colours,
                Act.MANUAL: lambda: help_dialogs.show_manual(self),
                Act.SHORTCUTS: lambda: help_dialogs.show_shortcuts(self, self.acts),
                Act.DESKTOP_ENTRY: lambda: help_dialogs.add_desktop_entry(self),
                Act.ABOUT: lambda: help_dialogs.show_about(self),
            },
            lasting=True,
        )
        self.acts[Act.DESKTOP_ENTRY].setVisible(sys.platform == "linux")
        settings = QSettings()
        system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.acts[Act.DARK].setChecked(bool(settings.value("dark", system_dark, bool)))
        theme.apply(self.acts[Act.DARK].isChecked())
        self.setAcceptDrops(True)
        room = self.screen().availableSize()
        self.resize(_USUAL_SIZE.boundedTo(room * 0.92))
        if self.size() != _USUAL_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        if isinstance(geometry := settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self._build()
        QTimer.singleShot(0, self, self._warm_up)

    def show_project(self, project: Project | None) -> None:
        """Close what is open, and show this project or the start page."""
        self._close_project()
        if project:
            project.reviewer = str(QSettings().value("reviewer", "")) or project.reviewer
            self.workspace = Workspace(project, self.jobs, self)
            self.workspace.said.connect(self.say)
            remember(project.path)
        self._build()

    def report(self, error: BaseException) -> None:
        """Show an error. An unexpected one is logged too, and shown once however often it recurs."""
        if isinstance(error, DamagedError):
            QTimer.singleShot(0, self, lambda: self.files.offer_rescue(error.path))
        elif isinstance(error, InputError):
            tell(self, str(error))
        elif repr(error) not in self._reported:
            self._reported.add(repr(error))
            tell(self, log_fault(error), "Everything you finished has been saved, and you can carry on.")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.files.open(paths, add=True)

    def closeEvent(self, event: QCloseEvent) -> None:
        QSettings().setValue("geometry", self.saveGeometry())
        self._close_project()
        self.jobs.drain()

    def _warm_up(self) -> None:
        QLineEdit(clearButtonEnabled=True)  # the first takes 30 ms to load its icon
        self.jobs.view(self, _load_libraries, bool)

    def _close_project(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        if self.workspace:
            self.jobs.drain()
            self.jobs.after_change = bool
            self._drop_project_view()
            self.workspace.blockSignals(True)
            self.workspace.project.close()
            self.workspace.deleteLater()
            self.workspace = None

    def _drop_project_view(self) -> None:
        if self.project_view:
            self.project_view.retire()
            self.acts.forget_handlers()
            self.project_view = None

    def _switch_colours(self) -> None:
        QSettings().setValue("dark", self.acts[Act.DARK].isChecked())
        place = (self.project_view.workplace, self.project_view.shown) if self.project_view else None
        self._drop_project_view()
        theme.apply(self.acts[Act.DARK].isChecked())
        self._build()
        if place and self.project_view and self.workspace and self.workspace.state.records:
            self.project_view.workplace = place[0]
            self.project_view.open(place[1])

    def _build(self) -> None:
        self.acts.paint_icons()
        self.acts.enable(set())
        if self.workspace is None:
            self.setWindowTitle("qrsapp")
            self.setCentralWidget(StartPage(self.acts, self.files))
            return
        self.setWindowTitle(f"{self.workspace.project.path.stem} – qrsapp")
        self.project_view = ProjectView(self.workspace, self.acts)
        self.setCentralWidget(self.project_view)


def _load_libraries(progress: Progress) -> None:
    """While the start page is read, load the slow things that a project will need. None uses Qt."""
    steps: tuple[Callable[[], object], ...] = (
        lambda: import_module("wfdb"),
        current_stamp,
        lambda: import_module("qrsapp.gui.casespace.raster").warm_up(),
        lambda: fitted_to(""),
    )
    for step in steps:
        progress.check()
        step()
