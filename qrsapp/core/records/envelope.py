"""A signal thinned for drawing, with its peaks kept, at any scale up to the whole recording."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.recording import Recording

_MOST_BLOCKS = 1_000_000
_LEVEL_STEP = 4
_READ_BLOCKS = 4_096
_PROBES = 8
_BASELINE_SD_S = 0.5


@dataclass(frozen=True)
class Envelope:
    """Each lead's lowest and highest value in blocks of samples, at several block lengths."""

    block: int
    levels: tuple[Floats, ...]  # (low or high, lead, block), each level four times coarser than the last

    def trace(self, start: int, stop: int, leads: list[int], columns: int) -> tuple[Floats, Floats]:
        """As `thinned`, from the coarsest level that still has a block for each column."""
        level = int(np.log(max((stop - start) / columns / self.block, 1)) / np.log(_LEVEL_STEP))
        level = min(level, len(self.levels) - 1)
        block = self.block * _LEVEL_STEP**level
        first = max(start, 0) // block
        low, high = self.levels[level][:, leads, first : max(-(-stop // block), first)]
        step = max(low.shape[1] // columns, 1)
        return _zigzag(first * block, block * step, *_extremes(low, high, step))


def build_envelope(recording: Recording, progress: Progress = SILENT) -> Envelope:
    """Read a recording once. The result takes at most 11 MB a lead, however long the recording is."""
    block = max(32, -(-recording.length // _MOST_BLOCKS))
    parts = []
    for start in range(0, recording.length, block * _READ_BLOCKS):
        progress.report(start / recording.length)
        signal = recording.read(start, min(start + block * _READ_BLOCKS, recording.length))
        parts.append(np.array(_extremes(signal, signal, block)))
    levels = [np.concatenate(parts, axis=2)]
    while levels[-1].shape[2] > 2_000:
        levels.append(np.array(_extremes(levels[-1][0], levels[-1][1], _LEVEL_STEP)))
    return Envelope(block, tuple(levels))


def thinned(
    recording: Recording, start: int, stop: int, leads: list[int], columns: int
) -> tuple[Floats, Floats]:
    """Sample positions, and each lead's values there: every sample, or the extremes of each column."""
    step = (stop - start) // max(columns, 1)
    if step < 4:
        return np.arange(start, stop, dtype=np.float64), recording.read(start, stop, leads)
    start -= start % step  # the same blocks wherever the window is, so that scrolling does not shimmer
    signal = recording.read(start, stop, leads)
    return _zigzag(start, step, *_extremes(signal, signal, step))


def levelled_columns(
    recording: Recording, lead: int, first_s: float, step_s: float, count: int
) -> tuple[Floats, Floats]:
    """A lead's lowest and highest mV about its baseline in each of `count` steps of time; NaN in gaps.

    Each step includes the first sample of the next, so that the columns join up when they are drawn.
    """
    margin = int(np.ceil(3 * _BASELINE_SD_S / step_s))
    times = first_s + step_s * np.arange(-margin, count + margin + 1)
    edges = np.round(times * recording.fs).astype(np.int64)
    signal = recording.read(int(edges[0]), int(edges[-1]) + 1, [lead])[0]
    edges -= edges[0]
    starts, following = edges[:-1], signal[edges[1:]]
    low = np.fmin(np.fmin.reduceat(signal, starts), following)
    high = np.fmax(np.fmax.reduceat(signal, starts), following)
    means = np.add.reduceat(signal[:-1], starts.clip(max=len(signal) - 2)) / np.maximum(np.diff(edges), 1)
    known = np.isfinite(means)
    bell = np.exp(-0.5 * (np.arange(-margin, margin + 1) * step_s / _BASELINE_SD_S) ** 2)
    weights = np.maximum(np.convolve(known, bell, "valid"), 1e-9)
    baseline = (np.convolve(np.where(known, means, 0), bell, "valid") / weights).astype(np.float32)
    return low[margin:-margin] - baseline, high[margin:-margin] - baseline


def usual_reach(recording: Recording) -> Floats:
    """(lead, 2): the mV that each lead usually reaches above and below its baseline."""
    width = round(6 * recording.fs)
    reaches = np.full((len(recording.leads), _PROBES, 2), 0.3)
    for probe, start in enumerate(np.linspace(0, max(recording.length - width, 0), _PROBES).astype(int)):
        for lead, signal in enumerate(recording.read(start, start + width)):
            if len(known := signal[np.isfinite(signal)]):
                reaches[lead, probe] = known.max() - np.median(known), np.median(known) - known.min()
    usual: Floats = np.maximum(np.quantile(reaches, 0.7, axis=1), 0.3)
    return usual


def peak_near(recording: Recording, sample: int, reach_ms: float = 60) -> int:
    """The sample near this one where the first lead is farthest from its surroundings."""
    reach = round(reach_ms * recording.fs / 1000)
    around = recording.read(sample - 4 * reach, sample + 4 * reach + 1, [0])[0]
    if np.isnan(around[4 * reach]):
        return sample
    return (
        sample - reach + int(np.nanargmax(np.abs(around - np.nanmedian(around))[3 * reach : 5 * reach + 1]))
    )


def _extremes(low: Floats, high: Floats, step: int) -> tuple[Floats, Floats]:
    edges = np.arange(0, low.shape[1], step)
    if not len(edges):
        return low, high
    return np.fmin.reduceat(low, edges, axis=1), np.fmax.reduceat(high, edges, axis=1)


def _zigzag(start: int, step: int, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Up through one block and down through the next."""
    pairs = np.stack([low, high], axis=2)
    pairs[:, 1::2] = pairs[:, 1::2, ::-1]
    return np.repeat(start + step * (np.arange(low.shape[1]) + 0.5), 2), pairs.reshape(len(low), -1)
