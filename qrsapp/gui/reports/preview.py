"""The dialog in which a reader sees a record's report, completes it and saves it."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QScrollArea,
    QWidget,
)

from qrsapp.core.progress import Progress
from qrsapp.core.writing import file_stem
from qrsapp.gui.common.messages import Dialog, form, pick_target
from qrsapp.gui.common.widgets import button, column, holder, label, row, tip
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.reports.holter import Form, lay_out, save_report, usual_strips
from qrsapp.gui.reports.page import A4
from qrsapp.gui.reports.subject import Subject
from qrsapp.gui.reports.wording import details

_MOST_OFFERED = 30  # strips of each kind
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
        self.strips = QListWidget()
        self.strips.setAccessibleName("Strips to print")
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
        ticked = (
            self.strips.item(at).checkState() == Qt.CheckState.Checked for at in range(self.strips.count())
        )
        chosen = [each for each, tick in zip(self._offered, ticked, strict=True) if tick]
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

    def _saved(self, place: str) -> None:
        self._workspace.said.emit(f"Saved {place}")
        super().accept()

    def _list_strips(self) -> None:
        rhythm, usual = self._subject.rhythm, set(usual_strips(self._subject))
        worst = {each for kind in rhythm.summary.kinds for each in rhythm.of_kind(kind)[:_MOST_OFFERED]}
        self._offered = [each for each in rhythm.findings if each in worst or each in usual]
        self._offered += self._subject.typical
        for each in self._offered:
            text = f"{each.title} · {details(rhythm, each)}" + " · unreviewed" * (not each.reviewed)
            QListWidgetItem(text, self.strips).setToolTip(tip(text))
        self.strips.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._choose_usual()

    def _choose_usual(self) -> None:
        self._choose(set(usual_strips(self._subject)))

    def _choose(self, chosen: set[object]) -> None:
        for at, each in enumerate(self._offered):
            self.strips.item(at).setCheckState(
                Qt.CheckState.Checked if each in chosen else Qt.CheckState.Unchecked
            )

    def _refresh(self) -> None:
        subject, filled, scale = self._subject, self.form, self.devicePixelRatioF()
        self._count.setText(f"{len(filled.strips or ())} of {len(self._offered)} chosen")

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
