"""The first guess for a record of mitdb or svdb, by weights that were not fitted to that patient.

The shipped weights have seen every record of both, so a benchmark must not score their guess. Run
scripts/build_guess.py once beforehand, with the same QRSAPP_CACHE: it leaves the weights of each fold there.
"""

import sys
from pathlib import Path

import numpy as np

from qrsapp.core.arrays import Ints
from qrsapp.core.ecg.features.measure import Measurements, measure_context, measure_signal
from qrsapp.core.records import Recording

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from folds import FOLDS, SVDB_B, fold_of, weights_path  # noqa: F401 (for the benchmarks)


def measure_unseen(database: str, recording: Recording, samples: Ints) -> Measurements:
    """As `measure_beats`, but `guess` comes from weights fitted without this record's fold."""
    path = weights_path(fold_of(database, recording.name))
    if not path.exists():
        sys.exit(f"{path} is missing. Run scripts/build_guess.py first.")
    found = measure_signal(recording, samples)
    with np.load(path) as weights:
        measure_context(found, guess_weights=dict(weights))
    return found
