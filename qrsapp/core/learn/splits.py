"""Test splits: which cases may be learned from, and which are kept to test on."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from qrsapp.core.arrays import Ints, Mask
from qrsapp.core.errors import InputError, choose


class Role(IntEnum):
    UNUSED = 0
    POOL = 1
    KNOWN = 2  # a test case of a patient who is in the pool
    NEW = 3  # a test case of a patient who is not


TEST_GROUPS = {"known": Role.KNOWN, "new": Role.NEW}
GROUP_TITLES = {"known": "Known patients", "new": "New patients"}
SPLITS = {
    "patients": "A quarter of the patients, and a fifth of the other patients’ cases",
    "random": "A random fifth of all cases, as in the paper",
    "ds1-ds2": "MIT-BIH: learn on the DS1 records, test on DS2 and a fifth of DS1",
}
SPLIT_TITLES = {"patients": "Patients held out", "random": "Random cases", "ds1-ds2": "DS1 / DS2"}
DS1 = "101 106 108 109 112 114 115 116 118 119 122 124 201 203 205 207 208 209 215 220 223 230".split()
DS2 = "100 103 105 111 113 117 121 123 200 202 210 212 213 214 219 221 222 228 231 232 233 234".split()
_NEW_SHARE, _KNOWN_SHARE = 0.25, 0.2
_FAIR_SHARES = 0.05, 0.5
_DRAWS = 200


def draw_roles(
    preset: str,
    keys: Ints,
    usable: Mask,
    patient: Ints,
    truth: Ints,
    record: Ints,
    names: Sequence[str],
    seed: int,
) -> Ints:
    """Each case's `Role`. A patient with no true label cannot be tested on, and stays whole in the pool."""
    choose("test split", preset, SPLITS)
    roles = np.where(usable, Role.POOL, Role.UNUSED).astype(np.uint8)
    labelled = usable & (truth >= 0)
    if preset == "ds1-ds2":
        learn, test = (usable & np.isin(names, side)[record] for side in (DS1, DS2))
        if not (learn.any() and test.any()):
            raise InputError("The DS1/DS2 split needs MIT-BIH records from both DS1 and DS2.")
        roles[~learn], roles[test] = Role.UNUSED, Role.NEW
    elif preset == "patients" and labelled.any():
        roles[usable & np.isin(patient, _hold_out(patient[labelled], truth[labelled], seed))] = Role.NEW
    testable = np.bincount(patient, labelled) > 0
    if preset == "patients" and (roles == Role.NEW).any():
        testable &= np.bincount(patient, usable) > 1  # a patient with one case cannot be on both sides
    rest = np.flatnonzero((roles == Role.POOL) & testable[patient])
    if count := round(_KNOWN_SHARE * len(rest)):
        roles[rest[np.argpartition(_lots(keys[rest], seed), count)[:count]]] = Role.KNOWN
    return roles


def _lots(keys: Ints, seed: int) -> Ints:
    """A random number that stays with each case, so that adding or deleting one hardly changes the draw."""
    mixed = keys.astype(np.uint64)
    for factor in np.random.default_rng(seed).integers(2**64, size=3, dtype=np.uint64) | 1:
        mixed *= factor
        mixed ^= mixed >> 32
    return mixed


def _hold_out(patient: Ints, truth: Ints, seed: int) -> Ints:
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
