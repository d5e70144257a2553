"""The "never seen" flag on mitdb: a kind of beat and a third of the patients are kept out of the pool."""

from functools import partial

import numpy as np
from common import SEEDS, Database, load_database, place, side_by_side

from qrsapp.core.ecg.features.spaces import GENERAL_SPACE, built_in_spaces
from qrsapp.core.learn.familiarity import Familiarity

KINDS = {"paced": "/f", "ventricular": "VEr"}
SPACES = ("full", GENERAL_SPACE, "paper", "disease")


def one_seed(database: Database, symbols: str, space: str, seed: int) -> list[float]:
    """The share flagged of the missing kind, and of the new patients' beats that the model gets right."""
    cases, rows = database.cases, database.rows()[seed % 2 :: 2]
    lacking = np.isin(database.symbol, list(symbols))
    paced = np.isin(cases.record, cases.record[database.symbol == "/"])
    others = rows[~(lacking | paced & ("/" in symbols))[rows]]
    new = np.random.default_rng(seed).permutation(len(database.names))[cases.record[others]] % 3 == 0
    pool, test = others[~new], others[new]
    trial = place(cases, pool, test, space)
    chosen = trial.recruit("coverage", 200, seed)
    flag = Familiarity.fit(built_in_spaces()[GENERAL_SPACE], cases, pool[chosen], pool)
    right = test[trial.predictions(chosen) == trial.test_y]
    return [100 * flag.outside(cases, each).mean() for each in (rows[lacking[rows]], right)]


def main() -> None:
    database = load_database("mitdb")
    print(
        "Coverage 200: % flagged of the missing kind, and of new patients' beats called right (SD of seeds)"
    )
    for kind, symbols in KINDS.items():
        for space in SPACES:
            seeds = np.array(side_by_side(partial(one_seed, database, symbols, space), SEEDS))
            print(f"  {kind}, {space}: " + ", ".join(f"{x.mean():.1f} ({x.std():.1f})" for x in seeds.T))


if __name__ == "__main__":
    main()
