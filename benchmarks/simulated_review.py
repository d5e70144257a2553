"""A cohort with known classes, and a simulated reviewer who answers with the database's labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from common import data_folder
from unseen import SVDB_B, measure_unseen

from qrsapp.core.annotations.scheme import CLINICAL, Scheme
from qrsapp.core.arrays import Arrays, Ints, Texts
from qrsapp.core.ecg.mitdb import DS1, DS2
from qrsapp.core.ecg.review.answer_spaces import Beats
from qrsapp.core.ecg.review.task import beat_task
from qrsapp.core.ecg.review.tree import class_tree
from qrsapp.core.learn.active import ActiveLearner
from qrsapp.core.records import open_recording

N, S, V, F, P, Q = range(6)
_SVDB = sorted(path.stem for path in (data_folder() / "svdb").glob("*.hea"))
COHORTS = {
    "DS1": ("mitdb", sorted(DS1)),
    "DS2": ("mitdb", sorted(DS2)),
    "paced": ("mitdb", ["102", "104", "107", "217"]),
    "svdb-a": ("svdb", [name for name in _SVDB if name not in SVDB_B]),
    "svdb-b": ("svdb", SVDB_B),
}


def measured_records(database: str, names: Sequence[str]) -> list[dict]:
    """Each record's measurable beats, with a first guess by weights that have not seen the patient."""
    records = []
    for name in names:
        recording = open_recording(data_folder() / database / f"{name}.hea")
        found = measure_unseen(database, recording, recording.annotations.sample)
        sound = found.flaw == 0
        arrays = {"waves": found.waves, "guess": found.guess, "symbol": recording.annotations.symbol}
        columns = {key: column[sound] for key, column in found.columns.items()}
        records.append({key: each[sound] for key, each in arrays.items()} | {"columns": columns})
    return records


@dataclass(frozen=True)
class Cohort:
    """The measurable beats of some records."""

    beats: Beats
    symbol: Texts

    @classmethod
    def of(cls, records: Sequence[dict]) -> "Cohort":
        """Each record has its beats' `columns`, `waves`, `guess` and `symbol`."""
        columns = {
            key: np.concatenate([each["columns"][key] for each in records]) for key in records[0]["columns"]
        }
        waves, guess, symbol = (
            np.concatenate([each[key] for each in records]) for key in ("waves", "guess", "symbol")
        )
        sizes = np.array([len(each["symbol"]) for each in records])
        return cls(Beats(columns, waves, guess, np.arange(len(symbol)), sizes), symbol)

    def truth(self, scheme: Scheme = CLINICAL) -> Ints:
        return class_tree(scheme).answers.codes(self.symbol)

    def review(
        self, stages: Sequence[float], seed: int, weights: Arrays | None = None, scheme: Scheme = CLINICAL
    ) -> Iterator[ActiveLearner]:
        """The learner after each of some mean numbers of answers a record."""
        learner = ActiveLearner(beat_task(self.beats, class_tree(scheme), weights=weights), seed)
        truth, answered = self.truth(scheme), 0
        for stage in stages:
            while answered < stage * len(self.beats.sizes):
                case = np.array([learner.ask()])
                learner.answer(case, truth[case])
                answered += 1
            yield learner


def f1(truth: Ints, found: Ints, code: int) -> float:
    """In percent. As in bxb, a true F or Q called V, and a true Q called S, are not counted."""
    called = (found == code) & ~np.isin(truth, {S: [P, Q], V: [F, P, Q]}.get(code, []))
    return 200 * np.sum(called & (truth == code)) / max(called.sum() + np.sum(truth == code), 1)
