"""Telling P waves from faint beats by the patient's own P wave.

The network sees only a few seconds, so in a ventricular standstill it has no QRS left to compare with.
"""

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask

_QRS = np.arange(-9, 10)  # conditioned samples from a beat: 72 ms either side
_BEFORE = np.arange(-36, -11)  # 290 to 100 ms before it
_CLEAR_PERCENTILE = 90  # of the likely beats' slopes: that of a QRS, even if most are P waves
_MOST_OF_QRS, _MOST_OF_P = 0.25, 1.5


def like_p_waves(wave: Floats, at: Floats, likely: Mask) -> Mask:
    """Which candidates are, in every lead, far less steep than a QRS and little steeper than its P wave."""
    places = np.rint(at).astype(np.intp)
    alike = np.full(len(at), likely.any())
    for lead in wave if likely.any() else ():
        slopes = _steepest(lead, places, _QRS)
        qrs = np.sort(slopes[likely])[likely.sum() * _CLEAR_PERCENTILE // 100]
        alike &= slopes <= _MOST_OF_QRS * qrs
        if not alike.any():
            break
        p_waves = np.sort(_steepest(lead, places[likely & (slopes >= qrs / 2)], _BEFORE))
        alike &= slopes <= _MOST_OF_P * p_waves[len(p_waves) // 2]
    return alike


def _steepest(lead: Floats, places: Ints, offsets: Ints) -> Floats:
    around = lead.take(offsets[:, None] + places, mode="clip")
    steepest: Floats = np.abs(around[2:] - around[:-2]).max(axis=0)
    return steepest
