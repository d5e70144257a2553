"""Classifiers, each kept as plain arrays so that a project can store it and rebuild it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.errors import InputError, choose
from qrsapp.core.kernel import chunks
from qrsapp.core.learn.classifiers import competence, kernel, linear, network
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.recruit.checks import as_points
from qrsapp.core.recruit.geometry import distances_to

__all__ = ["CLASSIFIERS", "Classifier", "Kind", "train_classifier"]


class Learner(Protocol):
    """What the module of each kind provides."""

    def fit(self, X: Floats, targets: Floats, pool: Floats, seed: int, progress: Progress) -> Arrays:
        """Learn one-hot targets."""

    def logits(self, arrays: Arrays, X: Floats, progress: Progress) -> Floats:
        """(case, class): scores whose softmax is the probabilities."""

    def sklearn_steps(self, arrays: Arrays, names: Sequence[str]) -> list[Any]:
        """The fitted steps of a scikit-learn pipeline that predicts the same."""


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    summary: str
    learner: Learner


CLASSIFIERS = {
    kind.name: kind
    for kind in (
        Kind("kernel", "Kernel", "Weighs the learning cases by their likeness to the case at hand.", kernel),
        Kind("network", "The paper's network", "Backpropagation on 20 levels of each dimension.", network),
        Kind("linear", "Linear", "Logistic regression: flat boundaries between the classes.", linear),
    )
}


@dataclass(frozen=True)
class Classifier:
    kind: str
    arrays: Arrays

    @property
    def classes(self) -> Ints:
        """The class codes that it can give, rising."""
        return self.arrays["classes"]

    def predict(self, X: Floats, progress: Progress = SILENT) -> Ints:
        best: Ints = self._logits(X, progress).argmax(axis=1)
        return self.classes[best]

    def probabilities(self, X: Floats, progress: Progress = SILENT) -> Floats:
        """(case, class), for the classes in `classes`."""
        scores = self._logits(X, progress)
        for part in chunks(*scores.shape):
            scores[part] = linear.softmax(scores[part])
        return scores

    def outside(self, X: Floats, progress: Progress = SILENT) -> Mask:
        """Which cases are unlike anything in the learning set."""
        return competence.outside(self.arrays, self._checked(X), progress)

    def nearest(self, x: Floats, count: int) -> Ints:
        """The positions in the learning set of the cases nearest to one case, the nearest first."""
        distances = distances_to(self.arrays["points"], self._checked(np.reshape(x, (1, -1))))
        return np.argsort(distances, kind="stable")[:count]

    def to_sklearn(self, class_names: Sequence[str]) -> Any:
        """A fitted estimator of scikit-learn's own parts that predicts the same classes, by name."""
        from sklearn.dummy import DummyClassifier
        from sklearn.pipeline import make_pipeline

        names = [class_names[code] for code in self.classes]
        if len(names) == 1:
            return DummyClassifier().fit(self.arrays["points"][:1], names)
        return make_pipeline(*_learner(self.kind).sklearn_steps(self.arrays, names))

    def _logits(self, X: Floats, progress: Progress) -> Floats:
        return _learner(self.kind).logits(self.arrays, self._checked(X), progress)

    def _checked(self, X: Floats) -> Floats:
        learned = self.arrays["points"]
        points = as_points(X) if len(X) else learned[:0]
        if points.shape[1] != learned.shape[1]:
            raise InputError(f"The model takes {learned.shape[1]} dimensions, not {points.shape[1]}.")
        return points


def train_classifier(
    kind: str, X: Floats, y: Ints, *, pool: Floats, seed: int = 0, progress: Progress = SILENT
) -> Classifier:
    """Learn class codes `y` at `X`. `pool`, a sample of the cases recruited from, sets the scale."""
    learner = _learner(kind)
    if not len(X):
        raise InputError("The learning set has no labelled cases to learn from.")
    X, pool = as_points(X), as_points(pool)
    if X.shape[1] != pool.shape[1]:
        raise InputError(f"The learning set has {X.shape[1]} dimensions but its pool has {pool.shape[1]}.")
    classes, positions = np.unique(y, return_inverse=True)
    if len(positions) != len(X) or classes[0] < 0:
        raise InputError("Every case in a learning set needs a class label.")
    targets = (positions[:, None] == np.arange(len(classes))).astype(np.float32)
    arrays = learner.fit(X, targets, pool, seed, progress.part(0, 0.9))
    arrays |= competence.fit(X, pool, progress.part(0.9, 1))
    return Classifier(kind, arrays | {"classes": classes, "points": X.copy()})


def _learner(kind: str) -> Learner:
    return choose("classifier", kind, CLASSIFIERS).learner
