"""Dialogs about records: how to read them, whose they are, and what has been edited."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from qrsapp.core.project.record import Record
from qrsapp.core.project.state import State
from qrsapp.core.records import ReadOptions
from qrsapp.gui.dialogs.messages import Dialog, form
from qrsapp.gui.widgets import Choice, Table, label

MEDICATION = {"Unknown": None, "Yes": True, "No": False}


class OptionsDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Add records")
        self.lead = QLineEdit(placeholderText="Lead II, or else the first")
        self.annotator = QLineEdit(placeholderText="atr, or else the only one")
        self.detect = QCheckBox("Ignore annotations, and detect the beats anew")
        self.detect.toggled.connect(self.annotator.setDisabled)
        self.source = Choice({"files": "Some files", "folder": "A whole folder"})
        fields = (
            ("Lead to measure", self.lead),
            ("Annotator", self.annotator),
            ("", self.detect),
            ("Add", self.source),
        )
        self.lay_out(form(*fields), verb="Choose…")

    def options(self) -> ReadOptions:
        annotator = "none" if self.detect.isChecked() else self.annotator.text().strip()
        return ReadOptions(annotator or None, self.lead.text().strip() or None)


class PatientDialog(Dialog):
    def __init__(self, parent: QWidget, state: State, record: Record) -> None:
        super().__init__(parent, f"Patient of {record.name}")
        self._medication_of = {each.patient: each.beta_blocker for each in state.records}
        self.patient = QComboBox(editable=True)
        self.patient.addItems(list(self._medication_of))
        self.medication = Choice({title: title for title in MEDICATION})
        self.patient.currentTextChanged.connect(self._show_medication)
        self.patient.setCurrentText(record.patient)
        self._show_medication(record.patient)
        note = (
            "Give all the records of one person the same code, so that a test split keeps them together. "
            "Use a code, not a name: it is kept in the project."
        )
        fields = form(("Patient code", self.patient), ("Takes a beta-blocker", self.medication))
        self.lay_out(fields, label(note, "muted", wrap=True), verb="Save")

    def _show_medication(self, patient: str) -> None:
        if patient in self._medication_of:
            self.medication.key = next(
                t for t, value in MEDICATION.items() if value is self._medication_of[patient]
            )


def show_log(parent: QWidget, entries: list[tuple[str, str, str]]) -> None:
    dialog, table = Dialog(parent, "Edit log"), Table(selectable=False, names=3)
    rows = [[time[:19].replace("T", " "), user, text] for time, user, text in reversed(entries)]
    table.fill(["Time", "User", "Edit"], rows, stretch=2)
    dialog.lay_out((table, 1) if rows else label("Nothing has been edited yet.", "muted"))
    dialog.resize(720, 440 if rows else 0)
    dialog.open()
