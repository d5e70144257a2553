"""Each beat's timing against the patient's own rhythm.

Intervals are handled as logarithms, so a difference is a ratio: 0.1 is about 10 %.
"""

import numpy as np

from qrsapp.core.arrays import Floats, Mask
from qrsapp.core.ecg.features.atrial import Atrial
from qrsapp.core.ecg.features.compare import mean_over
from qrsapp.core.ecg.features.network import logistic
from qrsapp.core.ecg.features.running import or_else, running_mean, running_quantile, shifted, spread_over

_ABRUPT = 0.12  # a larger change from one beat to the next is taken for ectopy or a pause
_BREAK = 0.15  # a larger change ends a run
_FINEST = 0.02  # less variability than this cannot be told from the rounding of beats to samples
_TACHYCARDIA_MS = 500
_SETTLED_BEATS = 8
_FOLLOW = 0.3  # the share of a small change that the expected interval takes up
_YIELD = 0.01  # the same for a premature beat: a faster rhythm is accepted only after some hundred beats


def rhythm_parameters(before: Floats, after: Floats, conducted: Mask, atrial: Atrial) -> dict[str, Floats]:
    """`before` and `after` are the logarithms of each beat's RR intervals in ms."""
    previous = shifted(before, -1)
    clean = or_else(conducted & shifted(conducted, -1), conducted)  # a conducted beat at both ends
    intervals = before[clean]
    expected = spread_over(clean, (_expected(intervals) + _expected(intervals[::-1])[::-1]) / 2)
    settled = spread_over(clean, _settled(intervals)) == 1
    unhurried = before > np.maximum(previous, running_quantile(before, 16, 0.6, clean)) - _ABRUPT
    sinus = running_quantile(before, 8, among=or_else(clean & unhurried & (atrial.sinus | settled), clean))

    # Bigeminy repeats every second beat; fibrillation never does.
    disorder = np.minimum(*(running_mean(np.log(_change(intervals, lag) + 0.015), 30) for lag in (1, 2)))
    fibrillation = logistic(12 * (0.36 - atrial.steadiness)) * logistic(
        5 * (spread_over(clean, disorder) + 2.4)
    )
    jitter = running_quantile(
        np.minimum(_change(before, 1), _change(before, 2)), 40, 0.5, clean & shifted(clean, -1)
    )

    def early(gap: Floats) -> Floats:
        """0..1: how clearly an interval is short by `gap`, given how much this patient's rhythm varies."""
        clearly: Floats = np.tanh(np.maximum(gap, 0) / (0.1 + 4.5 * np.minimum(jitter, 0.04)))
        return clearly

    pause = mean_over(atrial.peers, np.clip(after - before, -0.5, 0.5))
    lone = (early(np.minimum(previous, after) - before) + early(pause)) / 2
    # A sudden faster rate with the same P wave is a block lifting, not a run. Tachycardia hides its P waves.
    not_sinus = np.maximum(atrial.foreign, logistic(20 * (np.log(_TACHYCARDIA_MS) - before)))
    ahead = np.minimum(sinus - before, mean_over(atrial.peers, sinus - before))
    run = early(ahead - _BREAK) * (0.25 + 0.75 * not_sinus)
    return {
        "sinus_rr_ms": np.exp(sinus),
        "prematurity_pct": 100 * (1 - np.exp(before - expected)),
        "rr_before_sinus_ratio": np.exp(before - sinus),
        "rr_before_expected_ratio": np.exp(before - expected),
        "rr_after_expected_ratio": np.exp(after - expected),
        "rr_previous_expected_ratio": np.exp(previous - expected),
        "rr_after_before_ratio": np.exp(after - before),
        "rr_before_previous_ratio": np.exp(before - previous),
        "irregularity_pct": 100 * running_mean(np.abs(after - before), 10),
        "rr_variability_pct": 100 * np.hypot(jitter, _FINEST),
        "resting_rate_bpm": np.full(len(before), 60_000 / np.exp(np.quantile(sinus, 0.9))),
        "fibrillation_score": fibrillation,
        "lone_early_score": lone,
        "early_run_score": run,
        "ectopic_timing_score": (1 - 0.85 * fibrillation) * (1 - (1 - lone) * (1 - run)),
    }


def _expected(intervals: Floats) -> Floats:
    """The interval that those before it lead one to expect. Runs of premature beats hardly move it."""
    level = float(np.quantile(intervals[:60], 0.6))
    levels = []
    for interval in intervals.tolist():
        levels.append(level)
        change = interval - level
        if change < -_ABRUPT:
            level += _YIELD * change
        else:
            level += _FOLLOW * (change if change < _ABRUPT else _ABRUPT / 2)
    return np.array(levels)


def _settled(intervals: Floats) -> Floats:
    """1 in a long run of like intervals, unless it starts early and ends in a pause as ectopic runs do.

    So a rate that was reached gradually counts as sinus rhythm, however its P waves have changed.
    """
    jumps = np.diff(intervals)
    ends = np.flatnonzero(np.abs(jumps) > _BREAK)
    ectopic = np.r_[len(ends) > 0, jumps[ends] < 0] & np.r_[jumps[ends] > 0, True]
    lengths = np.diff(np.r_[0, ends + 1, len(intervals)])
    return np.repeat(~ectopic & (lengths >= _SETTLED_BEATS), lengths).astype(np.float32)


def _change(values: Floats, lag: int) -> Floats:
    change: Floats = np.abs(values - shifted(values, -lag))
    return change
