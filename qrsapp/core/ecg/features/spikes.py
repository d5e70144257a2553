"""The sharpest deflection near the start of each QRS, which in a paced beat is the pacemaker's spike.

It is read from the unfiltered signal, since the stored waveforms' 40 Hz low-pass removes most of a spike.
"""

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.signals import sliding

SPIKE_KEYS = ("spike_mv", "spike_ratio", "spike_ms")
_STEP_S = 0.0055
_SEARCH_S = (-0.16, 0.03)  # a beat may be marked on its spike, or late in a wide complex
_AFTER_S = (0.022, 0.13)  # from the spike: the complex that it evokes, which is smooth
_FLOOR_MV = 0.003  # about the rounding noise of a Holter recorder


def spike_parameters(signal: Floats, fs: float, peaks: Ints) -> dict[str, Floats]:
    """SPIKE_KEYS, in the lead where the deflection stands out most. `signal` is (lead, time) in mV."""
    step = max(round(_STEP_S * fs), 1)
    first, last, near, far = (round(seconds * fs) for seconds in (*_SEARCH_S, *_AFTER_S))
    width = last + far - first + 1
    x = sliding(signal, width + 4 * step)[:, peaks + first - 2 * step]
    # The fourth difference, scaled so that a lone impulse keeps its height. It cancels any cubic.
    a, b, c, d, e = (x[..., tap * step : tap * step + width] for tap in range(5))
    sharpness = np.abs(c - (2 / 3) * (b + d) + (1 / 6) * (a + e))
    leads, beats = np.arange(len(signal))[:, None], np.arange(len(peaks))
    at = sharpness[..., : last - first + 1].argmax(axis=2)
    height = sharpness[leads, beats, at]
    after = sliding(sharpness, far - near + 1)[leads, beats, at + near].max(axis=2)
    ratio = height / (after + _FLOOR_MV)
    best = ratio.argmax(axis=0), beats
    return {"spike_mv": height[best], "spike_ratio": ratio[best], "spike_ms": (at[best] + first) * 1000 / fs}
