"""Labels: who said what of which case, when, and how.

Labels are added, never overwritten. They are kept in layers, one for each record, author and origin, and the
label in force is a view of them: a reviewer's latest, or else the file's, or else an accepted suggestion.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from qrsapp.core.annotations.origin import PRECEDENCE, Origin
from qrsapp.core.arrays import Arrays, Floats, Ints, Mask, Texts


def case_keys(record: int | Ints, numbers: Ints) -> Ints:
    """A case's key outlives every edit: it is its record's id and its number in that record."""
    keys: Ints = np.asarray(record, np.int64) << 32 | numbers
    return keys


def key_records(keys: Ints) -> Ints:
    """The id of each key's record."""
    return keys >> 32


def key_numbers(keys: Ints) -> Ints:
    """The number of each key's case within its record."""
    return (keys & 0xFFFFFFFF).astype(np.int32)


class Label(NamedTuple):
    """One label of one case."""

    symbol: str
    author: str
    origin: Origin
    time: int  # microseconds since 1970; 0 where the source does not say


@dataclass(frozen=True, eq=False)
class Layer:
    """The labels that one author gave to one record's cases in one way, oldest first."""

    record: int  # its id
    author: str  # a file's annotator, a reviewer or a model
    origin: Origin
    number: Ints
    symbol: Texts
    time: Ints
    deciding: Mask  # given to settle a disagreement
    confidence: Floats  # a suggestion's chance of being right; NaN where that is not known

    @classmethod
    def of(
        cls,
        record: int,
        author: str,
        origin: Origin,
        number: Ints,
        symbol: Texts,
        time: int = 0,
        deciding: bool = False,
        confidence: Floats | float = np.nan,
    ) -> Self:
        """Labels given at one time. A case whose symbol is empty gets none."""
        whole = cls(
            record,
            author,
            origin,
            number.astype(np.int32),
            symbol,
            np.full(len(number), time, np.int64),
            np.full(len(number), deciding),
            np.broadcast_to(confidence, len(number)).astype(np.float16),
        )
        return whole.only(symbol != "")

    def __len__(self) -> int:
        return len(self.number)

    @property
    def columns(self) -> Arrays:
        """The arrays, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def only(self, chosen: Mask | Ints) -> Self:
        """The layer with some of its labels."""
        return self._with({name: column[chosen] for name, column in self.columns.items()})

    def extended(self, more: "Layer") -> Self:
        """The layer with further labels, each in its place by time."""
        both = self._with({n: np.concatenate([a, more.columns[n]]) for n, a in self.columns.items()})
        return both.only(np.argsort(both.time, kind="stable"))

    def holds(self, other: "Layer") -> Mask:
        """Which labels of another layer this one has too. A label is known by its case and its time."""
        return np.isin(other.time + 1j * other.number, self.time + 1j * self.number)  # exact below 2**53

    def positions(self, numbers: Ints) -> Ints:
        """Where each label's case is among `numbers`, or -1 for a case that has been deleted."""
        table = np.full(max(self.number.max(initial=0), numbers.max(initial=0)) + 1, -1)
        table[numbers] = np.arange(len(numbers))
        return table[self.number]

    def _with(self, columns: Arrays) -> Self:
        return replace(self, **columns)  # type: ignore[arg-type]


class InForce(NamedTuple):
    """A value a case. The symbol is "" where no label applies."""

    symbol: Texts
    origin: Ints
    layer: Ints  # the position of the label's layer among those given, or -1
    time: Ints
    deciding: Mask


def labels_in_force(layers: Sequence[Layer], numbers: Ints) -> InForce:
    """The label in force for each of a record's cases, suggestions aside.

    Among reviewers the latest label holds. Among files the first layer does, which is the record's own.
    """
    kind = np.result_type("U1", *(layer.symbol for layer in layers))
    found = InForce(*(np.zeros(len(numbers), each) for each in (kind, np.uint8, np.int16, np.int64, bool)))
    found.layer[:] = -1
    for position, layer in sorted(enumerate(layers), key=lambda each: PRECEDENCE.index(each[1].origin)):
        if layer.origin == Origin.SUGGESTED:
            continue
        at = layer.positions(numbers)
        wins = np.flatnonzero(at >= 0)
        rival = found.origin[at[wins]] == layer.origin
        wins = wins[~rival | ((layer.origin != Origin.FILE) & (layer.time[wins] >= found.time[at[wins]]))]
        at = at[wins]
        found.symbol[at], found.origin[at], found.layer[at] = layer.symbol[wins], layer.origin, position
        found.time[at], found.deciding[at] = layer.time[wins], layer.deciding[wins]
    return found


def labelled_in(layers: Iterable[Layer], numbers: Ints) -> Mask:
    """Which of a record's cases have a label in any of some layers."""
    labelled = np.zeros(len(numbers) + 1, bool)  # the last stands for deleted cases
    for layer in layers:
        labelled[layer.positions(numbers)] = True
    return labelled[:-1]


def history(layers: Iterable[Layer], number: int) -> list[Label]:
    """Every label of one case but a suggestion, oldest first."""
    found = (
        Label(str(layer.symbol[at]), layer.author, layer.origin, int(layer.time[at]))
        for layer in layers
        if layer.origin != Origin.SUGGESTED
        for at in np.flatnonzero(layer.number == number)
    )
    return sorted(found, key=lambda label: label.time)
