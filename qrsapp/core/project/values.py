"""What a project keeps besides its records, and how each is packed into settings and arrays.

Cases are named by key, not by row, so that these values outlive edits and imports.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from qrsapp.core.arrays import Arrays, Ints, Mask, Packed
from qrsapp.core.learn.classifiers import Classifier
from qrsapp.core.learn.evaluation import Evaluation
from qrsapp.core.learn.predictor import Predictor, pack_space, unpack_space
from qrsapp.core.learn.scores import Scores
from qrsapp.core.learn.study import Plan, Run
from qrsapp.core.project.record import tuples
from qrsapp.core.space.space import FittedSpace


@dataclass(frozen=True, eq=False)
class Split:
    """The role of each case of some records. Its name is a digest of all that it was drawn from."""

    name: str
    preset: str
    seed: int
    records: tuple[int, ...]
    keys: Ints
    roles: Ints

    def pack(self) -> Packed:
        return _pack(self)

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> "Split":
        return cls(name, **tuples(settings) | arrays)


@dataclass(frozen=True, eq=False)
class LearningSet:
    name: str
    method: str
    seed: int
    count: int | None  # what was asked for: a count or a distance
    distance: float | None
    note: str  # why the method stopped short, if it did
    split: str
    basis: str  # a digest of the labels that it was made from
    fitted: FittedSpace
    keys: Ints  # in order of recruitment
    pinned: Ints
    barred: Ints

    def pack(self) -> Packed:
        return _pack(self)

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> "LearningSet":
        fitted = unpack_space(settings, arrays)
        return cls(name, fitted=fitted, **settings | arrays)


@dataclass(frozen=True, eq=False)
class Model:
    """A predictor with its evaluation on its learning set's split. An imported one has no set, split or cases."""

    name: str
    learning_set: str
    method: str
    seed: int
    split: str
    basis: str
    keys: Ints  # the cases it learned from
    predictor: Predictor
    evaluation: Evaluation
    trained: dict[str, Any] = field(default_factory=dict)  # what an imported model's file says of it

    @classmethod
    def from_file(cls, name: str, predictor: Predictor, trained: dict[str, Any]) -> "Model":
        """A model that was trained elsewhere."""
        none = np.empty(0, np.int64)
        untested = Evaluation(predictor.scheme.names, none, none, none, none)
        return cls(name, "", "", 0, "", "", none, predictor, untested, trained)

    @property
    def imported(self) -> bool:
        """Whether it was trained elsewhere."""
        return not self.split

    @property
    def classes(self) -> tuple[str, ...]:
        """The short names of its classes, by code."""
        return self.predictor.scheme.names

    @property
    def fitted(self) -> FittedSpace:
        """The space that it works in."""
        return self.predictor.fitted

    @property
    def classifier(self) -> Classifier:
        """Its classifier."""
        return self.predictor.classifier

    def scores(self, group: str) -> Scores:
        """Its scores on "known" or on "new" patients."""
        return self.evaluation.scores(group)

    def pack(self) -> Packed:
        """As JSON values and plain arrays."""
        return _pack(self)

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> "Model":
        """The inverse of `pack`."""
        predictor = Predictor.unpack(settings, arrays)
        evaluation = Evaluation.unpack(predictor.scheme.names, arrays)
        return cls(name, predictor=predictor, evaluation=evaluation, **tuples(settings) | arrays)


@dataclass(frozen=True, eq=False)
class Calls:
    """What a model called some beats before they were measured by a version that it does not know."""

    keys: Ints  # rising
    codes: Ints
    outside: Mask

    @classmethod
    def join(cls, parts: Sequence["Calls"]) -> "Calls":
        """Several in one."""
        keys, first = np.unique(np.concatenate([part.keys for part in parts]), return_index=True)
        codes, outside = (np.concatenate([getattr(part, n) for part in parts]) for n in ("codes", "outside"))
        return cls(keys, codes[first], outside[first])

    def of(self, keys: Ints) -> tuple[Ints, Mask]:
        """As `Predictor.predict`. A beat that was not there at the time has the code -1."""
        at = np.searchsorted(self.keys, keys)
        known = np.append(self.keys, -1)[at] == keys
        return np.where(known, np.append(self.codes, -1)[at], -1), ~known | np.append(self.outside, True)[at]


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    plan: Plan
    planned: int  # runs; more than there are if it was cancelled
    classes: tuple[str, ...]
    split: str
    basis: str
    runs: tuple[Run, ...] = ()

    def pack(self) -> Packed:
        settings, _ = _pack(self)
        runs = [
            vars(run) | {"scores": {group: each.confusion.tolist() for group, each in run.scores.items()}}
            for run in self.runs
        ]
        return settings | {"plan": asdict(self.plan), "runs": runs}, {}

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> "Study":
        plain = tuples(settings)

        def run(scores: dict[str, Any], **rest: Any) -> Run:
            return Run(scores={g: Scores(plain["classes"], np.array(c)) for g, c in scores.items()}, **rest)

        nested: dict[str, Any] = {
            "plan": Plan(**tuples(plain["plan"])),
            "runs": tuple(run(**each) for each in plain["runs"]),
        }
        return cls(name, **plain | nested)


def _pack(value: Any) -> Packed:
    settings: dict[str, Any] = {}
    arrays: Arrays = {}
    for name, part in ((f.name, getattr(value, f.name)) for f in fields(value) if f.name != "name"):
        if isinstance(part, np.ndarray):
            arrays[name] = part
        elif isinstance(part, FittedSpace | Predictor):
            more = part.pack() if isinstance(part, Predictor) else pack_space(part)
            settings, arrays = settings | more[0], arrays | more[1]
        elif isinstance(part, Evaluation):
            arrays |= part.pack()
        else:
            settings[name] = part
    return settings, arrays
