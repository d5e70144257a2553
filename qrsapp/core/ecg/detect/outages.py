"""Where a lead carries no heart's signal: it is missing, flat, railed, overloaded, or holds only hum."""

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.ecg.detect.conditioning import BLOCK, FRAME, RATE_HZ
from qrsapp.core.signals import bridge

_FLAT_MV = 0.006  # one step of a coarse converter. A live lead moves by several, even in asystole
_FLAT_S = 1.75  # longer than the exactly level baseline between a signal generator's beats
_RAILED_S = 0.5
_RAIL_MV = 1.0  # from the lead's median, at least
# A lead holds only interference where every block's range is this many beats high, and the band-pass leaves
# under this share of it.
_INTERFERENCE, _RESIDUE = 1.5, 0.06
_OVERLOAD_MV, _OVERLOAD_HEIGHTS = 1.0, 0.8  # a jump of the baseline within two frames, greater than both
_RECOVERY_FRAMES = 7  # for which an amplifier may stay blocked after it


def runs(mask: Mask) -> Ints:
    """(run, 2): the start and stop of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def block_ranges(window: Floats, block: int) -> Floats:
    """(lead, block): the peak-to-peak range in each block, NaN where a sample is missing."""
    starts = np.arange(0, window.shape[1], block)
    ranges: Floats = np.maximum.reduceat(window, starts, axis=1) - np.minimum.reduceat(window, starts, axis=1)
    return ranges


def bridge_outages(window: Floats, ranges: Floats, block: int) -> Mask | None:
    """Draw lines across the missing and dead samples, in place, and say which they were, if any."""
    spans = [_dead_spans(lead, own, block) for lead, own in zip(window, ranges, strict=True)]
    if not any(spans) and np.isfinite(ranges).all():
        return None
    absent = ~np.isfinite(window)
    for lead, missing, dead in zip(window, absent, spans, strict=True):
        for start, stop in dead:
            lead[start:stop], missing[start:stop] = np.nan, True
        bridge(lead)
    return absent


def only_interference(ranges: Floats, peaks: Floats, heights: Floats) -> Mask:
    """(lead, frame): a lead that has come off picks up hum, which the filter would turn into an asystole."""
    least = np.minimum.reduceat(ranges, np.arange(0, ranges.shape[1], FRAME // BLOCK), axis=1)
    loud: Mask = least > _INTERFERENCE * heights
    if not loud.any():
        return loud
    empty = np.pad(loud & (peaks < _RESIDUE * least) & (peaks < heights / 2), ((0, 0), (1, 1)))
    interference: Mask = loud & (empty[:, :-2] | empty[:, 1:-1] | empty[:, 2:])  # its edges pass the filter
    return interference


def overloaded(window: Floats, frame: int, heights: Floats) -> Mask:
    """(lead, frame): at and after a jump of the baseline, when the amplifier may pass no beats."""
    starts = np.arange(0, window.shape[1], frame)
    levels = np.add.reduceat(window, starts, axis=1) / np.diff(starts, append=window.shape[1])
    change = np.abs(levels - levels.take(np.arange(len(starts)) - 2, axis=1, mode="clip"))
    jumps = np.cumsum(change > np.maximum(_OVERLOAD_MV, _OVERLOAD_HEIGHTS * heights), axis=1)
    jumps[:, _RECOVERY_FRAMES:] -= jumps[:, :-_RECOVERY_FRAMES]
    recent: Mask = jumps > 0
    return recent


def _dead_spans(lead: Floats, ranges: Floats, block: int) -> list[tuple[int, int]]:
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
