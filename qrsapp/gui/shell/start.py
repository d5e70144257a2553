"""The start page."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from qrsapp.core.about import RESEARCH_ONLY
from qrsapp.gui.common import theme
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.widgets import Table, button, card, column, holder, label, row
from qrsapp.gui.shell.opening import Files, recent_projects

_WAYS_IN = {
    Act.DEMONSTRATION: ("Try the demonstration", "Simulated patients to review, label and learn from."),
    Act.OPEN_FILES: (
        "Open recordings or a table",
        "WFDB, EDF, ISHNE, DICOM, SCP, XML, CSV and more.",
    ),
    Act.OPEN_FOLDER: ("Open a folder of recordings", "A cohort or a database, with or without labels."),
    Act.DOWNLOAD: ("Download MIT-BIH", "The only thing here that uses the network."),
}


class StartPage(QWidget):
    """The ways in, and the recent projects."""

    def __init__(self, acts: Actions, files: Files) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(theme.application_icon().pixmap(72, 72))
        name = column(
            None,
            label("qrsapp", "title"),
            label("Review ECGs, label them in a few answers, and learn from the right beats.", "muted"),
            None,
            spacing=0,
        )
        self.tiles = {}
        for act, (title, detail) in _WAYS_IN.items():
            tile = self.tiles[act] = button("", acts[act].trigger, "tile")
            tile.setAccessibleName(title)
            tile.setLayout(column(label(title, "heading"), label(detail, "muted"), margin=14, spacing=2))
            tile.setMinimumHeight(68)
        paths = recent_projects()
        self.recent = Table(names=2)
        self.recent.fill(["Project", "Folder"], [[path.stem, str(path.parent)] for path in paths], stretch=1)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        for signal in (self.recent.cellClicked, self.recent.cellActivated):
            signal.connect(lambda number, _: files.open([paths[number]]))
        listing = (
            (self.recent, 1)
            if paths
            else (column(label("Projects that you open will be listed here.", "muted"), None), 1)
        )
        recent = card(
            label("Recent projects", "heading"),
            listing,
            row(button("Open a project…", acts[Act.OPEN_PROJECT].trigger), None),
            margin=14,
        )
        page = holder(
            column(
                row(logo, name, None, spacing=16),
                row((column(*self.tiles.values(), spacing=10), 1), (recent, 1), spacing=18),
                label(
                    f"You can also drop a file or a folder anywhere on this window.  {RESEARCH_ONLY}", "muted"
                ),
                spacing=24,
            )
        )
        page.setFixedWidth(840)
        self.setLayout(column(None, row(None, page, None), None))
        self.setFocusProxy(self.tiles[Act.DEMONSTRATION])
