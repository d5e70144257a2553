"""The processor time to work out a day's rhythm again, as after each edit.

The day is the annotations of all 48 records of mitdb end to end: far more episodes than most patients have.
"""

import time
from dataclasses import replace

import numpy as np
from common import data_folder

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.ecg.rhythm.beats import Beats
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.records import find_recordings, open_recording


def main():
    samples, symbols, episodes, length = [], [], [], 0
    for recording in map(open_recording, find_recordings(data_folder() / "mitdb")):
        samples.append(recording.annotations.sample + length)
        symbols.append(recording.annotations.symbol)
        episodes += [replace(e, start=e.start + length, stop=e.stop + length) for e in recording.episodes]
        length += recording.length
    sample, symbol = np.concatenate(samples), np.concatenate(symbols)
    for title, origin, stated in (("suggested", Origin.SUGGESTED, []), ("annotated", Origin.FILE, episodes)):
        times = []
        for _ in range(15):
            rhythm = Rhythm(
                Beats(sample, symbol, np.full(len(sample), origin, np.uint8), 360, length), stated
            )
            began = time.process_time()
            times.append(
                [getattr(rhythm, part) and time.process_time() - began for part in ("findings", "summary")]
            )
        low, middle, high = 1000 * np.quantile(times, (0.25, 0.5, 0.75), axis=0)
        print(f"{len(rhythm.findings):,} findings", end=", ")
        print(
            f"{title}: findings in {middle[0]:.0f} ms ({low[0]:.0f} to {high[0]:.0f}); "
            f"with the summary {middle[1]:.0f} ms ({low[1]:.0f} to {high[1]:.0f})"
        )


if __name__ == "__main__":
    main()
