"""One pass of the network over a recording's first two leads, a few minutes at a time."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.ecg.detect import conditioning, outages
from qrsapp.core.ecg.detect.conditioning import BLOCK, FRAME
from qrsapp.core.ecg.detect.fast_hearts import rate_beyond_range, spike_rates
from qrsapp.core.ecg.detect.judgement import Judgement, judge_window, live_steps, trust_where
from qrsapp.core.ecg.detect.network import BEAT, CELL, decode, pooled
from qrsapp.core.ecg.detect.peaks import Peaks, find_peaks
from qrsapp.core.ecg.detect.trains import choose_beats
from qrsapp.core.memory import share_freed_memory
from qrsapp.core.parallel import in_pieces
from qrsapp.core.progress import Progress
from qrsapp.core.records.recording import Recording

_WINDOW, _MARGIN = 270, 8  # frames
_DISTRUST = 2.0  # by which the first lead's trust must fall short for a mark to go by the second
_EDGE_S = 0.02  # a peak nearer than this to an end of the recording may be made by the cut
_CLOSEST_S = 0.12  # two marks nearer than this are of one beat


@dataclass(frozen=True)
class Scan:
    """What the network and the samples show in a recording."""

    frame: int  # samples of the recording
    vf: Floats  # each frame's log odds
    noise: Floats  # the same, of the least noisy lead
    disturbed: Mask  # the frames in which no lead is calm enough to prove a pause
    lost: Ints  # (stretch, 2): the samples at which every lead is missing or dead
    beats: Ints  # rising samples, some of which may lie in VF or noise
    unsearched: Ints  # (stretch, 2): the samples in which no beats were looked for
    excessive_bpm: float | None  # the rate of a heart that is too fast for the network


class _Part(NamedTuple):
    """One window's share of a `Scan`. A beat at a seam may be in both windows."""

    vf: Floats
    noise: Floats
    disturbed: Mask
    lost: Ints
    rates: Floats
    unsearched: Ints
    peaks: Peaks | None


def scan(recording: Recording, weights: Arrays, progress: Progress, every_beat: bool = True) -> Scan:
    """Run the network over a recording that is not empty. Memory grows by only a few numbers a second.

    Without `every_beat`, beats are looked for only where the signal is disturbed, as the episodes need.
    """
    frame = conditioning.block_samples(recording.fs) * FRAME // BLOCK
    frames = ceil(recording.length / frame)
    edges = np.linspace(0, frames, ceil(frames / _WINDOW) + 1).astype(int).tolist()
    pieces = [(recording, weights, every_beat, *span) for span in pairwise(edges)]
    share_freed_memory()
    parts: list[_Part] = []
    with in_pieces(_scan_window, pieces) as results:
        for part in results:
            parts.append(part)
            progress.report(len(parts) / len(pieces))
    *columns, peaks = zip(*parts, strict=True)
    vf, noise, disturbed, lost, rates, unsearched = map(np.concatenate, columns)
    beats = _beats([each for each in peaks if each], recording)
    return Scan(frame, vf, noise, disturbed, lost, beats, unsearched, rate_beyond_range(rates))


def _scan_window(recording: Recording, weights: Arrays, every_beat: bool, start: int, stop: int) -> _Part:
    """The frames from `start` to `stop`, read with a margin."""
    block = conditioning.block_samples(recording.fs)
    frame, first = block * FRAME // BLOCK, max(start - _MARGIN, 0)
    kept, last = slice(start - first, stop - first), min((stop + _MARGIN) * frame, recording.length)

    def judge(leads: int) -> Judgement:
        return judge_window(recording.read(first * frame, last, range(leads)), block, weights)

    leads = min(len(recording.leads), 2)
    seen = judge(leads if every_beat else 1)
    if len(seen.wave) < leads and not seen.calm:  # an episode is of all leads, so a calm one rules it out
        seen = judge(leads)
    nowhere = np.zeros(0, bool) if seen.absent is None else np.logical_and.reduce(seen.absent)
    lost = start * frame + outages.runs(nowhere[kept.start * frame : kept.stop * frame])
    rates = spike_rates(seen.window[0], recording.fs)
    found = seen.vf[kept], seen.noise[kept], seen.disturbed[kept], lost, rates
    if not (every_beat or seen.disturbed.any()):
        return _Part(*found, np.array([[start, stop]]) * frame, None)

    cells = decode(weights, seen.layers)
    trust = trust_where(live_steps(seen.absent, block * CELL / BLOCK, cells.shape[:2]), cells)
    beats = choose_beats(pooled(cells[..., BEAT], trust), seen.noise, seen.wave)
    beats = beats[(beats >= kept.start * FRAME - CELL) & (beats < kept.stop * FRAME + CELL)]
    shortfall = (trust[-1] - trust[0]).take((beats // CELL).astype(np.intp), mode="clip")
    peaks = find_peaks(seen.wave, beats, (shortfall > _DISTRUST).astype(np.intp))
    return _Part(*found, np.empty((0, 2), np.int64), peaks.moved(first * frame, block / BLOCK))


def _beats(windows: list[Peaks], recording: Recording) -> Ints:
    lean = np.sum([peaks.lean for peaks in windows], axis=0)
    marks = np.concatenate([np.empty(0), *(peaks.marks(lean) for peaks in windows)])
    beats = np.sort(np.rint(marks).astype(np.int64))
    edge = _EDGE_S * recording.fs
    beats = beats[(beats >= edge) & (beats < recording.length - edge)]
    return beats[np.diff(beats, prepend=-np.inf) > _CLOSEST_S * recording.fs]
