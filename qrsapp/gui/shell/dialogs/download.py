"""Asking which database to download, and where to."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QLineEdit, QWidget

from qrsapp.core.records.download import DATABASES
from qrsapp.gui.common.messages import Dialog, form, pick_folder
from qrsapp.gui.common.widgets import Choice, button, holder, label, row


class DownloadDialog(Dialog):
    """Asks which database to download, and where to."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Download a database")
        self.database = Choice(DATABASES)
        documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        self.folder = QLineEdit(str(Path(documents, "qrsapp")))
        place = holder(row((self.folder, 1), button("Choose…", self._choose)))
        note = "This connects to PhysioNet. If you cancel, downloading to the same folder again resumes."
        self.lay_out(
            form(("Database", self.database), ("Folder", place)),
            label(note, "muted", wrap=True),
            verb="Download",
        )

    def _choose(self) -> None:
        for folder in pick_folder(self, "Download into"):
            self.folder.setText(str(folder))
