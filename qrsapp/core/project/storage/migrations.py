"""Bringing a project of an earlier format up to date, through an ordered list of migrations.

A new parameter or refitted weights need none of this: their stamp changes, and they are measured again.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.storage import format_2
from qrsapp.core.project.storage.store import FORMAT_VERSION, DamagedError, Store, connect, replacing

# By the format that each starts from. Format 1 differs from 2 only in lacking one measured parameter.
_MIGRATIONS: dict[int, Callable[[Store, Progress], None]] = {1: lambda *_: None, 2: format_2.upgrade}


@contextmanager
def upgrading(store: Store, keep_copy: bool, progress: Progress) -> Iterator[None]:
    """Migrate the file, inside a transaction. If the block ends well, a copy of the old file stays.

    The block must pass the first state that it loads to `settle`.
    """
    version = store.pragma("user_version")
    if version < min(_MIGRATIONS):
        raise DamagedError(store.path)
    with ExitStack() as stack:
        if version < FORMAT_VERSION and keep_copy:
            store.db.execute(f"PRAGMA user_version = {version}")  # fails now if the file cannot be written
            draft = stack.enter_context(replacing(_copy_name(store.path, version)))
            with closing(connect(store.path)) as old, closing(connect(draft)) as copy:
                old.backup(copy)
            with suppress(OSError):  # some drives have no permissions
                shutil.copymode(store.path, draft)
        for step in range(version, FORMAT_VERSION):
            _MIGRATIONS[step](store, progress.part(0, 0.1))
        yield


def settle(store: Store, state: State) -> None:
    """Mark the sets, models and studies that were up to date in the old file as up to date in the new."""
    for (kind, name), made in state.made.items():
        if made.basis == format_2.CURRENT:
            settings = store.shelf(kind)[name].settings
            basis = state.basis(state.splits[made.split], made.reads_labels)
            store.put(kind, name, settings | {"basis": basis})


def _copy_name(path: Path, version: int) -> Path:
    stems = (f"{path.stem} (format {version}{f', {n}' if n > 1 else ''})" for n in count(1))
    return next(copy for stem in stems if not (copy := path.with_stem(stem)).exists())
