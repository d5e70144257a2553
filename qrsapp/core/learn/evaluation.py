"""An evaluation: a predictor's results on one split of one project."""

from dataclasses import dataclass
from typing import Self

from qrsapp.core.arrays import Arrays, Ints
from qrsapp.core.learn.scores import Scores
from qrsapp.core.learn.splits import TEST_GROUPS


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A row for each test case."""

    classes: tuple[str, ...]
    test_keys: Ints
    test_roles: Ints
    truth: Ints
    predicted: Ints

    def scores(self, group: str) -> Scores:
        """The scores on "known" or on "new" patients."""
        chosen = self.test_roles == TEST_GROUPS[group]
        return Scores.compare(self.classes, self.truth[chosen], self.predicted[chosen])

    def cell(self, group: str, truth: int, predicted: int) -> Ints:
        """The keys of the cases in one cell of the confusion matrix."""
        in_group = self.test_roles == TEST_GROUPS[group]
        keys: Ints = self.test_keys[in_group & (self.truth == truth) & (self.predicted == predicted)]
        return keys

    def pack(self) -> Arrays:
        """Its arrays, by name."""
        return {name: value for name, value in vars(self).items() if name != "classes"}

    @classmethod
    def unpack(cls, classes: tuple[str, ...], arrays: Arrays) -> Self:
        """The inverse of `pack`. It takes its own entries out of the dictionary."""
        return cls(classes, *(arrays.pop(name) for name in ("test_keys", "test_roles", "truth", "predicted")))
