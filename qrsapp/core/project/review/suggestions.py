"""Putting a suggester's classes into the project."""

import numpy as np

from qrsapp.core.annotations.changes import Change
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.progress import Progress
from qrsapp.core.project import edits
from qrsapp.core.project.journal import Journal
from qrsapp.core.project.review.suggester import Suggester
from qrsapp.core.project.state import State

_CONFIDENCE_STEP = 0.02  # a smaller change in every confidence is not worth a write


def store(journal: Journal, suggester: Suggester, position: int) -> bool:
    """Store a record's suggestions, inside an action, unless they are stored already."""
    labels, rows = journal.state.labels, journal.state.rows_in(position)
    found = suggester.suggest(rows)
    symbols, confidence = suggester.classes.symbols_of(found.codes), 1 - found.doubt
    if (symbols == labels.suggested[rows]).all() and np.allclose(
        confidence, labels.confidence[rows], atol=_CONFIDENCE_STEP
    ):
        return False
    journal.suggest(position, suggester.reviewer, symbols, confidence)
    return True


def acceptance(state: State, suggester: Suggester, progress: Progress) -> Change:
    """Accept the suggestions for the cases that have no label, or an outdated accepted one."""
    labels = state.labels
    rows = np.flatnonzero(suggester.covers & np.isin(labels.own_origin, (Origin.NONE, Origin.ACCEPTED)))
    symbols = suggester.symbols(rows, progress)
    new = symbols != labels.own[rows]
    return edits.labelling(state, rows[new], symbols[new], Origin.ACCEPTED)
