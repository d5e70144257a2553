"""Running tasks side by side through joblib: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress

T = TypeVar("T")


@contextmanager
def in_parallel(
    function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], progress: Progress
) -> Iterator[Iterator[T]]:
    """Gives `function(*task, progress)` for each task, in order, as the results arrive."""
    from joblib import Parallel, delayed
    from threadpoolctl import threadpool_limits

    each = progress if len(tasks) == 1 else progress.quiet()
    with threadpool_limits(1):
        run = Parallel(n_jobs=-1, prefer="threads", return_as="generator", batch_size=1)
        results = run(delayed(function)(*task, each) for task in tasks)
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
    with client, parallel_config(backend="dask"):
        yield
