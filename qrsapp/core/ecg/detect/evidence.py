"""Where a beat could be in a stretch of ECG, and the evidence for each such candidate.

sleepecg's detector (after Pan and Tompkins, 1985) gives each lead's usual beat and its height.
Candidates are the peaks of the leads' envelopes, added with weights that follow each lead's quality.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import ndimage, signal
from sleepecg.heartbeats import detect_heartbeats

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.sampling import bridge

RATE_HZ = 180
_BANDS = [
    signal.butter(2, band, "bandpass", fs=RATE_HZ, output="sos") for band in ((2, 30), (6, 22), (16, 40))
]
_FLOOR_MV = 0.002  # of an envelope: below any beat's, and about that of a converter's last bit
_SHAPE = np.arange(-22, 27, 2)  # the samples by which beats are compared
_BEFORE_S, _AFTER_S = (-0.42, -0.14), (0.14, 0.42)  # where the QRS lies if a candidate is its T or P wave
_P_WAVE_S = (-0.26, -0.14)  # before a beat. A blocked P wave has the size of these, and no T wave after it
_SHARPER = 2.0
_PAD = 2 * RATE_HZ  # of silence at either end: sleepecg learns its thresholds from two seconds


def _samples(seconds: float) -> int:
    return round(seconds * RATE_HZ)


def around(values: Floats, at: Ints, offsets: Ints) -> Floats:
    return values.take(at[:, None] + offsets, mode="clip")


def _greatest(values: Floats, at: Ints, start_s: float = -0.05, stop_s: float = 0.05) -> Floats:
    offsets = np.arange(_samples(start_s), _samples(stop_s) + 1, 2)
    greatest: Floats = around(values, offsets, at).max(axis=0)
    return greatest


def past_p_waves(marks: Ints, sharpness: Sequence[Floats]) -> Ints:
    """A mark just before a wave that is far sharper in every lead is on a P wave, and moves to that wave.

    `sharpness` is each lead's envelope in the high band.
    """
    ahead = np.min(
        [
            around(lead, marks, np.arange(_samples(0.2))) / _greatest(lead, marks, -0.03, 0.03)[:, None]
            for lead in sharpness
        ],
        axis=0,
    )
    return np.unique(marks + (ahead.max(axis=1) > _SHARPER) * ahead.argmax(axis=1))


@dataclass(frozen=True)
class Lead:
    """One lead at `RATE_HZ`."""

    wave: Floats  # without baseline and hum
    envelopes: Floats  # (band, time): broad, QRS and high
    beats: Ints  # sleepecg's
    height: Floats  # of the QRS envelope at the beats nearby
    noise: Floats  # the QRS envelope between them

    @classmethod
    def of(cls, trace: Floats) -> "Lead":
        bands = np.array([signal.sosfiltfilt(band, trace, padlen=0) for band in _BANDS], np.float32)
        power = ndimage.uniform_filter1d(ndimage.uniform_filter1d(bands**2, _samples(0.08)), _samples(0.05))
        envelopes = np.sqrt(np.maximum(power, 0) + _FLOOR_MV**2)
        upright = 1 if np.sum(bands[0] ** 2 * bands[0]) >= 0 else -1  # sleepecg looks for maxima only
        beats = detect_heartbeats(upright * trace, RATE_HZ)
        if not len(beats):
            beats = envelopes[1].argmax(keepdims=True)
        beats = past_p_waves(beats, [envelopes[2]])  # sleepecg takes the first wave that is large enough
        time = np.arange(len(trace))
        heights = ndimage.median_filter(_greatest(envelopes[1], beats), min(31, len(beats)))
        height = np.interp(time, beats, heights)
        coarse = ndimage.percentile_filter(envelopes[1, ::6], 40, _samples(1.5) // 6)
        return cls(bands[0], envelopes, beats, height, np.interp(time, time[::6], coarse))

    def evidence(self, at: Ints) -> Floats:
        """(feature, candidate). The first is the lead's quality there."""
        broad, qrs, high = heights = np.array([_greatest(envelope, at) for envelope in self.envelopes])
        usual = np.median([_greatest(envelope, self.beats) for envelope in self.envelopes], axis=1)
        height, noise = self.height[at], self.noise[at]
        sizes = [height / noise, qrs / height, *(heights / usual[:, None]), broad / qrs, high / qrs]
        neighbours = [_greatest(self.envelopes[1], at, *span) / qrs for span in (_BEFORE_S, _AFTER_S)]
        p_wave = np.median(
            [_greatest(envelope, self.beats, *_P_WAVE_S) for envelope in self.envelopes], axis=1
        )
        sizes += [*(heights / p_wave[:, None]), _greatest(self.envelopes[0], at, *_AFTER_S) / broad]
        first, last = np.searchsorted(self.beats, [at - _samples(0.08), at + _samples(0.08)])
        return np.vstack([np.log(sizes + neighbours), first < last, *self._likeness(at)])

    def _likeness(self, at: Ints) -> list[Floats]:
        """How far each candidate is from the usual beat and from the closest few: noise does not recur."""
        own, known = self._shapes(at), self._shapes(self.beats)
        usual = np.median(known, axis=0)
        usual /= np.linalg.norm(usual) + 1e-9
        alike = own @ known.T
        alike[(at[:, None] - _samples(0.2) < self.beats) & (self.beats < at[:, None] + _samples(0.2))] = 0
        rank = max(len(known) - 3, 0)
        recurs = np.partition(alike, rank, axis=1)[:, rank] if len(known) > 5 else own @ usual
        typical = np.full(len(at), np.median(known @ usual))
        return [np.log(1.01 - likeness) for likeness in (own @ usual, recurs, typical)]

    def _shapes(self, at: Ints) -> Floats:
        near = np.arange(-_samples(0.06), _samples(0.06) + 1)
        peaks = at + near[np.abs(around(self.wave, at, near)).argmax(axis=1)]
        shapes = around(self.wave, peaks, _SHAPE)
        shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-9
        return shapes


@dataclass(frozen=True)
class Candidates:
    leads: dict[int, Lead]  # by row of the window, but for flat ones
    at: Ints  # rising positions in the leads
    features: Floats  # (candidate, feature)
    step: float  # samples of the source per position

    def source_samples(self, positions: Floats | Ints) -> Floats:
        return (positions - _PAD) * self.step


def find_candidates(window: Floats, fs: float) -> Candidates | None:
    """`window` is (lead, time) in mV, NaN in gaps. None where every lead is flat or missing."""
    ratio = Fraction(RATE_HZ / fs).limit_denominator(250)
    bridged = window.astype(np.float64)
    for trace in bridged:
        bridge(trace)
        trace -= trace[0]
    traces = signal.resample_poly(bridged, ratio.numerator, ratio.denominator, axis=1, padtype="edge")
    live = np.flatnonzero(np.ptp(traces, axis=1) > _FLOOR_MV).tolist()
    if not live:
        return None
    leads = [Lead.of(trace) for trace in np.pad(traces[live], ((0, 0), (_PAD, _PAD)), "edge")]
    weights = np.array([np.minimum(lead.height / lead.noise, 15) ** 2 for lead in leads])
    relative = np.array([lead.envelopes[1] / lead.height for lead in leads])
    joint = np.average(relative, axis=0, weights=weights)
    at = signal.find_peaks(joint, height=0.08, distance=_samples(0.11))[0]
    if not len(at):
        return None

    evidence = np.array([lead.evidence(at) for lead in leads])
    best, each = evidence[:, 0].argmax(axis=0), np.arange(len(at))
    spans = (_BEFORE_S, (-0.2, 0.2), _AFTER_S, (-1.0, 1.0))
    features = np.column_stack(
        [
            evidence[best, :, each],
            evidence[best - 1, :, each],  # the other lead, or the only one again
            np.log(joint[at]),
            *(np.log(_greatest(joint, at, *span) / joint[at]) for span in spans),
            np.full(len(at), len(leads) - 1),
        ]
    )
    return Candidates(dict(zip(live, leads, strict=True)), at, np.clip(features, -5, 5), float(1 / ratio))
