"""What every method promises."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from qrsapp.core.errors import InputError
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.recruit import METHODS, recruit, run_recruitment


def test_contract(method, blobs):
    X, y = blobs(400)
    X.flags.writeable = y.flags.writeable = False
    fractions = []
    options = {"method": method, "labels": y, "seed": 3, "pinned": [9, 2], "barred": range(100, 300)}
    result = run_recruitment(X, 20, progress=Progress(lambda done, _: fractions.append(done)), **options)
    assert result.rows.dtype == np.intp
    assert len(set(result.rows)) == len(result.rows) == 20
    assert result.rows[:2].tolist() == [9, 2]
    assert set(result.rows) <= {*range(100), *range(300, 400)}
    assert result.note == ""
    assert (result.spacing is not None) == (method == "equidistant")
    assert recruit(X, 20, **options).tolist() == result.rows.tolist()
    assert min(fractions) == 0
    assert max(fractions) == fractions[-1] == 1


@given(data=st.data(), name=st.sampled_from(list(METHODS)))
@pytest.mark.parametrize(
    "values", [st.integers(-1, 2).map(float), st.floats(-1e6, 1e6).map(lambda x: round(x, 2))]
)
def test_any_small_pool_gives_as_many_different_rows_as_it_can(values, data, name):
    size = data.draw(st.integers(1, 30))
    X = data.draw(arrays(float, (size, data.draw(st.integers(1, 4))), elements=values, fill=st.nothing()))
    y = data.draw(arrays(int, size, elements=st.integers(-1, 3), fill=st.nothing()))
    y[0] = 0
    count, barred = data.draw(st.integers(1, 35)), data.draw(st.sets(st.integers(1, 30))) & set(range(size))
    pinned = data.draw(st.sampled_from([[], [0]]))
    result = run_recruitment(X, count, method=name, labels=y, barred=barred, pinned=pinned)
    allowed = [
        row for row in range(size) if row not in barred and (y[row] >= 0 or not METHODS[name].reads_labels)
    ]
    assert set(pinned) <= set(result.rows) <= set(allowed)
    expected = min(count, len({tuple(X[row]) for row in allowed}))
    assert len({tuple(X[row]) for row in result.rows}) == len(result.rows) == expected
    assert bool(result.note) == (expected < count)


def test_equal_rows_are_recruited_once_even_under_different_labels(method, blobs):
    X = np.tile(np.vstack([blobs(24)[0], np.zeros(6)]), (40, 1))
    X[-1] = -0.0
    result = run_recruitment(X, 60, method=method, labels=np.arange(1000) % 3)
    assert len({tuple(X[row]) for row in result.rows}) == len(result.rows) == 25
    assert result.note.startswith("Stopped at 25 of 60. There are no more different")


def test_one_different_case_among_very_many_copies_is_found(method):
    X = np.zeros((40_000, 2))
    X[-7] = 1
    assert sorted(X[recruit(X, 3, method=method, labels=np.zeros(len(X))), 0]) == [0, 1]


def test_a_set_is_extended_by_pinning_it(method, blobs):
    X, y = blobs(200)
    first = recruit(X, 8, method=method, labels=y)
    more = recruit(X, 14, method=method, labels=y, pinned=first)
    assert more[:8].tolist() == first.tolist()
    assert len(set(more)) == 14
    assert recruit(X, 8, method=method, labels=y, pinned=first).tolist() == first.tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [2.0**-90, 2.0**90])
def test_the_unit_does_not_matter(method, blobs, scale, dtype):
    X, y = blobs(150)
    X = np.column_stack([X, np.full(150, 7.0)]).astype(np.float32)
    expected = recruit(X.astype(float), 8, method=method, labels=y)
    assert recruit((X * scale).astype(dtype), 8, method=method, labels=y).tolist() == expected.tolist()


def test_the_seed_matters_except_to_max_volume(method, blobs):
    X, y = blobs(600)
    first, second = (recruit(X, 12, method=method, labels=y, seed=seed).tolist() for seed in (0, 1))
    assert (first == second) == (method == "max-volume")


@pytest.mark.parametrize("name", [name for name in METHODS if not METHODS[name].reads_labels])
def test_labels_are_not_read(name, blobs):
    X, y = blobs(300)
    expected = recruit(X, 20, method=name).tolist()
    for labels in (y, y[::-1], np.where(y == 0, -1, y)):
        assert recruit(X, 20, method=name, labels=labels).tolist() == expected


@pytest.mark.parametrize("name", ["balanced", "boundary"])
def test_tables_lists_and_class_names_give_the_same_set(name, blobs):
    X, y = blobs(150)
    y[::3] = -1
    expected = recruit(X, 10, method=name, labels=y).tolist()
    names = np.array(["z", "y", "x", "w", ""])[y]
    with_none = [label or None for label in names.tolist()]
    for cases, labels in [
        (X.tolist(), with_none),
        (np.asfortranarray(X), names),
        (pd.DataFrame(X), pd.Series(with_none)),
        (pd.DataFrame(X).astype("Float64"), pd.Series(with_none, dtype="category")),
        (X, np.where(y < 0, np.nan, 10 * y)),
        (X, pd.Series(y).mask(y < 0).astype("Int64")),
    ]:
        assert recruit(cases, 10, method=name, labels=labels).tolist() == expected


def test_the_default_is_boundary_with_labels_else_coverage(blobs):
    X, y = blobs(150)
    assert recruit(X, 9, labels=y).tolist() == recruit(X, 9, labels=y, method="boundary").tolist()
    assert recruit(X, 9, labels=[""] * 150).tolist() == recruit(X, 9, method="coverage").tolist()


def test_cancel_stops_the_work(method, blobs):
    X, y = blobs(300)
    progress = Progress(lambda *_: progress.cancel.set())
    with pytest.raises(CancelledError):
        recruit(X, 50, method=method, labels=y, progress=progress)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": [[0, 1], [2, np.nan]]}, "row 1, column 1 .* missing"),
        ({"X": np.float32([[np.inf, 1], [2, 3]])}, "row 0, column 0 .* infinite"),
        ({"X": [[0, "a"], [2, 3]]}, "table of numbers"),
        ({"X": [[0, 1], [2]]}, "table of numbers"),
        ({"X": np.zeros((0, 3))}, "no cases"),
        ({"X": np.zeros((2, 2, 2))}, "one row a case"),
        ({"count": 0}, "whole number of 1 or more"),
        ({"count": 1.5}, "whole number of 1 or more"),
        ({"count": None}, "needs a number of cases"),
        ({"seed": -1}, "seed must be"),
        ({"method": "best"}, "Choose from: random"),
        ({"method": "boundary"}, "needs class labels"),
        ({"labels": [0, 1]}, "3 cases but 2 labels"),
        ({"distance": 1.0}, "not at a distance"),
        ({"method": "max-volume", "distance": np.nan}, "above 0"),
        ({"pinned": [3]}, "rows run from 0 to 2"),
        ({"barred": [True, False, False]}, "whole row numbers"),
        ({"pinned": [1], "barred": [1]}, "both pinned and barred"),
        ({"pinned": [0, 1, 2]}, "3 cases are pinned"),
        ({"barred": [0, 1, 2]}, "Every case is barred"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        recruit(**{"X": np.eye(3), "count": 2} | options)
