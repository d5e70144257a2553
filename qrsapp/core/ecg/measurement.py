"""What is derived from a recording and the times of its beats, stamped with what made it.

A record is measured in stretches that do not depend on one another, so an edit measures only its own again.
A stamp changes with the list of parameters, with the weights, and with a revision that is raised by hand
whenever the code comes to give other values. A project remakes whatever has another stamp.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Arrays, Floats, Ints
from qrsapp.core.ecg.features.parameters import NOT_MEASURED, PARAMETERS, WAVE_MS
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.recording import Recording
from qrsapp.core.weights import weights_digest

if TYPE_CHECKING:
    from qrsapp.core.ecg.features.measure import Measurements

_SIGNAL_REVISION, _CONTEXT_REVISION, _GUESS_REVISION = 2, 6, 1
# The name by which the model files of 2.0.0 know these weights, whose parameters are still the same.
_RELEASED_DIGESTS = {"deb6133ef1e2": "8f13d74d58f7"}
_STRETCH_S = 40 * 60


class Stamp(NamedTuple):
    """The versions of the two steps of measuring. Only the first needs the recording."""

    signal: str  # each beat's waveform and its own parameters
    context: str  # the parameters that depend on other beats; after a plus, the first guess and fibrillation

    @property
    def of_parameters(self) -> str:
        """What a predictor expects. It reads no first guess, so it outlives a change of that alone."""
        return " ".join(self).partition("+")[0]


@dataclass(frozen=True, eq=False)
class Measurement:
    """The beats of one stretch."""

    stamp: Stamp
    columns: dict[str, Floats]  # float32 by parameter key; finite where `flaw` is 0, NaN elsewhere
    # A row a beat: "waves"; "flaw"; "guess", the probability of each clinical class; and "fibrillation",
    # the probability that the atria fibrillate or flutter.
    arrays: Arrays


@cache
def current_stamp() -> Stamp:
    """The stamp of what this version measures."""
    keys = hashlib.sha256(" ".join(each.key for each in PARAMETERS).encode()).hexdigest()[:8]
    scores = weights_digest("ectopy", "pacing")
    parameters = f"{_CONTEXT_REVISION}-{keys}-{_RELEASED_DIGESTS.get(scores, scores)}"
    guess = f"{_GUESS_REVISION}-{weights_digest('fibrillation', 'guess')}"
    return Stamp(f"{_SIGNAL_REVISION}-{weights_digest('delineator')}", f"{parameters}+{guess}")


def stretches(samples: Ints, length: int, fs: float) -> list[slice]:
    """The beats in each of a recording's stretches, which are of equal length and may be empty."""
    if length <= _STRETCH_S * fs:
        return [slice(0, len(samples))]
    edges = np.linspace(0, length, ceil(length / fs / _STRETCH_S) + 1)
    return [slice(*pair) for pair in pairwise(np.searchsorted(samples, edges).tolist())]


def with_neighbours(beats: slice) -> slice:
    """The beats whose times a stretch's measurement depends on."""
    return slice(max(beats.start - 1, 0), beats.stop + 1)


def measure_stretch(
    recording: Recording, samples: Ints, beats: slice, progress: Progress = SILENT
) -> Measurement:
    """Measure one of the `stretches` of a recording whose beats are at `samples`."""
    from qrsapp.core.ecg.features.measure import measure_beats

    wider = with_neighbours(beats)
    found = measure_beats(recording, samples[wider], progress)
    return _stamped(current_stamp(), found, slice(beats.start - wider.start, beats.stop - wider.start))


def remeasure_context(old: Measurement, progress: Progress = SILENT) -> Measurement:
    """Bring the second step up to date with no recording. A parameter that the first step lacked is 0."""
    from qrsapp.core.ecg.features.measure import Measurements, measure_context

    waves, flaw = old.arrays["waves"], old.arrays["flaw"]
    lacking = np.where(flaw == 0, 0, np.nan).astype(np.float32)
    columns = {each.key: old.columns.get(each.key, lacking).copy() for each in PARAMETERS}
    found = Measurements.of(columns, waves, flaw)
    measure_context(found, progress)
    return _stamped(Stamp(old.stamp.signal, current_stamp().context), found, slice(None))


def unmeasured(count: int) -> Measurement:
    """What stands for beats whose measurement is lost while their recording is not at hand."""
    arrays: Arrays = {
        "waves": np.zeros((count, 2, len(WAVE_MS)), np.int16),
        "flaw": np.full(count, NOT_MEASURED, np.uint8),
        "guess": np.zeros((count, len(CLINICAL.classes)), np.float16),
        "fibrillation": np.zeros(count, np.float16),
    }
    columns: dict[str, Floats] = {each.key: np.full(count, np.nan, np.float32) for each in PARAMETERS}
    return Measurement(Stamp("", current_stamp().context), columns, arrays)


def _stamped(stamp: Stamp, found: "Measurements", rows: slice) -> Measurement:
    arrays = {name: getattr(found, name)[rows] for name in ("waves", "flaw", "guess", "fibrillation")}
    return Measurement(stamp, {key: column[rows] for key, column in found.columns.items()}, arrays)
