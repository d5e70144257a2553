"""Which episodes a queue asks about, and in what order."""

from collections.abc import Callable, Collection

import numpy as np

from qrsapp.core.annotations.episodes import KINDS, Episode
from qrsapp.core.annotations.labels import case_keys, key_records
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Ints, Texts
from qrsapp.core.ecg.rhythm.beats import Beats
from qrsapp.core.ecg.rhythm.derived import may_hold_run_or_pause
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents.sittings import Subject
from qrsapp.core.project.contents.state import State

DANGEROUS = ("VF", "pause", "VT")
# The most questions about one kind in one record. The first that is confirmed ends them, but for VF.
_MOST = {"VF": 10, "pause": 3, "VT": 3, "AF": 2, "flutter": 2, "SVT": 1}
_URGENCY = {kind: rank for rank, kind in enumerate(KINDS)}
_HIDING = ("VF", "AF", "flutter")  # rejecting one of these can bring other episodes to light
_Ranked = tuple[tuple[int, int, float], Subject]


def record_id(subject: Subject) -> int:
    """The id of the record that a question is about."""
    return int(key_records(np.array(subject.key)))


def subject_of(record: int, episode: Episode) -> Subject:
    """An episode in the record with an id, as the subject of a question."""
    return Subject(int(case_keys(record, np.array(0))), episode.kind, int(episode.start), int(episode.stop))


def verdict(state: State, reviewer: str, subject: Subject) -> bool | None:
    """Whether a reviewer last confirmed or rejected an episode, or None for neither."""
    said = (
        (each.time, each.present)
        for each in state.stated.get(str(record_id(subject)), ())
        if each.author == reviewer and (each.kind, each.start, each.stop) == subject[1:]
    )
    return max(said, default=(0, None))[1]


class EpisodeQuestions:
    """Reads what the detectors found and this reviewer said, and nothing of files or other reviewers.

    `symbols` gives the likeliest symbols of the beats of the record at a position.
    """

    def __init__(self, reviewer: str, positions: Ints, symbols: Callable[[State, int], Texts]) -> None:
        self._reviewer, self._symbols = reviewer, symbols
        self._stale = set(positions.tolist())
        self._open: dict[int, list[_Ranked]] = {}  # by position
        self._order: list[Subject] | None = None  # of all those, once it has been worked out
        self._read: dict[int, Texts] = {}  # the symbols that the open questions follow from
        self._stated: dict[str, tuple[Episode, ...]] = {}
        self._covered = frozenset(self._stale)

    def reconsider(self, position: int) -> None:
        """Note that a record's suggestions have changed."""
        self._stale |= {position} & self._covered
        self._read.pop(position, None)

    def settle(self, state: State, position: int) -> None:
        """Note that a record's latest statement is an answer. Most leave its other questions as they are."""
        record = state.records[position].id
        key, found = str(record), self._open.get(position, [])
        *earlier, said = stated = state.stated[key]
        subject, kind = subject_of(record, said), said.kind
        expected = tuple(earlier) == self._stated.get(key, ()) and any(each == subject for _, each in found)
        if expected and (said.present or kind not in _HIDING):
            ends = said.present and kind != "VF"
            self._open[position] = [x for x in found if x[1] != subject and not (ends and x[1].kind == kind)]
            self._stated, self._order = self._stated | {key: stated}, None

    def waiting(
        self, state: State, skipped: Collection[Subject], progress: Progress = SILENT
    ) -> list[Subject]:
        """The dangerous episodes, then the rest.

        Each record's longest of a kind comes before any second one.
        """
        if state.stated is not self._stated:
            changed = [
                int(key)
                for key in {*state.stated, *self._stated}
                if state.stated.get(key) is not self._stated.get(key)
            ]
            self._stale |= {
                *np.flatnonzero(np.isin(state.measured.record_ids, changed)).tolist()
            } & self._covered
            self._stated = state.stated
        for position in progress.checked(sorted(self._stale)):
            self._open.pop(position, None)
            if found := self._questions(state, position):
                self._open[position] = found
        if self._stale or self._order is None:
            ranked = (subject for _, subject in sorted(x for found in self._open.values() for x in found))
            self._order = sorted(ranked, key=lambda subject: subject.kind not in DANGEROUS)
        self._stale = set()
        return [subject for subject in self._order if subject not in skipped]

    def _questions(self, state: State, position: int) -> list[_Ranked]:
        record, samples = state.records[position], state.samples[state.span_at(position)]
        own = tuple(each for each in state.stated.get(str(record.id), ()) if each.author == self._reviewer)
        statements = (
            *(each for each in state.statements(record.name) if each.origin == Origin.SUGGESTED),
            *own,
        )
        origins = np.full(len(samples), Origin.SUGGESTED, np.uint8)
        if position not in self._read:
            self._read[position] = self._symbols(state, position)
        beats = Beats(samples, self._read[position], origins, record.fs, record.length)
        if not (any(each.kind in _MOST for each in statements) or may_hold_run_or_pause(beats)):
            return []
        episodes = Rhythm(beats, statements).episodes
        questions = []
        for kind in _MOST.keys() & {each.kind for each in episodes}:
            said = [each.present for each in own if each.kind == kind]
            if kind == "VF" or not any(said):
                found = (each for each in episodes if each.kind == kind and each.origin == Origin.SUGGESTED)
                longest = sorted(found, key=lambda each: each.start - each.stop)[
                    : max(_MOST[kind] - len(said), 0)
                ]
                questions += [
                    (
                        (turn * (kind != "VF"), _URGENCY[kind], (each.start - each.stop) / record.fs),
                        subject_of(record.id, each),
                    )
                    for turn, each in enumerate(longest, len(said))
                ]
        return questions
