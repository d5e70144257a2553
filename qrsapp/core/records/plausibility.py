"""Whether a recording's heartbeats have a rate and a size that a heart can have. The same for every format.

A wrong sampling rate or unit leaves a signal that still looks like an ECG, so nothing later would notice.
"""

from dataclasses import replace

import numpy as np

from qrsapp.core import limits
from qrsapp.core.errors import MissingOptionError
from qrsapp.core.records.complexes import Window, windows
from qrsapp.core.records.recording import Recording, noted

_USUAL_BPM = (40, 350)  # a recording that is never within these is remarked on
_POSSIBLE_BPM = (25, 350)  # and one that is never within these is asked about, where there can be an answer
# A filter is set to half the sampling rate or less, so at its setting most hearts seem slower.
_CONFIRMING_BPM = (50, 200)
_SPEEDS = (1, 2, 4, 8, 1 / 4, 1 / 16, 1 / 64)  # times the stated sampling rate
_POSSIBLE_MV = (0.02, 50)  # from the lowest point of a beat to its highest


def with_rate_checked(recording: Recording, may_ask: bool) -> Recording:
    """The recording, with a note if its heart rate suggests a wrong time base.

    With `may_ask`, a rate that no heart keeps up raises `MissingOptionError` instead.
    """
    bpm = unusual_rate(recording)
    if bpm is None:
        return recording
    finding = f"At {recording.fs:g} Hz the heart beats about {bpm:,.0f} times a minute"
    if may_ask and not _POSSIBLE_BPM[0] <= bpm <= _POSSIBLE_BPM[1]:
        raise MissingOptionError(
            f"{recording.path.name} seems to have a wrong time base. {finding}. State the sampling rate.",
            "fs",
        )
    return noted(recording, f"{finding} throughout. If that is not so, the sampling rate is wrong.")


def with_rate_confirmed(recording: Recording) -> Recording:
    """The recording, if its heartbeats bear out a sampling rate that is only a guess."""
    rates = [_beats_a_minute(each, recording.fs) for each in windows(recording) if each.is_plain]
    doubt = f"names {recording.fs:g} Hz without calling it the sampling rate"
    if not (rates and _CONFIRMING_BPM[0] <= np.median(rates) <= _CONFIRMING_BPM[1]):
        raise MissingOptionError(f"{recording.path.name} {doubt}. State the sampling rate.", "fs")
    finding = f"It was taken as that, since the heart then beats about {np.median(rates):.0f} times a minute."
    return noted(recording, f"The file {doubt}. {finding}")


def _beats_a_minute(window: Window, fs: float) -> float:
    """By the median over time and not over intervals, since a stretched complex may show several peaks."""
    intervals = np.sort(np.diff(window.peaks()))
    return float(60 * fs / intervals[np.searchsorted(np.cumsum(intervals), intervals.sum() / 2)])


def unusual_rate(recording: Recording) -> float | None:
    """The beats a minute, if they are plain to see and are too slow or too fast in every window.

    Complexes that a wrong time base has stretched or squeezed lie outside the QRS band, so the signal is
    also looked at faster and slower.
    """
    for speed in (each for each in _SPEEDS if recording.fs * each >= limits.MIN_RATE_HZ):
        rates, count = [], 0
        for window in windows(replace(recording, fs=recording.fs * speed)):
            count += 1
            if window.is_plain:
                rates.append(_beats_a_minute(window, recording.fs))
                if _USUAL_BPM[0] <= rates[-1] <= _USUAL_BPM[1]:
                    return None
        if 2 * len(rates) > count:
            return float(np.median(rates))
    return None


def impossible_size(recording: Recording) -> float | None:
    """The size of the first lead's beats in mV, if they are plain to see and no ECG has that size."""
    sizes = []
    for window in windows(recording):
        values = recording.read(window.start, window.stop, [0])[0]
        seconds = np.array_split(values, max(round(len(values) / recording.fs / 2), 1))
        size = float(np.median([np.ptp(each) for each in seconds]))  # NaN in a gap
        if _POSSIBLE_MV[0] <= size <= _POSSIBLE_MV[1]:
            return None
        if window.is_plain and size > 0:
            sizes.append(size)
    return float(np.median(sizes)) if sizes else None
