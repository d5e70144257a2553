"""The window on inputs of every size: each feature's time, its longest stall, and the peak memory.

It needs a display, and Linux for the memory. To run some sizes alone, name them: "10 s", mitdb,
"5000 strips", "24 h", week, million. The three largest are not imported again if command_speed.py has left
their projects.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from driver import Driver
from large import SIZES, WORK, fresh_project, project_path, records
from PySide6.QtCore import QEventLoop

from qrsapp import Plan, Project
from qrsapp.gui.common.actions import Act
from qrsapp.gui.common.turns import turns
from qrsapp.gui.shell.pages import Workplace
from qrsapp.gui.viewer.strip import Strip

SHOWN = """
import os, sys
from qrsapp.gui.shell.start import StartPage
StartPage.paintEvent = lambda *_: os._exit(0)
from qrsapp.cli import main
main()
"""
PAUSES_S = (0.5, 0.5, 0.8, 1.0, 1.2, 1.6, 2.0, 2.5, 3.0)
QUIET_S = 2.0  # longer than the pause after which a long record's suggestions are saved
LARGEST = ("5000 strips", "week", "million")
REVIEW = (
    Act.PAGE_ECG,
    Act.NEXT_FINDING,
    Act.NEXT_BEAT,
    Act.LATER,
    Act.UNDO,
    Act.PAGE_DISCLOSURE,
    Act.PAGE_GALLERY,
)
LEARN = (Act.PAGE_SPACE, Act.OUTSIDE, Act.SELECT_NONE, Act.PAGE_SETS, Act.PAGE_RESULTS, Act.PAGE_EDITOR)


def peak_mb():
    """The most memory held since the last call."""
    peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]
    Path("/proc/self/clear_refs").write_text("5")
    return int(peak) // 1024


def window_shown():
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", SHOWN], check=True)
        times.append(time.perf_counter() - start)
    print(f"From the command to the first painting of the window: {min(times):.2f} s")


class Run:
    """One size of input in the window."""

    def __init__(self, size):
        self.size, self.driver = size, Driver()
        self.window = self.driver.window

    def show(self, title, action, quiet=0.4):
        began = time.process_time()
        seconds, stall = self.driver.wait(action, quiet)
        used = time.process_time() - began
        figures = f"{seconds:6.2f} s, processor {used:5.2f} s, longest stall {1000 * stall:4.0f} ms"
        figures += f", peak {peak_mb():,} MB"
        print(f"{self.size:<12} {title:<44} {figures}", flush=True)

    def acts(self, *acts):
        for act in acts:
            self.show(act.title, self.window.acts[act].trigger)

    def task(self, title, work):
        self.show(title, lambda: self.window.jobs.task(self.window, title, work))

    def cancel(self, title, work):
        times = []

        def note(_=None):
            times.append(time.perf_counter())

        self.window.jobs.task(self.window, title, work, note, note)
        self.driver.idle(0.7)
        if times:  # it has ended already
            return
        self.driver.wait(lambda: (note(), self.window.jobs.cancel("task")))
        print(f"{self.size:<12} {'Cancel: ' + title:<44} {max(times) - min(times):6.2f} s")

    def open(self):
        window, path, folder = self.window, WORK / "window.qrsproj", records(self.size)
        path.unlink(missing_ok=True)
        Project.create(path).close()
        self.driver.open(path)
        self.cancel(
            "import", lambda progress: window.workspace.project.import_paths([folder], progress=progress)
        )
        if self.size not in LARGEST:
            self.show("Import, and lay out", lambda: window.files.open([folder], add=True))
        self.driver.act(Act.CLOSE)
        if self.size in LARGEST:
            shutil.copyfile(project_path(self.size), path)
            os.sync()  # or saving the window's settings would wait for this copy to reach the disk
            self.driver.wait()
        start, ended = time.perf_counter(), []
        paint = Strip.paintEvent
        Strip.paintEvent = lambda strip, event: (paint(strip, event), note())[0]

        def note():
            if window.workspace.recording:
                ended.append(time.perf_counter() - start)

        self.show("Open, and lay out", lambda: window.files.open([path]))
        print(f"{self.size:<12} {'  of which, until the ECG shows':<44} {ended[0]:6.2f} s")

    def review(self):
        view = self.window.project_view
        self.acts(*REVIEW)
        for mode in ("families", "superimposed"):
            self.show(f"Gallery: {mode}", view.open(Act.PAGE_GALLERY).mode.buttons[mode].click)
        self.show("Relabel a beat", view.classes.labels["V"].trigger)
        self.acts(Act.ALIKE, Act.CONTRADICTED, Act.PAGE_REVIEWERS, Act.REVIEW)
        self.answers(view.desk())
        self.show("Stop the questions", view.desk().stop)
        self.task("Draw an audit", lambda progress: self.window.workspace.project.audit(progress=progress))

    def answer(self, desk):
        """Press N. Gives the elapsed and processor seconds until the next question is painted, all saved."""
        start, before = (time.perf_counter(), time.process_time()), desk.moment
        self.window.project_view.classes.labels["N"].trigger()
        while desk.moment is before or turns().behind:
            self.driver.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        self.driver.application.processEvents()  # the views have caught up, and now they paint
        return time.perf_counter() - start[0], time.process_time() - start[1]

    def answers(self, desk):
        """Answers after pauses of many lengths, so that some meet the work that the one before has left."""
        for subject in ("an episode", "a beat"):
            times = []
            for pause in PAUSES_S:
                if not desk.active or (subject == "an episode" and not desk.moment.question.episode):
                    break
                if subject == "a beat" and desk.moment.question.episode:
                    self.window.acts[Act.NEXT_BEAT].trigger()
                self.driver.idle(pause)
                times.append(self.answer(desk))
            if times:
                (usual, used), worst = 1000 * np.median(times, axis=0), 1000 * max(times)[0]
                figures = f"{usual:5.0f} ms, processor {used:.0f} ms; at worst {worst:.0f} ms of {len(times)}"
                print(f"{self.size:<12} {f'Answer for {subject}, to the next question':<44} {figures}")
        self.driver.wait(quiet=QUIET_S)
        if desk.active:
            if desk.moment.question.episode:
                self.driver.act(Act.NEXT_BEAT)
            self.show(
                "Answer for a beat, until idle", self.window.project_view.classes.labels["N"].trigger, QUIET_S
            )

    def learn(self):
        project = self.window.workspace.project
        self.driver.wait(lambda: self.window.project_view.enter(Workplace.LEARN))
        for method in ("coverage", "boundary"):
            self.cancel(method, lambda p, m=method: project.recruit(f"{m} 2", 2_000, method=m, progress=p))
            self.task(f"Recruit 200, {method}", lambda p, m=method: project.recruit(m, method=m, progress=p))
        folds = None if self.size == "million" else False  # the default, where memory is tightest
        self.task("Train", lambda p: project.train("boundary", cross_validate=folds, progress=p))
        self.task("Apply the model", lambda p: project.apply_model("boundary", None, p))
        self.acts(*LEARN, Act.PAGE_STUDIES)
        self.cancel("study", lambda progress: project.study(Plan(seeds=9), progress=progress))
        plan = Plan(("random", "coverage"), (200,), reference=False, folds=2)
        self.task("Study of four runs", lambda progress: project.study(plan, progress=progress))
        self.task(
            "Export a set", lambda p: project.export(WORK / "set.npz", p, set="boundary", overwrite=True)
        )


if __name__ == "__main__":
    if len(sys.argv) == 2:
        if sys.argv[1] in LARGEST and not project_path(sys.argv[1]).exists():
            fresh_project(sys.argv[1])
        run = Run(sys.argv[1])
        run.open()
        run.review()
        run.learn()
        run.window.close()
    else:
        window_shown()
        for size in sys.argv[1:] or SIZES:
            subprocess.run([sys.executable, __file__, size], check=True)
