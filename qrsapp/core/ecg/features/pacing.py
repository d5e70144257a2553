"""Whether a pacemaker drove the ventricles: a spike, then a wide and stereotyped complex, at a rigid rate.

scripts/build_pacing.py fits the perceptron, to no record of mitdb or svdb.
"""

import numpy as np

from qrsapp.core.arrays import Floats, Mask
from qrsapp.core.ecg.features.compare import correlation, joined, mean_over, section
from qrsapp.core.ecg.features.context import Context
from qrsapp.core.ecg.features.network import Inputs, as_matrix, logarithm, logistic, standardised
from qrsapp.core.ecg.features.parameters import WAVE_MS
from qrsapp.core.ecg.features.running import running_mean, shifted
from qrsapp.core.weights import log_odds, read_weights

_LEVEL_MS = -70  # from the spike: where the baseline is read
_PROFILE_MS = (-40, -20, 0, 25, 50, 75, 100, 130, 165)
_RR_PERIODS = (0.06, 0.2, 0.7)  # of log RR: the scales on which a family's intervals are compared
_SPIKE_PERIOD_MS = 80
_STEADY_REACH, _STEADY_SHARE = 4, 0.7  # beats on either side, and the share of them that are paced


def pacing_inputs(context: Context) -> Inputs:
    """Measures that depend on neither the leads' polarity nor their gain."""
    found, before, after, waves = context.columns, context.before, context.after, context.waves
    p = joined(section(waves, (-300, -130), degree=2))
    own = {
        "spike over what follows": logarithm(found["spike_ratio"] + 0.3),
        "spike over the QRS": logarithm(found["spike_mv"] / found["qrs_amplitude_mv"] + 0.005),
        "QRS length": logarithm(found["qrs_ms"]),
        "QRS slowness": logarithm(found["qrs_slowness_ms"]),
        "RR": before,
        "RR against the previous": np.tanh(5 * (before - shifted(before, -1))),
        "RR against the next": np.tanh(5 * (before - after)),
        "least change of RR": np.log(
            np.minimum(abs(before - shifted(before, -1)), abs(before - after)) + 0.01
        ),
        **_profile(waves, found["spike_ms"]),
    }
    family = own | {"steady P": correlation(p, p[context.alike.nearest[-1]])}
    # The mean cosine of the difference in phase tells how closely a family shares a beat's own value.
    phases = {f"RR shared within {period}": before * (2 * np.pi / period) for period in _RR_PERIODS}
    phases["time of the spike shared"] = found["spike_ms"] * (2 * np.pi / _SPIKE_PERIOD_MS)
    cosines, sines = np.cos(list(phases.values())), np.sin(list(phases.values()))
    means, mean_cosines, mean_sines = np.split(
        context.alike.family_means([*family.values(), *cosines, *sines]), [len(family), -len(phases)]
    )
    return {
        **own,
        **{f"family's {name}": mean for name, mean in zip(family, means, strict=True)},
        **dict(zip(phases, cosines * mean_cosines + sines * mean_sines, strict=True)),
        "family's size": np.log(np.minimum(context.alike.family_size, 30)),
        "similar beats' spike": mean_over(context.alike.nearest, own["spike over what follows"]),
    }


def pacing_score(inputs: Inputs) -> Floats:
    """0..1: the probability that each beat is paced, or a fusion with a paced beat."""
    weights = read_weights("pacing")
    return logistic(log_odds(weights, standardised(weights, as_matrix(inputs)))[:, 0])


def steadily_paced(score: Floats) -> Mask:
    """Where the pacemaker sets the rhythm, which then says nothing of the atria."""
    return running_mean(score, _STEADY_REACH) > _STEADY_SHARE


def _profile(waves: Floats, spike_ms: Floats) -> Inputs:
    """The distance from the baseline at some times from the spike, as a share of the greatest."""
    times = spike_ms + np.array([_LEVEL_MS, *_PROFILE_MS])[:, None]
    points = np.rint(np.interp(times, WAVE_MS, np.arange(len(WAVE_MS)))).astype(np.intp)
    first, second = (lead[np.arange(len(waves)), points] for lead in waves.swapaxes(0, 1))
    distance = np.hypot(first[1:] - first[0], second[1:] - second[0])
    distance /= distance.max(axis=0) + 1e-6
    return {f"height {ms} ms from the spike": row for ms, row in zip(_PROFILE_MS, distance, strict=True)}
