"""The detector's beats and episodes against the databases' annotations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detection.references import (
    DATABASES,
    FOLDS,
    UNKNOWN,
    Reference,
    cinc_labels,
    fold_of,
    read_reference,
    record_names,
)
from qrsapp.core.annotations.episodes import WITHOUT_BEATS, Episode, inside
from qrsapp.core.arrays import Arrays, Ints
from qrsapp.core.ecg.detect.detector import detect
from qrsapp.core.ecg.detect.trains import PAUSE_S

MATCH_S = 0.15
_STEP_S = 0.1  # in which durations are counted
Counts = Counter[str]


def count(reference: Reference, weights: Arrays | None = None, leads: int = 2) -> Counts:
    """What the detector gets right and wrong in the first `leads` leads of a record."""
    recording = reference.recording
    beats, episodes = detect(replace(recording, leads=recording.leads[:leads]), weights=weights)
    return count_beats(reference, beats, episodes) + _count_episodes(reference, episodes)


def count_beats(reference: Reference, found: Ints, episodes: tuple[Episode, ...] = ()) -> Counts:
    """As in ANSI/AAMI EC57, marked VF is left out. A beat inside a detected episode counts as missed.

    A false pause is a detected one that holds a marked beat or VF; a filled one is the reverse.
    """
    fs, annotated = reference.recording.fs, reference.annotated
    marked, counted = reference.beats[annotated[reference.beats]], found[annotated[found]]
    grid = np.arange(0, len(annotated), int(_STEP_S * fs))
    true = np.union1d(marked, grid[reference.vf[grid] == 1])
    detected = np.union1d(found, grid[inside(episodes, grid, *WITHOUT_BEATS)])
    return Counter(
        {
            "matched": _matches(marked, counted, fs),
            "marked": len(marked),
            "found": len(counted),
            "pauses": np.count_nonzero(np.diff(true) > PAUSE_S * fs),
            "false pauses": _broken_pauses(detected, true, fs),
            "filled pauses": _broken_pauses(true, detected, fs),
        }
    )


def _count_episodes(reference: Reference, episodes: tuple[Episode, ...]) -> Counts:
    """Durations in steps, and episodes. One is found, or true, if it overlaps one of the other side."""
    grid = np.arange(0, len(reference.vf), int(_STEP_S * reference.recording.fs))
    truth, called = reference.vf[grid], inside(episodes, grid, "VF")
    noise = inside(episodes, grid, "noise")
    marked = np.flatnonzero(np.diff(truth == 1, prepend=False, append=False)).reshape(-1, 2)
    counts = {
        "steps": len(grid),
        "VF matched": np.sum(called & (truth == 1)),
        "VF marked": np.sum(truth == 1),
        "VF called": np.sum(called & (truth != UNKNOWN)),
        "VF episodes": len(marked),
        "VF episodes found": sum(called[start:stop].any() for start, stop in marked),
        "false VF episodes": sum(
            not reference.vf[each.start : each.stop].any() for each in episodes if each.kind == "VF"
        ),
        "noise": noise.sum(),
    }
    if reference.database == "cinc2017":
        kind = "noisy" if cinc_labels()[reference.recording.name] == "~" else "readable"
        counts |= {f"{kind} steps": len(grid), f"{kind} noise": noise.sum()}
    return Counter({name: int(value) for name, value in counts.items()})


def score(weights: Sequence[Arrays | None]) -> dict[str, list[Counts]]:
    """The counts of each database in each fold, each fold by its own weights."""
    rows: dict[str, list[Counts]] = {}
    for database in DATABASES:
        for name in record_names(database):
            reference, fold = read_reference(database, name), fold_of(database, name)
            for row, leads in {database: 2, f"{database}, one lead": 1}.items():
                if leads == 2 or database in ("mitdb", "nstdb"):
                    folds = rows.setdefault(row, [Counter() for _ in range(FOLDS)])
                    folds[fold] += count(reference, weights[fold], leads)
    return rows


def figures(row: str, counts: Counts) -> dict[str, float]:
    """The figures that a database's annotations support, in percent or as counts."""
    found = {}
    if counts["marked"]:
        found["beats, Se"] = percent(counts, "matched", "marked")
        found["beats, +P"] = percent(counts, "matched", "found")
    if row == "vfdb":
        found["beats in asystole"] = counts["found"]
    if row.startswith(("mitdb", "svdb")):
        found |= {name: counts[name] for name in ("pauses", "false pauses", "filled pauses")}
    if counts["VF marked"]:
        found["VF by duration, Se"] = percent(counts, "VF matched", "VF marked")
        found["VF by duration, +P"] = percent(counts, "VF matched", "VF called")
        found |= {name: counts[name] for name in ("VF episodes", "VF episodes found")}
    found["false VF episodes"] = counts["false VF episodes"]
    for kind in ("noisy ", "readable ") if row == "cinc2017" else ("",):
        found[f"{kind}time called noise"] = percent(counts, f"{kind}noise", f"{kind}steps")
    return found


def report(rows: dict[str, list[Counts]]) -> dict[str, float]:
    """Print each figure, over all folds and in each, and return the former."""
    overall = {}
    for row, folds in rows.items():
        each = [figures(row, counts) for counts in folds if counts]
        for name, value in figures(row, sum(folds, Counter())).items():
            overall[f"{row}: {name}"] = value
            spread = " ".join(f"{part[name]:7.4g}" for part in each if name in part)
            print(f"{row:16}{name:28}{round(value, 2):8g}   by fold: {spread}", flush=True)
    return overall


def percent(counts: Counts, part: str, whole: str) -> float:
    return 100 * counts[part] / counts[whole] if counts[whole] else np.nan


def _matches(marked: Ints, found: Ints, fs: float) -> int:
    """How many beats match one to one."""
    matched = position = 0
    samples = found.tolist()
    for sample in marked.tolist():
        while position < len(samples) and samples[position] < sample - MATCH_S * fs:
            position += 1
        if position < len(samples) and samples[position] <= sample + MATCH_S * fs:
            matched, position = matched + 1, position + 1
    return matched


def _broken_pauses(beats: Ints, others: Ints, fs: float) -> int:
    """How many of the pauses between `beats` hold one of `others`."""
    long = np.flatnonzero(np.diff(beats) > PAUSE_S * fs)
    first, last = np.searchsorted(others, [beats[long] + MATCH_S * fs, beats[long + 1] - MATCH_S * fs])
    return int(np.count_nonzero(first < last))
