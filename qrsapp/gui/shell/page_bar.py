"""The bar above an open project: the workplaces, their tabs, who is reviewing, and the next step."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QPushButton, QTabBar, QWidget

from qrsapp.core.project.queries.standing import Standing, standings
from qrsapp.core.project.review.suggestions import unfinished
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.widgets import RIGHT, Switch, label, row, tip, tool
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.shell.pages import PAGES, Workplace, suits

Step = tuple[Act, str]  # an action, and its button's text
_NAME_WIDTH = 130  # pixels


class _StepButton(QPushButton):
    """Triggers whichever action it was last offered."""

    def __init__(self, acts: Actions, role: str = "") -> None:
        super().__init__()
        self._acts, self._act = acts, Act.RECRUIT
        self.setObjectName(role)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # Space must not press the step that takes its place
        self.clicked.connect(lambda: acts[self._act].trigger())

    def offer(self, step: Step | None) -> None:
        """Show a step, or nothing."""
        self.setVisible(step is not None)
        if step:
            self._act, action = step[0], self._acts[step[0]]
            self.setText(step[1])
            self.setEnabled(action.isEnabled())
            self.setToolTip(action.toolTip())


class PageBar(QWidget):
    """It says what the user chose; `show_page` says what is on show."""

    page_chosen = Signal(object)  # an Act
    workplace_chosen = Signal(object)

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__()
        self._workspace, self._acts = workspace, acts
        self.workplaces = Switch({each.name: each.value for each in Workplace})
        for each in self.workplaces.buttons.values():
            each.setObjectName("workplace")
            each.setFocusPolicy(
                Qt.FocusPolicy.NoFocus
            )  # a focus ring would look like the choice; it has a key
        self.tabs = QTabBar(expanding=False, drawBase=False, usesScrollButtons=False)
        self._listed: list[Act] = []  # the page of each tab
        self._simulated, self._selected = label("Simulated data", "badge"), label(role="muted")
        self._simulated.setFixedHeight(22)
        self._selected.setMinimumWidth(1)
        self._selected.setAlignment(RIGHT)
        self.reviewer = tool(acts[Act.REVIEWER], text=True)
        self.next_step, self.other_step = _StepButton(acts, "primary"), _StepButton(acts)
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
                self.other_step,
                self.next_step,
            )
        )
        self.tabs.currentChanged.connect(lambda number: self.page_chosen.emit(self._listed[number]))
        self.workplaces.chosen.connect(lambda: self.workplace_chosen.emit(Workplace[self.workplaces.key]))

    def show_page(self, workplace: Workplace, shown: Act, asking: bool) -> None:
        """Bring all up to date, once the actions have been enabled or disabled.

        No step is offered while a question is on show: the next step is to answer it.
        """
        workspace, state = self._workspace, self._workspace.state
        self.workplaces.key = workplace.name
        listed = [act for act, page in PAGES.items() if workplace in page.workplaces and suits(act, state)]
        with QSignalBlocker(self.tabs):
            if listed != self._listed:
                self._listed = listed
                while self.tabs.count():
                    self.tabs.removeTab(0)
                self._acts.number(listed)
                for number, act in enumerate(listed):
                    self.tabs.addTab(act.title)
                    keys = self._acts[act].shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                    self.tabs.setTabToolTip(number, keys)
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
        main, other = (None, None) if asking else self._steps(workplace)
        if shown is Act.PAGE_REVIEW:  # which has a main button of its own
            main, other = None, main if main and main[0] is Act.ACCEPT else None
        self.next_step.offer(main)
        self.other_step.offer(other)
        for act, edit in ((Act.UNDO, state.undo_text), (Act.REDO, state.redo_text)):
            if edit:
                self._acts[act].setToolTip(tip(f"{act.title}: {edit} ({act.keys_text})"))

    def _steps(self, workplace: Workplace) -> tuple[Step | None, Step | None]:
        """The main step and another. In Review the main one is about the record on show."""
        workspace, state = self._workspace, self._workspace.state
        found = standings(workspace.labels)
        waiting = found.count(Standing.WAITING) + found.count(Standing.STARTED)
        learning = workplace is Workplace.LEARN or not state.can.show_signal
        other: Step | None = None
        if any(unfinished(state, workspace.project.reviewer)):
            other = Act.REVIEW, "Resume the questions"
        elif state.can.show_signal and (waiting > 1 or (waiting and learning)):
            other = Act.PAGE_REVIEW, "Label the cohort…"
        elif waiting and not state.can.show_signal:
            other = Act.PAGE_REVIEW, "Label the cases…"
        if learning:
            return (Act.RECRUIT, "Recruit…"), other
        if found[workspace.position] is Standing.WAITING:
            return (Act.LABEL_RECORD, "Label this record"), other
        if found[workspace.position] is Standing.STARTED:
            return (Act.ACCEPT, "Finish this record…"), other or (Act.LABEL_RECORD, "More questions")
        return (Act.REPORT, "Report…"), other
