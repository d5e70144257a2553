"""The current beat: its label and where that came from, what a model makes of it, and its figures."""

from functools import partial
from typing import cast

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QHeaderView,
    QLabel,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from qrsapp.core.annotations.origin import ORIGIN_TITLES
from qrsapp.core.annotations.symbols import SYMBOL_NAMES
from qrsapp.core.arrays import Ints
from qrsapp.core.ecg.features.parameters import BETA_BLOCKER, PARAMETERS
from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.learning.training import Prediction, nearest_examples, predict
from qrsapp.core.project.state import State
from qrsapp.core.space.cases import Parameter
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.labelling import ClassActions, LabelButtons
from qrsapp.gui.common.messages import ask_name
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import RIGHT, Choice, Switch, block, column, holder, label, row, tip, tool
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.review.tiles import Neighbours

Line = tuple[str, str, list["Line"]]
_DISEASES = "Research scores, not diagnoses"
_LEADING = 3
_NEW_CLASS = " "  # no class can have this name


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


class Inspector(Panel):
    def __init__(self, workspace: Workspace, acts: Actions, classes: ClassActions) -> None:
        super().__init__(
            workspace,
            workspace.current_changed,
            workspace.selection_changed,
            workspace.cases_changed,
            workspace.labels_changed,
            workspace.spaces_changed,
            workspace.learning_changed,
        )
        self._chip, self.title = QLabel(), label(role="heading")
        self.place, self.origin = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.target = Switch({"beat": "This beat", "selection": "Selection"})
        self._letters = LabelButtons(classes, 7)
        self.classes = Choice(characters=8, hint="Give a label")
        self.opinion, self.doubt = label(wrap=True), label(role="warning", wrap=True)
        self.neighbours = Neighbours(workspace)
        self._model = holder(column(self.opinion, self.doubt, self.neighbours, spacing=3))
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(9)
        self.tree.setFont(theme.font(11))
        self.tree.setWordWrap(True)
        self.tree.setItemDelegate(_Wrapping(self.tree))
        self.tree.setAccessibleName("Parameters")
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.setColumnWidth(1, 78)
        self._open = {_DISEASES, PARAMETERS[0].group, "Rhythm", "Parameters"}
        for each in (self.title, self.place, self.origin, self.opinion):
            each.setMinimumWidth(1)
        self.set_content(
            column(
                row(self._chip, (self.title, 1), tool(acts[Act.ALIKE]), spacing=3),
                self.place,
                row((self.origin, 1), tool(acts[Act.PIN]), tool(acts[Act.BAR]), spacing=0),
                row(self.target, None, tool(acts[Act.SELECT_NONE]), spacing=0),
                self._letters,
                self.classes,
                self._model,
                (self.tree, 1),
                margin=8,
                spacing=4,
            ),
            "card",
        )
        self.tree.header().sectionResized.connect(self.tree.scheduleDelayedItemsLayout)
        self.target.chosen.connect(self._aim)
        self.classes.chosen.connect(self._label_case)
        self.tree.itemExpanded.connect(lambda item: self._open.add(item.text(0)))
        self.tree.itemCollapsed.connect(lambda item: self._open.discard(item.text(0)))

    def refresh(self) -> None:
        workspace, state, at = self.workspace, self.workspace.state, self.workspace.current
        if at < 0:
            self.show_notice("No beats", "This record has none. Add some with the pencil above the strip.")
            return
        self.show_content()
        name, origin = words.case_class(workspace.labels, at), workspace.labels.origin[at]
        colour = theme.colours().of(workspace.labels.scheme, workspace.labels.shown[at])
        self._chip.setPixmap(drawing.chip_icon(name, colour, origin).pixmap(QSize(24, 24)))
        self.title.setText(words.class_title(workspace.labels.scheme, name))
        self.place.setText(words.case_place(state, at))
        self.origin.setText(_provenance(workspace))
        self.target.buttons["beat"].setText(f"Label this {state.noun[:-1]}")
        self.target.buttons["selection"].setText(f"{len(workspace.selection):,} selected")
        block(self.target.buttons["selection"], "" if len(workspace.selection) else "Nothing is selected.")
        self.target.key = "selection" if workspace.labels_selection and len(workspace.selection) else "beat"
        self._letters.setVisible(state.can.show_signal)
        self.classes.setVisible(not state.can.show_signal)
        self.classes.fill(
            {"": "Label as…"}
            | {each: each for each in workspace.labels.classes}
            | {_NEW_CLASS: "A new class…"},
            "",
        )
        model = workspace.model
        self._model.setVisible(bool(model and state.cases.measurable[at]))
        if model and state.cases.measurable[at]:

            def consult(progress: Progress) -> tuple[Prediction, Ints]:
                return predict(state, model, np.array([at]), progress), nearest_examples(state, model, at, 3)

            workspace.jobs.view(
                self, consult, partial(self._show_opinion, state, model.name), self._hide_opinion
            )
        self._fill(self.tree.invisibleRootItem(), _lines(state, at) if state.cases.measurable[at] else [])

    def _label_case(self) -> None:
        name = (
            ask_name(self, "A new class", "", "Label") if self.classes.key == _NEW_CLASS else self.classes.key
        )
        if name:
            self.workspace.relabel(name)
        self.invalidate()

    def _aim(self) -> None:
        self.workspace.labels_selection = self.target.key == "selection"

    def _show_opinion(self, state: State, model: str, outcome: tuple[Prediction, Ints]) -> None:
        prediction, nearest = outcome
        if not state.same_rows(self.workspace.state):
            return
        outside, name = (
            bool(prediction.outside[0]),
            words.class_title(state.scheme, str(prediction.classes[0])),
        )
        self.opinion.setText(f"{model} {'guesses' if outside else 'says'}: {name}")
        self.doubt.setText(f"It never saw anything like this {state.noun[:-1]}.")
        self.doubt.setVisible(outside)
        self.neighbours.show_rows(nearest)

    def _hide_opinion(self, error: Exception) -> None:
        """The model was made for other cases than the project now has."""
        self._model.hide()
        if not isinstance(error, InputError):
            raise error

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


def _provenance(workspace: Workspace) -> str:
    state, at, chosen = workspace.state, workspace.current, workspace.learning_set
    symbol, key = str(workspace.labels.symbol[at]), state.keys(np.array([at]))[0]
    parts = [ORIGIN_TITLES[workspace.labels.origin[at]]]
    if (
        state.can.show_signal
        and symbol in SYMBOL_NAMES
        and (name := workspace.labels.classes[workspace.labels.shown[at]]) != symbol
    ):
        parts.append(f"{SYMBOL_NAMES[symbol]}, counted as {name}")
    if flaw := state.flaw(at):
        parts.append(f"Not measurable: {flaw}")
    if chosen and len(places := np.flatnonzero(chosen.keys == key)):
        parts.append(f"{'Pinned' if key in chosen.pinned else f'Recruit {places[0] + 1}'} in {chosen.name}")
    elif chosen and key in chosen.barred:
        parts.append(f"Barred from {chosen.name}")
    return "\n".join(parts)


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
        groups.setdefault(parameter.group, []).append((parameter.title, value(parameter), []))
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
