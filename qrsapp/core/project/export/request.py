"""What is asked of an export, and the cases, set, model and space that this comes to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core.annotations.labels import labels_in_force
from qrsapp.core.arrays import Ints, Texts
from qrsapp.core.errors import InputError, StaleModelError, choose
from qrsapp.core.learn.splits import TEST_GROUPS, Role
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import LearningSet, Model
from qrsapp.core.project.export.windows import Windows
from qrsapp.core.space.space import FittedSpace


@dataclass(frozen=True)
class Export:
    """At most one of `set`, `model`, `record` and `rows`. With none, every case is written."""

    set: str | None = None
    model: str | None = None
    record: str | None = None
    rows: Ints | None = None
    space: str | None = None  # for coordinates; a space, or a set or model to take it from
    with_test: bool = False
    overwrite: bool = False
    with_waveforms: bool = False  # adds the stored waveforms to a CSV file
    rate: float | None = None  # Hz. Any of these three asks for evenly sampled waveforms
    window: Sequence[float] | None = None  # ms before and after each beat
    leads: Sequence[str] | None = None  # names, or numbers from 1

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.set, self.model, self.record, self.rows)) > 1:
            raise InputError("Export a learning set, a model or a record, one at a time.")
        if self.with_test and self.set is None:
            raise InputError("Only a learning set has a test set to export with it.")

    @property
    def windows(self) -> Windows | None:
        """The evenly sampled waveforms that are asked for, if any."""
        leads = (self.leads,) if isinstance(self.leads, str) else self.leads and tuple(map(str, self.leads))
        stated: dict[str, Any] = {
            "rate": self.rate,
            "window": self.window and tuple(self.window),
            "leads": leads,
        }
        stated = {name: value for name, value in stated.items() if value is not None}
        return Windows(**stated) if stated else None


@dataclass(frozen=True, eq=False)
class Contents:
    """What a writer is given."""

    state: State
    folder: Path  # the project's
    what: Export
    made: LearningSet | Model | None
    fitted: FittedSpace | None
    parts: dict[str, Ints]  # rows, as "cases", or as "learning" and the test groups

    @classmethod
    def of(cls, state: State, folder: Path, what: Export, needs_space: bool) -> "Contents":
        """Look up what an export names."""
        made: LearningSet | Model | None = None
        if what.model is not None:
            made = state.model(what.model)
            if not state.serves(made.predictor):
                raise StaleModelError(made.name)
        elif what.set is not None:
            made = choose("learning set", what.set, state.sets)
        fitted = _space(state, what, made) if made or what.space or needs_space else None
        return cls(state, folder, what, made, fitted, _parts(state, what, made))

    @property
    def model(self) -> Model:
        """The model, in an export of one."""
        assert isinstance(self.made, Model)
        return self.made

    @cached_property
    def rows(self) -> Ints:
        """The rows of all parts."""
        return np.concatenate(list(self.parts.values()))

    @cached_property
    def positions(self) -> list[int]:
        """The positions of the records that the cases come from."""
        positions: list[int] = np.unique(self.state.record_positions[self.rows]).tolist()
        return positions

    @property
    def records(self) -> list[Record]:
        """The records that the cases come from."""
        return [self.state.records[position] for position in self.positions]

    def authors(self, rows: Ints) -> Texts:
        """Who gave each case its label in force; "" for none."""
        names, codes = self._authors
        authors: Texts = names[codes[rows]]
        return authors

    @cached_property
    def _authors(self) -> tuple[Texts, Ints]:
        state, names = self.state, {"": 0}
        codes = np.zeros(state.count, np.int32)
        for position in self.positions:
            layers, span = state.labels.layers.get(state.records[position].id, ()), state.span_at(position)
            by_layer = np.array([*(names.setdefault(layer.author, len(names)) for layer in layers), 0])
            codes[span] = by_layer[labels_in_force(layers, state.measured.number[span]).layer]
        return np.array(list(names)), codes


def _parts(state: State, what: Export, made: LearningSet | Model | None) -> dict[str, Ints]:
    if made is None:
        rows = np.arange(state.count)
        chosen = state.span(what.record) if what.record is not None else what.rows
        return {"cases": rows if chosen is None else rows[chosen]}
    parts = {"learning": state.rows_of(made.keys)}
    if what.with_test:
        parts |= {f"test_{g}": state.rows(state.splits[made.split], role) for g, role in TEST_GROUPS.items()}
    return parts


def _space(state: State, what: Export, made: LearningSet | Model | None) -> FittedSpace:
    owner = state.sets.get(what.space or "") or state.models.get(what.space or "")
    if owner and not (made and what.space == made.fitted.space.name) and not isinstance(made, Model):
        if what.space in state.spaces and owner.fitted.space.name != what.space:
            raise InputError(
                f"“{what.space}” is both a space, and a set or model in another space. "
                "Name one of the set’s models instead, or rename the set."
            )
        if isinstance(owner, Model) and not state.serves(owner.predictor):
            raise StaleModelError(owner.name)
        return owner.fitted
    if made is None:
        return state.fit(what.space or "full")
    if what.space in (None, made.fitted.space.name):
        return made.fitted
    if isinstance(made, Model):
        raise InputError(f"The model “{made.name}” works only in the space it was trained in.")
    return state.fit(what.space or "", state.rows(state.splits[made.split], Role.POOL))
