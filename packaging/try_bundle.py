"""Runs a built or installed program through a whole job, to find what the bundle lacks.

    python packaging/try_bundle.py dist/linux/qrsapp/qrsapp --also FOLDER

It makes its recordings with the installed qrsapp, and stops at the first command that fails.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.datasets import load_iris

from qrsapp.core.ecg.simulation.cohort import write_cohort
from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.records import open_recording
from qrsapp.core.records.formats.wfdb_writing import write_signal
from qrsapp.core.recruit import METHODS

STRIPS = 160  # enough for the helper processes to join in
COMMANDS = [
    "demo --no-window",
    "import many.qrsproj strips",
    "analyse strips --out analysed",
    "import lab.qrsproj cohort",
    *(f"recruit lab.qrsproj {method} --method {method} --count 60" for method in METHODS),
    *(f"train lab.qrsproj boundary --classifier {kind}" for kind in CLASSIFIERS),
    "export lab.qrsproj record.pdf --record sim02",
    *(f"export lab.qrsproj set.{suffix} --set boundary" for suffix in ("csv", "parquet", "npz", "wfdb")),
    *(f"export lab.qrsproj model.{suffix} --model boundary" for suffix in ("pdf", "joblib", "qrsmodel")),
    "import many.qrsproj model.qrsmodel",
    "import excel.qrsproj iris.xlsx",
]


def write_inputs(folder: Path) -> None:
    recording = open_recording(write_cohort(folder / "cohort")[0])
    (folder / "strips").mkdir()
    for number in range(STRIPS):
        signal = recording.read(100 * number, 100 * number + round(10 * recording.fs))
        write_signal(folder / "strips" / f"strip{number}.hea", signal, recording.fs, recording.leads, [])
    iris = load_iris()
    table = pd.DataFrame(iris.data, columns=iris.feature_names).assign(label=iris.target_names[iris.target])
    table.to_excel(folder / "iris.xlsx", index=False)


def run(command: list[str], folder: Path) -> str:
    started = time.perf_counter()
    clean = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(command, cwd=folder, env=clean, capture_output=True, text=True, errors="replace")
    print(f"{time.perf_counter() - started:5.1f} s  {shlex.join(command[1:])}", done.stderr, flush=True)
    if done.returncode or "Traceback" in done.stderr:  # a helper process may fail alone
        sys.exit(f"It failed with status {done.returncode}.\n{done.stdout}")
    return done.stdout


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="qrsapp, or qrsapp.exe")
    parser.add_argument("--also", type=Path, nargs="+", default=[], help="more recordings to import")
    asked = parser.parse_args()
    program = str(asked.program.resolve())
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        for command in COMMANDS:
            run([program, *command.split()], folder)
        if asked.also:
            run([program, "import", "also.qrsproj", *(str(path.resolve()) for path in asked.also)], folder)
        counts = (
            json.loads(run([program, "info", "many.qrsproj", "--json"], folder))["records"],
            len(pd.read_csv(folder / "analysed" / "summary.csv")),
        )
        if counts != (STRIPS, STRIPS) or not (folder / "record.pdf").read_bytes().startswith(b"%PDF"):
            sys.exit(f"Of {STRIPS} recordings, {counts} were imported and analysed, or the report is no PDF.")
    print("Every command worked.")


if __name__ == "__main__":
    main()
