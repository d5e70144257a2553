"""The bar above an open project: the workplaces, their tabs, who is reviewing, and the next step."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QTabBar, QWidget

from qrsapp.core.project.review.standing import Standing, standings
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.widgets import RIGHT, Switch, button, label, row, tip, tool
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.shell.pages import PAGES, Workplace, suits

_NEXT_STEPS = {
    Standing.WAITING: (Act.REVIEW, "Label the beats"),
    Standing.STARTED: (Act.ACCEPT, "Finish the review"),
}
_NAME_WIDTH = 130  # pixels


class PageBar(QWidget):
    """It says what the user chose; `show_page` says what is on show."""

    page_chosen = Signal(object)  # an Act
    workplace_chosen = Signal(object)

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__()
        self._workspace, self._acts, self._step = workspace, acts, Act.RECRUIT
        self.workplaces = Switch({each.name: each.value for each in Workplace})
        for each in self.workplaces.buttons.values():
            each.setObjectName("workplace")
        self.tabs = QTabBar(expanding=False, drawBase=False, usesScrollButtons=False)
        self._listed: list[Act] = []  # the page of each tab
        self._simulated, self._selected = label("Simulated data", "badge"), label(role="muted")
        self._simulated.setFixedHeight(22)
        self._selected.setMinimumWidth(1)
        self._selected.setAlignment(RIGHT)
        self.reviewer = tool(acts[Act.REVIEWER], text=True)
        self.next_step = button("", lambda: acts[self._step].trigger(), "primary")
        undo, redo = tool(acts[Act.UNDO]), tool(acts[Act.REDO])
        self.setLayout(
            row(
                self.workplaces,
                self.tabs,
                (self._selected, 1),
                self._simulated,
                self.reviewer,
                undo,
                redo,
                self.next_step,
            )
        )
        self.tabs.currentChanged.connect(lambda number: self.page_chosen.emit(self._listed[number]))
        self.workplaces.chosen.connect(lambda: self.workplace_chosen.emit(Workplace[self.workplaces.key]))

    def show_page(self, workplace: Workplace, shown: Act) -> None:
        """Bring all up to date, once the actions have been enabled or disabled."""
        workspace, state = self._workspace, self._workspace.state
        self.workplaces.key = workplace.name
        listed = [act for act, page in PAGES.items() if workplace in page.workplaces and suits(act, state)]
        with QSignalBlocker(self.tabs):
            if listed != self._listed:
                self._listed = listed
                while self.tabs.count():
                    self.tabs.removeTab(0)
                for act in listed:
                    self.tabs.addTab(act.title)
            self.tabs.setCurrentIndex(listed.index(shown))
        self._simulated.setVisible(state.simulated)
        title = f" ({workspace.selection_title})" if workspace.selection_title else ""
        count = len(workspace.selection)
        self._selected.setText(f"{words.counted(count, state.noun)} selected{title}" if count else "")
        name = self.fontMetrics().elidedText(
            workspace.project.reviewer, Qt.TextElideMode.ElideRight, _NAME_WIDTH
        )
        self._acts[Act.REVIEWER].setIconText(
            name.replace("&", "&&") + (", blind" if workspace.sight.blind else "")
        )
        self._step, text = self._review_step() if workplace is Workplace.REVIEW else (Act.RECRUIT, "Recruit…")
        self.next_step.setText(text)
        self.next_step.setEnabled(self._acts[self._step].isEnabled())
        self.next_step.setToolTip(self._acts[self._step].toolTip())
        for act, edit in ((Act.UNDO, state.undo_text), (Act.REDO, state.redo_text)):
            if edit:
                self._acts[act].setToolTip(tip(f"{act.title}: {edit} ({act.keys_text})"))

    def _review_step(self) -> tuple[Act, str]:
        workspace = self._workspace
        if not workspace.state.can.show_signal:
            return Act.REVIEW, "Label the cases"
        return _NEXT_STEPS.get(standings(workspace.labels)[workspace.position], (Act.REPORT, "Report…"))
