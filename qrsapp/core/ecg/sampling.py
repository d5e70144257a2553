"""The filtered signal around each beat, at times that do not depend on the sampling rate."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.signals import sliding, sliding_product

_LOW_PASS_HZ = 40.0
_TAPER_MS = 36.0  # half the length of the low-pass filter
_BASELINE_SD_S = 0.375  # of the Gaussian that passes half of 0.5 Hz
_BLOCK_S = 0.05
_SMOOTHED = 64  # blocks at a time
_KNOT_MS = 150.0
_STILL_MV = 1e-5
MARGIN_S = 2.0  # signal needed on either side of a beat


@dataclass(frozen=True)
class Sampler:
    """A finite signal (lead, time) in mV, read through a zero-phase 0.5-40 Hz band-pass."""

    signal: Floats
    fs: float
    block: int  # samples
    means: Floats  # (lead, block)
    baseline: Floats  # (lead, block)

    @classmethod
    def of(cls, signal: Floats, fs: float) -> "Sampler":
        """Estimate the signal's baseline. The low-pass is applied only where `at` reads."""
        size = round(_BLOCK_S * fs)
        blocks = signal[:, : signal.shape[1] // size * size].reshape(len(signal), -1, size)
        means = blocks @ np.full(size, 1 / size, np.float32)
        smoother = _smoother(_BASELINE_SD_S * fs / size)
        reach, count = (len(smoother) - _SMOOTHED) // 2, means.shape[1]
        padded = np.zeros((len(means), count + len(smoother)), np.float32)
        padded[:, reach : reach + count] = means
        baseline = sliding_product(padded, smoother, _SMOOTHED).reshape(len(means), -1)[:, :count]
        return cls(signal, fs, size, means, baseline)

    def stillness(self, first: Floats | Ints, last: Floats | Ints) -> Floats:
        """The share of each span of samples in which the first lead does not move at all."""
        still = np.r_[0, np.cumsum(np.abs(np.diff(self.means[0])) < _STILL_MV)]
        start = np.clip(first // self.block, 0, len(still) - 2).astype(np.intp)
        stop = np.clip(last // self.block, start + 1, len(still) - 1).astype(np.intp)
        share: Floats = (still[stop] - still[start]) / (stop - start)
        return share

    def at(self, lead: int, peaks: Ints, times_ms: Floats) -> Floats:
        """(beat, time) in mV, at rising times relative to each peak."""
        first, low_pass, knots_ms, spline = _operators(self.fs, tuple(times_ms))
        snippets = sliding(self.signal[lead], len(low_pass))[peaks + first]
        blocks = (peaks[:, None] + knots_ms * self.fs / 1000 - (self.block - 1) / 2) / self.block
        baseline = np.interp(blocks, np.arange(self.baseline.shape[1]), self.baseline[lead])
        filtered: Floats = snippets @ low_pass - baseline.astype(np.float32) @ spline
        return filtered


@lru_cache(maxsize=16)
def _smoother(sd: float) -> Floats:
    """(block in, block out): a Gaussian of `sd` blocks."""
    reach = round(3 * sd)
    lag = np.arange(-reach, _SMOOTHED + reach)[:, None] - np.arange(_SMOOTHED)
    gaussian = np.exp(-0.5 * (lag / sd) ** 2) * (abs(lag) <= reach)
    smoother: Floats = (gaussian / gaussian.sum(axis=0)).astype(np.float32)
    return smoother


@lru_cache(maxsize=16)
def _operators(fs: float, times: tuple[float, ...]) -> tuple[int, Floats, Floats, Floats]:
    """Two matrices onto `times`: from the samples starting at an offset, and from the baseline at knots.

    The first is a Hann-tapered sinc, which filters and interpolates in one step.
    """
    times_ms = np.array(times)
    first, last = (int(ms * fs / 1000) for ms in (times[0] - _TAPER_MS, times[-1] + _TAPER_MS))
    lag_ms = np.arange(first, last + 1)[:, None] * 1000 / fs - times_ms
    taper = np.cos(np.pi / 2 * np.clip(lag_ms / _TAPER_MS, -1, 1)) ** 2
    low_pass = np.sinc(2 * min(_LOW_PASS_HZ, fs / 2) * lag_ms / 1000) * taper.round(9)
    knots_ms = np.arange(times[0], times[-1] + _KNOT_MS, _KNOT_MS)
    spline = np.maximum(1 - np.abs(knots_ms[:, None] - times_ms) / _KNOT_MS, 0)
    return first, (low_pass / low_pass.sum(axis=0)).astype(np.float32), knots_ms, spline.astype(np.float32)
