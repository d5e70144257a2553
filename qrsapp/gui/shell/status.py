"""The corner of the status bar that shows running work, and cancels it."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from qrsapp.gui.common.jobs import Jobs
from qrsapp.gui.common.widgets import button, label, row


class JobStatus(QWidget):
    """Work that ends within a moment is not shown."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._text = label(role="muted")
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(160)
        self.cancel_button = button("Cancel", lambda: jobs.cancel("task"))
        self.cancel_button.setStyleSheet("padding: 1px 8px")
        self.setLayout(row(self._text, self._bar, self.cancel_button))
        self.setFixedHeight(20)
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._show)
        jobs.changed.connect(self._watch)
        self._show()

    def _watch(self) -> None:
        if not self._jobs.running:
            self._timer.stop()
            self._show()
        elif not self._timer.isActive():
            self._timer.start()

    def _show(self) -> None:
        shown = [job for lane in ("task", "edit") for job in self._jobs.running if job.lane == lane]
        self._bar.setVisible(bool(shown))
        self.cancel_button.setVisible(bool(shown) and shown[0].lane == "task")
        more = f" (and {len(shown) - 1} more)" if len(shown) > 1 else ""
        self._text.setText(f"{shown[0].text}…{more}" if shown else "")
        self._bar.setValue(int(1000 * shown[0].fraction) if shown else 0)
