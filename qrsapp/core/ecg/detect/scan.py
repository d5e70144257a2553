"""One pass of the network over a recording's first two leads, a few minutes at a time."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.ecg.detect import conditioning
from qrsapp.core.ecg.detect.conditioning import BLOCK, FRAME
from qrsapp.core.ecg.detect.network import BEAT, CELL, NOISE, TRUST, VF, decode, encode, pooled
from qrsapp.core.ecg.detect.outages import block_ranges, dead_spans, runs
from qrsapp.core.ecg.detect.peaks import Peaks, find_peaks
from qrsapp.core.ecg.detect.trains import choose_beats
from qrsapp.core.ecg.sampling import bridge
from qrsapp.core.parallel import in_pieces
from qrsapp.core.progress import Progress
from qrsapp.core.records.recording import Recording

_WINDOW, _MARGIN = 270, 8  # frames
_WORKING_BYTES = 30_000_000
_BLOCKS = FRAME // BLOCK  # in a frame
_DEAD_TRUST = -1e4  # gives a lead no weight
_DISTRUST = 2.0  # by which the first lead's trust must fall short for a mark to go by the second
# A lead holds only interference where every block's range is this many beats high, and the band-pass leaves
# under this share of it.
_INTERFERENCE, _RESIDUE = 1.5, 0.06
_SURE = 6.0  # the log odds of noise there


@dataclass(frozen=True)
class Scan:
    """What the network and the samples show, in a window or a whole recording."""

    frame: int  # samples of the recording
    vf: Floats  # each frame's log odds; 0 where there is no signal
    noise: Floats  # the same, of the least noisy lead
    lost: Ints  # (stretch, 2): the samples at which every lead is missing or dead
    peaks: list[Peaks]  # in samples of the recording. A beat at a seam may be in both windows


def scan(recording: Recording, weights: Arrays, progress: Progress, with_beats: bool) -> Scan:
    """Run the network over a recording. Memory grows by only a few numbers a second."""
    frame = conditioning.block_samples(recording.fs) * _BLOCKS
    frames = ceil(recording.length / frame)
    edges = np.linspace(0, frames, max(ceil(frames / _WINDOW), 1) + 1).astype(int).tolist()
    pieces = [(recording, weights, with_beats, *span) for span in pairwise(edges) if frames]
    parts = [Scan(frame, np.empty(0), np.empty(0), np.empty((0, 2), np.int64), [])]
    progress.check()
    # Freeing one large block makes glibc keep that much memory (mallopt(3), M_MMAP_THRESHOLD). Otherwise it
    # returns each window's arrays to the system, and the page faults nearly double the time.
    np.empty(_WORKING_BYTES, np.uint8)
    with in_pieces(_scan_window, pieces) as results:
        for done, part in enumerate(results, 1):
            progress.report(done / len(pieces))
            parts.append(part)
    return Scan(
        frame,
        np.concatenate([part.vf for part in parts]),
        np.concatenate([part.noise for part in parts]),
        np.concatenate([part.lost for part in parts]),
        [peaks for part in parts for peaks in part.peaks],
    )


def _scan_window(recording: Recording, weights: Arrays, with_beats: bool, start: int, stop: int) -> Scan:
    """The frames from `start` to `stop`, read with a margin."""
    block = conditioning.block_samples(recording.fs)
    frame, first = block * _BLOCKS, max(start - _MARGIN, 0)
    last = min((stop + _MARGIN) * frame, recording.length)
    window = recording.read(first * frame, last, range(min(len(recording.leads), 2)))
    ranges = block_ranges(window, block)
    absent = _bridge_outages(window, ranges, block)
    wave = conditioning.condition(window, block)
    peaks = conditioning.frame_peaks(wave)
    live = _live(absent, frame, peaks.shape)
    heights = conditioning.usual_heights(peaks, live)
    layers = encode(weights, conditioning.scaled(wave, heights))

    judged, kept = layers["frames"], slice(start - first, stop - first)
    vf = pooled(judged[..., VF], np.where(live, judged[..., TRUST], _DEAD_TRUST))
    noise = np.where(_only_interference(ranges, peaks, heights), _SURE, judged[..., NOISE])
    noise = np.where(live, noise, np.inf).min(axis=0)
    vf, noise = (np.where(live.any(axis=0), odds, 0)[kept] for odds in (vf, noise))
    lost: Ints = np.empty((0, 2), np.int64)
    if absent is not None:
        lost = start * frame + runs(np.logical_and.reduce(absent[:, kept.start * frame : kept.stop * frame]))
    if not with_beats:
        return Scan(frame, vf, noise, lost, [])

    cells = decode(weights, layers)
    trust = np.where(_live(absent, block * CELL / BLOCK, cells.shape[:2]), cells[..., TRUST], _DEAD_TRUST)
    beats = choose_beats(pooled(cells[..., BEAT], trust))
    beats = beats[(beats >= kept.start * FRAME - CELL) & (beats < kept.stop * FRAME + CELL)]
    shortfall = (trust[-1] - trust[0]).take((beats // CELL).astype(np.intp), mode="clip")
    found = find_peaks(wave, beats, (shortfall > _DISTRUST).astype(np.intp))
    upright, inverted = (first * frame + each * block / BLOCK for each in (found.upright, found.inverted))
    return Scan(frame, vf, noise, lost, [replace(found, upright=upright, inverted=inverted)])


def _bridge_outages(window: Floats, ranges: Floats, block: int) -> Mask | None:
    """Draw lines across the missing and dead samples, in place, and say which they were, if any."""
    spans = [dead_spans(*each, block) for each in zip(window, ranges, strict=True)]
    if not any(spans) and np.isfinite(ranges).all():
        return None
    absent = ~np.isfinite(window)
    for lead, missing, dead in zip(window, absent, spans, strict=True):
        for start, stop in dead:
            lead[start:stop], missing[start:stop] = np.nan, True
        bridge(lead)
    return absent


def _live(absent: Mask | None, step: float, shape: tuple[int, ...]) -> Mask:
    """(lead, step): whether a lead has signal in most of each step of so many samples."""
    if absent is None:
        return np.ones(shape, bool)
    starts = (np.arange(shape[1]) * step).astype(np.intp).clip(max=absent.shape[1] - 1)
    live: Mask = np.add.reduceat(absent, starts, axis=1) < np.diff(starts, append=absent.shape[1]) / 2
    return live


def _only_interference(ranges: Floats, peaks: Floats, heights: Floats) -> Mask:
    """(lead, frame): a lead that has come off picks up hum, which the filter would turn into an asystole."""
    least = np.minimum.reduceat(ranges, np.arange(0, ranges.shape[1], _BLOCKS), axis=1)
    loud = least > _INTERFERENCE * heights
    empty = np.pad(loud & (peaks < _RESIDUE * least) & (peaks < heights / 2), ((0, 0), (1, 1)))
    interference: Mask = loud & (empty[:, :-2] | empty[:, 1:-1] | empty[:, 2:])  # its edges pass the filter
    return interference
