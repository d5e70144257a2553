"""Q4: F1 of S and V on new patients, from at most 1,000 beats of DS1.

The first row is the set-up that cross-validation over DS1 and svdb chose. svdb played a part in that choice,
so DS2 is the test. Record 232 holds three quarters of DS2's S beats, so DS2 is also scored without it.
"""

import numpy as np
from common import SEEDS, load_database

from qrsapp.core.beats.spaces import built_in_spaces
from qrsapp.core.learn.classifiers import train_classifier
from qrsapp.core.learn.splits import DS1, DS2
from qrsapp.core.recruit import recruit
from qrsapp.core.space.space import fit_space

S, V, Q = 1, 2, 3
SET_UPS = (
    ("new-patients", "coverage", 300, "linear"),
    ("new-patients", "coverage", 300, "kernel"),
    ("new-patients", "random", 1000, "kernel"),
    ("new-patients", "boundary", 300, "kernel"),
    ("full", "coverage", 300, "linear"),
    ("full", "boundary", 300, "kernel"),
)


def f1(truth, symbol, predicted):
    """Of S and V, as bxb counts: neither a true F or Q called V, nor a true Q called S, is an error."""
    counted = {S: (truth != Q) | (symbol == "F"), V: truth != Q}
    return [
        200
        * np.sum((truth == code) & (predicted == code))
        / (np.sum(truth == code) + np.sum(predicted[rows] == code))
        for code, rows in counted.items()
    ]


def main():
    mitdb, svdb = load_database("mitdb"), load_database("svdb")
    pool = mitdb.rows(list(DS1))
    y = mitdb.cases.label[pool]
    tests = {
        "DS2": (mitdb, mitdb.rows(list(DS2))),
        "DS2 without 232": (mitdb, mitdb.rows([name for name in DS2 if name != "232"])),
        "svdb": (svdb, svdb.rows()),
    }
    print(f"{'F1 of S, V: mean (sd) of seeds':<38}" + "".join(f"{name:<25}" for name in tests))
    for space, method, count, kind in SET_UPS:
        fitted = fit_space(built_in_spaces()[space], mitdb.cases, pool)
        X = fitted.coordinates(mitdb.cases, pool)
        sets = [recruit(X, count, method=method, labels=y, seed=seed) for seed in SEEDS]
        models = [train_classifier(kind, X[rows], y[rows], pool=X) for rows in sets]
        line = f"{f'{space}, {method} {count}, {kind}':<38}"
        for database, rows in tests.values():
            placed = fitted.coordinates(database.cases, rows)
            scores = np.array(
                [
                    f1(database.cases.label[rows], database.symbol[rows], model.predict(placed))
                    for model in models
                ]
            )
            line += ", ".join(f"{column.mean():.1f} ({column.std():.1f})" for column in scores.T).ljust(25)
        print(line, flush=True)


if __name__ == "__main__":
    main()
