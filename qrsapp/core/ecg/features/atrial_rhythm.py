"""Whether the atria fibrillate or flutter, by a network that reads RR intervals and P waves together.

It also reads which beats are ectopic or paced, since those make a sinus rhythm as irregular as fibrillation.
scripts/build_fibrillation.py fits it.
"""

import numpy as np

from qrsapp.core.arrays import Arrays, Floats
from qrsapp.core.ecg.features.compare import correlation, section, size
from qrsapp.core.ecg.features.context import Context
from qrsapp.core.ecg.features.network import Inputs, as_matrix, logarithm, sequence_log_odds, standardised
from qrsapp.core.ecg.features.running import shifted
from qrsapp.core.weights import read_weights

_NEIGHBOURS = (-4, -3, -2, -1, 1, 2, 3, 4)
_P_SPANS_MS = {"P": (210, 10), "early P": (300, 110)}  # before the QRS; the second suits a long PR interval
_RR_FLOOR = 0.015  # in log RR: about the rounding of beats to samples


def fibrillation_inputs(context: Context, ectopy_inputs: Inputs) -> Inputs:
    """The ectopy network's inputs and more. `context` must hold the ectopy and pacing scores."""
    found, before, usual = context.columns, context.before, context.usual
    changes = np.log(np.abs([before - shifted(before, by) for by in _NEIGHBOURS]) + _RR_FLOOR)
    closest = np.sort(changes, axis=0)
    inputs = ectopy_inputs | {
        **{f"change of RR over {lag}": changes[_NEIGHBOURS.index(-lag)] for lag in (1, 2, 3)},
        "closest RR nearby": closest[0],
        "third closest RR nearby": closest[2],
        "ectopy_score": found["ectopy_score"],
        "pacing_score": found["pacing_score"],
        "QRS length": logarithm(found["qrs_ms"]),
        "QRS slowness of the family": logarithm(found["family_slowness_ms"]),
        "earliness of the family": found["family_early_score"],
    }
    onset = float(np.median(found["qrs_onset_ms"][usual.conducted]))
    rows = np.flatnonzero(usual.conducted)
    last_conducted = np.maximum(np.cumsum(usual.conducted) - 1, 0)
    for name, (start, stop) in _P_SPANS_MS.items():
        p = section(usual.waves, (onset - start, onset - stop), degree=2)
        # A P wave survives averaging over conducted neighbours. Fibrillatory waves and noise do not.
        conducted = p[rows]
        mean = np.mean([shifted(conducted, by) for by in _NEIGHBOURS], axis=0)[last_conducted]
        likeness, height, rest = (
            correlation(p, mean).T,
            np.log(size(mean).T + 0.01),
            np.log(size(p - mean).T + 0.01),
        )
        for lead, chosen in (("clearer", np.argmax), ("other", np.argmin)):
            pick = chosen(height - rest, axis=0), np.arange(len(p))
            inputs[f"{name} against its neighbours', {lead} lead"] = likeness[pick]
            inputs[f"size of the mean {name}, {lead} lead"] = height[pick]
            inputs[f"departure from the mean {name}, {lead} lead"] = rest[pick]
    return inputs


def fibrillation_log_odds(inputs: Inputs, weights: Arrays | None = None) -> Floats:
    """For each beat, by the shipped weights or others."""
    weights = weights or read_weights("fibrillation")
    odds: Floats = sequence_log_odds(weights, standardised(weights, as_matrix(inputs)))[..., 0].mean(axis=0)
    return odds
