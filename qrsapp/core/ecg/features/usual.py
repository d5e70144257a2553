"""The patient's usual (dominant) beat, found without labels."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from qrsapp.core.arrays import Floats, Mask
from qrsapp.core.ecg.features.compare import QRS_MS, joined, section, size, unit
from qrsapp.core.ecg.features.parameters import WAVE_MS
from qrsapp.core.ecg.features.running import or_else, running_quantile, shifted
from qrsapp.core.space.cases import thin

_SAME_SHAPE = 0.9  # correlation over the QRS
_CANDIDATES = 96
_OTHER_SHAPE = 0.75
_WIDE_MS = 110
_TACHYCARDIA_MS = 600
_FEWEST_PAIRS = 3  # of successive beats, for a shape to be a rhythm
_BLOCK_BEATS = 32
_SHIFTS_MS = np.arange(-24, 25, 2)


@dataclass(frozen=True)
class Usual:
    """Some successive beats, set against the usual one. Waveforms are (beat, lead, WAVE_MS)."""

    waves: Floats  # scaled by the size of the patient's QRS, and shifted to match the usual QRS best
    template: Floats  # the usual beat as it was around each beat
    conducted: Mask  # the QRS has the usual shape; true of at least one beat
    timely: Mask  # conducted and not premature; true of at least one beat


def find_usual(waves: Floats, qrs_ms: Floats, before: Floats, after: Floats) -> Usual:
    """`before` and `after` are the logarithms of each beat's RR intervals."""
    heights = np.median(size(section(waves, QRS_MS)), axis=0) / 4.7 + 0.02
    waves = waves / np.sqrt(heights * heights.max())[:, None]  # a small lead counts more, but not fully
    shapes = unit(joined(section(waves, QRS_MS)))
    family = _usual_family(shapes, qrs_ms, before, after)
    family = _instead_of_ventricular(family, shapes, qrs_ms, before)
    typical = np.median(waves[thin(np.flatnonzero(family), 200)], axis=0)
    match = shapes @ unit(joined(section(typical @ _shifters()[::-1], QRS_MS))).T
    shift = match.argmax(axis=1)
    for number in np.unique(shift):
        moved = waves[shift == number]
        waves[shift == number] = (moved.reshape(-1, len(WAVE_MS)) @ _shifters()[number]).reshape(moved.shape)
    likeness = match[np.arange(len(match)), shift]
    conducted = likeness >= min(_SAME_SHAPE, np.quantile(likeness[family], 0.3))
    timely = or_else(conducted & (before > running_quantile(before, 4) - 0.08), conducted)
    return Usual(waves, _following_median(waves, timely), conducted, timely)


def _usual_family(shapes: Floats, qrs_ms: Floats, before: Floats, after: Floats) -> Mask:
    """The beats of one shape: common, narrow and on time. Being the commonest is not enough."""
    candidates = thin(np.arange(len(shapes)), _CANDIDATES)
    members = shapes[candidates] @ shapes.T > _SAME_SHAPE
    members[np.arange(len(candidates)), candidates] = True
    count = np.count_nonzero(members, axis=1)
    earliness = np.clip(np.maximum(shifted(before, -1), after) - before, 0, 0.4)
    faults = members.astype(np.float32) @ (3 * earliness + 1.5 * np.log(qrs_ms)) / count
    family: Mask = members[np.argmax(0.25 * np.log(count) - faults)]
    return family


def _instead_of_ventricular(family: Mask, shapes: Floats, qrs_ms: Floats, before: Floats) -> Mask:
    """A rhythm of another shape, however brief, if it shows a wide `family` to be ventricular; else `family`.

    The beats of a sustained ventricular rhythm are common and on time. What gives them away is a narrower
    rhythm in the same patient or, beside a tachycardia, a slower one that is no wider.
    """
    width, rr = np.mean(qrs_ms[family]), np.exp(np.mean(before[family]))
    others = shapes @ unit(shapes[family].mean(axis=0)) < _OTHER_SHAPE
    candidates = thin(np.flatnonzero(others[1:] & others[:-1]), _CANDIDATES)
    if width < _WIDE_MS or not len(candidates):
        return family
    members = (shapes[candidates] @ shapes.T > _SAME_SHAPE) & others
    count = np.maximum(np.count_nonzero(members, axis=1), 1)
    pairs = np.count_nonzero(members[:, 1:] & members[:, :-1], axis=1)
    widths, rrs = members @ qrs_ms / count, np.exp(members @ before / count)
    narrower = (widths < min(0.85 * width, _WIDE_MS)) & (rrs > min(0.9 * rr, _TACHYCARDIA_MS))
    slower = (rr < _TACHYCARDIA_MS) & (rrs > 1.3 * rr) & (widths < 1.05 * width)
    rhythms = (pairs >= np.maximum(_FEWEST_PAIRS, 0.4 * count)) & (narrower | slower)
    chosen: Mask = members[np.argmax(pairs * rhythms)] if rhythms.any() else family
    return chosen


def _following_median(waves: Floats, among: Mask) -> Floats:
    """For each beat, the median of the nearest block of the beats `among`."""
    rows = np.flatnonzero(among)
    length = min(_BLOCK_BEATS, len(rows))
    blocks = rows[: len(rows) // length * length].reshape(-1, length)
    medians = np.sort(waves[blocks], axis=1)[:, length // 2]
    centres = blocks[:, length // 2]
    nearest: Floats = medians[np.searchsorted((centres[1:] + centres[:-1]) / 2, np.arange(len(waves)))]
    return nearest


@cache
def _shifters() -> Floats:
    """(shift, from, to): matrices that move a waveform in time, by cubic interpolation."""
    points = np.arange(len(WAVE_MS))
    distance = np.abs(np.interp(WAVE_MS + _SHIFTS_MS[:, None, None], WAVE_MS, points) - points[:, None])
    near, far = (
        (1.5 * distance - 2.5) * distance**2 + 1,
        -0.5 * (distance - 1) * np.minimum(distance - 2, 0) ** 2,
    )
    weights: Floats = np.where(distance < 1, near, far)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights.astype(np.float32)
