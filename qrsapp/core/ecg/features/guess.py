"""The first guess at each beat's class, before anyone has labelled one.

A network reads each beat's waveform beside the usual one, its parameters, and those of the 64 beats on either
side. scripts/build_guess.py fits it, to mitdb and svdb among others, so it must never feed a parameter.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Arrays, Floats
from qrsapp.core.ecg.features.compare import QRS_MS, mean_over, section, size
from qrsapp.core.ecg.features.context import Context
from qrsapp.core.ecg.features.ectopy import rr_input
from qrsapp.core.ecg.features.network import (
    Inputs,
    as_matrix,
    logarithm,
    logistic,
    sequence_log_odds,
    softmax,
    standardised,
)
from qrsapp.core.weights import read_weights, rectified

_NORMAL, _SUPRAVENTRICULAR, _VENTRICULAR = map(CLINICAL.names.index, "NSV")
_SURE_OF_AF = 0.9
_WIDE_MS, _TACHYCARDIA_MS = 120, 500
_VENTRICULAR_SHARE = 0.8  # of wide-complex tachycardias (Akhtar et al., Ann Intern Med 109:905, 1988)
_SCORES = (
    """lone_early_score early_run_score ectopic_timing_score alike_pause_score alike_early_score""".split()
)
_SIZES = """qrs_area_border_mm qrs_slowness_ms rr_after_expected_ratio rr_after_before_ratio novelty_ratio
    t_novelty_ratio qrs_length_ratio qrs_area_border_ratio qrs_curvature_ratio qrs_amplitude_ratio
    qrs_slope_mismatch alike_qrs_difference family_share_pct family_novelty_ratio family_p_mismatch""".split()
_BY_LEAD = [f"{wave}_{measure}" for wave in ("p", "qrs", "t") for measure in ("mismatch", "difference")]
_OF_SIMILAR_BEATS = (
    *("ectopy_score", "pacing_score", "QRS length", "qrs_length_ratio", "qrs_slope_mismatch"),
    *(
        "t_novelty_ratio",
        "RR against the expected",
        "P against the usual P",
        "compensation",
        "change of shape",
    ),
)


def guess_inputs(context: Context, fibrillation_inputs: Inputs, fibrillation: Floats) -> Inputs:
    """The fibrillation network's inputs and its log odds, with the measures of shape."""
    found, usual = context.columns, context.usual
    inputs = (
        fibrillation_inputs
        | {key: found[key] for key in _SCORES}
        | {key: logarithm(found[key]) for key in _SIZES}
    )
    for stem in _BY_LEAD:
        first, second = logarithm(found[f"{stem}_1"]), logarithm(found[f"{stem}_2"])
        inputs |= {f"least {stem}": np.minimum(first, second), f"most {stem}": np.maximum(first, second)}
    cycles = found["rr_before_expected_ratio"] + found["rr_after_expected_ratio"]
    shape = section(usual.waves, QRS_MS)
    inputs |= {
        "fibrillation": logistic(fibrillation),
        "compensation": np.tanh(4 * (cycles - 2)),  # 0 after a fully compensatory pause
        "change of shape": np.tanh(
            size(np.diff(shape, axis=0, prepend=shape[:1])).sum(axis=1) / size(shape).sum(axis=1)
        ),
        "one lead": np.full(len(shape), np.array_equal(*context.waves[0]), np.float32),
    }
    shared = [inputs[name] for name in _OF_SIMILAR_BEATS]
    for name, values, family in zip(
        _OF_SIMILAR_BEATS, shared, context.alike.family_means(shared), strict=True
    ):
        inputs[f"similar beats' {name}"] = mean_over(context.alike.nearest, values)
        inputs[f"family's {name}"] = family
    return inputs


def guess_waves(context: Context) -> Floats:
    """(beat, lead, point): the beat's departure from the usual beat, then every other point of the latter."""
    usual = context.usual
    return np.concatenate([usual.waves - usual.template, usual.template[..., ::2]], axis=2)


def class_log_odds(weights: Mapping[str, Any], inputs: Any, waves: Any, present: Any = None) -> Any:
    """(..., beat, class) from standardised inputs, on NumPy's arrays or JAX's.

    The waveform's filters are rectified both ways and summed over the leads, so that neither polarity
    nor the order of the leads matters.
    """
    xp = inputs.__array_namespace__()
    shape = sum(xp.abs(waves[..., lead, :] @ weights["filters"]) for lead in (0, 1))
    hidden = rectified(
        inputs @ weights["hidden"] + xp.log1p(shape) @ weights["shape"] + weights["hidden_bias"]
    )
    return sequence_log_odds(weights, hidden, present)


def guess_probabilities(inputs: Inputs, waves: Floats, weights: Arrays | None = None) -> Floats:
    """(beat, class): probabilities over the clinical classes, by the shipped weights or others."""
    weights = weights or read_weights("guess")
    odds = class_log_odds(weights, standardised(weights, as_matrix(inputs)), waves).mean(axis=0)
    guess = softmax(odds.T / weights["temperature"])
    # Fibrillating atria have no premature beats. Where fibrillation is in doubt, the network has weighed it.
    fibrillation = inputs["fibrillation"]
    throughout = np.median(fibrillation) > 0.5  # then it is reported however brief, as in a 10 s strip
    sure = fibrillation > 0.5 if throughout else np.interp(fibrillation, (_SURE_OF_AF, 1), (0, 1))
    conducted = guess[_SUPRAVENTRICULAR] * sure
    guess[_SUPRAVENTRICULAR] -= conducted
    guess[_NORMAL] += conducted
    # A wide tachycardia throughout has no conducted beat to be compared with, and is mostly ventricular.
    if np.quantile(inputs["RR"], 0.9) < rr_input(np.log(_TACHYCARDIA_MS)):
        wide = inputs["family's QRS length"] > np.log(_WIDE_MS)
        ventricular = guess[_SUPRAVENTRICULAR] * _VENTRICULAR_SHARE * wide
        guess[_SUPRAVENTRICULAR] -= ventricular
        guess[_VENTRICULAR] += ventricular
    return guess.T
