"""Q7: beat detection within 150 ms, beside sleepecg on the first lead.

The detector was fitted to DS1, 102, 217, svdb and nstdb, so DS2 and ludb are the rows that it never saw.
As in ANSI/AAMI EC57, ventricular flutter is left out; one row shows what counting it costs.
A pause is an interval over 2 s. A false one is detected but holds a marked beat; a filled one is marked but
holds a detected beat.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import DS1, DS2, data_folder
from sleepecg import detect_heartbeats

from qrsapp.core.ecg.detect.detector import PAUSE_S, detect_beats
from qrsapp.core.records import ReadOptions, open_recording

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from build_detector import MATCH_S, in_flutter

DETECTORS = {
    "qrsapp": detect_beats,
    "qrsapp, one lead": lambda recording: detect_beats(replace(recording, leads=recording.leads[:1])),
    "sleepecg": lambda recording: detect_heartbeats(
        recording.read(0, recording.length, [0])[0], recording.fs
    ),
}


def tally(marked, found, fs):
    """Beats matched one to one, beats marked, and beats found."""
    matched = position = 0
    found = found.tolist()
    for sample in marked.tolist():
        while position < len(found) and found[position] < sample - MATCH_S * fs:
            position += 1
        if position < len(found) and found[position] <= sample + MATCH_S * fs:
            matched, position = matched + 1, position + 1
    return np.array([matched, len(marked), len(found)])


def broken_pauses(beats, others, fs):
    """How many of the pauses between `beats` hold one of `others`."""
    long = np.flatnonzero(np.diff(beats) > PAUSE_S * fs)
    first, last = np.searchsorted(others, [beats[long] + MATCH_S * fs, beats[long + 1] - MATCH_S * fs])
    return np.count_nonzero(first < last)


def pauses(path, marked, found, fs):
    """False pauses, filled pauses and true pauses. Flutter is no pause, so it counts as beats in both."""
    grid = np.arange(0, marked[-1], fs / 10)
    flutter = grid[in_flutter(path, grid)]
    marked, found = np.union1d(marked, flutter), np.union1d(found, flutter)
    true = np.count_nonzero(np.diff(marked) > PAUSE_S * fs)
    return np.array([broken_pauses(found, marked, fs), broken_pauses(marked, found, fs), true])


def score(detector):
    rows, gaps, seconds = {}, {}, 0.0
    for database in ("mitdb", "svdb", "nstdb", "ludb"):
        for path in sorted((data_folder() / database).glob("*.hea")):
            recording = open_recording(path, ReadOptions(annotator="ii" if database == "ludb" else "atr"))
            marked, fs, start = recording.annotations.sample, recording.fs, time.process_time()
            found = detector(recording)
            if database == "ludb":  # its first and last beats are unmarked
                kept = {database: (found > marked[0] - MATCH_S * fs) & (found < marked[-1] + MATCH_S * fs)}
            else:
                kept = {database: ~in_flutter(path, found)}
                part = "mitdb DS1" if path.stem in DS1 else "mitdb DS2" if path.stem in DS2 else database
                part = "mitdb, paced" if part == "mitdb" else part
                gaps[part] = gaps.get(part, 0) + pauses(path, marked, found, fs)
            if database == "mitdb":
                seconds += time.process_time() - start
                kept["mitdb, flutter counted"] = slice(None)
                if path.stem in DS2:
                    kept["mitdb DS2"] = slice(None)
            for row, counted in kept.items():
                rows[row] = rows.get(row, 0) + tally(marked, found[counted], fs)
    return rows, gaps, seconds


def main():
    results = [score(detector) for detector in DETECTORS.values()]
    print(f"{'Se / +P, %':24}" + "".join(f"{name:>18}" for name in DETECTORS))
    for row in results[0][0]:
        cells = ("{:.2f} / {:.2f}".format(*(100 * rows[row][0] / rows[row][1:])) for rows, _, _ in results)
        print(f"{row:24}" + "".join(f"{cell:>18}" for cell in cells))
    print(f"{'mitdb, s of CPU time':24}" + "".join(f"{seconds:18.1f}" for _, _, seconds in results))
    print("Pauses, false / filled")
    for row, (_, _, true) in sorted(results[0][1].items()):
        cells = ("{} / {}".format(*gaps[row]) for _, gaps, _ in results)
        print(f"{f'{row} ({true} true)':24}" + "".join(f"{cell:>18}" for cell in cells))


if __name__ == "__main__":
    main()
