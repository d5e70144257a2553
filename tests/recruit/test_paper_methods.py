import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from qrsapp.core.recruit import max_volume, recruit, run_recruitment
from qrsapp.core.recruit.reach import measure_reach
from qrsapp.core.recruit.spacing import pair_histogram

RNG = np.random.default_rng(0)
POOLS = {
    "normal": RNG.normal(size=(2500, 3)),
    "line": RNG.random((700, 1)),
    "ties": RNG.integers(0, 7, (1500, 3)).astype(float),
    "flat": np.column_stack([RNG.standard_cauchy((900, 2)), np.ones(900)]),
    "offset": RNG.normal(size=(900, 2)) + 1e9,
    "wild case": np.vstack([RNG.normal(size=(900, 3)), [1e9, 0, 0]]),
    "wide": RNG.normal(size=(1200, 45)).astype(np.float32),
    "bits": RNG.integers(0, 2, (1200, 12)).astype(np.float32),
}
SQUARE = RNG.random((500, 2))
ISLANDS = np.vstack([SQUARE, SQUARE[::-1, ::-1] + 30])


def brute_force(X, count, start=()):
    X = X.astype(float)
    rows = list(start) or [cdist(X, X.mean(axis=0, keepdims=True)).argmax()]
    gaps = cdist(X, X[rows], "sqeuclidean").min(axis=1)
    while len(rows) < count and gaps.any():
        rows.append(gaps.argmax())
        gaps = np.minimum(gaps, cdist(X, X[rows[-1:]], "sqeuclidean")[:, 0])
    return rows


def gaps_at_recruitment(recruits):
    distances = cdist(recruits, recruits)
    return np.array([distances[place, :place].min() for place in range(1, len(recruits))])


@pytest.mark.parametrize(
    "setting", [{}, {"_CONTENDERS": 16}, {"_BUCKETS_FROM": 0}], ids=["plain", "lazy", "buckets"]
)
@pytest.mark.parametrize("name", POOLS)
def test_max_volume_equals_brute_force(name, setting, monkeypatch):
    for constant, value in setting.items():
        monkeypatch.setattr(max_volume, constant, value)
    X = POOLS[name]
    assert recruit(X, 400, method="max-volume").tolist() == brute_force(X, 400)
    assert recruit(X, 30, method="max-volume", pinned=[5, 1]).tolist() == brute_force(X, 30, [5, 1])


def test_max_volume_stops_at_a_distance_or_the_count_whichever_is_first():
    rows = recruit(SQUARE, method="max-volume", distance=0.2)
    assert pdist(SQUARE[rows]).min() >= 0.2 > cdist(SQUARE, SQUARE[rows]).min(axis=1).max()
    assert recruit(SQUARE, 5, method="max-volume", distance=0.2).tolist() == rows[:5].tolist()
    note = run_recruitment(SQUARE, 400, method="max-volume", distance=0.2).note
    assert note == f"Stopped at {len(rows)} of 400. Every case is within 0.2 of a recruit."


@pytest.mark.parametrize("distance", [None, 0.15])
def test_equidistant_takes_the_best_match_until_none_is_in_range(distance):
    result = run_recruitment(SQUARE, method="equidistant", distance=distance)
    spacing, rows = result.spacing, result.rows
    assert spacing.middle == pytest.approx(distance or spacing.edges[spacing.fullest :][:2].mean())
    assert len(rows) > 2
    for place in range(1, len(rows) + 1):
        gaps = cdist(SQUARE, SQUARE[rows[:place]]).min(axis=1)
        in_range = (gaps >= spacing.low) & (gaps <= spacing.high)
        assert in_range.any() == (place < len(rows))
        if place < len(rows):
            assert rows[place] == np.abs(gaps - spacing.middle).argmin()


def test_equidistant_at_a_distance_says_that_it_stopped_at_a_gap():
    result = run_recruitment(ISLANDS, method="equidistant", distance=0.3)
    assert len(set(result.rows // 500)) == 1
    assert "across a gap" in result.note


@pytest.mark.parametrize("count", [10, 60, 200])
def test_equidistant_solves_for_a_count_and_steps_across_gaps(count):
    result = run_recruitment(ISLANDS, count, method="equidistant")
    assert len(result.rows) == count
    assert np.mean(result.rows < 500) == pytest.approx(0.5, abs=0.15)
    gaps = gaps_at_recruitment(ISLANDS[result.rows])
    assert gaps.min() >= result.spacing.low
    assert np.mean(gaps <= result.spacing.high) > 0.85


def test_the_histogram_counts_all_pairs_of_a_small_pool_and_tells_one_mode_from_two():
    spacing = pair_histogram(SQUARE)
    np.testing.assert_array_equal(spacing.counts[:-1], np.histogram(pdist(SQUARE), spacing.edges)[0][:-1])
    assert spacing.counts.sum() == 500 * 499 // 2
    assert spacing.unimodal
    assert pair_histogram(POOLS["wide"]).unimodal
    assert pair_histogram(POOLS["wild case"]).edges[-1] > 0
    assert not pair_histogram(ISLANDS).unimodal
    assert not pair_histogram([[1.0]]).counts.any()


def test_reach_of_a_known_shape():
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1.0]])
    X = np.vstack([corners, [0.5, 0.5], SQUARE])
    square, triangle = measure_reach(X, range(4)), measure_reach(X, range(3))
    assert (square.volume, square.largest_gap, square.evenness) == pytest.approx((1, 0.5**0.5, 1))
    assert (triangle.volume, triangle.largest_gap) == pytest.approx((0.5, 1))
    assert measure_reach(X, [0]).volume == 0
    assert measure_reach(np.arange(11.0), [0, 5]).volume == pytest.approx(0.5)
    assert measure_reach(np.ones((5, 3)), [0]).largest_gap == 0


def test_max_volume_reaches_farther_and_more_evenly_than_chance(blobs):
    X, _ = blobs(2000)
    spread, chance = (measure_reach(X, recruit(X, 60, method=name)) for name in ("max-volume", "random"))
    assert spread.volume > chance.volume
    assert spread.largest_gap < chance.largest_gap
    assert spread.evenness > chance.evenness
