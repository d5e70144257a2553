"""Episodes that show in the signal itself, whatever its beats: VF, noise and lost signal."""

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.ecg.detect.detector import WEIGHTS, detect_episodes
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.recording import Recording
from qrsapp.core.weights import weights_digest

_REVISION = 4  # of the code under core/ecg/detect


def signal_episodes_stamp() -> str:
    """It changes whenever `signal_episodes` would find others."""
    return f"{_REVISION}-{weights_digest(WEIGHTS)}"


def signal_episodes(recording: Recording, progress: Progress = SILENT) -> tuple[Episode, ...]:
    """The episodes in the first two leads, in time order.

    "VF" includes ventricular flutter, "noise" is where no lead's beats can be read, and "lost" is where every
    lead is missing, flat or railed. An asystole with a live signal is none of them.
    """
    return detect_episodes(recording, progress)
