"""Classifiers, each kept as plain arrays so that a project can store it and rebuild it."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, cast

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.errors import InputError, choose
from qrsapp.core.kernel import chunks
from qrsapp.core.learn.classifiers import competence, parts
from qrsapp.core.learn.classifiers.lesson import Lesson
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.recruit.checks import as_general, as_points
from qrsapp.core.recruit.estimators import unfitted_copy, unit_scaler
from qrsapp.core.recruit.geometry import distances_to

__all__ = ["CLASSIFIERS", "Classifier", "Kind", "kind_name", "train_classifier"]

_TIE_BREAK = 1e-9  # logits taken off each later class, so that a tie goes to the first in any arithmetic
_CERTAIN = 1e-6  # the least probability given to a class by the user's own estimator


class Learner(Protocol):
    """What the module of each kind provides."""

    def fit(self, lesson: Lesson) -> Arrays:
        """Learn two or more classes."""

    def logits(self, arrays: Arrays, X: Floats, progress: Progress) -> Floats:
        """(case, class): scores whose softmax is the probabilities."""

    def sklearn_steps(self, arrays: Arrays) -> list[Any]:
        """The steps of a scikit-learn pipeline that gives the same scores."""


@dataclass(frozen=True)
class Kind:
    """A kind of classifier. Its work is done in the module of its name."""

    name: str
    title: str
    summary: str


CLASSIFIERS = {
    kind.name: kind
    for kind in (
        Kind("kernel", "Kernel", "Weighs the learning cases by their similarity to the case at hand."),
        Kind("network", "The paper's network", "Backpropagation on 20 levels of each dimension."),
        Kind("linear", "Linear", "Logistic regression: flat boundaries between the classes."),
        Kind("forest", "Random forest", "A vote of 100 decision trees."),
        Kind("svc", "Support vector machine", "Curved boundaries with the widest margin between classes."),
    )
}


@dataclass(frozen=True)
class Classifier:
    """A trained classifier. `kind` is one of `CLASSIFIERS`, or the class name of the user's own estimator.

    The user's own is held in `estimator`, in memory only: no file of ours holds a pickle.
    """

    kind: str
    arrays: Arrays
    estimator: Any = None

    @property
    def classes(self) -> Ints:
        """The class codes that it can give, rising."""
        return self.arrays["classes"]

    @property
    def can_predict(self) -> bool:
        """False for the user's own estimator once it has been stored and read back."""
        return self.kind in CLASSIFIERS or self.estimator is not None or len(self.classes) == 1

    def predict(self, X: Floats, progress: Progress = SILENT) -> Ints:
        """The class code of each case."""
        if self.estimator is not None and len(X):
            best: Ints = self._ask(self.estimator.predict, X, progress)
        else:
            best = self._logits(X, progress).argmax(axis=1)
        return self.classes[best]

    def probabilities(self, X: Floats, progress: Progress = SILENT) -> Floats:
        """(case, class), for the classes in `classes`."""
        scores = self._logits(X, progress)
        for part in chunks(*scores.shape):
            odds = np.exp(np.maximum(scores[part] - scores[part].max(axis=1, keepdims=True), -40))
            scores[part] = odds / odds.sum(axis=1, keepdims=True)
        return scores

    def outside(self, X: Floats, progress: Progress = SILENT) -> Mask:
        """Which cases are unlike anything in the learning set."""
        return competence.outside(self.arrays, self._checked(X), progress)

    def nearest(self, x: Floats, count: int) -> Ints:
        """The positions in the learning set of the cases nearest to one case, the nearest first."""
        distances = distances_to(self.arrays["points"], self._checked(np.reshape(x, (1, -1))))
        return np.argsort(distances, kind="stable")[:count]

    def to_sklearn(self, class_names: Sequence[str]) -> Any:
        """A fitted pipeline that gives the same classes, by name, and loads without this package."""
        from sklearn.base import clone
        from sklearn.dummy import DummyClassifier
        from sklearn.pipeline import make_pipeline

        names = [class_names[code] for code in self.classes]
        points = self.arrays["points"]
        if len(names) == 1:
            return make_pipeline(DummyClassifier().fit(points[:1], names))
        if self.estimator is not None:
            scaler, own = self.estimator[0], clone(self.estimator[1])
            return make_pipeline(
                scaler, own.fit(scaler.transform(points), np.take(names, self.arrays["labels"]))
            )
        steps = self._learner().sklearn_steps(self.arrays)
        return make_pipeline(*steps, parts.add(self._tie_break()), parts.softmax(names))

    def _logits(self, X: Floats, progress: Progress) -> Floats:
        if len(self.classes) == 1 or not len(X):
            return np.zeros((len(self._checked(X)), len(self.classes)))
        if self.estimator is None:
            return self._learner().logits(self.arrays, self._checked(X), progress) + self._tie_break()
        if hasattr(self.estimator, "predict_proba"):
            chances = self._ask(self.estimator.predict_proba, X, progress)
        else:
            chances = self.predict(X, progress)[:, None] == self.classes
        logits: Floats = np.log(np.maximum(chances, _CERTAIN, dtype=np.float64))
        return logits

    def _ask(self, method: Any, X: Floats, progress: Progress) -> Any:
        points = self._checked(X)
        return np.concatenate([method(points[part]) for part in chunks(len(X), points.shape[1], progress)])

    def _tie_break(self) -> Floats:
        return -_TIE_BREAK * np.arange(len(self.classes))

    def _learner(self) -> Learner:
        if not self.can_predict:
            raise InputError(
                f"This model is your own {self.kind}. A project keeps its results but never a pickle, "
                "so train it again from Python and use the model that `train` returns."
            )
        return _learner(self.kind)

    def _checked(self, X: Floats) -> Floats:
        learned = self.arrays["points"]
        points = as_points(X) if len(X) else learned[:0]
        if points.shape[1] != learned.shape[1]:
            raise InputError(f"The model takes {learned.shape[1]} dimensions, not {points.shape[1]}.")
        return points


def kind_name(kind: str | Any) -> str:
    """The name of a kind of classifier, or the class name of a scikit-learn classifier. Refuses any other."""
    if isinstance(kind, str):
        return choose("classifier", kind, CLASSIFIERS).name
    name = type(unfitted_copy(kind, 0)).__name__
    return f"own {name}" if name in CLASSIFIERS else name


def train_classifier(
    kind: str | Any,
    X: Floats,
    y: Ints,
    *,
    pool: Floats,
    general: Floats | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Classifier:
    """Learn class codes `y` at `X`, with one of `CLASSIFIERS` or with any scikit-learn classifier.

    `pool`, a sample of the cases recruited from, sets the scale. `general` is the space's, if it has any.
    """
    name = kind_name(kind)
    if not len(X):
        raise InputError("The learning set has no labelled cases to learn from.")
    X, pool = as_points(X), as_points(pool)
    if X.shape[1] != pool.shape[1]:
        raise InputError(f"The learning set has {X.shape[1]} dimensions but its pool has {pool.shape[1]}.")
    classes, labels = np.unique(y, return_inverse=True)
    if len(labels) != len(X) or classes[0] < 0:
        raise InputError("Every case in a learning set needs a class label.")
    lesson = Lesson(X, labels, pool, as_general(general, X.shape[1]), seed, progress.part(0, 0.9))
    progress.report(0)
    arrays, estimator = {}, None
    if len(classes) > 1 and isinstance(kind, str):
        arrays = _learner(kind).fit(lesson)
    elif len(classes) > 1:
        estimator = _fit_own(kind, lesson)
    arrays |= competence.fit(X, pool, progress.part(0.9, 1))
    return Classifier(name, arrays | {"classes": classes, "points": X.copy(), "labels": labels}, estimator)


def _fit_own(estimator: Any, lesson: Lesson) -> Any:
    from sklearn.pipeline import make_pipeline

    scaler, own = unit_scaler(lesson.pool), unfitted_copy(estimator, lesson.seed)
    return make_pipeline(scaler, own.fit(scaler.transform(lesson.points), lesson.labels))


def _learner(kind: str) -> Learner:
    return cast(Learner, import_module(f"{__name__}.{choose('classifier', kind, CLASSIFIERS).name}"))
