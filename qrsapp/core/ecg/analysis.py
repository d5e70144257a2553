"""All that is derived from one recording: its beats, the episodes in its signal, and its measurements."""

from collections.abc import Sequence
from dataclasses import dataclass

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.arrays import Ints
from qrsapp.core.ecg.measurement import Measurement, measure_stretch, stretches
from qrsapp.core.ecg.rhythm.signal_episodes import signal_episodes
from qrsapp.core.parallel import in_pieces
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records import Recording


@dataclass(frozen=True, eq=False)
class Analysis:
    """What a project stores of a recording, but for its file's annotations."""

    sample: Ints
    episodes: tuple[Episode, ...]  # those that show in the signal itself
    measurements: list[Measurement]  # one for each stretch


def analyse_recording(recording: Recording, sample: Ints | None, progress: Progress = SILENT) -> Analysis:
    """Measure the beats at `sample` or, for None, those that the detector finds."""
    from qrsapp.core.ecg.detect.detector import detect

    progress.report(0, f"Reading the rhythm of {recording.name}")
    if sample is None:
        sample, episodes = detect(recording, progress.part(0, 0.5))
    else:
        episodes = signal_episodes(recording, progress.part(0, 0.5))
    progress.report(0.5, f"Measuring the beats of {recording.name}")
    return Analysis(sample, episodes, measure_recording(recording, sample, progress.part(0.5, 1)))


def measure_recording(
    recording: Recording, sample: Ints, progress: Progress, parts: Sequence[slice] | None = None
) -> list[Measurement]:
    """The measurements of all of a recording's stretches, or of some."""
    parts = stretches(sample, recording.length, recording.fs) if parts is None else parts
    each = progress if len(parts) == 1 else progress.quiet()
    found: list[Measurement] = []
    with in_pieces(measure_stretch, [(recording, sample, beats, each) for beats in parts]) as results:
        for result in results:
            found.append(result)
            progress.report(len(found) / len(parts))
    return found
