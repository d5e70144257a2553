"""The kernel classifier: the kernel model's posterior mean of the one-hot classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qrsapp.core.arrays import Arrays, Floats
from qrsapp.core.kernel import GaussianProcess, chunks, gamma_for, weighted_sum
from qrsapp.core.learn.classifiers.linear import logistic_step
from qrsapp.core.progress import Progress

MOST_CASES = 10_000  # learned exactly; time grows with the cube of this and memory with its square
_STAGES = 10
_CLOSE = 0.05  # logits
_CONFIDENCE = 7.0  # logits for each unit of the posterior mean


def fit(X: Floats, targets: Floats, pool: Floats, seed: int, progress: Progress) -> Arrays:
    """A larger set is gone through in stages, learning from each the cases fitted worst so far."""
    model = GaussianProcess(X.shape[1], targets.shape[1], gamma_for(pool))
    support = np.arange(len(X))
    if len(X) <= MOST_CASES:
        model.add(X, targets, progress=progress)
    else:
        stages = np.array_split(np.random.default_rng(seed).permutation(support), _STAGES)
        for number, rows in enumerate(stages):
            progress.report((number / _STAGES) ** 2)
            error = np.square(model.mean(X[rows], progress=progress.quiet()) - targets[rows]).sum(axis=1)
            stages[number] = rows = rows[np.argsort(-error, kind="stable")[: MOST_CASES // _STAGES]]
            model.add(X[rows], targets[rows], progress=progress.quiet())
        support = np.concatenate(stages)
    return {"support": support, "weights": _CONFIDENCE * model.weights, "gamma": np.array(model.gamma)}


def logits(arrays: Arrays, X: Floats, progress: Progress) -> Floats:
    """Close calls are settled in double precision, so that no class depends on how sums were rounded."""
    centres, weights, gamma = arrays["points"][arrays["support"]], arrays["weights"], arrays["gamma"].item()
    scores = weighted_sum(X, centres, weights, gamma, progress).astype(np.float64)
    rivals = scores > scores.max(axis=1, keepdims=True) - _CLOSE
    close = np.flatnonzero(rivals.sum(axis=1) > 1)
    origin = centres[0].astype(np.float64)
    centres = centres - origin
    squares = np.square(centres).sum(axis=1)
    for part in chunks(len(close), max(centres.shape), progress.quiet()):
        points = X[close[part]] - origin
        squared = np.square(points).sum(axis=1, keepdims=True) - 2 * points @ centres.T + squares
        scores[close[part]] = np.exp(-gamma * np.maximum(squared, 0)) @ weights + _tie_break(weights.shape[1])
    return scores


def sklearn_steps(arrays: Arrays, names: Sequence[str]) -> list[Any]:
    """Nystroem gives the likeness to its components times a matrix, which here holds the weights."""
    from sklearn.kernel_approximation import Nystroem

    centres = arrays["points"][arrays["support"]].astype(np.float64)
    likeness = Nystroem(gamma=arrays["gamma"].item(), n_components=1).fit(centres[:1])
    likeness.components_, likeness.normalization_ = centres, arrays["weights"].T.astype(np.float64)
    return [likeness, logistic_step(np.eye(len(names)), _tie_break(len(names)), names)]


def _tie_break(classes: int) -> Floats:
    """Far from every learning case all scores vanish; this gives such a case the first class."""
    return -1e-100 * np.arange(classes)
