"""All that is derived from one recording: its beats, the episodes in its signal, and its measurements."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.ecg.features.parameters import BETA_BLOCKER
from qrsapp.core.ecg.measurement import Measurement, measure_stretch, stretches
from qrsapp.core.ecg.rhythm.signal_episodes import signal_episodes
from qrsapp.core.parallel import in_pieces
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records import Recording
from qrsapp.core.space.cases import Cases, Parameter

T = TypeVar("T")
_UNMEASURABLE = "Q"  # the suggestion for a beat that could not be measured


@dataclass(frozen=True, eq=False)
class Analysis:
    """What a project stores of a recording, but for its file's annotations."""

    sample: Ints
    episodes: tuple[Episode, ...]  # those that show in the signal itself
    measurements: list[Measurement]  # one for each stretch


def analyse_recording(recording: Recording, sample: Ints | None, progress: Progress = SILENT) -> Analysis:
    """Measure the beats at `sample` or, for None, those that the detector finds."""
    sample, episodes = find_beats(recording, sample, progress.part(0, 0.5))
    return Analysis(sample, episodes, measure_recording(recording, sample, progress.part(0.5, 1)))


def find_beats(
    recording: Recording, sample: Ints | None, progress: Progress
) -> tuple[Ints, tuple[Episode, ...]]:
    """The beats, which are detected unless `sample` gives them, and the episodes in the signal itself."""
    from qrsapp.core.ecg.detect.detector import detect

    progress.report(0, f"Reading the rhythm of {recording.name}")
    found = detect(recording, progress) if sample is None else (sample, signal_episodes(recording, progress))
    progress.report(1, f"Measuring the beats of {recording.name}")
    return found


def measure_recording(
    recording: Recording, sample: Ints, progress: Progress, parts: Sequence[slice] | None = None
) -> list[Measurement]:
    """The measurements of all of a recording's stretches, or of some."""
    return measure_each(lambda measured: measured, recording, sample, progress, parts)


def measure_each(
    use: Callable[[Measurement], T],
    recording: Recording,
    sample: Ints,
    progress: Progress,
    parts: Sequence[slice] | None = None,
) -> list[T]:
    """What `use` makes of each stretch's measurement. Only that is kept, so memory need not grow."""
    parts = stretches(sample, recording.length, recording.fs) if parts is None else parts
    each = progress if len(parts) == 1 else progress.quiet()

    def measure(beats: slice) -> T:
        return use(measure_stretch(recording, sample, beats, each))

    found: list[T] = []
    with in_pieces(measure, [(beats,) for beats in parts]) as results:
        for result in results:
            found.append(result)
            progress.report(len(found) / len(parts))
    return found


def first_guess(guess: Floats, flaw: Ints) -> tuple[Texts, Floats]:
    """The symbol of each beat's likeliest clinical class, and its chance."""
    guess = guess.astype(np.float32)
    likeliest = guess.argmax(axis=1)
    symbols = np.where(flaw == 0, CLINICAL.symbols_of(likeliest), _UNMEASURABLE)
    return symbols, guess[np.arange(len(guess)), likeliest]


def cases_of(measured: Measurement, beta_blocker: bool | None) -> Cases:
    """The beats of one stretch as a predictor takes them, without labels."""
    none = np.zeros(len(measured.arrays["flaw"]), np.int32)
    return Cases(
        (*(Parameter(key, key) for key in measured.columns), BETA_BLOCKER),
        measured.columns,
        measured.arrays["flaw"] == 0,
        none,
        none - 1,
        (),
        measured.arrays["waves"],
        {BETA_BLOCKER.key: np.array([beta_blocker], np.float32)},
    )
