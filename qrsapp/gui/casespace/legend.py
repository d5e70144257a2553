"""The legend of a cloud of cases, which hides groups and selects them."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from qrsapp.core.arrays import Ints
from qrsapp.gui.casespace.groups import Group
from qrsapp.gui.common import drawing
from qrsapp.gui.common.widgets import tip

_MOST_LISTED = 500
_NUMBER = Qt.ItemDataRole.UserRole


class Legend(QListWidget):
    """Unticking a group hides it, and a click on its name selects its cases."""

    toggled = Signal()
    picked = Signal(int)  # a group's number

    def __init__(self) -> None:
        super().__init__()
        self.hidden: set[str] = set()  # by title
        self._listed: dict[int, tuple[Group, int]] = {}
        self._ticked = False  # the click under way was on a tick box
        self.setFixedWidth(150)
        self.setAccessibleName("Legend")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.itemPressed.connect(self._press)
        self.itemChanged.connect(self._toggle)
        self.itemClicked.connect(self._pick)

    def fill(self, groups: list[Group], counts: Ints) -> None:
        """List the groups that have any cases."""
        listed = {n: (groups[n], int(counts[n])) for n in counts.nonzero()[0][:_MOST_LISTED].tolist()}
        if self.isHidden() or listed == self._listed:
            return
        self._listed = listed
        with QSignalBlocker(self):
            self.clear()
            for number, (group, count) in listed.items():
                icon = drawing.chip_icon(group.letter, group.colour)
                item = QListWidgetItem(icon, f"{group.title}  {count:,}", self)
                item.setData(_NUMBER, number)
                item.setToolTip(tip(f"{group.title}: {count:,}. Click to select them; untick to hide them."))
                item.setCheckState(
                    Qt.CheckState.Unchecked if group.title in self.hidden else Qt.CheckState.Checked
                )
        self.setFixedWidth(min(max(self.sizeHintForColumn(0) + 16, 150), 240))

    def _press(self) -> None:
        self._ticked = False

    def _toggle(self, item: QListWidgetItem) -> None:
        self._ticked = True
        self.hidden ^= {self._listed[item.data(_NUMBER)][0].title}
        self.toggled.emit()

    def _pick(self, item: QListWidgetItem) -> None:
        if not self._ticked:
            self.picked.emit(item.data(_NUMBER))
