"""The defaults on patients that the set has never seen: four folds of mitdb and of svdb, and DS1 to DS2."""

import argparse
from functools import partial

import numpy as np
from common import DS1, DS2, SEEDS, SVDB_B, Database, compare, load_database, macro_f1, place, side_by_side

from qrsapp.core.learn.scores import Difference, Scores
from qrsapp.core.learn.splits import FOLDS, draw_folds

S, V, Q = 1, 2, 3
SETS = (("boundary", 200), ("coverage", 200), ("random", 200), ("random", 2_000))
UNSEEN = {"mitdb": [*DS2, "104", "107"], "svdb": SVDB_B}  # by the spaces' weights


def patients(database: Database) -> np.ndarray:
    """Each beat's patient. mitdb's 201 and 202 are one person."""
    names = ["201" if name == "202" else name for name in database.names]
    return np.unique(names, return_inverse=True)[1][database.cases.record]


def cross_validate(database: Database, seed: int) -> np.ndarray:
    """(set, beat): each measurable beat's class, by the model that was made without its fold."""
    rows = database.rows()
    fold = draw_folds(patients(database)[rows], database.cases.label[rows], FOLDS, seed)
    calls = np.empty((len(SETS), len(rows)), int)
    for number in range(FOLDS):
        trial = place(database.cases, rows[fold != number], rows[fold == number])
        calls[:, fold == number] = [
            trial.predictions(trial.recruit(*each, FOLDS * seed + number)) for each in SETS
        ]
    return calls


def folds(name: str) -> None:
    database = load_database(name)
    rows = database.rows()
    truth, patient, symbol = database.cases.label[rows], patients(database)[rows], database.symbol[rows]
    calls = np.stack(side_by_side(partial(cross_validate, database), SEEDS), axis=1)
    unseen, scored = np.isin(rows, database.rows(UNSEEN[name])), np.bincount(truth)[truth] >= 100

    def pooled(seeds: np.ndarray) -> Scores:
        return Scores.pooled(
            [Scores.compare(tuple("NSVQ"), truth[scored], c[scored], patient[scored]) for c in seeds]
        )

    print(f"{name}, four folds of patients, mean (SD) of {len(SEEDS)} seeds")
    for (method, size), seeds in zip(SETS, calls, strict=True):
        macro = [macro_f1(truth, each, 100) for each in seeds]
        f1 = np.mean([compare(truth, each).f1 for each in seeds], axis=0)
        elsewhere = np.mean([macro_f1(truth[unseen], each[unseen], 100) for each in seeds])
        recall = {
            kind: np.mean(seeds[:, symbol == kind] == Q) for kind in "F/" if np.sum(symbol == kind) >= 100
        }
        print(
            f"  {method} {size:,}: macro F1 {np.mean(macro):.1f} ({np.std(macro):.1f}); F1 of N, S, V, Q "
            f"{f1.round(1)}; on the patients that the weights never saw {elsewhere:.1f}; "
            + "".join(f"{100 * share:.0f} % of {kind} called Q; " for kind, share in recall.items())
            + f"against random 200, {Difference.between(pooled(seeds), pooled(calls[2])).text}",
            flush=True,
        )


def bxb_f1(truth: np.ndarray, symbol: np.ndarray, called: np.ndarray) -> list[float]:
    """Of S and V, as bxb counts: neither a true F or Q called V, nor a true Q called S, is an error."""
    counted = {S: (truth != Q) | (symbol == "F"), V: truth != Q}
    return [
        200
        * np.sum((truth == code) & (called == code))
        / (np.sum(truth == code) + np.sum(called[among] == code))
        for code, among in counted.items()
    ]


def ds1_to_ds2() -> None:
    """Record 232 holds three quarters of DS2's S beats, so S is also scored without it."""
    mitdb = load_database("mitdb")
    test = mitdb.rows(DS2)
    trial, symbol = place(mitdb.cases, mitdb.rows(DS1), test), mitdb.symbol[test]
    others = ~np.isin(test, mitdb.rows(["232"]))

    def figures(method: str, size: int, seed: int) -> list[float]:
        called = trial.predictions(trial.recruit(method, size, seed))
        without = bxb_f1(trial.test_y[others], symbol[others], called[others])[0]
        return [*bxb_f1(trial.test_y, symbol, called), compare(trial.test_y, called).sensitivity[0], without]

    print("DS1 to DS2: F1 of S, F1 of V, recall of N, F1 of S without record 232")
    for method, size in SETS:
        seeds = np.array(side_by_side(partial(figures, method, size), SEEDS))
        print(
            f"  {method} {size:,}: " + ", ".join(f"{x.mean():.1f} ({x.std():.1f})" for x in seeds.T),
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["mitdb", "svdb", "ds2"], help="mitdb, svdb or ds2")
    for part in parser.parse_args().parts:
        ds1_to_ds2() if part == "ds2" else folds(part)
