"""scikit-learn's support vector classifier, kept as its support vectors and their weights."""

from itertools import combinations
from typing import Any

import numpy as np

from qrsapp.core.arrays import Arrays, Floats
from qrsapp.core.kernel import gamma_for
from qrsapp.core.learn.classifiers import parts
from qrsapp.core.learn.classifiers.kernel import exact_sum
from qrsapp.core.learn.classifiers.lesson import Lesson
from qrsapp.core.progress import Progress

PENALTY = 10.0  # scikit-learn's C
_CONFIDENCE = 2.0  # logits for each unit of the decision function


def fit(lesson: Lesson) -> Arrays:
    """The weights (support vector, pair of classes). A decision above 0 is a vote for the pair's first."""
    gamma = np.array(gamma_for(lesson.pool))
    arrays: Arrays = {"points": lesson.points, "labels": lesson.labels, "gamma": gamma}
    fitted = _solve(arrays)
    labels, pairs = lesson.labels[fitted.support_], _pairs(arrays)
    weights = np.zeros((len(labels), len(pairs)))
    for column, (first, second) in enumerate(pairs):  # the layout is in scikit-learn's guide, 1.4.1.1
        weights[labels == first, column] = fitted.dual_coef_[second - 1, labels == first]
        weights[labels == second, column] = fitted.dual_coef_[first, labels == second]
    sign = -1 if len(pairs) == 1 else 1  # with two classes, scikit-learn's decision is for the second
    return arrays | {"support": fitted.support_, "weights": sign * weights, "bias": sign * fitted.intercept_}


def logits(arrays: Arrays, X: Floats, progress: Progress) -> Floats:
    """(case, class): scikit-learn's decision function, in which votes count first and margins break ties."""
    centres, scales = arrays["points"][arrays["support"]], np.sqrt(arrays["gamma"])
    decisions = exact_sum(X, centres, arrays["weights"], scales, progress) + arrays["bias"]
    if decisions.shape[1] == 1:
        return _CONFIDENCE * np.hstack([0 * decisions, -decisions])
    first, second = np.eye(arrays["labels"].max() + 1)[np.transpose(_pairs(arrays))]
    margins = decisions @ (first - second)
    votes = (decisions >= 0) @ first + (decisions < 0) @ second
    scores: Floats = _CONFIDENCE * (votes + margins / (3 * (np.abs(margins) + 1)))
    return scores


def sklearn_steps(arrays: Arrays) -> list[Any]:
    """Pipeline steps that give the same scores, around the same SVC fitted again."""
    size = arrays["labels"].max() + 1
    outputs = np.eye(size)[1:] if size == 2 else np.eye(size)
    return [
        parts.multiply(np.eye(arrays["points"].shape[1])),  # to double precision
        parts.add(-arrays["points"][0]),
        parts.apply(_solve(arrays).decision_function),
        parts.apply(np.reshape, shape=(-1, len(outputs))),
        parts.multiply(_CONFIDENCE * outputs),
    ]


def _pairs(arrays: Arrays) -> list[tuple[int, int]]:
    return list(combinations(range(arrays["labels"].max() + 1), 2))


def _solve(arrays: Arrays) -> Any:
    from sklearn.svm import SVC

    points = arrays["points"].astype(np.float64)
    return SVC(C=PENALTY, gamma=arrays["gamma"].item()).fit(points - points[0], arrays["labels"])
