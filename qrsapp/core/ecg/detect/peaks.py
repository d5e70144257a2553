"""Placing each beat's mark on the main peak of its QRS."""

from dataclasses import dataclass, replace

import numpy as np

from qrsapp.core.arrays import Floats, Ints

_SEARCH = np.arange(-9, 10)  # 64 ms either side, and one sample more to interpolate with
_OTHER_SIDE = 0.4  # the weight of a peak against the lead's polarity, or an R and an S would take turns
_UPRIGHT_BIAS = 0.7  # an R wave this share of the S wave's depth makes a lead upright


@dataclass(frozen=True)
class Peaks:
    """Some beats' peaks under either polarity, which is settled only when the whole recording is seen."""

    lead: Ints  # in which each beat is marked
    upright: Floats
    inverted: Floats
    lean: Floats  # (lead): above 0 where the beats are upright on the whole

    def moved(self, first: int, step: float) -> "Peaks":
        """The peaks in samples of the recording, where the wave starts at `first` and moves by `step`."""
        return replace(self, upright=first + step * self.upright, inverted=first + step * self.inverted)

    def marks(self, lean: Floats) -> Floats:
        """Each beat's peak, given each lead's lean over the recording."""
        return np.where(lean[self.lead] >= 0, self.upright, self.inverted)


def find_peaks(wave: Floats, beats: Floats, lead: Ints) -> Peaks:
    """The peaks near `beats` in a (lead, time) wave, between samples. `lead` is the one to mark each in."""
    centres = np.rint(beats).astype(np.intp)
    qrs = wave[lead[:, None], (centres[:, None] + _SEARCH).clip(0, wave.shape[1] - 1)]
    lean = np.bincount(lead, np.sign(qrs.max(axis=1) + _UPRIGHT_BIAS * qrs.min(axis=1)), len(wave))
    return Peaks(lead, centres + _peak_offsets(qrs), centres + _peak_offsets(-qrs), lean.astype(float))


def _peak_offsets(qrs: Floats) -> Floats:
    """The vertex of the parabola through each row's greatest value and its neighbours."""
    peak = np.maximum(qrs, -_OTHER_SIDE * qrs)[:, 1:-1].argmax(axis=1) + 1
    before, top, after = np.take_along_axis(qrs, peak[:, None] + np.arange(-1, 2), axis=1).T
    bend = before - 2 * top + after
    offset = np.divide(before - after, 2 * bend, out=np.zeros_like(bend), where=bend != 0)
    offsets: Floats = _SEARCH[peak] + offset.clip(-0.5, 0.5)
    return offsets
