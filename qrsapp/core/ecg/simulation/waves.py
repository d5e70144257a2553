"""Simulated ECG waves.

As in McSharry's model, each wave is a Gaussian bump. Here a bump has a width for each flank, and its own
height in leads MLII and V1.
"""

import numpy as np

from qrsapp.core.arrays import Floats

# A wave: its peak (ms from the beat), the widths of its rise and fall (ms), its height in each lead (mV).
CENTRE, TIMES, HEIGHTS = 0, slice(0, 3), slice(3, 5)
Waves = list[tuple[float, float, float, float, float]]
SINUS_P: Waves = [(-12, 16, 16, 0.09, 0.06), (14, 16, 16, 0.08, -0.05)]
ECTOPIC_P: Waves = [(15, 15, 15, -0.13, 0.08)]
SPIKE: Waves = [(-72, 1.8, 1.8, 1.0, -0.8)]
# Each complex ends with its T wave, timed for a rate of 60. After a wide complex it points the other way.
COMPLEXES: dict[str, Waves] = {
    "N": [(-26, 7, 6, -0.10, 0), (-14, 10, 7, 0, 0.22), (0, 10, 8, 1.30, 0), (14, 9, 12, 0, -0.95),
          (24, 6, 9, -0.24, 0), (270, 58, 36, 0.32, 0.08)],
    "L": [(-18, 16, 16, 0.72, -0.75), (26, 18, 17, 0.80, -0.95), (4, 22, 22, 0.10, -0.55),
          (305, 75, 40, -0.30, 0.50)],
    "R": [(-24, 7, 6, -0.08, 0), (-12, 9, 7, 0, 0.28), (0, 10, 8, 1.05, 0), (14, 8, 9, 0, -0.35),
          (52, 19, 16, -0.36, 0.85), (295, 58, 38, 0.28, -0.24)],
    "outflow tract": [(0, 27, 22, 1.85, -0.70), (30, 20, 21, 0.45, -1.05), (290, 78, 44, -0.62, 0.55)],
    "left ventricle": [(-48, 13, 12, 0.16, 0), (0, 22, 27, -1.55, 1.25), (44, 15, 17, -0.30, 0.35),
                       (290, 76, 44, 0.58, -0.45)],
    "/": [(0, 28, 24, -1.15, -0.95), (46, 22, 22, -0.50, -0.55), (320, 80, 46, 0.52, 0.42)],
}  # fmt: skip


def draw(waves: Floats, fs: float, length: int) -> Floats:
    """The sum of the waves as (lead, time), each drawn out to four widths either side."""
    centre, rise, fall = waves[:, TIMES].T * fs / 1000
    first = np.ceil(centre - 4 * rise).astype(int).clip(0, length)
    counts = np.ceil(centre + 4 * fall).astype(int).clip(0, length) - first
    wave = np.repeat(np.arange(len(waves)), counts)
    sample = np.arange(len(wave)) + (first - np.cumsum(counts) + counts)[wave]
    offset = sample - centre[wave]
    bump = np.exp(-0.5 * (offset / np.where(offset < 0, rise[wave], fall[wave])) ** 2)
    return np.array([np.bincount(sample, bump * mv[wave], length) for mv in waves[:, HEIGHTS].T])
