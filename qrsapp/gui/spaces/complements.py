"""Which classes overlap in a space, and which unused parameter would separate them."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from qrsapp.core.space.overlap import Overlap, class_overlaps, complements
from qrsapp.core.space.space import FittedSpace
from qrsapp.gui.common.widgets import Table, block, button, column, label, row
from qrsapp.gui.common.workspace import Workspace

_LISTED = 12


class Complements(QWidget):
    """Which classes overlap in a space, and which unused parameter would part them."""

    wanted = Signal(object)  # the dimension to add

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._fitted: FittedSpace | None = None
        self._overlaps: list[Overlap] = []
        self._remedies: list[Overlap] = []
        self.pairs, self.remedies = Table(), Table()
        self.add = button("Add it", self._add, hint="Add the highlighted parameter to the space")
        self._note = label(role="muted")
        self._note.setMinimumWidth(1)
        heading = row(label("Complementary parameters", "strong"), (self._note, 1), self.add)
        self.setLayout(column(heading, (row((self.pairs, 1), (self.remedies, 1), spacing=12), 1)))
        self.pairs.currentCellChanged.connect(lambda number, *_: self._look_into(number))
        self.remedies.cellDoubleClicked.connect(self._add)

    def examine(self, fitted: FittedSpace) -> None:
        """Measure a space's overlaps in the background, and show them."""
        self._fitted, state = fitted, self._workspace.state
        self._workspace.jobs.view(
            self,
            lambda progress: class_overlaps(fitted, state.cases, state.pool, progress),
            partial(self._show_overlaps, state.cases.classes),
        )

    def _show_overlaps(self, classes: tuple[str, ...], overlaps: list[Overlap]) -> None:
        self._overlaps = overlaps
        rows = [
            [", ".join(classes[code] for code in each.classes), f"{100 * each.share:.0f} %"]
            for each in overlaps
        ]
        self.pairs.fill(["Classes", "Overlap"], rows)
        self._note.setText(
            "0 % is apart, 100 % fully mixed" if overlaps else "Label cases of two classes to see this."
        )
        self.pairs.highlight(0)
        self._look_into(0)

    def _look_into(self, number: int) -> None:
        self._show_remedies([])
        if self._fitted and 0 <= number < len(self._overlaps):
            state, fitted, pair = self._workspace.state, self._fitted, self._overlaps[number].classes
            work = partial(complements, fitted, state.cases, state.pool, state.templates, pair)
            self._workspace.jobs.view(self, work, self._show_remedies)

    def _show_remedies(self, remedies: list[Overlap]) -> None:
        titles = self._workspace.state.dimensions
        self._remedies = [each for each in remedies if each.added and each.added.key in titles][:_LISTED]
        rows = [
            [titles[each.added.key].title, f"{100 * each.share:.0f} %"]
            for each in self._remedies
            if each.added
        ]
        self.remedies.fill(["Adding this", "leaves"], rows)
        self.remedies.highlight(0)
        block(self.add, "" if rows else "There is no unused parameter to offer.")

    def _add(self) -> None:
        if self._remedies:
            self.wanted.emit(self._remedies[max(self.remedies.currentRow(), 0)].added)
