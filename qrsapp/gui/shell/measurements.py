"""Every parameter of the current case, in groups that fold."""

from typing import cast

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from qrsapp.core.ecg.features.parameters import BETA_BLOCKER, PARAMETERS
from qrsapp.core.project.contents.state import State
from qrsapp.core.space.cases import CATEGORY, Parameter
from qrsapp.gui.common import theme, words
from qrsapp.gui.common.widgets import RIGHT, tip

Line = tuple[str, str, list["Line"]]
_DISEASES = "Research scores, not diagnoses"
_LEADING = 3


class _Wrapping(QStyledItemDelegate):
    """Gives a title that is too long for its column a second line."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        tree = cast(QTreeWidget, self.parent())
        depth = 1 + index.parent().isValid() + index.parent().parent().isValid()
        room = tree.columnWidth(0) - depth * tree.indentation() - 8
        long = (
            depth > 1
            and index.column() == 0
            and tree.fontMetrics().horizontalAdvance(index.data() or "") > room
        )
        return QSize(0, (1 + long) * tree.fontMetrics().height() + 4)


class Measurements(QTreeWidget):
    """Keeps its place, and which groups are open, from case to case."""

    def __init__(self) -> None:
        super().__init__(columnCount=2)
        self._open = {_DISEASES, PARAMETERS[0].group, "Parameters"}
        self.setHeaderHidden(True)
        self.setIndentation(9)
        self.setFont(theme.font(11))
        self.setWordWrap(True)
        self.setItemDelegate(_Wrapping(self))
        self.setAccessibleName("Parameters")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(1, 78)
        self.header().sectionResized.connect(self.scheduleDelayedItemsLayout)
        self.itemExpanded.connect(lambda item: self._open.add(item.text(0)))
        self.itemCollapsed.connect(lambda item: self._open.discard(item.text(0)))

    def show_case(self, state: State, row: int) -> None:
        """Show a case's parameters, or none if it could not be measured."""
        self._fill(self.invisibleRootItem(), _lines(state, row) if state.cases.measurable[row] else [])

    def _fill(self, parent: QTreeWidgetItem, lines: list[Line]) -> None:
        """Reuse the items, so that the list keeps its place from beat to beat."""
        while parent.childCount() > len(lines):
            parent.takeChild(parent.childCount() - 1)
        for number, (title, value, below) in enumerate(lines):
            item = parent.child(number) or QTreeWidgetItem(parent)
            item.setText(1, value)
            self._fill(item, below)
            if item.text(0) != title:
                item.setText(0, title)
                item.setToolTip(0, tip(title))
                item.setData(1, Qt.ItemDataRole.TextAlignmentRole, RIGHT)
                item.setFirstColumnSpanned(not value)
                item.setForeground(0, QColor(theme.colours().text if value else theme.colours().muted))
                item.setExpanded(title in self._open)


def _lines(state: State, at: int) -> list[Line]:
    """The first group of parameters, the disease scores with the leading ones marked, then the rest."""
    cases, rows, record = state.cases, np.array([at]), state.record_of(at)
    span = state.span(record.name)
    ends = {} if (not state.can.show_signal) else {"rr_before_ms": span.start, "rr_after_ms": span.stop - 1}
    unseen = [key for key, end in ends.items() if end == at]

    def value(parameter: Parameter) -> str:
        number = float(cases.column(parameter.key, rows)[0])
        if parameter is BETA_BLOCKER:
            return "unknown" if np.isnan(number) else "yes" if number else "no"
        if parameter.key in unseen:
            return "not seen"
        return words.figure(
            number, parameter.unit if record.calibrated else parameter.unit.replace("mV", "a.u.")
        )

    groups: dict[str, list[Line]] = {}
    for parameter in cases.parameters:
        if CATEGORY not in parameter.key:
            groups.setdefault(parameter.group, []).append((parameter.title, value(parameter), []))
    for name, category in words.categories(state, at).items():
        groups.setdefault("Parameters", []).append((name, category, []))
    lines: list[Line] = [(group, "", members) for group, members in groups.items()]
    scores = {t: float(t.score(cases, rows)[0]) for t in state.templates if t.key in state.dimensions}
    diseases: list[Line] = []
    for rank, template in enumerate(sorted(scores, key=lambda each: -scores[each])):
        symptoms: list[Line] = []
        for symptom in template.symptoms:
            parameter = state.dimensions[symptom.parameter]
            match = symptom.match(cases.column(symptom.parameter, rows))[0]
            title = f"{parameter.title}{' (essential)' if symptom.essential else ''}"
            symptoms += [(title, value(parameter), []), ("    matches", f"{match:.2f}", [])]
        leading = rank < _LEADING and scores[template] > 0.5
        diseases.append((template.name, f"{'leading ' if leading else ''}{scores[template]:.2f}", symptoms))
    return [lines[0], *([(_DISEASES, "", diseases)] if diseases else []), *lines[1:]]
