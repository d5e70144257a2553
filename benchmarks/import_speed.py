"""Importing mitdb with every parameter, beside wfdb with NeuroKit2's cleaning and fastest delineator.

The peer works on one lead and stores nothing; the import reads two and writes the project file.
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import neurokit2
import numpy as np
import wfdb
from common import data_folder, timed

import qrsapp
from qrsapp.core.annotations.symbols import BEAT_SYMBOLS

FOLDER = data_folder() / "mitdb"


def by_python():
    with (
        tempfile.TemporaryDirectory() as scratch,
        qrsapp.Project.create(Path(scratch, "a.qrsproj")) as project,
    ):
        assert not project.import_paths([FOLDER]).failed


def by_command():
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "qrsapp", "import", Path(scratch, "a.qrsproj"), FOLDER]
        subprocess.run(command, check=True, capture_output=True)


def by_peer():
    with warnings.catch_warnings(action="ignore"):
        for header in sorted(FOLDER.glob("*.hea")):
            name = str(header.with_suffix(""))
            record, marks = wfdb.rdrecord(name, channels=[0]), wfdb.rdann(name, "atr")
            peaks = marks.sample[np.isin(marks.symbol, list(BEAT_SYMBOLS))]
            clean = neurokit2.ecg_clean(record.p_signal[:, 0], record.fs)
            neurokit2.ecg_delineate(clean, peaks, record.fs, method="prominence")


def main():
    peer, _ = timed(by_peer, repeats=2)
    print(f"{'wfdb + NeuroKit2':<34}{peer:6.2f} s")
    for title, work, repeats in (
        ("Project.import_paths, first use", by_python, 1),
        ("The same, its helpers running", by_python, 3),
        ("qrsapp import, with start-up", by_command, 3),
    ):
        seconds, _ = timed(work, repeats=repeats)
        print(f"{title:<34}{seconds:6.2f} s  {peer / seconds:.1f}x")


if __name__ == "__main__":
    main()
