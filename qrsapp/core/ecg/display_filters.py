"""Filters for looking at an ECG. Nothing is detected, measured or exported through them.

All have zero phase, so that no wave moves and the ST segment does not tilt.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.records.recording import Recording

BASELINE_HZ, MUSCLE_HZ = 0.5, 35.0  # where the amplitude is 3 dB down
_NOTCH_HZ = 1.5  # from the middle of a notch to where it is 3 dB down; a grid's frequency drifts far less
_MARGIN_S = 5.0  # read on either side of a window, so that it looks the same wherever it is cut
_ROUND_SIZES = (8, 9, 10, 12, 15, 16)  # times a power of two, these are lengths with a fast transform


@dataclass(frozen=True)
class Filters:
    """Which filters are on."""

    baseline: bool = False
    mains_hz: int = 0  # 50, 60, or 0 for none
    muscle: bool = False

    @property
    def names(self) -> list[str]:
        """The filters that are on, in words."""
        return (
            [f"baseline {BASELINE_HZ:g} Hz"] * self.baseline
            + [f"mains {self.mains_hz} Hz"] * bool(self.mains_hz)
            + [f"muscle {MUSCLE_HZ:g} Hz"] * self.muscle
        )


def filtered(recording: Recording, filters: Filters) -> Recording:
    """The recording as it reads through the filters. Missing samples stay missing."""
    if not filters.names:
        return recording
    margin = round(_MARGIN_S * recording.fs)

    def source(start: int, stop: int, leads: Sequence[int]) -> Floats:
        signal = recording.read(start - margin, stop + margin, leads)
        missing = np.isnan(signal)
        for lead, gaps in zip(signal, missing, strict=True):
            _bridge(lead, np.flatnonzero(gaps), round(recording.fs))
        power = 2 ** max(signal.shape[1].bit_length() - 4, 0)
        size = next(each * power for each in _ROUND_SIZES if each * power >= signal.shape[1])
        level = signal.mean(axis=1, keepdims=True)
        spectrum = np.fft.rfft(signal - level, size) * _response(filters, recording.fs, size)
        result: Floats = np.fft.irfft(spectrum, size)[:, margin : margin + stop - start]
        result += 0 if filters.baseline else level
        result[missing[:, margin:-margin]] = np.nan
        return result

    return replace(recording, source=source)


def _bridge(lead: Floats, gaps: np.ndarray, second: int) -> None:
    """Fill gaps with straight lines, and the ends with the level of the nearest second."""
    if len(gaps) == len(lead):
        lead[:] = 0
    elif len(gaps):
        known = np.delete(np.arange(len(lead)), gaps)
        first, last = (float(np.median(lead[part])) for part in (known[:second], known[-second:]))
        lead[gaps] = np.interp(gaps, known, lead[known], first, last)


@lru_cache(8)
def _response(filters: Filters, fs: float, size: int) -> Floats:
    """The gain at each frequency. The high-pass and low-pass are Butterworth's, run forward and backward."""
    hz = np.fft.rfftfreq(size, 1 / fs)
    gain, corner = np.ones(len(hz)), np.sqrt(2) - 1
    if filters.baseline:
        gain *= hz**4 / (hz**4 + corner * BASELINE_HZ**4)
    if filters.muscle:
        gain /= 1 + corner * (hz / MUSCLE_HZ) ** 8
    for mains in range(filters.mains_hz, int(fs / 2) + 1, filters.mains_hz) if filters.mains_hz else ():
        gain *= 1 - (1 - np.sqrt(0.5)) ** (((hz - mains) / _NOTCH_HZ) ** 2)
    return gain.astype(np.float32)
