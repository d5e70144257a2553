"""What every kind of classifier is given to learn from."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.progress import Progress


@dataclass(frozen=True)
class Lesson:
    """Checked input, with at least two classes."""

    points: Floats
    labels: Ints  # from 0, with none skipped
    pool: Floats  # a sample of the cases recruited from, which sets the scale
    general: Floats | None  # see `Kernel.for_pool`
    seed: int
    progress: Progress

    @property
    def targets(self) -> Floats:
        """The labels, one-hot."""
        return np.eye(self.labels.max() + 1, dtype=np.float32)[self.labels]
