"""Beat detection."""

import numpy as np
from sleepecg import detect_heartbeats

from qrsapp.core.arrays import Ints
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.recording import Recording


def detect_beats(recording: Recording, progress: Progress = SILENT) -> Ints:
    """The sample of each beat, rising."""
    step, margin = int(300 * recording.fs), int(5 * recording.fs)
    found = [np.empty(0, np.int64)]
    for start in range(0, recording.length, step):
        progress.report(start / recording.length)
        first = max(start - margin, 0)
        lead = np.nan_to_num(recording.read(first, min(start + step + margin, recording.length), [0])[0])
        if len(lead) > 2 * recording.fs and np.ptp(lead) > 0:
            beats = first + detect_heartbeats(lead.astype(np.float64), recording.fs)
            found.append(beats[(beats >= start) & (beats < start + step)])
    return np.concatenate(found)
