"""Recruitment as a sampler, for imbalanced-learn's pipelines."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing  # public in spite of its name: it is in the API reference

from qrsapp.core.recruit import recruit


class RecruitSampler(BaseEstimator):  # type: ignore[misc]
    """Keeps the `count` rows that `qrsapp.recruit` chooses. It needs scikit-learn alone.

    In a pipeline it acts only while fitting, so cross-validation never recruits a test case. Put a scaler
    before it if the columns have different units. `sample_indices_` holds the rows that it last kept.
    """

    def __init__(
        self, count: int = 200, *, method: str | None = None, estimator: Any = None, random_state: int = 0
    ) -> None:
        self.count = count
        self.method = method
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> "RecruitSampler":
        """Choose the rows. Every value of `y` is a class, -1 too, as everywhere in scikit-learn."""
        labels = None if y is None else np.unique(np.asarray(y), return_inverse=True)[1]
        seed = self.random_state or 0
        self.sample_indices_ = recruit(
            X, self.count, method=self.method, labels=labels, estimator=self.estimator, seed=seed
        )
        return self

    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> tuple[Any, Any]:
        """The chosen rows of `X` and `y`, in order of recruitment and in the types given."""
        rows = self.fit(X, y).sample_indices_
        return _safe_indexing(X, rows), _safe_indexing(y, rows)
