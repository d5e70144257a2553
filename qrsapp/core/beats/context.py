"""Parameters that set a beat against its neighbours and the patient's usual beat."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qrsapp.core.arrays import Floats
from qrsapp.core.beats.parameters import WAVE_MS

_RATIOS = {
    "qrs_length_ratio": "qrs_ms",
    "qrs_area_border_ratio": "qrs_area_border_mm",
    "qrs_curvature_ratio": "qrs_curvature_mv_s2",
    "qrs_amplitude_ratio": "qrs_amplitude_mv",
}


def running_median(values: Floats, reach: int) -> Floats:
    windows = sliding_window_view(np.pad(values, reach, "symmetric"), 2 * reach + 1)
    return np.sort(windows)[:, reach]


def context_parameters(own: dict[str, Floats], waves: Floats) -> dict[str, Floats]:
    before, after = (np.clip(own[key], 150, 3000) for key in ("rr_before_ms", "rr_after_ms"))
    local, usual = running_median(before, 10), before.mean()
    found = {
        "prematurity_pct": 100 * (1 - before / local),
        "rr_before_local_ratio": before / local,
        "rr_after_local_ratio": after / local,
        "rr_before_usual_ratio": before / usual,
        "rr_after_usual_ratio": after / usual,
        "rr_after_before_ratio": after / before,
        "rr_before_previous_ratio": before / np.r_[before[0], before[:-1]],
        "irregularity_pct": 100 * running_median(np.abs(after - before), 10) / local,
        "resting_rate_bpm": np.full(len(before), 60_000 / np.quantile(local, 0.9)),
        "st_deviation_mv": np.abs(running_median(own["st_mv"], 10)),
    }
    timely = before >= min(0.9, (before / local).max() - 1e-3) * local
    chosen = timely & (own["qrs_ms"] <= np.quantile(own["qrs_ms"][timely], 0.6))
    found |= {ratio: own[key] / np.median(own[key][chosen]) for ratio, key in _RATIOS.items()}
    template = np.median(waves[chosen], axis=0)
    for name, (start, stop) in {"p": (-250, -70), "qrs": (-70, 100), "t": (100, 420)}.items():
        part = slice(*np.searchsorted(WAVE_MS, (start, stop)))
        a, b = (w[..., part] - w[..., part].mean(axis=-1, keepdims=True) for w in (waves, template))
        aa, ab, bb = np.vecdot(a, a) + 1e-4, np.vecdot(a, b), np.vecdot(b, b) + 1e-4
        for lead in (0, 1):
            source = lead if template[1].any() else 0
            found[f"{name}_likeness_{lead + 1}"] = (ab / np.sqrt(aa * bb))[:, source]
            found[f"{name}_difference_{lead + 1}"] = np.sqrt((aa - 2 * ab + bb) / bb)[:, source]
    return found
