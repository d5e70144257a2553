"""What a project keeps besides its records, and how each is packed into settings and arrays.

Cases are named by key, not by row, so that these values outlive edits and imports.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, ClassVar

import numpy as np

from qrsapp.core.annotations.labels import key_records
from qrsapp.core.arrays import Arrays, Ints, Mask, Packed
from qrsapp.core.learn.classifiers import Classifier
from qrsapp.core.learn.evaluation import Evaluation
from qrsapp.core.learn.predictor import Predictor, pack_space, unpack_space
from qrsapp.core.learn.scores import CLUSTERS, Scores
from qrsapp.core.learn.study import Plan, Run
from qrsapp.core.project.contents.record import tuples
from qrsapp.core.recruit import METHODS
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

    @property
    def is_drawn(self) -> bool:
        """Whether chance picked the test cases, and not the user or a convention."""
        return self.preset in ("patients", "random")

    def pack(self) -> Packed:
        """As JSON values and plain arrays."""
        return _pack(self)

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> "Split":
        """The inverse of `pack`."""
        return cls(name, **tuples(settings) | arrays)


@dataclass(frozen=True, eq=False)
class LearningSet:
    """Recruited cases, with all that it takes to recruit them again."""

    name: str
    method: str
    seed: int
    count: int | None  # what was asked for: a count or a distance
    distance: float | None
    note: str  # why the method stopped short, if it did
    split: str
    basis: str  # a digest of what it was made from
    fitted: FittedSpace
    keys: Ints  # in order of recruitment
    pinned: Ints
    barred: Ints
    barred_rhythms: tuple[str, ...] = ()
    made_for: str = ""  # the class name of the scikit-learn classifier that it was recruited for, if any

    @property
    def reads_labels(self) -> bool:
        """Whether labels had a say in it, so that changing one puts it out of date."""
        return METHODS[self.method].reads_labels

    def pack(self) -> Packed:
        """As JSON values and plain arrays."""
        return _pack(self)

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> "LearningSet":
        """The inverse of `pack`."""
        fitted = unpack_space(settings, arrays)
        return cls(name, fitted=fitted, **tuples(settings) | arrays)


@dataclass(frozen=True, eq=False)
class Model:
    """A predictor with its evaluation. An imported one has no learning set, split or cases."""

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
    folds: int = 0  # of its cross-validation
    recruited_in_folds: bool = False  # whether each fold recruited afresh, or used the set's own cases
    reads_labels: ClassVar[bool] = True

    @classmethod
    def from_file(cls, name: str, predictor: Predictor, trained: dict[str, Any]) -> "Model":
        """A model that was trained elsewhere."""
        none = np.empty(0, np.int64)
        untested = Evaluation.empty(predictor.scheme.names)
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
        """Its scores on "known" or "new" patients, cross-validated ("cross"), or on "other" records."""
        return self.evaluation.scores(group)

    def pack(self) -> Packed:
        """As JSON values and plain arrays."""
        return _pack(self)

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> "Model":
        """The inverse of `pack`."""
        predictor = Predictor.unpack(settings, arrays)
        if "patient" not in arrays:  # in projects of formats 1 and 2, where records stand for patients
            arrays["patient"] = key_records(arrays["test_keys"]).astype(np.int32)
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
    """A plan, and the runs of it that have finished."""

    name: str
    plan: Plan
    planned: int  # runs; more than there are if it was cancelled
    classes: tuple[str, ...]
    split: str
    basis: str
    runs: tuple[Run, ...] = ()
    reads_labels: ClassVar[bool] = True

    def pack(self) -> Packed:
        """As JSON values, with the counts by patient as one array (scores, patient, count, class)."""
        settings, _ = _pack(self)
        runs = [
            vars(run) | {"scores": {group: each.confusion.tolist() for group, each in run.scores.items()}}
            for run in self.runs
        ]
        every = (scores.by_patient for run in self.runs for scores in run.scores.values())
        counts, arrays = np.array([each for each in every if each is not None], np.int32), {}
        if len(counts):
            arrays["by_patient"] = counts[:, : np.flatnonzero(counts.any(axis=(0, 2, 3))).max(initial=0) + 1]
        return settings | {"plan": asdict(self.plan), "runs": runs}, arrays

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> "Study":
        """The inverse of `pack`."""
        plain = tuples(settings)
        counts = (np.pad(c, ((0, CLUSTERS - len(c)), (0, 0), (0, 0))) for c in arrays.get("by_patient", ()))

        def run(scores: dict[str, Any], **rest: Any) -> Run:
            read = {g: Scores(plain["classes"], np.array(c), next(counts, None)) for g, c in scores.items()}
            return Run(scores=read, **rest)

        # Formats 1 and 2 had no folds, and only the paper's experiment had two spaces.
        earlier: dict[str, Any] = {"folds": 1, "is_experiment": len(plain["plan"]["spaces"]) > 1}
        nested: dict[str, Any] = {
            "plan": Plan(**earlier | tuples(plain["plan"])),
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
