"""Choose the set-up for new patients by cross-validation over DS1 and svdb. DS2 is never read.

There are three trials: four folds of DS1's records, DS1 to svdb, and svdb to DS1. The set-up with the best
mean F1 of S and V over them is the one that q4_new_patients.py reports.
"""

from functools import partial
from itertools import product

import numpy as np
from common import DS1, SEEDS, Database, load_database, side_by_side

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.features.spaces import built_in_spaces
from qrsapp.core.learn.classifiers import train_classifier
from qrsapp.core.recruit import recruit
from qrsapp.core.space.space import fit_space

S, V, Q = 1, 2, 3
FOLDS = 4
SET_UPS = [
    (space, *chosen, kind)
    for space, chosen, kind in product(
        ("new-patients", "full"),
        (("coverage", 300), ("coverage", 1000), ("boundary", 300), ("random", 1000)),
        ("linear", "kernel"),
    )
]

SetUp = tuple[str, str, int, str]  # space, method, count, classifier
Beats = tuple[Database, Ints]


def title(set_up: SetUp) -> str:
    return "{}, {} {}, {}".format(*set_up).ljust(38)


def predictions(set_up: SetUp, seed: int, pool: Beats, *tests: Beats) -> list[Ints]:
    (space, method, count, kind), (database, rows) = set_up, pool
    fitted = fit_space(built_in_spaces()[space], database.cases, rows)
    X, y = fitted.coordinates(database.cases, rows), database.cases.label[rows]
    chosen = recruit(X, count, method=method, labels=y, seed=seed)
    model = train_classifier(kind, X[chosen], y[chosen], pool=X)
    return [model.predict(fitted.coordinates(database.cases, rows)) for database, rows in tests]


def f1(test: Beats, predicted: Ints) -> list[float]:
    """Of S and V, as bxb counts: neither a true F or Q called V, nor a true Q called S, is an error."""
    database, rows = test
    truth = database.cases.label[rows]
    counted = {S: (truth != Q) | (database.symbol[rows] == "F"), V: truth != Q}
    return [
        200
        * np.sum((truth == code) & (predicted == code))
        / (np.sum(truth == code) + np.sum(predicted[among] == code))
        for code, among in counted.items()
    ]


def cross_validate(ds1: Database, svdb: Database, set_up: SetUp, seed: int) -> Floats:
    """(trial, class): F1 of S and V."""
    one, other = (ds1, ds1.rows()), (svdb, svdb.rows())
    fold = np.random.default_rng(seed).permutation(len(ds1.names))[ds1.cases.record[one[1]]] % FOLDS
    predicted = np.empty(len(fold), int)
    for held in fold == np.arange(FOLDS)[:, None]:
        [predicted[held]] = predictions(set_up, seed, (ds1, one[1][~held]), (ds1, one[1][held]))
    across = [f1(test, *predictions(set_up, seed, pool, test)) for pool, test in ((one, other), (other, one))]
    return np.array([f1(one, predicted), *across])


def main() -> None:
    ds1, svdb = load_database("mitdb", DS1), load_database("svdb")
    print(f"{'F1 of S, V':<38}{'DS1 folds':<14}{'DS1 to svdb':<14}{'svdb to DS1':<14}mean")
    means = {}
    for set_up in SET_UPS:
        trials = np.mean(side_by_side(partial(cross_validate, ds1, svdb, set_up), SEEDS), axis=0)
        means[set_up] = trials.mean()
        cells = (f"{s:.1f}, {v:.1f}".ljust(14) for s, v in (*trials, trials.mean(axis=0)))
        print(title(set_up) + "".join(cells), flush=True)
    print("Chosen:", title(max(means, key=means.get)))


if __name__ == "__main__":
    main()
