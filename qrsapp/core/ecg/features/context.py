"""The parameters that a beat has only among other beats of its record."""

from collections.abc import Mapping

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.features.alike import alike_parameters
from qrsapp.core.ecg.features.atrial import read_p_waves
from qrsapp.core.ecg.features.compare import QRS_MS, section, size
from qrsapp.core.ecg.features.ectopy import ectopy_score, gather_evidence
from qrsapp.core.ecg.features.relative import RATIOS, relative_parameters
from qrsapp.core.ecg.features.running import running_quantile
from qrsapp.core.ecg.features.timing import rhythm_parameters
from qrsapp.core.ecg.features.usual import find_usual

FLAT_MV = 0.02
OWN_KEYS = (*RATIOS.values(), "qrs_onset_ms", "st_mv", "rr_before_ms", "rr_after_ms")
_RR_LIMITS_MS = (200, 3000)


def context_parameters(own: Mapping[str, Floats], waves: Floats) -> dict[str, Floats]:
    """For successive measurable beats, from their OWN_KEYS and their waveforms in mV."""
    before, after = (np.log(np.clip(own[key], *_RR_LIMITS_MS)) for key in ("rr_before_ms", "rr_after_ms"))
    usual = find_usual(_with_second_lead(waves), own["qrs_ms"], before, after)
    atrial = read_p_waves(usual, own["qrs_onset_ms"], before)
    found = rhythm_parameters(before, after, usual.conducted, atrial) | relative_parameters(own, usual)
    found |= {
        **alike_parameters(found, usual.waves),
        "p_sinus_correlation": atrial.likeness,
        "p_steadiness": atrial.steadiness,
        "p_clarity": np.full(len(waves), atrial.clarity),
        "st_deviation_mv": np.abs(running_quantile(own["st_mv"], 10, among=usual.conducted)),
    }
    return found | {"ectopy_score": ectopy_score(gather_evidence(found, before, after, usual, atrial))}


def _with_second_lead(waves: Floats) -> Floats:
    """Where the second lead is flat or missing, its median beat stands in; if mostly so, the first lead."""
    dead = size(section(waves, QRS_MS))[:, 1] < FLAT_MV
    if not dead.any():
        return waves
    if dead.mean() > 0.5:
        return waves[:, [0, 0]]
    mended = waves.copy()
    mended[dead, 1] = np.median(waves[~dead, 1], axis=0)
    return mended
