"""S9: the window shown and a project opened. S10: the longest stall, and cancelling. S11 in the window.

It needs a display. To run one size alone, name it: "10 s", mitdb, "24 h", million.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

from driver import Driver
from large import WORK, records

from qrsapp import Plan, Project
from qrsapp.gui.common.actions import Act

SHOWN = """
import os, sys
from qrsapp.gui.shell.start import StartPage
StartPage.paintEvent = lambda *_: os._exit(0)
from qrsapp.cli import main
main()
"""


def peak_mb():
    """The most memory held since the last call. Linux only."""
    peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]
    Path("/proc/self/clear_refs").write_text("5")
    return int(peak) // 1024


def window_shown():
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", SHOWN], check=True)
        times.append(time.perf_counter() - start)
    print(f"S9 from the command to the first painting of the window: {min(times):.2f} s")


def features(driver, size):
    window = driver.window

    def show(title, outcome):
        print(
            f"{size:<8} {title:<34} {outcome[0]:6.2f} s, longest stall {1000 * outcome[1]:4.0f} ms, "
            f"peak {peak_mb():,} MB",
            flush=True,
        )

    def task(title, work):
        show(title, driver.wait(lambda: window.jobs.task(window, title, work)))

    def cancel(title, work):
        times = []

        def note(_=None):
            times.append(time.perf_counter())

        window.jobs.task(window, title, work, note, note)
        time.sleep(0.7)
        driver.wait(lambda: (note(), window.jobs.cancel("task")))
        print(f"{size:<8} {'cancel ' + title:<34} {max(times) - min(times):6.2f} s")

    path = WORK / "window.qrsproj"
    path.unlink(missing_ok=True)
    Project.create(path).close()
    driver.open(path)
    folder = records(size)
    cancel("import", lambda progress: window.workspace.project.import_paths([folder], progress=progress))
    show("import, and lay out", driver.wait(lambda: window.files.open([folder], add=True)))
    driver.act(Act.CLOSE)
    start = time.perf_counter()
    window.jobs.ended.connect(lambda: opened.append(time.perf_counter() - start))
    opened = []
    show("open, and lay out", driver.open(path))
    print(f"{size:<8} {'S9 of which, until the ECG shows':<34} {opened[1]:6.2f} s")
    project = window.workspace.project
    for method in ("coverage", "boundary"):
        cancel(
            method, lambda progress, m=method: project.recruit(f"{m} 2", 2_000, method=m, progress=progress)
        )
        task(
            f"recruit 200, {method}",
            lambda progress, m=method: project.recruit(m, method=m, progress=progress),
        )
    task("train", lambda progress: project.train("boundary", progress=progress))
    for act in (
        Act.NEXT_BEAT,
        Act.UNDO,
        Act.LATER,
        Act.OUTSIDE,
        Act.SELECT_NONE,
        Act.PAGE_GALLERY,
    ):
        show(act.title, driver.act(act))
    for mode in ("families", "superimposed"):
        show(mode, driver.wait(window.project_view.open(Act.PAGE_GALLERY).mode.buttons[mode].click))
    for act in (
        Act.ALIKE,
        Act.CONTRADICTED,
        Act.REVIEW,
        Act.PAGE_SETS,
        Act.PAGE_RESULTS,
        Act.PAGE_EDITOR,
        Act.PAGE_STUDIES,
    ):
        show(act.title, driver.act(act))
    cancel("study", lambda progress: project.study(Plan(seeds=9), progress=progress))
    task("study, 1 seed", lambda progress: project.study(Plan(seeds=1), progress=progress))
    task(
        "export a set",
        lambda progress: project.export(WORK / "set.npz", progress, set="boundary", overwrite=True),
    )
    driver.act(Act.CLOSE)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        driver = Driver()
        features(driver, sys.argv[1])
        driver.window.close()
    else:
        window_shown()
        for size in ("10 s", "mitdb", "24 h", "million"):
            subprocess.run([sys.executable, __file__, size], check=True)
