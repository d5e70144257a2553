"""What is measured of every beat."""

import numpy as np

from qrsapp.core.space.cases import Parameter

# The times of a stored waveform's points, relative to the beat: close together round the QRS.
WAVE_MS = np.concatenate([np.arange(-300.0, -72, 12), np.arange(-72, 104, 8), np.arange(104, 441, 15)[:23]])

AT_EDGE, IN_GAP, ON_FLAT_LEAD, ALONE = 1, 2, 3, 4
FLAWS = {
    AT_EDGE: "at the edge of the record",
    IN_GAP: "in a gap in the signal",
    ON_FLAT_LEAD: "on a flat lead",
    ALONE: "in a record with no RR interval",
}


def _group(heading: str, *entries: tuple[str, str, str]) -> tuple[Parameter, ...]:
    return tuple(Parameter(key, title, unit, heading) for key, title, unit in entries)


QRS = _group(
    "QRS and ST",
    ("qrs_ms", "QRS length", "ms"),
    ("qrs_area_border_mm", "QRS area over border", "mm"),
    ("qrs_curvature_mv_s2", "QRS mean second derivative", "mV/s²"),
    ("qrs_amplitude_mv", "QRS amplitude", "mV"),
    ("qrs_onset_ms", "QRS onset", "ms"),
    ("qrs_end_ms", "QRS end", "ms"),
    ("st_mv", "ST level", "mV"),
    ("st_deviation_mv", "ST deviation of neighbouring beats", "mV"),
)
RHYTHM = _group(
    "Rhythm",
    ("rr_before_ms", "RR before", "ms"),
    ("rr_after_ms", "RR after", "ms"),
    ("prematurity_pct", "Prematurity", "%"),
    ("rr_before_local_ratio", "RR before / local RR", "×"),
    ("rr_after_local_ratio", "RR after / local RR", "×"),
    ("rr_before_usual_ratio", "RR before / usual RR", "×"),
    ("rr_after_usual_ratio", "RR after / usual RR", "×"),
    ("rr_after_before_ratio", "RR after / RR before", "×"),
    ("rr_before_previous_ratio", "RR before / previous RR", "×"),
    ("irregularity_pct", "Irregularity", "%"),
    ("resting_rate_bpm", "Resting rate", "bpm"),
)
RELATIVE = _group(
    "Against the usual beat",
    ("qrs_length_ratio", "QRS length / usual", "×"),
    ("qrs_area_border_ratio", "QRS area over border / usual", "×"),
    ("qrs_curvature_ratio", "QRS second derivative / usual", "×"),
    ("qrs_amplitude_ratio", "QRS amplitude / usual", "×"),
    *(
        (f"{wave.lower()}_{measure}_{lead}", f"{wave} {measure}, lead {lead}", "")
        for lead in (1, 2)
        for wave in ("P", "QRS", "T")
        for measure in ("likeness", "difference")
    ),
)

PARAMETERS = QRS + RHYTHM + RELATIVE
PAPER_KEYS = tuple(parameter.key for parameter in QRS[:3])
BETA_BLOCKER = Parameter("beta_blocker", "Takes a beta-blocker", "", "Patient")
