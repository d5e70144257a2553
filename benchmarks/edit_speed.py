"""How long an edit takes from Python, saved: the median of some, at places spread through the project.

To run some sizes alone, name them.
"""

import sys
import time

import numpy as np
from large import SIZES, fresh_project

from qrsapp import Project


def edits(project, row):
    """Each edit by its title, round one beat."""
    state = project.state
    record, sample = state.record_of(row), int(state.samples[row])
    between = (sample + int(state.samples[row + 1])) // 2
    return {
        "relabel": lambda: project.relabel([row], "V"),
        "add a beat": lambda: project.add_beat(record.name, between),
        "move it": lambda: project.move_beat(record.name, between, between + 2),
        "delete it": lambda: project.delete_beats([row + 1]),
        "mark an episode": lambda: project.mark_episode(record.name, sample, between, "noise"),
    }


for size in sys.argv[1:] or SIZES:
    path, times = fresh_project(size), {}
    start = time.perf_counter()
    with Project.open(path) as project:
        print(f"{size:<12} {'open':<16} {1000 * (time.perf_counter() - start):5.0f} ms")
        roomy = np.flatnonzero(np.diff(project.state.samples) > 0.5 * project.state.records[0].fs + 100)
        for row in np.random.default_rng(0).choice(roomy, min(7, len(roomy)), replace=False).tolist():
            for title, edit in edits(project, row).items():
                start = time.perf_counter()
                edit()
                times.setdefault(title, []).append(time.perf_counter() - start)
    for title, each in times.items():
        print(f"{size:<12} {title:<16} {1000 * np.median(each):5.0f} ms, at most {1000 * max(each):.0f}")
