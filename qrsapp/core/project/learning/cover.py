"""What a learning set covers of its pool, beside a random set of its size."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Ints
from qrsapp.core.learn.splits import Role
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import LearningSet
from qrsapp.core.project.learning.results import class_make_up
from qrsapp.core.recruit import run_recruitment


@dataclass(frozen=True)
class Cover:
    """What a learning set covers of its pool."""

    volume: float
    largest_gap: float
    evenness: float
    classes: dict[str, int]
    patients: int
    top_patient_share: float


def measure_cover(state: State, chosen: LearningSet, progress: Progress = SILENT) -> dict[str, Cover]:
    """What the set covers, and what a random set of its size does."""
    from qrsapp.core.recruit.reach import measure_reach

    pool = chosen.fitted.placeable(state.cases, state.rows(state.splits[chosen.split], Role.POOL))
    own = np.flatnonzero(np.isin(pool, state.rows_of(chosen.keys)))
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
    each, titles = covers.values(), {"unlabelled": "Not labelled"}
    classes = dict.fromkeys(name for cover in each for name in cover.classes)
    return [
        ["Share of the pool’s volume", *(f"{100 * cover.volume:.3g} %" for cover in each)],
        ["Largest gap to an unrecruited case", *(f"{cover.largest_gap:.3g}" for cover in each)],
        ["Evenness of spacing, 0 to 1", *(f"{cover.evenness:.2f}" for cover in each)],
        ["Patients", *(f"{cover.patients:,}" for cover in each)],
        ["Largest share from one patient", *(f"{100 * cover.top_patient_share:.0f} %" for cover in each)],
        *(
            [titles.get(name, f"Class {name}"), *(f"{cover.classes.get(name, 0):,}" for cover in each)]
            for name in classes
        ),
    ]
