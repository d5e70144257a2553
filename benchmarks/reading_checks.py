"""How often the checks made after reading are wrong, on annotated recordings cut into short ones.

Each piece is one test. A false alarm is a question about true labels. Labels are misplaced by moving them
0.3 s or 0.16 s, and thinned to every other one.
A lead is replaced by Gaussian noise to see whether the other is then measured.
"""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import data_folder

from qrsapp.core.errors import MissingOptionError
from qrsapp.core.records import find_recordings, open_recording
from qrsapp.core.records.assembly import assemble
from qrsapp.core.records.contents import Channel, Contents
from qrsapp.core.records.labelling import labelled
from qrsapp.core.records.marks import Mark, Marks
from qrsapp.core.records.plausibility import unusual_rate

PIECES = 10  # of each recording
PATH = Path(tempfile.gettempdir(), "piece")


def opened(values, fs, lead=None):
    channels = [Channel(name, fs, values.shape[1], 1.0) for name in ("II", "V1")[: len(values)]]
    return assemble(PATH, Contents(channels, lambda start, stop, rows: values[rows, start:stop]), lead)


def is_asked(recording, sample):
    """Whether the labels are asked about, or are not taken as all the beats."""
    try:
        return not labelled(recording, Marks.of("atr", (Mark(each, "N") for each in sample))).annotations
    except MissingOptionError:
        return True


def trials(recording, seconds, random):
    width = min(round(seconds * recording.fs), recording.length)
    beats = recording.annotations.sample if recording.annotations else np.array([])
    for start in np.unique(np.linspace(0, recording.length - width, PIECES).astype(int)):
        values = recording.read(start, start + width)[:2]
        piece, sample = (
            opened(values, recording.fs, "II"),
            beats[(beats >= start) & (beats < start + width)] - start,
        )
        yield "true rate remarked on", unusual_rate(piece) is not None
        yield "true size remarked on", not piece.calibrated
        if recording.fs >= 200:
            yield "quarter rate remarked on", unusual_rate(replace(piece, fs=piece.fs / 4)) is not None
        if len(sample) >= 5:
            yield "true labels asked about", is_asked(piece, sample)
            yield "moved labels asked about", is_asked(piece, sample + round(0.3 * recording.fs))
            yield "late labels asked about", is_asked(piece, sample + round(0.16 * recording.fs))
            yield "every other label noticed", is_asked(piece, sample[::2])
        if len(values) == 2:
            yield "real first lead passed over", opened(values, recording.fs).leads[0] != "II"
            values = np.array([random.normal(0, 0.05, width), values[0]], np.float32)
            yield "noise passed over", opened(values, recording.fs).leads[0] != "II"


def main():
    random = np.random.default_rng(0)
    for seconds in (10, 60):
        for database in ("mitdb", "svdb", "nstdb", "cudb", "vfdb") + ("ludb",) * (seconds == 10):
            hits, counts = Counter(), Counter()
            for path in find_recordings(data_folder() / database):
                for name, hit in trials(open_recording(path), seconds, random):
                    hits[name] += hit
                    counts[name] += 1
            print(
                f"{seconds} s, {database}:",
                "; ".join(f"{name} {hits[name]}/{n}" for name, n in counts.items()),
            )


if __name__ == "__main__":
    main()
