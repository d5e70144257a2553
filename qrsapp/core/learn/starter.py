"""The starter model: a first guess at each beat's class."""

from collections.abc import Mapping

import numpy as np

from qrsapp.core.arrays import Floats


def starter_probabilities(columns: Mapping[str, Floats]) -> Floats:
    """(beat, 4) over N, S, V, Q for the measurable beats of one record."""
    qrs, rr = columns["qrs_ms"], columns["rr_before_ms"]
    scores = np.ones((len(qrs), 4), np.float32)
    if len(qrs):
        early, wide = rr < 0.85 * np.median(rr), qrs > 1.25 * np.median(qrs)
        scores[np.arange(len(qrs)), np.where(wide, 2, early)] = 17
    return scores / 20
