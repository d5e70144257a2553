"""A history as a recorder and a detector would give it: any rate, pacing spikes, false and lost beats."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from patients.rhythm import PACED, UNDETERMINED, Chance, History, N, S
from patients.signal import as_recording, draw_history
from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.ecg.simulation.waves import CENTRE, COMPLEXES, HEIGHTS, TIMES, Waves, draw
from qrsapp.core.records import Recording

_PACED: tuple[Waves, ...] = (
    COMPLEXES["/"],
    [(-30, 22, 25, -0.6, -0.7), (25, 30, 26, -1.2, -1.0), (320, 85, 55, 0.6, 0.5)],
    [(-45, 14, 22, 0.6, -0.5), (35, 30, 24, -1.1, -0.9), (310, 85, 55, 0.5, 0.4)],
    [(-35, 17, 16, -0.7, 0.5), (5, 16, 16, -0.6, -0.4), (290, 70, 45, 0.3, 0.1)],  # both ventricles
)


@dataclass(frozen=True)
class Recorded:
    """A simulated recording, the marks of its beats, and the truth of each."""

    recording: Recording
    samples: Ints
    classes: Ints
    fibrillation: Mask
    flutter: Mask


def record(history: History, chance: Chance) -> Recorded:
    """Draw a history in one or two leads, and mark its beats."""
    rng = np.random.default_rng(chance.getrandbits(32))
    fs = chance.choices((128, 200, 250, 360, 500), (8, 1, 4, 4, 2))[0]
    time, classes = np.array(history.beats).T[:2]
    signal = draw_history(history, fs, _varied_complexes(chance, rng), chance, rng)
    paced, spike_s = classes == PACED, chance.uniform(0.066, 0.105)
    for times in (time[paced] - spike_s, np.array(history.atrial_spikes)):
        if len(times) and chance.happens(0.88):
            signal += draw(_spikes(times, fs, chance, rng), fs, signal.shape[1])
    if chance.happens(0.3):  # a narrow-band recorder
        signal = gaussian_filter1d(signal, chance.uniform(0.001, 0.005) * fs)
    if chance.happens(0.15):  # the patient turns over
        turned = slice(*sorted(rng.integers(signal.shape[1], size=2)))
        signal[:, turned] = rng.normal(np.eye(2), chance.uniform(0.1, 0.5)) @ signal[:, turned]
    marks = time + rng.normal(0, chance.scale(0.0005, 0.008), len(time))
    marks[paced] += chance.uniform(-0.01, 0.04) if chance.happens(0.65) else -spike_s
    samples = np.rint(marks * fs).astype(np.int64)
    if chance.happens(0.5):
        samples = _on_peaks(signal[0], samples, fs)
    if chance.happens(0.2):
        samples, classes = _with_errors(signal, samples, classes, fs, chance, rng)
    samples, kept = np.unique(samples, return_index=True)
    classes, (fibrillation, flutter) = classes[kept].astype(np.int8), np.zeros((2, len(kept)), bool)
    for start, end, cycle in history.f_waves:
        (flutter if cycle else fibrillation)[
            slice(*np.searchsorted(samples / fs, (start + 0.12, end + 0.12)))
        ] = True
    classes[(classes == S) & (fibrillation | flutter)] = N
    recording = as_recording(signal[: 1 if chance.happens(0.3) else 2].astype(np.float32), fs)
    return Recorded(recording, samples, classes, fibrillation, flutter)


def _varied_complexes(chance: Chance, rng: Generator) -> dict[str, Waves]:
    """The standard complexes with notches and ST shifts. The usual one is often a bundle-branch block."""
    complexes = COMPLEXES | {"paced": chance.choices(_PACED, (3, 3, 3, 1))[0]}
    complexes["N"] = COMPLEXES[chance.choices("NLR", (8, 1, 1))[0]]
    varied = {}
    for name, (*qrs, t_wave) in complexes.items():
        centres, finest = [wave[CENTRE] for wave in qrs], 11 if name == "paced" else 5
        for _ in range(chance.randrange(3)):
            centre, widths = chance.uniform(min(centres) - 20, max(centres) + 15), rng.uniform(finest, 16, 2)
            qrs.append((centre, *widths, *rng.normal(0, 0.22, 2)))
        if chance.happens(0.3):
            qrs.append((max(centres) + 60, 30, 80, *rng.normal(0, 0.12, 2)))
        varied[name] = [*qrs, t_wave]
    return varied


def _spikes(times: Floats, fs: int, chance: Chance, rng: Generator) -> Floats:
    """An impulse, blurred by the recorder, and the slow recovery that a unipolar lead leaves after it."""
    width = max(chance.scale(0.7, 5.5), 400 / fs)
    heights = chance.scale(0.08, 2) * rng.normal(0, 1, 2)
    recovery = chance.happens(0.6) * rng.uniform(-0.3, 1.2, 2) * heights.clip(-1, 1)
    shape = [(0, width, width, *heights), (width, 1.2 * width, chance.uniform(10, 50), *recovery)]
    waves = np.repeat([shape], len(times), axis=0)
    waves[..., HEIGHTS] *= rng.normal(1, chance.scale(0.02, 0.3), (len(times), 1, 1))
    waves[..., CENTRE] += 1000 * times[:, None]
    return waves.reshape(-1, 5)


def _on_peaks(lead: Floats, samples: Ints, fs: int) -> Ints:
    """Each mark moved to the main peak nearby, as a detector places it."""
    near = samples[:, None] + np.arange(-round(0.06 * fs), round(0.06 * fs) + 1)
    height = np.abs(lead[near] - lead[samples - round(0.12 * fs), None])
    return near[np.arange(len(near)), height.argmax(axis=1)]


def _with_errors(
    signal: Floats, samples: Ints, classes: Floats, fs: int, chance: Chance, rng: Generator
) -> tuple[Ints, Floats]:
    """Lose some marks, and add false ones on artefacts, which are drawn into `signal`."""
    long = np.flatnonzero(
        (np.diff(samples) > 0.5 * fs) & (rng.random(len(samples) - 1) < chance.scale(0.003, 0.05))
    )
    false = rng.integers(samples[long] + fs // 5, samples[long + 1] - fs // 5)
    artefacts = np.zeros((3 * len(false), 5))
    artefacts[:, TIMES] = rng.uniform((-60, 4, 4), (60, 40, 40), (len(artefacts), 3))
    artefacts[:, CENTRE] += np.repeat(false, 3) * 1000 / fs
    artefacts[:, HEIGHTS] = rng.normal(0, 0.4, (len(artefacts), 2))
    signal += draw(artefacts, fs, signal.shape[1])
    kept = rng.random(len(samples)) > chance.scale(0.001, 0.03)
    return np.r_[samples[kept], false], np.r_[classes[kept], np.full(len(false), UNDETERMINED)]
