"""From a file's marks to a recording's beats and episodes."""

from dataclasses import replace

import numpy as np

from qrsapp.core import limits
from qrsapp.core.annotations.symbols import ACCEPTED_NOTE, BEAT_SYMBOLS
from qrsapp.core.errors import InputError
from qrsapp.core.records.episode_marks import episodes_of
from qrsapp.core.records.marks import UNLABELLED_NOTE, Marks
from qrsapp.core.records.recording import Annotations, Recording

_HEARTBEAT_S = (0.15, 3.0)


def labelled(recording: Recording, marks: Marks) -> Recording:
    """The recording with the beats of these marks, and with their episodes if they state any."""
    marks = marks.shifted(-recording.first_sample)
    sample = np.rint(marks.sample)
    symbol = np.where(marks.note == UNLABELLED_NOTE, "", marks.symbol)
    kept = np.isin(symbol, [*BEAT_SYMBOLS, ""]) & (sample >= 0) & (sample < recording.length)
    samples, first = np.unique(sample[kept].astype(np.int64), return_index=True)
    if len(samples) > limits.MAX_CASES:
        raise InputError(f"{recording.path.name} has more beats than the limit of {limits.MAX_CASES:,}.")
    symbols = symbol[kept][first].astype("U1")
    # Detectors, and files of wave boundaries, write N for every QRS complex, whatever its kind.
    if ("qrs" in marks.annotator.casefold() or "(" in symbol) and np.isin(symbols, ["N", "Q"]).all():
        symbols = np.full(len(samples), "", "U1")
    beats = Annotations(samples, symbols, marks.note[kept][first] == ACCEPTED_NOTE, marks.annotator)
    episodes = episodes_of(marks, recording) or recording.episodes
    recording = replace(recording, annotations=beats if len(samples) else None, episodes=episodes)
    if marks.annotator == "edf" and not spaced_like_heartbeats(recording):
        return replace(recording, annotations=None)
    return recording


def spaced_like_heartbeats(recording: Recording) -> bool:
    """Whether the beats are spaced as a heart's are, unlike sleep stages or odd events."""
    if recording.annotations is None or len(recording.annotations.sample) < 2:
        return False
    return bool(
        _HEARTBEAT_S[0] <= np.median(np.diff(recording.annotations.sample)) / recording.fs <= _HEARTBEAT_S[1]
    )
