import numpy as np
import pytest

from qrsapp.core.learn.audit import answers_to_halve, design_audit, error_rate, estimate


def cohort(count=20_000, overconfidence=1):
    """Suggestions that are wrong `overconfidence` times as often as their doubt says."""
    rng = np.random.default_rng(0)
    suggested = rng.choice(3, count, p=[0.86, 0.08, 0.06])
    doubt = np.minimum(rng.beta(0.1, 12, count) * np.where(suggested > 0, 8, 1), 0.5)
    rival = np.where(suggested > 0, 0, rng.integers(1, 3, count))
    truth = np.where(rng.random(count) < overconfidence * doubt, rival, suggested)
    chances = np.eye(3)[suggested] * (1 - doubt[:, None]) + np.eye(3)[rival] * doubt[:, None]
    return suggested, doubt, chances, truth


def audited(count, seed, answered=None, **settings):
    suggested, doubt, chances, truth = cohort(**settings)
    design = design_audit(suggested, doubt, chances, np.full(len(truth), -1), count, seed)
    answers = np.where(np.arange(len(design.sample)) < (answered or count), truth[design.sample], -1)
    f1 = 200 * np.sum((truth == 1) & (suggested == 1)) / (np.sum(truth == 1) + np.sum(suggested == 1))
    return design, answers, f1


@pytest.mark.parametrize("overconfidence", [1, 4])
def test_the_intervals_hold_the_truth(overconfidence):
    held = 0
    for seed in range(20):
        design, answers, f1 = audited(200, seed, overconfidence=overconfidence)
        found = estimate(design, answers)[1].f1
        held += found.low <= f1 <= found.high
        assert found.high - found.low < 24
    assert held >= 17


def test_answering_everything_leaves_no_uncertainty():
    suggested, doubt, chances, truth = cohort(300)
    known = np.where(np.arange(300) < 50, truth, -1)
    design = design_audit(suggested, doubt, chances, known, 1_000, 0)
    assert sorted(design.sample) == list(range(50, 300))
    found = estimate(design, truth[design.sample])[1]
    right, true = np.sum((truth == 1) & (suggested == 1)), np.sum(truth == 1)
    assert found.count == (true,) * 3
    assert found.se == pytest.approx((100 * right / true,) * 3)
    assert found.pp == pytest.approx((100 * right / np.sum(suggested == 1),) * 3)
    assert error_rate(design, truth[design.sample]) == pytest.approx((100 * np.mean(truth != suggested),) * 3)
    assert answers_to_halve(design, truth[design.sample]) == [None] * 3


def test_a_class_that_was_never_suggested_is_found_and_counted():
    truth = (np.arange(10_000) % 5 == 0).astype(int)
    chances = np.tile([0.999, 0.001], (10_000, 1))
    design = design_audit(np.zeros(10_000, int), chances[:, 1], chances, np.full(10_000, -1), 200, 0)
    found = estimate(design, truth[design.sample])[1]
    assert found.count.low < 2_000 < found.count.high < 3_000
    assert found.se.value == 0 and np.isnan(found.pp.value)


def test_the_promised_further_answers_about_halve_the_interval():
    design, answers, _ = audited(2_000, 0, answered=200)
    more = answers_to_halve(design, answers)[1]
    before, after = (
        estimate(design, answers)[1].f1,
        estimate(*audited(2_000, 0, answered=200 + more)[:2])[1].f1,
    )
    assert (after.high - after.low) / (before.high - before.low) == pytest.approx(0.5, abs=0.15)


def test_every_case_of_a_stratum_is_as_likely_to_be_drawn():
    chances, drawn = np.tile([0.9, 0.1], (30, 1)), np.zeros(30)
    for seed in range(600):
        drawn[design_audit(np.zeros(30, int), chances[:, 1], chances, np.full(30, -1), 10, seed).sample] += 1
    assert drawn == pytest.approx(200, abs=40)
