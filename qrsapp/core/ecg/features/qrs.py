"""The paper's three parameters (2.1), with amplitude and ST level, from one lead."""

import numpy as np

from qrsapp.core.arrays import Floats

_STEP_MS = 4.0
FINE_MS = np.arange(-180, 261, _STEP_MS, dtype=np.float32)
_MM_PER_MS = 0.025
_MM_PER_MV = 10.0
_LEVEL_BEFORE_ONSET_MS = 12.0
_ST_AFTER_END_MS = 60.0


def qrs_parameters(fine: Floats, onset_ms: Floats, end_ms: Floats) -> dict[str, Floats]:
    """Parameters of beats given as (beat, FINE_MS) in mV.

    The paper gives area and border no scale: ours is the chart's, 25 mm/s and 10 mm/mV. The area lies
    between the trace and the level just before the QRS; its border is the trace plus that base line.
    """
    level = _value_at(fine, onset_ms - _LEVEL_BEFORE_ONSET_MS)
    wave = fine - level[:, None]
    middle, half = (end_ms + onset_ms)[:, None] / 2, (end_ms - onset_ms)[:, None] / 2
    # The share of each point's step that lies in the QRS, so that nothing jumps as a boundary moves.
    share = np.clip((half - np.abs(FINE_MS - middle)) / _STEP_MS + 0.5, 0, 1)
    steps = np.maximum(share.sum(axis=1), 1)
    step_mm = _STEP_MS * _MM_PER_MS
    rise = np.diff(wave)
    area = np.vecdot(np.abs(wave), share) * _MM_PER_MV * step_mm
    trace = np.vecdot(np.sqrt((rise * _MM_PER_MV) ** 2 + step_mm**2), share[:, 1:] + share[:, :-1]) / 2
    bend = np.vecdot(np.abs(np.diff(rise)), share[:, 1:-1]) / (_STEP_MS / 1000) ** 2
    return {
        "qrs_ms": end_ms - onset_ms,
        "qrs_area_border_mm": area / (trace + steps * step_mm),
        "qrs_curvature_mv_s2": bend / steps,
        "qrs_amplitude_mv": np.ptp(wave * share, axis=1),
        "qrs_onset_ms": onset_ms,
        "qrs_end_ms": end_ms,
        "st_mv": _value_at(wave, end_ms + _ST_AFTER_END_MS),
    }


def _value_at(fine: Floats, time_ms: Floats) -> Floats:
    position = np.clip((time_ms - float(FINE_MS[0])) / _STEP_MS, 0, len(FINE_MS) - 1.001)
    fraction, whole = np.modf(position)
    rows, left = np.arange(len(fine)), whole.astype(np.intp)
    value: Floats = fine[rows, left] * (1 - fraction) + fine[rows, left + 1] * fraction
    return value
