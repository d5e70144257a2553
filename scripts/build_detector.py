"""Fit the beat detector to mitdb's DS1, two paced records and svdb, and write resources/detector.json.

Usage: QRSAPP_DATA=FOLDER python scripts/build_detector.py

Each five minutes is shown as it is, as one lead, spoiled, with heart block, and blunted or overflowing.
So are short clips, and noise with no beat in it. Some are played faster or slower.
The electrode noise is what nstdb added to mitdb's record 119.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import wfdb
from provenance import with_checksums
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter, resample_poly
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.detect.evidence import around, find_candidates
from qrsapp.core.records import open_recording
from qrsapp.core.weights import perceptron_weights, write_weights

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "benchmarks"))
from common import DS1, data_folder  # noqa: E402

MATCH_S = 0.15


def in_flutter(path: Path, samples: Ints) -> np.ndarray:
    """Which samples lie in ventricular flutter, where a database marks no beats."""
    marks = wfdb.read_annotations(path.with_suffix(".atr"))
    return np.searchsorted(marks.sample[np.isin(marks.symbol, ["[", "]"])], samples) % 2 == 1


def electrode_noise() -> Floats:
    noisy, clean = (open_recording(data_folder() / name) for name in ("nstdb/119e06.hea", "mitdb/119.hea"))
    spans = [(360 * start, 360 * (start + 118)) for start in range(301, 1700, 240)]
    noise = np.hstack([noisy.read(*span) - clean.read(*span) for span in spans])
    return (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, keepdims=True)


def qrs_sizes(window: Floats, fs: float, beats: Ints) -> Floats:
    """(lead, 1), from peak to peak."""
    qrs = np.arange(-int(0.06 * fs), int(0.06 * fs))
    return np.array([[np.median(np.ptp(around(lead, beats, qrs), axis=1))] for lead in window])


def spoiled(
    window: Floats, fs: float, beats: Ints, noise: Floats, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """The window with bursts of noise, losses of gain and dead stretches, and the beats that are left."""
    window, length, sizes = window.copy(), window.shape[1], qrs_sizes(window, fs, beats)
    for _ in range(5):
        start, kind = rng.integers(length), rng.integers(7)
        leads = slice(2) if kind == 6 else [slice(1), slice(1, 2), slice(2)][rng.integers(3)]
        part = window[leads, start : start + int(fs * rng.uniform(2, 40))]
        count = part.shape[1]
        if kind < 2:
            part += (
                noise[leads, rng.integers(noise.shape[1] // 2) :][:, :count]
                * sizes[leads]
                * rng.uniform(0.1, 0.5)
            )
        elif kind == 2:
            part += rng.normal(size=part.shape) * sizes[leads] * rng.uniform(0.05, 0.3)
        elif kind == 3:
            part -= (part - part[:, :1]) * rng.uniform(0.5, 0.8)
        elif kind == 4:  # a loose electrode
            jumps = rng.normal(size=count) * (rng.random(count) < rng.uniform(0.5, 4) / fs)
            part[rng.integers(len(part))] += lfilter([1], [1, 2 / fs - 1], jumps) * rng.uniform(0.5, 4)
        else:
            hiss = rng.normal(size=part.shape) * rng.exponential(0.02) * rng.integers(2)
            part[:] = np.linspace(part[:, 0], part[:, -1], count, axis=1) + hiss
            if len(part) == 2:
                beats = beats[(beats < start) | (beats >= start + count)]
    return window, beats


def blocked(window: Floats, fs: float, beats: Ints, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """The window with some beats' QRS and T wave taken out, as in heart block, and a little muscle noise."""
    window = window.copy()
    runs = np.repeat(rng.random(len(beats)) < rng.uniform(0.1, 0.4), rng.choice([1, 1, 3, 6]))
    dropped = np.flatnonzero(runs[: len(beats) - 2]) + 1
    for beat in dropped:
        stop = max(beats[beat + 1] - 0.25 * fs, beats[beat] + 0.15 * fs)
        part = window[:, int(beats[beat] - 0.08 * fs) : int(stop)]
        part[:] = np.linspace(part[:, 0], part[:, -1], part.shape[1], axis=1)
    window += rng.normal(size=window.shape) * rng.exponential(0.09 * window.std(axis=1, keepdims=True))
    return window, np.delete(beats, dropped)


def blunted(window: Floats, fs: float, rng: np.random.Generator) -> Floats:
    """The window with stretches made small and smooth, as by an amplifier that recovers from overload."""
    window = window.copy()
    for start in range(int(20 * fs), window.shape[1], int(60 * fs)):
        part = window[:, start : start + int(fs * rng.uniform(3, 12))]
        smooth = gaussian_filter1d(part, fs * rng.uniform(0.008, 0.03))
        line = np.linspace(part[:, 0], part[:, -1], part.shape[1], axis=1)
        part[:] = line + (smooth - line) * rng.uniform(0.3, 1, (len(part), 1))
    return window


def overflowing(window: Floats, fs: float, beats: Ints, rng: np.random.Generator) -> Floats:
    """The window wrapped round a converter's range that is too small, which makes each QRS a burst."""
    level, t_wave = window - gaussian_filter1d(window, 0.3 * fs), np.arange(int(0.12 * fs), int(0.4 * fs))
    heights = np.array([[np.median(np.abs(around(lead, beats, t_wave)).max(axis=1))] for lead in level])
    span = heights * rng.uniform(2, 3.5) + 0.01
    return (level + span / 2) % span - span / 2


def showings(
    window: Floats, fs: float, beats: Ints, noise: Floats, rng: np.random.Generator
) -> Iterator[tuple[Floats, Ints]]:
    yield window, beats
    yield window[:1], beats
    yield spoiled(window, fs, beats, noise, rng)
    yield blocked(window, fs, beats, rng)
    yield blocked(window[:1], fs, beats, rng)
    some = window[: rng.integers(1, 3)]
    yield (blunted(some, fs, rng) if rng.random() < 0.6 else overflowing(some, fs, beats, rng)), beats
    for seconds in (2, 3, 5, 10):
        yield window[: rng.integers(1, 3), : int(seconds * fs)], beats[beats < seconds * fs]
    hiss = rng.normal(size=(rng.integers(1, 3), int(rng.uniform(3, 40) * fs))) * rng.lognormal(-3, 1)
    yield np.cumsum(hiss, axis=1) if rng.random() < 0.3 else hiss, beats[:0]


def examples(path: Path, noise: Floats, rng: np.random.Generator) -> Iterator[tuple[Floats, Ints]]:
    """Candidates' features, with 1 for the nearest to each beat and 0 for those far from any."""
    recording = open_recording(path)
    fs, step = recording.fs, int(300 * recording.fs)
    noise = resample_poly(noise, int(fs), 360, axis=1)
    for start in range(0, recording.length - step + 1, step):
        marked = recording.annotations.sample - start
        marked = marked[(marked >= 0) & (marked < step)]
        for window, beats in showings(recording.read(start, start + step), fs, marked, noise, rng):
            speed = rng.uniform(0.8, 1.9) if rng.random() < 0.25 else 1
            if (candidates := find_candidates(window, round(fs * speed))) is None:
                continue
            samples = candidates.source_samples(candidates.at)
            apart = np.abs(samples[:, None] - beats) / fs
            is_beat = np.isin(np.arange(len(samples)), apart.argmin(axis=0)[apart.min(axis=0) < MATCH_S])
            known = (is_beat | (apart > MATCH_S).all(axis=1)) & ~in_flutter(path, start + samples)
            yield candidates.features[known], is_beat[known]


def main() -> None:
    records = {
        "mitdb": [*DS1, "102", "217"],
        "svdb": sorted(path.stem for path in (data_folder() / "svdb").glob("*.hea")),
        "nstdb": ["118e12", "119e06"],
    }
    rng, noise = np.random.default_rng(0), electrode_noise()
    paths = [data_folder() / database / f"{name}.hea" for database in records for name in records[database]]
    features, is_beat = zip(*(part for path in paths for part in examples(path, noise, rng)), strict=True)
    network = MLPClassifier(
        (32,), alpha=0.1, batch_size=2048, max_iter=30, learning_rate_init=0.003, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(np.vstack(features, dtype=np.float32), np.concatenate(is_beat))
    write_weights(
        ROOT / "resources" / "detector.json",
        perceptron_weights(network),
        purpose="beat detection",
        inputs=["evidence"],
        records=with_checksums(records),
        scores={},
    )


if __name__ == "__main__":
    main()
