"""From the network's odds to beats: the train of candidates that best joins high odds with a likely rhythm.

In noise, rhythm and likeness to the clear beats decide. Where the signal is clear they are overruled.
"""

from bisect import bisect
from math import log

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.detect.conditioning import FRAME, RATE_HZ, running_median
from qrsapp.core.ecg.detect.network import CELL
from qrsapp.core.ecg.detect.outages import runs
from qrsapp.core.ecg.detect.shapes import like_p_waves, mismatches

PAUSE_S = 2.0
_REFRACTORY = 0.19 * RATE_HZ
_HOPELESS, _CERTAIN = -4.0, 3.0  # log odds
_BIAS = 0.3  # added to each candidate's log odds, since a missed beat is harder to notice than a false one
_P_WAVE_COST = 7.0  # in log odds, for a candidate that is like the patient's P wave
# An interval is free while its log ratio to the usual one is within _FREE. Beyond that, each unit costs
# _EARLY or _LATE in log odds, up to _MOST_LATE so that a true pause is not filled.
_FREE, _EARLY, _LATE, _MOST_LATE = 0.25, 2.0, 4.0, 3.0
_PAUSE_COST = 1.5  # more for a late beat that leaves a pause, which is a finding and needs more evidence
_USUAL_REACH = 8  # intervals either side
_NOISY_ODDS = (-7.0, -4.5)  # the log odds of noise at which the network's beats start to be, and are, unsure
_CLEAR_ODDS, _FEWEST_CLEAR = 5.0, 8  # of the beats that show the patient's shapes
_SHAPE_COSTS = (0.0, 0.35), (-2.0, 5.0)  # from these mismatches to these costs in log odds


def choose_beats(odds: Floats, noise: Floats, wave: Floats) -> Floats:
    """The rising positions of the beats in a conditioned wave.

    `odds` has each cell's log odds of a beat, and `noise` each frame's of noise.
    """
    padded = np.pad(odds, 1, constant_values=-np.inf)
    cells = np.flatnonzero((odds > _HOPELESS) & (odds > padded[:-2]) & (odds >= padded[2:]))
    chances = 1 / (1 + np.exp(-padded[cells[:, None] + np.arange(3)].clip(-30, 30)))
    at = (cells + 0.5 + (chances[:, 2] - chances[:, 0]) / chances.sum(axis=1)) * CELL
    odds = odds[cells] + _BIAS
    odds -= _P_WAVE_COST * like_p_waves(wave, at, odds > 0)
    odds = _weighed_in_noise(odds, np.interp(noise[cells * CELL // FRAME], _NOISY_ODDS, (0, 1)), at, wave)
    likely = at[odds > 0]
    usual = np.full(len(at), np.nan)
    if len(likely) > 3:
        usual = np.interp(at, likely[1:], running_median(np.diff(likely), _USUAL_REACH))
    crowded = np.diff(at, prepend=-np.inf, append=np.inf) < _REFRACTORY
    chosen = (odds > _CERTAIN) & ~crowded[:-1] & ~crowded[1:]
    times, gains, cycles = at.tolist(), np.where(chosen, 1e3, odds).tolist(), usual.tolist()
    for first, last in runs(~chosen).tolist():
        span = slice(max(first - 1, 0), last + 1)  # with the certain beat on either side
        chosen[span][_best_train(times[span], gains[span], cycles[span])] = True
    beats: Floats = at[chosen]
    return beats


def _weighed_in_noise(odds: Floats, noisy: Floats, at: Floats, wave: Floats) -> Floats:
    """The candidates' odds with their shapes counted, and halved, as far as each is `noisy` (0..1).

    Where that would leave a pause they keep their odds, since an odd shape is no evidence of one.
    """
    costs, clear = np.zeros(len(odds)), at[odds > _CLEAR_ODDS]
    if noisy.any() and len(clear) >= _FEWEST_CLEAR:
        costs[noisy > 0] = np.interp(mismatches(wave, at[noisy > 0], clear), *_SHAPE_COSTS)
    weighed = (odds - noisy * costs) / (1 + noisy)
    likely = at[weighed > 0]
    gaps = np.diff(likely, prepend=0, append=wave.shape[1])[np.searchsorted(likely, at)]
    return np.where(gaps > PAUSE_S * RATE_HZ, np.maximum(odds, weighed), weighed)


def _best_train(times: list[float], odds: list[float], usual: list[float]) -> list[int]:
    """The candidates whose odds, less the costs of their intervals, add up to most (dynamic programming).

    Where the usual interval is NaN, intervals cost nothing.
    """
    trains: list[tuple[float, int]] = []  # the best total that ends at each candidate, and the one before it
    leaders = [(0.0, -1)]  # the best total among the first so many candidates, and where it ends
    for now, time in enumerate(times):
        recent = eligible = bisect(times, time - _REFRACTORY)
        best = leaders[eligible]
        if usual[now] > 0 and eligible:
            recent = min(bisect(times, time - 3 * usual[now]), eligible)
            best = (leaders[recent][0] - _MOST_LATE - _PAUSE_COST, leaders[recent][1])
        for before in range(recent, eligible):
            best = max(best, (trains[before][0] - _cost(time - times[before], usual[now]), before))
        trains.append((best[0] + odds[now], best[1]))
        leaders.append(max(leaders[-1], (trains[-1][0], now)))
    chosen, last = [], leaders[-1][1]
    while last >= 0:
        chosen.append(last)
        last = trains[last][1]
    return chosen


def _cost(interval: float, usual: float) -> float:
    ratio = log(interval / usual)
    if ratio <= _FREE:
        return max(-_EARLY * (ratio + _FREE), 0.0)
    return min(_LATE * (ratio - _FREE), _MOST_LATE) + _PAUSE_COST * (interval > PAUSE_S * RATE_HZ)
