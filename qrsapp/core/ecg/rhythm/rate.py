"""The heart rate through a record, and its variability."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.annotations.episodes import inside
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.rhythm.beats import NORMAL, runs_of
from qrsapp.core.ecg.rhythm.derived import ATRIAL, PAUSE_S, Derived

_RATE_INTERVALS = 8
_ESCAPE_SYMBOLS = ("e", "j")  # of the normal class, but not from the sinus node
_LEAST_NN_S = 120
_SEGMENT_S = 300
_LEAST_FOR_HISTOGRAM_S = 20 * 60
_HISTOGRAM_HZ = 128


@dataclass(frozen=True, eq=False)
class Rate:
    """The heart rate, each value over `intervals` consecutive RR intervals, never across noise or VF."""

    intervals: int  # 8, or as many as the record has in a row
    first: Ints  # the first beat of each value
    seconds: Floats  # its middle
    bpm: Floats

    def line(self) -> tuple[Floats, Floats]:
        """Seconds and rates to draw, with a NaN wherever the line must break."""
        breaks = np.flatnonzero(np.diff(self.first) > 1) + 1
        return np.insert(self.seconds, breaks, self.seconds[breaks]), np.insert(self.bpm, breaks, np.nan)


def heart_rate(derived: Derived) -> Rate:
    """The moving mean of the rate. Pauses count, and so do ectopic beats."""
    start, stop = runs_of(derived.consecutive)
    count = max(min(int((stop - start).max(initial=0)), _RATE_INTERVALS), 1)
    so_far = np.append(0, np.cumsum(derived.consecutive))
    first = np.flatnonzero(so_far[count:] - so_far[:-count] == count)
    begin, end = derived.beats.sample[first], derived.beats.sample[first + count]
    fs = derived.beats.fs
    return Rate(count, first, (begin + end) / (2 * fs), 60 * fs * count / (end - begin))


@dataclass(frozen=True)
class Variability:
    """The time-domain measures of the Task Force of the ESC and NASPE (Circulation 93:1043, 1996)."""

    intervals: int  # between two normal beats: NN intervals
    seconds: float  # their sum
    mean_nn_ms: float
    sdnn_ms: float
    rmssd_ms: float | None  # None if no two NN intervals adjoin
    pnn50_percent: float  # of all NN intervals
    sdann_ms: float | None  # over 5-minute segments that are at least half NN; None with fewer than three
    sdnn_index_ms: float | None
    triangular_index: float | None  # in bins of 1/128 s; None with under 20 minutes of NN intervals


def variability(derived: Derived) -> Variability | None:
    """Over normal beats outside AF, flutter, runs, paced rhythm and pauses. None with under 2 minutes."""
    beats = derived.beats
    normal = (beats.code == NORMAL) & ~inside(derived.episodes, beats.sample, *ATRIAL, "SVT", "VT", "paced")
    for symbol in _ESCAPE_SYMBOLS:
        normal &= beats.symbol != symbol
    rows = np.flatnonzero(normal[:-1] & normal[1:] & derived.consecutive & (beats.rr <= PAUSE_S))
    samples = np.diff(beats.sample)[rows]
    nn = 1000 * samples / beats.fs
    seconds = float(nn.sum() / 1000)
    if seconds < _LEAST_NN_S:
        return None
    steps = 1000 * np.diff(samples)[np.diff(rows) == 1] / beats.fs
    segment = (beats.sample[rows + 1] / (beats.fs * _SEGMENT_S)).astype(np.intp)
    count, total, squares = (np.bincount(segment, weights) for weights in (None, nn, nn * nn))
    full = (total >= 1000 * _SEGMENT_S / 2) & (count > 1)
    count, means = count[full], total[full] / count[full]
    spreads = np.sqrt(np.maximum(squares[full] - count * means**2, 0) / (count - 1))
    fullest_bin = np.bincount((samples * _HISTOGRAM_HZ / beats.fs).astype(np.intp)).max()
    return Variability(
        len(nn),
        seconds,
        float(nn.mean()),
        float(nn.std(ddof=1)),
        float(np.sqrt(np.mean(steps**2))) if len(steps) else None,
        float(100 * (np.abs(steps) > 50).sum() / len(nn)),
        float(means.std(ddof=1)) if len(means) > 2 else None,
        float(spreads.mean()) if len(means) > 2 else None,
        float(len(nn) / fullest_bin) if seconds >= _LEAST_FOR_HISTOGRAM_S else None,
    )
