"""Whether a beat is ectopic, judged by a small network that reads the rhythm and P waves around it.

The network has learned from simulated patients alone, so no database's labels are in it.
scripts/build_ectopy.py fits it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.features.atrial import Atrial
from qrsapp.core.ecg.features.compare import correlation, mean_over, size
from qrsapp.core.ecg.features.running import running_quantile, shifted
from qrsapp.core.ecg.features.usual import Usual
from qrsapp.core.weights import read_weights

REACHES = (1, 2, 4, 8, 16, 32, 1)  # of the layers, in beats: together they see 64 on either side
TIMING_INPUTS = 11  # the first of the evidence; the rest comes from the waveforms


def gather_evidence(
    found: Mapping[str, Floats], before: Floats, after: Floats, usual: Usual, atrial: Atrial
) -> Floats:
    """(beat, input), each about 1 in size. `before` and `after` are the logarithms of the RR intervals."""
    p, sinus_p, usual_p = atrial.waves, atrial.sinus_wave, atrial.usual_waves
    p_step = size(p - shifted(p, -1))
    p_noise = running_quantile(p_step, 16, 0.3) + 0.1 * size(sinus_p)
    timing = (
        2 * (before - np.log(800)),
        np.tanh(5 * (before - shifted(before, -1))),
        np.tanh(8 * (before - shifted(before, -2))),
        np.tanh(4 * (before - running_quantile(before, 8))),
        np.tanh(2 * (before - running_quantile(before, 100, 0.9))),
        np.tanh(4 * np.log(found["rr_before_expected_ratio"])),
        np.tanh(3 * np.log(found["rr_before_sinus_ratio"])),
        np.tanh(4 * mean_over(atrial.peers, np.clip(after - before, -0.5, 0.5))),
        np.log(found["rr_variability_pct"]) - 1.3,
        np.log(found["irregularity_pct"] + 2) - 2,
        found["fibrillation_score"],
    )
    p_wave = (
        atrial.likeness,
        atrial.foreign,
        atrial.steadiness,
        found["p_clarity"],
        *(correlation(p, other) for other in (sinus_p, usual_p, shifted(p, -1), shifted(p, -2))),
        np.tanh(np.log(p_step / p_noise)),
        np.tanh(np.log(size(p - usual_p) / p_noise)),
    )
    qrs = (
        usual.conducted,
        np.tanh(np.log(found["novelty_ratio"])),
        np.tanh(np.log(found["alike_novelty_ratio"])),
        0.5 * np.log(found["noise_level"]) + 1,
    )
    return np.array([*timing, *p_wave, *qrs], np.float32).T


def ectopy_score(evidence: Floats) -> Floats:
    """0..1: the chance that each beat is S or V, as the mean of several networks' opinions."""
    odds = class_log_odds(read_weights("ectopy"), evidence)
    either = np.logaddexp(odds[..., 1], odds[..., 2]) - odds[..., 0]
    score: Floats = (1 + np.tanh(either / 2).mean(axis=0)) / 2
    return score


def class_log_odds(weights: Mapping[str, Any], evidence: Any) -> Any:
    """(..., beat, 3) over N, S and V, by residual dilated convolutions, on NumPy's arrays or JAX's."""
    xp, beats = evidence.__array_namespace__(), evidence.shape[-2]
    state = evidence @ weights["input"] + weights["input_bias"]
    for layer, reach in enumerate(REACHES):
        blank = xp.zeros((*state.shape[:-2], reach, state.shape[-1]), state.dtype)
        active = xp.concat([blank, xp.maximum(state, 0), blank], axis=-2)
        state += weights["mix_bias"][..., layer, :, :]
        for tap in range(3):
            state += active[..., tap * reach : tap * reach + beats, :] @ weights["mix"][..., layer, tap, :, :]
    return xp.maximum(state, 0) @ weights["output"] + weights["output_bias"]
