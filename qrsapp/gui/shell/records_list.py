"""The list of records. Review shows each one's standing and findings, and Learn its class counts."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QFontMetrics, QPainter, QResizeEvent
from PySide6.QtWidgets import QLineEdit

from qrsapp.core.arrays import Ints
from qrsapp.core.clock import duration
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.queries.standing import GRAVE, Standing, main_findings, standings
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.lists import PaintedList
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import LEFT, RIGHT, column, label, row, tool
from qrsapp.gui.common.workspace import NO_ROWS, Workspace

_LINE, _GAP, _SMALL = 15, 9, 11  # pixels: a row's lower lines, the room between counts, and their font
_MARGINS = 36  # pixels of the panel's width that a row's text cannot use
_FINDING_LINES = 2
_MANY = 24  # records, above which the list can be searched
_MENU = (Act.REVIEW, Act.REPORT, Act.PATIENT, Act.RENAME_RECORD, Act.REMOVE_RECORD)


class RecordsList(Panel):
    """Findings are worked out only for the records in sight."""

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(workspace, workspace.cases_changed, workspace.labels_changed)
        self._state, self._labels = workspace.state, workspace.labels  # those that the rows are of
        self._positions: Ints = NO_ROWS
        self._counts: Ints = np.zeros((0, 1), np.int64)
        self._names: list[str] = []  # of the classes, cut to fit
        self.standings: list[Standing] = []
        self.findings: dict[
            str, list[str]
        ] = {}  # by record name; an entry stays until a newer one replaces it
        self._current: set[str] = set()  # the entries that are of the present labels
        self._wanted: set[str] = set()
        self._soon_findings = QTimer(self, singleShot=True, interval=0)
        self._soon_findings.timeout.connect(self._ask_findings)
        self.list = PaintedList("Records", self._paint, self._describe)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.list.addActions([acts[act] for act in _MENU])
        self.search = QLineEdit(placeholderText="Find a record", clearButtonEnabled=True)
        self.summary = label(role="muted", wrap=True)
        self.summary.setMinimumWidth(1)
        tools = (tool(acts[act]) for act in (Act.ADD_FILES, Act.ADD_FOLDER, Act.PATIENT))
        head = row(label("Records", "strong"), None, *tools, spacing=0)
        self.set_content(column(head, self.search, (self.list, 1), self.summary, margin=6), "card")
        self.list.chosen.connect(self._choose)
        self.search.textChanged.connect(self.invalidate)
        self.search.returnPressed.connect(self._take_first)
        workspace.record_changed.connect(self._highlight)

    def refresh(self) -> None:
        state, labels = self._state, self._labels = self.workspace.state, self.workspace.labels
        self._counts, self.standings, self._current = labels.class_counts, standings(labels), set()
        self.search.setVisible(len(state.records) > _MANY)
        wanted = self.search.text().strip().casefold() * self.search.isVisible()
        self._positions = np.arange(len(state.records))
        if wanted:
            self._positions = np.flatnonzero([wanted in record.name.casefold() for record in state.records])
        metrics, cut = QFontMetrics(theme.font(_SMALL)), Qt.TextElideMode.ElideRight
        self._names = [metrics.elidedText(name, cut, self.width() // 2) for name in labels.scheme.names]
        digits = np.ceil(np.log10(self._counts + 1)).sum(axis=1)
        longest = (self._lay_out(self._count_entries(at)) for at in np.argsort(-digits)[:_MANY].tolist())
        lines = (
            _FINDING_LINES if self._shows_findings else 1 + max((x[-1][0] for x in longest if x), default=0)
        )
        self.list.set_rows(len(self._positions), QSize(0, 23 + _LINE * lines))
        lines_below = [
            f"{words.counted(state.count, state.noun)} · {words.counted(state.patient_count, 'patients')}"
        ]
        if self._shows_findings and (done := self.standings.count(Standing.FINISHED)):
            lines_below.append(f"Beats reviewed in {done:,} of {len(state.records):,}")
        elif flawed := state.count - np.count_nonzero(state.cases.measurable):
            lines_below.append(f"{flawed:,} not measurable")
        self.summary.setText("\n".join(lines_below))
        self._highlight()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.invalidate()

    @property
    def _shows_findings(self) -> bool:
        sight = self.workspace.sight
        return sight.review and self._state.can.read_rhythm and not sight.hides_findings

    def _count_entries(self, position: int) -> list[tuple[str, str]]:
        """The text and colour of each count that is not 0."""
        colours, names, scheme = theme.colours(), self._names, self._labels.scheme
        tones = [*(colours.of(scheme, code) for code in range(len(names))), colours.muted]
        entries = zip([*names, "?"], self._counts[position].tolist(), tones, strict=True)
        return [(f"{name} {count:,}", tone) for name, count, tone in entries if count]

    def _lay_out(self, entries: list[tuple[str, str]]) -> list[tuple[int, float, str, str]]:
        """Each entry with its line and left edge. Lines break between entries, so that none is clipped."""
        metrics, placed, line, x = QFontMetrics(theme.font(_SMALL)), [], 0, 0.0
        for text, colour in entries:
            if x and x + metrics.horizontalAdvance(text) > self.width() - _MARGINS:
                line, x = line + 1, 0
            placed.append((line, x, text, colour))
            x += metrics.horizontalAdvance(text) + _GAP
        return placed

    def _paint(self, painter: QPainter, box: QRectF, number: int) -> None:
        position, colours = int(self._positions[number]), theme.colours()
        record = self._state.records[position]
        standing = self.standings[position].given(self.findings.get(record.name, ()))
        top, taken = QRectF(box.left() + 5, box.top() + 3, box.width() - 10, 17), 0
        if self.workspace.sight.review:
            tones = {
                Standing.FINISHED: colours.good,
                Standing.BEATS_FINISHED: colours.warning,
                Standing.STARTED: colours.accent,
            }
            text = "✓ " * (standing is Standing.FINISHED) + standing.value
            drawing.text(painter, top, text, tones.get(standing, colours.muted), RIGHT, 10)
            taken = painter.fontMetrics().horizontalAdvance(text) + 6
        drawing.text(painter, top.adjusted(0, 0, -taken, 0), record.name, colours.text, LEFT, 12)
        below = QRectF(top.bottomLeft(), QPointF(top.right(), top.bottom() + _LINE))
        if self._shows_findings:
            if record.name not in self._current:
                self._wanted.add(record.name)
                self._soon_findings.start()
            found = self.findings.get(record.name, ())
            entries = [(text, colours.danger if text.startswith(GRAVE) else colours.muted) for text in found]
        else:
            entries = self._count_entries(position)
        for line, x, text, colour in self._lay_out(entries):
            if (place := below.translated(x, line * _LINE)).bottom() < box.bottom():
                drawing.text(painter, place, text, colour, LEFT, _SMALL)

    def _describe(self, number: int) -> str:
        record = self._state.records[self._positions[number]]
        if not record.has_signal:
            return " ".join([record.title, *record.notes])
        beats = "detected by qrsapp" if record.detected else "from the file"
        leads = ", ".join(record.leads)
        facts = f"{record.title}: {duration(record.seconds)}, {record.fs:g} Hz, {leads}; beats {beats}."
        return " ".join(
            [facts, ", ".join(self.findings.get(record.name, ())) * self._shows_findings, *record.notes]
        )

    def _ask_findings(self) -> None:
        names = self._wanted & {record.name for record in self._state.records}
        self.workspace.jobs.view(
            self, partial(_findings, self._state, names), partial(self._found, self._state)
        )

    def _found(self, state: State, findings: dict[str, list[str]]) -> None:
        self.findings |= findings
        self._wanted -= findings.keys()
        self._current |= findings.keys() if state is self._state else set()
        self.list.viewport().update()

    def _take_first(self) -> None:
        if len(self._positions):
            self._choose(0)
            self.list.setFocus()

    def _choose(self, number: int) -> None:
        position = int(self._positions[number])
        if self._state.records is self.workspace.state.records and position != self.workspace.position:
            self.workspace.show_record(position)

    def _highlight(self) -> None:
        self.list.highlight(int(next(iter(np.flatnonzero(self._positions == self.workspace.position)), -1)))


def _findings(state: State, names: set[str], progress: Progress) -> dict[str, list[str]]:
    found = {}
    for name in names:
        progress.check()
        found[name] = main_findings(state.rhythm(name))
    return found
