"""How many planted label errors the queue of contradicted labels finds, and how pure shape families are.

One label in a hundred is changed: to a random other class, or as a slip, which calls an abnormal beat normal.
The queue also holds the database's own odd labels, which count here as false alarms.
"""

import numpy as np
from common import load_database, place, timed
from sklearn.neighbors import NearestNeighbors

from qrsapp.core.annotations.scheme import CaseClass, Scheme
from qrsapp.core.ecg.review.likeness import contradicted, shape_families

SHARE = 0.01
BY_SHAPE = {"conducted": "NLRBejAaJSn", "ventricular": "VEr", "fusion": "Ff", "paced": "/Q?"}
SHAPES = Scheme("shapes", tuple(CaseClass(name, name, "", 0, tuple(each)) for name, each in BY_SHAPE.items()))


def planted(labels, slips, rng):
    wrong = rng.choice(
        np.flatnonzero(labels > 0 if slips else labels >= 0), int(SHARE * len(labels)), replace=False
    )
    changed = labels.copy()
    changed[wrong] = 0 if slips else (labels[wrong] + rng.integers(1, 4, len(wrong))) % 4
    return changed, wrong


def by_exact_search(neighbours, labels):
    support = (labels[neighbours] == labels[:, None]).mean(axis=1)
    return np.argsort(support, kind="stable")[: np.sum(support <= 0.3)]


def describe(queue, wrong):
    found = np.isin(queue, wrong)
    return (
        f"queue {len(queue):5}, finds {found.sum() / len(wrong):6.1%};"
        f" its first {len(wrong)} find {found[: len(wrong)].sum() / len(wrong):6.1%}"
    )


def check_labels(X, labels, exact):
    rng = np.random.default_rng(0)
    seconds, (queue, _) = timed(lambda: contradicted(X, labels), 1)
    print(f"  nothing planted: queue {len(queue)}, in {seconds:.1f} s")
    if exact:
        seconds, neighbours = timed(lambda: NearestNeighbors(n_neighbors=6).fit(X).kneighbors()[1], 1)
        print(f"  scikit-learn's exact search for neighbours: {seconds:.1f} s")
    for title, slips in (("random class", False), ("called normal", True)):
        changed, wrong = planted(labels, slips, rng)
        print(f"  {title:14} qrsapp        {describe(contradicted(X, changed)[0], wrong)}")
        if exact:
            print(f"  {'':14} exact search  {describe(by_exact_search(neighbours, changed), wrong)}")


def check_families(database):
    kinds, counts, right = SHAPES.codes(database.symbol), [], np.zeros(len(BY_SHAPE))
    for name in database.names:
        rows = database.rows([name])
        family = shape_families(database.cases.waves[rows])
        counts.append(family.max() + 1)
        for number in range(counts[-1]):
            members = np.bincount(kinds[rows[family == number]])
            right[members.argmax()] += members.max()
    totals = np.bincount(kinds[database.rows()], minlength=len(BY_SHAPE))
    print(
        f"  families: median {np.median(counts):.0f} a record, at most {max(counts)};"
        f" in a family of their own kind: {right.sum() / totals.sum():.2%} of beats,"
        f" {right[1] / totals[1]:.1%} of V"
    )


def main():
    for name in ("svdb", "mitdb"):
        database = load_database(name)
        rows = database.rows()
        trial = place(database.cases, rows, rows[:1])
        print(f"{name}, {len(rows):,} beats")
        check_labels(trial.X, trial.y, exact=name == "svdb")
        check_families(database)
    print(f"families of all at once: {timed(lambda: shape_families(database.cases.waves), 1)[0]:.1f} s")
    rng = np.random.default_rng(0)
    copies = rng.integers(len(rows), size=1_000_000)
    X = trial.X[copies] + 0.1 * trial.X.std(axis=0) * rng.standard_normal(
        (len(copies), trial.X.shape[1]), np.float32
    )
    labels = planted(trial.y[copies], False, rng)[0]
    print(f"queue for 1,000,000 cases: {timed(lambda: contradicted(X, labels), 1)[0]:.1f} s")


if __name__ == "__main__":
    main()
