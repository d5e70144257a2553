"""The dialog in which a reader sees a record's report, completes it and saves it."""

from collections import Counter, defaultdict
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from qrsapp.core.ecg.rhythm.findings import TITLES, Finding
from qrsapp.core.progress import Progress
from qrsapp.core.writing import file_stem
from qrsapp.gui.common.messages import Dialog, ask, form, pick_target
from qrsapp.gui.common.widgets import button, column, holder, label, row, tip
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.reports.holter import Form, lay_out, save_report, usual_strips
from qrsapp.gui.reports.page import A4
from qrsapp.gui.reports.subject import Subject
from qrsapp.gui.reports.wording import details

_MOST_OFFERED = 50  # strips of each kind
_TYPING_MS = 300


def show_report(parent: QWidget, workspace: Workspace) -> None:
    """Open the preview of the record on show, once the edits under way are saved."""
    assert workspace.record
    work = partial(Subject.of, workspace.project, workspace.record.name)

    def prepare(_: object) -> None:
        workspace.jobs.task(
            workspace,
            "Preparing the report",
            work,
            lambda found: ReportDialog(parent, workspace, found).open(),
        )

    workspace.edit(bool, prepare)


class ReportDialog(Dialog):
    """The fields and strips on the left, and the pages as they will print on the right."""

    def __init__(self, parent: QWidget, workspace: Workspace, subject: Subject) -> None:
        super().__init__(parent, f"Report of {subject.record.title}")
        self._workspace, self._subject = workspace, subject
        self.identifier = QLineEdit(maxLength=60, placeholderText="Patient or study number")
        self.date = QLineEdit(maxLength=24, placeholderText="Of the recording")
        self.signed_by = QLineEdit(maxLength=60, placeholderText="For the signature line")
        self.conclusion = QPlainTextEdit(tabChangesFocus=True)
        self.conclusion.setFixedHeight(110)
        self.strips = QTreeWidget(columnCount=2)
        self.strips.setHeaderHidden(True)
        self.strips.setIndentation(14)
        self.strips.setAccessibleName("Strips to print")
        self._offered: dict[Finding, QTreeWidgetItem] = {}
        self._list_strips()
        self._count = label("", "muted")
        self._sheets: list[QLabel] = []
        self._pile = column(margin=10, spacing=10)
        self.pages = QScrollArea(widgetResizable=True)
        self.pages.setAccessibleName("Preview")
        self.pages.setWidget(holder(self._pile))
        self.pages.setMinimumWidth(round(A4.width()) + 44)
        fields = form(("Identifier", self.identifier), ("Date", self.date), ("Read by", self.signed_by))
        choices = button("Usual", self._choose_usual), button("None", partial(self._choose, set()))
        left = column(
            fields,
            label("Conclusion", "strong"),
            self.conclusion,
            label("What you type goes into the PDF alone. The project keeps none of it.", "muted", wrap=True),
            row(label("Strips", "strong"), self._count, None, *choices),
            (self.strips, 1),
        )
        self.lay_out((row((left, 1), self.pages, spacing=14), 1), verb="Save PDF…")
        room = self.screen().availableGeometry()
        self.resize(min(1300, room.width() - 40), min(1000, room.height() - 60))
        self._later = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._later.timeout.connect(self._refresh)
        for changed in (
            *(each.textChanged for each in self.findChildren(QLineEdit)),
            self.conclusion.textChanged,
        ):
            changed.connect(lambda *_: self._later.start())
        self.strips.itemChanged.connect(lambda _: self._later.start())
        self._refresh()

    @property
    def form(self) -> Form:
        """What the reader has typed and chosen so far."""
        chosen = [each for each, item in self._offered.items() if item.checkState(0) == Qt.CheckState.Checked]
        texts = self.identifier.text(), self.date.text(), self.conclusion.toPlainText(), self.signed_by.text()
        return Form(*texts, chosen)

    def accept(self) -> None:
        """Save the PDF. The dialog stays until it is written, so a failure loses nothing that was typed."""
        stem = f"{file_stem(self._subject.record.name)} report"
        if target := pick_target(self, "Save the report", stem, "PDF report (*.pdf)"):
            work = partial(save_report, self._workspace.project, self._subject, self.form, *target)
            self._workspace.jobs.task(
                self, "Writing the report", work, lambda _: self._saved(str(target.path))
            )

    def reject(self) -> None:
        """Close, but not over a typed conclusion without asking."""
        typed = self.conclusion.toPlainText().strip()
        if not typed or ask(self, "Discard the conclusion?", "It has not been saved in a PDF.", "Discard"):
            super().reject()

    def _saved(self, place: str) -> None:
        self._workspace.said.emit(f"Saved {place}")
        super().accept()

    def _list_strips(self) -> None:
        rhythm, usual = self._subject.rhythm, set(usual_strips(self._subject))
        groups: dict[str, list[Finding]] = defaultdict(list)
        for each in (*rhythm.findings, *self._subject.typical):
            group = groups[each.title if each.kind == "other" else TITLES[each.kind]]
            if len(group) < _MOST_OFFERED or each in usual:
                group.append(each)
        for title, group in groups.items():
            parent = QTreeWidgetItem(self.strips, [title])
            for each in group:
                text = details(rhythm, each) + " · unreviewed" * (not each.reviewed)
                text = f"{each.title} · {text}" if each.kind == "beat" else text
                item = self._offered[each] = QTreeWidgetItem(parent, [text])
                item.setFirstColumnSpanned(True)
                item.setToolTip(0, tip(text))
        self.strips.header().setStretchLastSection(False)
        self.strips.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._choose_usual()

    def _choose_usual(self) -> None:
        self._choose(set(usual_strips(self._subject)))

    def _choose(self, chosen: set[Finding]) -> None:
        for each, item in self._offered.items():
            item.setCheckState(0, Qt.CheckState.Checked if each in chosen else Qt.CheckState.Unchecked)

    def _refresh(self) -> None:
        subject, filled, scale = self._subject, self.form, self.devicePixelRatioF()
        self._count.setText(f"{len(filled.strips or ())} chosen")
        counts = Counter(self._offered[each].parent() for each in filled.strips or ())
        with QSignalBlocker(self.strips):
            for parent in filter(None, {item.parent() for item in self._offered.values()}):
                parent.setText(1, f"{counts[parent]} chosen" if counts[parent] else "")

        def work(progress: Progress) -> list[QImage]:
            pages, pictures = lay_out(subject, filled), []
            for number in range(len(pages)):
                progress.check()
                pictures.append(pages.picture(number, scale))
                pictures[-1].setDevicePixelRatio(scale)
            return pictures

        self._workspace.jobs.view(self, work, self._show)

    def _show(self, pictures: list[QImage]) -> None:
        while len(self._sheets) < len(pictures):
            self._sheets.append(label())
            self._pile.addWidget(self._sheets[-1], alignment=Qt.AlignmentFlag.AlignHCenter)
        for number, sheet in enumerate(self._sheets):
            sheet.setPixmap(QPixmap.fromImage(pictures[number]) if number < len(pictures) else QPixmap())
            sheet.setVisible(number < len(pictures))
