"""Edits as change records. Relabelling, adding, moving and deleting beats are all one kind of change."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import ARTEFACT, BEAT_SYMBOLS, FIVE_CLASSES, class_codes
from qrsapp.core.arrays import Arrays, Ints, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.project.state import State

GONE = -1
MIN_RR_MS = 80


@dataclass(frozen=True)
class Change:
    """What some cases become. A sample of `GONE` is a beat that does not exist."""

    keys: Ints
    sample: Ints
    symbol: Texts
    origin: Ints
    suggested: Texts | None = None  # for the whole record, where an answer has changed its suggestions

    def arrays(self) -> Arrays:
        return {name: column for name, column in vars(self).items() if column is not None}

    def inverse(self, state: State) -> "Change":
        """The change that brings these cases back to what they are in `state`."""
        rows = state.measured.find(self.keys)
        there = rows >= 0

        def now(column: np.ndarray, absent: int | str) -> np.ndarray:
            values = np.full(len(rows), absent, column.dtype)
            values[there] = column[rows[there]]
            return values

        labels, measured = state.labels, state.measured
        suggested = (
            None if self.suggested is None else labels.suggested[measured.span(measured.record[rows[0]])]
        )
        return Change(
            self.keys, now(measured.sample, GONE), now(labels.own, ""), now(labels.own_origin, 0), suggested
        )

    def applied(self, state: State, position: int) -> Arrays:
        """One record's number, sample, symbol, origin and suggested columns after the change."""
        span, labels = state.measured.span(position), state.labels
        mine = self.keys >> 32 == state.records[position].id
        rows = state.measured.find(self.keys[mine])
        new = rows < 0
        at = np.where(new, span.stop + np.cumsum(new) - 1, rows) - span.start
        columns = {}
        for name, old, values in (
            ("number", state.measured.arrays["number"], self.keys[mine] & 0xFFFFFFFF),
            ("sample", state.measured.sample, self.sample[mine]),
            ("symbol", labels.own, self.symbol[mine]),
            ("origin", labels.own_origin, self.origin[mine]),
        ):
            columns[name] = np.concatenate([old[span], values[new]])
            columns[name][at] = values
        suggested = labels.suggested[span] if self.suggested is None else self.suggested
        columns["suggested"] = np.concatenate([suggested, np.full(new.sum(), "")])
        order = np.argsort(columns["sample"], kind="stable")
        order = order[columns["sample"][order] != GONE]
        return {name: column[order] for name, column in columns.items()}


def parse_label(state: State, label: str) -> str:
    """The symbol that a typed label means: a class in any letter case, a beat symbol, or "artefact"."""
    if state.is_table:
        if not (label := " ".join(label.split())):
            raise InputError("A class needs a name.")
        return {name.casefold(): name for name in state.labels.classes}.get(label.casefold(), label)
    names = {letter.lower(): letter for letter in FIVE_CLASSES} | {"artefact": ARTEFACT, "artifact": ARTEFACT}
    if label.lower() in names or label in [*BEAT_SYMBOLS, ARTEFACT]:
        return names.get(label.lower(), label)
    raise InputError(f"“{label}” is not a label. Use N, S, V, Q, F, artefact or a WFDB beat symbol.")


def relabelling(state: State, rows: Ints, symbol: str) -> Change:
    """Confirm a label. A beat that is in the named class already keeps its own, finer symbol."""
    symbols = np.full(len(rows), symbol)
    if not state.is_table and symbol in FIVE_CLASSES:
        own = state.labels.own[rows]
        symbols = np.where(class_codes(own, FIVE_CLASSES) == list(FIVE_CLASSES).index(symbol), own, symbols)
    return _in_place(state, rows, symbols, Origin.CONFIRMED)


def acceptance(state: State, rows: Ints) -> Change:
    rows = rows[state.labels.origin[rows] == Origin.SUGGESTED]
    return _in_place(state, rows, state.labels.suggested[rows], Origin.ACCEPTED)


def deletion(state: State, rows: Ints) -> Change:
    if state.is_table:
        raise InputError("The cases of a table cannot be deleted here.")
    return Change(
        state.measured.key[rows], np.full(len(rows), GONE), np.full(len(rows), ""), np.zeros_like(rows)
    )


def placement(state: State, record: str, key: int, sample: int) -> Change:
    """Put the beat with this key, new or not, at a sample. It keeps any label it has."""
    entry, span = state.record(record), state.span(record)
    if not 0 <= sample < entry.length:
        raise InputError(f"Sample {sample} is outside the recording of {record}.")
    others = state.measured.sample[span][state.measured.key[span] != key]
    if (np.abs(others - sample) < MIN_RR_MS * entry.fs / 1000).any():
        raise InputError(f"There is already a beat within {MIN_RR_MS} ms of that point.")
    keys, samples = np.array([key]), np.array([sample])
    now = Change(keys, samples, np.array([""]), np.array([0])).inverse(state)
    return Change(keys, samples, now.symbol, now.origin)


def _in_place(state: State, rows: Ints, symbols: Texts, origin: Origin) -> Change:
    origins = np.full(len(rows), origin, np.uint8)
    return Change(state.measured.key[rows], state.measured.sample[rows], symbols, origins)


def describe(state: State, rows: Ints) -> str:
    """Some cases, in words for the log."""
    records = np.unique(state.measured.record[rows])
    where = state.records[records[0]].name if len(records) == 1 else f"{len(records)} records"
    if len(rows) != 1:
        return f"{len(rows):,} {state.noun} of {where}"
    return f"the {state.noun[:-1]} of {state.records[records[0]].place(int(state.measured.sample[rows[0]]))}"
