"""Exact greedy changes to the kernel model's learning set, judged by a smooth count of errors.

Learning a case and forgetting one are both rank-one updates of the posterior mean, so one loop does both.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.kernel import GaussianProcess, rbf
from qrsapp.core.progress import Progress


@dataclass(frozen=True)
class Jury:
    """A weighted sample of the pool, in order of class."""

    points: Floats
    labels: Ints
    weights: Floats
    steepness: float  # of the sigmoid that turns a judge's lead into its loss


def best_to_learn(
    model: GaussianProcess, points: Floats, targets: Floats, jury: Jury, count: int, progress: Progress
) -> list[int]:
    """The positions of the `count` candidates whose learning, one after another, lowers the loss most."""
    covariance = model.covariance(points, np.vstack([points, jury.points]), progress)
    among, influence = np.hsplit(covariance, [len(points)])
    among[np.diag_indices(len(points))] += model.noise
    return _sweep(
        among, influence, targets - model.mean(points), model.mean(jury.points), jury, count, progress
    )


def best_to_forget(model: GaussianProcess, free: Ints, jury: Jury, count: int, progress: Progress) -> Ints:
    """The `count` of the learned cases at positions `free` whose forgetting raises the loss least."""
    precision = model.precision()[free]
    likeness = rbf(model.points, jury.points, model.gamma)
    influence, means = precision @ likeness, likeness.T @ model.weights
    return free[_sweep(precision[:, free], influence, -model.weights[free], means, jury, count, progress)]


def _sweep(
    among: Floats,
    influence: Floats,
    residuals: Floats,
    means: Floats,
    jury: Jury,
    count: int,
    progress: Progress,
) -> list[int]:
    """Taking option i moves the judges' means by `influence[i]` times `residuals[i] / among[i, i]`.

    Each option taken is eliminated from the others, as in Gaussian elimination.
    """
    means = np.ascontiguousarray(means.T)
    bounds = np.searchsorted(jury.labels, np.arange(len(means) + 1))
    options = np.arange(len(among))
    influence = np.ascontiguousarray(influence)
    last, shares = np.zeros(influence.shape[1], np.float32), np.zeros(len(among), np.float32)
    pivots = among.diagonal().copy()
    taken: list[int] = []
    columns = np.zeros((count, len(among)), np.float32)
    while len(taken) < count and len(options):
        progress.check()
        steps = residuals / np.maximum(pivots, 1e-3)[:, None]
        losses = _losses(influence, options, last, shares, steps, means, bounds, jury.weights, jury.steepness)
        options = options[np.argsort(losses, kind="stable")]
        best, options = options[0], options[1 : 1 + max(3 * count, len(among) // 4)]  # the rest stay poor
        last = influence[best]
        means += np.outer(steps[best], last)
        root = max(pivots[best], np.float32(1e-3)) ** 0.5
        columns[len(taken)] = column = (among[best] - columns[:, best] @ columns) / root
        shares = column / root
        residuals = residuals - np.outer(shares, residuals[best])
        pivots -= column * column
        taken.append(int(best))
    return taken


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _losses(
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
    """The jury's loss after each option, once the `last` option taken is eliminated from its influence.

    A judge's loss is 1 / (1 + exp(steepness * lead)), with exp(x) as (1 + x / 16) ** 16, which vectorises.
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
