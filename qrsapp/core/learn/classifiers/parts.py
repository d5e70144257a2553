"""Steps for a scikit-learn pipeline that computes a classifier's scores without this package.

Each is either a `FunctionTransformer` around a public NumPy, SciPy or scikit-learn function, or an estimator
fitted to data that has the wanted answer in closed form. No fitted attribute is ever set by hand.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats


def apply(function: Callable[..., Any], **arguments: Any) -> Any:
    """A step that calls `function(X, **arguments)`."""
    from sklearn.preprocessing import FunctionTransformer

    return FunctionTransformer(function, kw_args=arguments)


def multiply(matrix: Floats) -> Any:
    """A step that multiplies by a matrix (input, output)."""
    return apply(np.dot, b=np.asarray(matrix, np.float64))


def add(vector: Floats) -> Any:
    """A step that adds a vector: a scaler subtracts the mean of the one row that it was fitted to."""
    from sklearn.preprocessing import StandardScaler

    return StandardScaler(with_std=False).fit(-np.asarray(vector, np.float64)[None])


def softmax(names: Sequence[str]) -> Any:
    """A last step that gives the class of the highest score, and the scores' softmax as probabilities.

    That is linear discriminant analysis of classes with the unit vectors as means and unit covariance.
    """
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    means = np.eye(len(names))
    spread = np.vstack([means, -means]) * len(names) ** 0.5
    points = (means[:, None] + spread).reshape(-1, len(names))
    return LinearDiscriminantAnalysis(solver="lsqr").fit(points, np.repeat(names, len(spread)))
