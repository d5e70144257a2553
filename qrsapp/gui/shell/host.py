"""What the actions that open and import need of the main window."""

from PySide6.QtWidgets import QMainWindow

from qrsapp.core.project import Project
from qrsapp.gui.common.actions import Actions
from qrsapp.gui.common.jobs import Jobs
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.shell.project_view import ProjectView


class Host(QMainWindow):
    """A window that shows one project at a time. Its actions and jobs outlive any project."""

    def __init__(self) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self.project_view: ProjectView | None = None
        self.jobs = Jobs(self)
        self.acts = Actions(self.menuBar())

    def say(self, text: str) -> None:
        """Show a line in the status bar for a while."""
        self.statusBar().showMessage(text, 12_000)

    def show_project(self, project: Project | None) -> None:
        """Close what is open, and show this project or the start page."""
        raise NotImplementedError

    def report(self, error: BaseException) -> None:
        """Show an error."""
        raise NotImplementedError
