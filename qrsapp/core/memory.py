"""Keeping the process's memory close to what it uses. Only glibc's allocator needs the help (mallopt(3))."""

import ctypes
import platform
import sys
from functools import cache
from math import prod

import numpy as np
from numpy.typing import DTypeLike

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGE_BYTES = 32 << 20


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


def return_freed_memory() -> None:
    """Give the system back what has been freed."""
    if library := _glibc():
        library.malloc_trim(0)


def large_empty(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """As `numpy.empty`. A large array cannot reuse freed memory, so that is given back first."""
    if prod(shape) * np.dtype(dtype).itemsize >= _LARGE_BYTES:
        return_freed_memory()
    return np.empty(shape, dtype)
