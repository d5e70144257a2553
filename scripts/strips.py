"""Batches of successive beats, drawn from groups of examples, to fit a network along the sequence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from examples import UNKNOWN, Example

from qrsapp.core.arrays import Arrays, Floats, Ints, Mask

_SHORT_BEATS = 100  # an example with no more is a short recording


def group_of(example: Example) -> str:
    """The kind of an example, by which batches are composed."""
    if example.database in ("cinc2017", "ludb", "vfdb"):
        return "short " * (example.version == "excerpt") + example.database
    kind = "holter" if example.database in ("mitdb", "svdb") else "replayed"
    kind = "simulated" if example.database == "simulated" else kind
    return f"short {kind}" if len(example.samples) <= _SHORT_BEATS else kind


@dataclass(frozen=True)
class Beats:
    """The beats of many examples, end to end."""

    examples: Sequence[Example]
    inputs: Floats  # (beat, input)
    truth: Ints

    def scaling(self) -> Arrays:
        """The `centre` and `spread` of each input."""
        sample = self.inputs[::23].astype(np.float32)
        return {"centre": sample.mean(axis=0), "spread": sample.std(axis=0)}

    def edges(self) -> Ints:
        """The first row of each example, and one past the last."""
        return np.cumsum([0, *(len(each.samples) for each in self.examples)])


class Strips:
    """Draws strips of one length from the `allowed` examples, so many from each group."""

    def __init__(self, beats: Beats, allowed: Mask, length: int, counts: dict[str, int]) -> None:
        self._edges, self._length = beats.edges(), length
        groups = np.array([group_of(each) for each in beats.examples])
        taught = allowed & np.logical_or.reduceat(beats.truth != UNKNOWN, self._edges[:-1])
        self._groups = [(np.flatnonzero(taught & (groups == name)), count) for name, count in counts.items()]

    def draw(self, rng: np.random.Generator) -> tuple[Ints, Mask]:
        """(strip, beat): the rows, and which of them are not padding."""
        chosen = np.concatenate([rng.choice(members, count) for members, count in self._groups])
        start, stop = self._edges[chosen, None], self._edges[chosen + 1, None]
        rows = rng.integers(start, np.maximum(stop - self._length, start) + 1) + np.arange(self._length)
        return np.minimum(rows, stop - 1), rows < stop
