"""Work on other threads, so that the window never waits."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal, Slot
from shiboken6 import isValid

from qrsapp.core.memory import return_freed_memory
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.gui.common.turns import turns

T = TypeVar("T")
Work = Callable[[Progress], T]
_THREADS = {"task": 2, "edit": 1, "view": 3}
_LONG_S = 1.0  # after work as long as this, giving memory back is worth its time


@dataclass(eq=False)
class Job:
    """One piece of work, with who is to hear of its end."""

    lane: str
    text: str
    owner: QObject
    done: Callable[[Any], object] | None
    failed: Callable[[Exception], object] | None
    key: object = None
    yields: bool = False  # a later edit cancels it
    successor: Callable[[], object] | None = None  # starts the request that has replaced it
    fraction: float = 0.0
    progress: Progress = field(init=False)

    def __post_init__(self) -> None:
        self.progress = Progress(self._note)

    def cancel(self) -> None:
        """Ask the work to stop at its next check."""
        self.progress.cancel.set()

    def _note(self, fraction: float, text: str) -> None:
        self.fraction, self.text = fraction, text or self.text


class Jobs(QObject):
    """Runs work and hands each result back on the window's thread, unless its owner has gone."""

    changed = Signal()  # a job has started or ended
    ended = Signal()  # sent before the job's own callback
    failed = Signal(object)
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self.after_change: Callable[[], object] = bool  # follows each task and edit, on its thread
        self._lanes = {lane: ThreadPoolExecutor(threads, lane) for lane, threads in _THREADS.items()}
        self._finished.connect(self._arrive, Qt.ConnectionType.QueuedConnection)

    def task(
        self,
        owner: QObject,
        text: str,
        work: Work[T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[Exception], object] | None = None,
    ) -> Job:
        """Long work that the user asked for, shown with its progress and a way to cancel."""
        return self._start(Job("task", text, owner, done, failed), work)

    def edit(
        self,
        owner: QObject,
        work: Work[T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[Exception], object] | None = None,
    ) -> Job:
        """A change to the project. Edits run in the order given, and all finish before it closes."""
        self._cancel_chores()
        return self._start(Job("edit", "Saving", owner, done, failed), work)

    def chore(self, owner: QObject, text: str, work: Work[object]) -> Job:
        """An edit that can be left undone: any later one cancels it, and so does closing the project."""
        self._cancel_chores()
        return self._start(Job("edit", text, owner, None, None, yields=True), work)

    def view(
        self,
        owner: QObject,
        work: Work[T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> Job:
        """Work for a view. A newer request for the same `done` cancels the older, and waits for its end."""
        job = Job("view", "", owner, done, failed, done.func if isinstance(done, partial) else done)
        older = next((each for each in self.running if each.key == job.key), None)
        if older is None:
            return self._start(job, work)
        older.cancel()
        older.successor = partial(self._start, job, work)
        return job

    def cancel(self, *lanes: str, owner: QObject | None = None) -> None:
        """Cancel the jobs of some lanes: all of them, or one owner's."""
        for job in self.running:
            if job.lane in lanes and (owner is None or job.owner is owner):
                job.cancel()
                job.successor = None

    def drain(self) -> None:
        """Cancel tasks and views, finish the edits, and wait. No callback of theirs is made."""
        self.cancel("task", "view")
        self._cancel_chores()
        for lane, threads in _THREADS.items():
            self._lanes[lane].shutdown()
            self._lanes[lane] = ThreadPoolExecutor(threads, lane)
        self.running.clear()
        self.changed.emit()

    def _cancel_chores(self) -> None:
        for job in self.running:
            if job.yields:
                job.cancel()

    def _start(self, job: Job, work: Work[Any]) -> Job:
        self.running.append(job)
        if job.lane == "edit":
            self._submit(job, work)
        else:  # painting is many times slower while it shares the interpreter
            turns().when_painted(self, partial(self._submit, job, work))
        self.changed.emit()
        return job

    def _submit(self, job: Job, work: Work[Any]) -> None:
        if job in self.running:
            self._lanes[job.lane].submit(self._work, job, work)

    def _work(self, job: Job, work: Work[Any]) -> None:
        began = time.monotonic()
        try:
            job.progress.check()
            result = work(job.progress)
            if job.lane != "view" and not job.progress.cancel.is_set():
                self.after_change()
            self._finished.emit((job, result, None))
        except Exception as error:
            self._finished.emit((job, None, error))
        if job.lane == "task" or time.monotonic() - began > _LONG_S:
            return_freed_memory()

    @Slot(object)
    def _arrive(self, outcome: tuple[Job, Any, Exception | None]) -> None:
        turns().soon(self, partial(self._finish, *outcome))

    def _finish(self, job: Job, result: Any, error: Exception | None) -> None:
        if job not in self.running:
            return
        self.running.remove(job)
        if job.successor:
            job.successor()
        self.ended.emit()
        self.changed.emit()
        if not isValid(job.owner) or (job.lane == "view" and job.progress.cancel.is_set()):
            return
        if error is None:
            if job.done:
                job.done(result)
        elif job.failed:
            job.failed(error)
        elif not isinstance(error, CancelledError):
            self.failed.emit(error)
