"""Running tasks side by side: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from itertools import starmap
from pathlib import Path
from typing import Any, TypeVar

from qrsapp.core.errors import InputError
from qrsapp.core.memory import share_freed_memory
from qrsapp.core.progress import Progress
from qrsapp.core.workers import WORTH_HELPERS, shared_out, start_helpers

T = TypeVar("T")
_WORTH_THREADS = 24  # pieces
_ON_CLUSTER = ContextVar("on a Dask cluster", default=False)


@contextmanager
def in_parallel(
    function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], progress: Progress, light: bool = False
) -> Iterator[Iterator[T]]:
    """Gives `function(*task, progress)` for each task, in order, as the results arrive.

    `light` tasks are cheap to send, so they may go to other processes. A cancel does not wait for them.
    """
    from threadpoolctl import threadpool_limits

    each = progress if len(tasks) == 1 else progress.quiet()
    tasks = [(*task, each) for task in tasks]
    if light and not _ON_CLUSTER.get():
        run = shared_out(function, tasks, progress)
    else:
        run = _results(function, tasks, prefer="threads")
    with threadpool_limits(1), run as results:
        yield results


def expect_files(paths: Iterable[Path]) -> None:
    """Get ready for a `light` task on each file at some paths, while those are looked through."""
    with suppress(OSError):
        files = sum(len([*path.iterdir()]) if path.is_dir() else 1 for path in paths)
        if files >= WORTH_HELPERS and not _ON_CLUSTER.get():
            start_helpers()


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
    parallel = Parallel(n_jobs=-1, return_as="generator", batch_size=1, **how)
    results = parallel(starmap(delayed(function), tasks))
    try:
        yield results
    except BaseException as error:
        results.throw(error)  # joblib drops the tasks that wait, and raises it again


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
    before = _ON_CLUSTER.set(True)
    try:
        with client, parallel_config(backend="dask"):
            yield
    finally:
        _ON_CLUSTER.reset(before)
