"""What the benchmarks share: a database as cases, the pool and test set, and the scores."""

import compileall
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

import qrsapp
from qrsapp.core.annotations.scheme import PAPER
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.features.measure import measure_beats
from qrsapp.core.ecg.features.parameters import BETA_BLOCKER, PARAMETERS
from qrsapp.core.ecg.features.spaces import built_in_spaces
from qrsapp.core.ecg.mitdb import DS1, DS2  # noqa: F401 (for the scripts)
from qrsapp.core.learn.classifiers import Classifier, train_classifier
from qrsapp.core.learn.scores import Scores
from qrsapp.core.records import open_recording
from qrsapp.core.recruit import recruit
from qrsapp.core.space.cases import Cases, thin
from qrsapp.core.space.disease import built_in_templates
from qrsapp.core.space.space import fit_space

# As installing does. Where Python may not write bytecode, every command and helper would compile it anew.
compileall.compile_dir(Path(qrsapp.__file__).parent, quiet=1)

T = TypeVar("T")
SEEDS = range(5)
TEST_BEATS = 20_000
# The half of svdb that the spaces' weights were not fitted to.
SVDB_B = (
    "801 804 807 810 820 823 826 829 842 845 848 851 854 857 860 863 866 869 872 875 878 881 884 887 890 893"
).split()


@dataclass(frozen=True)
class Database:
    cases: Cases
    names: tuple[str, ...]  # of the records, by their position in `cases.record`
    sample: Ints
    symbol: np.ndarray

    def rows(self, names: Sequence[str] | None = None) -> Ints:
        """The measurable beats of some records, or of all."""
        wanted = np.isin(self.names, self.names if names is None else names)
        return np.flatnonzero(self.cases.measurable & wanted[self.cases.record])


@dataclass(frozen=True)
class Trial:
    """A pool and a test set, placed in a space that was fitted on the pool."""

    X: Floats
    y: Ints
    test_X: Floats
    test_y: Ints
    general: Floats | None

    def recruit(self, method: str, count: int, seed: int) -> Ints:
        return recruit(self.X, count, method=method, labels=self.y, seed=seed, general=self.general)

    def train(self, rows: Ints, kind: str = "kernel") -> Classifier:
        pool = self.X[thin(np.arange(len(self.X)), 20_000)]
        return train_classifier(kind, self.X[rows], self.y[rows], pool=pool, general=self.general)

    def predictions(self, rows: Ints, kind: str = "kernel") -> Ints:
        return self.train(rows, kind).predict(self.test_X)

    def score(self, rows: Ints, kind: str = "kernel") -> float:
        return macro_f1(self.test_y, self.predictions(rows, kind))


def side_by_side(work: Callable[..., T], items: Iterable[object]) -> list[T]:
    """The work on each item, one a core."""
    with threadpool_limits(1):
        return Parallel(-1, prefer="threads")(map(delayed(work), items))


def data_folder() -> Path:
    if "QRSAPP_DATA" not in os.environ:
        sys.exit("Set QRSAPP_DATA to the folder that holds mitdb, svdb and the other databases.")
    return Path(os.environ["QRSAPP_DATA"])


def load_database(database: str, names: Sequence[str] | None = None) -> Database:
    """The annotated beats of some records of a database, or of all, in four classes."""
    folder = data_folder() / database
    names = names or sorted(path.stem for path in folder.glob("*.hea"))
    recordings = [open_recording(folder / f"{name}.hea") for name in names]
    beats = [recording.annotations for recording in recordings]
    measured = side_by_side(lambda record: measure_beats(record, record.annotations.sample), recordings)
    symbol = np.concatenate([annotations.symbol for annotations in beats])
    cases = Cases(
        parameters=(*PARAMETERS, BETA_BLOCKER),
        columns={
            key: np.concatenate([part.columns[key] for part in measured]) for key in measured[0].columns
        },
        measurable=np.concatenate([part.flaw == 0 for part in measured]),
        record=np.repeat(np.arange(len(names)), [len(annotations.sample) for annotations in beats]),
        label=PAPER.codes(symbol),
        classes=PAPER.names,
        waves=np.concatenate([part.waves for part in measured]),
        per_record={BETA_BLOCKER.key: np.array([recording.beta_blocker for recording in recordings], float)},
    )
    return Database(
        cases, tuple(names), np.concatenate([annotations.sample for annotations in beats]), symbol
    )


def place(cases: Cases, pool: Ints, test: Ints, space: str = "full") -> Trial:
    fitted = fit_space(built_in_spaces()[space], cases, pool, built_in_templates())
    return Trial(
        fitted.coordinates(cases, pool),
        cases.label[pool],
        fitted.coordinates(cases, test),
        cases.label[test],
        fitted.space.general,
    )


def random_trial(database: Database, seed: int, space: str = "full") -> Trial:
    """20,000 random beats as the test set, and the rest as the pool."""
    rows = np.random.default_rng(seed).permutation(database.rows())
    return place(database.cases, np.sort(rows[TEST_BEATS:]), np.sort(rows[:TEST_BEATS]), space)


def compare(truth: Ints, predicted: Ints) -> Scores:
    return Scores.compare(PAPER.names, truth, predicted)


def recalls(truth: Ints, predicted: Ints) -> Floats:
    """Percent correct in N, S, V and Q."""
    return compare(truth, predicted).sensitivity


def macro_f1(truth: Ints, predicted: Ints, fewest: int = 50) -> float:
    """Mean F1 in percent over the classes with at least `fewest` test beats.

    That is all four in mitdb. It leaves out Q in svdb, whose handful of beats would make the mean a lottery.
    """
    scores = compare(truth, predicted)
    return float(scores.f1[scores.tested >= fewest].mean())


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The shortest wall time in seconds of a few runs, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result
