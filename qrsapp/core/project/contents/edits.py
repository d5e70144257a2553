"""Turning what a user asks for into a `Change`. Nothing here writes."""

import numpy as np

from qrsapp.core.annotations.changes import GONE, Change, Moves
from qrsapp.core.annotations.labels import Layer
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.annotations.symbols import ARTEFACT, BEAT_SYMBOLS
from qrsapp.core.arrays import Ints, Mask, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.state import State

MIN_RR_MS = 80
SAME_BEAT_S = 0.15  # marks this close are of one beat, as in ANSI/AAMI EC57


def parse_label(state: State, label: str) -> str:
    """The symbol that a typed label means: a class's name or title, a beat symbol, or "artefact"."""
    label = " ".join(label.split())
    if not state.can.use_beat_classes:
        if not label:
            raise InputError("A class needs a name.")
        return known.name if (known := state.scheme.find(label)) else label
    scheme = state.scheme.for_review
    if label.lower() in ("artefact", "artifact", ARTEFACT):
        return ARTEFACT
    if label in set(BEAT_SYMBOLS) - {"n", "f"} - set(scheme.names):  # those two are N and F in small letters
        return label
    if known := scheme.find(label) or CLINICAL.find(label):
        return known.symbols[0]
    raise InputError(
        f"“{label}” is not a label. Use {', '.join(scheme.names)}, artefact or a WFDB beat symbol."
    )


def label_name(state: State, symbol: str) -> str:
    """A symbol as the log names it."""
    return {ARTEFACT: "artefact", "/": "paced"}.get(symbol, symbol) if state.can.use_beat_classes else symbol


def labelling(state: State, rows: Ints, symbols: Texts, origin: Origin, deciding: bool = False) -> Change:
    """Give each case a symbol."""
    measured, order = state.measured, np.argsort(rows, kind="stable")
    rows, symbols = rows[order], symbols[order]
    positions, firsts = np.unique(measured.record[rows], return_index=True)
    parts = zip(positions, np.split(rows, firsts[1:]), np.split(symbols, firsts[1:]), strict=False)
    layers = (
        Layer.of(state.records[at].id, "", origin, measured.number[own], given, deciding=deciding)
        for at, own, given in parts
    )
    return Change(labels=tuple(layers))


def relabelling(
    state: State, rows: Ints, symbol: str, deciding: bool = False, seen: Labels | None = None
) -> Change:
    """Confirm a label. A beat that is in that class already keeps its own, finer symbol.

    `seen` is the labels as the reviewer sees them, if that is not all of them.
    """
    symbols, scheme = np.full(len(rows), symbol), state.scheme.for_review
    code = scheme.codes(np.array([symbol]))
    if code[0] >= 0 and scheme.symbols_of(code)[0] == symbol:
        own = (seen or state.labels).own[rows]
        symbols = np.where(scheme.codes(own) == code[0], own, symbols)
    return labelling(state, rows, symbols, Origin.CONFIRMED, deciding)


def told_by_timing(labels: Labels, rows: Ints, symbol: str) -> Mask:
    """Those of some beats of one shape that stay supraventricular when the shape is called normal."""
    normal, early = CLINICAL.codes(np.array(["N", "S"]))
    spared: Mask = (CLINICAL.codes(labels.symbol[rows]) == early) & (
        CLINICAL.codes(np.array([symbol])) == normal
    )
    return spared


def acceptance(state: State, rows: Ints) -> Change:
    """Take over the suggestions for those of the cases that have no label."""
    rows = rows[state.labels.origin[rows] == Origin.SUGGESTED]
    return labelling(state, rows, state.labels.suggested[rows], Origin.ACCEPTED)


def deletion(state: State, rows: Ints) -> Change:
    """Delete beats. Their labels stay, and come back with them on undo."""
    if not state.can.edit_beats:
        raise InputError("The cases of a table cannot be deleted here.")
    return Change(moves=Moves(state.keys(rows), state.samples[rows], np.full(len(rows), GONE)))


def placement(state: State, record: str, key: int, sample: int) -> Change:
    """Put the beat with this key, new or not, at a sample."""
    entry, span = state.record(record), state.span(record)
    if not 0 <= sample < entry.length:
        raise InputError(f"Sample {sample} is outside the recording of {record}.")
    samples, own = state.samples[span], state.measured.key[span] == key
    if (np.abs(samples[~own] - sample) < MIN_RR_MS * entry.fs / 1000).any():
        raise InputError(f"There is already a beat within {MIN_RR_MS} ms of that point.")
    return Change(
        moves=Moves(np.array([key]), samples[own] if own.any() else np.array([GONE]), np.array([sample]))
    )


def has_room(state: State, record: str, samples: Ints) -> Mask:
    """Which of some detected beats are not one that the record has already."""
    return clear_of(state.samples[state.span(record)], samples, SAME_BEAT_S * state.record(record).fs)


def clear_of(beats: Ints, samples: Ints, reach: float) -> Mask:
    """Which samples have none of some beats nearer than `reach`."""
    beats = np.sort(beats)
    free: Mask = np.searchsorted(beats, samples - reach, "right") >= np.searchsorted(beats, samples + reach)
    return free


def describe(state: State, rows: Ints) -> str:
    """Some cases, in words for the log."""
    records = np.unique(state.measured.record[rows])
    where = state.records[records[0]].name if len(records) == 1 else f"{len(records)} records"
    if len(rows) != 1:
        return f"{len(rows):,} {state.noun} of {where}"
    return f"the {state.noun[:-1]} of {state.records[records[0]].place(int(state.samples[rows[0]]))}"
