"""A simulated patient's ECG, in two leads of any direction or in one, with noise."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

from patients.rhythm import (
    BLOCKED_BRANCH,
    FIRST_VENTRICULAR_FOCUS,
    FOCI,
    PACED_SHAPE,
    USUAL,
    Chance,
    Heart,
    History,
)
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.simulation.waves import CENTRE, COMPLEXES, HEIGHTS, SINUS_P, TIMES, Waves, draw
from qrsapp.core.records import Recording


def simulate(seed: int, beats: int) -> tuple[Recording, Ints, Ints]:
    """A recording at 128 Hz of a patient without a pacemaker, the samples of its beats, and their classes."""
    chance, rng, fs = Chance(seed), np.random.default_rng(seed), 128
    heart = Heart(chance, beats)
    time, label = np.array(heart.beats).T[:2]
    signal = draw_history(heart, fs, COMPLEXES, chance, rng)
    marks = time + rng.normal(0, chance.scale(0.0005, 0.014), len(time))
    recording = as_recording(signal[: 1 if chance.happens(0.2) else 2], fs)
    return recording, np.rint(marks * fs).astype(np.int64), label.astype(np.int64)


def draw_history(
    history: History, fs: int, complexes: Mapping[str, Waves], chance: Chance, rng: Generator
) -> Floats:
    """(2, time) in mV. The patient's shapes are variations on `complexes`."""
    time, _, shape, share = np.array(history.beats).T
    length = round((time[-1] + 1) * fs)
    p_waves = _p_waves(history, chance, rng)
    waves = np.concatenate([p_waves, _complexes(time, shape.astype(int), share, complexes, chance, rng)])
    signal = draw(waves, fs, length) + _f_waves(history, fs, length, chance, rng)
    turn = chance.scale(0.02, 0.3) * drift(length, 150 * fs, rng)  # with posture
    return signal + turn * signal[::-1] + _noise(fs, length, chance, rng)


def as_recording(signal: Floats, fs: float) -> Recording:
    """A recording of one or two leads that are held in memory."""
    leads = ("first", "second")[: len(signal)]
    return Recording(
        "", Path(), (), fs, signal.shape[1], leads, lambda start, stop, which: signal[list(which), start:stop]
    )


def _p_waves(heart: History, chance: Chance, rng: Generator) -> Floats:
    """An ectopic P wave may be all but the sinus P, or quite unlike it. The sinus P shifts with the rate."""
    time, shape = np.array(heart.p_waves or [(-1, 0)]).T
    size = chance.scale(0.25, 1.8) * np.array([1, chance.scale(0.4, 1.5)])
    sinus = np.array(SINUS_P, float)
    sinus[:, TIMES] *= chance.uniform(0.85, 1.5)
    sinus[:, HEIGHTS] = size * (sinus[:, HEIGHTS] + rng.normal(0, 0.035, (2, 2)))
    shapes = np.repeat(sinus[None], 1 + FOCI, axis=0)
    for focus in shapes[1:]:
        unlike = chance.uniform(0, 1) ** 1.3
        focus[:, HEIGHTS] += unlike * (size * rng.normal(0, 0.08, (2, 2)) - focus[:, HEIGHTS])
        focus[:, TIMES] *= 1 + unlike * chance.uniform(-0.35, 0.2)
    waves = shapes[shape.astype(int)]
    cycle = np.log(np.diff(time, prepend=time[0] - 1).clip(0.35, 2))
    wander = lfilter([0.4], [1, -0.6], cycle - cycle.mean()) + 0.1 * drift(len(time), 30, rng)
    waves[..., HEIGHTS] += wander[:, None, None] * size * rng.normal(0, chance.scale(0.01, 0.15), (2, 2))
    if chance.happens(0.3):  # the pacemaker shifts now and then, with no early beat
        shifted = drift(len(time), chance.scale(5, 150), rng) > chance.uniform(0, 1.5)
        waves[shifted, :, HEIGHTS] += size * rng.normal(0, chance.uniform(0.01, 0.06), (2, 2))
    waves[..., HEIGHTS] *= rng.normal(1, 0.1, (len(time), 2, 2))
    waves[..., CENTRE] += 1000 * time[:, None]
    return waves.reshape(-1, 5)


def _complexes(
    time: Floats, shape: Ints, share: Floats, complexes: Mapping[str, Waves], chance: Chance, rng: Generator
) -> Floats:
    """Each beat is its `share` of its own shape, and for the rest the usual one."""
    usual = chance.choices("NLR", (8, 1, 1))[0]
    kinds = {USUAL: (usual, 0.25), BLOCKED_BRANCH: (chance.choice("LR"), 0.3)}
    for number in range(FOCI):
        name = chance.choice(("outflow tract", "left ventricle", "/", "L", "R"))
        kinds[FIRST_VENTRICULAR_FOCUS + number] = name, chance.uniform(0.3, 0.9)
    if PACED_SHAPE in shape:
        kinds[PACED_SHAPE] = "paced", chance.uniform(0.2, 0.7)
    # Some foci, close to the conducting system, hardly change the QRS.
    share = share * np.array([1, *rng.uniform(0.3, 2, 1 + FOCI).clip(max=1), 1])[shape]
    size = np.array([chance.scale(0.5, 1.6), chance.scale(0.3, 1.4)])
    cycle = np.diff(time, prepend=time[0] - 1).clip(0.3, 1.6)
    qt = chance.uniform(0.8, 1.25) * (0.2 * cycle + 0.8 * uniform_filter1d(cycle, 41)) ** (1 / 3)
    breath = chance.scale(0.02, 0.15) * np.sin(time * chance.uniform(1, 2.5))
    strain = np.log(cycle / np.median(cycle))  # a beat's shape changes a little with the cycle before it
    posture = chance.scale(0.02, 0.25) * drift(len(time), chance.scale(30, 300), rng)
    scatter, found = chance.scale(0.02, 0.13), []
    for number, (name, oddness) in kinds.items():
        weight = share * (shape == number) + (1 - share) * (number == USUAL)
        rows = np.flatnonzero(weight)
        own = np.array(complexes[name], float)
        own[:-1, TIMES] *= chance.uniform(0.8, 1.25)
        own[:, HEIGHTS] = own[:, HEIGHTS] @ rng.normal(np.eye(2), oddness) * size
        own[:, HEIGHTS] *= rng.normal(1, oddness, (len(own), 2))
        own[-1, HEIGHTS] *= chance.scale(0.4, 2)
        u_wave = own[-1] * [1, 0, 0, *rng.normal(0.08, 0.1, 2)] + [chance.uniform(140, 220), 40, 55, 0, 0]
        waves = np.repeat(np.vstack([own, u_wave])[None], len(rows), axis=0)
        waves[:, -2:, TIMES] *= qt[rows, None, None]
        sways = rng.normal(0, [[[1.0]], [[chance.scale(0.05, 0.7)]]], (2, len(own) + 1, 2))
        change = np.tensordot(np.column_stack([breath[rows], strain[rows]]), sways, 1)
        change += posture[rows, None, None] * rng.normal(0, 1, sways.shape[1:])
        waves[..., HEIGHTS] *= weight[rows, None, None] * rng.normal(1 + change, scatter)
        waves[..., CENTRE] += 1000 * time[rows, None] + rng.normal(0, 15 * scatter, waves.shape[:2])
        found.append(waves.reshape(-1, 5))
    return np.concatenate(found)


def _f_waves(heart: History, fs: int, length: int, chance: Chance, rng: Generator) -> Floats:
    signal = np.zeros((2, length))
    size, phases = chance.scale(0.01, 0.09) * rng.uniform(0.3, 1.3, (2, 1)), rng.uniform(0, 7, (2, 2, 1))
    hz, unsteady = chance.uniform(4.5, 8), chance.happens(0.4) * chance.scale(0.2, 2)
    for start, end, cycle in heart.f_waves:
        span = slice(round(start * fs), round(end * fs))
        count = span.stop - span.start
        turn = 2 * np.pi * np.arange(count) / fs * (1 / cycle if cycle else hz)
        turn += unsteady * drift(count, fs / 2, rng) if cycle else 1.5 * drift(count, fs / 5, rng)
        height = 2 if cycle else 1 + 0.4 * drift(count, fs / 3, rng)
        signal[:, span] = size * height * (np.sin(turn + phases[0]) + 0.35 * np.sin(2 * turn + phases[1]))
    return signal


def _noise(fs: int, length: int, chance: Chance, rng: Generator) -> Floats:
    """Muscle noise, wander and electrode motion, each coming and going."""
    leads, level = [], chance.scale(0.4, 2.5)
    for _ in range(2):
        lead = np.zeros(length)
        for every_s, mv in ((0, 0.008), (0.04, 0.004), (0.15, 0.006), (0.8, 0.025)):
            loudness = np.exp(chance.uniform(0.2, 1.1) * drift(length, chance.scale(2, 40) * fs, rng))
            lead += chance.about(level * mv, 0.4) * loudness * drift(length, max(every_s * fs, 1), rng)
        leads.append(lead)
    return np.array(leads)


def drift(length: int, every: float, rng: Generator) -> Floats:
    """Straight lines between standard normal values, `every` so many places apart."""
    knots = rng.standard_normal(int(length / every) + 2)
    return np.interp(np.arange(length) / every, np.arange(len(knots)), knots)
