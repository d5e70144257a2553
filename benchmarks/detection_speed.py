"""Processor time to find the beats and episodes in mitdb's 24 hours of two leads, beside sleepecg on one.

Both include reading the files, and neither its imports. The detector runs on one thread, as in an import.
"""

import time
from collections.abc import Callable

from common import data_folder
from sleepecg import detect_heartbeats
from threadpoolctl import threadpool_limits

from qrsapp.core.ecg.detect.detector import detect
from qrsapp.core.records import ReadOptions, Recording, open_recording

WORK: dict[str, Callable[[Recording], object]] = {
    "beats and episodes": detect,
    "sleepecg, beats": lambda each: detect_heartbeats(each.read(0, each.length, [0])[0], each.fs),
    "reading two leads": lambda each: each.read(0, each.length, [0, 1]),
}


def main() -> None:
    paths = sorted((data_folder() / "mitdb").glob("*.hea"))
    recordings = [open_recording(path, ReadOptions(annotator="none")) for path in paths]
    with threadpool_limits(1):
        for name, work in WORK.items():
            work(recordings[0])
            start = time.process_time()
            for recording in recordings:
                work(recording)
            print(f"{name:20}{time.process_time() - start:6.2f} s")


if __name__ == "__main__":
    main()
