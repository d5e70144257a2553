"""The two spaces in which an answer spreads from its beat to others of the record."""

from collections.abc import Mapping

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.features.compare import QRS_MS, joined, section, size
from qrsapp.core.ecg.features.running import shifted
from qrsapp.core.ecg.features.starter import evened
from qrsapp.core.kernel import chunks
from qrsapp.core.space.cases import thin
from qrsapp.core.space.shape import fit_components

# For each parameter, the difference in its `evened` value over which an answer's influence falls to 1/e.
_ORIGIN_REACH = {
    "qrs_ms": 4.3,
    "qrs_curvature_ratio": 4.2,
    "qrs_amplitude_ratio": 3.9,
    "qrs_slope_mismatch": 14.0,
    "novelty_ratio": 7.0,
    "p_mismatch_1": 33.0,
    "noise_level": 10.0,
    "rr_before_sinus_ratio": 2.8,
    "rr_after_expected_ratio": 3.2,
    "ectopic_timing_score": 2.9,
    "alike_novelty_ratio": 3.9,
    "alike_pause_score": 3.4,
    "alike_early_score": 2.8,
    "family_early_score": 5.0,
}
_TIMING_REACH = {
    "rr_before_ms": 1.7,
    "rr_before_sinus_ratio": 1.0,
    "rr_before_expected_ratio": 0.7,
    "rr_after_before_ratio": 1.9,
    "rr_before_previous_ratio": 2.0,
    "fibrillation_score": 3.8,
    "early_run_score": 3.5,
    "ectopic_timing_score": 2.6,
    "ectopy_score": 2.6,
    "p_sinus_correlation": 4.8,
    "p_mismatch_1": 17.0,
    "p_mismatch_2": 24.0,
    "novelty_ratio": 9.0,
    "qrs_length_ratio": 3.1,
}
_P_MS, _T_MS, _WIDE_QRS_MS = (-250, -60), (104, 380), (-88, 220)
_SAMPLE = 3_000


def review_points(
    columns: Mapping[str, Floats], waves: Ints, ventricular: Floats, early: Floats
) -> tuple[Floats, Floats]:
    """Each beat's place in the space for its origin, and in that for its timing.

    `ventricular` and `early` are the first guesses that it is V, and that it is S rather than N.
    """
    sample = waves[thin(np.arange(len(waves)), _SAMPLE)].astype(np.float32)
    heights = np.median(size(section(sample, QRS_MS)), axis=0)[:, None] + 20
    gains = 1 / np.sqrt(heights * heights.sum())  # the usual QRS is of size 1, and a small lead counts more
    p_size = 1.5 * np.median(size(joined(section(gains * sample, _P_MS, degree=1)))) + 0.01

    def components(span_ms: tuple[int, int], count: int, unit: float, squeeze: float) -> Floats:
        """Of a span of the waveform. Sizes above `unit` are squeezed, so that no beat is far from all."""

        def view(part: Floats | Ints) -> Floats:
            points = joined(section(gains / unit * part, span_ms, degree=int(span_ms == _P_MS)))
            squeezed: Floats = points / np.maximum(size(points), 1)[:, None] ** squeeze
            return squeezed

        fitted = fit_components(view(sample), count)
        return np.vstack([fitted.project(view(waves[part])) for part in chunks(len(waves), waves[0].size)])

    qrs, outline = components(QRS_MS, 8, 1, 0.5), components(_WIDE_QRS_MS, 8, 0.01, 1)
    p, t = components(_P_MS, 6, float(p_size), 0.5), components(_T_MS, 4, 1, 0.5)
    p_around = np.mean([shifted(p, by) for by in range(-2, 3)], axis=0)  # clear of noise, in a run of beats
    beside = np.column_stack([shifted(early, -1), shifted(early, 1), shifted(ventricular, -1)])
    origin = (0.4 * outline, 0.33 * qrs, 0.37 * t, 0.12 * p, 0.32 * ventricular)
    timing = (0.17 * outline, 0.27 * p, 0.18 * p_around, 0.24 * early, 0.2 * beside)
    return _space(columns, _ORIGIN_REACH, origin, 0.4), _space(columns, _TIMING_REACH, timing, 0.35)


def _space(
    columns: Mapping[str, Floats], reach: Mapping[str, float], others: tuple[Floats, ...], variance: float
) -> Floats:
    """The coordinates side by side, scaled part of the way toward a total `variance`.

    So a record of much variety is not all strangers, and fine differences count in a uniform one.
    """
    points = np.column_stack([evened(columns, reach) / np.array([*reach.values()], np.float32), *others])
    points -= points.mean(axis=0)
    np.clip(points, -1.2, 1.2, out=points)
    points *= (variance / (np.vdot(points, points) / len(points) + 0.02)) ** 0.25
    return points
