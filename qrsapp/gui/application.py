"""Starting the window."""

import gc
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from qrsapp.core.about import VERSION
from qrsapp.gui import theme
from qrsapp.gui.window import Window


def run(paths: list[Path], demonstration: bool = False) -> int:
    application = QApplication(["qrsapp"])
    window = start(application)
    QTimer.singleShot(
        0, window, window.files.demonstrate if demonstration else lambda: window.files.open(paths)
    )
    return application.exec()


def start(application: QApplication) -> Window:
    """Show the window, with everything set that a program with worker threads needs."""
    application.setOrganizationName("qrsapp")
    application.setApplicationName("qrsapp")
    application.setApplicationVersion(VERSION)
    application.setDesktopFileName("qrsapp")
    application.setWindowIcon(theme.application_icon())
    if application.font().pointSizeF() < 9.5 or sys.platform == "linux":
        application.setFont(theme.font(12))
    sys.setswitchinterval(0.0005)  # the window gives up the interpreter at every call to Qt
    window = Window()

    def report(_kind: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
        window.close() if isinstance(error, KeyboardInterrupt) else window.report(error)

    sys.excepthook = report
    _Collector(window)
    window.show()
    return window


class _Collector(QTimer):
    """Collects garbage on the window's thread alone, since Qt's objects must not die on a worker's.

    A full collection takes a noticeable moment, so it waits until some long work is over.
    """

    def __init__(self, window: Window) -> None:
        super().__init__(window, interval=300)
        self._window, self._jobs, self._due = window, window.jobs, True
        gc.disable()
        gc.freeze()
        self._jobs.changed.connect(self._note)
        self.timeout.connect(self._collect)
        self.start()

    def _note(self) -> None:
        self._due |= any(job.lane == "task" for job in self._jobs.running)

    def _collect(self) -> None:
        full = self._due and not self._jobs.running
        gc.collect(2 if full else 1)
        self._due &= not full
        if full and self._window.workspace is None:
            gc.freeze()  # what is left is libraries, which need never be looked through again
