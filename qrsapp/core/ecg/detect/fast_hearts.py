"""Recognising a heart that beats faster than any human's, such as a mouse's, before the filter blurs it."""

import numpy as np

from qrsapp.core.arrays import Floats

FASTEST_BPM = 310
_FASTEST_ANIMAL_BPM = 1200
_SAMPLES, _SAMPLE_S = 3, 3.0  # the stretches that are looked at
_SLOPE_S = 0.004
_STEEP = 0.45  # of the steepest slopes: a QRS
_QRS_S = 0.035  # at most, in such a heart
_SHARP = 5.0  # the QRS's slope over the median one. It is under 3 in VF and flutter
_STEADY = 0.15  # the share by which an interval may differ from the median


def spike_rates(lead: Floats, fs: float) -> Floats:
    """The rate a minute of sharp, steady spikes in a few stretches of a finite lead; 0 where it has none."""
    length = min(int(_SAMPLE_S * fs), len(lead))
    starts = np.linspace(0, len(lead) - length, min(_SAMPLES, len(lead) // length)).astype(int)
    return np.array([_spike_rate(lead[start : start + length], fs) for start in starts])


def rate_beyond_range(rates: Floats) -> float | None:
    """The usual one of `spike_rates`, if most are over FASTEST_BPM."""
    fast = rates[(rates > FASTEST_BPM) & (rates < _FASTEST_ANIMAL_BPM)]
    return float(np.median(fast)) if len(fast) > len(rates) / 2 else None


def _spike_rate(lead: Floats, fs: float) -> float:
    """The rate a minute of the lead's spikes, or 0 if they are not sharp and steady."""
    if len(lead) < fs:
        return 0.0
    lag = max(round(_SLOPE_S * fs), 1)
    slope = np.abs(lead[lag:] - lead[:-lag])
    usual, steepest = np.sort(slope)[[len(slope) // 2, int(0.99 * len(slope))]]
    steep = np.flatnonzero(slope > _STEEP * steepest)
    intervals = np.diff(steep[np.diff(steep, prepend=-fs) > _QRS_S * fs])
    if steepest <= _SHARP * usual or len(intervals) < 4:
        return 0.0
    cycle = np.sort(intervals)[len(intervals) // 2]
    steady = intervals[np.abs(intervals - cycle) <= _STEADY * cycle]
    return float(60 * fs / steady.mean()) if steady.sum() > 0.8 * len(lead) else 0.0
