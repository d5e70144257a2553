"""A record's labelled beats, and the stretches of time that the rhythm's figures are counted over."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.origin import PRECEDENCE, Origin
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Floats, Ints, Mask, Texts

NORMAL, SUPRAVENTRICULAR, VENTRICULAR, PACED = map(CLINICAL.names.index, "NSVP")
REVIEWED = (Origin.FILE, Origin.CONFIRMED)  # a person has seen it


@dataclass(frozen=True, eq=False)
class Beats:
    """Beats in time order, each with the label in force."""

    sample: Ints
    symbol: Texts  # WFDB's; "" for a beat with no label
    origin: Ints  # values of `Origin`
    fs: float  # Hz
    length: int  # of the recording, in samples
    time: Ints | None = None  # when a reviewer gave each label, or 0; needed only beside their episodes

    def __len__(self) -> int:
        return len(self.sample)

    @cached_property
    def code(self) -> Ints:
        """Each beat's clinical class, or -1."""
        return CLINICAL.codes(self.symbol)

    @cached_property
    def rr(self) -> Floats:
        """The seconds from each beat to the next."""
        return np.diff(self.sample) / self.fs

    def only(self, chosen: Mask) -> "Beats":
        """Some of the beats."""
        if chosen.all():
            return self
        time = None if self.time is None else self.time[chosen]
        return Beats(
            self.sample[chosen], self.symbol[chosen], self.origin[chosen], self.fs, self.length, time
        )

    def rows(self, spans: Ints) -> tuple[Ints, Ints]:
        """For each span of samples, its first beat and the one after its last."""
        first, stop = np.searchsorted(self.sample, spans).T
        return first, stop

    def rates(self, first: Ints, stop: Ints) -> Floats:
        """The beats a minute within each range of beats; NaN for fewer than two."""
        several = stop - first > 1
        rates = np.full(len(first), np.nan)
        first, last = first[several], stop[several] - 1
        rates[several] = 60 * self.fs * (last - first) / (self.sample[last] - self.sample[first])
        return rates

    def weakest_origins(self, first: Ints, stop: Ints) -> list[Origin]:
        """For each range of beats, the origin that carries least weight. No label counts as a suggestion."""
        if not len(first):
            return []
        weakest = np.full(len(first), Origin.CONFIRMED.value)
        for origin in reversed(PRECEDENCE[:-1]):
            weakest[count_between(self.origin == origin.value, first, stop) > 0] = origin or Origin.SUGGESTED
        members = list(Origin)
        return [members[value] for value in weakest.tolist()]


def count_between(chosen: Mask, first: Ints, stop: Ints) -> Ints:
    """How many are chosen in each range of positions."""
    positions = np.flatnonzero(chosen)
    return np.searchsorted(positions, stop) - np.searchsorted(positions, first)


def runs_of(chosen: Mask) -> tuple[Ints, Ints]:
    """The first position of each run of chosen ones, and the position after its last."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    return edges[::2], edges[1::2]


def bounds(episodes: Iterable[Episode]) -> Ints:
    """The start and stop of each episode, a row each."""
    return np.array([(each.start, each.stop) for each in episodes], np.int64).reshape(-1, 2)


def spans_of(episodes: Iterable[Episode], *kinds: str) -> Ints:
    """The time in episodes of these kinds, as rows of start and stop, in order and not touching."""
    starts, stops = np.sort(bounds(each for each in episodes if each.kind in kinds), axis=0).T
    apart = starts[1:] > stops[:-1]
    return np.column_stack(
        [np.append(starts[:1], starts[1:][apart]), np.append(stops[:-1][apart], stops[-1:])]
    )


def covered(spans: Ints, samples: Ints) -> Ints:
    """How many samples of some `spans_of` lie between each of these rising samples and the next."""
    if not len(spans):
        return np.zeros(max(len(samples) - 1, 0), np.int64)
    total = np.cumsum(spans[:, 1] - spans[:, 0])
    so_far = np.interp(samples, spans.ravel(), np.append(0, np.repeat(total, 2)[:-1]))
    between: Ints = np.diff(so_far).round().astype(np.int64)
    return between
