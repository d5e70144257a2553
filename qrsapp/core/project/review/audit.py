"""Answering an audit. Its answers stay out of the labels, and so teach nothing, until it is finished."""

from dataclasses import replace
from datetime import date

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import Scheme
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.audit import ClassEstimate, design_audit
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents import edits
from qrsapp.core.project.contents.audits import SKIPPED, StoredAudit, predictor_digest
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.review.questions import Question
from qrsapp.core.project.review.suggester import Suggester, answer_classes, serving_predictor
from qrsapp.core.project.storage.journal import Journal

_RESERVE = 10  # times the count is drawn, to replace skipped cases and to extend the audit


class Audit:
    """Has the `ask` and `answer` of a queue, and never shows a suggestion. Make one with `Queue.audit`."""

    def __init__(self, journal: Journal, name: str) -> None:
        self._journal, self.name = journal, name
        self._revisited: int | None = None  # a position in the sample

    @property
    def stored(self) -> StoredAudit:
        """The audit as it stands, with its descriptions."""
        return choose("audit", self.name, self._journal.state.audits)

    def ask(self) -> tuple[str, int] | None:
        """The record and sample of the next case, or None when the audit is finished."""
        question = self.question()
        return None if question is None else (question.record, question.sample)

    def question(self) -> Question | None:
        """The next case, with its number."""
        state, stored = self._journal.state, self.stored
        at = self._next(state, stored) if self._revisited is None else self._revisited
        if at is None:
            return None
        row, before = int(state.measured.find(stored.keys[[at]])[0]), stored.answers[:at]
        number, earlier = len(before) - before.count(SKIPPED) + 1, "".join(stored.answers[at : at + 1])
        return Question(state.record_of(row).name, int(state.samples[row]), number, earlier=earlier)

    def answer(self, record: str, sample: int, label: str) -> None:
        """Answer the case that is asked, or an earlier one anew, as in a queue.

        The last answer finishes it.
        """
        with self._journal.action() as state:
            stored = self.stored
            if stored.finished:
                raise InputError("This audit is finished. Extend it, or start another.")
            skip = label.strip().lower() == "skip" and not state.scheme.find(label.strip())
            symbol = SKIPPED if skip else edits.parse_label(state, label)
            at = int(np.append(stored.keys == state.measured.key[state.row(record, sample)], True).argmax())
            if at >= len(stored.answers) and at != self._next(state, stored):
                raise InputError("An audit takes an answer only for the case that it asks about.")
            answers = [*stored.answers, *[SKIPPED] * (at + 1 - len(stored.answers))]
            answers[at] = symbol or answers[at]
            stored = replace(stored, answers=tuple(answers))
            _keep(self._journal, stored, finish=self._next(state, stored) is None)
        later = self._open_to()[self._open_to() > at]
        self._revisited = int(later[0]) if len(later) and self._revisited is not None else None

    def skip(self, record: str, sample: int) -> None:
        """Leave a case out. Another is asked in its place."""
        self.answer(record, sample, "skip")

    @property
    def can_go_back(self) -> bool:
        """Whether there is a question before this one."""
        return bool(len(self._earlier()))

    def back(self) -> bool:
        """Make the question before this one the next, to answer it anew. False if there is none."""
        earlier = self._earlier()
        self._revisited = int(earlier[-1]) if len(earlier) else self._revisited
        return bool(len(earlier))

    def finish(self) -> None:
        """End the audit with the answers that it has, which become labels."""
        with self._journal.action():
            if not self.stored.finished:
                _keep(self._journal, self.stored, finish=True)
        self._revisited = None

    def extend(self, more: int) -> None:
        """Ask about `more` further cases, against the same frozen suggestions."""
        with self._journal.action() as state:
            stored = self.stored
            stored = replace(
                stored, count=(stored.answered if stored.finished else stored.count) + more, finished=False
            )
            if more < 1 or self._next(state, stored) is None:
                raise InputError("There is no further case to ask about in this audit.")
            _keep(self._journal, stored)

    def estimate(self) -> dict[str, ClassEstimate]:
        """Each class's Se, +P, F1 and count with a 95 % interval, by the class's name."""
        if not self.stored.answered:
            raise InputError("The audit has no answers yet.")
        return self.stored.estimates

    def answers_to_halve(self) -> dict[str, int | None]:
        """About how many more answers would halve the interval of each class's F1."""
        return self.stored.answers_to_halve

    def _next(self, state: State, stored: StoredAudit) -> int | None:
        """The position of the first unanswered case of the sample that has not been deleted."""
        left = np.flatnonzero(state.measured.find(stored.keys[len(stored.answers) :]) >= 0)
        done = stored.finished or stored.answered >= stored.count or not len(left)
        return None if done else len(stored.answers) + int(left[0])

    def _open_to(self) -> Ints:
        """The positions that have been asked, and can be answered anew."""
        stored = self.stored
        asked = stored.keys[: 0 if stored.finished else len(stored.answers)]
        return np.flatnonzero(self._journal.state.measured.find(asked) >= 0)

    def _earlier(self) -> Ints:
        asked = self._open_to()
        return asked if self._revisited is None else asked[asked < self._revisited]


def start_audit(
    journal: Journal,
    suggester: Suggester,
    count: int,
    seed: int,
    model: str = "",
    progress: Progress = SILENT,
) -> Audit:
    """Begin an audit of a suggester's records, or resume the same one.

    The reviewer's other audits are finished.
    """
    if count < 1:
        raise InputError("An audit needs at least one answer.")
    state, reviewer = journal.state, suggester.reviewer
    records = tuple(state.measured.record_ids[suggester.positions].tolist())
    digest = predictor_digest(state.model(model).predictor) if model else ""
    for other in (each for each in state.audits.values() if each.reviewer == reviewer and not each.finished):
        if (other.digest, other.records, other.count, other.seed) == (digest, records, count, seed):
            return Audit(journal, other.name)
        Audit(journal, other.name).finish()
    with journal.action() as state:
        suggester.catch_up(state)
        rows, classes, codes, chances = (_of_model if model else _of_labels)(
            state, suggester, model, progress
        )
        known = _recoded(suggester.classes, classes)[suggester.answers[rows]]
        if not (known < 0).any():
            raise InputError(f"There is nothing to audit: {reviewer} has answered every case.")
        doubt = 1 - chances[np.arange(len(rows)), codes]
        design = design_audit(codes, doubt, chances, known, _RESERVE * count, seed)
        name = f"Audit {max((int(each.split()[-1]) for each in state.audits), default=0) + 1}"
        keys = state.keys(rows[design.sample])
        stored = StoredAudit(
            name, reviewer, model, digest, str(date.today()), records, count, seed, classes, design, keys
        )
        journal.store.put("audit", name, *stored.pack())
        journal.log(f"Begin {name.lower()}, of {f'the model {model}' if model else 'the labels'}", reviewer)
    return Audit(journal, name)


def _beliefs(suggester: Suggester, rows: Ints, progress: Progress) -> tuple[Ints, Floats]:
    """The likeliest classes, and (row, class) chances that agree with the calibrated doubt."""
    codes, doubt, chances = suggester.suggest(rows, progress)
    chances += 1e-9
    chances[np.arange(len(rows)), codes] = 0
    chances *= (doubt / np.maximum(chances.sum(axis=1), 1e-12))[:, None]
    chances[np.arange(len(rows)), codes] = 1 - doubt
    return codes, chances


def _of_labels(
    state: State, suggester: Suggester, _: str, progress: Progress
) -> tuple[Ints, Scheme, Ints, Floats]:
    """Accepted suggestions are audited as they were accepted, since that is what an export holds."""
    rows = np.flatnonzero(suggester.covers)
    codes, chances = _beliefs(suggester, rows, progress)
    seen = state.labels.seen_by(suggester.reviewer)
    accepted = suggester.classes.codes(seen.own[rows])
    codes = np.where((seen.own_origin[rows] == Origin.ACCEPTED) & (accepted >= 0), accepted, codes)
    return rows, suggester.classes, codes, chances


def _of_model(
    state: State, suggester: Suggester, name: str, progress: Progress
) -> tuple[Ints, Scheme, Ints, Floats]:
    """A model is audited on the measurable cases that it did not learn from.

    Its own probabilities would hide the errors that it is sure of, so the doubt is the suggester's.
    """
    predictor, chosen = serving_predictor(state, name), suggester.covers & state.cases.measurable
    chosen[state.rows_of(state.model(name).keys)] = False
    rows, classes = np.flatnonzero(chosen), answer_classes(predictor.scheme, suggester.has_signal)
    codes = predictor.probabilities(state.cases, rows, progress.part(0, 0.5)).argmax(axis=1)
    merge = np.eye(len(classes.classes), dtype=np.float32)[_recoded(suggester.classes, classes)[:-1]]
    return rows, classes, codes, _beliefs(suggester, rows, progress.part(0.5, 1))[1] @ merge


def _recoded(old: Scheme, new: Scheme) -> Ints:
    """The code in `new` of each class of `old`, or of its last class if there is none; and then -1 for -1."""
    return np.append(new.codes(old.symbols_of(np.arange(len(old.classes)))) % len(new.classes), -1)


def _keep(journal: Journal, stored: StoredAudit, finish: bool = False) -> None:
    """Save an audit, inside an action. Finishing it makes labels of the answers that are not labels yet."""
    if finish:
        state, symbols = journal.state, np.array(stored.answers, str)
        rows = state.measured.find(stored.keys[: len(symbols)])
        given = state.labels.seen_by(stored.reviewer).own_origin[rows] == Origin.CONFIRMED
        new = (rows >= 0) & (symbols != SKIPPED) & ~given
        change = edits.labelling(state, rows[new], symbols[new], Origin.CONFIRMED)
        journal.edit(change, f"Keep {new.sum():,} answers of {stored.name.lower()}", author=stored.reviewer)
    journal.store.put("audit", stored.name, replace(stored, finished=finish).pack()[0])
