"""Finding the beats of a recording, and the episodes in which it has none to find.

One small network reads each of the first two leads. Its weights are fitted by scripts/build_detector.py.
"""

from collections.abc import Sequence

import numpy as np

from qrsapp.core.annotations.episodes import WITHOUT_BEATS, Episode, inside
from qrsapp.core.arrays import Arrays, Ints
from qrsapp.core.ecg.detect.episodes import find_episodes
from qrsapp.core.ecg.detect.fast_hearts import FASTEST_BPM
from qrsapp.core.ecg.detect.scan import scan
from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.recording import Recording
from qrsapp.core.weights import read_weights

WEIGHTS = "detector"


def detect_beats(
    recording: Recording, progress: Progress = SILENT, episodes: Sequence[Episode] | None = None
) -> Ints:
    """The sample of each beat, rising: the QRS's main peak in the first lead, or the second if it fails.

    None lies in an episode of VF, noise or lost signal. Those are found here unless `episodes` gives them.
    Raises `InputError` for a heart that is faster than a human's.
    """
    return detect(recording, progress, episodes)[0]


def detect(
    recording: Recording,
    progress: Progress = SILENT,
    episodes: Sequence[Episode] | None = None,
    weights: Arrays | None = None,
) -> tuple[Ints, tuple[Episode, ...]]:
    """`detect_beats` and the episodes, in one pass. `weights` replace the shipped ones, to cross-validate."""
    if not recording.length:
        return np.empty(0, np.int64), ()
    found = scan(recording, weights or read_weights(WEIGHTS), progress)
    if rate := found.excessive_bpm:
        raise InputError(
            f"{recording.name} has about {round(rate, -1):.0f} beats a minute, which is out of range. "
            f"Beats are detected in human ECG, up to {FASTEST_BPM} a minute. If it is a human's, check its "
            "sampling rate."
        )
    episodes = find_episodes(found, recording.fs, recording.length) if episodes is None else tuple(episodes)
    return found.beats[~inside(episodes, found.beats, *WITHOUT_BEATS)], episodes


def detect_episodes(recording: Recording, progress: Progress = SILENT) -> tuple[Episode, ...]:
    """The episodes of `detect` alone. In a heart that is faster than a human's, only lost signal is found."""
    if not recording.length:
        return ()
    found = scan(recording, read_weights(WEIGHTS), progress, every_beat=False)
    episodes = find_episodes(found, recording.fs, recording.length)
    return tuple(each for each in episodes if each.kind == "lost" or not found.excessive_bpm)
