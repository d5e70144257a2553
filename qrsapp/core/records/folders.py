"""Looking up a recording's companion files without listing its folder again for each recording."""

import os
import time
from bisect import bisect_left
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from qrsapp.core.records.refusals import reading

# A folder's time of change is as coarse as two seconds on FAT, so a newer listing may miss a file.
_SETTLED_NS = 2_500_000_000
_SMALL = 200  # names that are quicker to list than to reason about


def names_starting(folder: Path, start: str) -> list[str]:
    """The names in a folder that begin with `start`, in any letter case. Exact matches come last."""
    with reading(folder):
        changed = folder.stat().st_mtime_ns
        settled = abs(time.time_ns() - changed) > _SETTLED_NS
        names = _listing(folder, changed, settled)
        if not settled and len(names) < _SMALL:
            names = _listing.__wrapped__(folder, changed, settled)
    key = start.casefold()
    rows = range(bisect_left(names, (key, "")), len(names))
    found = [names[row][1] for row in takewhile(lambda row: names[row][0].startswith(key), rows)]
    return sorted(found, key=lambda name: name.startswith(start))


def in_any_case(path: Path) -> Path:
    """The file of this name, or else one whose name differs only in letter case."""
    if path.exists() or not path.parent.is_dir():
        return path
    names = names_starting(path.parent, path.name)
    return next((path.with_name(name) for name in names if name.casefold() == path.name.casefold()), path)


@lru_cache(maxsize=16)
def _listing(folder: Path, changed: int, settled: bool) -> list[tuple[str, str]]:
    """A folder's names, sorted without regard to case. The last two arguments only key the cache."""
    return sorted((name.casefold(), name) for name in os.listdir(folder))  # noqa: PTH208
