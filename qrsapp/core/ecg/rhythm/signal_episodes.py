"""Episodes that show in the signal itself, whatever its beats."""

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.recording import Recording

_REVISION = 1
_WINDOW_SAMPLES = 600_000


def signal_episodes_stamp() -> str:
    """It changes whenever `signal_episodes` would find others."""
    return str(_REVISION)


def signal_episodes(recording: Recording, progress: Progress = SILENT) -> tuple[Episode, ...]:
    """The stretches in which the first two leads are both missing."""
    edges: list[int] = []
    for start in range(0, recording.length, _WINDOW_SAMPLES):
        progress.report(start / recording.length)
        stop = min(start + _WINDOW_SAMPLES, recording.length)
        missing = np.isnan(recording.read(start, stop, range(min(len(recording.leads), 2)))).all(axis=0)
        edges += (start + np.flatnonzero(np.diff(missing, prepend=len(edges) % 2 == 1))).tolist()
    edges += [recording.length] * (len(edges) % 2)
    return tuple(Episode(start, stop, "lost") for start, stop in zip(edges[::2], edges[1::2], strict=True))
