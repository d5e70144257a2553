"""From a scan's odds to episodes of VF, noise and lost signal."""

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.ecg.detect.outages import runs
from qrsapp.core.ecg.detect.scan import Scan

# In log odds. An episode must gather its cost, and so must a break in it.
_VF_BIAS, _VF_COST, _VF_BREAK_COST = 0.0, 8.0, 12.0
_NOISE_BIAS, _NOISE_COST, _NOISE_BREAK_COST = -1.0, 3.0, 3.0
_MOST_ODDS = 4.0  # of one frame, since neighbouring frames see much the same signal
_SHORTEST_LOSS_S = 0.05  # a shorter gap hides no QRS. Some recorders store a clipped peak as missing
_SHORTEST_RETURN_S = 0.2  # of signal between two losses


def find_episodes(scan: Scan, fs: float, length: int) -> tuple[Episode, ...]:
    """The episodes in time order. Where VF and noise are both likely, it is VF."""
    vf = _segments(scan.vf + _VF_BIAS * (scan.vf != 0), _VF_COST, _VF_BREAK_COST)
    noise = _segments(np.where(vf, 0, scan.noise + _NOISE_BIAS), _NOISE_COST, _NOISE_BREAK_COST) & ~vf
    lost = _joined(scan.lost, 0)
    lost = _joined(
        lost[lost[:, 1] - lost[:, 0] >= min(_SHORTEST_LOSS_S * fs, length)], _SHORTEST_RETURN_S * fs
    )
    spans = {"VF": runs(vf) * scan.frame, "noise": runs(noise) * scan.frame, "lost": lost}
    episodes = (
        Episode(start, min(stop, length), kind) for kind in spans for start, stop in spans[kind].tolist()
    )
    return tuple(sorted(episodes, key=lambda each: each.start))


def _segments(odds: Floats, cost: float, break_cost: float) -> Mask:
    """The frames of the stretches whose log odds add up to `cost`, joined over breaks under `break_cost`."""
    totals = np.r_[0, np.cumsum(odds.clip(-_MOST_ODDS, _MOST_ODDS))]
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


def _joined(spans: Ints, gap: float) -> Ints:
    """Rising (start, stop) rows, with those that are at most `gap` apart made one."""
    if not len(spans):
        return spans
    apart = spans[1:, 0] - spans[:-1, 1] > gap
    return np.column_stack([spans[np.r_[True, apart], 0], spans[np.r_[apart, True], 1]])
