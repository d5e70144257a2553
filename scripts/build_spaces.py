"""Fit the weights of the built-in spaces, and write resources/spaces.json. Needs the "fit" extra.

Each step draws a learning set of 200 beats from some patients of one database, and test beats from those and
from the others. The weights follow the gradient of the test loss of three learners, as the boundary method
has them: the kernel classifier, a regularised one and a neighbour vote. A penalty keeps the weights alike.

They are fitted to mitdb's DS1, two of its paced records and half of svdb, so the rest can test them.
"""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
from fitting import minimise
from provenance import with_checksums

from qrsapp.core.ecg.features.spaces import GENERAL, LOCAL
from qrsapp.core.ecg.mitdb import DS1
from qrsapp.core.kernel import GENERAL_TERM, LOCAL_TERM, NOISE
from qrsapp.core.space.space import Space, fit_space
from qrsapp.core.weights import write_weights

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "benchmarks"))
from common import SVDB_B, data_folder, load_database  # noqa: E402

SPACE = Space("even", (*GENERAL, *LOCAL))
IS_GENERAL = np.arange(len(SPACE.keys)) < len(GENERAL)
# Weights that too few of these patients bear on, chosen by cross-validation over all of mitdb instead. The
# share of a beat's shape in its record tells fusion beats from an intermittent bundle branch block.
SET_BY_HAND = {"pacing_score": (2.5, 2.5), "family_share_pct": (1.0, 3.0)}
FIXED = np.array([SET_BY_HAND.get(key, (0, 0)) for key in SPACE.keys]).T
STEPS = 1_000
LEARNED, TESTED = 200, 300  # beats in a step; as many are tested of known patients as of new ones
PENALTY = 0.05  # on the variance of the weights' logarithms
CLASSES = np.eye(4, dtype=np.float32)


class Patients:
    """One database's beats, from which learning sets and test beats are drawn."""

    def __init__(self, database, names):
        loaded = load_database(database, names)
        rows = loaded.rows()
        self.X = fit_space(SPACE, loaded.cases, rows).coordinates(loaded.cases, rows)
        self.y, self.patient = loaded.cases.label[rows].astype(int), loaded.cases.record[rows]
        cell = self.patient * len(CLASSES) + self.y
        self.rarity = 1 / (np.bincount(cell)[cell] * np.bincount(self.y)[self.y])
        self.variance = self.X.var(axis=0)

    def draw(self, rng):
        """Rare classes, and a patient's rare beats, are drawn more often, as recruitment would take them."""
        new = (rng.permutation(self.patient.max() + 1) % 10 < 3)[self.patient]

        def some(chance, count):
            return rng.choice(len(chance), count, p=chance / chance.sum())

        learned = some(self.rarity**0.35 * ~new, LEARNED)
        tested = np.concatenate([some(self.rarity**0.2 * side, TESTED) for side in (~new, new)])
        return (
            self.X[learned],
            CLASSES[self.y[learned]],
            self.X[tested],
            CLASSES[self.y[tested]],
            self.variance,
        )


def weights_of(fitted):
    """(2, dimension): the weights, then the general weights; and the variance of their logarithms."""
    logs = fitted["logs"]
    used = (FIXED == 0) & np.array([np.ones_like(IS_GENERAL), IS_GENERAL])
    centred = (logs - (logs * used).sum(axis=1, keepdims=True) / used.sum(axis=1, keepdims=True)) * used
    spread = jnp.sum(jnp.square(centred).sum(axis=1) / used.sum(axis=1))
    return jnp.exp(centred) * used + FIXED, spread


def loss(logs, X, targets, test, truth, variance, penalty=PENALTY):
    weights, spread = weights_of(logs)

    def squared_distances(weight):
        weight = weight / jnp.sqrt(jnp.square(weight) @ variance)
        a, b = jnp.vstack([X, test]) * weight, X * weight
        return jnp.square(a).sum(axis=1)[:, None] + jnp.square(b).sum(axis=1) - 2 * a @ b.T

    def surprise(chances):
        return -jnp.log((chances * truth).sum(axis=1) + 0.02)  # bounded, since some labels are wrong

    def regression(kernel, noise):
        means = kernel[LEARNED:] @ jnp.linalg.solve(kernel[:LEARNED] + noise * jnp.eye(LEARNED), targets)
        return surprise(jax.nn.softmax(7 * means))

    full, general = map(squared_distances, weights)
    terms = ((GENERAL_TERM, general), (LOCAL_TERM, full))
    own = regression(sum(share * jnp.exp(-gamma * squared) for (share, gamma), squared in terms), NOISE)
    smooth = regression(jnp.exp(-0.4 * full), 0.3)
    vote = surprise(jax.nn.softmax(-8 * full[LEARNED:]) @ targets)
    others = 0.5 * smooth.mean() + 0.5 * vote[:TESTED].mean() + 0.15 * vote[TESTED:].mean()
    return own.mean() + others + penalty * spread


def main():
    svdb = sorted(path.stem for path in (data_folder() / "svdb").glob("*.hea"))
    fitted = {"mitdb": [*DS1, "102", "217"], "svdb": [name for name in svdb if name not in SVDB_B]}
    databases, rng = [Patients(*each) for each in fitted.items()], np.random.default_rng(0)
    optimiser = optax.adam(optax.cosine_decay_schedule(0.05, STEPS))
    even = {"logs": jnp.zeros((2, len(SPACE.keys)))}
    logs = minimise(loss, even, optimiser, (databases[step % 2].draw(rng) for step in range(STEPS)))
    unseen = Patients("svdb", SVDB_B)
    draws, score = [unseen.draw(rng) for _ in range(100)], jax.jit(loss)
    scores = {
        f"loss on the other half of svdb, {title} weights": np.mean(
            [score(each, *drawn, 0) for drawn in draws]
        )
        for title, each in (("even", even), ("fitted", logs))
    }
    print(scores)
    write_weights(
        ROOT / "resources" / "spaces.json",
        dict(zip(SPACE.keys, np.array(weights_of(logs)[0]).T, strict=True)),
        purpose="the spaces",
        inputs=SPACE.keys,
        records=with_checksums(fitted),
        scores=scores,
        decimals=2,
    )


if __name__ == "__main__":
    main()
