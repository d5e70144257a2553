"""The starter model: a first guess at each beat's class, before any answer.

It is a logistic regression on a few parameters, since more carry over worse to new patients. It never
suggests Q: too few patients have such beats to learn them from. scripts/build_starter.py fits it.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from qrsapp.core.arrays import Arrays, Floats
from qrsapp.core.weights import read_weights

INPUTS = (
    "ectopic_timing_score",
    "ectopy_score",
    "rr_after_expected_ratio",
    "irregularity_pct",
    "novelty_ratio",
    "t_novelty_ratio",
    "qrs_area_border_mm",
    "alike_early_score",
    "alike_pause_score",
)
_SIGNED = ("_score", "_pct", "_correlation")


def evened(columns: Mapping[str, Floats], keys: Iterable[str]) -> Floats:
    """(beat, key): each parameter, or its logarithm where it is a size or a ratio."""
    values = [
        columns[key] if key.endswith(_SIGNED) else np.log(np.maximum(columns[key], 1e-3)) for key in keys
    ]
    return np.column_stack(values).astype(np.float32)


def softmax(scores: Floats) -> Floats:
    """Probabilities along the first axis, from log odds."""
    odds: Floats = np.exp(scores - scores.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def starter_probabilities(columns: Mapping[str, Floats], weights: Arrays | None = None) -> Floats:
    """(beat, 4) over N, S, V, Q for the measurable beats of one record, by the shipped weights or others."""
    weights = weights or read_weights("starter")
    inputs = np.clip(evened(columns, INPUTS), weights["low"], weights["high"])
    return np.pad(softmax((inputs @ weights["slopes"] + weights["bias"]).T).T, ((0, 0), (0, 1)))
