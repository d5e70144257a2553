"""Q4: F1 of S and V on new patients, from at most 1,000 beats of DS1.

The first row is the set-up that q4_choice.py chose, and the last is the default. Record 232 holds three
quarters of DS2's S beats, so DS2 is also scored without it.
"""

from functools import partial

import numpy as np
from common import DS1, DS2, SEEDS, Database, load_database, recalls, side_by_side
from q4_choice import SetUp, f1, predictions, title

from qrsapp.core.arrays import Floats

SET_UPS = (
    ("new-patients", "coverage", 1000, "linear"),
    ("new-patients", "coverage", 300, "linear"),
    ("new-patients", "random", 1000, "linear"),
    ("new-patients", "coverage", 1000, "kernel"),
    ("full", "coverage", 300, "linear"),
    ("full", "boundary", 200, "kernel"),
)


def scores(mitdb: Database, set_up: SetUp, seed: int) -> Floats:
    tests = [(mitdb, mitdb.rows([name for name in DS2 if name != left_out])) for left_out in ("", "232")]
    found = predictions(set_up, seed, (mitdb, mitdb.rows(DS1)), *tests)
    normal = recalls(mitdb.cases.label[tests[0][1]], found[0])[0]
    return np.array([*f1(tests[0], found[0]), *f1(tests[1], found[1]), normal])


def main() -> None:
    mitdb = load_database("mitdb")
    print(f"{'Mean (sd) of seeds':<38}{'F1 of S, V on DS2':<26}{'Without 232':<26}Recall of N")
    for set_up in SET_UPS:
        seeds = np.array(side_by_side(partial(scores, mitdb, set_up), SEEDS))
        cells = (f"{score.mean():.1f} ({score.std():.1f})".ljust(13) for score in seeds.T)
        print(title(set_up) + "".join(cells), flush=True)


if __name__ == "__main__":
    main()
