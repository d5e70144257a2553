"""Matching another person's beats with a record's own, for a merge."""

import numpy as np

from qrsapp.core.annotations.changes import GONE, Moves
from qrsapp.core.annotations.labels import case_keys, key_numbers
from qrsapp.core.arrays import Ints, Mask
from qrsapp.core.project.contents.edits import MIN_RR_MS, SAME_BEAT_S, clear_of
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.review.opinions import Opinions
from qrsapp.core.project.storage import items
from qrsapp.core.project.storage.store import Store


class MatchedBeats:
    """A record's beats as a merge will leave them. `our_moves` are the project's own edits of beats."""

    def __init__(self, state: State, store: Store, record: Record, our_moves: Moves) -> None:
        self._store, self._record, span = store, record, state.span(record.name)
        numbers, samples = state.measured.number[span].tolist(), state.samples[span].tolist()
        self._before: dict[int, int] = dict(zip(numbers, samples, strict=True))  # samples, by number
        self._after = dict(self._before)
        ours = our_moves.of_record(record.id)
        ours = ours.only(ours.before != GONE)
        # Where our beats were before we moved or deleted them: numbers, by sample.
        self._former = dict(zip(ours.before.tolist(), key_numbers(ours.keys).tolist(), strict=True))

    @property
    def moves(self) -> Moves:
        """The beats that the merge adds or moves."""
        changed = [
            (n, self._before.get(n, GONE), to) for n, to in self._after.items() if self._before.get(n) != to
        ]
        number, before, after = np.array(changed, np.int64).reshape(-1, 3).T
        return Moves(case_keys(self._record.id, number), before, after)

    def has(self, numbers: Ints) -> Mask:
        """Which of some beats the record will have."""
        return np.isin(numbers, list(self._after))

    def match(self, theirs: Opinions) -> Ints:
        """The number of our case for each of theirs, or -1. It may be that of a beat that we deleted.

        A beat that only they have moved is moved, and one that they insist on is added.
        """
        numbers, present = np.full(len(theirs.sample), -1, np.int32), self._present()
        for sample, place in theirs.former.items():
            to = int(theirs.sample[place])
            if sample in present and sample not in theirs.sample and to not in present:
                number = numbers[place] = present[sample]
                if self._former.get(to) != number:  # never back to where we moved it from
                    self._place(number, to)
        for ours in (self._present(), self._former):
            taken = set(numbers.tolist())
            free = sorted(sample for sample, number in ours.items() if number not in taken)
            left = np.flatnonzero(numbers < 0)
            at = _nearest(np.array(free, np.int64), theirs.sample[left], SAME_BEAT_S * self._record.fs)
            numbers[left] = np.array([*(ours[sample] for sample in free), -1])[at]
        lacking = np.flatnonzero((numbers < 0) & theirs.insists)
        lacking = lacking[self._has_room(theirs.sample[lacking])]
        if self._record.has_signal and len(lacking):
            numbers[lacking] = items.take_numbers(self._store, self._record.id, len(lacking))
            self._after |= zip(numbers[lacking].tolist(), theirs.sample[lacking].tolist(), strict=True)
        return numbers

    def restore(self, numbers: Ints) -> None:
        """Bring back those of some beats that we deleted."""
        last = {number: sample for sample, number in self._former.items()}
        for number in (set(numbers.tolist()) & last.keys()) - self._after.keys():
            self._place(number, last[number])

    def _present(self) -> dict[int, int]:
        return {sample: number for number, sample in self._after.items()}

    def _place(self, number: int, sample: int) -> None:
        if self._has_room(np.array([sample]), but=number)[0]:
            self._after[number] = sample

    def _has_room(self, samples: Ints, but: int = -1) -> Mask:
        beats = np.array([sample for number, sample in self._after.items() if number != but], np.int64)
        return clear_of(beats, samples, MIN_RR_MS * self._record.fs / 1000)


def _nearest(ours: Ints, theirs: Ints, within: float) -> Ints:
    """The position of our nearest mark to each of theirs, or -1. Each of ours takes only its own nearest."""
    if not len(ours):
        return np.full(len(theirs), -1)
    at = np.searchsorted((ours[1:] + ours[:-1]) / 2, theirs)
    apart = np.abs(ours[at] - theirs)
    order = np.lexsort((apart, at))
    closest = np.zeros(len(theirs), bool)
    closest[order[np.diff(at[order], prepend=-1) > 0]] = True
    return np.where(closest & (apart <= within), at, -1)
