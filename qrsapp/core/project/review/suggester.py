"""What one reviewer's answers say of all the other cases in some records."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qrsapp.core.annotations.labels import Layer, labels_in_force
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import CaseClass, Scheme
from qrsapp.core.arrays import Floats, Ints, Mask, Texts
from qrsapp.core.ecg.review.answer_spaces import Beats
from qrsapp.core.ecg.review.task import beat_task
from qrsapp.core.ecg.review.tree import ClassTree, class_tree
from qrsapp.core.errors import InputError, StaleModelError
from qrsapp.core.learn.active import ActiveLearner, Task, table_task
from qrsapp.core.learn.predictor import Predictor
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.space.cases import thin

_UNMEASURABLE = "Q"  # the suggestion for a beat that could not be measured
_UNMEASURABLE_DOUBT = 0.9
_CHUNK = 65_536  # rows whose chances are held at once
_OTHER_SHARE = 0.02  # of the first guess, mixed into a model's probabilities for the classes that it lacks


class Suggested(NamedTuple):
    """For some rows. An answered case has its answer, and no doubt."""

    codes: Ints  # in the suggester's `classes`; -1 for a case that it does not cover
    doubt: Floats  # the chance that the class is wrong
    chances: Floats  # (row, class)


class Likeliest(NamedTuple):
    """For the rows of some records."""

    rows: Ints
    symbols: Texts
    confidence: Floats


def answer_classes(scheme: Scheme, has_signal: bool) -> Scheme:
    """A scheme's classes, and then classes for whatever else a case may turn out to be."""
    if has_signal:
        return class_tree(scheme).answers
    name = next(text for text in ("other", "other (not listed)") if text not in scheme.names)
    return Scheme(scheme.name, (*scheme.classes, CaseClass(name, "Any other class", "", 0, ("",))))


def to_be_labelled(state: State, rows: Ints) -> Mask:
    """Which of some cases to ask about: those that their table gives no class.

    Where it gives each one a class, and for beats, a second opinion on all is wanted.
    """
    if not state.can.show_signal and (bare := ~state.labels.in_file[rows]).any():
        return bare
    return np.ones(len(rows), bool)


def serving_predictor(state: State, model: str) -> Predictor:
    """A model's predictor, which must suit the present measurements."""
    if not state.serves(predictor := state.model(model).predictor):
        raise StaleModelError(model)
    return predictor


class Suggester:
    """An active learner over the records at some positions. It reads no label but this reviewer's answers.

    Where a table has labelled only some of its cases it covers the others, unless it is to cover the `whole`.
    It holds for one state's cases and classes: see `suits`.
    """

    def __init__(
        self,
        state: State,
        reviewer: str,
        positions: Ints,
        model: str = "",
        seed: int = 0,
        progress: Progress = SILENT,
        whole: bool = False,
    ) -> None:
        measured = self._measured = state.measured
        predictor = serving_predictor(state, model) if model else None
        self._scheme, self.reviewer = state.scheme.for_review, reviewer
        self.positions, self.has_signal = positions, state.can.show_signal
        self.classes = answer_classes(self._scheme, self.has_signal)
        self._position_of = dict(
            zip(measured.record_ids[positions].tolist(), positions.tolist(), strict=True)
        )
        self.covers = np.isin(measured.record, positions)
        if not whole:
            self.covers[self.covers] = to_be_labelled(state, np.flatnonzero(self.covers))
        self.answers: Ints = np.full(len(measured), -1, np.int16)  # by row, in `classes`
        self.times: Ints = np.zeros(len(measured), np.int64)  # of the answers
        self._layers: dict[int, Layer | None] = {}  # as last read, by record id
        self._rows = np.flatnonzero(self.covers & (measured.flaw == 0))  # the learner's cases
        self._flawed = np.flatnonzero(self.covers & (measured.flaw != 0))
        self._skipped = np.empty(0, int)
        self._last: tuple[Ints, Likeliest] | None = None  # for some positions, since the latest answer
        self._guided = predictor is not None or self.has_signal
        self._learner: ActiveLearner | None = None
        if len(self._rows):
            self._learner = ActiveLearner(
                self._task(state, predictor, progress.part(0, 0.3)), seed, progress.part(0.3, 0.6)
            )
        self.follow(state, progress.part(0.6, 1))

    def suits(self, state: State) -> bool:
        """Whether a later state still has the same cases and classes."""
        return state.measured is self._measured and state.scheme.for_review == self._scheme

    def follow(self, state: State, progress: Progress = SILENT) -> None:
        """Catch up with the reviewer's answers, whether given, replaced or undone."""
        layers = {
            record: layer
            for record, each in state.labels.layers.items()
            for layer in each
            if layer.origin == Origin.CONFIRMED
            and layer.author == self.reviewer
            and record in self._position_of
        }
        answers, changed = [np.empty(0, np.int16)], [np.empty(0, int)]
        for record in layers.keys() | self._layers.keys():
            if record not in layers or layers[record] is not self._layers.get(record):
                span = self._measured.span(self._position_of[record])
                given = labels_in_force(
                    [layers[record]] if record in layers else [], self._measured.number[span]
                )
                codes = np.where(given.symbol == "", -1, self.classes.codes(given.symbol))
                self.times[span] = given.time
                different = np.flatnonzero(codes != self.answers[span])
                changed.append(span.start + different)
                answers.append(codes[different])
        self._learn(np.concatenate(changed), np.concatenate(answers), progress)
        self._layers = dict(layers)

    def catch_up(self, state: State) -> None:
        """As `follow`, where the suggester cannot be made anew if the cases have changed."""
        if not self.suits(state):
            raise InputError("The project was changed in the meantime. Try again.")
        self.follow(state)

    def presume(self, row: int, symbol: str) -> None:
        """Learn an answer that is about to be saved. `follow` takes it back if it is not."""
        self._layers[int(self._measured.record_ids[self._measured.record[row]])] = None
        self._learn(np.array([row]), self.classes.codes(np.array([symbol])))

    def ask(self, skipped: Ints) -> int | None:
        """The row whose answer is worth most, apart from those skipped. Unmeasurable beats come last."""
        if self._learner:
            self._learner.skipped[self._skipped] = False
            self._skipped = self._cases(skipped)[1]
            self._learner.skipped[self._skipped] = True
            if (case := self._learner.ask()) is not None:
                return int(self._rows[case])
        left = np.setdiff1d(self._flawed[self.answers[self._flawed] < 0], skipped)
        return int(left[0]) if len(left) else None

    def suggest(self, rows: Ints, progress: Progress = SILENT) -> Suggested:
        """The likeliest class of some rows, which are in rising order."""
        count, answers = len(self.classes.classes), self.answers[rows]
        codes = np.where(answers < 0, self.classes.codes(np.array([_UNMEASURABLE]))[0], answers)
        doubt = np.where(answers < 0, _UNMEASURABLE_DOUBT, 0).astype(np.float32)
        chances = np.zeros((len(rows), count), np.float32)
        chances[:, 0] = 1  # an unmeasurable beat is most often of the first class
        if self._learner:
            measurable, cases = self._cases(rows)
            found = self._learner.suggest(cases, progress)
            codes[measurable], doubt[measurable] = found.classes, found.doubt
            chances[measurable, : found.chances.shape[1]] = found.chances[:, :count]
        if not self._guided and not (self.answers >= 0).any():
            codes[:] = count - 1  # with no answer and no model, all of a table's classes are alike
        codes[~self.covers[rows] & (answers < 0)] = -1
        return Suggested(codes.clip(max=count - 1), doubt, chances)

    def likeliest(self, positions: Ints, progress: Progress = SILENT) -> Likeliest:
        """The suggestions for the records at some rising positions. Asking again at once costs nothing."""
        if self._last is None or not np.array_equal(self._last[0], positions):
            starts = self._measured.starts
            rows = np.concatenate([np.empty(0, int), *(np.arange(*starts[at : at + 2]) for at in positions)])
            codes, doubt = np.empty(len(rows), np.int16), np.empty(len(rows), np.float32)
            for start in range(0, len(rows), _CHUNK):
                part = slice(start, min(start + _CHUNK, len(rows)))
                own = progress.part(start / len(rows), part.stop / len(rows))
                codes[part], doubt[part], _ = self.suggest(rows[part], own)
            self._last = positions, Likeliest(rows, self.classes.symbols_of(codes), 1 - doubt)
        return self._last[1]

    def expected_errors(self) -> Floats:
        """By record position: how many suggestions for measurable cases are expected to be wrong."""
        errors = np.zeros(len(self._measured.record_ids))
        if self._learner:
            records = self._measured.record[self._rows[self._learner.panel]]
            errors += np.bincount(records, self._learner.panel_errors(), len(errors))
        return errors

    def _cases(self, rows: Ints) -> tuple[np.ndarray, Ints]:
        """Which of some rows are the learner's, and their positions there."""
        cases = np.searchsorted(self._rows, rows).clip(max=len(self._rows) - 1)
        own = self._rows[cases] == rows
        return own, cases[own]

    def _learn(self, rows: Ints, codes: Ints, progress: Progress = SILENT) -> None:
        if self._learner and len(rows):
            own, cases = self._cases(rows)
            self._learner.answer(cases, codes[own], progress)
        self.answers[rows] = codes
        self._last = None if len(rows) else self._last

    def _task(self, state: State, predictor: Predictor | None, progress: Progress) -> Task:
        rows, measured = self._rows, self._measured
        predicted = predictor.probabilities(state.cases, rows, progress) if predictor else None
        if self.has_signal:
            sizes = np.bincount(measured.record[rows])
            beats = Beats(measured.columns, measured.waves, measured.arrays["guess"], rows, sizes[sizes > 0])
            tree = class_tree(self._scheme)
            if predictor is None or predicted is None:
                return beat_task(beats, tree)
            return beat_task(beats, tree, _leaf_guess(beats, tree, predictor.scheme, predicted))
        cases, count = state.cases, max(len(self._scheme.classes), 2)
        fitted = predictor.fitted if predictor else state.fit("full", thin(rows, 20_000))

        def place(some: Ints) -> Floats:
            return fitted.coordinates(cases, rows[some])

        if predictor is None or predicted is None:
            return table_task(len(rows), count, place)
        same = (
            self._scheme.codes(predictor.scheme.symbols_of(np.arange(predicted.shape[1])))
            == np.arange(count)[:, None]
        )
        return table_task(len(rows), count, place, lambda some: same.astype(np.float32) @ predicted[some].T)


def _leaf_guess(beats: Beats, tree: ClassTree, scheme: Scheme, predicted: Floats) -> Callable[[Ints], Floats]:
    """A model's probabilities as a first guess.

    A class of the model that has several leaves goes to the one that the usual first guess favours, and
    otherwise to that of its own symbol.
    """
    codes = np.arange(len(scheme.classes))
    member = (scheme.codes(tree.symbols) == codes[:, None]).astype(np.float32)
    own = np.isin(tree.class_of, tree.answers.codes(scheme.symbols_of(codes)))[:, None]

    def guess(cases: Ints) -> Floats:
        usual = tree.shares @ beats.guess[beats.rows[cases]].astype(np.float32).T
        favour = (usual + np.float32(0.05) * own) ** 3 + 1e-9
        leaves: Floats = favour * (member.T @ (predicted[cases].T / (member @ favour)))
        leaves += _OTHER_SHARE * usual
        leaves /= leaves.sum(axis=0)
        return leaves

    return guess
