"""What the beats that look like each beat do on average.

One ventricular beat may come on time, and one normal beat early or in noise. Their likes seldom all do.
"""

from collections.abc import Mapping

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.features.compare import joined, like_beats, mean_over, section, size, unit
from qrsapp.core.ecg.features.relative import both_leads
from qrsapp.core.space.cases import thin

_SHAPE_MS = (-72, 220)
_SAME_FAMILY = 0.95  # correlation


def alike_parameters(found: Mapping[str, Floats], waves: Floats) -> dict[str, Floats]:
    """`found` holds the rhythm and relative parameters of the beats that `waves` shows."""
    shapes = joined(section(waves, _SHAPE_MS))
    everyone = np.arange(len(shapes))
    novelty = np.log(found["novelty_ratio"])
    early = np.tanh(5 * np.log(found["rr_after_before_ratio"]))

    likest = like_beats(shapes / np.sqrt(size(shapes))[:, None], thin(everyone, 1024))

    shapes, judges = unit(shapes), thin(everyone, 768)
    kin = shapes @ shapes[judges].T
    np.greater(kin, _SAME_FAMILY, out=kin)
    slowness, p_mismatch = np.log(found["qrs_slowness_ms"]), np.log(both_leads(found, "p_mismatch"))
    traits = np.array([np.ones_like(early), novelty, slowness, p_mismatch, early], np.float32)
    count, *sums = (kin @ traits.T[judges]).T + traits  # a beat belongs to its own family
    return {
        "alike_novelty_ratio": np.exp(mean_over(likest, novelty)),
        "alike_qrs_difference": np.exp(mean_over(likest, np.log(both_leads(found, "qrs_difference")))),
        "alike_pause_score": mean_over(likest, np.tanh(4 * np.log(found["rr_after_expected_ratio"]))),
        "alike_early_score": mean_over(likest, early),
        "family_share_pct": 100 * count / (len(judges) + 1),
        "family_novelty_ratio": np.exp(sums[0] / count),
        "family_slowness_ms": np.exp(sums[1] / count),
        "family_p_mismatch": np.exp(sums[2] / count),
        "family_early_score": sums[3] / count,
    }
