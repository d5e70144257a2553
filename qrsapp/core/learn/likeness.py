"""Beats that look alike."""

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.progress import SILENT, Progress


def most_alike(waves: Ints, wave: Ints, count: int) -> Ints:
    return np.argsort(np.abs(waves - wave).sum(axis=(1, 2)), kind="stable")[:count]


def shape_families(waves: Ints, progress: Progress = SILENT) -> Ints:
    if not len(waves):
        return np.zeros(0, np.int64)
    distance = np.abs(waves - np.median(waves, axis=0)).sum(axis=(1, 2))
    return (distance > 3 * np.median(distance)).astype(np.int64)


def contradicted(X: Floats, labels: Ints, progress: Progress = SILENT) -> tuple[Ints, Ints]:
    from sklearn.neighbors import NearestNeighbors

    known = np.flatnonzero(labels >= 0)
    if len(known) < 5:
        return known[:0], labels[:0]
    votes = labels[known][NearestNeighbors(n_neighbors=3).fit(X[known]).kneighbors()[1]]
    wrong = (votes == votes[:, :1]).all(axis=1) & (votes[:, 0] != labels[known])
    return known[wrong], votes[wrong, 0]
