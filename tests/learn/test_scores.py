import numpy as np
import pytest
import wfdb.processing

from qrsapp.core.annotations.scheme import AAMI
from qrsapp.core.learn.curves import curve_records, learning_curves, verdicts
from qrsapp.core.learn.scores import Scores, percent_text
from qrsapp.core.learn.study import Plan, Run
from qrsapp.core.records import open_recording
from qrsapp.core.records.formats.wfdb_writing import write_annotations

CLASSES = ("N", "S", "V", "Q")


def test_a_class_with_no_test_cases_is_absent_even_if_it_is_predicted():
    scores = Scores.compare(CLASSES, np.array([0, 0, 0, 2]), np.array([0, 0, 1, 0]))
    assert [percent_text(scores, "f1", code) for code in range(4)] == ["66.7", "absent", "0.0", "absent"]
    assert [percent_text(scores, "predictivity", code) for code in range(3)] == ["66.7", "absent", "–"]
    assert scores.macro_f1 == pytest.approx(100 / 3)
    assert scores.describe()["classes"]["S"]["f1"] is None


PATIENT = np.repeat(np.arange(30), 200)
TRUTH = np.arange(6_000) % 2


def scored(error_rates, seed=0, patient=PATIENT):
    wrong = np.random.default_rng(seed).random(6_000) < np.broadcast_to(error_rates, 30)[PATIENT]
    return Scores.compare(("a", "b"), TRUTH, TRUTH ^ wrong, patient)


def test_the_interval_holds_the_populations_figure_where_patients_differ():
    rng = np.random.default_rng(0)
    intervals = [scored(rng.beta(2, 8, 30), seed).interval() for seed in range(100)]
    assert 88 <= sum(low < 80 < high for low, high in intervals) < 100


def test_four_patients_give_no_interval():
    assert scored(0.1, patient=PATIENT % 4).interval() is None


def test_a_comparison_is_paired_and_claims_only_what_is_clear():
    hard = np.linspace(0.05, 0.4, 30)  # patients differ far more than the methods do
    rates = {("random", 200): 0.04, ("random", 2_000): 0, ("coverage", 200): 0.04, ("boundary", 200): 0}
    runs = [
        Run("full", method, size, 0, size, {"new": scored(hard + more, seed)})
        for seed, ((method, size), more) in enumerate(rates.items())
    ]
    curves = learning_curves(runs, "new")
    assert curves["boundary"].low[0] < curves["random"].high[0]
    coverage, boundary = verdicts(runs, "new", "beats")
    assert "200 beats: no clear difference from 200 random ones" in coverage
    assert "200 beats: better than 200 random ones" in boundary
    assert boundary.endswith("; no clear difference from 2,000.")
    macro = [row for row in curve_records(runs) if row["class"] == "macro" and row["method"] == "boundary"]
    assert [row["f1_low"] for row in macro] == [curves["boundary"].low[0]]


def test_a_small_pool_is_not_judged_by_the_set_that_is_all_of_it():
    runs = [
        Run("full", method, size, 0, size, {"new": scored(0.1)})
        for method in ("random", "boundary")
        for size in (50, 100, 149)
    ]
    assert ", 50 cases:" in verdicts(runs, "new", "cases")[0]


def test_a_plan_never_asks_for_more_than_the_pool():
    assert Plan(("coverage",), (50,), 1).steps(700) == [
        ("coverage", 50, 0),
        *(("random", n, 0) for n in (50, 500, 700)),
    ]


def test_scores_agree_with_bxb(data, tmp_path):
    """Record 233 has neither of the symbols, e and j, that bxb puts in another class."""
    reference = wfdb.read_annotations(data / "mitdb" / "233.atr")
    beats = open_recording(data / "mitdb" / "233").annotations
    classes, truth = AAMI.names, AAMI.codes(beats.symbol)
    rng = np.random.default_rng(0)
    called = np.where(rng.random(len(truth)) < 0.2, rng.integers(3, size=len(truth)), truth)
    write_annotations(tmp_path / "233.tst", beats.sample, np.array(classes)[called], reference.fs)
    theirs = wfdb.processing.bxb(reference, wfdb.read_annotations(tmp_path / "233.tst"), start=0)
    ours = Scores.compare(classes, truth, called)
    assert ours.confusion.tolist() == [[theirs.count(a, b.lower()) for b in classes] for a in classes]
    assert ours.sensitivity[2] == pytest.approx(100 * theirs.count("V", "v") / theirs.count("V", "nsvfqox"))
