"""The review desk while it asks: the case, the question with its answers, and how far the work has come."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QProgressBar, QPushButton, QScrollArea, QWidget

from qrsapp.core.annotations.episodes import KINDS
from qrsapp.core.clock import duration, time_text
from qrsapp.core.ecg.review.tree import left_out
from qrsapp.core.project.queries.waveforms import usual_wave
from qrsapp.core.project.review.questions import Question
from qrsapp.core.space.cases import CATEGORY, FILLED
from qrsapp.gui.common import theme, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.labelling import ClassActions, LabelButtons
from qrsapp.gui.common.messages import ask_name
from qrsapp.gui.common.widgets import ActionButton, Table, button, column, holder, label, row
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.review.curve import ErrorCurve, about, errors_text
from qrsapp.gui.review.overlay import Overlay
from qrsapp.gui.review.session import Moment


class Asking(QWidget):
    """`answer` takes a symbol, and `decide` whether an episode is there."""

    def __init__(
        self,
        workspace: Workspace,
        acts: Actions,
        classes: ClassActions,
        answer: Callable[[str], object],
        decide: Callable[[bool], object],
        stop: Callable[[], object],
        return_to_question: Callable[[], object],
    ) -> None:
        super().__init__()
        self._workspace, self._answer = workspace, answer
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # or the focus would fall on Back, for Space to press
        self.overlay, self.values = (
            Overlay("The beat over the usual beat", workspace.jobs),
            Table(selectable=False),
        )
        self.heading, self.detail = label(role="heading"), label(role="muted")
        self.answers = LabelButtons(classes, 3, text=True)
        self._classes = QScrollArea(widgetResizable=True)
        self._classes.setFrameShape(QScrollArea.Shape.NoFrame)
        self._classes.setWidget(holder(column(self.answers, None)))
        self._classes.viewport().setAutoFillBackground(False)
        self.answers.parentWidget().setAutoFillBackground(False)  # type: ignore[union-attr]
        self.yes, self.no = (
            ActionButton(acts[Act.YES], "Yes (Y)", "primary"),
            button("No (N)", lambda: decide(False)),
        )
        self._verdict = holder(column(row(self.yes, self.no, None), None))
        self.back, self.skip = (
            ActionButton(acts[Act.BACK], "Back (B)"),
            ActionButton(acts[Act.SKIP], "Skip (K)"),
        )
        self.other = QPushButton("Other")
        self._others = QMenu(self.other)
        self._others.aboutToShow.connect(self._list_others)
        self.other.setMenu(self._others)
        self.to_question = button("To the question", return_to_question)
        self.stop = button("Stop", stop, hint="Every answer is saved. You can resume later.")
        self.total, self.here = label(role="strong", wrap=True), label(role="muted", wrap=True)
        self.curve, self.bar = ErrorCurve(), QProgressBar(textVisible=False)
        self.bar.setFixedHeight(8)
        self.curve.setMaximumHeight(200)
        for each in (self.heading, self.detail):
            each.setMinimumWidth(1)
        controls = row(self.back, self.skip, self.other, self.to_question, None)
        middle = holder(
            column(self.heading, self.detail, (self._classes, 1), (self._verdict, 1), controls, spacing=4)
        )
        middle.setMinimumWidth(400)
        side = holder(
            column(
                self.total,
                (self.curve, 100),
                self.bar,
                self.here,
                None,
                row(None, self.stop),
                spacing=4,
            )
        )
        side.setMinimumWidth(180)
        self.setLayout(row((self.overlay, 5), (self.values, 5), (middle, 6), (side, 3), spacing=14))

    def show_moment(self, moment: Moment, question: Question, on_question: bool) -> None:
        """`on_question` is False once the user has gone to another case, which the keys then label."""
        state, episode = self._workspace.state, question.episode if on_question else None
        planned = moment.audit.count if moment.audit else moment.standing and moment.standing.planned
        count = f"{question.number:,}" + (f" of {planned:,}" if planned else "")
        if episode:
            title = KINDS[episode.kind].title
            self.heading.setText(f"{count}: {title[0].lower()}{title[1:]}?")
        else:
            self.heading.setText(
                f"{count if on_question else 'Not the question'}: what is this {state.noun[:-1]}?"
            )
        self.detail.setText(
            self._detail(question) if on_question else words.case_place(state, self._workspace.current)
        )
        self._classes.setVisible(not episode)
        self._verdict.setVisible(bool(episode))
        self.other.setVisible(
            on_question
            and not episode
            and (not state.can.use_beat_classes or bool(left_out(state.scheme.for_review)))
        )
        self.to_question.setVisible(not on_question)
        self._show_case()
        self._show_progress(moment)

    def _detail(self, question: Question) -> str:
        state = self._workspace.state
        record = state.record(question.record)

        if episode := question.episode:
            seconds = (episode.stop - episode.start) / record.fs
            start = time_text(episode.start / record.fs, record.start_s)
            parts = [record.title, start, f"lasts {duration(seconds)}"]
            return " · ".join(parts + [f"you said {question.earlier}"] * bool(question.earlier))
        place = words.case_place(state, self._workspace.current)
        if question.earlier:
            return f"{place} · you answered {words.symbol_title(state.scheme, question.earlier)}"
        return (
            f"{place} · suggested: {words.symbol_title(state.scheme, question.suggestion)}"
            if question.suggestion and self._workspace.sight.suggestions
            else place
        )

    def _show_case(self) -> None:
        state, at = self._workspace.state, self._workspace.current
        self.overlay.setVisible(state.can.show_signal)
        self.values.setVisible(not state.can.show_signal)
        if state.cases.waves is not None:
            waves = state.cases.waves[:0]
            if at >= 0 and state.cases.measurable[at]:
                waves = np.array([usual_wave(state, at), state.cases.waves[at]])
            pens = pen(theme.faded(theme.colours().faint, 0.55), 4), pen(theme.colours().text, 1.6)
            if record := self._workspace.record:
                self.overlay.show_waves(waves, pens, record.leads[:2], "Grey: usual beat", record.calibrated)
        elif at >= 0:
            rows, parameters = np.array([at]), state.cases.parameters
            lines = []
            for each, level in zip(parameters, state.profile(at), strict=True):
                if CATEGORY not in each.key and not each.key.endswith(FILLED):
                    filled = (mark := each.key + FILLED) in state.cases.columns and state.cases.column(
                        mark, rows
                    )[0]
                    value = words.figure(float(state.cases.column(each.key, rows)[0]))
                    lines.append([each.title, value, "filled in" if filled else f"{100 * level:.0f} %"])
            lines += [[name, category, ""] for name, category in words.categories(state, at).items()]
            self.values.fill(["Parameter", "Value", "In range"], lines)

    def _show_progress(self, moment: Moment) -> None:
        """A blind reviewer sees only a count: a change in the errors would hint at the suggestion."""
        standing, audit, record = moment.standing, moment.audit, self._workspace.record
        self.curve.setVisible(not moment.hides_suggestions)
        self.bar.setVisible(moment.hides_suggestions and bool(audit or (standing and standing.planned)))
        if audit:
            self.total.setText(audit.name)
            self.bar.setRange(0, audit.count)
            self.bar.setValue(audit.answered)
            self.here.setText(
                "Every suggestion is hidden. These answers are learned from when the audit ends."
            )
        elif standing and moment.plan:
            self.bar.setRange(0, standing.planned or 1)
            self.bar.setValue(standing.answered)
            self.total.setText("Suggestions are hidden" if moment.plan.blind else errors_text(standing))
            self.curve.show_standing(standing)
            notes = []
            if (
                record
                and record.name in standing.errors
                and len(standing.errors) > 1
                and not moment.plan.blind
            ):
                notes.append(f"{about(standing.errors[record.name])} of them in this record")
            if moment.plan.minutes:
                notes.append(f"{max(moment.plan.minutes - standing.seconds / 60, 1):.0f} min left")
            self.here.setText(" · ".join(notes))

    def _list_others(self) -> None:
        """Beats that the scheme has no class for, or a new class of a table."""
        state = self._workspace.state
        self._others.clear()
        if state.can.use_beat_classes:
            for each in left_out(state.scheme.for_review):
                self._others.addAction(each.title, partial(self._answer, each.symbols[0]))
        else:
            self._others.addAction("A new class…", self._new_class)

    def _new_class(self) -> None:
        if name := ask_name(self, "A new class", "", "Label"):
            self._answer(name)
