import numpy as np
import pytest

from qrsapp.core.kernel import GaussianProcess, gamma_for, squared_distances, total_variance

GAMMA, NOISE = 0.1, 0.05
RNG = np.random.default_rng(0)
POINTS, TARGETS, QUERIES = RNG.normal(size=(900, 5)), RNG.random((900, 3)), RNG.normal(size=(60, 5))


def likeness(a, b):
    return np.exp(-GAMMA * np.square(a[:, None] - b).sum(axis=2))


@pytest.mark.parametrize("stops", [[900], [1, 2, 3, 383, 384, 385, 800, 900], [0, 500, 500, 900]])
def test_any_order_of_growth_gives_the_textbook_posterior(stops):
    model = GaussianProcess(5, 3, GAMMA, NOISE)
    for start, stop in zip([0, *stops], stops, strict=False):
        model.add(POINTS[start:stop], TARGETS[start:stop])
    precision = np.linalg.inv(likeness(POINTS, POINTS) + NOISE * np.eye(900))
    across = likeness(QUERIES, POINTS)
    covariance = likeness(QUERIES, QUERIES) - across @ precision @ across.T
    np.testing.assert_allclose(model.mean(QUERIES), across @ precision @ TARGETS, atol=1e-3)
    np.testing.assert_allclose(model.covariance(QUERIES, QUERIES[:9]), covariance[:, :9], atol=1e-4)
    np.testing.assert_allclose(model.variance(QUERIES), covariance.diagonal(), atol=1e-4)
    np.testing.assert_allclose(model.precision(), precision, atol=0.02)


def test_the_prior_holds_far_away_and_gives_way_to_an_answer():
    model = GaussianProcess(1, 2, 1.0, noise=0.01)
    points, prior = np.array([[0.0], [50.0]]), np.array([[0.6, 0.0], [0.5, 0.1]])
    np.testing.assert_allclose(model.mean(points, prior), prior)
    model.add(points[:1], np.array([[0.0, 1.0]]), prior[:1])
    np.testing.assert_allclose(model.mean(points, prior), [[0, 1], [0.5, 0.1]], atol=0.02)


def test_distances_survive_a_large_offset_and_a_wild_case():
    others = np.vstack([np.full(5, 1e7), POINTS[:40]])
    exact = np.square(QUERIES[:, None] - others).sum(axis=2)
    np.testing.assert_allclose(squared_distances(QUERIES + 1e9, others + 1e9), exact, rtol=1e-4)


def test_the_width_follows_the_scale_of_the_pool():
    assert total_variance(POINTS) == pytest.approx(POINTS.var(axis=0).sum())
    assert gamma_for(POINTS * 1e3 + 1e9) == pytest.approx(gamma_for(POINTS) / 1e6)
    assert 0 < gamma_for(np.full((7, 2), 0.1)) < 10
