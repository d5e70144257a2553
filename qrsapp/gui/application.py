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
    gc.disable()
    collector = QTimer(window, interval=500)
    collector.timeout.connect(lambda: _collect(idle=not window.jobs.running))
    collector.start()
    window.show()
    return window


def _collect(idle: bool) -> None:
    """Collect garbage on this thread alone, since Qt's objects must not die on a worker's.

    The many lasting objects of an imported library are set aside, so that no collection is long.
    """
    young, _, middle_aged = gc.get_count()
    if young > 50_000:
        gc.freeze()
    else:
        gc.collect(2 if idle and middle_aged > 60 else 1)
