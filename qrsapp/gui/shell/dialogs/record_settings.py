"""Dialogs about records: how to read them, whose they are, and what has been edited."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.state import State
from qrsapp.core.records import ReadOptions
from qrsapp.gui.common.messages import Dialog, form
from qrsapp.gui.common.widgets import Choice, Table, label

MEDICATION = {"Unknown": None, "Yes": True, "No": False}


class OptionsDialog(Dialog):
    """Asks for the lead and the annotator to read."""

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
        """What the user stated."""
        annotator = "none" if self.detect.isChecked() else self.annotator.text().strip()
        return ReadOptions(annotator or None, self.lead.text().strip() or None)


class PatientDialog(Dialog):
    """A patient is known by their records alone, so that no name is ever typed."""

    def __init__(self, parent: QWidget, state: State, record: Record) -> None:
        super().__init__(parent, f"Patient of {record.name}")
        others = {each.name: each for each in state.records if each is not record}
        self.same_as = Choice({"": "No other record"} | {name: name for name in others})
        self.same_as.key = self._was = next(
            (n for n, each in others.items() if each.patient == record.patient), ""
        )
        self.medication = Choice({title: title for title in MEDICATION})
        self.same_as.chosen.connect(lambda: self._show_medication(others.get(self.same_as.key, record)))
        self._show_medication(record)
        fields = form(("Same person as", self.same_as), ("Takes a beta-blocker", self.medication))
        self.lay_out(fields, label("A test split keeps one person’s records together.", "muted"), verb="Save")

    @property
    def moved(self) -> bool:
        """Whether the user gave the record to another patient."""
        return self.same_as.key != self._was

    def _show_medication(self, record: Record) -> None:
        self.medication.key = next(
            title for title, value in MEDICATION.items() if value is record.beta_blocker
        )


def show_log(parent: QWidget, entries: list[tuple[str, str, str]]) -> None:
    """Show the edit log, the newest first."""
    dialog, table = Dialog(parent, "Edit log"), Table(selectable=False, names=3)
    rows = [[time[:19].replace("T", " "), user, text] for time, user, text in reversed(entries)]
    table.fill(["Time", "User", "Edit"], rows, stretch=2)
    dialog.lay_out((table, 1) if rows else label("Nothing has been edited yet.", "muted"))
    dialog.resize(720, 440 if rows else 0)
    dialog.open()
