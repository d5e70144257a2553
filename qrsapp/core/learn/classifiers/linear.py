"""The linear classifier: scikit-learn's logistic regression, kept as its weights."""

from typing import Any

import numpy as np

from qrsapp.core.arrays import Arrays, Floats
from qrsapp.core.kernel import chunks, total_variance
from qrsapp.core.learn.classifiers import parts
from qrsapp.core.learn.classifiers.lesson import Lesson
from qrsapp.core.progress import Progress

PENALTY = 0.1  # on the squared weights, where the pool's total variance is 1


def fit(lesson: Lesson) -> Arrays:
    """The weights (dimension, class) and bias, for coordinates as they are."""
    from sklearn.linear_model import LogisticRegression

    centre, scale = lesson.pool.mean(axis=0, dtype=np.float64), total_variance(lesson.pool) ** -0.5
    fitted = LogisticRegression(C=1 / PENALTY, max_iter=2_000)
    fitted.fit((lesson.points - centre) * scale, lesson.labels)
    weights, bias = every_class(fitted.coef_.T), every_class(fitted.intercept_)
    return {"weights": scale * weights, "bias": bias - scale * centre @ weights}


def logits(arrays: Arrays, X: Floats, progress: Progress) -> Floats:
    """(case, class): the linear scores."""
    scores = np.empty((len(X), len(arrays["bias"])))
    for part in chunks(len(X), X.shape[1], progress):
        scores[part] = X[part] @ arrays["weights"] + arrays["bias"]
    return scores


def sklearn_steps(arrays: Arrays) -> list[Any]:
    """Pipeline steps that give the same scores."""
    return [parts.multiply(arrays["weights"]), parts.add(arrays["bias"])]


def every_class(outputs: Floats) -> Floats:
    """scikit-learn has one output for two classes; this gives the first class an output of 0."""
    return np.concatenate([0 * outputs, outputs], axis=-1) if outputs.shape[-1] == 1 else outputs
