"""A small simulated cohort, as WFDB files. It shows the application, and proves nothing about accuracy.

A sinus clock, ectopic foci and a pacemaker decide when each wave occurs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.simulation.waves import (
    CENTRE,
    COMPLEXES,
    ECTOPIC_P,
    HEIGHTS,
    SINUS_P,
    SPIKE,
    TIMES,
    Waves,
    draw,
)
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.records.formats.wfdb_writing import write_annotations, write_signal
from qrsapp.core.records.patient import SIMULATED

FS = 360
SECONDS = 180
LEADS = ("MLII", "V1")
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


def write_cohort(folder: Path, seed: int = 0, progress: Progress = SILENT, stem: str = "sim") -> list[Path]:
    """Write the records sim01, sim02, ... with their `.atr` files, and return their headers."""
    folder.mkdir(parents=True, exist_ok=True)
    headers = []
    for index, patient in enumerate(_COHORT):
        progress.report(index / len(_COHORT), "Simulating patients")
        rng = np.random.default_rng([seed, index])
        events = list(_rhythm(patient, rng))
        signal = draw(_waves(patient, events, rng), FS, SECONDS * FS) + _background(patient, rng)
        beats = [(time, kind) for time, kind in events if kind not in "Pp" and 0 <= time < SECONDS - 1 / FS]
        header = folder / f"{stem}{index + 1:02}.hea"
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

    def own(waves: Waves) -> Floats:
        shape = np.array(waves, float)
        shape[:, TIMES] *= rng.uniform(0.94, 1.08)
        shape[:, HEIGHTS] *= size * rng.uniform(0.8, 1.2, (len(shape), 2))
        return shape

    conducted, ectopic, paced = (own(COMPLEXES[name]) for name in (patient.conduction, patient.focus, "/"))
    atrial = {"P": own(SINUS_P), "p": own(ECTOPIC_P)}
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
            waves = np.concatenate([*parts, np.array(SPIKE)] if kind in "/f" else parts)
            waves[:, HEIGHTS] *= 1 + 0.05 * np.sin(1.6 * time) + rng.normal(0, 0.025, (len(waves), 2))
        waves[:, CENTRE] += 1000 * time
        rows.append(waves)
    return np.concatenate(rows)


def _complex(shape: Floats, weight: float, cycle_s: float) -> Floats:
    """A complex at some share of its height, with its T wave timed by Fridericia's cube-root rule."""
    waves = shape.copy()
    waves[:, HEIGHTS] *= weight
    waves[-1, TIMES] *= cycle_s ** (1 / 3)
    return waves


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
