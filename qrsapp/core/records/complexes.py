"""A quick look for QRS complexes in a few windows, to check a choice of lead or a file's labels.

This is no detector. It answers only where the heartbeats are plain to see, so that fibrillation, asystole
and noise are never held against a recording.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.records.recording import Recording
from qrsapp.core.signals import bridge, extended, sliding

WINDOW_S = 10
_WINDOWS = 6
_RATE_HZ = 100  # of the envelope
_BAND_HZ = (4, 10, 25, 40)  # the corners of a band above P and T waves and below mains hum
_APART_S = 0.2  # two complexes are never closer
_REACH_S = 0.11  # from a label, which may be at the onset, to the peak of its complex
_LONGEST_INTERVAL_S = 3.5
_PLAIN_CONTRAST = 5  # band-limited Gaussian noise has about 2.6
_LEAKAGE = 0.003  # of a signal's size: what hum or drift alone may leave in the band
_FLANK_S, _FLANK_SHARE = 0.22, 0.9  # a label is beside a complex if the envelope is higher this near
_PEAK_SHARE = 0.4  # of the typical height, for a peak to count as a complex
_ALIKE = 0.7  # of the labelled complexes' height, for a peak to count as one that has no label
_T_WAVE_S = 0.5  # from a complex to the end of its T wave, at most
_LABEL_SHARE = 0.2  # the same under a label, since normal beats may be small beside ectopic ones


@dataclass(frozen=True)
class Window:
    """The envelope of the QRS band in a stretch of one lead."""

    start: int
    stop: int
    envelope: Floats
    maxima: Ints  # positions in the envelope
    height: float  # of a typical large complex
    background: float  # the height between complexes

    def peaks(self, height: float | None = None) -> Floats:
        """The samples of the peaks of at least a height; by default, of those that count as complexes."""
        tall = self.envelope[self.maxima] > (_PEAK_SHARE * self.height if height is None else height)
        return self.start + self.maxima[tall] * ((self.stop - self.start) / len(self.envelope))

    @property
    def contrast(self) -> float:
        """How many times the complexes stand above the rest."""
        return self.height / self.background

    @property
    def is_plain(self) -> bool:
        """Whether complexes stand well out, all through the window."""
        peaks = self.peaks()
        longest = np.diff([self.start, *peaks, self.stop]).max() / (self.stop - self.start)
        steady = len(peaks) >= 3 and longest * len(self.envelope) < _LONGEST_INTERVAL_S * _RATE_HZ
        return bool(steady and self.contrast >= _PLAIN_CONTRAST)

    def holds(self, samples: Floats) -> Mask:
        """Which samples lie in the window."""
        return (samples >= self.start) & (samples < self.stop)

    def height_at(self, samples: Floats, reach_s: float = _REACH_S) -> Floats:
        """The envelope's greatest height near each of some samples in the window."""
        at = ((samples - self.start) * (len(self.envelope) / (self.stop - self.start))).astype(int)
        reach = round(reach_s * _RATE_HZ)
        near: Floats = self.envelope.take(at[:, None] + np.arange(-reach, reach + 1), mode="clip").max(axis=1)
        return near

    def on_complex(self, samples: Floats) -> Mask:
        """Which of some samples in the window lie on a complex."""
        height = self.height_at(samples)
        is_tall = height > max(_LABEL_SHARE * self.height, 2 * self.background)
        return is_tall & (height >= _FLANK_SHARE * self.height_at(samples, _FLANK_S))

    def skips(self, labels: Floats) -> Mask:
        """Which intervals between some labels in the window hold a further complex.

        That is a peak as tall as the labelled ones, and too late for a T wave or else just halfway.
        """
        if len(labels) < 2:
            return np.zeros(0, bool)
        peaks = self.peaks(_ALIKE * float(np.median(self.height_at(labels))))
        fs = (self.stop - self.start) / len(self.envelope) * _RATE_HZ
        since, until = (peaks - labels[:-1, None]) / fs, (labels[1:, None] - peaks) / fs
        is_beat = (since > _T_WAVE_S) | (np.abs(since - until) < 0.1 * (since + until))
        return np.asarray((is_beat & (np.minimum(since, until) > _FLANK_S)).any(axis=1))


def window_at(recording: Recording, start: float, lead: int = 0) -> Window:
    """The window that starts at a sample, or as near to it as the recording allows."""
    width = min(round(WINDOW_S * recording.fs), recording.length)
    start = min(max(round(start), 0), recording.length - width)
    values = recording.read(start, start + width, [lead])[0].astype(np.float64)
    bridge(values)
    ramp, band = _shapes(width, recording.fs)
    spectrum = np.fft.rfft(values - values[0] - (values[-1] - values[0]) * ramp) * band
    # The inverse of the positive frequencies alone is the analytic signal, here at a lower rate.
    envelope = np.abs(np.fft.ifft(spectrum, max(round(width / recording.fs * _RATE_HZ), 1), norm="forward"))
    maxima = np.flatnonzero((envelope == _running_maximum(envelope, _APART_S)) & (envelope > 1e-6))
    heights = np.sort(envelope[maxima])[-3:]  # the third, since one or two may be artefacts
    height = float(heights[0]) if len(heights) else 0.0
    background = max(float(np.median(envelope)), _LEAKAGE * float(values.std()), 1e-9)
    return Window(start, start + width, envelope, maxima, height, background)


def windows(recording: Recording, lead: int = 0, span: Sequence[float] | None = None) -> Iterator[Window]:
    """A few windows spread evenly over a span of samples, by default the whole recording."""
    first, last = (0, recording.length) if span is None else span
    width = WINDOW_S * recording.fs
    count = min(max(round((last - first) / width), 1), _WINDOWS)
    for number in range(count):
        yield window_at(recording, first + (last - first) * (number + 0.5) / count - width / 2, lead)


@lru_cache(maxsize=16)
def _shapes(width: int, fs: float) -> tuple[Floats, Floats]:
    """For a window of so many samples: a line from 0 to 1, and the gain at each frequency."""
    return np.linspace(0, 1, width), np.interp(np.fft.rfftfreq(width, 1 / fs), _BAND_HZ, (0, 1, 1, 0)) / width


def _running_maximum(envelope: Floats, reach_s: float) -> Floats:
    reach = round(reach_s * _RATE_HZ)
    maximum: Floats = sliding(extended(envelope, reach), len(envelope)).max(axis=0)
    return maximum
