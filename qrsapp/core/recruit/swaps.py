"""Exact greedy changes to a learning set, scored by several unlike learners at once.

Adding a case and dropping one are both rank-one updates of each learner's scores, so one loop does both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numba import njit

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.kernel import GaussianProcess, Kernel, squared_distances
from qrsapp.core.progress import Progress

_SMALLEST_PIVOT = 1e-3


@dataclass(frozen=True)
class Validation:
    """A weighted sample of the pool, in order of class."""

    points: Floats
    labels: Ints
    weights: Floats
    steepness: float  # of the sigmoid that turns a case's margin into its loss


class Options(Protocol):
    """What each of some possible changes would do to one learner."""

    def losses(self, options: Ints) -> Floats:
        """The validation loss after each of these options."""

    def take(self, option: int) -> None:
        """Make this change, so that the other options are scored on top of it."""


def best_options(
    learners: Sequence[tuple[float, Options]], size: int, count: int, progress: Progress
) -> list[int]:
    """The `count` of `size` options that, one after another, give the lowest weighted sum of losses."""
    options = np.arange(size)
    taken: list[int] = []
    while len(taken) < count and len(options):
        progress.check()
        losses = np.sum([weight * learner.losses(options) for weight, learner in learners], axis=0)
        options = options[np.argsort(losses, kind="stable")]
        taken.append(int(options[0]))
        options = options[1 : 1 + max(3 * count, size // 4)]  # the others seldom become the best
        for _, learner in learners:
            learner.take(taken[-1])
    return taken


class KernelOptions:
    """Option i moves a Gaussian process's means by `influence[i]` times `residuals[i] / among[i, i]`.

    Each option taken is eliminated from the others, as in Gaussian elimination.
    """

    def __init__(
        self, among: Floats, influence: Floats, residuals: Floats, means: Floats, validation: Validation
    ) -> None:
        self._among, self._residuals, self._validation = among, residuals, validation
        self._influence, self._means = np.ascontiguousarray(influence), np.ascontiguousarray(means.T)
        self._bounds = np.searchsorted(validation.labels, np.arange(means.shape[1] + 1))
        self._last, self._shares = np.zeros(len(means), np.float32), np.zeros(len(among), np.float32)
        self._pivots = among.diagonal().copy()
        self._columns = np.zeros((0, len(among)), np.float32)

    @classmethod
    def adding(
        cls, model: GaussianProcess, kernel: Kernel, points: Floats, targets: Floats, validation: Validation
    ) -> "KernelOptions":
        """Learning each of some candidates. The validation cases are seen through `kernel`."""
        learned, seen = model.kernel(model.points, points), kernel(model.points, validation.points)
        explained = learned.T @ model.precision()
        among = model.kernel(points, points) - explained @ learned
        among[np.diag_indices(len(points))] += model.noise
        influence = kernel(points, validation.points)
        influence -= explained @ seen
        return cls(among, influence, targets - learned.T @ model.weights, seen.T @ model.weights, validation)

    @classmethod
    def dropping(
        cls, model: GaussianProcess, kernel: Kernel, free: Ints, validation: Validation
    ) -> "KernelOptions":
        """Forgetting each of the learned cases at the positions `free`."""
        precision = model.precision()[free]
        similarity = kernel(model.points, validation.points)
        influence, means = precision @ similarity, similarity.T @ model.weights
        return cls(precision[:, free], influence, -model.weights[free], means, validation)

    def losses(self, options: Ints) -> Floats:
        """The sum of a sigmoid of each validation case's margin, after each of these options."""
        weights, steepness = self._validation.weights, self._validation.steepness
        pending = (self._influence, options, self._last, self._shares)
        return _margin_losses(*pending, self._steps(), self._means, self._bounds, weights, steepness)

    def take(self, option: int) -> None:
        """Make this change. Its effect on the others' influence is applied as they are next scored."""
        self._last = self._influence[option]
        self._means += np.outer(self._steps()[option], self._last)
        root = max(self._pivots[option], np.float32(_SMALLEST_PIVOT)) ** 0.5
        column = (self._among[option] - self._columns[:, option] @ self._columns) / root
        self._columns = np.vstack([self._columns, column], dtype=np.float32)
        self._shares = self._columns[-1] / root
        self._residuals = self._residuals - np.outer(self._shares, self._residuals[option])
        self._pivots -= column * column

    def _steps(self) -> Floats:
        steps: Floats = self._residuals / np.maximum(self._pivots, _SMALLEST_PIVOT)[:, None]
        return steps


def votes(a: Floats, b: Floats, gamma: float) -> Floats:
    """float32 (a, b): the weight of a neighbour's vote, which falls with the sixth power of its distance."""
    squared = squared_distances(a, b, gamma)
    squared += 0.01  # so that a case at the same place has a finite vote
    squared *= squared * squared
    return np.reciprocal(squared, out=squared)


class NeighbourOptions:
    """A smooth nearest-neighbour classifier: a case's loss rises with the votes for other classes."""

    def __init__(
        self, cast: Floats, labels: Ints, changes: Floats, own: Ints, validation: Validation
    ) -> None:
        """`cast` are the set's votes (case, validation case), and `changes` what each option adds to them."""
        self._changes, self._own, self._validation = changes, own, validation
        agrees = labels[:, None] == validation.labels
        self._right, self._wrong = (
            np.einsum("ij,ij->j", cast, side, dtype=np.float32) for side in (agrees, ~agrees)
        )

    def losses(self, options: Ints) -> Floats:
        """The sum of the validation cases' losses, after each of these options."""
        labels, weights = self._validation.labels, self._validation.weights
        return _vote_losses(self._changes, options, self._own, self._right, self._wrong, labels, weights)

    def take(self, option: int) -> None:
        """Make this change."""
        agrees = self._validation.labels == self._own[option]
        self._right += self._changes[option] * agrees
        self._wrong += self._changes[option] * ~agrees


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _vote_losses(
    changes: Floats, options: Ints, own: Ints, right: Floats, wrong: Floats, labels: Ints, weights: Floats
) -> Floats:
    losses = np.empty(len(options), np.float32)
    zero, least = np.float32(0), np.float32(1e-9)
    for place in range(len(options)):
        change, label = changes[options[place]], own[options[place]]
        total = zero
        for j in range(len(change)):
            agreeing = change[j] if labels[j] == label else zero
            good, bad = max(right[j] + agreeing, least), max(wrong[j] + (change[j] - agreeing), least)
            total += weights[j] * bad * bad / (good * good + bad * bad)
        losses[place] = total
    return losses


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _margin_losses(
    influence: Floats,
    options: Ints,
    last: Floats,
    shares: Floats,
    steps: Floats,
    means: Floats,
    bounds: Ints,
    weights: Floats,
    steepness: float,
) -> Floats:
    """The validation loss after each option, once the `last` option taken is eliminated from its influence.

    A case's loss is 1 / (1 + exp(steepness * margin)), with exp(x) as (1 + x / 16) ** 16, which vectorises.
    """
    one, slope = np.float32(1), np.float32(steepness / 16)
    losses = np.empty(len(options), np.float32)
    rivals = np.empty(len(weights), np.float32)
    for place in range(len(options)):
        option = options[place]
        whole, share = influence[option], shares[option]
        for j in range(len(whole)):
            whole[j] -= share * last[j]
            rivals[j] = -9
        total = np.float32(0)
        for own in range(len(means)):
            start, stop = bounds[own], bounds[own + 1]
            row, rival, weight = whole[start:stop], rivals[start:stop], weights[start:stop]
            for other in range(len(means)):
                mean, step = means[other][start:stop], steps[option, other]
                if other != own:
                    for j in range(len(row)):
                        rival[j] = max(rival[j], mean[j] + row[j] * step)
            mean, step = means[own][start:stop], steps[option, own]
            for j in range(len(row)):
                odds = one + max(min((mean[j] + row[j] * step - rival[j]) * slope, one), -one / np.float32(2))
                odds *= odds
                odds *= odds
                odds *= odds
                total += weight[j] / (one + odds * odds)
        losses[place] = total
    return losses
