"""The current beat: its label and where that came from, what a model makes of it, and its figures."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtWidgets import (
    QLabel,
)

from qrsapp.core.annotations.origin import ORIGIN_TITLES, Origin
from qrsapp.core.annotations.symbols import SYMBOL_NAMES
from qrsapp.core.arrays import Ints
from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.learning.training import Prediction, nearest_examples, predict
from qrsapp.core.project.queries.beat_facts import beat_facts
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.labelling import ClassActions, LabelButtons
from qrsapp.gui.common.lists import Figures
from qrsapp.gui.common.messages import ask_name
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import (
    Choice,
    Switch,
    column,
    holder,
    icon_button,
    label,
    row,
    tool,
)
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.review.tiles import Neighbours
from qrsapp.gui.shell.measurements import Measurements

_ON_TIME_PCT = 10
_NEW_CLASS = " "  # no class can have this name


class Inspector(Panel):
    """A few figures in a clinician's words, with every parameter folded away beneath them."""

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
        self.letters, self._labelled = LabelButtons(classes, 7), classes.labelled
        self.classes = Choice(characters=8, hint="Give a label")
        self.opinion, self.doubt = label(wrap=True), label(role="warning", wrap=True)
        self.neighbours = Neighbours(workspace)
        self._model = holder(column(self.opinion, self.doubt, self.neighbours, spacing=3))
        self.figures, self.measurements = Figures(), Measurements()
        self.more = icon_button("chevron-right", "Show every parameter", self._unfold, "All measurements")
        self._pinning = holder(row(tool(acts[Act.PIN]), tool(acts[Act.BAR]), spacing=0))
        self._aiming = holder(row(self.target, None, tool(acts[Act.SELECT_NONE]), spacing=0))
        self._unfolded = {True: not workspace.state.can.show_signal, False: True}  # by whether in Review
        for each in (self.title, self.place, self.origin, self.opinion):
            each.setMinimumWidth(1)
        self.set_content(
            column(
                row(self._chip, (self.title, 1), self._pinning, tool(acts[Act.ALIKE]), spacing=3),
                self.place,
                self.origin,
                self._aiming,
                self.letters,
                self.classes,
                self.figures,
                self._model,
                row(self.more, None),
                (self.measurements, 100),
                None,
                margin=8,
                spacing=3,
            ),
            "card",
        )
        self.target.chosen.connect(self._aim)
        self.classes.chosen.connect(self._label_case)

    def refresh(self) -> None:
        workspace, state, at = self.workspace, self.workspace.state, self.workspace.current
        if at < 0:
            self.show_notice("No beats", "Add some with the pencil above the ECG.")
            return
        self.show_content()
        name, origin = words.case_class(workspace.labels, at), workspace.labels.origin[at]
        colour = theme.colours().of(workspace.labels.scheme, workspace.labels.shown[at])
        self._chip.setPixmap(drawing.chip_icon(name, colour, origin).pixmap(QSize(24, 24)))
        self.title.setText(words.symbol_title(workspace.labels.scheme, str(workspace.labels.symbol[at])))
        self.place.setText(words.case_place(state, at))
        self.origin.setText(_provenance(workspace))
        self.origin.setVisible(self.origin.text() != self.title.text())
        self.target.buttons["beat"].setText(f"Label this {state.noun[:-1]}")
        self.target.buttons["selection"].setText(f"{len(workspace.selection):,} selected")
        self.target.key = "selection" if workspace.labels_selection and len(workspace.selection) else "beat"
        self._aiming.setVisible(bool(len(workspace.selection)))
        self._pinning.setVisible(not workspace.sight.review)
        self.letters.setVisible(state.can.use_beat_classes)
        self.classes.setVisible(not state.can.use_beat_classes)
        self.figures.show_figures(_figures(workspace) if state.can.read_rhythm else {})
        self.classes.fill(
            {"": "Label as…"}
            | {each: each for each in workspace.labels.classes}
            | {_NEW_CLASS: "A new class…"},
            "",
        )
        hidden = workspace.sight.hides_findings or workspace.sight.review
        model = None if hidden else workspace.model
        placed = bool(model and model.fitted.can_place(state.cases, np.array([at]))[0])
        self._model.setVisible(placed)
        if model and placed:

            def consult(progress: Progress) -> tuple[Prediction, Ints]:
                return predict(state, model, np.array([at]), progress), nearest_examples(state, model, at, 3)

            workspace.jobs.view(
                self, consult, partial(self._show_opinion, state, model.name), self._hide_opinion
            )
        unfolded = self._unfolded[workspace.sight.review]
        self.more.setIcon(theme.icon("chevron-down" if unfolded else "chevron-right"))
        self.measurements.setVisible(unfolded)
        if unfolded:
            self.measurements.show_case(state, at)

    def _unfold(self) -> None:
        self._unfolded[self.workspace.sight.review] ^= True
        self.invalidate()

    def _label_case(self) -> None:
        name = (
            ask_name(self, "A new class", "", "Label") if self.classes.key == _NEW_CLASS else self.classes.key
        )
        if name:
            self._labelled.emit(name)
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
        self.neighbours.setVisible(bool(len(nearest)))

    def _hide_opinion(self, error: Exception) -> None:
        """The model was made for other cases than the project now has."""
        self._model.hide()
        if not isinstance(error, InputError):
            raise error


def _figures(workspace: Workspace) -> dict[str, str]:
    facts = beat_facts(workspace.state, workspace.labels, workspace.current)
    rate = "" if np.isnan(facts.bpm) else f" ({words.figure(facts.bpm, 'bpm')})"
    early = facts.prematurity_pct
    timing = (
        f"{abs(early):.0f} % {'early' if early > 0 else 'late'}" if abs(early) >= _ON_TIME_PCT else "on time"
    )
    return {
        "RR interval": words.figure(facts.rr_before_ms, "ms") + rate,
        "Timing": "–" if np.isnan(early) else timing,
        "QRS width": words.figure(facts.qrs_ms, "ms"),
    }


def _provenance(workspace: Workspace) -> str:
    """Where the label came from, the labels beneath it, and the case's place in the learning set."""
    state, labels, at = workspace.state, workspace.labels, workspace.current
    chosen = None if workspace.sight.review else workspace.learning_set
    symbol, origin, key = str(labels.symbol[at]), labels.origin[at], state.keys(np.array([at]))[0]
    parts = [ORIGIN_TITLES[origin]]
    if origin == Origin.SUGGESTED and labels.confidence[at] > 0:
        parts = [f"Suggested, {min(100 * float(labels.confidence[at]), 99):.0f} % sure"]
    if len(history := [each for each in labels.history(at) if each.origin != Origin.ACCEPTED]) > 1:
        latest = {each.author: words.symbol_title(labels.scheme, each.symbol) for each in history}
        parts.append("; ".join(f"{author}: {title}" for author, title in latest.items()))
    if labels.shown[at] >= 0 and symbol != (of := labels.scheme.classes[labels.shown[at]]).symbols[0]:
        titled = symbol in (each.symbols[0] for each in labels.scheme.for_review.classes)
        parts.append(f"Counted as {of.name}" if titled else f"{SYMBOL_NAMES[symbol]}, counted as {of.name}")
    if flaw := state.flaw(at):
        parts.append(f"Not measurable: {flaw}")
    if chosen and len(places := np.flatnonzero(chosen.keys == key)):
        parts.append(f"{'Pinned' if key in chosen.pinned else f'Recruit {places[0] + 1}'} in {chosen.name}")
    elif chosen and key in chosen.barred:
        parts.append(f"Barred from {chosen.name}")
    return "\n".join(parts)
