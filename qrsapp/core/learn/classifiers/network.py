"""The paper's network (section 4): 20 levels a dimension, one-hot, into 16 hidden units.

Three dimensions and four classes give its 60-16-4. The paper says only that it learns by backpropagation:
we use logistic hidden units, a softmax output, cross-entropy and Adam's steps on small batches.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Ints
from qrsapp.core.kernel import chunks
from qrsapp.core.learn.classifiers.linear import sklearn_outputs, softmax
from qrsapp.core.progress import Progress

LEVELS = 20
HIDDEN = 16
_LAYERS = ("hidden_weights", "hidden_bias", "output_weights", "output_bias")
_BATCH = 64
_EPOCHS = 60
_STEPS = (600, 6_000)  # fewest and most
_RATE = 0.02
_DECAY = 1e-4


def fit(X: Floats, targets: Floats, pool: Floats, seed: int, progress: Progress) -> Arrays:
    rng = np.random.default_rng(seed)
    low, high = pool.min(axis=0).astype(np.float64), pool.max(axis=0).astype(np.float64)
    edges = low[:, None] + (high - low)[:, None] * np.linspace(0, 1, LEVELS + 1)
    sizes = [(X.shape[1] * LEVELS, HIDDEN), (HIDDEN,), (HIDDEN, targets.shape[1]), (targets.shape[1],)]
    layers = [rng.normal(0, 0.1, size).astype(np.float32) for size in sizes]
    moments = [np.zeros((2, *size), np.float32) for size in sizes]
    steps = int(np.clip(_EPOCHS * len(X) / _BATCH, *_STEPS))
    for step in range(1, steps + 1):
        if step % 20 == 1:
            progress.report(step / steps)
        batch = rng.integers(len(X), size=_BATCH) if len(X) > _BATCH else slice(None)
        gradients = _backpropagate(layers, _one_hot(edges, X[batch]), targets[batch])
        rate = _RATE * (1 - step / steps) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for layer, gradient, (mean, square) in zip(layers, gradients, moments, strict=True):
            gradient += _DECAY * layer + 1e-12  # the constant keeps unused weights from going subnormal
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-8)
    return {"edges": edges, **dict(zip(_LAYERS, layers, strict=True))}


def logits(arrays: Arrays, X: Floats, progress: Progress) -> Floats:
    layers = [arrays[name].astype(np.float64) for name in _LAYERS]
    scores = np.empty((len(X), len(layers[-1])))
    for part in chunks(len(X), X.shape[1] * LEVELS, progress):
        scores[part] = _forward(layers, layers[0][_lit(arrays["edges"], X[part]).T].sum(axis=0))[1]
    return scores


def sklearn_steps(arrays: Arrays, names: Sequence[str]) -> list[Any]:
    from sklearn.neural_network import MLPClassifier
    from sklearn.preprocessing import KBinsDiscretizer

    edges = arrays["edges"]
    levels = KBinsDiscretizer(LEVELS, strategy="uniform", dtype=np.float64)
    levels.fit(np.outer([0.0, 1.0], np.ones(len(edges))))
    levels.bin_edges_[:] = list(edges)
    weights, bias, classes = sklearn_outputs(arrays["output_weights"], arrays["output_bias"], names)
    network = MLPClassifier((HIDDEN,), activation="logistic", random_state=0)
    network.partial_fit(np.zeros((1, len(edges) * LEVELS)), classes[:1], classes=classes)
    network.coefs_ = [arrays["hidden_weights"].astype(np.float64), weights]
    network.intercepts_ = [arrays["hidden_bias"].astype(np.float64), bias]
    return [levels, network]


def _one_hot(edges: Floats, X: Floats) -> Floats:
    inputs = np.zeros((len(X), len(edges) * LEVELS), np.float32)
    np.put_along_axis(inputs, _lit(edges, X), 1, axis=1)
    return inputs


def _lit(edges: Floats, X: Floats) -> Ints:
    """(case, dimension): the inputs that are on. A value beyond the pool's range takes the end level."""
    levels = np.zeros(X.shape, np.uint8)
    for edge in edges.T[1:-1].copy():
        levels += edge <= X
    return levels + LEVELS * np.arange(len(edges))


def _forward(layers: Sequence[Floats], drive: Floats) -> tuple[Floats, Floats]:
    """The hidden units and the logits, from the inputs times the first layer's weights."""
    hidden = 0.5 + 0.5 * np.tanh(0.5 * (drive + layers[1]))  # the logistic function
    return hidden, hidden @ layers[2] + layers[3]


def _backpropagate(layers: Sequence[Floats], inputs: Floats, targets: Floats) -> list[Floats]:
    hidden, scores = _forward(layers, inputs @ layers[0])
    error = (softmax(scores) - targets) / len(inputs)
    blame = error @ layers[2].T * hidden * (1 - hidden)
    return [inputs.T @ blame, blame.sum(axis=0), hidden.T @ error, error.sum(axis=0)]
