"""Looking up a recording's companion files without listing its folder again for each recording."""

import os
import time
from bisect import bisect_left
from itertools import takewhile
from pathlib import Path

from qrsapp.core.records.refusals import reading

_LARGE = 300  # names; a smaller folder is listed afresh each time
# A large folder's listing is reused for this long a name, so listing takes a fixed, small share of the time.
# The folder's time of change would not do: a project file in it changes that with every record saved.
_REUSE_S = 0.001
_listings: dict[Path, tuple[float, list[tuple[str, str]]]] = {}


def names_starting(folder: Path, start: str) -> list[str]:
    """The names in a folder that begin with `start`, in any letter case. Exact matches come last."""
    names, key = _listing(folder), start.casefold()
    rows = range(bisect_left(names, (key, "")), len(names))
    found = [names[row][1] for row in takewhile(lambda row: names[row][0].startswith(key), rows)]
    return sorted(found, key=lambda name: name.startswith(start))


def in_any_case(path: Path) -> Path:
    """The file of this name, or else one whose name differs only in letter case."""
    if path.exists() or not path.parent.is_dir():
        return path
    names = names_starting(path.parent, path.name)
    return next((path.with_name(name) for name in names if name.casefold() == path.name.casefold()), path)


def _listing(folder: Path) -> list[tuple[str, str]]:
    """A folder's names, each after its lower-case form, sorted."""
    expires, names = _listings.get(folder, (0.0, []))
    if (now := time.monotonic()) >= expires:
        with reading(folder):
            names = sorted((name.casefold(), name) for name in os.listdir(folder))  # noqa: PTH208
        if len(names) >= _LARGE:
            for other, (until, _) in list(_listings.items()):
                if until < now:
                    _listings.pop(other, None)
            _listings[folder] = now + _REUSE_S * len(names), names
    return names
