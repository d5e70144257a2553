"""The list of records, with the count of each class."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from qrsapp.core.clock import elapsed
from qrsapp.core.project.labels import Labels
from qrsapp.core.project.state import State
from qrsapp.core.project.summary import shown_counts
from qrsapp.gui.common import theme, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import LEFT, RIGHT, column, label, plain_rows, row, tip, tool
from qrsapp.gui.common.workspace import Workspace

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole


class _Counts(QAbstractTableModel):
    def __init__(self, parent: QTableView, state: State) -> None:
        super().__init__(parent)
        self.records, self.scheme, self.titles = state.records, state.scheme, list[str]()
        self.counts: list[list[int]] = []
        self.heads: list[str] = []

    def show(self, state: State, labels: Labels) -> None:
        counts = shown_counts(state, labels)
        heads = [*labels.classes, "?"][: counts.shape[1] - (not counts[:, -1].any())]
        reshaped = (len(self.counts), self.heads) != (len(counts), heads)
        if reshaped:
            self.beginResetModel()
        self.records, self.scheme = state.records, labels.scheme
        self.titles = [
            *(each.title for each in self.scheme.classes),
            "Not labelled, or artefact",
        ]
        self.counts, self.heads = counts.tolist(), heads
        if reshaped:
            self.endResetModel()
        else:
            self.dataChanged.emit(self.index(0, 0), self.index(len(counts) - 1, len(heads)))

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.counts)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.heads) + 1

    def data(self, index: Index, role: int = 0) -> object:
        record, at = self.records[index.row()], index.column()
        count = self.counts[index.row()][at - 1]
        if role == 0:
            return (f"{count:,}" if count else "·") if at else record.name
        if role == _Role.TextAlignmentRole.value:
            return RIGHT if at else LEFT
        if role == _Role.ToolTipRole.value and record.has_signal:
            beats = "detected by qrsapp" if record.detected else "from the file"
            leads = ", ".join(record.leads)
            return tip(f"{record.title}: {elapsed(record.seconds)}, {record.fs:g} Hz, {leads}; beats {beats}")
        return None

    def headerData(self, at: int, orientation: Qt.Orientation, role: int = 0) -> object:
        classes = self.scheme.classes
        if orientation != Qt.Orientation.Horizontal or at > len(self.heads):
            return None
        if role == 0:
            return self.heads[at - 1] if at else "Name"
        if role == _Role.TextAlignmentRole.value:
            return RIGHT if at else LEFT
        if role == _Role.ToolTipRole.value and at:
            return tip(self.titles[at - 1])
        if role == _Role.ForegroundRole.value and 0 < at <= len(classes):
            return QColor(theme.colours().of(self.scheme, at - 1))
        return None


class RecordsList(Panel):
    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(workspace, workspace.cases_changed, workspace.labels_changed)
        self.table = table = QTableView()
        self._model = _Counts(table, workspace.state)
        table.setModel(self._model)
        plain_rows(table)
        table.setFont(theme.font(11))
        table.horizontalHeader().setMinimumSectionSize(18)
        table.setAccessibleName("Records")
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        table.addActions(
            [acts[act] for act in (Act.REVIEW, Act.PATIENT, Act.REPORT, Act.RENAME_RECORD, Act.REMOVE_RECORD)]
        )
        self.summary = label(role="muted", wrap=True)
        tools = (tool(acts[act]) for act in (Act.ADD_FILES, Act.ADD_FOLDER, Act.PATIENT))
        self.set_content(
            column(
                row(label("Records", "strong"), None, *tools, spacing=0), (table, 1), self.summary, margin=6
            ),
            "card",
        )
        table.selectionModel().currentRowChanged.connect(self._choose)
        workspace.record_changed.connect(self._highlight)

    def refresh(self) -> None:
        state = self.workspace.state
        self._model.show(state, self.workspace.labels)
        widest = [max(counts, default=0) for counts in zip(*self._model.counts, strict=True)]
        for at, (head, count) in enumerate(zip(self._model.heads, widest, strict=False), 1):
            self.table.setColumnWidth(
                at, max(map(self.table.fontMetrics().horizontalAdvance, (head, f"{count:,}"))) + 8
            )
        names = max(
            (self.table.fontMetrics().horizontalAdvance(r.name) for r in state.records[:200]), default=0
        )
        spare = self.table.viewport().width() - sum(
            map(self.table.columnWidth, range(1, len(self._model.heads) + 1))
        )
        modes = QHeaderView.ResizeMode
        self.table.horizontalHeader().setSectionResizeMode(0, modes.Stretch if spare > 44 else modes.Fixed)
        self.table.setColumnWidth(0, min(max(names + 10, 44), 90))
        flawed = int((~state.cases.measurable).sum())
        parts = (
            words.counted(state.count, state.noun),
            words.counted(len(state.patients[0]), "patients"),
        )
        self.summary.setText(" · ".join(parts) + (f"\n{flawed:,} not measurable" if flawed else ""))
        self._highlight()

    def _choose(self, index: QModelIndex) -> None:
        if self._model.records is self.workspace.state.records and index.row() not in (
            -1,
            self.workspace.position,
        ):
            self.workspace.show_record(index.row())

    def _highlight(self) -> None:
        self.table.selectRow(self.workspace.position)
