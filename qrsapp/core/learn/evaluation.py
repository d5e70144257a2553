"""An evaluation: a predictor's results on one split of one project."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from qrsapp.core.arrays import Arrays, Ints
from qrsapp.core.learn.scores import Difference, Scores
from qrsapp.core.learn.splits import RESULT_GROUPS


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A row for each test case of each of `RESULT_GROUPS`."""

    classes: tuple[str, ...]
    test_keys: Ints
    test_roles: Ints
    truth: Ints
    predicted: Ints
    patient: Ints  # a number that is the same for all of a patient's cases

    @classmethod
    def empty(cls, classes: tuple[str, ...]) -> Self:
        """An evaluation with no results yet."""
        kinds: tuple[Any, ...] = (np.int64, np.uint8, np.int16, np.int16, np.int32)
        return cls(classes, *(np.zeros(0, np.intp).astype(kind) for kind in kinds))

    def with_group(self, group: str, keys: Ints, truth: Ints, predicted: Ints, patient: Ints) -> Self:
        """The evaluation with these results as one group's, in place of any that it had."""
        role = RESULT_GROUPS[group]
        new, kept = (keys, np.full(len(keys), role), truth, predicted, patient), self.test_roles != role
        pairs = zip(self.pack().values(), new, strict=True)
        return type(self)(
            self.classes, *(np.append(old[kept], more.astype(old.dtype)) for old, more in pairs)
        )

    @cached_property
    def groups(self) -> list[str]:
        """The groups that have test cases."""
        return [group for group in RESULT_GROUPS if self.scores(group).tested.any()]

    def scores(self, group: str) -> Scores:
        """The scores of one of `RESULT_GROUPS`."""
        if group not in self._scores:
            chosen = self.test_roles == RESULT_GROUPS[group]
            columns = (self.truth[chosen], self.predicted[chosen], self.patient[chosen])
            self._scores[group] = Scores.compare(self.classes, *columns)
        return self._scores[group]

    def difference(self, other: "Evaluation", group: str) -> Difference | None:
        """Its macro F1 less another's, paired by patient. None unless both have the same test."""
        ours, theirs = (each.test_roles == RESULT_GROUPS[group] for each in (self, other))
        same = np.array_equal(self.test_keys[ours], other.test_keys[theirs])
        if not (same and ours.any() and self.classes == other.classes):
            return None
        if not np.array_equal(self.truth[ours], other.truth[theirs]):
            return None
        paired = Scores.compare(self.classes, self.truth[ours], other.predicted[theirs], self.patient[ours])
        return Difference.between(self.scores(group), paired)

    def cell(self, group: str, truth: int, predicted: int) -> Ints:
        """The keys of the cases in one cell of the confusion matrix."""
        in_group = self.test_roles == RESULT_GROUPS[group]
        keys: Ints = self.test_keys[in_group & (self.truth == truth) & (self.predicted == predicted)]
        return keys

    def pack(self) -> Arrays:
        """Its arrays, by name."""
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}

    @classmethod
    def unpack(cls, classes: tuple[str, ...], arrays: Arrays) -> Self:
        """The inverse of `pack`. It takes its own entries out of the dictionary."""
        return cls(classes, *(arrays.pop(each.name) for each in fields(cls)[1:]))

    @cached_property
    def _scores(self) -> dict[str, Scores]:
        return {}
