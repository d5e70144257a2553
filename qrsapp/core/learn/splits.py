"""Test splits and folds: which cases may be learned from, and which are kept to test on."""

from enum import IntEnum

import numpy as np

from qrsapp.core.arrays import Ints, Mask


class Role(IntEnum):
    """What a case is used for. A split gives the first four; the others mark further results of a model."""

    UNUSED = 0
    POOL = 1
    KNOWN = 2  # a test case of a patient who is in the pool
    NEW = 3  # a test case of a patient who is not
    CROSS = 4  # called by a model that was made in the same way without the case's fold
    OTHER = 5  # of a record outside the split, such as one of another database


TEST_GROUPS = {"known": Role.KNOWN, "new": Role.NEW}
GROUP_TITLES = {"known": "Known patients", "new": "New patients"}
RESULT_GROUPS = TEST_GROUPS | {"cross": Role.CROSS, "other": Role.OTHER}
RESULT_TITLES = GROUP_TITLES | {"cross": "Cross-validated", "other": "Other records"}
FOLDS = 4
_NEW_SHARE, _KNOWN_SHARE = 0.25, 0.2
_FAIR_SHARES = 0.05, 0.5
_DRAWS = 200


def draw_roles(keys: Ints, pool: Mask, new: Mask, patient: Ints, testable: Mask, seed: int) -> Ints:
    """Each case's `Role`: the `new` cases are for testing, and so is a fifth of the `testable` `pool`."""
    roles = np.select([new, pool], [Role.NEW, Role.POOL], Role.UNUSED).astype(np.uint8)
    if new.any():
        testable = testable & (np.bincount(patient, pool)[patient] > 1)  # one case cannot be on both sides
    rest = np.flatnonzero((roles == Role.POOL) & testable)
    if count := round(_KNOWN_SHARE * len(rest)):
        roles[rest[np.argpartition(_lots(keys[rest], seed), count)[:count]]] = Role.KNOWN
    return roles


def draw_folds(patient: Ints, truth: Ints, count: int, seed: int) -> Ints:
    """Each case's fold, up to `count` of them. A patient is in one fold, and each class is spread over all.

    Patients are dealt out in turn, in order of the class of which they hold the largest share.
    """
    patients, position = np.unique(patient, return_inverse=True)
    share = 1 / np.bincount(truth)[truth]
    pairs, pair = np.unique(position * (int(truth.max()) + 1) + truth, return_inverse=True)
    owner, code = np.divmod(pairs, int(truth.max()) + 1)
    shares = np.bincount(pair, share) * np.random.default_rng(seed).uniform(0.5, 1, len(pairs))
    by_share = np.argsort(-shares, kind="stable")
    largest = by_share[np.unique(owner[by_share], return_index=True)[1]]  # each patient's
    folds = np.empty(len(patients), np.intp)
    folds[np.lexsort((-shares[largest], code[largest]))] = np.arange(len(patients)) % count
    return folds[position]


def _lots(keys: Ints, seed: int) -> Ints:
    """A random number that stays with each case, so that adding or deleting one hardly changes the draw."""
    mixed = keys.astype(np.uint64)
    for factor in np.random.default_rng(seed).integers(2**64, size=3, dtype=np.uint64) | 1:
        mixed *= factor
        mixed ^= mixed >> 32
    return mixed


def hold_out(patient: Ints, truth: Ints, seed: int) -> Ints:
    """A quarter of the patients: the first draw with a fair share of every class, or else the fairest."""
    patients, position = np.unique(patient, return_inverse=True)
    if len(patients) < 2:
        return patients[:0]
    pairs, sizes = np.unique(position * (truth.max() + 1) + truth, return_counts=True)
    owner, code = np.divmod(pairs, truth.max() + 1)
    totals, owners = np.bincount(code, sizes), np.bincount(code)
    present = totals > 0
    rng = np.random.default_rng(seed)
    best, least = patients[:0], np.inf
    for _ in range(_DRAWS):
        held = np.zeros(len(patients), bool)
        held[rng.choice(len(patients), max(1, round(_NEW_SHARE * len(patients))), replace=False)] = True
        share = np.bincount(code, sizes * held[owner])[present] / totals[present]
        wanted = np.clip(share, np.where(owners[present] > 1, _FAIR_SHARES[0], 0), _FAIR_SHARES[1])
        fault = np.abs(share - wanted).sum() + 10 * (share == 1).sum() + ((share == 0) & (wanted > 0)).sum()
        if fault < least:
            best, least = patients[held], fault
        if fault == 0:
            break
    return best
