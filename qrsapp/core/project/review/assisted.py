"""Assisted review of one record: a queue over that record alone, in terms of its samples."""

import numpy as np

from qrsapp.core.arrays import Ints, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.project.contents.sittings import QueuePlan
from qrsapp.core.project.review.queue import SHORT_RECORD, Queue
from qrsapp.core.project.storage.journal import Journal

_IN_DOUBT = 0.1  # the least chance of an error


class Review:
    """The answers are the reviewer's confirmed labels in the record. Its file's labels are not read.

    So a review resumes where it was left, and follows edits and undo. Its suggestions are stored with each
    answer.
    """

    def __init__(self, journal: Journal, record: str, model: str | None = None) -> None:
        if not journal.state.can.show_signal:
            raise InputError(
                "Assisted review of a record needs a recording. Use a queue for a table of cases."
            )
        self._journal, self._record = journal, record
        plan = QueuePlan(records=(journal.state.record(record).id,), model=model or "")
        self._queue = Queue(journal, journal.reviewer, plan, kept=False)
        self.save_suggestions()

    def ask(self) -> int | None:
        """The sample of the beat whose answer teaches most, or None when there is nothing left to ask."""
        asked = self._queue.ask()
        return None if asked is None else asked[1]

    def answer(self, sample: int, label: str) -> None:
        """Confirm a beat as a class or "artefact", or "skip" it. The rest are suggested anew."""
        self._queue.answer(self._record, sample, label)
        if len(self._samples) > SHORT_RECORD:
            self.save_suggestions()

    def skip(self, sample: int) -> None:
        """Do not ask about this beat again."""
        self._queue.skip(self._record, sample)

    def classes(self) -> Texts:
        """One letter a beat, in time order. "|" is an artefact; an unmeasurable beat is Q until answered.

        Paced beats are Q too, unless the project's scheme has a class for them.
        """
        symbols, scheme = self._queue.classes(self._record), self._journal.state.scheme
        return symbols if scheme.for_review is scheme else np.where(symbols == "/", "Q", symbols)

    def in_doubt(self) -> Ints:
        """The samples of the beats whose class has a chance of a tenth or more of being wrong."""
        return self._samples[self._queue.doubt(self._record) >= _IN_DOUBT]

    @property
    def answered(self) -> int:
        """How many of the record's beats have an answer."""
        return int(np.count_nonzero(self._queue.doubt(self._record) == 0))

    def save_suggestions(self) -> None:
        """Store the present classes as suggestions, unless they are stored already."""
        self._queue.save_suggestions()

    @property
    def _samples(self) -> Ints:
        return self._journal.state.samples[self._journal.state.span(self._record)]
