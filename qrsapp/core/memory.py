"""Keeping the process's memory close to what it uses.

Large arrays can go to a temporary file. Of allocators, only glibc's needs help (mallopt(3)).
"""

import ctypes
import mmap
import os
import platform
import sys
import tempfile
from functools import cache
from io import BufferedRandom
from math import prod
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import DTypeLike

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGE_BYTES = 32 << 20
_ON_DISK = "/var/tmp"  # many Linux systems keep /tmp in memory
_MAPS: WeakValueDictionary[int, mmap.mmap] = WeakValueDictionary()  # those of `mapped`, by their ids


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if sys.platform == "linux" and platform.libc_ver()[0] == "glibc" else None


def share_freed_memory() -> None:
    """Have all threads reuse one another's freed arrays. Call it before they start.

    Otherwise small arrays go back to the system at once, and the page faults nearly double the time of a
    pass over a signal, while each thread keeps up to 64 MB of larger ones for itself.
    """
    if library := _glibc():
        library.mallopt(_M_ARENA_MAX, 1)
        library.mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        library.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE_BYTES)


def release_mapped() -> None:
    """Give the system back the pages of all `mapped` arrays. It finds them again when they are read."""
    if sys.platform == "linux":
        for reference in _MAPS.valuerefs():
            if (pages := reference()) is not None:
                pages.madvise(mmap.MADV_DONTNEED)


def return_freed_memory() -> None:
    """Give the system back what has been freed, and what is only mapped."""
    release_mapped()
    if library := _glibc():
        library.malloc_trim(0)


def large_empty(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """As `numpy.empty`. A large array cannot reuse freed memory, so that is given back first."""
    if prod(shape) * np.dtype(dtype).itemsize >= _LARGE_BYTES:
        return_freed_memory()
    return np.empty(shape, dtype)


def temporary_file() -> BufferedRandom:
    """A file that no other user can read, and that goes when it is closed or the process ends."""
    usual = os.name != "posix" or "TMPDIR" in os.environ or not os.access(_ON_DISK, os.W_OK)
    return tempfile.TemporaryFile(dir=None if usual else _ON_DISK)


def mapped(array: np.ndarray) -> np.ndarray:
    """A read-only copy in a temporary file. Only the parts in use take memory.

    Raises `OSError` if there is no room.
    """
    with temporary_file() as file:
        file.write(array.data)
        file.flush()
        pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    _MAPS[id(pages)] = pages
    return np.frombuffer(pages, array.dtype).reshape(array.shape)
