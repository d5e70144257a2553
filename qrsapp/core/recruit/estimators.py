"""Fitting the user's own scikit-learn classifier, the same way in recruitment and in training."""

from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.kernel import total_variance


def unfitted_copy(estimator: Any, seed: int) -> Any:
    """A clone in which every `random_state` that was left open is `seed`, so that results repeat."""
    from sklearn.base import clone, is_classifier

    if isinstance(estimator, type) or not (
        hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    ):
        raise InputError(f"{estimator!r} is not a scikit-learn classifier. Give one such as SVC().")
    copy = clone(estimator)
    settings = copy.get_params().items()
    open_seeds = [name for name, value in settings if name.endswith("random_state") and value is None]
    return copy.set_params(**dict.fromkeys(open_seeds, seed % 2**32))


def unit_scaler(pool: Floats) -> Any:
    """A fitted scaler that centres the pool and gives it a mean variance of 1, as estimators expect.

    Every column is divided by the same number, so the weights of a space still count.
    """
    from sklearn.preprocessing import StandardScaler

    centre, spread = pool.mean(axis=0, dtype=np.float64), (total_variance(pool) / pool.shape[1]) ** 0.5
    return StandardScaler().fit([centre - spread, centre + spread])
