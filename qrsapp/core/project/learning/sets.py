"""Recruiting learning sets from a project's state. Nothing here writes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from qrsapp.core.annotations.episodes import WITHOUT_BEATS
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints, Mask
from qrsapp.core.ecg.rhythm.record import BEAT_RHYTHMS
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.classifiers import kind_name
from qrsapp.core.learn.splits import Role
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import LearningSet, Split
from qrsapp.core.recruit import METHODS, run_recruitment
from qrsapp.core.space.space import FittedSpace

DEFAULT_COUNT = 200
BARRED_RHYTHMS = ("VF", "noise", "lost")  # by default: what is marked as a beat in these is no example of one
_NONE = np.empty(0, np.int64)


def in_rhythms(state: State, rows: Ints, rhythms: Sequence[str], progress: Progress = SILENT) -> Mask:
    """Which of some cases lie in any of these rhythms."""
    positions = {name: at for at, name in enumerate(BEAT_RHYTHMS) if name}
    codes = [choose("rhythm", name, positions) for name in rhythms]
    anywhere = not {*rhythms} <= {*WITHOUT_BEATS}
    records = enumerate(state.records if codes else ())
    searched = (at for at, record in records if anywhere or _may_be_unreadable(state, record))
    return np.isin(state.beat_rhythms_in(searched, progress)[rows], codes)


def _may_be_unreadable(state: State, record: Record) -> bool:
    """A quick test of whether any beat can lie in VF, noise or lost signal."""
    said = *state.detected.get(str(record.id), ()), *state.stated.get(str(record.id), ())
    symbols = state.labels.symbol[state.span(record.name)]
    return any(each.kind in WITHOUT_BEATS for each in said) or ARTEFACT in symbols


def recruit_set(
    state: State,
    split: Split,
    fitted: FittedSpace,
    method: str,
    count: int | None = None,
    distance: float | None = None,
    seed: int = 0,
    pinned: Ints = _NONE,
    barred: Ints = _NONE,
    progress: Progress = SILENT,
    barred_rhythms: Sequence[str] = BARRED_RHYTHMS,
    estimator: Any = None,
) -> LearningSet:
    """An unnamed set from the split's pool. `pinned` and `barred` are keys. Pins override rhythms."""
    reads_labels = choose("method", method, METHODS).reads_labels
    pool = fitted.placeable(state.cases, state.rows(split, Role.POOL))
    first = state.rows_of(pinned)
    if len(first) < len(pinned) or not np.isin(first, pool).all():
        raise InputError("A test case, or one that could not be measured, cannot be put in a learning set.")
    progress.report(0, f"Placing the {state.noun}")
    if np.isin(pinned, barred).any():
        raise InputError("A case cannot be both pinned and barred.")
    left_out = in_rhythms(state, pool, barred_rhythms, progress) & ~np.isin(pool, first)
    left_out |= np.isin(pool, state.rows_of(barred))
    if len(pool) and left_out.all():
        raise InputError("Every case is barred, so none can be recruited.")
    pool = pool[~left_out]  # now, so that the coordinates need no copying
    X = fitted.coordinates(state.cases, pool, progress.part(0, 0.15))
    progress.report(0.15, "Recruiting")
    chosen = run_recruitment(
        X,
        count,
        method=method,
        labels=state.cases.label[pool] if reads_labels else None,
        distance=distance,
        seed=seed,
        pinned=np.searchsorted(pool, first),
        general=fitted.space.general,
        estimator=estimator,
        progress=progress.part(0.15, 1),
    )
    settings = (method, seed, count, distance, chosen.note, split.name, state.basis(split, reads_labels))
    made_for = "" if estimator is None else kind_name(estimator)
    return LearningSet(
        "", *settings, fitted, state.keys(pool[chosen.rows]), pinned, barred, tuple(barred_rhythms), made_for
    )


def revise_set(
    state: State, old: LearningSet, more: int, pin: Ints, bar: Ints, progress: Progress = SILENT
) -> LearningSet:
    """The set with cases pinned, others barred, and then `more` recruited by its own method."""
    split = state.splits[old.split]
    if more < 0:
        raise InputError("The number of cases to add cannot be negative.")
    still = state.keys(old.fitted.placeable(state.cases, state.rows(split, Role.POOL)))
    kept = old.keys[~np.isin(old.keys, bar) & np.isin(old.keys, still)]
    kept = np.concatenate([kept, np.setdiff1d(pin, np.concatenate([kept, bar]))])
    barred = np.union1d(np.setdiff1d(old.barred, pin), bar)
    if not (count := len(kept) + more):
        raise InputError("That would leave the learning set empty.")
    new = recruit_set(
        state,
        split,
        old.fitted,
        old.method,
        count,
        None,
        old.seed,
        kept,
        barred,
        progress,
        old.barred_rhythms,
    )
    pinned = np.setdiff1d(np.union1d(old.pinned, pin), bar)
    return replace(new, name=old.name, basis=old.basis, pinned=pinned, made_for=old.made_for)


def unlabelled_rows(state: State, chosen: LearningSet) -> Ints:
    """The rows of a set's cases that nobody has labelled yet, in order of recruitment."""
    rows = state.rows_of(chosen.keys)
    unlabelled: Ints = rows[state.labels.own[rows] == ""]
    return unlabelled
