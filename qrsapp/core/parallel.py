"""Running tasks side by side through joblib: on this machine's cores, or on a Dask cluster."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import starmap
from threading import Thread
from typing import Any, TypeVar

from qrsapp.core.errors import InputError
from qrsapp.core.memory import share_freed_memory
from qrsapp.core.progress import Progress

T = TypeVar("T")
_WORTH_PROCESSES = 150  # tasks; processes take a second to start, but then do not share one interpreter
_WORTH_THREADS = 24  # pieces


@contextmanager
def in_parallel(
    function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], progress: Progress, light: bool = False
) -> Iterator[Iterator[T]]:
    """Gives `function(*task, progress)` for each task, in order, as the results arrive.

    `light` tasks are brief and cheap to send, so many of them may go to other processes.
    """
    from threadpoolctl import threadpool_limits

    each = progress if len(tasks) == 1 else progress.quiet()
    prefer = "processes" if light and len(tasks) >= _WORTH_PROCESSES else "threads"
    with (
        threadpool_limits(1),
        _results(function, [(*task, each) for task in tasks], prefer=prefer) as results,
    ):
        yield results


def in_pieces(
    function: Callable[..., T], pieces: Sequence[tuple[Any, ...]]
) -> AbstractContextManager[Iterator[T]]:
    """As `in_parallel`, for the pieces of one task, which may share memory and never leave this process."""
    if len(pieces) < _WORTH_THREADS:
        return nullcontext(starmap(function, pieces))
    return _results(function, pieces, backend="threading")


@contextmanager
def _results(
    function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], **how: str
) -> Iterator[Iterator[T]]:
    from joblib import Parallel, delayed

    share_freed_memory()
    results = Parallel(
        n_jobs=-1, return_as="generator", batch_size=1, initializer=_exit_with, initargs=(os.getpid(),), **how
    )(starmap(delayed(function), tasks))
    try:
        yield results
    except BaseException as error:
        results.throw(error)  # joblib drops the tasks that wait, and raises it again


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
