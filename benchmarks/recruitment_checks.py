"""How sets of 200 beats fare with wrong labels, other classifiers, unseen paced beats and new patients."""

from dataclasses import replace
from functools import partial

import numpy as np
from common import DS1, SEEDS, Database, compare, load_database, macro_f1, place, random_trial, side_by_side
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

METHODS = ("random", "coverage", "boundary")
COUNT = 200
FOLDS = 4

Figures = dict[str, list[float]]  # one figure for each method


def known_patients(database: Database, seed: int) -> Figures:
    trial, rng = random_trial(database, seed), np.random.default_rng(seed)
    sets = [trial.recruit(method, COUNT, seed) for method in METHODS]
    figures = {
        f"F1, {kind}": [trial.score(rows, kind) for rows in sets] for kind in ("kernel", "linear", "network")
    }
    peers = {
        "SVC()": SVC(),
        "SVC(C=10)": SVC(C=10),
        "a random forest": RandomForestClassifier(random_state=seed),
    }
    for name, peer in peers.items():
        predictions = (peer.fit(trial.X[rows], trial.y[rows]).predict(trial.test_X) for rows in sets)
        figures[f"F1, {name}"] = [macro_f1(trial.test_y, predicted) for predicted in predictions]
    slip = (rng.random(len(trial.y)) < 0.05) * rng.integers(1, 4, len(trial.y))
    noisy = replace(trial, y=(trial.y + slip) % 4)
    figures["F1, kernel, 5% of labels wrong"] = [noisy.score(noisy.recruit(m, COUNT, seed)) for m in METHODS]
    return figures


def paced_beats(database: Database, seed: int) -> Figures:
    """The paced records are kept out of the pool, and so is a random fifth of the other beats."""
    cases, rows = database.cases, np.random.default_rng(seed).permutation(database.rows())
    paced = np.isin(database.symbol[rows], ["/", "f"])
    others = rows[~np.isin(cases.record[rows], cases.record[rows[paced]])]
    held, pool = np.split(others, [len(others) // 5])
    trial = place(cases, np.sort(pool), np.concatenate([held, rows[paced]]))
    flags = [trial.train(trial.recruit(method, COUNT, seed)).outside(trial.test_X) for method in METHODS]
    return {
        "% of paced beats flagged": [100 * flag[len(held) :].mean() for flag in flags],
        "% of other beats flagged": [100 * flag[: len(held)].mean() for flag in flags],
    }


def new_patients(database: Database, names: list[str], seed: int) -> Figures:
    """Cross-validation over records, scored on all folds together. One record can sway it a lot."""
    names = np.random.default_rng(seed).permutation(names).tolist()

    def fold(number: int) -> np.ndarray:
        held = database.rows(names[number::FOLDS])
        trial = place(database.cases, np.setdiff1d(database.rows(names), held), held)
        return np.array(
            [trial.test_y, *(trial.predictions(trial.recruit(m, COUNT, number)) for m in METHODS)]
        )

    truth, *predictions = np.hstack(side_by_side(fold, range(FOLDS)))
    f1 = np.array([compare(truth, predicted).f1 for predicted in predictions])
    return {"F1 of S, new patients": f1[:, 1], "F1 of V, new patients": f1[:, 2]}


def show(runs: list[Figures]) -> None:
    for title in runs[0]:
        print(
            f"  {title:<34}"
            + "".join(f"{mean:10.1f}" for mean in np.mean([run[title] for run in runs], axis=0))
        )


def main() -> None:
    for name in ("mitdb", "svdb"):
        database = load_database(name)
        print(f"{name:<36}" + "".join(f"{method:>10}" for method in METHODS))
        show(side_by_side(partial(known_patients, database), SEEDS))
        names = DS1 if name == "mitdb" else list(database.names)
        show([new_patients(database, names, seed) for seed in SEEDS[:3]])
        if name == "mitdb":
            show(side_by_side(partial(paced_beats, database), SEEDS))


if __name__ == "__main__":
    main()
