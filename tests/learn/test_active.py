import numpy as np
import pytest

from qrsapp.core.learn.active import ActiveLearner, Decision, Task, table_task
from qrsapp.core.learn.propagation import Tuning


def clusters(count, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, count, p=[0.8, 0.15, 0.05])
    return (4 * np.eye(3)[truth] + 0.6 * rng.standard_normal((count, 3))).astype(np.float32), truth


def table(points):
    return ActiveLearner(table_task(len(points), 3, lambda cases: points[cases]))


def grouped(points, groups, shared):
    tuning = Tuning(np.array([0.1, 0.4, 0.4, 0.1]), np.full(3, 0.1), 1, 0.01, 8, 0.1, 0.5, shared)
    leaves, sizes = np.arange(3), np.full(groups, len(points) // groups)

    def guess(cases):
        return np.tile(np.float32([[0.6], [0.2], [0.2]]), len(cases))

    return ActiveLearner(
        Task(sizes, leaves, [Decision(leaves, tuning)], guess, lambda cases: [points[cases]])
    )


def work(learner, truth, count):
    asked = []
    for _ in range(count):
        asked.append(learner.ask())
        learner.answer(np.array(asked[-1:]), truth[asked[-1:]])
    return np.array(asked)


def accuracy(learner, truth):
    return np.mean(learner.suggest(np.arange(len(truth))).classes == truth)


def test_one_answer_leaves_a_table_in_doubt():
    points, truth = clusters(5_000)
    learner = table(points)
    work(learner, truth, 1)
    assert learner.panel_errors().sum() > 0.6 * len(points)


def test_a_few_answers_find_a_rare_cluster_and_the_expected_errors_fall():
    points, truth = clusters(5_000)
    learner = table(points)
    before = learner.panel_errors().sum()
    work(learner, truth, 15)
    assert before == pytest.approx(5_000 * 2 / 3, rel=0.02)
    assert accuracy(learner, truth) > 0.99
    assert learner.panel_errors().sum() < before / 10


def test_the_panel_expects_as_many_errors_as_all_cases_do():
    points, truth = clusters(5_000)
    learner = table(points)
    work(learner, truth, 5)
    assert len(learner.panel) < 2_000
    assert learner.panel_errors().sum() == pytest.approx(
        learner.suggest(np.arange(5_000)).doubt.sum(), rel=0.15
    )


def test_what_one_group_teaches_carries_to_the_others():
    points, truth = clusters(3_000)
    together, apart = grouped(points, 300, shared=1), grouped(points, 300, shared=0)
    for learner in (together, apart):
        work(learner, truth, 30)
    assert accuracy(together, truth) > 0.98 > 0.9 > accuracy(apart, truth)


def test_the_order_of_answers_and_those_withdrawn_leave_no_trace():
    points, truth = clusters(600)
    first, second = grouped(points, 6, shared=0.3), grouped(points, 6, shared=0.3)
    asked = work(first, truth, 12)
    other = np.setdiff1d(np.arange(600), asked)[:1]
    second.answer(other, np.array([2]))
    second.answer(asked[::-1], truth[asked[::-1]])
    second.answer(other, np.array([-1]))
    assert first.ask() == second.ask()
    np.testing.assert_allclose(*(each.suggest(np.arange(600)).chances for each in (first, second)), atol=1e-4)


def test_an_answer_stands_even_against_all_its_neighbours():
    points, truth = clusters(400)
    learner, given = table(points), np.where(np.arange(200) == 0, (truth[0] + 1) % 3, truth[:200])
    learner.answer(np.arange(200), given)
    found = learner.suggest(np.arange(200))
    assert (found.classes == given).all() and not found.doubt.any()


def test_thousands_of_answers_at_once_teach_the_rest():
    points, truth = clusters(8_000)
    learner = table(points)
    learner.answer(np.arange(5_000), truth[:5_000])
    assert accuracy(learner, truth) > 0.998
    assert learner.ask() >= 5_000


@pytest.mark.parametrize("count", [1, 3, 300])
def test_every_case_that_is_not_skipped_is_asked_once(count):
    points, truth = clusters(count + 1)
    learner = table(points)
    learner.skipped[0] = True
    assert sorted(work(learner, truth, count)) == list(range(1, count + 1))
    assert learner.ask() is None


def test_identical_cases_are_no_trouble():
    learner = table(np.ones((50, 3), np.float32))
    work(learner, np.ones(50, int), 5)
    assert accuracy(learner, np.ones(50, int)) == 1
