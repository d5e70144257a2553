"""The built-in spaces for beats.

The weights were chosen on DS1 and the paced records of the MIT-BIH Arrhythmia Database and on a third of
the Supraventricular Arrhythmia Database. Only their proportions matter.
"""

from collections.abc import Sequence

from qrsapp.core.ecg.features.parameters import PAPER_KEYS
from qrsapp.core.space.disease import Template, built_in_templates
from qrsapp.core.space.space import SHAPE_KEYS, Dimension, Space

SUMMARIES = {
    "paper": "The paper's three measures of the QRS: length, area over border and second derivative.",
    "disease": "The match to each disease template. These are research scores, not diagnoses.",
    "full": "Rhythm, shape, and shape against the patient's usual beat. Best for the patients in the set.",
    "new-patients": "A few measures that mean the same in everyone. Best for patients not in the set.",
}


def _weighted(preset: str, **weights: float) -> tuple[Dimension, ...]:
    return tuple(Dimension(key, weight, preset) for key, weight in weights.items())


_FULL = (
    *_weighted("standard", ectopic_timing_score=1.5, ectopy_score=1.5),
    *_weighted(
        "log",
        novelty_ratio=0.8,
        rr_before_ms=0.85,
        resting_rate_bpm=0.9,
        sinus_rr_ms=0.4,
        rr_before_expected_ratio=0.3,
        rr_before_sinus_ratio=0.25,
        rr_before_previous_ratio=0.15,
        rr_variability_pct=0.35,
        qrs_ms=0.2,
        qrs_area_border_mm=0.45,
        qrs_curvature_mv_s2=0.6,
        qrs_amplitude_mv=0.3,
        qrs_length_ratio=0.35,
        qrs_slope_mismatch=0.85,
        t_novelty_ratio=0.3,
        p_mismatch_1=0.35,
        p_mismatch_2=0.2,
        qrs_mismatch_1=0.35,
        qrs_mismatch_2=0.3,
        qrs_difference_1=0.2,
        qrs_difference_2=0.25,
        t_mismatch_1=0.2,
        t_mismatch_2=0.2,
        t_difference_1=0.2,
        t_difference_2=0.35,
        noise_level=0.25,
        alike_novelty_ratio=0.7,
        alike_qrs_difference=0.3,
        family_share_pct=0.2,
        family_novelty_ratio=0.45,
        family_slowness_ms=0.45,
        family_p_mismatch=0.85,
    ),
    *_weighted(
        "standard",
        irregularity_pct=0.35,
        p_steadiness=0.65,
        p_sinus_correlation=0.2,
        alike_early_score=0.4,
        family_early_score=0.25,
    ),
    *(Dimension(key, 1.4, "shared") for key in SHAPE_KEYS[:12]),
)
_NEW_PATIENTS = (
    *_weighted("standard", ectopic_timing_score=2.0, ectopy_score=2.0),
    *_weighted(
        "log",
        novelty_ratio=1.0,
        qrs_area_border_mm=0.9,
        qrs_slope_mismatch=0.6,
        t_novelty_ratio=0.6,
        alike_novelty_ratio=1.0,
        family_novelty_ratio=1.0,
        family_p_mismatch=0.9,
        family_slowness_ms=0.5,
    ),
    *_weighted("standard", alike_pause_score=0.5, family_early_score=0.3),
)


def built_in_spaces(templates: Sequence[Template] = ()) -> dict[str, Space]:
    spaces = (
        Space("paper", tuple(Dimension(key) for key in PAPER_KEYS)),
        Space("disease", tuple(Dimension(template.key) for template in templates or built_in_templates())),
        Space("full", _FULL),
        Space("new-patients", _NEW_PATIENTS),
    )
    return {space.name: space for space in spaces}
