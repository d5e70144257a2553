"""Edits as change records. Each holds enough to be made, taken back and made again."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.labels import Layer, key_numbers, key_records
from qrsapp.core.arrays import Ints, Mask

GONE = -1  # the sample of a beat that does not exist


def _none() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Moves:
    """Beats that go from one sample to another. An added beat comes from `GONE`; a deleted one goes there."""

    keys: Ints = field(default_factory=_none)
    before: Ints = field(default_factory=_none)
    after: Ints = field(default_factory=_none)

    @classmethod
    def join(cls, parts: Iterable["Moves"]) -> "Moves":
        """Several in one, in their order."""
        columns = zip(*((each.keys, each.before, each.after) for each in (cls(), *parts)), strict=True)
        return cls(*map(np.concatenate, columns))

    def only(self, chosen: Mask) -> "Moves":
        """Some of these moves."""
        return Moves(self.keys[chosen], self.before[chosen], self.after[chosen])

    def of_record(self, record: int) -> "Moves":
        """Those in the record with this id."""
        return self.only(key_records(self.keys) == record)

    def reversed(self) -> "Moves":
        """The moves that take these back."""
        return Moves(self.keys, self.after, self.before)

    def places(self, number: Ints, sample: Ints) -> Ints:
        """Where each move's beat is among the beats of its record, or `GONE`."""
        moved = key_numbers(self.keys)
        return _by_number(number, sample, moved)[moved]

    def applied(self, record: int, number: Ints, sample: Ints) -> tuple[Ints, Ints]:
        """A record's beat numbers and samples after the moves, in time order.

        A beat stays as it is if another reviewer has since moved it, or put a beat at its destination.
        """
        mine = self.of_record(record)
        moved, before, after = key_numbers(mine.keys), mine.before, mine.after
        places = _by_number(number, sample, moved)
        taken = np.searchsorted(sample, after, "right") > np.searchsorted(sample, after)
        possible = (places[moved] == before) & ~taken
        places[moved[possible]] = after[possible]
        there = np.flatnonzero(places != GONE)
        order = there[np.argsort(places[there], kind="stable")]
        return order.astype(np.int32), places[order]


def _by_number(number: Ints, sample: Ints, others: Ints) -> Ints:
    """Beats' samples by their numbers, with room for some other numbers."""
    places = np.full(max(number.max(initial=0), others.max(initial=0)) + 1, GONE)
    places[number] = sample
    return places


@dataclass(frozen=True, eq=False)
class Change:
    """What one edit adds. Its labels and episodes get their time when the edit is made."""

    labels: tuple[Layer, ...] = ()
    episodes: tuple[tuple[int, Episode], ...] = ()  # each with its record's id
    moves: Moves = field(default_factory=Moves)

    @property
    def records(self) -> set[int]:
        """The ids of the records that it touches."""
        labelled = {layer.record for layer in self.labels if len(layer)}
        return labelled | {record for record, _ in self.episodes} | set(key_records(self.moves.keys).tolist())
