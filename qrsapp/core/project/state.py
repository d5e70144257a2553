"""A project's contents at one moment. It never changes, so any thread may read it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qrsapp.core.arrays import Ints, Texts
from qrsapp.core.ecg.features.parameters import BETA_BLOCKER, PARAMETERS
from qrsapp.core.ecg.features.spaces import built_in_spaces
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.splits import Role, draw_roles
from qrsapp.core.project.columns import Labels, Measured
from qrsapp.core.project.record import Record
from qrsapp.core.project.values import LearningSet, Model, Split, Study
from qrsapp.core.space.cases import Cases, Parameter
from qrsapp.core.space.disease import Template
from qrsapp.core.space.space import Dimension, FittedSpace, Space, available_dimensions, fit_space


@dataclass(frozen=True, eq=False)
class State:
    records: tuple[Record, ...]
    measured: Measured
    labels: Labels
    digests: dict[int, str]  # of each record's labels, by its id
    templates: tuple[Template, ...]
    saved_spaces: dict[str, Space]
    splits: dict[str, Split]
    sets: dict[str, LearningSet]
    models: dict[str, Model]
    studies: dict[str, Study]
    undo_text: str  # what Undo and Redo would do; "" for nothing
    redo_text: str

    @property
    def is_table(self) -> bool:
        return bool(self.records) and self.records[0].is_table

    @property
    def simulated(self) -> bool:
        return any(record.simulated for record in self.records)

    @property
    def noun(self) -> str:
        return "cases" if self.is_table else "beats"

    @cached_property
    def cases(self) -> Cases:
        columns, per_record = self.measured.columns, {}
        if self.is_table:
            parameters = tuple(Parameter(key, key, group="Parameters") for key in columns)
        else:
            parameters = (*(each for each in PARAMETERS if each.key in columns), BETA_BLOCKER)
            per_record[BETA_BLOCKER.key] = np.array([r.beta_blocker for r in self.records], np.float32)
        return Cases(
            parameters,
            columns,
            self.measured.flaw == 0,
            self.measured.record,
            self.labels.learnable,
            self.labels.classes,
            self.measured.arrays.get("waves"),
            per_record,
        )

    @cached_property
    def dimensions(self) -> dict[str, Parameter]:
        return available_dimensions(self.cases, self.templates)

    @cached_property
    def spaces(self) -> dict[str, Space]:
        """The built-in spaces, then the user's."""
        if self.is_table:
            every = tuple(Dimension(key, preset="standard") for key in self.measured.columns)
            return {"full": Space("full", every)} | self.saved_spaces
        return built_in_spaces(self.templates) | self.saved_spaces

    @cached_property
    def patients(self) -> tuple[Texts, Ints]:
        """The patients' names, and each case's position among them."""
        if self.is_table:
            return np.unique(self.measured.arrays["patient"], return_inverse=True)
        names, position = np.unique(np.array([r.patient for r in self.records], str), return_inverse=True)
        return names, position[self.measured.record]

    @cached_property
    def default_method(self) -> str:
        """Boundary where there are classes to tell apart, and coverage where labels are mostly lacking."""
        counts = self.cases.class_counts()
        enough = counts.sum() >= min(1_000, len(self.cases) / 2)
        return "boundary" if enough and np.count_nonzero(counts) > 1 else "coverage"

    @property
    def made(self) -> dict[tuple[str, str], LearningSet | Model | Study]:
        """The learning sets, models and studies, by kind and name."""
        made: dict[tuple[str, str], LearningSet | Model | Study] = {}
        for kind, shelf in (("set", self.sets), ("model", self.models), ("study", self.studies)):
            made |= {(kind, name): shelf[name] for name in shelf}
        return made

    def position(self, record: str) -> int:
        return choose("record", str(record), self._positions)

    def span(self, record: str) -> slice:
        """The rows of a record's cases."""
        return self.measured.span(self.position(record))

    def record(self, name: str) -> Record:
        return self.records[self.position(name)]

    def row(self, record: str, sample: int) -> int:
        span = self.span(record)
        found = np.flatnonzero(self.measured.sample[span] == sample)
        if not len(found):
            raise InputError(f"Record {record} has no beat at sample {sample}.")
        return int(span.start + found[0])

    def model(self, name: str) -> Model:
        """The model of this name, or else the latest one trained on the learning set of this name."""
        by_set = {model.learning_set: model for model in self.models.values()}
        return by_set[name] if name in by_set.keys() - self.models else choose("model", name, self.models)

    def split(self, preset: str = "patients", seed: int = 0, records: Sequence[str] | None = None) -> Split:
        """The project's split with these settings, drawn now unless one is kept already."""
        if not len(self.measured):
            raise InputError("The project has no cases yet. Import some records first.")
        chosen = np.isin(self.measured.record, [self.position(name) for name in records or self._positions])
        usable, patient = chosen & self.cases.measurable, self.patients[1]
        testable = np.bincount(patient, usable & (self.labels.truth >= 0)) > 0
        name = _digest([preset, seed], self.measured.key[usable], patient[usable], testable[patient[usable]])
        if name in self.splits:
            return self.splits[name]
        names = [record.source_name for record in self.records]
        roles = draw_roles(
            preset, self.measured.key, usable, patient, self.labels.truth, self.measured.record, names, seed
        )
        used = roles != Role.UNUSED
        ids = self.measured.record_ids[np.unique(self.measured.record[used])]
        return Split(name, preset, seed, tuple(ids.tolist()), self.measured.key[used], roles[used])

    def rows(self, split: Split, role: Role) -> Ints:
        """The measurable cases that have a role in a split. Test cases are those with a true label."""
        rows = np.sort(self.measured.rows(split.keys[split.roles == role]))
        usable = self.cases.measurable[rows]
        if (
            role == Role.NEW and split.preset == "patients"
        ):  # two patients may since have turned out to be one
            patient = self.patients[1]
            usable &= ~np.isin(patient[rows], patient[self.rows(split, Role.POOL)], kind="table")
        return rows[usable if role == Role.POOL else usable & (self.labels.truth[rows] >= 0)]

    @cached_property
    def pool(self) -> Ints:
        """The rows outside the default test split."""
        return self.rows(self.split(), Role.POOL)

    def fit(self, space: str | Space, pool: Ints | None = None) -> FittedSpace:
        chosen = choose("space", space, self.spaces) if isinstance(space, str) else space
        return fit_space(chosen, self.cases, self.pool if pool is None else pool, self.templates)

    def basis(self, split: Split) -> str:
        """A digest of everything editable in a split's records."""
        ids = set(split.records)
        facts = [(self.digests[r.id], r.patient, r.beta_blocker) for r in self.records if r.id in ids]
        return _digest([facts, self.labels.classes])

    def out_of_date(self, made: LearningSet | Model | Study) -> bool:
        """Whether its records have been edited or removed since it was made."""
        return made.basis != self.basis(self.splits[made.split])

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {record.name: position for position, record in enumerate(self.records)}


def _digest(settings: Any, *arrays: np.ndarray) -> str:
    digest = hashlib.sha256(json.dumps(settings, default=np.generic.item).encode())
    for array in arrays:
        digest.update(array.astype("<i8").tobytes())
    return digest.hexdigest()[:24]
