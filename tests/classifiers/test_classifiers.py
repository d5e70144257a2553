import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from qrsapp.core.errors import InputError
from qrsapp.core.learn.classifiers import (
    CLASSIFIERS,
    Classifier,
    competence,
    kernel,
    linear,
    train_classifier,
)
from qrsapp.core.progress import CancelledError, Progress

RNG = np.random.default_rng(0)
CODES = np.array([0, 2, 5])
NAMES = ["z", "unused", "a", "unused", "unused", "m"]
POSITIONS = RNG.integers(3, size=1500)
Y = CODES[POSITIONS]
X = np.column_stack([4 * np.eye(3)[POSITIONS] + RNG.normal(size=(1500, 3)), np.ones(1500)]).astype(np.float32)
ANYWHERE = np.vstack([X, RNG.normal(size=(500, 4)) * 5, RNG.normal(size=(200, 4)) * 300]).astype(np.float32)


@pytest.fixture(params=CLASSIFIERS)
def kind(request):
    return request.param


def train(kind, y=Y, size=300, **options):
    return train_classifier(kind, X[:size], y[:size], pool=X, **options)


def stored_by_1_1():
    arrays = dict(train("kernel").arrays)
    del arrays["shares"], arrays["labels"]
    arrays["gamma"] = np.array(arrays.pop("scales")[0, 0] ** 2)
    return Classifier("kernel", arrays)


def test_a_kernel_model_stored_with_a_gamma_gives_the_same_probabilities():
    np.testing.assert_allclose(stored_by_1_1().probabilities(X), train("kernel").probabilities(X), atol=1e-5)


def test_general_weights_carry_the_classes_over_to_a_patient_unlike_any_known():
    def patient(offset):
        return X + np.float32([0, 0, 0, offset])

    pool = np.vstack([patient(0), patient(8)])
    models = [
        train_classifier("kernel", pool[::10], np.tile(Y, 2)[::10], pool=pool, general=general)
        for general in (None, [1, 1, 1, 0])
    ]
    plain, general = (np.mean(model.predict(patient(60)) == Y) for model in models)
    assert plain < 0.6 < 0.95 < general


@pytest.mark.parametrize("estimator", [SVC(), ExtraTreesClassifier(10)])
def test_any_estimator_trains_repeatably_and_says_when_only_its_arrays_are_left(estimator):
    model = train(estimator)
    assert np.mean(model.predict(X) == Y) > 0.95
    np.testing.assert_array_equal(model.probabilities(ANYWHERE), train(estimator).probabilities(ANYWHERE))
    assert not hasattr(estimator, "classes_")
    with pytest.raises(InputError, match="train it again from Python"):
        Classifier(model.kind, model.arrays).predict(X)


def test_a_forest_whose_trees_loop_is_refused():
    arrays = train("forest").arrays
    with pytest.raises(ValueError, match="damaged"):
        Classifier("forest", arrays | {"children": 0 * arrays["children"]}).predict(X)


def test_learns_and_is_rebuilt_from_plain_arrays(kind, tmp_path):
    model = train(kind)
    assert model.classes.tolist() == CODES.tolist()
    assert np.mean(model.predict(X) == Y) > 0.95
    probabilities = model.probabilities(ANYWHERE)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(CODES[probabilities[:1500].argmax(axis=1)], model.predict(X))
    np.savez(tmp_path / "model.npz", allow_pickle=False, **model.arrays)
    with np.load(tmp_path / "model.npz") as stored:
        np.testing.assert_array_equal(Classifier(kind, dict(stored)).probabilities(ANYWHERE), probabilities)
    np.testing.assert_array_equal(train(kind).probabilities(ANYWHERE), probabilities)
    assert model.predict(X[:0]).shape == model.outside(X[:0]).shape == (0,)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_unit_and_offset_do_not_matter(kind, scale):
    moved = (X.astype(float) + 1e5) * scale
    model = train_classifier(kind, moved[:300], Y[:300], pool=moved)
    assert np.mean(model.predict(moved) == Y) > 0.95
    assert model.outside(moved).mean() < 0.05


def test_one_case_of_one_class(kind):
    model = train_classifier(kind, X[:1], Y[:1], pool=X[:1])
    assert set(model.predict(ANYWHERE)) == {Y[0]}
    assert (model.probabilities(X) == 1).all()


def test_exports_predict_the_same_without_this_package(tmp_path):
    models = [train(kind, y) for kind in CLASSIFIERS for y in (Y, np.minimum(Y, 2), np.full_like(Y, 5))]
    models += [train("kernel", general=[1, 0.5, 0, 0]), train(LogisticRegression()), stored_by_1_1()]
    (tmp_path / "in").write_bytes(pickle.dumps(([model.to_sklearn(NAMES) for model in models], ANYWHERE)))
    script = (
        "import pickle, sys, pathlib; sys.modules['qrsapp'] = None;"
        "models, X = pickle.loads(pathlib.Path('in').read_bytes());"
        "pathlib.Path('out').write_bytes(pickle.dumps([(m.predict(X), m.predict_proba(X)) for m in models]))"
    )
    subprocess.run([sys.executable, "-W", "error", "-c", script], cwd=tmp_path, check=True)
    for model, (names, chances) in zip(models, pickle.loads((tmp_path / "out").read_bytes()), strict=True):
        np.testing.assert_array_equal(names, np.array(NAMES)[model.predict(ANYWHERE)])
        by_name = np.argsort(np.array(NAMES)[model.classes])
        np.testing.assert_allclose(chances, model.probabilities(ANYWHERE)[:, by_name], atol=1e-3)


def test_the_network_is_60_16_4_on_three_dimensions():
    arrays = train_classifier("network", X[:40, :3], np.arange(40) % 4, pool=X[:, :3]).arrays
    assert (arrays["hidden_weights"].shape, arrays["output_weights"].shape) == ((60, 16), (16, 4))
    np.testing.assert_allclose(arrays["edges"][:, [0, -1]].T, [X[:, :3].min(axis=0), X[:, :3].max(axis=0)])


@pytest.mark.parametrize("name", ["kernel", "network", "forest", "svc"])
def test_learns_what_no_flat_boundary_can(name):
    square = np.random.default_rng(1).uniform(-1, 1, (2000, 2))
    y = (square.prod(axis=1) > 0).astype(int)
    model = train_classifier(name, square[:1000], y[:1000], pool=square)
    assert np.mean(model.predict(square[1000:]) == y[1000:]) > 0.93


def test_linear_is_logistic_regression():
    peer = LogisticRegression(C=1 / (linear.PENALTY * X.var(axis=0).sum()), tol=1e-8, max_iter=2000)
    expected = peer.fit(X[:300].astype(float), Y[:300]).predict_proba(X)
    np.testing.assert_allclose(train("linear").probabilities(X), expected, atol=0.02)


def test_a_set_too_large_to_learn_whole_keeps_its_rare_cases(monkeypatch):
    monkeypatch.setattr(kernel, "MOST_CASES", 100)
    monkeypatch.setattr(competence, "_LANDMARKS", 50)
    points, y = X.copy(), Y.copy()
    points[:4, :3], y[:4] = RNG.normal(-8, 0.1, (4, 3)), 7
    model = train_classifier("kernel", points, y, pool=points)
    assert len(model.arrays["support"]) == 100
    assert np.mean(model.predict(points) == y) > 0.95
    assert model.predict(points[:4]).tolist() == [7] * 4
    assert not model.outside(points[:4]).any()


@pytest.mark.parametrize("in_pool", [False, True])
def test_flags_a_kind_of_case_that_the_set_lacks(kind, in_pool):
    known = np.flatnonzero(Y != 5)
    model = train_classifier(kind, X[known[:150]], Y[known[:150]], pool=X if in_pool else X[known])
    assert model.outside(X[Y == 5]).mean() > (0.4 if in_pool else 0.85)
    assert model.outside(X[known]).mean() < 0.05


def test_nearest_learning_cases():
    model = train("linear")
    expected = np.argsort(np.linalg.norm(X[:300] - X[999], axis=1))
    assert model.nearest(X[999], 5).tolist() == expected[:5].tolist()
    assert len(model.nearest(X[999], 1000)) == 300


def test_training_can_be_cancelled(kind):
    progress = Progress(lambda *_: progress.cancel.set())
    with pytest.raises(CancelledError):
        train(kind, progress=progress)


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: train("oak"), "Choose from: kernel, network, linear"),
        (lambda: train(LogisticRegression), "not a scikit-learn classifier"),
        (lambda: train("kernel", size=0), "no labelled cases"),
        (lambda: train("kernel", y=Y - 1), "needs a class label"),
        (lambda: train("kernel").predict(X[:, :2]), "takes 4 dimensions, not 2"),
        (lambda: train("kernel").predict(X * np.nan), "missing"),
    ],
)
def test_bad_input_names_its_cause(work, message):
    with pytest.raises(InputError, match=message):
        work()
