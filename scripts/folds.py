"""The folds of patients by which the first guess and the fibrillation network are cross-validated."""

import os
from pathlib import Path

from qrsapp.core.ecg.mitdb import DS1, DS2

CACHE = Path(os.environ.get("QRSAPP_CACHE", Path(__file__).parents[1] / ".cache"))
SVDB_B = """801 804 807 810 820 823 826 829 842 845 848 851 854 857 860 863 866 869 872 875 878 881 884 887
    890 893""".split()
FOLDS = ("DS1", "DS2", "svdb-a", "svdb-b")
SHORT_FOLDS = 5
_PACED = {"104": "DS1", "107": "DS1", "102": "DS2", "217": "DS2"}  # DS1 and DS2 leave these records out
_ONE_PATIENT = ("201", "202")  # one in DS1 and one in DS2


def fold_of(database: str, name: str) -> str | None:
    """The fold of a record of mitdb or svdb. Other databases are in every fit."""
    if database == "mitdb":
        return "DS1" if name in DS1 else "DS2" if name in DS2 else _PACED[name]
    return ("svdb-b" if name in SVDB_B else "svdb-a") if database == "svdb" else None


def short_fold_of(database: str, name: str) -> int | None:
    """The fold of a record of cinc2017 or ludb, by its number."""
    return int(name.lstrip("A")) // 2 % SHORT_FOLDS if database in ("cinc2017", "ludb") else None


def weights_path(fold: str | int, network: str = "guess") -> Path:
    """Where a script leaves the weights that it fitted without a fold."""
    return CACHE / f"{network}-without-{fold}.npz"


def held_out(fold: str, database: str, name: str) -> bool:
    """Whether a record must be kept from the fit that is tested on `fold`."""
    same_patient = database == "mitdb" and name in _ONE_PATIENT and fold in ("DS1", "DS2")
    return same_patient or fold_of(database, name) == fold
