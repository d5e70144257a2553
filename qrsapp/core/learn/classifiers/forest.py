"""scikit-learn's random forest, kept as the arrays of its trees."""

from typing import Any

import numpy as np
from numba import njit

from qrsapp.core.arrays import Arrays, Floats, Ints
from qrsapp.core.kernel import chunks, total_variance
from qrsapp.core.learn.classifiers import parts
from qrsapp.core.learn.classifiers.lesson import Lesson
from qrsapp.core.progress import SILENT, Progress

TREES = 100
_TREES_A_CALL = 10  # between looks at whether the user has cancelled
_FLOOR = 1e-4  # added to each class's share of the votes, so that it has a logarithm


def fit(lesson: Lesson) -> Arrays:
    """The nodes of all trees in one table. A child's number is counted from its tree's root."""
    arrays = {
        "points": lesson.points,
        "labels": lesson.labels,
        "seed": np.array(lesson.seed % 2**32),
        "centre": lesson.pool.mean(axis=0, dtype=np.float64),
        "scale": np.array(total_variance(lesson.pool) ** -0.5),  # trees ignore differences below 1e-7
    }
    trees = [each.tree_ for each in _grow(arrays, lesson.progress).estimators_]
    return arrays | {
        "roots": np.cumsum([0, *(tree.node_count for tree in trees[:-1])]),
        "children": np.vstack([np.c_[t.children_left, t.children_right] for t in trees], dtype=np.int32),
        "dimension": np.concatenate([tree.feature for tree in trees], dtype=np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "votes": np.vstack([tree.value[:, 0] for tree in trees]),
    }


def logits(arrays: Arrays, X: Floats, progress: Progress) -> Floats:
    """(case, class): the logarithm of each class's share of the votes."""
    trees = [arrays[name] for name in ("roots", "children", "dimension", "threshold", "votes")]
    shares = np.empty((len(X), arrays["votes"].shape[1]))
    for part in chunks(len(X), TREES, progress):
        shares[part] = _vote(_scaled(arrays, X[part]), *trees)
    return np.log(shares + _FLOOR)


def sklearn_steps(arrays: Arrays) -> list[Any]:
    """Pipeline steps that give the same scores, around the same forest grown again from its seed."""
    return [
        parts.multiply(np.eye(len(arrays["centre"]))),  # to double precision
        parts.add(-arrays["centre"]),
        parts.multiply(arrays["scale"].item() * np.eye(len(arrays["centre"]))),
        parts.apply(_grow(arrays, SILENT).predict_proba),
        parts.add(np.full(arrays["votes"].shape[1], _FLOOR)),
        parts.apply(np.log),
    ]


def _scaled(arrays: Arrays, X: Floats) -> Floats:
    scaled: Floats = ((X - arrays["centre"]) * arrays["scale"].item()).astype(np.float32)
    return scaled


def _grow(arrays: Arrays, progress: Progress) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(warm_start=True, random_state=arrays["seed"].item())
    points = _scaled(arrays, arrays["points"])
    for trees in range(_TREES_A_CALL, TREES + 1, _TREES_A_CALL):
        progress.report(trees / TREES)
        forest.set_params(n_estimators=trees).fit(points, arrays["labels"])
    return forest


@njit(nogil=True, cache=True, boundscheck=True)  # the arrays may come from someone else's file
def _vote(
    X: Floats, roots: Ints, children: Ints, dimension: Ints, threshold: Floats, votes: Floats
) -> Floats:
    total = np.zeros((len(X), votes.shape[1]))
    for root in roots:
        for case in range(len(X)):
            node = root
            while children[node, 0] >= 0:
                child = root + children[node, int(X[case, dimension[node]] > threshold[node])]
                if child <= node:
                    raise ValueError("The forest's trees are damaged.")
                node = child
            for code in range(votes.shape[1]):
                total[case, code] += votes[node, code]
    return total / len(roots)
