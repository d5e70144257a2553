"""Starting the window."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from threadpoolctl import threadpool_limits

from qrsapp.core.about import VERSION
from qrsapp.core.memory import release_mapped, share_freed_memory
from qrsapp.gui.common import theme
from qrsapp.gui.shell.window import Window


def run(paths: list[Path], demonstration: bool = False) -> int:
    """Open the window on some files or on the demonstration, and return the exit status."""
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
    sys.setswitchinterval(0.00005)  # the window gives up the interpreter at every call to Qt
    threadpool_limits(1)  # linear algebra that takes every core starves the window
    share_freed_memory()
    window = Window()
    sys.excepthook = exception_hook(window)
    _Collector(window)
    window.show()
    return window


def exception_hook(
    window: Window,
) -> Callable[[type[BaseException], BaseException, TracebackType | None], None]:
    """What takes an error that no handler caught: the window shows it and carries on."""

    def report(_kind: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
        window.close() if isinstance(error, KeyboardInterrupt) else window.report(error)

    return report


class _Collector(QTimer):
    """Collects garbage on the window's thread alone, since Qt's objects must not die on a worker's.

    To keep collections short, old objects are looked through only once a project has been closed, and those
    that are there without a project never are.
    """

    def __init__(self, window: Window) -> None:
        super().__init__(window, interval=200)
        self._window, self._project = window, 0
        gc.disable()
        gc.freeze()
        self.timeout.connect(self._collect)
        self.start()

    def _collect(self) -> None:
        project = id(self._window.workspace) if self._window.workspace else 0
        if self._window.jobs.running and (project or self._project):
            gc.collect(0)
            release_mapped()  # or a pass over all beats would end with all of them in memory
            return
        gc.collect(1 if self._project in (0, project) else 2)
        if not (project or self._window.jobs.running):
            gc.freeze()
        self._project = project
