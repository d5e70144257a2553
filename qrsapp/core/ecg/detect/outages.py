"""Where a lead has no signal: its samples are missing, it is flat, or it rests at the end of its range."""

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.ecg.detect.conditioning import BLOCK, RATE_HZ

_FLAT_MV = 0.006  # one step of a coarse converter. A live lead moves by several, even in asystole
_FLAT_S = 1.75  # longer than the exactly level baseline between a signal generator's beats
_RAILED_S = 0.5
_RAIL_MV = 1.0  # from the lead's median, at least


def runs(mask: Mask) -> Ints:
    """(run, 2): the start and stop of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def block_ranges(window: Floats, block: int) -> Floats:
    """(lead, block): the peak-to-peak range in each block, NaN where a sample is missing."""
    starts = np.arange(0, window.shape[1], block)
    ranges: Floats = np.maximum.reduceat(window, starts, axis=1) - np.minimum.reduceat(window, starts, axis=1)
    return ranges


def dead_spans(lead: Floats, ranges: Floats, block: int) -> list[tuple[int, int]]:
    """The flat and the railed stretches of a lead, in samples. `ranges` are its `block_ranges`."""
    fs, spans = block * RATE_HZ / BLOCK, []
    still = ranges <= _FLAT_MV
    if not still.any():
        return []
    levels = lead[::block]
    usual = np.nanmedian(levels)
    # Two still blocks at different levels are two stretches.
    still[1:] &= ~(np.abs(np.diff(levels)) > _FLAT_MV)
    for first, last in (runs(still) * block).tolist():
        if last - first < _FLAT_S * fs - 3 * block and abs(lead[first] - usual) < _RAIL_MV:
            continue
        low, high = lead[first:last].min(), lead[first:last].max()
        if high - low > _FLAT_MV:  # a slow drift
            continue
        before, after = lead[max(first - 2 * block, 0) : first][::-1], lead[last : last + block]
        first, last = first - _while_within(before, low, high), last + _while_within(after, low, high)
        railed = abs(low - usual) >= _RAIL_MV and (high >= np.nanmax(lead) or low <= np.nanmin(lead))
        last = min(last, len(lead))
        if last - first >= min((_RAILED_S if railed else _FLAT_S) * fs, len(lead)):
            spans.append((first, last))
    return spans


def _while_within(values: Floats, low: float, high: float) -> int:
    """How many of the first values lie in a range."""
    return int(np.append((values >= low) & (values <= high), False).argmin())
