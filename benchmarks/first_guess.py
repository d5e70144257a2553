"""The first guess on mitdb and svdb, with no answers, by weights that have not seen the patient.

As in bxb, a true F, paced or Q beat called V is not counted against V, nor a true Q against S. A false
detection counts against the class that it is given, and a missed beat against its own.
"""

from dataclasses import replace

import numpy as np
from common import data_folder
from unseen import FOLDS, fold_of, measure_unseen

from qrsapp.core.annotations.episodes import inside
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.ecg.detect.detector import detect_beats
from qrsapp.core.records import open_recording

N, S, V, F, P, Q = range(6)
NONE = 6  # a false detection's true class, and a missed beat's guess
MATCH_S = 0.15
EXCUSED = {S: [Q], V: [F, P, Q], P: []}
VERSIONS = {
    "annotated beats": (False, 2),
    "detected beats": (True, 2),
    "detected, one lead": (True, 1),
    "detected, the axis turned for a third": (True, 2, True),
}


def with_axis_turned(recording):
    """By about 60 degrees in its middle third, as if the electrodes had been moved."""
    signal, third = recording.read(0, recording.length), recording.length // 3
    signal[:, third : 2 * third] = np.array([[0.5, 1], [-1, 0.5]]) @ signal[:, third : 2 * third]
    return replace(recording, source=lambda start, stop, leads: signal[list(leads), start:stop])


def tally(database, source, detected, leads, turned=False):
    """One record's confusion matrix, errors expected, and conducted beats in AF: called S, and all."""
    recording, marked = replace(source, leads=source.leads[:leads]), source.annotations.sample
    recording = with_axis_turned(recording) if turned else recording
    samples = detect_beats(recording) if detected else marked
    samples = samples[~inside(source.episodes, samples, "VF")]
    found, classes = measure_unseen(database, recording, samples), CLINICAL.codes(source.annotations.symbol)
    nearest = np.searchsorted((marked[1:] + marked[:-1]) / 2, samples)
    truth = np.where(np.abs(marked[nearest] - samples) <= MATCH_S * source.fs, classes[nearest], NONE)
    called = np.where(found.flaw == 0, found.guess.argmax(axis=1), Q)
    matrix = np.zeros((7, 7))
    np.add.at(matrix, (truth, called), 1)
    np.add.at(matrix, (np.delete(classes, nearest[truth != NONE]), NONE), 1)
    conducted = inside(source.episodes, samples, "AF") & (truth <= S)
    expected = (1 - found.guess.max(axis=1).astype(float)).sum()
    return matrix, expected, np.sum(called[conducted] == S), conducted.sum()


def rates(matrix, code):
    """Se, +P and F1 in percent, of one confusion matrix or a stack of them."""
    right, true = matrix[..., code, code], matrix[..., code, :].sum(axis=-1)
    called = np.delete(matrix[..., code], EXCUSED[code], axis=-1).sum(axis=-1)
    return [100 * right / np.maximum(count, 1) for count in (true, called, (true + called) / 2)]


def report(title, tallies):
    matrices, expected, early, conducted = map(np.array, zip(*tallies, strict=True))
    total = matrices.sum(axis=0)
    resampled = matrices[np.random.default_rng(0).integers(len(matrices), size=(1000, len(matrices)))].sum(
        axis=1
    )
    parts = [f"{title:8}"]
    for code in (S, V):
        low, high = np.quantile(rates(resampled, code)[2], (0.025, 0.975))
        parts.append(f"F1 of {CLINICAL.names[code]} {rates(total, code)[2]:.1f} ({low:.0f} to {high:.0f})")
    parts.append(f"errors expected / made {expected.sum() / (total[:, :NONE].sum() - np.trace(total)):.2f}")
    if total[P].sum():
        parts.append("paced Se {:.1f}, +P {:.1f}".format(*rates(total, P)))
    if conducted.sum():
        parts.append(f"conducted in AF called S {100 * early.sum() / conducted.sum():.2f} %")
    print("; ".join(parts), flush=True)


def main():
    sources = {
        (database, path.stem): open_recording(path)
        for database in ("mitdb", "svdb")
        for path in sorted((data_folder() / database).glob("*.hea"))
    }
    for title, version in VERSIONS.items():
        print(title)
        tallies = {key: tally(key[0], source, *version) for key, source in sources.items()}
        for group in (*FOLDS, "mitdb", "svdb"):
            report(group, [each for key, each in tallies.items() if group in (fold_of(*key), key[0])])
        report("all", tallies.values())


if __name__ == "__main__":
    main()
