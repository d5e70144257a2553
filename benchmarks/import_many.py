"""Importing a folder of ten-second, twelve-lead ECGs into a project in that same folder.

The ECGs are ludb's, each copy with one sample changed. Give the counts to try; by default 500 and 5,000.
"""

import sys
import tempfile
import time
from pathlib import Path

from common import data_folder

import qrsapp
from qrsapp.core.records import find_recordings, open_recording


def write_folder(folder, count):
    sources = sorted((data_folder() / "ludb").glob("*.hea"))
    for number in range(count):
        source = sources[number % len(sources)]
        header = source.read_text().replace(f"{source.stem}.dat", f"e{number}.dat")
        (folder / f"e{number}.hea").write_text(f"e{number} {header.partition(' ')[2]}")
        signal = source.with_suffix(".dat").read_bytes()
        (folder / f"e{number}.dat").write_bytes(signal[:-2] + number.to_bytes(2, "little"))


def report(title, count, work):
    wall, processor = time.perf_counter(), time.process_time()
    result = work()
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"{count:>6} {title:<14}{wall:7.1f} s; in this process {1000 * processor / count:5.1f} ms a record")
    return result


def measure(folder, count):
    write_folder(folder, count)
    report("find and open", count, lambda: [open_recording(path).fs for path in find_recordings(folder)])
    with qrsapp.Project.create(folder / "many.qrsproj") as project:
        assert len(report("import", count, lambda: project.import_paths([folder])).added) == count
    with report("open", count, lambda: qrsapp.Project.open(folder / "many.qrsproj")) as project:
        report("recruit 200", count, lambda: project.recruit("few", 200, method="coverage"))


def main():
    for count in map(int, sys.argv[1:] or (500, 5000)):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), count)


if __name__ == "__main__":
    main()
