"""What is measured of every beat."""

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.space.cases import Parameter

# The times of a stored waveform's points, relative to the beat: close together round the QRS.
WAVE_MS: Floats = np.concatenate(
    [np.arange(-300.0, -72, 12), np.arange(-72, 104, 8), np.arange(104, 441, 15)]
)

AT_EDGE, IN_GAP, ON_FLAT_LEAD, ALONE, NOT_MEASURED = 1, 2, 3, 4, 5
FLAWS = {
    AT_EDGE: "at the edge of the record",
    IN_GAP: "in a gap in the signal",
    ON_FLAT_LEAD: "on a flat lead",
    ALONE: "in a record with no RR interval",
    NOT_MEASURED: "waiting for its recording, to be measured by this version",
}


def _group(heading: str, *entries: tuple[str, str, str]) -> tuple[Parameter, ...]:
    return tuple(Parameter(key, title, unit, heading) for key, title, unit in entries)


_QRS = _group(
    "QRS and ST",
    ("qrs_ms", "QRS length", "ms"),
    ("qrs_area_border_mm", "QRS area over border", "mm"),
    ("qrs_curvature_mv_s2", "QRS mean second derivative", "mV/s²"),
    ("qrs_amplitude_mv", "QRS amplitude", "mV"),
    ("qrs_slowness_ms", "QRS slowness", "ms"),
    ("qrs_onset_ms", "QRS onset", "ms"),
    ("qrs_end_ms", "QRS end", "ms"),
    ("st_mv", "ST level", "mV"),
    ("st_deviation_mv", "ST deviation of neighbouring beats", "mV"),
)
_RHYTHM = _group(
    "Rhythm",
    ("rr_before_ms", "RR before", "ms"),
    ("rr_after_ms", "RR after", "ms"),
    ("sinus_rr_ms", "Sinus RR", "ms"),
    ("prematurity_pct", "Prematurity", "%"),
    ("rr_before_sinus_ratio", "RR before / sinus RR", "×"),
    ("rr_before_expected_ratio", "RR before / expected RR", "×"),
    ("rr_after_expected_ratio", "RR after / expected RR", "×"),
    ("rr_previous_expected_ratio", "Previous RR / expected RR", "×"),
    ("rr_after_before_ratio", "RR after / RR before", "×"),
    ("rr_before_previous_ratio", "RR before / previous RR", "×"),
    ("irregularity_pct", "Irregularity", "%"),
    ("rr_variability_pct", "Variability without ectopics", "%"),
    ("resting_rate_bpm", "Resting rate", "bpm"),
    ("fibrillation_score", "Fibrillation-like rhythm", "score"),
    ("lone_early_score", "Early between its neighbours", "score"),
    ("early_run_score", "Well ahead of sinus rhythm", "score"),
    ("ectopic_timing_score", "Ectopic timing", "score"),
    ("ectopy_score", "Ectopic in its context", "score"),
)
_P_WAVE = _group(
    "P wave",
    ("p_sinus_correlation", "Likeness to the sinus P", ""),
    ("p_steadiness", "Steadiness of neighbouring P waves", ""),
    ("p_clarity", "Clarity of the sinus P", ""),
)
_PACING = _group(
    "Pacing",
    ("pacing_score", "Paced", "score"),
    ("spike_mv", "Height of the sharpest deflection", "mV"),
    ("spike_ratio", "Sharpest deflection / what follows it", "×"),
    ("spike_ms", "Time of the sharpest deflection", "ms"),
)
_RELATIVE = _group(
    "Against the usual beat",
    ("novelty_ratio", "Novelty of QRS and T", "×"),
    ("t_novelty_ratio", "Novelty of T", "×"),
    ("qrs_length_ratio", "QRS length / usual", "×"),
    ("qrs_area_border_ratio", "QRS area over border / usual", "×"),
    ("qrs_curvature_ratio", "QRS second derivative / usual", "×"),
    ("qrs_amplitude_ratio", "QRS amplitude / usual", "×"),
    ("qrs_slope_mismatch", "QRS slope mismatch", ""),
    *(
        (f"{wave.lower()}_{measure}_{lead}", f"{wave} {measure}, {ordinal} lead", "")
        for lead, ordinal in ((1, "first"), (2, "second"))
        for wave in ("P", "QRS", "T")
        for measure in ("mismatch", "difference")
    ),
    ("noise_level", "Noise in neighbouring beats", ""),
)
_ALIKE = _group(
    "Beats that look alike",
    ("alike_novelty_ratio", "Novelty of the most similar beats", "×"),
    ("alike_qrs_difference", "QRS difference of the most similar beats", ""),
    ("alike_pause_score", "Pause after the most similar beats", "score"),
    ("alike_early_score", "Earliness of the most similar beats", "score"),
    ("family_share_pct", "Share of beats with this shape", "%"),
    ("family_novelty_ratio", "Novelty of this shape", "×"),
    ("family_slowness_ms", "QRS slowness of this shape", "ms"),
    ("family_p_mismatch", "P mismatch of this shape", ""),
    ("family_early_score", "Earliness of this shape", "score"),
)

PARAMETERS = _QRS + _RHYTHM + _P_WAVE + _RELATIVE + _ALIKE + _PACING
PAPER_KEYS = tuple(parameter.key for parameter in _QRS[:3])
BETA_BLOCKER = Parameter("beta_blocker", "Takes a beta-blocker", "", "Patient")
