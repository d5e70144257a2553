"""Episodes of atrial fibrillation, from the probability that is stored with each beat."""

from collections.abc import Iterator, Sequence

import numpy as np

from qrsapp.core.annotations.episodes import WITHOUT_BEATS, Episode, inside
from qrsapp.core.arrays import Floats, Ints

_SHORTEST_S = 8.0  # of an episode, and of a break in one: fewer beats say too little about the rhythm
_FEWEST_BEATS = 5
# A long recording gives many chances of a false episode, and noise many short spans. So unless most of the
# readable beats are in fibrillation, an episode must have _FEWEST_BEATS that are this probable.
_SURE = 0.9
_LONGEST_RR_S = 10.0  # nothing is known of the atria in a longer stretch without beats
_REACH_S = 3.0  # how far an episode extends beyond its outer beats, to the edge of the readable signal


def atrial_episodes(
    sample: Ints, fibrillation: Floats, fs: float, length: int, unreadable: Sequence[Episode] = ()
) -> tuple[Episode, ...]:
    """The episodes of atrial fibrillation or flutter in a recording of `length` samples, in time order.

    `sample` holds the beats' rising times, and `fibrillation` the probability that each lies in such a
    rhythm. No episode overlaps or bridges the VF, noise or lost signal among `unreadable`.
    """
    likely, shortest, reach = fibrillation > 0.5, _SHORTEST_S * fs, round(_REACH_S * fs)
    readable = likely[~inside(unreadable, sample, *WITHOUT_BEATS)]
    throughout, episodes = 2 * readable.sum() >= len(readable), []
    for first, last in _readable(length, unreadable):
        beats = slice(*np.searchsorted(sample, (first, last)))
        if not likely[beats].any():
            continue
        times = sample[beats]
        rows = np.flatnonzero(likely[beats])
        apart = np.diff(times[rows]) > np.where(np.diff(rows) > 1, shortest, _LONGEST_RR_S * fs)
        for head, tail in zip(rows[np.r_[True, apart]], rows[np.r_[apart, True]], strict=True):
            # A beat's probability speaks of the interval that it ends.
            start = max(times[head - 1] + 1 if head else first, times[head] - reach)
            stop = min(times[tail] + 1 if tail + 1 < len(times) else last, times[tail] + reach)
            run = fibrillation[beats][head : tail + 1]
            sure = np.count_nonzero(run > _SURE) >= _FEWEST_BEATS and stop - start >= shortest
            if sure or (throughout and len(run) >= max(_FEWEST_BEATS, len(times) / 2)):
                episodes.append(Episode(int(start), int(stop), "AF"))
    return tuple(episodes)


def _readable(length: int, unreadable: Sequence[Episode]) -> Iterator[tuple[int, int]]:
    """The spans of samples outside every episode that has no beats."""
    position = 0
    for start, stop in sorted((e.start, e.stop) for e in unreadable if e.present and e.kind in WITHOUT_BEATS):
        if start > position:
            yield position, start
        position = max(position, stop)
    if position < length:
        yield position, length
