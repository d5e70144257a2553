"""Every parameter of every beat of a recording. No label is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.ecg.features.atrial_rhythm import fibrillation_inputs, fibrillation_log_odds
from qrsapp.core.ecg.features.context import FLAT_MV, OWN_KEYS, Context, read_context
from qrsapp.core.ecg.features.delineate import delineate
from qrsapp.core.ecg.features.ectopy import ectopy_inputs, ectopy_score
from qrsapp.core.ecg.features.guess import guess_inputs, guess_probabilities, guess_waves
from qrsapp.core.ecg.features.network import Inputs
from qrsapp.core.ecg.features.pacing import pacing_inputs, pacing_score, steadily_paced
from qrsapp.core.ecg.features.parameters import ALONE, AT_EDGE, IN_GAP, ON_FLAT_LEAD, PARAMETERS, WAVE_MS
from qrsapp.core.ecg.features.qrs import FINE_MS, qrs_parameters
from qrsapp.core.ecg.features.running import running_quantile, spread_over
from qrsapp.core.ecg.features.spikes import spike_parameters
from qrsapp.core.ecg.sampling import MARGIN_S, Sampler
from qrsapp.core.parallel import in_pieces
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.recording import Recording
from qrsapp.core.signals import bridge

_WINDOW_SAMPLES = 330_000
_WINDOW_BEATS = 2_000
_PART_MS = 45 * 60_000  # beats within it share one usual shape and one sinus P
_LONGEST_RR_MS = 3000  # that counts toward the length of a part
_HIDES_A_BEAT_S = 0.05
_LEAST_SIGNAL_MS = 40.0  # on either side of a beat
_CLEARANCE_MS = 10.0  # of signal beyond the QRS, without which its boundary may be the signal's own
_LIMIT_UV = 32_000


@dataclass(frozen=True)
class Measurements:
    """What is known of some beats of one recording, a row a beat."""

    columns: dict[str, Floats]  # float32 by parameter key; finite where `flaw` is 0, NaN elsewhere
    waves: Ints  # int16 (beat, 2, WAVE_MS) in µV; the second lead is 0 where it is missing
    flaw: Ints  # uint8, a key of FLAWS or 0
    guess: Floats  # float16 (beat, clinical class): probabilities, or 0 where there is a flaw
    fibrillation: Floats  # float16: the probability of atrial fibrillation or flutter

    @classmethod
    def of(cls, columns: dict[str, Floats], waves: Ints, flaw: Ints) -> "Measurements":
        """Beats that `measure_context` is yet to complete."""
        guess = np.zeros((len(flaw), len(CLINICAL.classes)), np.float16)
        return cls(columns, waves, flaw, guess, np.zeros(len(flaw), np.float16))


def measure_beats(recording: Recording, samples: Ints, progress: Progress = SILENT) -> Measurements:
    """Measure the beats at `samples`, which rise, on the recording's first two leads."""
    found = measure_signal(recording, samples, progress.part(0, 0.6))
    measure_context(found, progress.part(0.6, 1))
    return found


def measure_signal(recording: Recording, samples: Ints, progress: Progress = SILENT) -> Measurements:
    """The first step: each beat's waveform, flaw and own parameters. The other parameters are NaN."""
    samples = np.asarray(samples, np.int64)
    count = len(samples)
    columns: dict[str, Floats] = {p.key: np.full(count, np.nan, np.float32) for p in PARAMETERS}
    found = Measurements.of(columns, np.zeros((count, 2, len(WAVE_MS)), np.int16), np.zeros(count, np.uint8))
    after_gap = np.zeros(count, np.bool_)
    windows = list(_windows(samples))
    with in_pieces(_measure_window, [(recording, samples, beats, found) for beats in windows]) as results:
        for beats, gaps in zip(windows, results, strict=True):
            progress.report(beats.stop / count)
            after_gap[beats] = gaps
    if count > 1:
        columns["rr_before_ms"][:], columns["rr_after_ms"][:] = _intervals(
            np.diff(samples) * 1000 / recording.fs, after_gap[1:]
        )
    else:
        found.flaw[found.flaw == 0] = ALONE
    flawed = np.flatnonzero(found.flaw)
    for column in columns.values():
        column[flawed] = np.nan
    return found


def measure_context(
    found: Measurements, progress: Progress = SILENT, guess_weights: Arrays | None = None
) -> None:
    """The second step: compute what depends on neighbouring beats, from waveforms and OWN_KEYS alone.

    `guess_weights` replace the shipped ones, for cross-validation.
    """
    parts = context_parts(found)
    with in_pieces(_measure_part, [(found, rows, guess_weights) for rows in parts]) as finished:
        for done, _ in enumerate(finished, 1):
            progress.report(done / len(parts))
    if parts:  # a beat that cannot be measured is in the rhythm of its neighbours
        sound = found.flaw == 0
        found.fibrillation[:] = spread_over(sound, found.fibrillation[sound])


def context_parts(found: Measurements) -> list[Ints]:
    """The rows of the measurable beats, in the parts that the second step takes one at a time."""
    sound = np.flatnonzero(found.flaw == 0)
    duration_ms = np.minimum(found.columns["rr_before_ms"][sound], _LONGEST_RR_MS).sum(dtype=float)
    return np.array_split(sound, ceil(duration_ms / _PART_MS)) if len(sound) else []


def context_of(found: Measurements, rows: Ints) -> Context:
    """One of the `context_parts`, before any network has read it."""
    own = {key: found.columns[key][rows] for key in OWN_KEYS}
    return read_context(own, found.waves[rows] / np.float32(1000))


def add_scores(context: Context) -> Inputs:
    """Add the ectopy and pacing scores to the context. Returns the fibrillation network's inputs."""
    inputs = ectopy_inputs(context)
    context.columns.update(
        ectopy_score=ectopy_score(inputs), pacing_score=pacing_score(pacing_inputs(context))
    )
    return fibrillation_inputs(context, inputs)


def _measure_part(found: Measurements, rows: Ints, guess_weights: Arrays | None) -> None:
    context = context_of(found, rows)
    inputs = add_scores(context)
    inputs = guess_inputs(context, inputs, fibrillation_log_odds(inputs))
    found.fibrillation[rows] = inputs["fibrillation"] * ~steadily_paced(inputs["pacing_score"])
    found.guess[rows] = guess_probabilities(inputs, guess_waves(context), guess_weights)
    for key, values in context.columns.items():
        found.columns[key][rows] = values


def _windows(samples: Ints) -> Iterator[slice]:
    start = 0
    while start < len(samples):
        stop = min(int(np.searchsorted(samples, samples[start] + _WINDOW_SAMPLES)), start + _WINDOW_BEATS)
        yield slice(start, stop)
        start = stop


def _measure_window(recording: Recording, samples: Ints, beats: slice, found: Measurements) -> Mask:
    """Compute some beats' waveforms and own parameters. Returns which follow a gap or a flat stretch."""
    fs, margin = recording.fs, round(MARGIN_S * recording.fs)
    earlier = samples.take(np.arange(beats.start, beats.stop) - 1, mode="clip")
    start = int(max(earlier[0], samples[beats.start] - _WINDOW_SAMPLES)) - margin
    peaks, earlier = samples[beats] - start, earlier - start
    signal = recording.read(start, start + int(peaks[-1]) + margin, range(min(len(recording.leads), 2)))
    missing = [bridge(lead) for lead in signal]
    onset_ms, end_ms = delineate(signal, fs, peaks)
    sampler = Sampler.of(signal, fs)
    own = qrs_parameters(sampler.at(0, peaks, FINE_MS), onset_ms, end_ms)
    for key, values in (own | spike_parameters(signal, fs, peaks)).items():
        found.columns[key][beats] = values

    first = peaks + np.minimum(onset_ms - _CLEARANCE_MS, -_LEAST_SIGNAL_MS) * fs / 1000
    last = peaks + np.maximum(end_ms + _CLEARANCE_MS, _LEAST_SIGNAL_MS) * fs / 1000
    for lead in range(len(signal)):
        microvolts = np.rint(1000 * sampler.at(lead, peaks, WAVE_MS))
        found.waves[beats, lead] = np.clip(microvolts, -_LIMIT_UV, _LIMIT_UV)
    if len(signal) > 1:
        found.waves[beats, 1][_count_between(missing[1], first, last) > 0] = 0
    flaw = found.flaw[beats]
    flaw[(found.columns["qrs_amplitude_mv"][beats] < FLAT_MV) | (sampler.stillness(first, last) == 1)] = (
        ON_FLAT_LEAD
    )
    flaw[_count_between(missing[0], first, last) > 0] = IN_GAP
    flaw[(first + start < 0) | (last + start > recording.length - 1)] = AT_EDGE
    lost = _count_between(missing[0], earlier, peaks) > _HIDES_A_BEAT_S * fs
    return lost | (sampler.stillness(earlier, peaks) > 0.5) | (earlier < 0)


def _intervals(rr_ms: Floats, over_gap: Mask) -> tuple[Floats, Floats]:
    """The RR before and after each beat. One that was not seen is taken to be like those around it.

    Not seen are those beyond the first and last beats, and a long one over a gap, where beats may be lost.
    """
    typical = running_quantile(rr_ms, 8, among=~over_gap)
    rr_ms = np.r_[typical[0], np.where(over_gap & (rr_ms > 1.5 * typical), typical, rr_ms), typical[-1]]
    return rr_ms[:-1], rr_ms[1:]


def _count_between(positions: Ints, first: Floats | Ints, last: Floats | Ints) -> Ints:
    return np.searchsorted(positions, last, "right") - np.searchsorted(positions, first)
