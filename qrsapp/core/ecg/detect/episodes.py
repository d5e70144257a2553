"""From a scan's odds to episodes of VF, noise and lost signal."""

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.ecg.detect.outages import runs
from qrsapp.core.ecg.detect.scan import Scan
from qrsapp.core.ecg.detect.trains import PAUSE_S

# In log odds, summed over frames: what an episode must gather, and what a break in it must.
_VF_COST, _VF_BREAK_COST = 8.0, 12.0
_NOISE_COST, _NOISE_BREAK_COST = 3.0, 3.0
_MOST_ODDS = 4.0  # of one frame, since neighbouring frames see much the same signal
_SHORTEST_LOSS_S = 0.05  # a shorter gap hides no QRS. Some recorders store a clipped peak as missing
_SHORTEST_RETURN_S = 0.2  # of signal between two losses
_AFTER_BEAT_S, _BEFORE_BEAT_S = 0.2, 0.1  # left to the beats on either side of an unreadable gap


def find_episodes(scan: Scan, fs: float, length: int) -> tuple[Episode, ...]:
    """The episodes in time order. Where VF and noise are both likely, it is VF."""
    is_vf = _segments(scan.vf, _VF_COST, _VF_BREAK_COST)
    is_noise = _segments(np.where(is_vf, 0, scan.noise), _NOISE_COST, _NOISE_BREAK_COST) & ~is_vf
    vf, noise = (np.minimum(runs(frames) * scan.frame, length) for frames in (is_vf, is_noise))
    lost = _joined(scan.lost)
    lost = _joined(lost[np.diff(lost)[:, 0] >= min(_SHORTEST_LOSS_S * fs, length)], _SHORTEST_RETURN_S * fs)

    gaps = _unreadable_gaps(scan, np.vstack([vf, noise, lost]), fs, length)
    # A gap that touches VF and is more like VF than noise is part of it.
    joins_vf = np.isin(gaps, vf).any(axis=1) & (_means(scan.vf - scan.noise, gaps / scan.frame) > 0)
    spans = {
        "VF": _joined(np.vstack([vf, gaps[joins_vf]])),
        "noise": _joined(np.vstack([noise, gaps[~joins_vf]])),
        "lost": lost,
    }
    episodes = (Episode(start, stop, kind) for kind in spans for start, stop in spans[kind].tolist())
    return tuple(sorted(episodes, key=lambda each: each.start))


def _segments(odds: Floats, cost: float, break_cost: float) -> Mask:
    """The frames of the stretches whose log odds add up to `cost`, joined over breaks under `break_cost`.

    In a recording of fewer frames than `cost`, log odds of 1 a frame are enough.
    """
    totals = np.r_[0, np.cumsum(odds.clip(-_MOST_ODDS, _MOST_ODDS), dtype=float)]
    stretches: list[list[int]] = []
    for start, stop in runs(odds > 0).tolist():
        stretches.append([start, stop])
        while len(stretches) > 1:
            (first, end), (start, stop) = stretches[-2:]
            gains = totals[end] - totals[first], totals[stop] - totals[start]
            if totals[end] - totals[start] >= min(*gains, break_cost):
                break
            stretches[-2:] = [[first, stop]]
    chosen = np.zeros(len(odds), bool)
    for start, stop in stretches:
        chosen[start:stop] = totals[stop] - totals[start] >= min(cost, len(odds))
    return chosen


def _unreadable_gaps(scan: Scan, episodes: Ints, fs: float, length: int) -> Ints:
    """The stretches that would pass for pauses, having no beat or episode, but are mostly disturbed."""
    around_beats = scan.beats[:, None] + np.array([-_BEFORE_BEAT_S * fs, _AFTER_BEAT_S * fs], np.int64)
    known = _joined(np.vstack([around_beats, episodes, scan.unsearched]))
    gaps = np.r_[0, known.ravel(), length].reshape(-1, 2)
    gaps = gaps[np.diff(gaps)[:, 0] > (PAUSE_S - _AFTER_BEAT_S - _BEFORE_BEAT_S) * fs - 1]
    unreadable: Ints = gaps[_means(scan.disturbed, gaps / scan.frame) > 0.5]
    return unreadable


def _means(values: Floats | Mask, spans: Floats) -> Floats:
    """The mean of each frame's value over each (start, stop), which may fall inside frames."""
    totals = np.interp(spans, np.arange(len(values) + 1), np.r_[0, np.cumsum(values, dtype=float)])
    means: Floats = (np.diff(totals) / np.diff(spans))[:, 0]
    return means


def _joined(spans: Ints, gap: float = 0) -> Ints:
    """(start, stop) rows in time order, with those that overlap or are at most `gap` apart made one."""
    if not len(spans):
        return spans
    starts, stops = np.sort(spans, axis=0).T
    apart = starts[1:] - stops[:-1] > gap
    return np.column_stack([starts[np.r_[True, apart]], stops[np.r_[apart, True]]])
