"""Judging candidates for beats by the patient's own waves.

The network sees only a few seconds. In a ventricular standstill, or a burst of noise, those hold no clear QRS
to compare with.
"""

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.space.cases import thin

_QRS = np.arange(-9, 10)  # conditioned samples from a beat: 72 ms either side
_BEFORE = np.arange(-36, -11)  # 290 to 100 ms before it
_CLEAR_PERCENTILE = 90  # of the likely beats' slopes: that of a QRS, even if most are P waves
_MOST_OF_QRS, _MOST_OF_P = 0.25, 1.5
_SHIFTS = np.arange(-3, 4)  # conditioned samples by which a candidate may be off its QRS
_TEMPLATES = 64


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


def mismatches(wave: Floats, at: Floats, clear: Floats) -> Floats:
    """0..2: how far each candidate is, in slope and size, from the most alike of the other `clear` beats.

    It is taken in the lead, and at the shift, where they agree best.
    """
    places, templates = (
        np.rint(each).astype(np.intp) for each in (at, clear[thin(np.arange(len(clear)), _TEMPLATES)])
    )
    slopes = np.gradient(wave, axis=1)
    own = slopes.take((places + _SHIFTS[:, None])[..., None] + _QRS, axis=1, mode="clip")
    others = slopes.take(_QRS[:, None] + templates, axis=1, mode="clip")[:, None]
    energy = np.square(own).sum(axis=3, keepdims=True) + np.square(others).sum(axis=2, keepdims=True)
    likeness = (2 * own @ others / (energy + 1e-9)).max(axis=(0, 1))
    mismatch: Floats = 1 - likeness.max(axis=1, where=places[:, None] != templates, initial=-1)
    return mismatch


def _steepest(lead: Floats, places: Ints, offsets: Ints) -> Floats:
    around = lead.take(offsets[:, None] + places, mode="clip")
    steepest: Floats = np.abs(around[2:] - around[:-2]).max(axis=0)
    return steepest
