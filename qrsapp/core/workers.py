"""Sharing many tasks between this process and helper processes, one for each further core.

Threads that make many small NumPy calls spend much of their time waiting for the interpreter, and a process
takes a second to start. So this process sets to work at once, and the helpers join in when they are ready.
"""

import atexit
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from threading import Lock, Thread
from typing import Any, TypeVar

from qrsapp.core.memory import share_freed_memory
from qrsapp.core.progress import Progress

T = TypeVar("T")
WORTH_HELPERS = 24  # tasks. Fewer are shared between threads
_AHEAD = 3  # the most tasks that a helper holds, so that it never waits for this process to send one
_IDLE_S = 60  # after which a helper ends
_POLL_S = 0.05
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_PRELOADED = ("wfdb", "qrsapp.core.ecg.features.measure")


class _Helpers:
    """Processes that start with their first task. One run has them at a time, since a cancel kills them."""

    def __init__(self) -> None:
        self.ready = False
        self._lock, self._stopped = Lock(), False
        self._pool: Any = None

    def run(self, function: Callable[..., T], *task: Any) -> T:
        from joblib import cpu_count
        from joblib.externals.loky import ProcessPoolExecutor

        with self._lock:
            if self._stopped:
                raise RuntimeError("The helpers have been stopped.")
            count = max(cpu_count() - 1, 1)
            self._pool = self._pool or ProcessPoolExecutor(
                count, timeout=_IDLE_S, initializer=partial(_begin, os.getpid()), env=_ONE_THREAD
            )
            result: Future[T] = self._pool.submit(function, *task)
        return result.result()

    def wake(self) -> bool:
        """Wait until one can take a task. False if they were stopped first, or could not start."""
        self.ready = False
        with suppress(RuntimeError, OSError):
            self.ready = self.run(bool, 1)
        return self.ready

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._pool:
                # Its own `kill_workers` fails if a task is yet to be queued, and nothing public lists them.
                for process in list(self._pool._processes.values()):
                    process.terminate()
                self._pool.shutdown(wait=False)


_SPARE: deque[_Helpers] = deque()


@atexit.register
def _let_go() -> None:
    """loky prints an error if a pool outlives its modules."""
    while _SPARE:
        _SPARE.pop().stop()


def _take_helpers() -> _Helpers:
    try:
        return _SPARE.pop()
    except IndexError:
        return _Helpers()


def start_helpers() -> None:
    """Have the helpers get ready for tasks that will soon come. It does not wait."""
    helpers = _take_helpers()
    _SPARE.append(helpers)
    Thread(target=helpers.wake, daemon=True).start()


@contextmanager
def shared_out(
    function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], progress: Progress
) -> Iterator[Iterator[T]]:
    """Gives `function(*task)` for each task, in order. Leaving early does not wait for those under way."""
    from joblib import cpu_count

    results: deque[Future[T]] = deque(Future() for _ in tasks)
    waiting, helpers, cores = deque(zip(results, tasks, strict=True)), _take_helpers(), cpu_count()
    processes = cores - 1 if len(tasks) >= WORTH_HELPERS else 0

    def work(run: Callable[..., T], leave: int = 0) -> None:
        with suppress(IndexError):  # another thread took the last
            while len(waiting) > leave:
                result, task = waiting.popleft()
                try:
                    result.set_result(run(*task))
                except BaseException as error:
                    result.set_exception(error)

    def send(leave: int) -> None:
        if helpers.wake():
            work(partial(helpers.run, function), leave)

    def arriving() -> Iterator[T]:
        while results:
            while not wait([results[0]], _POLL_S).done:
                progress.check()
            yield results.popleft().result()

    share_freed_memory()
    try:
        for number in range(processes * _AHEAD):  # none of the last tasks is queued while a core is idle
            Thread(target=send, args=(number // processes * cores,), daemon=True).start()
        for _ in range(cores - processes):
            Thread(target=work, args=(function,), daemon=True).start()
        yield arriving()
    finally:
        waiting.clear()
        if helpers.ready and not results:
            _SPARE.append(helpers)
        else:
            helpers.stop()


def _begin(parent: int) -> None:
    """Set up a helper. It ends when the program that started it does, even if that is killed."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            program = psutil.Process(parent)
            while program.is_running() and program.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the program, which then stops its helpers
    Thread(target=watch, daemon=True).start()
    share_freed_memory()
    for name in _PRELOADED:
        import_module(name)
