"""Every parameter of every beat of a recording. No label is read."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.beats.context import context_parameters
from qrsapp.core.beats.delineate import delineate
from qrsapp.core.beats.parameters import ALONE, AT_EDGE, IN_GAP, ON_FLAT_LEAD, PARAMETERS, QRS, WAVE_MS
from qrsapp.core.beats.qrs import FINE_MS, qrs_parameters
from qrsapp.core.beats.sampling import MARGIN_S, Sampler
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.recording import Recording

_WINDOW_SAMPLES = 330_000
_STRETCH_BEATS = 3_000
_FLAT_MV = 0.02
_CLEARANCE_MS = 10.0  # of signal beyond the QRS, without which its boundary may be the signal's own
_LIMIT_UV = 32_000


@dataclass(frozen=True)
class Measurements:
    columns: dict[str, Floats]  # float32 by parameter key; finite where `flaw` is 0, NaN elsewhere
    waves: Ints  # int16 (beat, 2, WAVE_MS) in µV; zeros where there is no second lead
    flaw: Ints  # uint8, a key of FLAWS or 0


def measure_beats(recording: Recording, samples: Ints, progress: Progress = SILENT) -> Measurements:
    """Measure the beats at `samples`, which rise, on the recording's first two leads."""
    samples = np.asarray(samples, np.int64)
    count = len(samples)
    columns: dict[str, Floats] = {p.key: np.full(count, np.nan, np.float32) for p in PARAMETERS}
    found = Measurements(columns, np.zeros((count, 2, len(WAVE_MS)), np.int16), np.zeros(count, np.uint8))
    for beats in _windows(samples):
        progress.report(0.7 * beats.start / count)
        _measure_window(recording, samples[beats], found, beats)
    if count < 2:
        found.flaw[found.flaw == 0] = ALONE
    else:
        rr = np.diff(samples) * 1000 / recording.fs
        columns["rr_before_ms"][:], columns["rr_after_ms"][:] = np.r_[rr[0], rr], np.r_[rr, rr[-1]]
    sound = np.flatnonzero(found.flaw == 0)
    for rows in np.array_split(sound, len(sound) // _STRETCH_BEATS + 1) if len(sound) else ():
        progress.report(0.7 + 0.3 * rows[0] / count)
        own = {key: columns[key][rows] for key in (*(p.key for p in QRS), "rr_before_ms", "rr_after_ms")}
        for key, values in context_parameters(own, found.waves[rows] / np.float32(1000)).items():
            columns[key][rows] = values
    for column in columns.values():
        column[found.flaw > 0] = np.nan
    return found


def _windows(samples: Ints) -> Iterator[slice]:
    start = 0
    while start < len(samples):
        stop = int(np.searchsorted(samples, samples[start] + _WINDOW_SAMPLES))
        yield slice(start, stop)
        start = stop


def _measure_window(recording: Recording, samples: Ints, found: Measurements, beats: slice) -> None:
    """Fill in what these beats' own signal gives."""
    fs, margin = recording.fs, round(MARGIN_S * recording.fs)
    start = int(samples[0]) - margin
    signal = recording.read(start, int(samples[-1]) + margin, range(min(len(recording.leads), 2)))
    peaks = samples - start
    missing = [_bridge(lead) for lead in signal]
    onset_ms, end_ms = delineate(signal, fs, peaks)
    sampler = Sampler.of(signal, fs)
    for key, values in qrs_parameters(sampler.at(0, peaks, FINE_MS), onset_ms, end_ms).items():
        found.columns[key][beats] = values
    for lead in range(len(signal)):
        microvolts = np.rint(1000 * sampler.at(lead, peaks, WAVE_MS))
        found.waves[beats, lead] = np.clip(microvolts, -_LIMIT_UV, _LIMIT_UV)
    first = peaks + (onset_ms - _CLEARANCE_MS) * fs / 1000
    last = peaks + (end_ms + _CLEARANCE_MS) * fs / 1000
    flaw = found.flaw[beats]
    flaw[found.columns["qrs_amplitude_mv"][beats] < _FLAT_MV] = ON_FLAT_LEAD
    flaw[_any_between(missing[0], first, last)] = IN_GAP
    flaw[(first + start < 0) | (last + start > recording.length - 1)] = AT_EDGE


def _bridge(lead: Floats) -> Ints:
    """Draw straight lines across the lead's missing samples, in place, and say which they were."""
    missing = np.flatnonzero(~np.isfinite(lead))
    if len(missing) == len(lead):
        lead[:] = 0
    elif len(missing):
        shores = np.setdiff1d(np.clip(np.r_[missing - 1, missing + 1], 0, len(lead) - 1), missing)
        lead[missing] = np.interp(missing, shores, lead[shores])
    return missing


def _any_between(positions: Ints, first: Floats, last: Floats) -> Mask:
    return np.searchsorted(positions, first) < np.searchsorted(positions, last, "right")
