"""The built-in spaces for beats. scripts/build_spaces.py fits their weights; only the proportions matter."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.features.parameters import PAPER_KEYS
from qrsapp.core.space.disease import Template, built_in_templates
from qrsapp.core.space.linearise import CUSTOM, straight
from qrsapp.core.space.space import SHAPE_KEYS, Dimension, Space
from qrsapp.core.weights import read_weights

GENERAL_SPACE = "new-patients"
SUMMARIES = {
    "paper": "The paper's three measures of the QRS: length, area over border and second derivative.",
    "disease": "The match to each disease template. These are research scores, not diagnoses.",
    "full": "Rhythm, shape, and shape against the patient's usual beat. For known and new patients alike.",
    GENERAL_SPACE: "Only the measures that mean the same in everyone. Smaller, but weaker on known patients.",
}


def _dimensions(preset: str, keys: str) -> tuple[Dimension, ...]:
    return tuple(Dimension(key, preset=preset) for key in keys.split())


# A probability, on a fixed scale: a standard score would blow up its noise in a pool without paced beats.
_PACING = Dimension("pacing_score", preset=CUSTOM, knots=straight(0, 1))
# What means the same in every patient: mostly timing and shape against the patient's own.
GENERAL = (
    *_dimensions(
        "standard",
        """ectopic_timing_score ectopy_score alike_early_score alike_pause_score family_early_score
        irregularity_pct fibrillation_score p_steadiness p_sinus_correlation family_share_pct""",
    ),
    *_dimensions(
        "log",
        """rr_before_expected_ratio rr_before_sinus_ratio novelty_ratio t_novelty_ratio qrs_area_border_mm
        qrs_slowness_ms qrs_length_ratio qrs_slope_mismatch alike_novelty_ratio family_novelty_ratio
        family_slowness_ms family_p_mismatch""",
    ),
    _PACING,
)
# What also tells one patient from another, and so helps only with the patients in the learning set.
LOCAL = (
    *_dimensions(
        "log",
        """rr_before_ms resting_rate_bpm sinus_rr_ms rr_before_previous_ratio rr_variability_pct qrs_ms
        qrs_curvature_mv_s2 qrs_amplitude_mv p_mismatch_1 p_mismatch_2 qrs_mismatch_1 qrs_mismatch_2
        qrs_difference_1 qrs_difference_2 t_mismatch_1 t_mismatch_2 t_difference_1 t_difference_2 noise_level
        alike_qrs_difference""",
    ),
    *_dimensions("shared", " ".join(SHAPE_KEYS[:12])),
)


def weighted_spaces(weights: Mapping[str, Floats]) -> tuple[Space, Space]:
    """The full space and the one for new patients, given each dimension's weight and its general weight."""
    pairs = {key: [round(float(weight), 4) for weight in pair] for key, pair in weights.items()}
    full = tuple(replace(d, weight=pairs[d.key][0], general=pairs[d.key][1]) for d in (*GENERAL, *LOCAL))
    general = tuple(replace(each, weight=each.general) for each in full if each.general)
    return Space("full", full), Space(GENERAL_SPACE, general)


def built_in_spaces(templates: Sequence[Template] = ()) -> dict[str, Space]:
    """The spaces that every project of beats has, by name."""
    spaces = (
        Space("paper", tuple(Dimension(key) for key in PAPER_KEYS)),
        Space("disease", tuple(Dimension(template.key) for template in templates or built_in_templates())),
        *weighted_spaces(read_weights("spaces")),
    )
    return {space.name: space for space in spaces}
