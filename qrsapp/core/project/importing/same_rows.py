"""Recognising the rows of a table that a project has already.

Two people can have the same values, so equal rows count as one case only where there are far more of them
than chance would give. In a table of few distinct values, that takes whole runs of equal rows.
"""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.space.cases import FILLED

_BEYOND_CHANCE = 3  # times the expected number of chance matches
_RUNS_BEYOND_CHANCE = 100  # higher, since a longer run can always be tried
_RUNS = (4, 16, 64)  # rows
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Rows:
    """A 64-bit digest of each row's values, and of its patient and its id; 0 where it has none."""

    values: Ints
    patient: Ints
    id: Ints

    @classmethod
    def of(cls, columns: Mapping[str, Floats], patient: Texts | None, ids: Texts | None) -> "Rows":
        """A value of 0 adds nothing, so that a category which a table lacks makes no difference."""
        total = np.zeros(len(next(iter(columns.values()))), np.uint64)
        for key in (key for key in columns if not key.endswith(FILLED)):
            column = np.nan_to_num(columns[key].astype(np.float32), nan=np.inf)
            bits = column.view(np.uint32).astype(np.uint64) | np.uint64(zlib.crc32(key.encode()) << 32)
            total += _mixed(bits) * (column != 0)
        return cls(total, *(0 * total if each is None else _of_texts(each) for each in (patient, ids)))

    def joined(self, more: "Rows") -> "Rows":
        """These rows, and then the others."""
        return Rows(*(np.concatenate([mine, vars(more)[name]]) for name, mine in vars(self).items()))


def same_cases(old: Rows, starts: Ints, new: Rows) -> Ints:
    """For each new row, the old row that is the same case, or -1. The old tables begin at `starts`."""
    size = len(new.values)
    for start in starts[:-1][np.diff(starts) == size].tolist():
        if np.array_equal(old.values[start : start + size], new.values):
            return np.arange(start, start + size)
    best = np.full(size, -1)
    if not np.isin(new.values, old.values).any():
        return best
    for theirs, mine, run in _views(old, new):
        found = _paired(theirs, mine)
        if np.sum(found >= 0) > (_BEYOND_CHANCE if run == 1 else _RUNS_BEYOND_CHANCE) * _by_chance(
            theirs, mine
        ):
            paired, firsts = np.full(size, -1), np.flatnonzero(found >= 0)
            for step in range(run):
                paired[firsts + step] = found[firsts] + step
            once = np.unique(paired, return_index=True)[1]  # runs may overlap where a row was put in
            paired[~np.isin(np.arange(size), once)] = -1
            best = paired if np.sum(paired >= 0) > np.sum(best >= 0) else best
    return best


def same_people(old: Rows, new: Rows, same: Ints) -> Ints:
    """For each new row, an old row that is probably of the same person, or -1. `same` is `same_cases`.

    That is a row with the same rare values or, in a revised table, with the same id or in the same place.
    """
    found, known = same.copy(), np.flatnonzero(same >= 0)
    if len(known):
        if new.id[known].all() and np.mean(new.id[known] == old.id[same[known]]) > 0.9:
            own = np.arange(same[known].min() - len(same), same[known].max() + len(same))
            own = own[(own >= 0) & (own < len(old.id))]
            found = np.where(found >= 0, found, np.append(own, -1)[_paired(old.id[own], new.id)])
        between = np.flatnonzero((found[1:-1] < 0) & (same[:-2] >= 0) & (same[2:] == same[:-2] + 2))
        found[between + 1] = same[between] + 1
    if len(old.values) and _by_chance(old.values, new.values) < max(0.05 * len(same), 2):
        found = np.where(found >= 0, found, _paired(old.values, new.values))
    return found


def _views(old: Rows, new: Rows) -> Iterator[tuple[Ints, Ints, int]]:
    """Ways to compare the rows, the surest first, with the number of rows that each digest stands for."""
    for theirs, mine in ((old.patient, new.patient), (old.id, new.id)):
        if mine.any():
            yield old.values + theirs, new.values + mine, 1
    yield old.values, new.values, 1
    for run in (run for run in _RUNS if run < min(len(old.values), len(new.values))):
        yield _of_runs(old.values, run), _of_runs(new.values, run), run


def _paired(old: Ints, new: Ints) -> Ints:
    """The position in `old` of each of `new`, or -1. The second of equal digests pairs with the second."""
    theirs, mine = np.argsort(old, kind="stable"), np.argsort(new, kind="stable")
    first, last = (np.searchsorted(old[theirs], new[mine], side) for side in ("left", "right"))
    at = first + np.arange(len(new)) - np.searchsorted(new[mine], new[mine])
    found = np.full(len(new), -1)
    found[mine[at < last]] = theirs[at[at < last]]
    return found


def _by_chance(old: Ints, new: Ints) -> float:
    """How many pairs across two tables would be equal, at the rate at which pairs within them are."""
    counts = [np.unique(each, return_counts=True)[1].astype(float) for each in (old, new)]
    equal = sum(float(each @ (each - 1)) / 2 for each in counts)
    pairs = sum(len(each) * (len(each) - 1) / 2 for each in (old, new))
    return (equal + 0.5) / max(pairs, 1) * len(old) * len(new)


def _of_runs(digests: Ints, run: int) -> Ints:
    """A digest of each run of rows, whose length is a power of two."""
    for half in (1 << power for power in range(run.bit_length() - 1)):
        digests = _mixed(digests[:-half] + _ODD) + digests[half:]
    return digests


def _of_texts(texts: Texts) -> Ints:
    names, position = np.unique(texts, return_inverse=True)
    sums = np.array([zlib.crc32(name.encode(errors="replace")) for name in names.tolist()], np.uint64)
    digests: Ints = _mixed(sums)[position]
    return digests


def _mixed(bits: Ints) -> Ints:
    """Spread each bit over all 64, by multiplying and shifting. 0 stays 0."""
    for shift in (32, 29, 32):
        bits = (bits ^ (bits >> np.uint64(shift))) * _ODD
    return bits
