"""Principal components: of waveforms, as dimensions, and of a whole space, as a view."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Components:
    """The directions in which some points vary most, the strongest first."""

    mean: Floats
    axes: Floats  # (input, component)

    def project(self, points: Floats | Ints) -> Floats:
        """(point, component): the points' coordinates along the components."""
        flat = points.reshape(len(points), len(self.mean)).astype(np.float32, copy=False)
        projected: Floats = flat @ self.axes - self.mean @ self.axes
        return projected


def fit_components(points: Floats | Ints, count: int) -> Components:
    """The first `count` principal components of some points or waveforms."""
    flat = points.reshape(len(points), -1).astype(np.float64)
    mean = flat.mean(axis=0)
    flat -= mean
    axes = np.linalg.eigh(flat.T @ flat).eigenvectors[:, ::-1][:, :count]
    axes *= np.where(((flat @ axes) ** 3).sum(axis=0) < 0, -1, 1)  # the long tail points up, so signs hold
    return Components(mean.astype(np.float32), np.ascontiguousarray(axes, np.float32))
