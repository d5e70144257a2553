"""Boundary beside the plain greedy recipe that it grew from: 500 beats of the mitdb pool."""

import numpy as np
from common import load_database, random_trial, timed

from qrsapp import recruit
from qrsapp.core.kernel import NOISE, gamma_for, rbf


def plain_recipe(X: np.ndarray, y: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Six spread-out cases a class; then, each round, the best four of 600 candidates on 6,000 cases."""
    rng, gamma = np.random.default_rng(seed), gamma_for(X)
    hot = np.eye(y.max() + 1, dtype=np.float32)[y]
    rarity = np.bincount(y)[y] ** -0.35
    means, variances = np.zeros_like(hot), np.ones(len(X), np.float32)
    factor, rows = np.zeros((count, len(X)), np.float32), []

    def learn(row: int) -> None:
        known, root = factor[: len(rows)], np.sqrt(variances[row] + NOISE)
        factor[len(rows)] = column = (rbf(X, X[[row]], gamma)[:, 0] - known[:, row] @ known) / root
        means[:] += np.outer(column, (hot[row] - means[row]) / root)
        variances[:] -= column**2
        rows.append(row)

    def loss(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """For scores with the class on the first axis."""
        return 1 / (1 + np.exp(7 * ((scores * truth).sum(axis=0) - (scores - 9 * truth).max(axis=0))))

    for code in np.unique(y):
        members = np.flatnonzero(y == code)
        for row in members[recruit(X[members], 6, method="max-volume")]:
            learn(row)
    while len(rows) < count:
        chance = rarity * loss(means.T, hot.T)
        chance[rows] = 0
        chance /= chance.sum()
        candidates, checked = rng.choice(len(X), 600, False, chance), rng.choice(len(X), 6_000, p=chance)
        known = factor[: len(rows)]
        covariance = rbf(X[candidates], X[checked], gamma) - known[:, candidates].T @ known[:, checked]
        steps = (hot - means)[candidates] / (variances[candidates, None] + NOISE)
        now, truth, weights = (
            means[checked].T.copy(),
            hot[checked].T.copy(),
            rarity[checked] / chance[checked],
        )
        after = [
            loss(now + np.outer(*option), truth) @ weights for option in zip(steps, covariance, strict=True)
        ]
        for row in candidates[np.argsort(after)[: min(4, count - len(rows))]]:
            learn(row)
    return np.array(rows)


def main() -> None:
    trial = random_trial(load_database("mitdb"), 0)
    ours, rows = timed(lambda: trial.recruit("boundary", 500, 0))
    peer, theirs = timed(lambda: plain_recipe(trial.X, trial.y, 500, 0), 1)
    print(
        f"500 of {len(trial.X):,}: {ours:.2f} s, F1 {trial.score(rows):.1f}; "
        f"the plain recipe {peer:.1f} s, F1 {trial.score(theirs):.1f}"
    )


if __name__ == "__main__":
    main()
