"""The methods that are meant to beat chance."""

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from qrsapp.core.errors import InputError
from qrsapp.core.kernel import GaussianProcess
from qrsapp.core.learn.classifiers import train_classifier
from qrsapp.core.learn.scores import Scores
from qrsapp.core.progress import SILENT
from qrsapp.core.recruit import recruit
from qrsapp.core.recruit.geometry import draw
from qrsapp.core.recruit.swaps import KernelOptions, NeighbourOptions, Validation, best_options, votes


def f1(X, y, test, count, method):
    scores = []
    for seed in range(5 if method == "random" else 1):
        rows = recruit(X, count, method=method, labels=y, seed=seed)
        predicted = train_classifier("kernel", X[rows], y[rows], pool=X).predict(test[0])
        scores.append(Scores.compare(tuple("abcd"), test[1], predicted).macro_f1)
    return np.mean(scores)


@pytest.mark.parametrize(("method", "times"), [("coverage", 4), ("boundary", 10)])
def test_a_small_set_teaches_as_much_as_a_far_larger_random_one(method, times, blobs):
    (X, y), test = blobs(4000), blobs(4000, seed=1)
    assert f1(X, y, test, 40, method) > f1(X, y, test, 40 * times, "random")


def test_one_wrong_label_in_twenty_leaves_boundary_well_ahead_of_chance(blobs):
    (X, y), test = blobs(4000), blobs(4000, seed=1)
    y[::20] = (y[::20] + 1 + np.arange(200) % 3) % 4
    assert f1(X, y, test, 40, "boundary") > f1(X, y, test, 40, "random") + 15


@pytest.mark.parametrize("classes", [2, 12, 150])
def test_boundary_gives_every_class_a_place_even_one_of_a_single_case(classes, blobs):
    X, _ = blobs(600)
    y = np.arange(600) % (classes - 1)
    y[77] = classes - 1
    assert len(set(y[recruit(X, classes + 3, labels=y)])) == classes


def test_balanced_is_even_until_a_class_runs_out_and_counts_pinned_rows():
    y = np.repeat([0, 1, 2], [100, 50, 4])
    rows = recruit(np.arange(154), 24, method="balanced", labels=y, pinned=range(6))
    assert np.bincount(y[rows]).tolist() == [10, 10, 4]


def test_learning_and_forgetting_choose_as_refitting_would():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(330, 3))
    y = np.digitize(X[:, 0] + 0.4 * rng.normal(size=330), [-0.5, 0.5])
    checked = 30 + np.argsort(y[30:])
    validation = Validation(X[checked], y[checked], rng.random(300, np.float32), 6.0)

    def fit(rows):
        model = GaussianProcess(3, 3, 0.3)
        model.add(X[rows], np.eye(3)[y[rows]])
        return model

    def loss(rows):
        means, own = fit(rows).mean(validation.points), np.eye(3, dtype=bool)[validation.labels]
        margin = means[own] - np.where(own, -9, means).max(axis=1)
        return validation.weights @ (1 / (1 + (1 + np.clip(6 * margin / 16, -0.5, 1)) ** 16))

    rows = list(range(10))
    adding = KernelOptions.adding(fit(rows), fit(rows).kernel, X[10:22], np.eye(3)[y[10:22]], validation)
    for option in best_options([(1, adding)], 12, 4, SILENT):
        assert 10 + option == min(set(range(10, 22)) - set(rows), key=lambda row: loss([*rows, row]))
        rows.append(10 + option)
    dropping = KernelOptions.dropping(fit(rows), fit(rows).kernel, np.arange(2, 14), validation)
    for row in np.array(rows)[2:][best_options([(1, dropping)], 12, 4, SILENT)]:
        assert row == min(rows[2:], key=lambda gone: loss([row for row in rows if row != gone]))
        rows.remove(row)
    assert len(rows) == 10


def test_a_draw_stands_for_the_whole_pool():
    rng = np.random.default_rng(0)
    priority = np.concatenate([np.zeros(500), 0.5 + rng.random(5000), np.full(20, 1e3)])
    drawn, stands_for = draw(priority, 500, rng)
    assert len(drawn) == pytest.approx(500, abs=5)
    assert drawn.min() >= 500
    assert stands_for[-20:].tolist() == [1] * 20
    assert stands_for.sum() == pytest.approx(5020, rel=0.05)


def test_the_neighbours_loss_after_a_change_is_that_of_the_changed_set():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 2)), np.arange(120) % 2
    validation = Validation(X[20:], y[20:], rng.random(100, np.float32), 6.0)
    cast = votes(X[:20], validation.points, 1.0)
    options = NeighbourOptions(cast[:10], y[:10], cast[10:], y[10:20], validation)
    options.take(0)
    wrong = y[:12, None] != y[20:]
    right, wrong = (cast[:12] * ~wrong).sum(axis=0), (cast[:12] * wrong).sum(axis=0)
    expected = validation.weights @ (wrong**2 / (right**2 + wrong**2))
    assert options.losses(np.array([1])) == pytest.approx([expected], rel=1e-4)


@pytest.mark.parametrize("estimator", [SVC(), KNeighborsClassifier(3)])
def test_a_boundary_set_teaches_other_classifiers_too(estimator, blobs):
    (X, y), test = blobs(4000), blobs(4000, seed=1)

    def score(rows):
        return Scores.compare(
            tuple("abcd"), test[1], estimator.fit(X[rows], y[rows]).predict(test[0])
        ).macro_f1

    chance = np.mean([score(recruit(X, 240, method="random", seed=seed)) for seed in range(5)])
    assert score(recruit(X, 60, labels=y)) > chance


def test_recruiting_for_an_estimator_lowers_its_errors_and_keeps_the_pinned_rows(blobs):
    X, y = blobs(2000)
    plain, tailored = (recruit(X, 30, labels=y, pinned=[5, 9], estimator=e) for e in (None, GaussianNB()))
    assert tailored[:2].tolist() == [5, 9]
    assert len(set(tailored)) == 30
    before, after = (GaussianNB().fit(X[rows], y[rows]).score(X, y) for rows in (plain, tailored))
    assert after > before
    with pytest.raises(InputError, match="needs labels"):
        recruit(X, 30, estimator=GaussianNB())
