"""The shipped detector on every database, and its beats beside sleepecg's on the first lead.

The shipped weights were fitted to these records. scripts/build_detector.py prints the same figures for
patients that were left out of the fit.
"""

import sys
from collections import Counter
from pathlib import Path

from sleepecg import detect_heartbeats

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from detection.references import FOLDS, read_reference, record_names
from detection.scoring import count_beats, percent, report, score


def main() -> None:
    report(score([None] * FOLDS))
    for database in ("mitdb", "svdb", "nstdb", "ludb"):
        counts = Counter()
        for name in record_names(database):
            reference = read_reference(database, name)
            recording = reference.recording
            lead = recording.read(0, recording.length, [0])[0]
            counts += count_beats(reference, detect_heartbeats(lead, recording.fs))
        print(
            f"sleepecg on {database}: Se {percent(counts, 'matched', 'marked'):.2f}, "
            f"+P {percent(counts, 'matched', 'found'):.2f}, {counts['false pauses']} false pauses"
        )


if __name__ == "__main__":
    main()
