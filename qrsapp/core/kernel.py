"""Gaussian-process regression with a sum of radial basis functions as its kernel.

It follows Rasmussen and Williams, Gaussian Processes for Machine Learning, algorithm 2.1, except that
the Cholesky factor is grown as cases are added, so nothing already learned is factorised again.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.progress import SILENT, Progress

NOISE = 0.03  # variance of the targets' noise, where the kernel's own variance is 1
# A term of the kernel: its share of the variance, and its gamma times the pool's total variance.
GENERAL_TERM = (0.75, 0.15)
LOCAL_TERM = (0.25, 2.0)
_PANEL = 384  # rows of the factor that are solved by one matrix product
_CELLS = 1 << 19  # values in a temporary matrix


def chunks(count: int, width: int, progress: Progress = SILENT) -> Iterator[slice]:
    """Slices over `count` rows, each small enough for `width` values a row to stay in the cache."""
    step = max(_CELLS // max(width, 1), 128)
    for start in range(0, count, step):
        progress.report(start / count)
        yield slice(start, start + step)


def total_variance(pool: Floats) -> float:
    """The mean squared distance from the centre of gravity, or 1 where all cases are the same."""
    parts = list(chunks(len(pool), 8 * pool.shape[1]))
    centre = sum((pool[part] - pool[0]).sum(axis=0, dtype=np.float64) for part in parts) / len(pool) + pool[0]
    return float(sum(np.square(pool[part] - centre).sum() for part in parts)) / len(pool) or 1.0


def gamma_for(pool: Floats) -> float:
    """The gamma of a radial basis function for cases spread like these, whatever their scale."""
    return 1 / total_variance(pool)


def squared_distances(a: Floats, b: Floats, scale: float = 1.0) -> Floats:
    """float32 (a, b): `scale` times each squared distance, by one matrix product, so to about 6 digits."""
    some = np.sort(b[:15], axis=0)
    centre = some[len(some) // 2] if len(b) else 0.0  # or a large offset would swallow the digits
    left, right = (np.ones((len(points), points.shape[1] + 2), np.float32) for points in (a, b))
    for lifted, points, column in ((left, a, -2), (right, b, -1)):
        body = lifted[:, :-2]
        np.multiply(points - centre, abs(scale) ** 0.5, out=body, casting="same_kind")
        lifted[:, column] = np.einsum("ij,ij->i", body, body)
    right[:, :-2] *= -2
    if scale < 0:
        right *= -1
    return left @ right.T


def rbf(a: Floats, b: Floats, gamma: float) -> Floats:
    """float32 (a, b): the similarity of each pair, from 1 for the same place toward 0."""
    exponent = squared_distances(a, b, -gamma)
    np.clip(exponent, -20, 0, out=exponent)  # smaller values lead to subnormal numbers, which are slow
    return np.exp(exponent, out=exponent)


@dataclass(frozen=True)
class Kernel:
    """The sum over its terms of share * exp(-|scales * (a - b)|²). The shares add up to 1."""

    shares: Floats  # (term,)
    scales: Floats  # (term, dimension)

    @classmethod
    def radial(cls, dimensions: int, gamma: float) -> "Kernel":
        """One radial basis function."""
        return cls(np.ones(1), np.full((1, dimensions), gamma**0.5))

    @classmethod
    def for_pool(cls, pool: Floats, general: Floats | None = None) -> "Kernel":
        """The classifier's kernel for cases spread like these.

        `general` weighs each dimension by how well it carries over to other patients. It gives a broad
        term beside a narrow one: far from every known patient the narrow one fades and the broad decides.
        """
        if general is None:
            return cls.radial(pool.shape[1], gamma_for(pool))
        weights = (np.asarray(general, np.float64), np.ones(pool.shape[1]))
        shares, sharpness = zip(GENERAL_TERM, LOCAL_TERM, strict=True)
        scales = [w * (s * gamma_for(pool * w)) ** 0.5 for w, s in zip(weights, sharpness, strict=True)]
        return cls(np.array(shares), np.array(scales))

    @property
    def general(self) -> "Kernel":
        """The first term alone: all that is left of the kernel far from every known patient."""
        return Kernel(self.shares[:1], self.scales[:1])

    def __call__(self, a: Floats, b: Floats) -> Floats:
        """float32 (a, b): the similarity of each pair."""
        first, *others = (self._term(a, b, term) for term in range(len(self.shares)))
        for other in others:
            first += other
        return first

    def weighted_sum(
        self, points: Floats, centres: Floats, weights: Floats, progress: Progress = SILENT
    ) -> Floats:
        """float32 (point, output): the sum over the centres of their weights times their similarity."""
        total = np.empty((len(points), weights.shape[1]), np.float32)
        for part in chunks(len(points), max(len(centres), points.shape[1]), progress):
            total[part] = self(points[part], centres) @ weights
        return total

    def _term(self, a: Floats, b: Floats, term: int) -> Floats:
        scales, share = self.scales[term], float(self.shares[term])
        largest = float(scales.max())
        if scales.min() < largest:
            used = np.flatnonzero(scales)
            factors = (scales[used] / largest).astype(np.float32)
            a, b = a[:, used] * factors, b[:, used] * factors
        similarity = rbf(a, b, largest**2)
        if share != 1:
            similarity *= share
        return similarity


class GaussianProcess:
    """Learns targets, such as one-hot classes, at some points and gives their mean and variance anywhere.

    It keeps nothing about the points it is asked about, so its memory depends only on the cases learned.
    A `prior` is the mean, (point, output), that is expected before anything is learned.
    """

    def __init__(self, dimensions: int, outputs: int, kernel: Kernel | float, noise: float = NOISE) -> None:
        """A number as the `kernel` is the gamma of one radial basis function."""
        self.kernel = kernel if isinstance(kernel, Kernel) else Kernel.radial(dimensions, kernel)
        self.noise = noise
        self.points: Floats = np.empty((0, dimensions), np.float32)
        self.weights: Floats = np.empty((0, outputs), np.float32)
        self._precision: Floats = np.empty((0, 0), np.float32)  # kept until more is learned
        self._panels: list[Floats] = []  # forward substitution, as one matrix for each run of rows

    def __len__(self) -> int:
        return len(self.points)

    def add(
        self, points: Floats, targets: Floats, prior: Floats | float = 0.0, progress: Progress = SILENT
    ) -> None:
        """Learn some cases: a rank-one update for one, and the same update in blocks for many."""
        residuals = (targets - prior).astype(np.float32)
        first, done = len(self), 0
        while done < len(points):
            part = slice(done, done + _PANEL - len(self) % _PANEL)
            progress.report((len(self) / (first + len(points))) ** 3)
            self._add_block(points[part], residuals[part], progress)
            done = part.stop

    def mean(self, points: Floats, prior: Floats | float = 0.0, progress: Progress = SILENT) -> Floats:
        """(point, output): the posterior mean."""
        return self.kernel.weighted_sum(points, self.points, self.weights, progress) + prior

    def variance(self, points: Floats, progress: Progress = SILENT) -> Floats:
        """The posterior variance: near 0 among the cases learned, 1 far from them all."""
        variance = np.empty(len(points), np.float32)
        for part in chunks(len(points), max(self.points.shape), progress):
            explained = self._explained(points[part])
            variance[part] = 1 - np.einsum("ij,ij->j", explained, explained)
        return np.maximum(variance, 0)

    def covariance(self, a: Floats, b: Floats, progress: Progress = SILENT) -> Floats:
        """(a, b): the posterior covariance.

        Learning a case `a` moves the mean at `b` by this, times its residual, over its variance plus noise.
        """
        covariance = self.kernel(a, b)
        covariance -= self._explained(a, progress).T @ self._explained(b, progress)
        return covariance

    def precision(self) -> Floats:
        """The inverse of the learned cases' covariance with noise, which tells what forgetting one does."""
        if len(self._precision) != len(self):
            inverse = self._substitute(np.eye(len(self), dtype=np.float32))
            self._precision = inverse.T @ inverse
        return self._precision

    def _explained(self, points: Floats, progress: Progress = SILENT) -> Floats:
        """(case learned, point): columns whose inner products are the covariance that learning removed."""
        return self._substitute(self.kernel(self.points, points), progress)

    def _substitute(self, columns: Floats, progress: Progress = SILENT) -> Floats:
        """Divide by the Cholesky factor, in place."""
        for panel in self._panels:
            progress.check()
            rows, end = panel.shape
            columns[end - rows : end] = panel @ columns[:end]
        return columns

    def _add_block(self, points: Floats, residuals: Floats, progress: Progress) -> None:
        known = self._explained(points, progress)
        covariance = self.kernel(points, points) - known.T @ known + self.noise * np.eye(len(points))
        inverse = np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32)
        surprise = inverse @ (residuals - self.mean(points, progress=progress.quiet()))
        panel = np.hstack([-inverse @ known.T, inverse])
        if len(self) % _PANEL:
            panel = self._join(self._panels.pop(), panel)
        self._panels.append(panel)
        self.points = np.vstack([self.points, points])
        change = np.vstack([np.zeros_like(self.weights), surprise])
        for panel in reversed(self._panels):  # back substitution
            progress.check()
            rows, end = panel.shape
            solved = panel.T @ change[end - rows : end]
            change[end - rows : end] = 0
            change[:end] += solved
        change[: len(self.weights)] += self.weights
        self.weights = change

    @staticmethod
    def _join(first: Floats, second: Floats) -> Floats:
        """One panel that does the work of two in a row."""
        rows, end = first.shape
        through = second[:, end - rows : end] @ first
        second[:, end - rows : end] = 0
        second[:, :end] += through
        return np.vstack([np.pad(first, ((0, 0), (0, len(second)))), second])
