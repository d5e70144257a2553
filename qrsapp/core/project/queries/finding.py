"""Finding cases worth a look: like one another, like a given beat, or labelled against their neighbours."""

import numpy as np

from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Column, Ints
from qrsapp.core.columns import Chosen
from qrsapp.core.ecg.review import likeness
from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.space.view import View, plane


def families(state: State, rows: Ints, progress: Progress = SILENT) -> list[Ints]:
    """The measurable beats among `rows`, in families of one shape, the largest first."""
    rows = rows[state.cases.measurable[rows]]
    if not len(rows):
        return []
    family = likeness.shape_families(Chosen(_waves(state), rows), progress)
    return [rows[family == number] for number in np.unique(family)]


def split_family(state: State, rows: Ints, progress: Progress = SILENT) -> list[Ints]:
    """A family as two by shape, the larger first; or whole, if all its beats are the same."""
    side = likeness.two_shapes(Chosen(_waves(state), rows), progress)
    return sorted((part for part in (rows[side], rows[~side]) if len(part)), key=len, reverse=True)


def alike(state: State, row: int, count: int) -> Ints:
    """The beats of the whole project that look most like this one, the closest first."""
    rows = likeness.most_alike(_waves(state), _waves(state)[row], count)
    return rows[state.cases.measurable[rows]]


def contradicted_labels(state: State, progress: Progress = SILENT) -> tuple[Ints, Ints]:
    """The rows whose labels their neighbours contradict, the worst first, and the neighbours' classes."""
    rows = np.flatnonzero(state.cases.measurable & (state.cases.label >= 0))
    if not len(rows):
        raise InputError(f"None of the {state.noun} has a label to check yet.")
    X = state.fit("full").coordinates(state.cases, rows, progress.part(0, 0.2))
    positions, codes = likeness.contradicted(X, state.cases.label[rows], progress.part(0.2, 1))
    return rows[positions], codes


def lorenz(state: State, position: int) -> View:
    """Each beat of a record at its RR interval and the next one."""
    span = state.measured.span(position)
    rows = span.start + np.flatnonzero(state.labels.symbol[span] != ARTEFACT)
    if len(rows) < 3:
        raise InputError("A Lorenz plot needs three beats or more.")
    rr = np.diff(state.measured.sample[rows]) * 1000 / state.records[position].fs
    high = min(500 * np.ceil(1.05 * np.quantile(rr, 0.999) / 500), 4_000)
    return plane(rows[1:-1], rr[:-1], rr[1:], ("RR (ms)", "Next RR (ms)"), high)


def _waves(state: State) -> Column:
    if state.cases.waves is None:
        raise InputError("The cases of a table have no waveforms.")
    return state.cases.waves
