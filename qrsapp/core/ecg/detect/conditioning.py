"""A stretch of ECG as the network takes it: at about 125 Hz, band-passed, with each lead's usual height."""

from functools import lru_cache

import numpy as np

from qrsapp.core.arrays import Floats, Mask
from qrsapp.core.signals import extended, mirrored, sliding, sliding_product

RATE_HZ = 125
BLOCK = 32  # conditioned samples. A block spans a whole number of the recording's, so the rate is approximate
FRAME = 128  # conditioned samples: the step, of about a second, in which rhythm and quality are judged
LEAST_HEIGHT_MV = 0.12  # keeps the hiss and the P waves of a long asystole from being scaled up to beats
_LOW_PASS_HZ = 34.0
_TAPER_S = 0.056  # half the length of the low-pass filter: enough to stop mains hum at 50 Hz
_MAINS_CYCLES_S = 0.1  # whole cycles at 50 and at 60 Hz. The ends are continued at their mean over this time
_BASELINE_SD_S = 0.25  # of the Gaussian that passes half of 0.75 Hz
_BASELINE_STEP = 16
_HEIGHT_FRAMES = 3  # the span that is taken to hold a beat
_HEIGHT_REACH = 20  # spans either side: a pause or a burst of noise under a minute leaves the median alone


def block_samples(fs: float) -> int:
    """How many samples of a recording make one block."""
    return round(BLOCK * fs / RATE_HZ)


def condition(window: Floats, block: int) -> Floats:
    """A finite (lead, time) window of `block` samples a block, filtered and resampled, in whole frames."""
    low_pass = _low_pass(block)
    reach = (len(low_pass) - block) // 2
    spare = -window.shape[1] % (block * FRAME // BLOCK)
    ends = round(_MAINS_CYCLES_S * block * RATE_HZ / BLOCK)
    before, after = (end.mean(axis=1, keepdims=True) for end in (window[:, :ends], window[:, -ends:]))
    padded = np.concatenate([before.repeat(reach, 1), window, after.repeat(reach + spare, 1)], axis=1)
    wave = sliding_product(padded, low_pass, block).reshape(len(window), -1)
    means = wave.reshape(len(wave), -1, _BASELINE_STEP) @ np.full(_BASELINE_STEP, 1 / _BASELINE_STEP, "f4")
    smoother = _smoother()
    wave -= (sliding(extended(means, len(smoother) // 2), len(smoother)) @ smoother).reshape(wave.shape)
    return wave


def frame_peaks(wave: Floats) -> Floats:
    """(lead, frame): the greatest deflection in each frame."""
    return np.maximum.reduceat(np.abs(wave), np.arange(0, wave.shape[1], FRAME), axis=1)


def usual_heights(peaks: Floats, live: Mask | None = None) -> Floats:
    """(lead, frame): the running median height of the beats in mV, from the live frames of `frame_peaks`."""
    heights = np.zeros_like(peaks)
    for lead, height in enumerate(heights):
        frames = np.arange(len(height)) if live is None else np.flatnonzero(live[lead])
        if len(frames):
            starts = np.arange(0, len(frames), _HEIGHT_FRAMES)
            medians = running_median(np.maximum.reduceat(peaks[lead, frames], starts), _HEIGHT_REACH)
            height[:] = np.interp(np.arange(len(height)), frames[starts] + _HEIGHT_FRAMES // 2, medians)
    return np.hypot(heights, LEAST_HEIGHT_MV)


def running_median(values: Floats, reach: int) -> Floats:
    """The median of each value and `reach` more on either side, mirrored at the ends."""
    return np.sort(sliding(mirrored(values, reach), 2 * reach + 1))[:, reach]


def scaled(wave: Floats, heights: Floats) -> Floats:
    """The wave in units of its usual height."""
    return (wave.reshape(*heights.shape, FRAME) / heights[..., None]).reshape(wave.shape)


@lru_cache(maxsize=256)
def _low_pass(block: int) -> Floats:
    """(sample in, sample out) for one block: a Hann-tapered sinc, which filters and interpolates."""
    fs = block * RATE_HZ / BLOCK
    reach = int(_TAPER_S * fs) + 1
    lag_s = np.arange(-reach, block + reach)[:, None] / fs - np.arange(BLOCK) / RATE_HZ
    taper = np.cos(np.pi / 2 * np.clip(lag_s / _TAPER_S, -1, 1)).round(6) ** 2
    return _unit_gain(np.sinc(2 * min(_LOW_PASS_HZ, fs / 2) * lag_s) * taper)


@lru_cache(maxsize=1)
def _smoother() -> Floats:
    """(mean in, sample out): a Gaussian, which makes the baseline of the means of short steps."""
    reach = round(3 * _BASELINE_SD_S * RATE_HZ / _BASELINE_STEP)
    centres = (np.arange(-reach, reach + 1)[:, None] + 0.5) * _BASELINE_STEP - 0.5
    return _unit_gain(np.exp(-0.5 * ((centres - np.arange(_BASELINE_STEP)) / RATE_HZ / _BASELINE_SD_S) ** 2))


def _unit_gain(matrix: Floats) -> Floats:
    normalised: Floats = (matrix / matrix.sum(axis=0)).astype(np.float32)
    return normalised
