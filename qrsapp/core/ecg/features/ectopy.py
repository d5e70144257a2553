"""Whether a beat is ectopic, by a small network that reads the rhythm and P waves around it.

scripts/build_ectopy.py fits it to simulated patients alone, so no database's labels are in it.
"""

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.features.compare import correlation, mean_over, size
from qrsapp.core.ecg.features.context import Context
from qrsapp.core.ecg.features.network import Inputs, as_matrix, logistic, sequence_log_odds
from qrsapp.core.ecg.features.running import running_quantile, shifted
from qrsapp.core.weights import read_weights

TIMING_INPUTS = 11  # the first of the inputs; the rest come from the waveforms


def ectopy_inputs(context: Context) -> Inputs:
    """Timing, P wave and QRS novelty, each about 1 in size."""
    found, before, after, atrial = context.columns, context.before, context.after, context.atrial
    p, sinus_p, usual_p = atrial.waves, atrial.sinus_wave, atrial.usual_waves
    p_step = size(p - shifted(p, -1))
    p_noise = running_quantile(p_step, 16, 0.3) + 0.1 * size(sinus_p)
    return {
        "RR": rr_input(before),
        "RR against the previous": np.tanh(5 * (before - shifted(before, -1))),
        "RR against the second previous": np.tanh(8 * (before - shifted(before, -2))),
        "RR against the local median": np.tanh(4 * (before - running_quantile(before, 8))),
        "RR against the slow intervals": np.tanh(2 * (before - running_quantile(before, 100, 0.9))),
        "RR against the expected": np.tanh(4 * np.log(found["rr_before_expected_ratio"])),
        "RR against the sinus RR": np.tanh(3 * np.log(found["rr_before_sinus_ratio"])),
        "pause after like P waves": np.tanh(4 * mean_over(atrial.peers, np.clip(after - before, -0.5, 0.5))),
        "RR variability": np.log(found["rr_variability_pct"]) - 1.3,
        "irregularity": np.log(found["irregularity_pct"] + 2) - 2,
        "fibrillation_score": found["fibrillation_score"],
        "p_sinus_correlation": atrial.likeness,
        "foreign P": atrial.foreign,
        "p_steadiness": atrial.steadiness,
        "p_clarity": found["p_clarity"],
        "P against the sinus P": correlation(p, sinus_p),
        "P against the usual P": correlation(p, usual_p),
        "P against the previous": correlation(p, shifted(p, -1)),
        "P against the second previous": correlation(p, shifted(p, -2)),
        "P change over noise": np.tanh(np.log(p_step / p_noise)),
        "P novelty over noise": np.tanh(np.log(size(p - usual_p) / p_noise)),
        "conducted": context.usual.conducted.astype(np.float32),
        "novelty": np.tanh(np.log(found["novelty_ratio"])),
        "novelty of similar beats": np.tanh(np.log(found["alike_novelty_ratio"])),
        "noise": 0.5 * np.log(found["noise_level"]) + 1,
    }


def rr_input(log_ms: Floats) -> Floats:
    """The input "RR", from the logarithm of an interval."""
    scaled: Floats = 2 * (log_ms - np.log(800))
    return scaled


def ectopy_score(inputs: Inputs) -> Floats:
    """0..1: the probability that each beat is S or V, as the mean over several networks."""
    odds = sequence_log_odds(read_weights("ectopy"), as_matrix(inputs))
    score: Floats = logistic(np.logaddexp(odds[..., 1], odds[..., 2]) - odds[..., 0]).mean(axis=0)
    return score
