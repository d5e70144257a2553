"""Noise to add to ECG: each kind is a long conditioned trace whose root mean square is about 1."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from detection.references import data_folder
from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.detect.conditioning import block_samples, condition
from qrsapp.core.records import open_recording

_FS = 250
_PIECE, _PIECES = 30 * _FS, 150


def electrode_noise() -> Floats:
    """What nstdb added to mitdb's record 119, in both leads and at several speeds."""
    noisy, clean = (open_recording(data_folder() / name) for name in ("nstdb/119e06.hea", "mitdb/119.hea"))
    spans = [(360 * start, 360 * (start + 118)) for start in range(301, 1700, 240)]
    pieces = [noisy.read(*span) - clean.read(*span) for span in spans]
    return np.concatenate([_unit(piece, fs) for fs in (280, 320, 360, 410, 470) for piece in pieces])


def simulated_noises(rng: Generator) -> dict[str, Floats]:
    makers = {"muscle": _muscle, "motion": _motion, "strides": _strides, "oscillation": _oscillation}
    return {
        kind: np.concatenate([_unit(make(rng)[None], _FS) for _ in range(_PIECES)])
        for kind, make in makers.items()
    }


def _unit(window: Floats, fs: float) -> Floats:
    wave = condition(window.astype(np.float32), block_samples(fs))
    return (wave / wave.std(axis=1, keepdims=True)).ravel()


def _drift(seconds: float, rng: Generator) -> Floats:
    knots = rng.normal(size=int(_PIECE / _FS / seconds) + 2)
    return np.interp(np.arange(_PIECE) / _FS / seconds, np.arange(len(knots)), knots)


def _muscle(rng: Generator) -> Floats:
    """From white to brown, steady or in bursts."""
    hiss = lfilter([1], [1, -rng.choice([0, 0, 0.6, 0.9, 0.99])], rng.normal(size=_PIECE))
    return hiss * np.exp(rng.uniform(0, 0.9) * _drift(rng.uniform(0.2, 2), rng))


def _motion(rng: Generator) -> Floats:
    """Steps that decay, bumps and spikes at random times, on a wandering baseline."""
    trace = rng.uniform(0, 0.5) * gaussian_filter1d(_drift(rng.uniform(0.15, 1), rng), 8)
    for _ in range(rng.integers(1, 4)):
        events = rng.standard_t(4, _PIECE) * (rng.random(_PIECE) < rng.uniform(0.5, 5) / _FS)
        decayed = lfilter([1], [1, -np.exp(-1 / (_FS * rng.lognormal(-2, 1.2)))], events)
        smooth = gaussian_filter1d(decayed, _FS * rng.lognormal(-4.2, 0.8))
        trace += rng.uniform(0.3, 1) * smooth / smooth.std()
    return trace


def _strides(rng: Generator) -> Floats:
    """Walking, pedalling or shaking: the same few tugs on an electrode, repeated but never quite alike."""
    cycle_s, unsteady = rng.uniform(0.4, 1.5), rng.uniform(0.02, 0.2)
    times = np.cumsum(cycle_s * rng.lognormal(0, unsteady, int(_PIECE / _FS / cycle_s)))
    trace = rng.uniform(0, 0.4) * gaussian_filter1d(_drift(rng.uniform(0.05, 0.5), rng), 4)
    for _ in range(rng.integers(1, 5)):
        at = (times + cycle_s * (rng.random() + rng.normal(0, 0.03, len(times)))) * _FS
        events = np.bincount(at.astype(int) % _PIECE, rng.lognormal(0, 0.4, len(at)), _PIECE)
        decayed = lfilter([1], [1, -np.exp(-1 / (_FS * rng.lognormal(-2.3, 0.9)))], events)
        smooth = gaussian_filter1d(decayed, _FS * rng.lognormal(-4.1, 0.55))
        trace += rng.choice([-1, 1]) * rng.uniform(0.3, 1) * smooth / smooth.std()
    return trace * np.exp(0.3 * _drift(3, rng))


def _oscillation(rng: Generator) -> Floats:
    """Atrial flutter, coarse fibrillation waves, tremor or brushing: like VF, but the QRS goes on."""
    unsteady = rng.choice([0.05, 0.5, 1.5])
    turn = 2 * np.pi * rng.uniform(3, 8.5) * np.arange(_PIECE) / _FS + unsteady * _drift(0.3, rng)
    harmonics = (rng.uniform(0, 0.9) / n * np.sin(n * turn + rng.uniform(0, 7)) for n in (2, 3))
    return (np.sin(turn) + sum(harmonics)) * (1 + 0.25 * unsteady * _drift(0.4, rng))
