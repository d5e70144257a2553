"""The page on several reviewers: how far two agree, and the way to settle where they differ."""

from functools import partial

from PySide6.QtWidgets import QHeaderView

from qrsapp.core.arrays import Ints
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.queries.agreement import Agreement, agreements, disagreements
from qrsapp.gui.common import theme, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import ActionButton, Choice, Table, block, button, column, label, row, tip
from qrsapp.gui.common.workspace import NO_ROWS, Workspace


class ReviewersPage(Panel):
    """A click on a cell of the confusion matrix selects its cases."""

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(workspace, workspace.labels_changed, workspace.cases_changed)
        self._acts = acts
        self._pairs: list[Agreement] = []
        self._disputed = NO_ROWS  # keys
        self.pair = Choice(characters=24, hint="The two reviewers to compare")
        self.summary, self._axes = label(role="strong", wrap=True), label(role="muted", wrap=True)
        self.matrix = Table()
        self.matrix.setSelectionBehavior(self.matrix.SelectionBehavior.SelectItems)
        self.matrix.setAccessibleName("Agreement of two reviewers")
        self.decide = button("", self._decide, "primary", "Give a deciding answer wherever reviewers differ")
        merge = ActionButton(acts[Act.MERGE], "Merge labels…")
        top = row(self.pair, (self.summary, 1), merge, self.decide, spacing=10)
        self.set_content(column(top, (self.matrix, 1), self._axes, margin=8), "card")
        self.pair.chosen.connect(self._show_pair)
        for signal in (self.matrix.cellClicked, self.matrix.cellActivated):
            signal.connect(self._select)

    def refresh(self) -> None:
        if self.workspace.sight.blind:
            remedy = "Reviewer…", self._acts[Act.REVIEWER].trigger
            self.show_notice("You are labelling blind", "Agreement would show the others’ labels.", remedy)
        else:
            self.workspace.jobs.view(self, partial(_compare, self.workspace.state), self._compared)

    def _compared(self, outcome: tuple[list[Agreement], Ints]) -> None:
        self._pairs, self._disputed = outcome
        if not self._pairs:
            text = (
                "Agreement shows here once two reviewers have labelled the same cases. Merge a second "
                "annotation file, a sheet of labels or a colleague’s copy of the project, or label under "
                "another name."
            )
            self.show_notice("One reviewer so far", text, ("Merge labels…", self._acts[Act.MERGE].trigger))
            return
        self.pair.fill({f"{x.first}\n{x.second}": f"{x.first} and {x.second}" for x in self._pairs})
        count = len(self._disputed)
        self.decide.setText(f"Decide {words.counted(count, 'disagreements')}" if count else "All decided")
        block(self.decide, "" if count else "No disagreement is waiting.")
        self._show_pair()
        self.show_content()

    def _show_pair(self) -> None:
        pair, colours = self._pairs[self.pair.currentIndex()], theme.colours()
        titles = [words.class_title(self.workspace.state.scheme.for_review, name) for name in pair.classes]
        self.summary.setText(pair.figures)
        self._axes.setText(f"Rows: {pair.first}. Columns: {pair.second}. Click a count to select its cases.")
        counts = pair.confusion.tolist()
        cells = [
            [title, *(f"{n:,}" if n else "·" for n in each)]
            for title, each in zip(titles, counts, strict=True)
        ]
        self.matrix.fill(["", *titles], cells, stretch=None)
        if len(titles) <= 7:
            self.matrix.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for first, each in enumerate(counts):
            for second, count in enumerate(each):
                if count:
                    cell, tone = (
                        self.matrix.cell(first, second + 1),
                        colours.accent if first == second else colours.warning,
                    )
                    cell.setBackground(theme.faded(tone, 0.08 + 0.25 * (count / sum(each)) ** 0.6))
                    cell.setToolTip(tip(f"{pair.first}: {titles[first]}. {pair.second}: {titles[second]}."))

    def _select(self, first: int, at: int) -> None:
        if at:
            pair = self._pairs[self.pair.currentIndex()]
            title = f"{pair.classes[first]} against {pair.classes[at - 1]}"
            self.workspace.select(self.workspace.state.rows_of(pair.cell(first, at - 1)), title, visit=True)

    def _decide(self) -> None:
        self.workspace.decision_asked.emit(self.workspace.state.rows_of(self._disputed))


def _compare(state: State, _: Progress) -> tuple[list[Agreement], Ints]:
    return agreements(state), state.keys(disagreements(state))
