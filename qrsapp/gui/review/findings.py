"""The record on show in a few figures, and the list of its findings, worst first."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter

from qrsapp.core.clock import duration
from qrsapp.core.ecg.rhythm.findings import TITLES, Finding
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.progress import Progress
from qrsapp.core.project.queries.standing import GRAVE
from qrsapp.core.records.recording import worth_telling
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.lists import Figures, PaintedList
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import LEFT, RIGHT, Choice, column, label, row, tool
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.reports import wording


class FindingsList(Panel):
    """A click or one key goes to a finding. An episode then becomes the current one, to confirm or reject."""

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(
            workspace, workspace.record_changed, workspace.labels_changed, workspace.cases_changed
        )
        self._rhythm: Rhythm | None = None
        self._record = ""
        self._place = -1.0  # of the last finding visited; between two rows once it has left the list
        self.shown: Sequence[Finding] = ()
        self.figures, self._notes = Figures(), label(role="warning", wrap=True)
        self._notes.setMinimumWidth(1)
        self.kind = Choice(characters=12, hint="Which findings to list")
        self.list = PaintedList("Findings", self._paint, self._describe)
        self.list.set_rows(0, QSize(0, 38))
        steps = (tool(acts[act]) for act in (Act.PREVIOUS_FINDING, Act.NEXT_FINDING))
        verdicts = (tool(acts[act]) for act in (Act.CONFIRM_EPISODE, Act.REJECT_EPISODE))
        head = row((self.kind, 1), *steps, *verdicts, spacing=0)
        self.set_content(column(self.figures, self._notes, head, (self.list, 1), margin=8), "card")
        self.kind.chosen.connect(self._list)
        self.list.chosen.connect(self._visit)
        acts.handle({Act.NEXT_FINDING: lambda: self._step(1), Act.PREVIOUS_FINDING: lambda: self._step(-1)})

    def refresh(self) -> None:
        state, record = self.workspace.state, self.workspace.record
        if self.workspace.sight.hides_findings:
            self.show_notice("Findings are hidden", "They would give away the labels that you are blind to.")
        elif record and record.has_signal:
            if record.name != self._record:
                self._record, self._rhythm, self._place, self.shown = record.name, None, -1, ()
                self.list.set_rows(0)
                self._notes.setText(" ".join(worth_telling(record.notes)))
                self._notes.setVisible(bool(self._notes.text()))

            def work(progress: Progress) -> Rhythm:
                rhythm = state.rhythm(record.name)
                _ = rhythm.summary  # worked out here, off the window's thread
                return rhythm

            self.show_content()
            self.workspace.jobs.view(self, work, self._show)

    def _show(self, rhythm: Rhythm) -> None:
        if rhythm is self._rhythm:
            return
        self._rhythm, summary = rhythm, rhythm.summary
        self.figures.show_figures(_figures(rhythm))
        kinds = {name: f"{TITLES[name]} ({each.count:,})" for name, each in summary.kinds.items()}
        self.kind.fill({"": f"Findings ({len(rhythm.findings):,})"} | kinds)
        self._list()

    def _list(self) -> None:
        """Stay on the finding last visited or, if an edit has removed it, between its neighbours."""
        if self._rhythm is None:
            return
        was = self.shown[int(self._place)] if self._place in range(len(self.shown)) else None
        self.shown = self._rhythm.of_kind(self.kind.key) if self.kind.key else self._rhythm.findings
        if was:
            same = (
                n for n, each in enumerate(self.shown) if (each.kind, each.start) == (was.kind, was.start)
            )
            self._place = next(
                same, min(self._place, len(self.shown)) - 0.5 if self.sender() is not self.kind else -1
            )
        self.list.set_rows(len(self.shown))
        self.list.highlight(int(self._place) if self._place % 1 == 0 else -1)

    def _step(self, by: int) -> None:
        number = int(self._place + (by if self._place % 1 == 0 else by / 2))
        if 0 <= number < len(self.shown):
            self._visit(number)
        else:
            self.workspace.said.emit(f"There is no {'further' if by > 0 else 'earlier'} finding.")

    def _visit(self, number: int) -> None:
        record = self.workspace.record
        if record and record.name == self._record:
            self._place, finding = number, self.shown[number]
            self.list.highlight(number)
            self.workspace.go_to_time(finding.start, finding.episode)

    def _describe(self, number: int) -> str:
        finding = self.shown[number]
        details = wording.details(self._rhythm, finding) if self._rhythm else ""
        return f"{_title(finding)}{'' if finding.reviewed else ', unreviewed'}: {details}"

    def _paint(self, painter: QPainter, box: QRectF, number: int) -> None:
        finding, colours = self.shown[number], theme.colours()
        assert self._rhythm
        top = QRectF(box.left() + 4, box.top() + 3, box.width() - 8, 17)
        colour = colours.danger if finding.kind in GRAVE else colours.text
        drawing.text(painter, top.adjusted(0, 0, -16, 0), _title(finding), colour, LEFT, 12)
        mark, tone = ("✓", colours.good) if finding.reviewed else ("?", colours.warning)
        drawing.text(painter, top, mark, tone, RIGHT, 12)
        details = wording.details(self._rhythm, finding, brief=True)
        drawing.text(painter, top.translated(0, 16), details, colours.muted, LEFT)


def _title(finding: Finding) -> str:
    return (finding.episode.text if finding.episode else "") or finding.title


def _figures(rhythm: Rhythm) -> dict[str, str]:
    summary = rhythm.summary
    spread = f" ({wording.whole(summary.slowest_bpm)}–{wording.whole(summary.fastest_bpm)})"
    share = wording.percent(summary.analysable_percent)
    figures = {
        "Analysable": f"{duration(summary.analysable_s)} ({share})",
        "Heart rate": wording.whole(summary.mean_bpm, "bpm") + spread * (summary.slowest_bpm is not None),
    }
    for name, title in (("V", "Ventricular"), ("S", "Supraventricular"), ("P", "Paced")):
        if (each := summary.classes[name]).beats or name != "P":
            figures[title] = f"{each.beats:,} ({wording.percent(each.percent)})" if each.beats else "none"
    return figures | ({"AF or flutter": wording.percent(summary.af_percent)} if summary.af_s else {})
