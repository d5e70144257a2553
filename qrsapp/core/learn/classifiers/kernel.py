"""The kernel classifier: a Gaussian process's posterior mean of the one-hot classes."""

from typing import Any

import numpy as np

from qrsapp.core.arrays import Arrays, Floats
from qrsapp.core.kernel import GaussianProcess, Kernel, chunks
from qrsapp.core.learn.classifiers import parts
from qrsapp.core.learn.classifiers.lesson import Lesson
from qrsapp.core.progress import Progress

MOST_CASES = 10_000  # learned exactly; time grows with the cube of this and memory with its square
_STAGES = 10
_CLOSE = 0.05  # logits
_CONFIDENCE = 7.0  # logits for each unit of the posterior mean


def fit(lesson: Lesson) -> Arrays:
    """A larger set is gone through in stages, learning from each the cases fitted worst so far."""
    X, targets, progress = lesson.points, lesson.targets, lesson.progress
    kernel = Kernel.for_pool(lesson.pool, lesson.general)
    model = GaussianProcess(X.shape[1], targets.shape[1], kernel)
    support = np.arange(len(X))
    if len(X) <= MOST_CASES:
        model.add(X, targets, progress=progress)
    else:
        stages = np.array_split(np.random.default_rng(lesson.seed).permutation(support), _STAGES)
        for number, rows in enumerate(stages):
            progress.report((number / _STAGES) ** 2)
            error = np.square(model.mean(X[rows], progress=progress.quiet()) - targets[rows]).sum(axis=1)
            stages[number] = rows = rows[np.argsort(-error, kind="stable")[: MOST_CASES // _STAGES]]
            model.add(X[rows], targets[rows], progress=progress.quiet())
        support = np.concatenate(stages)
    weights = _CONFIDENCE * model.weights
    return {"support": support, "weights": weights, "shares": kernel.shares, "scales": kernel.scales}


def logits(arrays: Arrays, X: Floats, progress: Progress) -> Floats:
    """Close calls are settled in double precision, so that no class depends on how sums were rounded."""
    centres, weights, kernel = arrays["points"][arrays["support"]], arrays["weights"], _kernel(arrays)
    scores = kernel.weighted_sum(X, centres, weights, progress).astype(np.float64)
    rivals = scores > scores.max(axis=1, keepdims=True) - _CLOSE
    close = np.flatnonzero(rivals.sum(axis=1) > 1)
    scores[close] = 0
    for share, scales in zip(kernel.shares, kernel.scales, strict=True):
        scores[close] += share * exact_sum(X[close], centres, weights, scales, progress.quiet())
    return scores


def exact_sum(X: Floats, centres: Floats, weights: Floats, scales: Floats, progress: Progress) -> Floats:
    """The centres' weights times exp(-|scales * (x - centre)|²), summed in double precision."""
    origin = centres[0].astype(np.float64)
    centres = (centres - origin) * scales
    squares, total = np.square(centres).sum(axis=1), np.empty((len(X), weights.shape[1]))
    for part in chunks(len(X), max(centres.shape), progress):
        points = (X[part] - origin) * scales
        squared = np.square(points).sum(axis=1, keepdims=True) - 2 * points @ centres.T + squares
        total[part] = np.exp(-np.clip(squared, 0, 100)) @ weights
    return total


def sklearn_steps(arrays: Arrays) -> list[Any]:
    """Pipeline steps that give the same scores: each term's similarities to the centres, then the weights."""
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.pipeline import make_pipeline, make_union

    centres, kernel = arrays["points"][arrays["support"]].astype(np.float64), _kernel(arrays)
    terms = (
        make_pipeline(parts.multiply(np.diag(scales)), parts.apply(rbf_kernel, Y=centres * scales, gamma=1.0))
        for scales in kernel.scales
    )
    weights = np.vstack([share * arrays["weights"].astype(np.float64) for share in kernel.shares])
    return [make_union(*terms).fit(centres[:1]), parts.multiply(weights)]


def _kernel(arrays: Arrays) -> Kernel:
    if "gamma" in arrays:  # as projects of formats 1 and 2 have it
        return Kernel.radial(arrays["points"].shape[1], arrays["gamma"].item())
    return Kernel(arrays["shares"], arrays["scales"])
