import numpy as np
import pytest
import wfdb.processing

from qrsapp.core.annotations.symbols import FIVE_CLASSES, class_codes
from qrsapp.core.learn.scores import Scores, percent_text
from qrsapp.core.learn.study import Plan, Run, verdicts
from qrsapp.core.records import open_recording
from qrsapp.core.records.formats.wfdb_writing import write_annotations

CLASSES = ("N", "S", "V", "Q")


def test_a_class_with_no_test_cases_is_absent_even_if_it_is_predicted():
    scores = Scores.compare(CLASSES, np.array([0, 0, 0, 2]), np.array([0, 0, 1, 0]))
    assert [percent_text(scores, "f1", code) for code in range(4)] == ["66.7", "absent", "0.0", "absent"]
    assert [percent_text(scores, "predictivity", code) for code in range(3)] == ["66.7", "absent", "–"]
    assert scores.macro_f1 == pytest.approx(100 / 3)
    assert scores.describe()["classes"]["S"]["f1"] is None


def test_the_verdict_interpolates_on_the_random_curve():
    def run(method, size, correct):
        confusion = np.array([[correct, 100 - correct], [100 - correct, correct]])
        return Run("full", method, size, 0, size, {"known": Scores(("a", "b"), confusion)})

    runs = [
        run("random", 100, 80),
        run("random", 10_000, 90),
        run("coverage", 200, 85),
        run("boundary", 200, 95),
    ]
    coverage, boundary = verdicts(runs, "known", "beats")
    assert "reads no labels): these 200 beats match about 1,000 random ones" in coverage
    assert "do better than 10,000 random ones" in boundary


def test_a_plan_never_asks_for_more_than_the_pool():
    assert Plan(("coverage",), (50,), 1).steps(700) == [
        ("coverage", 50, 0),
        *(("random", n, 0) for n in (50, 500, 700)),
    ]


def test_scores_agree_with_bxb(data, tmp_path):
    """Record 233 has neither of the symbols, e and j, that bxb puts in another class."""
    reference = wfdb.read_annotations(data / "mitdb" / "233.atr")
    beats = open_recording(data / "mitdb" / "233").annotations
    classes, truth = tuple(FIVE_CLASSES), class_codes(beats.symbol, FIVE_CLASSES)
    rng = np.random.default_rng(0)
    called = np.where(rng.random(len(truth)) < 0.2, rng.integers(3, size=len(truth)), truth)
    write_annotations(tmp_path / "233.tst", beats.sample, np.array(classes)[called], reference.fs)
    theirs = wfdb.processing.bxb(reference, wfdb.read_annotations(tmp_path / "233.tst"), start=0)
    ours = Scores.compare(classes, truth, called)
    assert ours.confusion.tolist() == [[theirs.count(a, b.lower()) for b in classes] for a in classes]
    assert ours.sensitivity[2] == pytest.approx(100 * theirs.count("V", "v") / theirs.count("V", "nsvfqox"))
