"""How each beat's shape departs from the patient's usual beat."""

from collections.abc import Mapping

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.features.compare import QRS_MS, joined, mismatch, section, size, slopes
from qrsapp.core.ecg.features.running import running_quantile
from qrsapp.core.ecg.features.usual import Usual

_SPANS_MS = {"p": (-250, -70), "qrs": QRS_MS, "t": (104, 380)}
_QRS_AND_T_MS = (-72, 300)
_WIDE_QRS_MS = (-88, 150)
_LEAST_DIFFERENCE = 0.03  # keeps logarithms from magnifying differences that mean nothing
RATIOS = {
    "qrs_length_ratio": "qrs_ms",
    "qrs_area_border_ratio": "qrs_area_border_mm",
    "qrs_curvature_ratio": "qrs_curvature_mv_s2",
    "qrs_amplitude_ratio": "qrs_amplitude_mv",
}


def relative_parameters(own: Mapping[str, Floats], usual: Usual) -> dict[str, Floats]:
    """The parameters that compare each beat with the usual beat around it."""
    found: dict[str, Floats] = {
        ratio: own[key] / running_quantile(own[key], 32, among=usual.timely) for ratio, key in RATIOS.items()
    }
    for wave, span in _SPANS_MS.items():
        beat, template = section(usual.waves, span), section(usual.template, span)
        unlike, difference = (
            mismatch(beat, template),
            size(beat - template) / size(template) + _LEAST_DIFFERENCE,
        )
        for lead in (0, 1):
            found[f"{wave}_mismatch_{lead + 1}"] = unlike[:, lead]
            found[f"{wave}_difference_{lead + 1}"] = difference[:, lead]
    steepness = joined(slopes(usual.waves, _WIDE_QRS_MS))
    return found | {
        "qrs_slowness_ms": size(joined(section(usual.waves, _WIDE_QRS_MS))) / size(steepness),
        "qrs_slope_mismatch": mismatch(steepness, joined(slopes(usual.template, _WIDE_QRS_MS))),
        "novelty_ratio": _novelty(usual, _QRS_AND_T_MS),
        "t_novelty_ratio": _novelty(usual, _SPANS_MS["t"]),
        "noise_level": running_quantile(both_leads(found, "qrs_difference"), 5, 0.3),
    }


def both_leads(found: Mapping[str, Floats], stem: str) -> Floats:
    """The geometric mean of a parameter's two leads, which noise in one of them moves little."""
    return np.sqrt(found[f"{stem}_1"] * found[f"{stem}_2"])


def _novelty(usual: Usual, span_ms: tuple[float, float]) -> Floats:
    """The distance from the usual beat, in units of the distance at which ordinary beats nearby lie."""
    template = section(usual.template, span_ms)
    distance = size(section(usual.waves, span_ms) - template)
    ordinary = np.column_stack([running_quantile(lead, 8, 0.6, usual.timely) for lead in distance.T])
    first, second = (distance / (ordinary + 0.08 * size(template)) + 0.7).T
    novelty: Floats = np.sqrt(first * second)
    return novelty
