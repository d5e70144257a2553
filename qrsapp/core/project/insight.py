"""Figures about a project for people to read: its contents, a record's rhythm, what a set covers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.beats.parameters import FLAWS
from qrsapp.core.learn.splits import TEST_GROUPS, Role
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.record import ORIGIN_NAMES
from qrsapp.core.project.state import State
from qrsapp.core.project.values import LearningSet, Model
from qrsapp.core.records.symbols import ARTEFACT
from qrsapp.core.recruit import run_recruitment
from qrsapp.core.space.cases import thin

_RATE_BEATS = 8
_USUAL_BEATS = 150
_LONGEST_RR_S = 10.0


@dataclass(frozen=True)
class Rhythm:
    """The heart rate through a record, each value the mean over eight intervals. Artefacts are left out."""

    seconds: Floats
    bpm: Floats
    mean_bpm: float
    longest_rr_ms: float
    longest_at: float  # seconds


@dataclass(frozen=True)
class Cover:
    """What a learning set covers of its pool."""

    volume: float
    largest_gap: float
    evenness: float
    classes: dict[str, int]
    patients: int
    top_patient_share: float


def rhythm(state: State, position: int) -> Rhythm | None:
    """None for a record with fewer than two beats. More than 10 s between beats is taken for lost signal."""
    span = state.measured.span(position)
    seconds = state.measured.sample[span][state.labels.symbol[span] != ARTEFACT] / state.records[position].fs
    rr = np.diff(seconds)
    ends, rr = seconds[1:][rr <= _LONGEST_RR_S], rr[rr <= _LONGEST_RR_S]
    if not len(rr):
        return None
    beats = min(_RATE_BEATS, len(rr))
    bpm = 60 * beats / np.convolve(rr, np.ones(beats), "valid")
    middle = ends[beats // 2 :][: len(bpm)]
    return Rhythm(
        middle, bpm, float(60 / rr.mean()), float(1000 * rr.max()), float(ends[rr.argmax()] - rr.max() / 2)
    )


def usual_wave(state: State, row: int) -> Floats:
    """The median waveform, in µV, of the beats round this one that are most like their dominant beat."""
    span = state.measured.span(int(state.measured.record[row]))
    rows = np.arange(max(span.start, row - _USUAL_BEATS), min(span.stop, row + _USUAL_BEATS))
    unlike = np.nan_to_num(state.cases.column("qrs_difference_1", rows), nan=np.inf)
    wave: Floats = np.median(
        state.measured.arrays["waves"][rows[np.argsort(unlike)[: len(rows) // 5 + 1]]], axis=0
    )
    return wave


def typical_beat(state: State, position: int, code: int) -> int | None:
    """The row of a record's beat of one class that is nearest to that class's median shape."""
    span = state.measured.span(position)
    rows = thin(
        span.start + np.flatnonzero((state.labels.shown[span] == code) & state.cases.measurable[span]), 500
    )
    if not len(rows):
        return None
    waves = state.measured.arrays["waves"][rows]
    return int(rows[np.abs(waves - np.median(waves, axis=0)).sum(axis=(1, 2)).argmin()])


def shown_counts(state: State) -> Ints:
    """(record, class) counts of the labels on show; the last column is the cases with no class."""
    width = len(state.labels.classes) + 1
    cells = state.measured.record.astype(np.int64) * width + state.labels.shown % width
    return np.bincount(cells, minlength=len(state.records) * width).reshape(-1, width)


def class_make_up(state: State, rows: Ints) -> dict[str, int]:
    counts = dict(zip(state.cases.classes, state.cases.class_counts(rows).tolist(), strict=True))
    unlabelled = len(rows) - sum(counts.values())
    return counts | ({"unlabelled": unlabelled} if unlabelled else {})


def cover(state: State, chosen: LearningSet, progress: Progress = SILENT) -> dict[str, Cover]:
    """What the set covers, and what a random set of its size does."""
    from qrsapp.core.recruit.reach import measure_reach

    pool = state.rows(state.splits[chosen.split], Role.POOL)
    own = np.flatnonzero(np.isin(state.measured.key[pool], chosen.keys))
    if not len(own):
        return {}
    X = chosen.fitted.coordinates(state.cases, pool, progress.part(0, 0.3))

    def of(positions: Ints, part: Progress) -> Cover:
        reach, rows = measure_reach(X, positions, part), pool[positions]
        _, sizes = np.unique(state.patients[1][rows], return_counts=True)
        figures = float(reach.volume), float(reach.largest_gap), float(reach.evenness)
        return Cover(*figures, class_make_up(state, rows), len(sizes), float(sizes.max() / len(rows)))

    random = run_recruitment(X, len(own), method="random", seed=chosen.seed + 1).rows
    return {"set": of(own, progress.part(0.3, 0.65)), "random": of(random, progress.part(0.65, 1))}


def cover_rows(covers: dict[str, Cover]) -> list[list[str]]:
    """A measure a row, a column for each cover."""
    each = covers.values()
    classes = dict.fromkeys(name for cover in each for name in cover.classes)
    return [
        ["Volume spanned, of the pool’s", *(f"{100 * cover.volume:.3g} %" for cover in each)],
        ["Largest gap to an unrecruited case", *(f"{cover.largest_gap:.3g}" for cover in each)],
        ["Evenness of spacing, 0 to 1", *(f"{cover.evenness:.2f}" for cover in each)],
        ["Patients", *(f"{cover.patients:,}" for cover in each)],
        ["Largest share from one patient", *(f"{100 * cover.top_patient_share:.0f} %" for cover in each)],
        *([f"Class {name}", *(f"{cover.classes.get(name, 0):,}" for cover in each)] for name in classes),
    ]


def describe_set(state: State, chosen: LearningSet) -> dict[str, Any]:
    rows = state.measured.rows(chosen.keys)
    return {
        "name": chosen.name,
        "count": len(rows),
        "method": chosen.method,
        "space": chosen.fitted.space.name,
        "seed": chosen.seed,
        "split": state.splits[chosen.split].preset,
        "classes": class_make_up(state, rows),
        "note": chosen.note,
        "out_of_date": state.out_of_date(chosen),
    }


def describe_model(state: State, model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "set": model.learning_set,
        "classifier": model.classifier.kind,
        "learned_from": len(model.keys),
        "out_of_date": state.out_of_date(model),
    } | {group: model.scores(group).describe() for group in TEST_GROUPS}


def describe_project(state: State) -> dict[str, Any]:
    flaws = np.bincount(state.measured.flaw, minlength=max(FLAWS) + 1)
    origins = np.bincount(state.labels.origin, minlength=len(ORIGIN_NAMES))
    return {
        "records": len(state.records),
        "beats": len(state.measured),
        "patients": len(state.patients[0]),
        "simulated": state.simulated,
        "classes": class_make_up(state, np.arange(len(state.measured))),
        "label_origins": {str(name): int(n) for name, n in zip(ORIGIN_NAMES, origins, strict=True) if n},
        "unmeasurable": {reason: int(flaws[code]) for code, reason in FLAWS.items() if code and flaws[code]},
        "record_names": [record.name for record in state.records],
        "spaces": list(state.spaces),
        "sets": [describe_set(state, chosen) for chosen in state.sets.values()],
        "models": [describe_model(state, model) for model in state.models.values()],
        "studies": list(state.studies),
    }
