"""The review desk before a queue: what to label, for how long, and by whom."""

from collections.abc import Callable, Iterable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QWidget,
)

from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.sittings import QueuePlan
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.review.suggestions import unannotated
from qrsapp.gui.common import words
from qrsapp.gui.common.messages import Dialog
from qrsapp.gui.common.widgets import Choice, button, column, label, number_box, row, tip
from qrsapp.gui.common.workspace import Workspace

_BARE, _ALL, _SHOWN, _CHOSEN, _SET = "bare", "all", "shown", "chosen", "set:"
_ANSWERS_A_RECORD, _LEAST_ANSWERS, _MOST_ANSWERS, _MINUTES = 8, 20, 400, 30  # the budgets first offered
_HALF_HOUR_S = 1800


def usual_budget(records: Iterable[Record]) -> int:
    """A few answers for each record. Beyond half an hour they grow with the square root of its length."""
    weight = sum(max(each.seconds / _HALF_HOUR_S, 1) ** 0.5 if each.has_signal else 1 for each in records)
    return min(max(int(_ANSWERS_A_RECORD * weight), _LEAST_ANSWERS), _MOST_ANSWERS)


def _table_note(state: State) -> str:
    """What becomes of the labels that a table came with."""
    if state.can.show_signal or not (labelled := np.count_nonzero(state.labels_seen().in_file)):
        return ""
    if labelled == state.count:
        return " Every case has a class already. Those stay hidden, so yours is a second opinion."
    return (
        f" Only the {state.count - labelled:,} without a class are asked about."
        " To build on the others, start from a model trained on them."
    )


class RecordsDialog(Dialog):
    """Choose some of the project's records."""

    def __init__(self, parent: QWidget, names: list[str]) -> None:
        super().__init__(parent, "Records to label")
        self.list = QListWidget()
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.addItems(names)
        self.lay_out(label("Ctrl or Shift chooses several.", "muted"), self.list, verb="Choose")
        self.ok.setEnabled(False)
        self.list.itemSelectionChanged.connect(lambda: self.ok.setEnabled(bool(self.list.selectedItems())))


class Setup(QWidget):
    """The settings of a new queue, and the ways on from an earlier one."""

    def __init__(
        self,
        workspace: Workspace,
        start: Callable[[], object],
        resume: Callable[[], object],
        audit: Callable[[], object],
        audited: Callable[[], object],
    ) -> None:
        super().__init__()
        self._workspace, self._chosen = workspace, tuple[int, ...]()
        self._bare = tuple[int, ...]()  # the ids of the records that came without labels
        self._applied = ""  # the model that was last seen to have made the suggestions
        self._offered: object = None  # what the budget was last offered for
        self.heading, self.text = label(role="heading"), label(role="muted", wrap=True)
        self.scope = Choice(characters=18, hint="What to label")
        self.budget = number_box(1, 99_999, _LEAST_ANSWERS)
        self.budget.setAccessibleName("Budget")
        self.unit = Choice(
            {"answers": "answers", "minutes": "minutes", "": "no limit"}, hint="The budget’s unit"
        )
        self.model = Choice(characters=18, hint="What makes the first suggestions")
        self.name = QLineEdit(workspace.project.reviewer)
        self.name.setAccessibleName("Your name")
        self.name.setToolTip(tip("Only the answers given under this name are shown and learned from."))
        self._named = workspace.project.reviewer
        self.blind = QCheckBox("Hide the suggestions")
        self.start, self.resume = button("", start), button("", resume, "primary")
        self.audit = button(
            "Audit…", audit, hint="Measure how good the labels are, by blind answers on a random sample"
        )
        self.audited = button("", audited)
        grid = QGridLayout()
        fields = (
            ("Label", row(self.scope)),
            ("For", row(self.budget, (self.unit, 1))),
            ("Start from", row(self.model)),
            ("Your name", row(self.name)),
        )
        for number, (title, field) in enumerate(fields):
            grid.addWidget(label(title, "muted"), number // 2, 3 * (number % 2))
            grid.addLayout(field, number // 2, 3 * (number % 2) + 1)
        grid.setColumnMinimumWidth(2, 12)
        grid.addWidget(self.blind, 1, 5, Qt.AlignmentFlag.AlignRight)
        foot = row(self.resume, self.start, None, self.audited, self.audit)
        self.setLayout(column(self.heading, self.text, row(grid, None), None, foot, margin=4, spacing=8))
        self.scope.chosen.connect(self._scope_chosen)
        self.unit.chosen.connect(self._unit_chosen)
        self.name.returnPressed.connect(start)

    def plan(self) -> QueuePlan:
        """The queue that the fields describe."""
        scope, unit, budget = self.scope.key, self.unit.key, self.budget.value()
        return QueuePlan(
            self._records(),
            scope.removeprefix(_SET) if scope.startswith(_SET) else "",
            answers=budget if unit == "answers" else None,
            minutes=budget if unit == "minutes" else None,
            model=self.model.key,
            blind=self.blind.isChecked(),
        )

    def plan_for(self, record: Record) -> QueuePlan:
        """The usual queue over one record."""
        self.refresh("")
        budget, blind = usual_budget([record]), self.blind.isChecked()
        return QueuePlan((record.id,), answers=budget, model=self.model.key, blind=blind)

    def refresh(self, resumable: str) -> None:
        """`resumable` words the work that can be resumed, if there is any."""
        state, record, reviewer = (
            self._workspace.state,
            self._workspace.record,
            self._workspace.project.reviewer,
        )
        several, noun = len(state.records) > 1, state.noun
        self.heading.setText(f"Label the {noun} in a few answers")
        self.text.setText(
            f"qrsapp asks about the {noun[:-1]} whose answer is worth most, and suggests the others’ classes."
            + " What one record teaches carries to the rest." * several
            + " Dangerous episodes come first." * state.can.read_rhythm
            + _table_note(state)
        )
        scopes = {_ALL: f"All {len(state.records):,} records" if several else state.records[0].name}
        self._bare = unannotated(state)
        if 0 < len(self._bare) < len(state.records):
            scopes = {_BARE: words.counted(len(self._bare), "unlabelled records")} | scopes
        if several and record:
            chosen = words.counted(len(self._chosen), "chosen records") if self._chosen else "Some records"
            scopes |= {_SHOWN: f"Only {record.name}", _CHOSEN: f"{chosen}…"}
        self.scope.fill(scopes | {_SET + name: f"The set “{name}”" for name in state.sets})
        first = "The first guess" if state.can.show_signal else "Nothing"
        self.model.fill({"": first} | {name: name for name in state.models})
        self._follow_applied()
        if reviewer != self._named:
            self._named = reviewer
            self.name.setText(reviewer)
        self._offer_budget()
        self.resume.setText(f"Resume {resumable} (R)")
        self.resume.setVisible(bool(resumable))
        self.start.setText("Start anew" if resumable else "Start (R)")
        self.start.setObjectName("" if resumable else "primary")
        self.start.style().polish(self.start)
        finished = [each for each in state.audits.values() if each.finished and each.answered]
        self.audited.setVisible(bool(finished))
        self.audited.setText(f"Result of {finished[-1].name.lower()}" if finished else "")

    def _follow_applied(self) -> None:
        """Start from a model that has been applied, so that the first answer does not replace its work."""
        state = self._workspace.state
        applied = [name for name in state.models if name in state.labels_seen().suggesters]
        if applied and applied[-1] != self._applied:
            self.model.key = self._applied = applied[-1]

    def _records(self) -> tuple[int, ...]:
        record = self._workspace.record
        return {_SHOWN: (record.id,) if record else (), _CHOSEN: self._chosen, _BARE: self._bare}.get(
            self.scope.key, ()
        )

    def _offer_budget(self) -> None:
        """A set is labelled whole. Records get a few answers each."""
        whole = self.scope.key.startswith(_SET)
        count = len(self._records() or self._workspace.state.records)
        if (whole, count) != self._offered:
            self._offered = whole, count
            self.unit.key = "" if whole else "answers"
            self._unit_chosen()

    def _unit_chosen(self) -> None:
        ids = set(self._records())
        answers = usual_budget(each for each in self._workspace.state.records if each.id in ids or not ids)
        self.budget.setValue(_MINUTES if self.unit.key == "minutes" else answers)
        self.budget.setVisible(bool(self.unit.key))

    def _scope_chosen(self) -> None:
        if self.scope.key == _CHOSEN:
            records = self._workspace.state.records
            dialog = RecordsDialog(self, [record.name for record in records])
            if dialog.exec():
                self._chosen = tuple(
                    sorted(records[index.row()].id for index in dialog.list.selectedIndexes())
                )
                self.scope.setItemText(
                    self.scope.currentIndex(), f"{words.counted(len(self._chosen), 'chosen records')}…"
                )
            elif not self._chosen:
                self.scope.key = _ALL
        self._offer_budget()


class AuditDialog(Dialog):
    """What to audit, and with how many answers."""

    def __init__(self, parent: QWidget, models: list[str], model: str) -> None:
        super().__init__(parent, "Audit")
        self.subject = Choice(
            {"": "My labels and suggestions"} | {name: f"The model “{name}”" for name in models},
            hint="What to audit",
        )
        self.subject.key = model
        self.count = number_box(10, 5_000, 200)
        self.count.setAccessibleName("Answers")
        text = (
            "You label a random sample with every suggestion hidden. The result is each class’s "
            "sensitivity, positive predictivity and count, with 95 % intervals. "
            "Your answers are learned from only afterwards."
        )
        fields = row((self.subject, 1), label("with", "muted"), self.count, label("answers", "muted"))
        self.lay_out(label(text, wrap=True), fields, verb="Start")
