"""What a project keeps besides its records, and how each is packed into settings and arrays.

Cases are named by key, not by row, so that these values outlive edits and imports.
"""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from qrsapp.core.arrays import Arrays, Ints
from qrsapp.core.learn.classifiers import Classifier
from qrsapp.core.learn.scores import Scores
from qrsapp.core.learn.splits import TEST_GROUPS
from qrsapp.core.learn.study import Plan, Run
from qrsapp.core.project.record import tuples
from qrsapp.core.space.disease import Template
from qrsapp.core.space.shape import Components
from qrsapp.core.space.space import FittedSpace, Space

Packed = tuple[dict[str, Any], Arrays]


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
        fitted = _take_fitted(settings, arrays)
        return cls(name, fitted=fitted, **settings | arrays)


@dataclass(frozen=True, eq=False)
class Model:
    """A trained classifier and its result on the test cases of its learning set's split."""

    name: str
    learning_set: str
    method: str
    seed: int
    classes: tuple[str, ...]
    split: str
    basis: str
    fitted: FittedSpace
    classifier: Classifier
    keys: Ints  # the cases it learned from
    test_keys: Ints
    test_roles: Ints
    truth: Ints
    predicted: Ints

    def scores(self, group: str) -> Scores:
        chosen = self.test_roles == TEST_GROUPS[group]
        return Scores.compare(self.classes, self.truth[chosen], self.predicted[chosen])

    def cell(self, group: str, truth: int, predicted: int) -> Ints:
        """The keys of the cases in one cell of the confusion matrix."""
        chosen = (
            (self.test_roles == TEST_GROUPS[group]) & (self.truth == truth) & (self.predicted == predicted)
        )
        keys: Ints = self.test_keys[chosen]
        return keys

    def pack(self) -> Packed:
        return _pack(self)

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> "Model":
        fitted = _take_fitted(settings, arrays)
        classifier = Classifier(settings.pop("classifier"), _take(arrays, "classifier:"))
        return cls(name, fitted=fitted, classifier=classifier, **tuples(settings) | arrays)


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


def describe_fitted(fitted: FittedSpace) -> dict[str, Any]:
    return {"space": asdict(fitted.space), "templates": [asdict(template) for template in fitted.templates]}


def _pack(value: Any) -> Packed:
    settings: dict[str, Any] = {}
    arrays: Arrays = {}
    for name, part in ((f.name, getattr(value, f.name)) for f in fields(value) if f.name != "name"):
        if isinstance(part, np.ndarray):
            arrays[name] = part
        elif isinstance(part, FittedSpace):
            settings |= describe_fitted(part)
            if part.components:
                arrays |= {f"components:{key}": array for key, array in vars(part.components).items()}
        elif isinstance(part, Classifier):
            settings[name] = part.kind
            arrays |= {f"classifier:{key}": np.asarray(array) for key, array in part.arrays.items()}
        else:
            settings[name] = part
    return settings, arrays


def _take(arrays: Arrays, prefix: str) -> Arrays:
    return {key.removeprefix(prefix): arrays.pop(key) for key in list(arrays) if key.startswith(prefix)}


def _take_fitted(settings: dict[str, Any], arrays: Arrays) -> FittedSpace:
    components = _take(arrays, "components:")
    templates = tuple(map(Template.from_dict, settings.pop("templates")))
    space = Space.from_dict(settings.pop("space"))
    return FittedSpace(space, templates, Components(**components) if components else None)
