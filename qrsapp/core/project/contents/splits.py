"""A project's test splits: the presets, and how each is drawn."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Ints, Mask, Texts
from qrsapp.core.ecg.mitdb import DS1, DS2
from qrsapp.core.errors import InputError
from qrsapp.core.learn.splits import draw_roles, hold_out
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.record import Record

CHOSEN = "chosen"
SPLITS = {
    "patients": "A quarter of the patients, and a fifth of the other patients’ cases",
    CHOSEN: "The patients of the records that you choose, and a fifth of the other patients’ cases",
    "random": "A random fifth of all cases, as in the paper",
    "ds1-ds2": "MIT-BIH: learn on the DS1 records, test on DS2 and a fifth of DS1",
}
SPLIT_TITLES = {
    "patients": "Patients held out",
    CHOSEN: "Patients that you choose",
    "random": "Random cases",
    "ds1-ds2": "DS1 / DS2",
}


def testable_cases(labels: Labels, patient: Ints, usable: Mask) -> Mask:
    """The cases of the patients who can be drawn for a test: those labelled by a file, or for the most part.

    A reviewer's few answers on a patient are too costly to hold out. They are learned from, and scored by
    cross-validation.
    """
    true = usable & (labels.truth >= 0)
    filed = np.bincount(patient, true & (labels.own_origin == Origin.FILE)) > 0
    answered = np.bincount(patient, true)
    testable: Mask = (filed | ((2 * answered >= np.bincount(patient, usable)) & (answered > 1)))[patient]
    return testable & usable


def has_both_halves(records: Sequence[Record]) -> bool:
    """Whether there are MIT-BIH records of both DS1 and DS2."""
    names = {record.source_name for record in records}
    return bool(names & {*DS1} and names & {*DS2})


def named_cases(
    names: Sequence[str], records: Sequence[Record], record: Ints, patients: tuple[Texts, Ints]
) -> Mask:
    """All the cases of the patients meant by some names: of records, of patients, or of records' folders."""
    known, patient = patients
    folders = [PurePosixPath(each.source.path).parent.name for each in records]
    chosen = np.zeros(len(known), bool)
    for name in map(str, names):
        if (found := np.array([each.name == name for each in records])).any():
            chosen[patient[found[record]]] = True
        elif name in known:
            chosen[known == name] = True
        elif name in folders:
            chosen[patient[(np.array(folders) == name)[record]]] = True
        else:
            raise InputError(f"There is no record, patient or folder of records “{name}” to test on.")
    return chosen[patient]


def preset_roles(
    preset: str, seed: int, labels: Labels, records: Sequence[Record], patient: Ints, usable: Mask, test: Mask
) -> Ints:
    """Each case's role. `test` marks the cases of the patients that the user chose."""
    testable, pool, new = testable_cases(labels, patient, usable), usable, usable & test
    if preset == "ds1-ds2":
        names = [record.source_name for record in records]
        pool, new = (usable & np.isin(names, side)[labels.measured.record] for side in (DS1, DS2))
        if not (pool.any() and new.any()):
            raise InputError("The DS1/DS2 split needs MIT-BIH records from both DS1 and DS2.")
    elif preset == CHOSEN and not (new.any() and (pool & ~new).any()):
        raise InputError("Choose some patients to test on, and leave some to learn from.")
    elif preset == "patients" and (labelled := testable & (labels.truth >= 0)).any():
        new = usable & np.isin(patient, hold_out(patient[labelled], labels.truth[labelled], seed))
    return draw_roles(labels.measured.key, pool, new, patient, testable, seed)
