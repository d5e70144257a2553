"""The time from an answer, saved, to the next question, and the peak memory, in large cohorts.

Usage: QRSAPP_DATA=FOLDER python benchmarks/queue_speed.py [PROJECT]

Each project is measured in a process of its own. The answers are a simulated reviewer's.
"""

import resource
import subprocess
import sys
import time

import numpy as np

from qrsapp import Project

ANSWERS = 150


def measure(path):
    with Project.open(path) as project:
        truth, began = project.state, time.perf_counter()
        queue = project.queue(reviewer=f"simulated {len(truth.sittings)}")
        asked, ready = queue.ask(), time.perf_counter() - began
        wall, processor = [], []
        for _ in range(ANSWERS):
            symbol = str(truth.labels.own[truth.row(*asked)])
            began = time.perf_counter(), time.process_time()
            queue.answer(*asked, symbol)
            asked = queue.ask()
            wall.append(1000 * (time.perf_counter() - began[0]))
            processor.append(1000 * (time.process_time() - began[1]))
        began = time.perf_counter()
        queue.audit(200)
        print(
            f"{truth.count:>9,} beats in {len(truth.records):>5,} records: first question {ready:.1f} s; "
            f"answer to next question {np.median(wall):.0f} ms, at worst {max(wall):.0f} ms "
            f"(processor {np.median(processor):.0f} and {max(processor):.0f} ms); "
            f"audit drawn in {time.perf_counter() - began:.1f} s; "
            f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
        )


def main():
    from large import fresh_project

    for size in ("mitdb", "24 h", "5000 strips", "million"):
        subprocess.run([sys.executable, __file__, fresh_project(size)], check=True)


if __name__ == "__main__":
    measure(sys.argv[1]) if len(sys.argv) > 1 else main()
