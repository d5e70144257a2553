"""A small simulated cohort, as WFDB files. It shows the application, and proves nothing about accuracy.

As in McSharry's model, each wave is a Gaussian bump. Here a bump has a width for each flank, and its own
height in leads MLII and V1. A sinus clock, ectopic foci and a pacemaker decide when the bumps occur.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from qrsapp.core.arrays import Floats
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.patient import SIMULATED
from qrsapp.core.records.write import write_annotations, write_signal

FS = 360
SECONDS = 180
LEADS = ("MLII", "V1")

# A wave: its peak (ms from the beat), the widths of its rise and fall (ms), its height in each lead (mV).
_CENTRE, _TIMES, _HEIGHTS = 0, slice(0, 3), slice(3, 5)
_Waves = list[tuple[float, float, float, float, float]]
_SINUS_P: _Waves = [(-12, 16, 16, 0.09, 0.06), (14, 16, 16, 0.08, -0.05)]
_ECTOPIC_P: _Waves = [(15, 15, 15, -0.13, 0.08)]
_SPIKE: _Waves = [(-72, 1.8, 1.8, 1.0, -0.8)]
# Each complex ends with its T wave, timed for a rate of 60. After a wide complex it points the other way.
_COMPLEXES: dict[str, _Waves] = {
    "N": [(-26, 7, 6, -0.10, 0), (-14, 10, 7, 0, 0.22), (0, 10, 8, 1.30, 0), (14, 9, 12, 0, -0.95),
          (24, 6, 9, -0.24, 0), (270, 58, 36, 0.32, 0.08)],
    "L": [(-18, 16, 16, 0.72, -0.75), (26, 18, 17, 0.80, -0.95), (4, 22, 22, 0.10, -0.55),
          (305, 75, 40, -0.30, 0.50)],
    "R": [(-24, 7, 6, -0.08, 0), (-12, 9, 7, 0, 0.28), (0, 10, 8, 1.05, 0), (14, 8, 9, 0, -0.35),
          (52, 19, 16, -0.36, 0.85), (295, 58, 38, 0.28, -0.24)],
    "outflow tract": [(0, 27, 22, 1.85, -0.70), (30, 20, 21, 0.45, -1.05), (290, 78, 44, -0.62, 0.55)],
    "left ventricle": [(-48, 13, 12, 0.16, 0), (0, 22, 27, -1.55, 1.25), (44, 15, 17, -0.30, 0.35),
                       (290, 76, 44, 0.58, -0.45)],
    "/": [(0, 28, 24, -1.15, -0.95), (46, 22, 22, -0.50, -0.55), (320, 80, 46, 0.52, 0.42)],
}  # fmt: skip
_ST_SEGMENT = (85, 24, 85)
_PACING_S = 60 / 70
_FUSION_S = 0.05  # a conducted beat this close to a pacing spike fuses with it


@dataclass(frozen=True)
class _Patient:
    bpm: float  # of the sinus node, or of the ventricles in fibrillation
    medication: str = "None"
    conduction: str = "N"  # "N", or "L" or "R" for a bundle-branch block
    atrial: float = 0.0  # the chance of each kind of early beat
    ventricular: float = 0.0
    fusion: float = 0.0
    focus: str = "outflow tract"
    fibrillation: bool = False
    pacing: str = ""  # "tracking" the P wave, "fixed" in complete block, or on "demand"
    st_mv: float = 0.0  # at the height of an episode
    noise: float = 1.0


_COHORT = (
    _Patient(72, atrial=0.10, ventricular=0.04),
    _Patient(52, "Metoprolol", atrial=0.14, ventricular=0.03, focus="left ventricle"),
    _Patient(80, ventricular=0.22, fusion=0.09),
    _Patient(68, "Ramipril, Furosemide", "L", atrial=0.07, ventricular=0.07, focus="left ventricle"),
    _Patient(74, "Aspirin", "R", atrial=0.13, ventricular=0.03),
    _Patient(96, "Digoxin, Warfarin", fibrillation=True, ventricular=0.05, focus="left ventricle"),
    _Patient(86, "Aspirin, Nitroglycerin", atrial=0.04, ventricular=0.08, fusion=0.06, st_mv=-0.22),
    _Patient(70, "Bisoprolol", pacing="tracking", ventricular=0.05),
    _Patient(84, pacing="fixed", ventricular=0.03),
    _Patient(66, "Digoxin, Apixaban", fibrillation=True, pacing="demand"),
    _Patient(58, "Atenolol", atrial=0.05, ventricular=0.14, fusion=0.08, focus="left ventricle", st_mv=0.2),
    _Patient(77, atrial=0.09, ventricular=0.10, fusion=0.04, noise=3.0),
)


def write_cohort(folder: Path, seed: int = 0, progress: Progress = SILENT) -> list[Path]:
    """Write the records sim01, sim02, ... with their `.atr` files, and return their headers."""
    folder.mkdir(parents=True, exist_ok=True)
    headers = []
    for index, patient in enumerate(_COHORT):
        progress.report(index / len(_COHORT), "Simulating patients")
        rng = np.random.default_rng([seed, index])
        events = list(_rhythm(patient, rng))
        signal = _draw(_waves(patient, events, rng)) + _background(patient, rng)
        beats = [(time, kind) for time, kind in events if kind not in "Pp" and 0 <= time < SECONDS - 1 / FS]
        header = folder / f"sim{index + 1:02}.hea"
        write_signal(header, signal, FS, LEADS, [SIMULATED, f"Medication: {patient.medication}"])
        sample = np.rint([time * FS for time, _ in beats]).astype(np.int64)
        write_annotations(header.with_suffix(".atr"), sample, np.array([kind for _, kind in beats]), FS)
        headers.append(header)
    return headers


def _rhythm(patient: _Patient, rng: Generator) -> Iterator[tuple[float, str]]:
    """Times (s) of beats, with their symbols, and of P waves: "P" from the sinus node, "p" ectopic."""
    pr = rng.uniform(0.14, 0.18)
    coupling = rng.uniform(0.50, 0.58) * np.sqrt(60 / patient.bpm)
    phase = rng.uniform(0, 2 * np.pi)
    usual = "/" if patient.pacing else patient.conduction
    chances = np.cumsum([patient.atrial, patient.ventricular, patient.fusion])
    if patient.pacing == "fixed":  # the atria beat on, unrelated to the ventricles
        yield from ((time, "P") for time in np.arange(0, SECONDS, 60 / patient.bpm).tolist())
    last = due = -0.5  # the last beat, and when the last regular beat was due
    kind = usual
    while last < SECONDS:
        cycle = 60 / patient.bpm * (1 + 0.025 * np.sin(1.6 * last) + 0.05 * np.sin(0.07 * last + phase))
        cycle = _PACING_S if patient.pacing == "fixed" else cycle + rng.normal(0, 0.008)
        drawn = ("A", "V", "F", usual)[np.searchsorted(chances, rng.random(), side="right")]
        kind = usual if kind in "AV" and last > 0 else drawn
        if patient.fibrillation and kind != "V":
            cycle = 0.36 + rng.gamma(4, (60 / patient.bpm - 0.36) / 4)
            if patient.pacing and cycle < _PACING_S + _FUSION_S:
                kind = "f" if cycle > _PACING_S - _FUSION_S else patient.conduction
            last = due = max(last, due - 0.6 * cycle) + (cycle if kind not in "/f" else _PACING_S)
        elif kind == "A":  # resets the sinus node, so the pause after it is less than compensatory
            last += cycle * rng.uniform(0.62, 0.76)
            due = last + 0.08 * cycle
            yield last - pr, "p"
        else:  # the sinus node keeps time through a ventricular beat, so the pause is fully compensatory
            due += cycle
            last = last + coupling + rng.normal(0, 0.012) if kind == "V" else due - 0.025 * (kind == "F")
            if patient.pacing == "fixed":
                due = last
            elif not patient.fibrillation:
                yield due - pr - 0.06 * bool(patient.pacing), "P"
        yield last, kind


def _waves(patient: _Patient, events: list[tuple[float, str]], rng: Generator) -> Floats:
    """Every wave of a record, a row each, with its peak in ms from the record's start."""
    size = rng.uniform(0.75, 1.25, 2)

    def own(waves: _Waves) -> Floats:
        shape = np.array(waves, float)
        shape[:, _TIMES] *= rng.uniform(0.94, 1.08)
        shape[:, _HEIGHTS] *= size * rng.uniform(0.8, 1.2, (len(shape), 2))
        return shape

    conducted, ectopic, paced = (own(_COMPLEXES[name]) for name in (patient.conduction, patient.focus, "/"))
    atrial = {"P": own(_SINUS_P), "p": own(_ECTOPIC_P)}
    rows = []
    last, memory = -np.inf, 60 / patient.bpm
    for time, kind in events:
        if kind in atrial:
            waves = atrial[kind].copy()
        else:
            memory += 0.3 * (min(time - last, 1.5) - memory)  # QT follows the last few cycles
            last = time
            share = rng.uniform(0.35, 0.6) if kind in "Ff" else float(kind in "V/")
            sources = [(conducted, 1 - share), (paced if kind in "/f" else ectopic, share)]
            parts = [_complex(shape, weight, memory) for shape, weight in sources if weight]
            st_mv = patient.st_mv * (1 - share) * (0.35 + 0.65 * np.sin(np.pi * time / SECONDS) ** 2)
            parts += [np.array([(*_ST_SEGMENT, st_mv, -0.4 * st_mv)])] if st_mv else []
            waves = np.concatenate([*parts, np.array(_SPIKE)] if kind in "/f" else parts)
            waves[:, _HEIGHTS] *= 1 + 0.05 * np.sin(1.6 * time) + rng.normal(0, 0.025, (len(waves), 2))
        waves[:, _CENTRE] += 1000 * time
        rows.append(waves)
    return np.concatenate(rows)


def _complex(shape: Floats, weight: float, cycle_s: float) -> Floats:
    """A complex at some share of its height, with its T wave timed by Fridericia's cube-root rule."""
    waves = shape.copy()
    waves[:, _HEIGHTS] *= weight
    waves[-1, _TIMES] *= cycle_s ** (1 / 3)
    return waves


def _draw(waves: Floats) -> Floats:
    """The sum of the waves as (lead, time), each drawn out to four widths either side."""
    centre, rise, fall = waves[:, _TIMES].T * FS / 1000
    first = np.ceil(centre - 4 * rise).astype(int).clip(0, SECONDS * FS)
    counts = np.ceil(centre + 4 * fall).astype(int).clip(0, SECONDS * FS) - first
    wave = np.repeat(np.arange(len(waves)), counts)
    sample = np.arange(len(wave)) + (first - np.cumsum(counts) + counts)[wave]
    offset = sample - centre[wave]
    bump = np.exp(-0.5 * (offset / np.where(offset < 0, rise[wave], fall[wave])) ** 2)
    return np.array([np.bincount(sample, bump * mv[wave], SECONDS * FS) for mv in waves[:, _HEIGHTS].T])


def _background(patient: _Patient, rng: Generator) -> Floats:
    """Baseline wander, bursts of muscle noise, mains hum and, in fibrillation, f waves."""
    time = np.arange(SECONDS * FS) / FS

    def drift(every_s: float) -> Floats:
        knots = rng.standard_normal(int(SECONDS / every_s) + 1)
        return np.interp(time, np.linspace(0, SECONDS, len(knots)), knots)

    def sine(phase: Floats) -> Floats:
        return np.sin(phase.astype(np.float32))

    leads = []
    for f_wave_mv in (0.03, 0.06):
        wander = 0.025 * sine(1.6 * time + rng.uniform(0, 6)) + 0.03 * drift(4)
        muscle = (0.005 + 0.008 * np.maximum(drift(3), 0)) * rng.standard_normal(len(time), np.float32)
        lead = patient.noise * (wander + muscle + 0.002 * sine(2 * np.pi * 50 * time))
        if patient.fibrillation:
            lead += f_wave_mv * (1 + 0.35 * drift(0.3)) * sine(2 * np.pi * 6.5 * time + 1.3 * drift(0.2))
        leads.append(lead)
    return np.array(leads)
