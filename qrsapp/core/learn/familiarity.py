"""The "never seen" flag in a space of its own.

A classifier's space may be blind to a kind of case: the paper's three measures cannot tell a paced beat from
others. It may also tell patients apart, so that every case of a new one looks strange. A space of measures
that mean the same in everyone has neither fault.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from qrsapp.core.arrays import Arrays, Ints, Mask
from qrsapp.core.learn.classifiers import competence
from qrsapp.core.learn.study import SCALE_CASES
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.space.cases import Cases, thin
from qrsapp.core.space.space import FittedSpace, Space, fit_space


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Where the learning cases lie in that space, and how far from them a case may be."""

    fitted: FittedSpace
    arrays: Arrays

    @classmethod
    def fit(cls, space: Space, cases: Cases, learned: Ints, pool: Ints, progress: Progress = SILENT) -> Self:
        """For the cases at the rows `learned`, which were recruited from the rows `pool`.

        The radius is not stretched to take in those of the pool that are known to be of an unlearned class.
        """
        fitted = fit_space(space, cases, pool)
        pool = pool[np.isin(cases.label[pool], [-1, *np.unique(cases.label[learned])])]
        points, sample = (fitted.coordinates(cases, rows) for rows in (learned, thin(pool, SCALE_CASES)))
        return cls(fitted, competence.fit(points, sample, progress) | {"points": points})

    def outside(self, cases: Cases, rows: Ints, progress: Progress = SILENT) -> Mask:
        """Which of some measurable cases are unlike every learning case."""
        return self.fitted.apply(partial(competence.outside, self.arrays), cases, rows, progress)
