"""Putting a suggester's classes into the project, and what is left to do there."""

from collections.abc import Sequence

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Ints
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents import edits
from qrsapp.core.project.contents.audits import StoredAudit
from qrsapp.core.project.contents.sittings import Sitting
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.review.suggester import Suggester
from qrsapp.core.project.storage.journal import Journal

_CONFIDENCE_STEP = 0.02  # a smaller change in every confidence is not worth a write


def store(journal: Journal, suggester: Suggester, positions: Ints, progress: Progress = SILENT) -> list[int]:
    """Store the suggestions of the records at some positions, inside an action.

    Returns those that changed.
    """
    state, (rows, symbols, confidence) = journal.state, suggester.likeliest(positions, progress)
    near = np.abs(confidence - state.labels.confidence[rows]) < _CONFIDENCE_STEP
    same = (symbols == state.labels.suggested[rows]) & (near | (symbols == ""))
    changed: list[int] = np.unique(state.record_positions[rows[~same]]).tolist()
    for position in progress.checked(changed):
        span = state.span_at(position)
        own = slice(*np.searchsorted(rows, [span.start, span.stop]))
        journal.suggest(position, suggester.reviewer, symbols[own], confidence[own])
    return changed


def accept(journal: Journal, suggester: Suggester, progress: Progress) -> int:
    """Accept the suggestions for the cases that have no label, or an outdated accepted one, as one edit."""
    with journal.action() as state:
        suggester.catch_up(state)
        rows, symbols, _ = suggester.likeliest(suggester.positions, progress)
        own = state.labels.own[rows]
        new = np.isin(state.labels.own_origin[rows], (Origin.NONE, Origin.ACCEPTED)) & (symbols != own)
        new &= suggester.covers[rows]
        change = edits.labelling(state, rows[new], symbols[new], Origin.ACCEPTED)
        journal.edit(change, f"Accept {new.sum():,} suggestions", author=suggester.reviewer)
        store(journal, suggester, suggester.positions)
    return int(new.sum())


def waiting(state: State, record_ids: Sequence[int]) -> int:
    """How many stored suggestions of some records, or of all, differ from what has been accepted."""
    labels, ids = state.labels, state.measured.record_ids
    open_to = np.isin(labels.own_origin, (Origin.NONE, Origin.ACCEPTED)) & (labels.suggested != labels.own)
    return int(np.count_nonzero(open_to & np.isin(ids, record_ids or ids)[state.record_positions]))


def unannotated(state: State) -> tuple[int, ...]:
    """The ids of the records that came without labels."""
    annotated = {x.record for each in state.labels.layers.values() for x in each if x.origin == Origin.FILE}
    return tuple(each for each in state.measured.record_ids.tolist() if each not in annotated)


def unfinished(state: State, reviewer: str) -> tuple[StoredAudit | None, Sitting | None]:
    """The audit and the queue that a reviewer can resume."""
    audits = (each for each in state.audits.values() if each.reviewer == reviewer and not each.finished)
    sitting = state.sittings.get(reviewer)
    if sitting:
        plan = sitting.plan
        lost = (plan.set and plan.set not in state.sets) or (plan.model and plan.model not in state.models)
        sitting = None if lost or sitting.ended else sitting
    return next(audits, None), sitting
