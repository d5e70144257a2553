"""Large columns that are not one array in memory. They are indexed as arrays are, and give arrays."""

import weakref
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from qrsapp.core.arrays import Column, Ints
from qrsapp.core.memory import temporary_file

_READ_BYTES = 1 << 19  # the most that one read takes, where only some of its rows may be wanted


class _Gathered:
    """A `Column` that puts together the rows asked for. `numpy.asarray` gives all of it."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, index: Any) -> Any:
        first, *rest = index if isinstance(index, tuple) else (index,)
        rows = np.arange(*first.indices(len(self))) if isinstance(first, slice) else np.asarray(first)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
        if rows.size and not -len(self) <= rows.min() <= rows.max() < len(self):
            raise IndexError(f"There are only {len(self):,} rows.")
        found = self._gather(rows.ravel()).reshape(rows.shape + self.shape[1:])
        return found[(*[slice(None)] * rows.ndim, *rest)]

    def _gather(self, rows: Ints) -> np.ndarray:
        raise NotImplementedError


class Chosen(_Gathered):
    """Some rows of a column, which are not copied until they are asked for."""

    def __init__(self, column: Column, rows: Ints) -> None:
        self._column, self._rows = column, rows
        self.shape, self.dtype = (len(rows), *column.shape[1:]), column.dtype

    def _gather(self, rows: Ints) -> np.ndarray:
        return self._column[self._rows[rows]]


@dataclass(eq=False)
class Patched(_Gathered):
    """A row is `base[slot]` or, for a negative slot, `patch[~slot]`."""

    base: Column
    patch: Column
    slots: Ints

    def __post_init__(self) -> None:
        self.shape, self.dtype = (len(self.slots), *self.base.shape[1:]), self.base.dtype

    def _gather(self, rows: Ints) -> np.ndarray:
        slots = self.slots[rows]
        found, patched = self.base[np.maximum(slots, 0)], slots < 0
        if patched.any():
            found[patched] = self.patch[~slots[patched]]
        return found


class OnDisk(_Gathered):
    """Rows in a temporary file. Unlike a `mapped` array, it takes no memory even when all of it is read.

    Fill it by slices of rows. Any thread may then read it. Raises `OSError` if there is no room.
    """

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self._row_bytes, self._lock = prod(shape[1:]) * self.dtype.itemsize, Lock()
        self._file = temporary_file()
        weakref.finalize(self, self._file.raw.close)

    def __setitem__(self, rows: slice, values: np.ndarray) -> None:
        self._file.seek(rows.start * self._row_bytes)
        self._file.write(np.ascontiguousarray(values, self.dtype).data)
        self._file.flush()

    def _gather(self, rows: Ints) -> np.ndarray:
        found, rows = np.empty((len(rows), *self.shape[1:]), self.dtype), rows % len(self)
        order = np.argsort(rows, kind="stable")
        rising = rows[order]
        firsts = np.flatnonzero(np.diff(rising // (_READ_BYTES // self._row_bytes), prepend=-1))
        for start, stop in pairwise([*firsts.tolist(), len(rows)]):
            first, last = int(rising[start]), int(rising[stop - 1])
            read = np.empty((last + 1 - first, *self.shape[1:]), self.dtype)
            with self._lock:
                self._file.seek(first * self._row_bytes)
                self._file.readinto(read.data)
            found[order[start:stop]] = read[rising[start:stop] - first]
        return found
