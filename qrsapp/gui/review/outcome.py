"""The review desk when a queue or an audit has ended: what it came to, and what to do next."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QWidget

from qrsapp.core.clock import duration
from qrsapp.core.project.contents.audits import StoredAudit
from qrsapp.core.project.contents.sittings import QueuePlan
from qrsapp.core.project.review.questions import Standing
from qrsapp.gui.common import theme, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.widgets import ActionButton, Table, button, column, holder, label, row
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.review.curve import ErrorCurve, about

_LISTED_RECORDS = 200  # those with the most errors


class Outcome(QWidget):
    """`steps` holds the handlers of "audit", "accept", "more", "unskip" and "close"."""

    def __init__(self, workspace: Workspace, acts: Actions, steps: dict[str, Callable[[], object]]) -> None:
        super().__init__()
        self._workspace = workspace
        self._tick, self.heading, self.text = label(), label(role="heading"), label(wrap=True)
        self.advice = label(role="muted", wrap=True)
        self.curve, self.records, self.figures = ErrorCurve(), Table(), Table(selectable=False)
        self.records.setFixedWidth(170)
        self.records.setAccessibleName("Errors expected in each record")
        self.figures.setAccessibleName("The audit’s figures, with 95 % intervals")
        self.figures.setFont(theme.font(11))
        self.audit = button(
            "Audit…",
            steps["audit"],
            hint="Measure how good the labels are, by blind answers on a random sample",
        )
        self.accept = button(
            "Accept all suggestions",
            steps["accept"],
            hint="They can then be learned from and exported, marked as accepted",
        )
        self.train = ActionButton(acts[Act.PAGE_RESULTS], "Train…")
        self.recruit = ActionButton(acts[Act.RECRUIT], "Recruit a learning set…")
        self.report = ActionButton(acts[Act.REPORT], "Report…")
        self.export = ActionButton(acts[Act.EXPORT_CASES], "Export…")
        self.more, self.unskip = button("", steps["more"]), button("", steps["unskip"])
        self.done = button("Close", steps["close"])
        self._words = holder(column(row(self._tick, (self.heading, 1)), self.text, self.advice, None))
        self._words.setMinimumWidth(190)
        body = row((self._words, 4), (self.curve, 3), self.records, (self.figures, 13), spacing=14)
        ways_on = self.train, self.report, self.recruit, self.audit, self.accept, self.export
        self._buttons = (*ways_on, self.more, self.unskip)
        foot = row(*self._buttons, None, self.done)
        self.setLayout(column((body, 1), foot))
        self.records.cellClicked.connect(self._show_record)

    def show_queue(self, plan: QueuePlan, standing: Standing, waiting: int) -> None:
        """`waiting` is the number of suggestions that have not been accepted."""
        noun, walked = self._workspace.state.noun, bool(plan.set or plan.keys is not None)
        spent, errors = not standing.left, standing.curve[-1]
        heading = (
            "The questions are answered"
            if not walked or not spent
            else f"“{plan.set}” is labelled"
            if plan.set
            else "All are decided"
        )
        if walked and (standing.left or standing.skipped):
            heading = f"{standing.left + standing.skipped:,} {noun} still have no answer"
        self._head(heading, finished=not (walked and (standing.left or standing.skipped)))
        self.text.setText(
            f"{words.counted(standing.answered, 'answers')} in {duration(standing.seconds)}. "
            f"About {about(errors)} of the {standing.cases:,} {noun} are expected to be wrong "
            f"({100 * errors / max(standing.cases, 1):.1f} %)."
        )
        unasked = f" Episodes not yet asked about: {standing.episodes:,}." * bool(standing.episodes)
        advice = (
            "That is the model’s own estimate: an audit measures it."
            if waiting
            else "The suggestions are accepted."
        )
        self.advice.setText(
            ("A model trained on it can be scored by an audit." if plan.set else advice) + unasked
        )
        self.curve.show_standing(standing)
        worst = sorted(standing.errors, key=lambda name: -standing.errors[name])[:_LISTED_RECORDS]
        self.records.fill(["Record", "Wrong"], [[name, about(standing.errors[name])] for name in worst])
        self.more.setText("More questions")
        self.unskip.setText(f"Ask the {standing.skipped:,} skipped")
        shown = {self.curve: True, self.records: len(worst) > 1, self.train: plan.set, self.audit: not walked}
        shown |= {
            self.accept: waiting and not walked,
            self.export: not waiting,
            self.more: not spent,
            self.unskip: standing.skipped,
        }
        onward = self._onward(len(standing.errors))
        self._offer(shown, self.train if plan.set else self.audit if waiting else onward)

    def show_audit(self, audit: StoredAudit, waiting: int) -> None:
        """The figures of a finished audit."""
        self._head(f"{audit.name} finished", finished=True)
        self.text.setText(audit.summary().replace(" %", "\N{NO-BREAK SPACE}%"))
        self.advice.setText("“To halve” is the further answers that would halve F1’s interval.")
        head, *rows = audit.rows()
        halve = (audit.answers_to_halve[name] for name, *_ in rows)
        self.figures.fill(
            ["Class", *head[1:], "To halve"],
            [[*each, f"{more:,}" if more else "–"] for each, more in zip(rows, halve, strict=True)],
            stretch=None,
        )
        self.more.setText(f"{audit.count:,} more answers")
        labels = not audit.model
        shown = {
            self.figures: True,
            self.accept: labels and waiting,
            self.export: labels and not waiting,
            self.more: audit.can_grow,
        }
        onward = self._onward(len(audit.records or self._workspace.state.records))
        self._offer(shown, self.done if audit.model else self.accept if waiting else onward)

    def _onward(self, records: int) -> QWidget:
        """What accepted labels are for: one recording's report, or a cohort's learning set."""
        return self.report if records == 1 and self._workspace.state.can.show_signal else self.recruit

    def _head(self, heading: str, finished: bool) -> None:
        colours = theme.colours()
        icon = (
            theme.icon("check-circle", colours.series[2])
            if finished
            else theme.icon("pause-circle", colours.warning)
        )
        self._tick.setPixmap(icon.pixmap(22, 22))
        self.heading.setText(heading)

    def _offer(self, shown: Mapping[QWidget, object], primary: QWidget) -> None:
        for each in (self.curve, self.records, self.figures, *self._buttons):
            each.setVisible(each is primary or bool(shown.get(each)))
        for each in (*self._buttons, self.done):
            each.setObjectName("primary" if each is primary else "")
            each.style().polish(each)

    def _show_record(self, number: int) -> None:
        self._workspace.show_record(self._workspace.state.position(self.records.cell(number, 0).text()))
