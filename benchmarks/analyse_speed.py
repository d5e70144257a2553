"""`qrsapp analyse` on a 24-hour recording from start to exit, beside openecg's report.

    python benchmarks/analyse_speed.py [--openecg PYTHON] [--earlier FOLDER]

PYTHON is the interpreter of an environment of its own that has `openecg[report]`. openecg is given the first
10 minutes of one lead, in memory and with its model loaded, and its processor time is scaled to a day.
FOLDER is a checkout of another release of qrsapp, whose import with detection is timed too.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from large import records
from scipy.signal import resample_poly

from qrsapp.core.records import open_recording

PEER_S, PEER_HZ = 600, 500  # openecg's network runs at 500 Hz
PEER = """
import sys, time, numpy, openecg
signal = numpy.load(sys.argv[1])
openecg.report(signal[:5000], 500, model="onnx")
began = time.process_time()
openecg.report(signal, 500, model="onnx")
print(time.process_time() - began)
"""


def measured(*command, cwd=None):
    """The seconds from start to exit, the processor seconds and the peak memory in MB of one command."""
    environment = os.environ | ({"PYTHONPATH": str(cwd)} if cwd else {})
    began, before, memory = time.perf_counter(), os.times(), 0
    child = psutil.Popen(
        [sys.executable, "-m", "qrsapp", *command], stdout=subprocess.DEVNULL, cwd=cwd, env=environment
    )
    while child.poll() is None:
        with suppress(psutil.NoSuchProcess):
            memory = max(memory, sum(each.memory_info().rss for each in (child, *child.children())))
        time.sleep(0.05)
    assert child.returncode == 0
    after = os.times()
    processor = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - began, processor, memory / 2**20


def show(title, runs):
    wall, processor, memory = np.median(runs, axis=0)
    spread = f"({min(runs)[0]:.1f} to {max(runs)[0]:.1f})"
    print(f"{title:<32}{wall:6.1f} s {spread:<16}{processor:7.1f} s of processor {memory:6.0f} MB")
    return wall, processor


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--openecg", metavar="PYTHON")
    parser.add_argument("--earlier", metavar="FOLDER", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    header, repeats = records("24 h") / "holter.hea", range(arguments.repeats)
    recording = open_recording(header)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        runs = [measured("analyse", header, "--out", scratch / str(number)) for number in repeats]
        wall, processor = show("analyse", runs)
        show("analyse again, all finished", [measured("analyse", header, "--out", scratch / "0")])
        if arguments.earlier:
            compileall.compile_dir(arguments.earlier / "qrsapp", quiet=1)
            commands = (("import", scratch / f"{n}.qrsproj", header, "--annotator", "none") for n in repeats)
            earlier, _ = show(
                "the other release's import", [measured(*c, cwd=arguments.earlier) for c in commands]
            )
            print(f"analyse is {earlier / wall:.1f}x as fast, from start to exit")
        if arguments.openecg:
            lead = recording.read(0, round(PEER_S * recording.fs), [0])[0]
            np.save(scratch / "lead.npy", resample_poly(lead, PEER_HZ, round(recording.fs)))
            command = [arguments.openecg, "-I", "-c", PEER, scratch / "lead.npy"]
            seconds = float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
            day = seconds * recording.length / recording.fs / PEER_S
            print(f"openecg: {day:.0f} s of processor; analyse is {day / processor:.0f}x as fast")


if __name__ == "__main__":
    main()
