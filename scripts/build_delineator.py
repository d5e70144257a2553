"""Fit the QRS delineator to ludb and write resources/delineator.json.

Usage: pip install ".[fit]", then QRSAPP_DATA=FOLDER python scripts/build_delineator.py

ludb's beats are mostly narrow and clean, so each is also shown stretched, off centre, in other leads, with
noise, and with the discordant T wave of a ventricular beat.

Fits differ by a few ms on single shapes, so run tests/ecg/test_delineate.py before shipping a new one.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import wfdb
from fitting import minimise
from provenance import with_checksums

from qrsapp.core.arrays import Arrays, Floats, Ints
from qrsapp.core.ecg.features.delineate import (
    FEATURE_NAMES,
    FEATURES,
    GRID_MS,
    Network,
    beat_windows,
    describe,
)
from qrsapp.core.weights import write_weights

FS = 500.0
LEAD_II, LEAD_V1 = 1, 6
WIDE_MS = 125
COPIES, UNITS, STEPS, BATCH = 24, 12, 10_000, 96
DECAY = 0.01


@dataclass(frozen=True)
class Marked:
    """A ludb record with the QRS complexes that are marked in lead ii."""

    path: Path
    signal: Floats  # (lead, time)
    peaks: Ints
    bounds_ms: Floats  # (beat, 2): onset and end, from the peak


def read_ludb(folder: Path) -> list[Marked]:
    records = []
    for path in sorted(folder.glob("*.hea"), key=lambda path: int(path.stem)):
        marks = wfdb.read_annotations(path.with_suffix(".ii"))
        text = "".join(marks.symbol)
        at = np.array([i for i in range(len(text)) if text.startswith("(N)", i)], int)
        samples = marks.sample[at[:, None] + np.arange(3)]
        signal = wfdb.read_record(path, layout="uniform").signals.values.T
        records.append(Marked(path, signal, samples[:, 1], (samples[:, ::2] - samples[:, 1:2]) * 1000 / FS))
    return records


def variants(record: Marked, beat: int, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
    """Two-lead windows made from one beat, with their bounds. Three in four are hardly changed."""
    half = beat_windows(record.signal[:, :1], FS).shape[2] // 2
    time = np.arange(-half, half + 1) * 1000 / FS
    marked = record.bounds_ms[beat]
    wide = np.ptp(marked) > WIDE_MS
    for copy in range(COPIES * (2 if wide else 1)):
        plain = copy % 4 > 0
        leads = rng.permutation(len(record.signal))
        if plain and rng.random() < 0.6:
            leads = [LEAD_II, LEAD_V1]
        elif plain or rng.random() < 0.3:
            leads = [LEAD_II, *leads[leads != LEAD_II]]
        stretch = rng.lognormal(0, 0.06) if plain or wide else rng.uniform(0.85, 1.8)
        shift = rng.normal(0, 8) if plain else rng.normal(rng.integers(2) * stretch * marked.mean(), 20)
        onset, end = bounds = stretch * marked - shift
        if onset < GRID_MS[1] or end > GRID_MS[-2]:
            continue
        source = record.peaks[beat] + (time + shift) / stretch * FS / 1000
        window = np.array(
            [np.interp(source, np.arange(len(lead)), lead) for lead in record.signal[leads[:2]]]
        )
        if not plain:
            qrs = window[:, (time > onset) & (time < end)]
            if end - onset > 115 and not wide and rng.random() < 0.7:
                t_wave = np.exp(-0.5 * ((time - end - rng.uniform(90, 150)) / rng.uniform(50, 75)) ** 2)
                window -= (qrs - qrs[:, :1]).mean(axis=1, keepdims=True) * rng.uniform(0.3, 1.5) * t_wave
            window += np.ptp(qrs, axis=1, keepdims=True) * noise(time, rng)
        window[1] *= 0 if rng.random() < 0.2 else rng.lognormal(-0.1, 0.4)
        yield window, bounds


def noise(time_ms: Floats, rng: np.random.Generator) -> Floats:
    """Muscle noise, drift and mains hum for two leads, as a share of the QRS amplitude."""
    muscle = rng.normal(size=(2, len(time_ms))) * rng.exponential(0.015, (2, 1))
    drift = rng.normal(0, 0.15, (2, 1)) * time_ms / 500
    hum = rng.exponential(0.005) * np.sin(2 * np.pi * (rng.choice([50, 60]) * time_ms / 1000 + rng.random()))
    return muscle + drift + hum


def loss(weights: Arrays, features: Floats, centre_ms: Floats, truth: Floats) -> jax.Array:
    """The smoothed absolute errors in onset, end and length, plus the cross-entropy of their times."""
    probabilities = Network(**weights).probabilities(features, centre_ms)
    error = GRID_MS @ probabilities - truth
    target = jax.nn.softmax(-jnp.square((GRID_MS[:, None] - truth[:, None]) / 6), axis=1)
    entropy = -(target * jnp.log(probabilities)).sum(axis=(0, 1))
    return (0.5 * jnp.hypot(error, 4).sum(axis=0) + jnp.hypot(error[1] - error[0], 4) + entropy).mean()


def fit_network(records: Sequence[Marked]) -> Network:
    """Fit the network to the marked beats of some records, and to their variants."""
    rng = np.random.default_rng(0)
    made = [v for record in records for beat in range(len(record.peaks)) for v in variants(record, beat, rng)]
    windows, truth = (np.array(part, np.float32) for part in zip(*made, strict=True))
    batches = [
        (*describe(windows[rows].swapaxes(0, 1), FS), truth[rows].T)
        for rows in np.array_split(rng.permutation(len(made)), len(made) // BATCH)
    ]
    weights = {"hidden": rng.normal(0, 0.3, (UNITS, FEATURES)), "output": rng.normal(0, 0.3, (4, UNITS))}
    weights["hidden"][:, -1] -= weights["hidden"] @ batches[0][0].mean(axis=(1, 2))  # units start half active
    rate = optax.warmup_cosine_decay_schedule(0, 0.02, 30, STEPS)
    optimiser = optax.chain(optax.add_decayed_weights(DECAY), optax.adam(rate, b2=0.99))
    drawn = (batches[number] for number in rng.integers(len(batches), size=STEPS))
    return Network(**minimise(loss, weights, optimiser, drawn))


def length_errors(network: Network, record: Marked) -> Floats:
    """Measured less marked QRS length in ms, on leads ii and v1."""
    windows = beat_windows(record.signal[[LEAD_II, LEAD_V1]].astype(np.float32), FS)[:, record.peaks]
    onset, end = GRID_MS @ network.probabilities(*describe(windows, FS))
    return end - onset - np.ptp(record.bounds_ms, axis=1)


def cross_validated_errors(records: Sequence[Marked]) -> list[Floats]:
    """`length_errors` of each record, by a network fitted to the other half of the records."""
    networks = fit_network(records[1::2]), fit_network(records[::2])
    return [length_errors(networks[number % 2], record) for number, record in enumerate(records)]


def main() -> None:
    records = read_ludb(Path(os.environ["QRSAPP_DATA"]) / "ludb")
    odd = [record for record in records if int(record.path.stem) % 2]
    error = np.abs(np.concatenate(cross_validated_errors(odd))).mean()
    write_weights(
        Path(__file__).parents[1] / "resources" / "delineator.json",
        vars(fit_network(odd)),
        purpose="QRS onset and end",
        inputs=FEATURE_NAMES,
        records=with_checksums({"ludb": [record.path.stem for record in odd]}),
        scores={
            "mean absolute error of QRS length in ms, ludb, fits of this kind to two folds of patients": error
        },
    )


if __name__ == "__main__":
    main()
