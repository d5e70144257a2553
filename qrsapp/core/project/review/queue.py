"""One queue of questions over some records, kept in step with the project."""

import time
from dataclasses import replace
from functools import partial

import numpy as np

from qrsapp.core.annotations.changes import Change
from qrsapp.core.annotations.episodes import KINDS, Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.errors import InputError, choose
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents import edits
from qrsapp.core.project.contents.sittings import QueuePlan, Sitting, Subject
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.review import suggestions
from qrsapp.core.project.review.audit import Audit, start_audit
from qrsapp.core.project.review.episode_questions import (
    DANGEROUS,
    EpisodeQuestions,
    record_id,
    subject_of,
    verdict,
)
from qrsapp.core.project.review.questions import Question, Standing
from qrsapp.core.project.review.suggester import Likeliest, Suggester, to_be_labelled
from qrsapp.core.project.storage.journal import Journal

_IDLE_S = 60  # a question left open for longer counts as this long
_EPISODE_TURN = 4  # every fourth question is about an episode that is not dangerous, while there are any
SHORT_RECORD = 6_000  # cases: up to this many, a record's suggestions are stored with each answer in it


class Queue:
    """Asks wherever an answer is worth most, or walks a set. Make one with `Project.queue`.

    Its answers are the labels that its reviewer has confirmed, so it follows other edits and undo. It reads
    no label of a file or of another reviewer.
    """

    def __init__(
        self, journal: Journal, reviewer: str, plan: QueuePlan, progress: Progress = SILENT, kept: bool = True
    ) -> None:
        self.reviewer, self.plan = reviewer, plan
        self._journal, self._kept = journal, kept
        self._revisited: Subject | None = None
        self._shown = time.monotonic()
        self._start(journal.state, progress)
        earlier = journal.state.sittings.get(reviewer) if kept else None
        fresh = Sitting(plan, self._errors(), skipped=earlier.skipped if earlier else ())
        self._sitting = earlier if earlier and earlier.plan == plan else fresh
        if self._spent(journal.state):
            self._sitting = fresh

    # Asking and answering

    def ask(self) -> tuple[str, int] | None:
        """The record and sample of the next case to label. None when nothing is left, or no budget."""
        question = self.question(episodes=False)
        return None if question is None else (question.record, question.sample)

    def question(self, episodes: bool = True, progress: Progress = SILENT) -> Question | None:
        """The next question, which may be about an episode. Dangerous episodes come before all else."""
        state = self._follow(progress)
        subject = self._revisited if self._revisited and (episodes or not self._revisited.kind) else None
        subject = subject or self._next(state, episodes, progress)
        self._shown = time.monotonic()
        return None if subject is None else self._question(state, subject)

    def answer(self, record: str, sample: int, label: str) -> None:
        """Confirm a case as a class, by its name, title or WFDB symbol, or as "artefact"; or "skip" it."""
        if label.strip().lower() == "skip" and not self._journal.state.scheme.find(label.strip()):
            return self.skip(record, sample)
        self._journal.refresh()
        self._follow()
        with self._journal.action():
            state = self._follow()
            row, symbol = self._row(state, record, sample), edits.parse_label(state, label)
            rows, position = np.array([row]), state.position(record)
            change = edits.labelling(state, rows, np.array([symbol]), Origin.CONFIRMED, self.plan.deciding)
            text = f"Answer {edits.label_name(state, symbol)} for {edits.describe(state, rows)}"
            self._journal.edit(change, text, author=self.reviewer)
            self.suggester.presume(row, symbol)
            if len(state.rows_in(position)) <= SHORT_RECORD:
                suggestions.store(self._journal, self.suggester, np.array([position]))
                self._episodes.reconsider(position)
            sitting = self._step(state, Subject(int(state.keys(rows)[0])), skipped=False)
        self._moved_on(sitting)
        return None

    def answer_episode(self, record: str, episode: Episode, present: bool) -> None:
        """Confirm or reject the episode of a question."""
        with self._journal.action():
            state = self._follow()
            entry, title = state.record(record), KINDS[episode.kind].title
            said = Episode(episode.start, episode.stop, episode.kind, Origin.CONFIRMED, present=present)
            verb = "Confirm" if present else "Reject"
            text = f"{verb} {title[0].lower()}{title[1:]} in {entry.place(said.start)}"
            self._journal.edit(Change(episodes=((entry.id, said),)), text, author=self.reviewer)
            sitting = self._step(state, subject_of(entry.id, episode), skipped=False)
        self._episodes.settle(self._journal.state, state.position(record))
        self._moved_on(sitting)

    def skip(self, record: str, sample: int, episode: Episode | None = None) -> None:
        """Do not ask about this case or episode again. An answer that it has already stands."""
        with self._journal.action():
            state = self._follow()
            if episode:
                subject = subject_of(state.record(record).id, episode)
            else:
                subject = Subject(int(state.measured.key[self._row(state, record, sample)]))
            sitting = self._step(state, subject, skipped=not self._answered(state, [subject])[0])
        self._moved_on(sitting)

    def back(self) -> bool:
        """Make the question before this one the next, to answer it anew. False if there is none."""
        earlier = self._earlier(self._follow())
        self._revisited = earlier[-1] if earlier else self._revisited
        return bool(earlier)

    def unskip(self) -> None:
        """Let the skipped questions be asked again."""
        with self._journal.action():
            sitting = self._keep(replace(self._sitting, skipped=(), ended=False))
        self._sitting = sitting

    # What the answers come to

    def classes(self, record: str) -> Texts:
        """One symbol a case, in time order.

        "/" is paced, "|" an artefact; an unmeasurable beat is Q until answered.
        """
        return self._of_record(record).symbols.copy()

    def doubt(self, record: str) -> Floats:
        """The chance that each of a record's `classes` is wrong."""
        return 1 - self._of_record(record).confidence

    def expected_errors(self) -> dict[str, float]:
        """How many suggestions for measurable cases are expected to be wrong, by record."""
        return self._errors_by_record(self._follow())

    def standing(self) -> Standing:
        """How far the queue has come, with the curve of expected errors."""
        state, sitting = self._follow(), self._sitting
        errors = self._errors_by_record(state)
        answered = self._answered(state, list(sitting.steps))
        curve = np.append(sitting.first_errors, np.array([*sitting.steps.values()])[answered])
        curve[-1] = sum(errors.values())
        planned, left = self.plan.answers, self._walk(state)
        if left is not None:
            planned = min(planned or state.count, int(answered.sum()) + len(left))
        unanswered = int(np.count_nonzero(self.suggester.covers & (self.suggester.answers < 0)))
        return Standing(
            int(answered.sum()),
            planned,
            unanswered - len(self._skipped_rows(state)) if left is None else len(left),
            sitting.seconds,
            len(sitting.skipped),
            curve,
            errors,
            int(np.count_nonzero(self.suggester.covers)),
            len(self._waiting_episodes(state)),
            bool(self._earlier(state)),
        )

    def save_suggestions(self, records: list[str] | None = None, progress: Progress = SILENT) -> None:
        """Store the present classes of some records, or of all, as the project's suggestions."""
        state, positions = self._follow(progress), self.suggester.positions
        if records is not None:
            positions = np.unique(np.array([self._position(state, record) for record in records], int))
        self.suggester.likeliest(positions, progress)  # the slow part, for which the file need not be locked
        with self._journal.action() as state:
            self.suggester.catch_up(state)
            for position in suggestions.store(self._journal, self.suggester, positions, progress.quiet()):
                if len(state.rows_in(position)) > SHORT_RECORD:  # a short one was, with each answer in it
                    self._episodes.reconsider(position)
        if len(positions) == 1:  # now, while its suggestions are at hand
            self._waiting_episodes(state)

    def accept(self, progress: Progress = SILENT) -> int:
        """Accept the suggestions for every case that no person has labelled, as one edit.

        Returns how many.
        """
        self._follow(progress)
        return suggestions.accept(self._journal, self.suggester, progress)

    def audit(self, count: int = 200, seed: int = 0, progress: Progress = SILENT) -> Audit:
        """Freeze the present classes and draw a sample to answer blind, or resume that audit."""
        self._follow(progress)
        return start_audit(self._journal, self.suggester, count, seed, progress=progress)

    # Following the project

    def _start(self, state: State, progress: Progress) -> None:
        plan, ids = self.plan, state.measured.record_ids
        positions = np.flatnonzero(np.isin(ids, plan.records or ids))
        walks = bool(plan.set) or plan.keys is not None
        self.suggester = Suggester(state, self.reviewer, positions, plan.model, plan.seed, progress, walks)
        with_episodes = positions[: None if state.can.read_rhythm and not walks else 0]
        symbols = partial(_likeliest, self.suggester, bool(plan.model))
        self._episodes = EpisodeQuestions(self.reviewer, with_episodes, symbols)

    def _follow(self, progress: Progress = SILENT) -> State:
        """Catch up with the project. Another thread may edit it meanwhile, so use only the state returned."""
        state = self._journal.state
        if not self.suggester.suits(state):
            self._start(state, progress)
            if self._revisited and not _exist(state, [self._revisited])[0]:
                self._revisited = None
        self.suggester.follow(state)
        return state

    def _position(self, state: State, record: str) -> int:
        if (position := state.position(record)) not in self.suggester.positions:
            raise InputError(f"Record {record} is not in this queue.")
        return position

    def _row(self, state: State, record: str, sample: int) -> int:
        self._position(state, record)
        return state.row(record, sample)

    def _of_record(self, record: str) -> Likeliest:
        position = self._position(self._follow(), record)
        return self.suggester.likeliest(np.array([position]))

    def _errors(self) -> float:
        return round(float(self.suggester.expected_errors().sum()), 1)

    def _errors_by_record(self, state: State) -> dict[str, float]:
        errors = self.suggester.expected_errors().tolist()
        return {state.records[at].name: errors[at] for at in self.suggester.positions.tolist()}

    # Choosing the question

    def _next(self, state: State, episodes: bool, progress: Progress) -> Subject | None:
        if self._spent(state):
            return None
        waiting = self._waiting_episodes(state, progress) if episodes else []
        turn = len(self._sitting.steps) % _EPISODE_TURN == _EPISODE_TURN - 1
        if waiting and (turn or waiting[0].kind in DANGEROUS):
            return waiting[0]
        left = self._walk(state)
        row = self.suggester.ask(self._skipped_rows(state)) if left is None else next(iter(left), None)
        return next(iter(waiting), None) if row is None else Subject(int(state.measured.key[row]))

    def _waiting_episodes(self, state: State, progress: Progress = SILENT) -> list[Subject]:
        return self._episodes.waiting(state, set(self._sitting.skipped), progress)

    def _walk(self, state: State) -> Ints | None:
        """The rows still to come of a set or of given cases, in their order. None for any other queue."""
        plan = self.plan
        if not plan.set and plan.keys is None:
            return None
        keys = (
            choose("learning set", plan.set, state.sets).keys if plan.set else np.array(plan.keys, np.int64)
        )
        rows = state.rows_of(keys)
        rows = rows[to_be_labelled(state, rows)] if plan.set else rows
        done = (
            self.suggester.times[rows] >= self._sitting.began
            if plan.deciding
            else self.suggester.answers[rows] >= 0
        )
        left: Ints = rows[~done & ~np.isin(rows, self._skipped_rows(state))]
        return left

    def _skipped_rows(self, state: State) -> Ints:
        return state.rows_of(
            np.array([each.key for each in self._sitting.skipped if not each.kind], np.int64)
        )

    def _spent(self, state: State) -> bool:
        plan, sitting = self.plan, self._sitting
        if plan.minutes and sitting.seconds >= 60 * plan.minutes:
            return True
        return bool(plan.answers and self._answered(state, list(sitting.steps)).sum() >= plan.answers)

    def _answered(self, state: State, subjects: list[Subject]) -> np.ndarray:
        """Which subjects have an answer from this sitting that has not been undone."""
        rows = state.measured.find(np.array([each.key for each in subjects], np.int64))
        answered = rows >= 0
        answered[answered] = self.suggester.times[rows[answered]] >= self._sitting.began
        for at, subject in enumerate(subjects):
            if subject.kind:
                answered[at] = verdict(state, self.reviewer, subject) is not None
        return answered

    def _earlier(self, state: State) -> list[Subject]:
        """The questions before the present one that can be gone back to."""
        steps, skipped = list(self._sitting.steps), set(self._sitting.skipped)
        steps = steps[: steps.index(self._revisited)] if self._revisited in steps else steps
        facts = zip(steps, self._answered(state, steps).tolist(), _exist(state, steps), strict=True)
        return [step for step, done, exists in facts if exists and (done or step in skipped)]

    def _question(self, state: State, subject: Subject) -> Question:
        steps = list(self._sitting.steps)
        before = steps[: steps.index(subject)] if subject == self._revisited else steps
        number = int(self._answered(state, before).sum()) + 1
        if subject.kind:
            record = next(each for each in state.records if each.id == record_id(subject))
            earlier = {True: "yes", False: "no", None: ""}[verdict(state, self.reviewer, subject)]
            episode = Episode(subject.start, subject.stop, subject.kind)
            return Question(record.name, subject.start, number, episode, earlier=earlier)
        rows = state.rows_of(np.array([subject.key]))
        asked, found = (
            Question(state.record_of(rows[0]).name, int(state.samples[rows[0]]), number),
            self.suggester.suggest(rows),
        )
        symbol = str(self.suggester.classes.symbols_of(found.codes)[0])
        if self.suggester.answers[rows[0]] >= 0:
            return replace(asked, earlier=symbol if subject == self._revisited else "")
        return (
            asked
            if self.plan.blind
            else replace(asked, suggestion=symbol, confidence=1 - float(found.doubt[0]))
        )

    # Keeping the sitting

    def _step(self, state: State, subject: Subject, skipped: bool) -> Sitting:
        """Save an answer's or a skip's place in the sitting, inside its action."""
        old, now = self._sitting, time.monotonic()
        steps = dict(old.steps)
        if subject != self._revisited:
            steps.pop(subject, None)
            steps[subject] = self._errors()
        others = tuple(each for each in old.skipped if each != subject)
        seconds, self._shown = old.seconds + min(now - self._shown, _IDLE_S), now
        plan, left = self.plan, self._walk(state)
        answers = self._answered(state, [each for each in steps if each != subject]).sum() + (not skipped)
        ended = answers >= (plan.answers or np.inf) or seconds >= 60 * (plan.minutes or np.inf)
        ended |= left is not None and bool((state.keys(left) == subject.key).all())
        left_out = others + (subject,) * skipped
        return self._keep(replace(old, steps=steps, skipped=left_out, seconds=seconds, ended=bool(ended)))

    def _keep(self, sitting: Sitting) -> Sitting:
        if self._kept:
            self._journal.store.put("queue", self.reviewer, sitting.pack())
        return sitting

    def _moved_on(self, sitting: Sitting) -> None:
        """After going back, the later questions come again in their order."""
        self._sitting, revisited, self._revisited = sitting, self._revisited, None
        if revisited:
            steps, open_to = list(sitting.steps), set(self._earlier(self._follow()))
            self._revisited = next(
                (each for each in steps[steps.index(revisited) + 1 :] if each in open_to), None
            )


def _likeliest(suggester: Suggester, from_model: bool, state: State, position: int) -> Texts:
    """A record's symbols. Until it has an answer the first guess is near enough, and far quicker."""
    span = state.span_at(position)
    if from_model or (suggester.answers[span] >= 0).any():
        return suggester.likeliest(np.array([position])).symbols
    return CLINICAL.symbols_of(state.measured.arrays["guess"][span].astype(np.float32).argmax(axis=1))


def _exist(state: State, subjects: list[Subject]) -> list[bool]:
    """Whether each subject's case, or its episode's record, is still in the project."""
    ids = set(state.measured.record_ids.tolist())
    rows = state.measured.find(np.array([each.key for each in subjects], np.int64)).tolist()
    return [
        record_id(each) in ids if each.kind else row >= 0 for each, row in zip(subjects, rows, strict=True)
    ]
