"""The built-in spaces for beats."""

from qrsapp.core.beats.parameters import PAPER_KEYS
from qrsapp.core.space.disease import built_in_templates
from qrsapp.core.space.space import SHAPE_KEYS, Dimension, Space

_FULL = {
    "resting_rate_bpm": 0.6,
    "p_clarity": 0.5,
    "qrs_slope_mismatch": 0.5,
    "rr_before_ms": 0.5,
    "family_slowness_ms": 0.5,
    "novelty_ratio": 0.4,
    "family_p_mismatch": 0.45,
    "ectopic_timing_score": 0.5,
    "rr_before_sinus_ratio": 0.3,
    "rr_variability_pct": 0.3,
    "alike_qrs_difference": 0.3,
    "alike_novelty_ratio": 0.3,
    "irregularity_pct": 0.25,
    "p_mismatch_1": 0.25,
    "qrs_area_border_mm": 0.3,
    "qrs_amplitude_mv": 0.25,
    "alike_early_score": 0.25,
    "p_steadiness": 0.2,
}
_SIGNED = ("p_clarity", "p_steadiness", "irregularity_pct", "st_mv", "p_sinus_correlation")


def built_in_spaces() -> dict[str, Space]:
    full = (
        *(
            Dimension(k, w, "standard" if k in _SIGNED or k.endswith("_score") else "log")
            for k, w in _FULL.items()
        ),
        *(Dimension(key, 1.0, "shared") for key in SHAPE_KEYS[:12]),
    )
    spaces = (
        Space("paper", tuple(Dimension(key) for key in PAPER_KEYS)),
        Space("disease", tuple(Dimension(template.key) for template in built_in_templates())),
        Space("full", full),
    )
    return {space.name: space for space in spaces}
