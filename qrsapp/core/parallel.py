"""Running tasks side by side through joblib: on this machine's cores, or on a Dask cluster."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import starmap
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread, current_thread, main_thread
from typing import Any, TypeVar

from qrsapp.core.errors import InputError
from qrsapp.core.memory import share_freed_memory
from qrsapp.core.progress import CancelledError, Progress

T = TypeVar("T")
_WORTH_PROCESSES = 150  # tasks; processes take a second to start, but then do not share one interpreter
_WORTH_THREADS = 24  # pieces
_POLL_S = 0.05
_PROCESSES = Lock()  # joblib has one set of them, and ending a run early ends them all


@contextmanager
def in_parallel(
    function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], progress: Progress, light: bool = False
) -> Iterator[Iterator[T]]:
    """Gives `function(*task, progress)` for each task, in order, as the results arrive.

    `light` tasks are brief and cheap to send, so many of them may go to other processes. Cancelled work on a
    thread does not wait for them, nor for those processes to start.
    """
    from threadpoolctl import threadpool_limits

    each = progress if len(tasks) == 1 else progress.quiet()
    prefer = "processes" if light and len(tasks) >= _WORTH_PROCESSES else "threads"
    run = _results(function, [(*task, each) for task in tasks], prefer=prefer)
    if light and current_thread() is not main_thread():  # that one is interrupted by Ctrl+C
        run = _unawaited(run, prefer, progress)
    with threadpool_limits(1), run as results:
        yield results


def in_pieces(
    function: Callable[..., T], pieces: Sequence[tuple[Any, ...]]
) -> AbstractContextManager[Iterator[T]]:
    """As `in_parallel`, for the pieces of one task, which may share memory and never leave this process."""
    if len(pieces) < _WORTH_THREADS:
        return nullcontext(starmap(function, pieces))
    return _results(function, pieces, backend="threading")


def _results(
    function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], **how: str
) -> AbstractContextManager[Iterator[T]]:
    """Where the tasks run is settled by this thread's settings. Any thread may then start them."""
    from joblib import Parallel, delayed

    share_freed_memory()
    parallel = Parallel(
        n_jobs=-1, return_as="generator", batch_size=1, initializer=_exit_with, initargs=(os.getpid(),), **how
    )

    @contextmanager
    def run() -> Iterator[Iterator[T]]:
        results = parallel(starmap(delayed(function), tasks))
        try:
            yield results
        except BaseException as error:
            results.throw(error)  # joblib drops the tasks that wait, and raises it again

    return run()


@contextmanager
def _unawaited(
    run: AbstractContextManager[Iterator[T]], workers: str, progress: Progress
) -> Iterator[Iterator[T]]:
    """A run whose results another thread waits for, so that this one can leave at any time."""
    arrived: SimpleQueue[tuple[T] | BaseException | None] = SimpleQueue()  # None is the end
    left = Event()

    def fetch() -> None:
        try:
            with _PROCESSES if workers == "processes" else nullcontext(), run as results:
                for result in results:
                    if left.is_set():
                        raise CancelledError
                    arrived.put((result,))
            arrived.put(None)
        except BaseException as error:
            arrived.put(error)

    def take() -> Iterator[T]:
        while True:
            try:
                found = arrived.get(timeout=_POLL_S)
            except Empty:
                progress.check()
                continue
            if found is None:
                return
            if isinstance(found, BaseException):
                raise found
            yield found[0]

    Thread(target=fetch, daemon=True).start()
    try:
        yield take()
    finally:
        left.set()


def wait_for_processes() -> None:
    """Let a cancelled run end. Call it before the program does, or joblib complains."""
    with _PROCESSES:
        pass


def _exit_with(parent: int) -> None:
    """Make a worker process end when the program that started it does, even if that is killed."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            program = psutil.Process(parent)
            while program.is_running() and program.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


@contextmanager
def dask_cluster(address: str | None) -> Iterator[None]:
    """Send the parallel work done inside to the Dask scheduler at `address`, if one is given."""
    if address is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client

        client = Client(address, timeout=5)
    except ImportError:
        raise InputError("Dask is not installed. Install qrsapp with its “dask” extra.") from None
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}.") from None
    with client, parallel_config(backend="dask"):
        yield
