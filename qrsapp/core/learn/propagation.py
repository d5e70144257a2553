"""How answers spread to the cases that nobody has answered.

One `Propagation` makes one decision about every case. It is Gaussian-process regression of the answers on the
scale of log odds, with a first guess as the prior mean. The kernel is the sum of a local part, which links
the cases of one group (a record), and a shared part of low rank, which links all cases. Given the weights of
the shared part the groups are independent, so an answer refits only its own group and one small linear system
(Rasmussen and Williams, Gaussian Processes for Machine Learning, section 2.7).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.kernel import rbf, squared_distances, total_variance
from qrsapp.core.recruit.geometry import draw
from qrsapp.core.space.cases import thin

_LANDMARKS = 64  # the rank of the shared part
_SCALES = np.geomspace(0.1, 4, 24)
BROAD_GAMMA = 0.25  # of the broadest local kernel; the others have 4 and 16 times this
LEAST_VARIANCE = 0.02  # added to a group's variance before its distances are scaled by it


@dataclass(frozen=True)
class Tuning:
    """The hyperparameters of one decision."""

    amplitudes: Floats  # variances of the local kernel's constant, broad, middle and narrow terms; sum 1
    noise: Floats  # the variance of an answer, by branch: a noisy branch's answers spread less
    trust: float  # the prior mean is this times the logarithm of the first guess
    floor: float  # added to the first guess, so that answers can overturn a sure one
    gap: float  # the log odds by which an answer's branch exceeds the others
    caution: float  # how far the log odds shrink where the posterior variance is high
    adaptation: float  # 0 takes distances as they are; 1 scales each group to a total variance of 1
    shared: float  # the variance of the shared part
    shared_gamma: float = 1.0  # its gamma, times the total variance of all cases
    self_scaling: bool = False  # fit the scale of the log odds to a single group's own answers
    room: int = 192  # the most answers of one group that are learned from


class Posterior(NamedTuple):
    """Some cases, given their own group's answers. The shared part adds `features` times its weights."""

    mean: Floats  # (branch, case)
    features: Floats  # (case, landmark)
    variance: Floats  # of the local part


class _Fit(NamedTuple):
    """One group's answers. All but `points` are multiplied by `whiten`, the inverse Cholesky factor."""

    points: Floats
    whiten: Floats
    residuals: Floats
    features: Floats


def softmax(scores: Floats) -> Floats:
    """Probabilities along the first axis, from log odds."""
    odds: Floats = np.exp(np.maximum(scores - scores.max(axis=0), -30))
    odds /= odds.sum(axis=0)
    return odds


class Propagation:
    """One decision between some branches. `points` is a sample of all cases; `variances` has one a group."""

    def __init__(self, tuning: Tuning, points: Floats, variances: Floats) -> None:
        self.tuning = tuning
        self._gammas = BROAD_GAMMA / (variances + LEAST_VARIANCE) ** tuning.adaptation
        self._fits: dict[int, _Fit] = {}
        self._scale = 1.0
        some = points[thin(np.arange(len(points)), 4_000)]
        self._shared_gamma = tuning.shared_gamma / (total_variance(some) + LEAST_VARIANCE)
        self._landmarks = _spread_out(some, _LANDMARKS if tuning.shared else 1)
        gram = rbf(self._landmarks, self._landmarks, self._shared_gamma)
        self._projection = tuning.shared**0.5 * _whitener(gram, np.array(1e-2)).T  # Nyström's features
        self._precision = np.eye(len(gram))
        self._evidence = np.zeros((len(gram), len(tuning.noise)))
        self.solve()

    def learn(self, group: int, points: Floats, guess: Floats, branches: Ints) -> None:
        """Take these as all the answers of a group. `guess` is (branch, case). Call `solve` afterwards."""
        if group in self._fits:
            self._share(self._fits.pop(group), -1)
        self._scale = 1.0
        if len(branches):
            targets = self.tuning.gap * (np.eye(len(guess), dtype=np.float32)[branches] - 1)
            residuals = targets - self._prior(guess).T
            kept = self._most_telling(group, points, residuals, branches)
            self._fits[group] = self._fit(group, points[kept], residuals[kept], branches[kept])
            self._share(self._fits[group], 1)
            if self.tuning.self_scaling:
                self._scale = self._best_scale(self._fits[group], targets[kept], branches[kept])

    def solve(self) -> None:
        """Bring the shared part up to date with every group's answers."""
        covariance = np.linalg.inv(self._precision)
        self._weights = (covariance @ self._evidence).T.astype(np.float32)
        self.shared_covariance: Floats = covariance.astype(np.float32)

    def posterior(self, group: int, points: Floats, guess: Floats) -> Posterior:
        """Some cases of one group, or of several that have no answers if `group` is -1."""
        mean, features = self._prior(guess), self._features(points)
        fit = self._fits.get(group)
        if fit is None:
            return Posterior(mean, features, np.ones(len(points), np.float32))
        explained = fit.whiten @ self._kernel(group, fit.points, points)
        variance = np.maximum(1 - np.einsum("ij,ij->j", explained, explained), 0)
        return Posterior(mean + fit.residuals.T @ explained, features - explained.T @ fit.features, variance)

    def log_odds(self, posterior: Posterior) -> Floats:
        """(branch, case): the posterior mean, shrunk where it is uncertain."""
        mean = posterior.mean + (posterior.features @ self._weights.T).T
        mean *= self._scale * np.exp(-self.tuning.caution * posterior.variance)
        return mean

    def covariance(self, group: int, a: Floats, b: Floats) -> Floats:
        """(a, b): the posterior covariance of the local part between cases of one group."""
        covariance = self._kernel(group, a, b)
        if fit := self._fits.get(group):
            left, right = (fit.whiten @ self._kernel(group, fit.points, each) for each in (a, b))
            covariance -= left.T @ right
        return covariance

    def _prior(self, guess: Floats) -> Floats:
        prior: Floats = self.tuning.trust * np.log(guess + self.tuning.floor)
        return prior

    def _features(self, points: Floats) -> Floats:
        features: Floats = rbf(points, self._landmarks, self._shared_gamma) @ self._projection
        return features

    def _kernel(self, group: int, a: Floats, b: Floats) -> Floats:
        constant, *amplitudes = self.tuning.amplitudes.tolist()
        term = rbf(a, b, float(self._gammas[group]))
        kernel: Floats = constant + amplitudes[0] * term
        for amplitude in amplitudes[1:]:
            term = np.square(np.square(np.maximum(term, 1e-3)))  # smaller would end as slow subnormals
            kernel += amplitude * term
        return kernel

    def _fit(self, group: int, points: Floats, residuals: Floats, branches: Ints) -> _Fit:
        whiten = _whitener(self._kernel(group, points, points), self.tuning.noise[branches])
        return _Fit(points, whiten, whiten @ residuals, whiten @ self._features(points))

    def _share(self, fit: _Fit, sign: int) -> None:
        features = fit.features.astype(np.float64)
        self._precision += sign * features.T @ features
        self._evidence += sign * features.T @ fit.residuals

    def _best_scale(self, fit: _Fit, targets: Floats, branches: Ints) -> float:
        """The scale under which each answer is best predicted from the others (their equation 5.12)."""
        precision = np.square(fit.whiten).sum(axis=0)
        mean = targets.T - fit.residuals.T @ fit.whiten / precision
        mean *= np.exp(-self.tuning.caution * (1 / precision - self.tuning.noise[branches]))
        fits = [
            np.log(softmax(scale * mean)[branches, np.arange(len(branches))] + 1e-3).sum()
            for scale in _SCALES
        ]
        return float(_SCALES[np.argmax(fits - 2 * np.log(_SCALES) ** 2)])

    def _most_telling(self, group: int, points: Floats, residuals: Floats, branches: Ints) -> Ints:
        """All the answers or, of more than there is room for, those that the others explain worst."""
        room, rng = self.tuning.room, np.random.default_rng(0)
        if len(points) <= room:
            return np.arange(len(points))
        rest = draw(1 / np.bincount(branches)[branches], 16 * room, rng)[0]
        kept = rest[draw(1 / np.bincount(branches[rest])[branches[rest]], room // 4, rng)[0]]
        for _ in range(3):
            rest = np.setdiff1d(rest, kept, assume_unique=True)
            fit = self._fit(group, points[kept], residuals[kept], branches[kept])
            weights = fit.whiten.T @ fit.residuals
            miss = residuals[rest] - self._kernel(group, points[rest], fit.points) @ weights
            kept = np.append(kept, rest[draw(np.square(miss).sum(axis=1) ** 2 + 1e-6, room // 4, rng)[0]])
        return kept


def _whitener(gram: Floats, noise: Floats) -> Floats:
    """The inverse of the Cholesky factor of a kernel matrix with noise on its diagonal."""
    from scipy.linalg.lapack import dtrtri

    inverse: Floats = dtrtri(np.linalg.cholesky(gram + noise * np.eye(len(gram))), lower=True)[0]
    return inverse.astype(np.float32)


def _spread_out(points: Floats, count: int) -> Floats:
    """Up to `count` points that cover the rest, drawn as k-means++ draws its first centres."""
    rng, chosen = np.random.default_rng(0), [0]
    distances = np.full(len(points), np.inf)
    while len(chosen) < min(count, len(points)):
        distances = np.minimum(distances, squared_distances(points, points[chosen[-1:]])[:, 0].clip(1e-9))
        chosen.append(int(rng.choice(len(points), p=distances / distances.sum())))
    return points[chosen]
