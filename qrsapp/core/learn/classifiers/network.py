"""The paper's network (section 4): 20 levels a dimension, one-hot, into 16 hidden units.

Three dimensions and four classes give its 60-16-4. The paper says only that it learns by backpropagation:
we fit scikit-learn's MLPClassifier, with logistic hidden units and Adam's steps on small batches.
"""

from typing import Any

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Ints
from qrsapp.core.kernel import chunks
from qrsapp.core.learn.classifiers import parts
from qrsapp.core.learn.classifiers.lesson import Lesson
from qrsapp.core.learn.classifiers.linear import every_class
from qrsapp.core.progress import Progress

LEVELS = 20
HIDDEN = 16
_BATCH = 64
_EPOCHS = 60
_STEPS = (600, 6_000)  # fewest and most
_STEPS_A_CALL = 20  # between looks at whether the user has cancelled
_RATE = 0.03
_PENALTY = 0.005


def fit(lesson: Lesson) -> Arrays:
    """The edges of the levels, and the weights of both layers."""
    from sklearn.neural_network import MLPClassifier

    rng, size = np.random.default_rng(lesson.seed), len(lesson.points)
    low, high = lesson.pool.min(axis=0).astype(np.float64), lesson.pool.max(axis=0).astype(np.float64)
    edges = low[:, None] + (high - low)[:, None] * np.linspace(0, 1, LEVELS + 1)
    network = MLPClassifier(
        (HIDDEN,),
        activation="logistic",
        alpha=_PENALTY,
        batch_size=_BATCH,
        learning_rate_init=_RATE,
        random_state=int(rng.integers(2**32)),
    )
    classes = np.unique(lesson.labels)
    calls = int(np.clip(_EPOCHS * size / _BATCH, *_STEPS)) // _STEPS_A_CALL
    for call in range(calls):
        lesson.progress.report(call / calls)
        rows = rng.integers(size, size=_BATCH * _STEPS_A_CALL)
        inputs = np.zeros((len(rows), len(edges) * LEVELS))
        np.put_along_axis(inputs, _active_inputs(edges, lesson.points[rows]), 1, axis=1)
        network.partial_fit(inputs, lesson.labels[rows], classes=classes)
    return {
        "edges": edges,
        "hidden_weights": network.coefs_[0],
        "hidden_bias": network.intercepts_[0],
        "output_weights": every_class(network.coefs_[1]),
        "output_bias": every_class(network.intercepts_[1]),
    }


def logits(arrays: Arrays, X: Floats, progress: Progress) -> Floats:
    """(case, class): the outputs before their softmax."""
    weights = arrays["hidden_weights"].astype(np.float64)
    scores = np.empty((len(X), len(arrays["output_bias"])))
    for part in chunks(len(X), X.shape[1] * LEVELS, progress):
        drive = weights[_active_inputs(arrays["edges"], X[part]).T].sum(axis=0) + arrays["hidden_bias"]
        hidden = 0.5 + 0.5 * np.tanh(0.5 * drive)  # the logistic function
        scores[part] = hidden @ arrays["output_weights"] + arrays["output_bias"]
    return scores


def sklearn_steps(arrays: Arrays) -> list[Any]:
    """Pipeline steps that give the same scores.

    Each edge that a value reaches swaps the weights of the level below it for those of the level above.
    """
    from scipy.special import expit
    from sklearn.preprocessing import binarize

    edges = arrays["edges"]
    by_level = arrays["hidden_weights"].astype(np.float64).reshape(len(edges), LEVELS, -1)
    return [
        parts.multiply(np.repeat(np.eye(len(edges)), LEVELS - 1, axis=1)),
        parts.add(-np.nextafter(edges[:, 1:-1].ravel(), -np.inf)),
        parts.apply(binarize),
        parts.multiply(np.diff(by_level, axis=1).reshape(-1, by_level.shape[2])),
        parts.add(by_level[:, 0].sum(axis=0) + arrays["hidden_bias"]),
        parts.apply(expit),
        parts.multiply(arrays["output_weights"]),
        parts.add(arrays["output_bias"]),
    ]


def _active_inputs(edges: Floats, X: Floats) -> Ints:
    """(case, dimension): the inputs that are on. A value beyond the pool's range takes the end level."""
    levels = np.zeros(X.shape, np.uint8)
    for edge in edges.T[1:-1].copy():
        levels += edge <= X
    return levels + LEVELS * np.arange(len(edges))
