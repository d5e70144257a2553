"""Assisted review of one record, kept in step with the project."""

from weakref import ref

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import ARTEFACT, FIVE_CLASSES, FOUR_CLASSES, class_codes
from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.ecg.features.starter import starter_probabilities
from qrsapp.core.ecg.review.reviewer import REVIEW_SYMBOLS, Reviewer
from qrsapp.core.errors import InputError
from qrsapp.core.project.edits import describe, parse_label, relabelling
from qrsapp.core.project.journal import Journal
from qrsapp.core.project.state import State

_ANSWER_CLASSES = {symbol: FIVE_CLASSES.get(symbol, ARTEFACT) for symbol in REVIEW_SYMBOLS}


class Review:
    """The answers are the labels that the user has confirmed in the record; its file's labels are not read.

    So a review resumes where it was left, and follows edits and undo.
    """

    def __init__(self, journal: Journal, record: str, model: str | None = None) -> None:
        state = journal.state
        if not state.can.show_signal:
            raise InputError("Assisted review needs a recording, not a table of cases.")
        self._journal, self._record, self._model = journal, record, model
        self._skipped: list[int] = []  # keys
        self._start(state)
        self.save_suggestions()

    def ask(self) -> int | None:
        """The sample of the beat whose answer teaches most, or None when there is nothing left to ask."""
        state = self._follow()
        position = self._reviewer.ask() if self._reviewer else None
        return None if position is None else int(state.measured.sample[self._rows[position]])

    def answer(self, sample: int, label: str) -> None:
        """Confirm a beat as N, S, V, Q, F or "artefact", or "skip" it. The rest are suggested anew."""
        if label.lower() == "skip":
            return self.skip(sample)
        with self._journal.action() as state:
            self._follow()
            row, symbol = state.row(self._record, sample), parse_label(state, label)
            text = f"Answer {label} for {describe(state, np.array([row]))}"
            answers = self._answers.copy()
            answers[row - self._span.start] = class_codes(np.array([symbol]), _ANSWER_CLASSES)[0]
            self._learn(answers)
            self._journal.edit(relabelling(state, np.array([row]), symbol), text)
            self._journal.suggest(state.position(self._record), self._journal.reviewer, self._classes())
        return None

    def skip(self, sample: int) -> None:
        state = self._follow()
        self._skipped.append(int(state.measured.key[state.row(self._record, sample)]))
        self._skip(state, self._skipped[-1:])

    def classes(self) -> Texts:
        """One letter a beat, in time order. "|" is an artefact; an unmeasurable beat is Q until answered."""
        self._follow()
        return self._classes()

    def in_doubt(self) -> Ints:
        """The samples of the beats whose class is still in doubt."""
        state = self._follow()
        rows: Ints = self._rows[self._reviewer.in_doubt()] if self._reviewer else self._rows
        return state.measured.sample[rows]

    @property
    def answered(self) -> int:
        self._follow()
        return int((self._answers >= 0).sum())

    def save_suggestions(self) -> None:
        """Store the present classes as suggestions, unless they are stored already."""
        classes, state = self.classes(), self._journal.state
        if not np.array_equal(classes, state.labels.suggested[self._span]):
            with self._journal.action() as state:
                self._journal.suggest(state.position(self._record), self._journal.reviewer, self.classes())

    def _start(self, state: State) -> None:
        self._measured, self._span = ref(state.measured), state.span(self._record)
        self._rows = self._span.start + np.flatnonzero(state.cases.measurable[self._span])
        self._answers = np.full(self._span.stop - self._span.start, -1, np.int16)
        self._reviewer = None
        if len(self._rows):
            columns = {key: column[self._rows] for key, column in state.measured.columns.items()}
            prior = self._prior(state, self._model) if self._model else starter_probabilities(columns)
            self._reviewer = Reviewer(columns, state.measured.arrays["waves"][self._rows], prior)
            self._skip(state, self._skipped)

    def _prior(self, state: State, name: str) -> Floats:
        model = state.model(name)
        probabilities = model.classifier.probabilities(model.fitted.coordinates(state.cases, self._rows))
        codes = class_codes(np.array(model.classes)[model.classifier.classes], FOUR_CLASSES)
        prior: Floats = probabilities @ np.eye(len(FOUR_CLASSES))[codes]
        return prior

    def _follow(self) -> State:
        """Catch up with the project. An answer cannot be unlearned, so a withdrawn one starts afresh."""
        state = self._journal.state
        span = state.span(self._record)
        confirmed = state.labels.own_origin[span] == Origin.CONFIRMED
        answers = np.where(confirmed, class_codes(state.labels.own[span], _ANSWER_CLASSES), -1)
        if state.measured is not self._measured() or ((self._answers >= 0) & (answers < 0)).any():
            self._start(state)
        self._learn(answers)
        return state

    def _learn(self, answers: Ints) -> None:
        measurable = self._rows - self._span.start
        new = np.flatnonzero((answers != self._answers)[measurable])
        if self._reviewer and len(new) == 1:
            self._reviewer.answer(int(new[0]), int(answers[measurable[new[0]]]))
        elif self._reviewer and len(new):
            self._reviewer.answer_all(new, answers[measurable[new]])
        self._answers = answers

    def _skip(self, state: State, keys: list[int]) -> None:
        if self._reviewer:
            for position in np.flatnonzero(np.isin(state.measured.key[self._rows], keys)):
                self._reviewer.skip(int(position))

    def _classes(self) -> Texts:
        codes = np.full(len(self._answers), REVIEW_SYMBOLS.index("Q"))
        if self._reviewer:
            codes[self._rows - self._span.start] = self._reviewer.classes()
        letters: Texts = np.array(REVIEW_SYMBOLS)[np.where(self._answers >= 0, self._answers, codes)]
        return letters
