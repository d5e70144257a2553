"""The review desk: one question at a time, and the rest of the record follows each answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints, Texts
from qrsapp.core.project.waveforms import usual_wave
from qrsapp.gui.common import drawing, theme, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.drawing import pen
from qrsapp.gui.common.labelling import ClassActions, LabelButtons
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import ActionButton, Choice, Table, block, button, column, holder, label, row
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.review.overlay import Overlay

if TYPE_CHECKING:
    from qrsapp.core.project.review.assisted import Review


@dataclass(frozen=True)
class _Standing:
    """Where a review stands. The review itself is touched only on the thread that edits."""

    review: "Review"
    record: str
    question: int | None
    classes: Texts
    doubtful: Ints
    answered: int


class ReviewDesk(Panel):
    def __init__(self, workspace: Workspace, acts: Actions, classes: ClassActions) -> None:
        changes = workspace.current_changed, workspace.labels_changed, workspace.learning_changed
        super().__init__(workspace, workspace.record_changed, *changes)
        self._acts, self._classes = acts, classes
        self._standing: _Standing | None = None
        self._busy = False
        self._seen: object = None  # the labels that the standing was taken from
        self.overlay = Overlay("The beat over the usual beat")
        self.question, self.suggestion = label(role="heading"), label(role="muted", wrap=True)
        self.answers = LabelButtons(classes, 2, text=True)
        self.skip = ActionButton(acts[Act.SKIP], "Skip")
        self._back = button("Back to the question", self._go_to_question)
        self.counts = Table(selectable=False)
        self.counts.horizontalHeader().hide()
        self.doubt = button(
            "", self._select_doubtful, hint="Select the beats still in doubt. Others can be wrong too."
        )
        self.starter = Choice(characters=14, hint="The model that makes the first suggestions")
        self.accept = ActionButton(acts[Act.ACCEPT], "Accept suggestions", "primary")
        self.export = ActionButton(acts[Act.EXPORT_LABELS], "Export labels…")
        self.report = ActionButton(acts[Act.REPORT], "Report…")
        asking = holder(
            column(self.question, self.suggestion, self.answers, row(self.skip, self._back, None), None)
        )
        asking.setFixedWidth(290)
        tally = holder(column(label("As the review sees the record", "muted"), (self.counts, 1), self.doubt))
        tally.setFixedWidth(200)
        foot = row(label("Start from", "muted"), self.starter, None, self.accept, self.export, self.report)
        self.set_content(
            column((row((self.overlay, 1), asking, tally, spacing=12), 1), foot, margin=8), "card"
        )
        self.starter.chosen.connect(self.begin)
        acts.handle({Act.SKIP: lambda: self.answer("skip")})

    @property
    def active(self) -> bool:
        """Whether a review of the record on show is under way."""
        record = self.workspace.record
        return bool(self._standing and record and self._standing.record == record.name)

    def begin(self) -> None:
        project, record, model = self.workspace.project, self.workspace.record, self.starter.key or None
        if record and not self._busy:
            self._advance(record.name, lambda: project.review(record.name, model))

    def answer(self, symbol: str) -> None:
        """Answer for the current beat, which need not be the one asked about."""
        if self._standing is None or self._busy:
            return
        review, sample = (
            self._standing.review,
            int(self.workspace.state.samples[self.workspace.current]),
        )

        def learn() -> "Review":
            review.answer(sample, "artefact" if symbol == ARTEFACT else symbol)
            return review

        self._advance(self._standing.record, learn)

    def refresh(self) -> None:
        workspace, state, standing, record = (
            self.workspace,
            self.workspace.state,
            self._standing,
            self.workspace.record,
        )
        if record is None or not record.has_signal:
            return
        self.starter.fill({"": "The starter model"} | {name: name for name in state.models})
        if standing is None or not self.active:
            self._invite()
            return
        if state.labels_seen() is not self._seen and not self._busy:  # an undo, or an edit made elsewhere
            self._advance(standing.record, lambda: standing.review, go=False)
        if workspace.current < 0 or len(standing.classes) != len(workspace.record_rows):
            return
        self.show_content()
        at = workspace.current
        guess = str(standing.classes[at - workspace.span.start])
        asked = standing.question == state.samples[at]
        done = standing.question is None
        origins = workspace.labels.origin[workspace.span]
        heading = f"Question {standing.answered + 1}: what is this beat?" if asked else "What is this beat?"
        verdict = "You answered: " if workspace.labels.origin[at] == Origin.CONFIRMED else "Suggested: "
        text = f"{verdict}{words.class_title(state.scheme.for_review, guess)}\nK skips."
        if (origins == Origin.ACCEPTED).any() and not (origins == Origin.SUGGESTED).any():
            heading, text = (
                "Review finished",
                "The suggestions are accepted. An answer now changes only its own beat.",
            )
        self.question.setText("Nothing left to ask" if done else heading)
        self.suggestion.setText(text)
        self._back.setVisible(not asked and not done)
        self._show_beat(guess)
        tally = [(symbol, int((standing.classes == symbol).sum())) for symbol in self._classes.labels]
        self.counts.fill(
            ["", ""],
            [[words.class_title(state.scheme.for_review, symbol), f"{count:,}"] for symbol, count in tally],
        )
        for number, (symbol, _) in enumerate(tally):
            self.counts.cell(number, 0).setIcon(drawing.chip_icon(symbol, self._colour(symbol), Origin.FILE))
        self.doubt.setText(f"{words.counted(len(standing.doubtful), 'beats')} in doubt")
        block(self.doubt, "" if len(standing.doubtful) else "No beat is in doubt.")

    def _colour(self, symbol: str) -> str:
        scheme = self.workspace.state.scheme.for_review
        return theme.colours().of(scheme, scheme.codes(np.array([symbol]))[0])

    def _invite(self) -> None:
        workspace, record = self.workspace, self.workspace.record
        assert record
        origins = workspace.labels.origin[workspace.span]
        if not len(origins):
            self.show_notice(
                "No beats were found", "Add some with the pencil above the strip, or choose another record."
            )
        elif self._busy:
            self.show_notice(f"Review {record.name}", "Preparing the first question…")
        else:
            text = (
                "qrsapp asks about the one beat whose answer teaches it most, and suggests a label for all "
                "the others. About a dozen answers label a recording."
            )
            if (origins == Origin.FILE).any():
                text += " This record’s file has labels: they stay, except on the beats that you answer."
            resumed = np.isin(origins, (Origin.CONFIRMED, Origin.SUGGESTED)).any()
            self.show_notice(
                f"Review {record.name}",
                text,
                (f"{'Resume' if resumed else 'Start'} the review (R)", self.begin),
            )

    def _show_beat(self, guess: str) -> None:
        state, at, record = self.workspace.state, self.workspace.current, self.workspace.record
        assert record and state.cases.waves is not None
        waves = np.array([usual_wave(state, at), state.cases.waves[at]])
        pens = pen(theme.faded(theme.colours().faint, 0.6), 4), pen(self._colour(guess), 2)
        self.overlay.show_waves(waves, pens, record.leads[:2], "Grey: the usual beat")

    def _advance(self, record: str, step: Callable[[], "Review"], go: bool = True) -> None:
        project = self.workspace.project

        def work(_: object) -> tuple[_Standing, object]:
            review = step()
            review.save_suggestions()
            standing = _Standing(
                review, record, review.ask(), review.classes(), review.in_doubt(), review.answered
            )
            return standing, project.state.labels_seen()

        def done(outcome: tuple[_Standing, object]) -> None:
            before, self._busy = self._standing, False
            self._standing, self._seen = outcome
            if self.active and (go or (before and before.answered > self._standing.answered)):
                self._go_to_question()
            self.invalidate()

        def failed(error: Exception) -> None:
            self._standing, self._busy = None, False
            self.invalidate()
            self.workspace.jobs.failed.emit(error)

        self._busy = True
        self.workspace.jobs.edit(self, work, done, failed)
        if not self.active:
            self.invalidate()

    def _go_to_question(self) -> None:
        if self._standing and self._standing.question is not None:
            self.workspace.go_near(self._standing.question)

    def _select_doubtful(self) -> None:
        if self._standing:
            rows = self.workspace.record_rows
            doubtful = np.isin(self.workspace.state.samples[rows], self._standing.doubtful)
            self.workspace.select(rows[doubtful], "in doubt", visit=True)
            self.workspace.labels_selection = False
