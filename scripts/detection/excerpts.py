"""The databases cut into conditioned excerpts of two leads, as they are and altered."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import Generator

from detection.alterations import blocked, blunted, fibrillating, monitored, overflowing, retimed
from detection.references import UNKNOWN, Reference
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.detect.conditioning import (
    BLOCK,
    FRAME,
    block_samples,
    condition,
    frame_peaks,
    scaled,
    usual_heights,
)
from qrsapp.core.signals import bridge

CROP = 12 * FRAME  # what the network is shown at a time
_EXCERPT = 2 * CROP
_WINDOW_S = 125
_ON_BEAT, _OFF_BEAT = 5, 10  # conditioned samples from a mark. A cell between the two may be either
_SILENT = 0.05  # heights of a beat
_COPIES = {"cudb": 6, "vfdb": 2}  # at different speeds


@dataclass(frozen=True)
class Excerpt:
    """A scaled wave, and what is true at each of its samples."""

    database: str
    name: str
    wave: Floats  # (lead, time); a lone lead is there twice
    truth: Ints  # (beat, VF or noise, time): 1, 0 or UNKNOWN


def excerpts(reference: Reference, rng: Generator) -> Iterator[Excerpt]:
    recording, database = reference.recording, reference.database
    length = min(int(_WINDOW_S * recording.fs), recording.length)
    starts = np.linspace(0, recording.length - length, round(recording.length / length)).astype(int)
    pairs = rng.permutation(len(recording.leads)).reshape(-1, 2) if database == "ludb" else [[0, 1]]
    for start, leads in product(starts.tolist(), pairs):
        window = recording.read(start, start + length, [lead % len(recording.leads) for lead in leads])
        for lead in window:
            bridge(lead)
        within = (reference.beats >= start) & (reference.beats < start + length)
        beats, wide = reference.beats[within] - start, reference.ventricular[within]
        truth = np.array(
            [each[start : start + length] for each in (reference.annotated, reference.vf, reference.noise)]
        )
        for _ in range(_COPIES.get(database, 1)):
            shown = monitored(window, recording.fs, rng) if rng.random() < 0.25 else window
            yield from _cut(reference, shown, beats, truth, rng.uniform(0.82, 1.22))
        if database in ("mitdb", "svdb") and truth[0].all() and len(beats) > 20:
            if rng.random() < 0.03:
                shown, vf = fibrillating(window, recording.fs, beats, rng)
                yield from _cut(reference, shown, beats, np.array([~vf, vf, truth[2]], np.int8), 1.0)
            window, beats, speed = _altered(window, recording.fs, beats, wide, rng)
            yield from _cut(reference, window, beats, truth, speed)


def _altered(
    window: Floats, fs: float, beats: Ints, wide: Ints, rng: Generator
) -> tuple[Floats, Ints, float]:
    """A window altered in one way, its beats, and the speed to play it at."""
    speed, chance = rng.uniform(0.8, 1.2), rng.random()
    if chance < 0.35:
        return *blocked(window, fs, beats, rng), speed
    if chance < 0.65:
        return *retimed(window, fs, beats, wide, rng), 1.0
    if chance < 0.77:
        return blunted(window, fs, rng), beats, speed
    if chance < 0.83:
        return overflowing(window, fs, beats, rng), beats, speed
    fastest = np.percentile(np.diff(beats), 2) / fs / 0.24
    return window, beats, min(rng.choice([0.62, 0.72, 1.4, 1.7, 2.1]), max(fastest, 1))


def _cut(reference: Reference, window: Floats, beats: Ints, truth: Ints, speed: float) -> Iterator[Excerpt]:
    block = block_samples(reference.recording.fs * speed)
    wave = condition(window.astype(np.float32), block)
    wave = scaled(wave, usual_heights(frame_peaks(wave))).astype(np.float16)
    wave = np.pad(wave, ((0, 0), (0, max(CROP - wave.shape[1], 0))))
    samples = np.arange(wave.shape[1]) * block // BLOCK
    truth = np.where(samples < window.shape[1], truth.take(samples, axis=1, mode="clip"), UNKNOWN)
    silent = np.repeat(frame_peaks(wave).max(axis=0) < _SILENT, FRAME)
    truth[1, silent & (truth[1] == 1)] = UNKNOWN  # cudb's marks run on while a shock blanks the amplifier
    beat = np.zeros(wave.shape[1], np.int8)
    for reach, value in ((_OFF_BEAT, UNKNOWN), (_ON_BEAT, 1)):
        marks = np.rint(beats * BLOCK / block).astype(int)
        beat.put(marks[:, None] + np.arange(-reach, reach + 1), value, mode="clip")
    truth[0] = np.where(truth[0] == 1, beat, UNKNOWN)
    count = max(round(wave.shape[1] / _EXCERPT), 1)
    for parts in zip(*(np.array_split(each, count, axis=1) for each in (wave, truth)), strict=True):
        yield Excerpt(reference.database, reference.recording.name, *parts)
