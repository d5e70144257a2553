"""Competence: whether a case lies outside what a learning set covers, by the kernel model's variance."""

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Mask
from qrsapp.core.kernel import GaussianProcess, gamma_for
from qrsapp.core.progress import Progress


def fit(X: Floats, pool: Floats, progress: Progress) -> Arrays:
    return {"competence_gamma": np.array(gamma_for(pool))}


def outside(arrays: Arrays, X: Floats, progress: Progress) -> Mask:
    points = arrays["points"][:1000]
    model = GaussianProcess(points.shape[1], 0, float(arrays["competence_gamma"]))
    model.add(points, points[:, :0])
    return model.variance(X, progress) > 0.5
