"""Real ECG altered to show what the databases have little of. A window is (lead, time) in mV."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, sosfilt

from qrsapp.core.arrays import Floats, Ints, Mask


def monitored(window: Floats, fs: float, rng: Generator) -> Floats:
    """The window through the narrow causal band-pass of a bedside monitor or a hand-held recorder."""
    band = rng.uniform(0.4, 2), rng.uniform(20, 45)
    return sosfilt(butter(rng.integers(1, 3), band, "bandpass", fs=fs, output="sos"), window - window[:, :1])


def blocked(window: Floats, fs: float, beats: Ints, rng: Generator) -> tuple[Floats, Ints]:
    """Some beats' QRS and T wave taken out, as in heart block, and the beats that are left."""
    window = window.copy()
    runs = np.repeat(rng.random(len(beats)) < rng.uniform(0.1, 0.5), rng.choice([1, 1, 2, 3, 6, 12, 30]))
    runs |= rng.random() < 0.08  # a ventricular standstill throughout
    dropped = np.flatnonzero(runs[: len(beats) - 2]) + 1
    p_wave_s = rng.choice([0.28, 0.28, 0.07])  # the shorter takes the next P wave too, as in sinus arrest
    for beat in dropped:
        stop = max(beats[beat + 1] - p_wave_s * fs, beats[beat] + 0.15 * fs)
        part = window[:, max(int(beats[beat] - 0.08 * fs), 0) : int(stop)]
        part[:] = np.linspace(part[:, 0], part[:, -1], part.shape[1], axis=1)
    window += rng.normal(size=window.shape) * rng.exponential(0.05 * window.std(axis=1, keepdims=True))
    return window, np.delete(beats, dropped)


def blunted(window: Floats, fs: float, rng: Generator) -> Floats:
    """Stretches made small and smooth, as by an amplifier that recovers from overload."""
    window = window.copy()
    for start in range(int(5 * fs), window.shape[1] - 1, int(16 * fs)):
        part = window[:, start : start + int(fs * rng.uniform(2, 8))]
        smooth = gaussian_filter1d(part, fs * rng.uniform(0.004, 0.025))
        line = np.linspace(part[:, 0], part[:, -1], part.shape[1], axis=1)
        part[:] = line + (smooth - line) * rng.uniform(0.25, 1, (len(part), 1))
    return window


def overflowing(window: Floats, fs: float, beats: Ints, rng: Generator) -> Floats:
    """The window wrapped round a converter's range that is too small, which makes each QRS a burst."""
    level, t_wave = window - gaussian_filter1d(window, 0.3 * fs), np.arange(int(0.12 * fs), int(0.4 * fs))
    heights = np.median(np.abs(level.take(beats[:, None] + t_wave, axis=1, mode="clip")).max(axis=2), axis=1)
    span = heights[:, None] * rng.uniform(2, 3.5) + 0.01
    return (level + span / 2) % span - span / 2


def fibrillating(window: Floats, fs: float, beats: Ints, rng: Generator) -> tuple[Floats, Mask]:
    """Stretches replaced by simulated VF or flutter, faster and steadier than most of the real, and where."""
    time, window, vf = np.arange(window.shape[1]) / fs, window.copy(), np.zeros(window.shape[1], bool)

    def drift(every_s: float) -> Floats:
        knots = np.arange(0, time[-1] + every_s, every_s)
        return gaussian_filter1d(np.interp(time, knots, rng.normal(size=len(knots))), 0.03 * fs)

    for start in beats[np.searchsorted(beats, np.arange(5, time[-1] - 20, 30) * fs).clip(max=len(beats) - 1)]:
        span = slice(start + int(0.3 * fs), start + int(rng.uniform(6, 26) * fs))
        hz, unsteady = rng.uniform(4, 8.5), rng.uniform(0, 1.3)
        for lead, size in zip(window, window.std(axis=1) * rng.lognormal(0.2, 0.5), strict=True):
            turn = 2 * np.pi * hz * time + unsteady * (drift(0.25) + 2 * drift(1))
            wave = np.sin(turn) + sum(
                rng.uniform(0, 0.6) / n * np.sin(n * turn + rng.uniform(0, 7)) for n in (2, 3)
            )
            lead[span] = np.median(lead) + (size * wave * np.exp(0.35 * unsteady * drift(0.5)))[span]
        vf[span] = True
    return window, vf


def retimed(window: Floats, fs: float, beats: Ints, wide: Mask, rng: Generator) -> tuple[Floats, Ints]:
    """The window's own beats laid at a new rate: a tachycardia, mostly of its wide beats, or a slow rhythm.

    The ST segment and T wave are stretched with the cycle, and the T wave's height varies.
    """
    use_wide = wide.sum() > 2 and rng.random() < 0.8
    alone = (
        np.minimum(np.diff(beats, prepend=0), np.diff(beats, append=window.shape[1]) - 0.1 * fs) > 0.4 * fs
    )
    sources = beats[alone & (wide == use_wide)]
    if not len(sources):
        return window, beats
    cycle = rng.uniform(0.3 if wide[np.isin(beats, sources)].any() else 0.22, 0.55)
    cycle = rng.uniform(1, 2.5) if rng.random() < 0.25 else cycle
    cycles = cycle * np.exp(rng.normal(0, rng.choice([0.01, 0.03, 0.2]), int(window.shape[1] / fs / cycle)))
    placed = (np.cumsum(np.maximum(cycles, min(cycle, 0.27))) * fs).astype(int)
    placed = placed[placed < window.shape[1]]
    stretch = np.clip(np.sqrt(cycle / 0.75), 0.6, 1.35)
    offsets = np.arange(int(-0.12 * fs), int((0.07 + 0.38 * stretch) * fs))
    source_s = np.minimum(offsets / fs, 0.07) + np.maximum(offsets / fs - 0.07, 0) / stretch
    gain = np.interp(source_s, [-0.12, -0.09, 0.07, 0.2, 0.4, 0.45], [0, 1, 1, *[rng.uniform(0.6, 2)] * 2, 0])
    shapes = window[:, rng.choice(sources, 3)[:, None] + np.rint(source_s * fs).astype(int)]
    shapes = (shapes - np.linspace(shapes[..., 0], shapes[..., -1], len(offsets), axis=2)) * gain
    result = rng.normal(0, 0.008, (len(window), window.shape[1] + 2 * len(offsets)))
    for number, beat in enumerate(placed):
        result[:, beat + offsets] += shapes[:, number * 3 // len(placed)] * rng.normal(1, 0.06)
    return result[:, : window.shape[1]], placed
