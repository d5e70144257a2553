"""What is known of each beat only among the other beats of its record."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.features.alike import Alike, alike_parameters, find_alike
from qrsapp.core.ecg.features.atrial import Atrial, read_p_waves
from qrsapp.core.ecg.features.compare import QRS_MS, section, size
from qrsapp.core.ecg.features.relative import RATIOS, relative_parameters
from qrsapp.core.ecg.features.running import running_quantile
from qrsapp.core.ecg.features.spikes import SPIKE_KEYS
from qrsapp.core.ecg.features.timing import rhythm_parameters
from qrsapp.core.ecg.features.usual import Usual, find_usual

FLAT_MV = 0.02
OWN_KEYS = (*RATIOS.values(), *SPIKE_KEYS, "qrs_onset_ms", "st_mv", "rr_before_ms", "rr_after_ms")
_RR_LIMITS_MS = (200, 3000)


@dataclass(frozen=True)
class Context:
    """Successive measurable beats, as the networks read them."""

    columns: dict[str, Floats]  # by key: every parameter but the networks' own scores, until they are added
    waves: Floats  # (beat, 2, WAVE_MS) in mV, with a stand-in for a dead second lead
    before: Floats  # the logarithm of the RR interval before each beat, in ms
    after: Floats
    usual: Usual
    atrial: Atrial
    alike: Alike


def read_context(own: Mapping[str, Floats], waves: Floats) -> Context:
    """From the OWN_KEYS of successive measurable beats, and their waveforms in mV."""
    before, after = (np.log(np.clip(own[key], *_RR_LIMITS_MS)) for key in ("rr_before_ms", "rr_after_ms"))
    waves = _with_second_lead(waves)
    usual = find_usual(waves, own["qrs_ms"], before, after)
    atrial, alike = read_p_waves(usual, own["qrs_onset_ms"], before), find_alike(usual.waves)
    found = rhythm_parameters(before, after, usual.conducted, atrial) | relative_parameters(own, usual)
    found |= {
        **alike_parameters(found, alike),
        "p_sinus_correlation": atrial.likeness,
        "p_steadiness": atrial.steadiness,
        "p_clarity": np.full(len(waves), atrial.clarity),
        "st_deviation_mv": np.abs(running_quantile(own["st_mv"], 10, among=usual.conducted)),
    }
    return Context({**own, **found}, waves, before, after, usual, atrial, alike)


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
