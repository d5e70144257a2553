"""Cross-validate the detector's network by patient, fit it to all, and write resources/detector.json.

Usage: QRSAPP_DATA=FOLDER python scripts/build_detector.py [--keep FOLDER]

It needs the "fit" extra, and takes about twenty minutes on one core. With --keep, each fit is saved in
that folder and reused by the next run, which then only scores.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
from detection.batches import Batches
from detection.excerpts import Excerpt, excerpts
from detection.fitting import fit
from detection.noises import electrode_noise, simulated_noises
from detection.references import DATABASES, FOLDS, fold_of, read_reference, record_names
from detection.scoring import report, score
from provenance import with_checksums

from qrsapp.core.arrays import Arrays
from qrsapp.core.weights import write_weights

STEPS = 20_000


@cache
def all_excerpts() -> list[Excerpt]:
    """nstdb gives only its noise, since its ECG is mitdb's."""
    rng = np.random.default_rng(0)
    records = [(base, name) for base in DATABASES if base != "nstdb" for name in record_names(base)]
    return [excerpt for record in records for excerpt in excerpts(read_reference(*record), rng)]


def fitted(left_out: int | None, keep: Path | None) -> Arrays:
    """Weights fitted without one fold's patients, or to all. nstdb's fold is also without nstdb's noise."""
    kept = keep and keep / ("all.npz" if left_out is None else f"without-{left_out}.npz")
    if kept and kept.exists():
        return dict(np.load(kept))
    rng = np.random.default_rng(1)
    noises = simulated_noises(rng)
    if left_out != fold_of("nstdb", "119e06"):
        noises["electrode"] = electrode_noise()
    shown = [each for each in all_excerpts() if fold_of(each.database, each.name) != left_out]
    weights = fit(Batches(shown, noises, rng), STEPS)
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.savez(kept, **weights)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    keep = parser.parse_args().keep
    scores = report(score([fitted(fold, keep) for fold in range(FOLDS)]))
    write_weights(
        Path(__file__).parents[1] / "resources" / "detector.json",
        fitted(None, keep),
        purpose="detecting beats, VF and noise",
        inputs=["one lead at 125 Hz, band-passed from 0.75 to 34 Hz, over the usual height of its beats"],
        records=with_checksums({database: record_names(database) for database in DATABASES}),
        scores={f"{name}, patients left out": value for name, value in scores.items()},
    )


if __name__ == "__main__":
    main()
