"""Runs the real window for a benchmark or a screenshot, with settings of its own."""

import os
import tempfile
import time

_HOME = tempfile.TemporaryDirectory()
os.environ |= {"XDG_CONFIG_HOME": _HOME.name, "XDG_DATA_HOME": _HOME.name, "PYSIDE6_OPTION_LAZY": "0"}

from PySide6.QtCore import QEventLoop, Qt, QTimer  # noqa: E402
from PySide6.QtWidgets import QApplication  # noqa: E402

from qrsapp.gui.shell.application import start  # noqa: E402


class Driver:
    def __init__(self, width=1366, height=738):
        self.application = QApplication(["qrsapp"])
        self.window = start(self.application)
        self.window.showNormal()
        self.window.setGeometry(0, 0, width, height)
        self.window.jobs.failed.connect(lambda error: print("failed:", repr(error)))
        self.wait()

    def wait(self, action=None, quiet=0.4):
        """Do something and wait for all the work it starts. Gives the seconds taken and the longest stall.

        The work has ended when none has run for `quiet` seconds.
        """
        loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        began = last = busy = time.perf_counter()
        stall = 0.0

        def tick():
            nonlocal last, busy, stall
            now = time.perf_counter()
            stall = max(stall, now - last)
            busy = now if self.window.jobs.running or now - last > 0.01 else busy
            last = now
            if now - busy > quiet:
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        if action:
            QTimer.singleShot(0, action)
        loop.exec()
        timer.stop()
        return busy - began, stall

    def idle(self, seconds):
        """Let the window run for a time, whatever it is doing."""
        loop = QEventLoop()
        QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec()

    def act(self, act):
        return self.wait(self.window.acts[act].trigger)

    def open(self, path):
        return self.wait(lambda: self.window.files.open([path]))
