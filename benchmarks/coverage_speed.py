"""Coverage beside apricot's facility location: 200 of 20,000 mitdb beats."""

import numpy as np
from apricot import FacilityLocationSelection
from common import SEEDS, Database, load_database, random_trial, timed

from qrsapp import recruit


def facility_location(X: np.ndarray, count: int) -> np.ndarray:
    return FacilityLocationSelection(count, metric="euclidean", optimizer="lazy").fit(X).ranking


def one_seed(database: Database, seed: int) -> list[float]:
    trial = random_trial(database, seed)
    some = np.random.default_rng(seed).choice(len(trial.X), 20_000, replace=False)
    X = trial.X[some]
    ours, rows = timed(lambda: recruit(X, 200, method="coverage", seed=seed))
    peer, theirs = timed(lambda: facility_location(X, 200), 1)
    return [ours, peer, trial.score(some[rows]), trial.score(some[theirs])]


def main() -> None:
    database = load_database("mitdb")
    runs = np.array([one_seed(database, seed) for seed in SEEDS])
    (ours, peer), (our_f1, peer_f1) = np.median(runs[:, :2], axis=0), runs[:, 2:].mean(axis=0)
    print(f"{ours:.3f} s, F1 {our_f1:.1f}; apricot {peer:.2f} s, F1 {peer_f1:.1f}; {peer / ours:.0f}x")


if __name__ == "__main__":
    main()
