from dataclasses import replace

import numpy as np
import pytest

from qrsapp import InputError
from qrsapp.core.space.cases import Cases, Parameter
from qrsapp.core.space.disease import Symptom, Template
from qrsapp.core.space.overlap import class_overlaps, complements
from qrsapp.core.space.space import Dimension, Space, fit_space
from qrsapp.core.space.view import lay_out


def make_cases(label=None, **columns):
    size = len(next(iter(columns.values())))
    return Cases(
        tuple(Parameter(key, key) for key in columns),
        {key: np.asarray(column, np.float32) for key, column in columns.items()},
        np.ones(size, bool),
        np.zeros(size, int),
        np.zeros(size, int) if label is None else label,
        ("a", "b", "c"),
    )


def test_distance_is_euclidean_on_weighted_linearised_values():
    cases, rows = make_cases(p=[0, 10], q=[5, 7]), np.arange(2)
    X = fit_space(Space("s", (Dimension("p", 3), Dimension("q", 4))), cases, rows).coordinates(cases, rows)
    assert np.linalg.norm(X[0] - X[1]) == pytest.approx(5)


def test_a_space_names_the_dimension_that_the_cases_lack():
    with pytest.raises(InputError, match="“r”"):
        fit_space(Space("s", (Dimension("r"),)), make_cases(p=[0, 1]), np.arange(2))


def test_a_symptom_has_soft_edges_and_unknown_is_halfway():
    match = Symptom("p", 10, 20, soft=4).match(np.array([6, 8, 15, 23, 30, np.nan]))
    assert match.tolist() == [0, 0.5, 1, 0.25, 0, 0.5]


def test_a_score_is_the_weighted_match_and_a_failed_essential_symptom_gives_zero():
    template = Template("t", (Symptom("p", low=1, weight=3), Symptom("q", low=1, essential=True)))
    assert template.score(make_cases(p=[1, 0, 1], q=[1, 1, 0])).tolist() == [1, 0.25, 0]


def test_the_overlapping_pair_is_found_with_the_parameter_that_separates_it():
    rng = np.random.default_rng(0)
    label, noise = np.arange(600) % 3, rng.normal(size=(3, 600))
    cases = make_cases(
        label, used=noise[0] + 20 * (label == 2), useless=noise[1], telling=noise[2] + 9 * (label == 1)
    )
    pool = np.arange(600)
    fitted = fit_space(Space("s", (Dimension("used"),)), cases, pool)
    worst, *others = class_overlaps(fitted, cases, pool)
    assert (worst.classes, [each.share for each in others]) == ((0, 1), [0, 0])
    assert worst.share > 0.8
    best, useless = complements(fitted, cases, pool, (), worst.classes)
    assert best.added.key == "telling"
    assert best.share < 0.1 < 0.8 < useless.share


def test_a_view_puts_its_ticks_where_those_values_lie():
    cases, rows = make_cases(p=np.arange(101)), np.arange(101)
    view = lay_out(fit_space(Space("s", (Dimension("p"),)), cases, rows), cases, rows, (), ["p"])
    assert len(view.axes[0].ticks) >= 3
    for place, text in view.axes[0].ticks:
        assert view.points[0, int(text)] == pytest.approx(place - 0.5)


@pytest.mark.parametrize("space", ["paper", "disease", "full", "new-patients"])
def test_no_coordinate_changes_when_the_labels_are_scrambled(project, space):
    state = project.state
    scrambled = replace(state.cases, label=np.random.default_rng(0).permutation(state.cases.label))
    placed = [
        fit_space(state.spaces[space], cases, state.pool, state.templates).coordinates(cases, state.pool)
        for cases in (state.cases, scrambled)
    ]
    assert np.isfinite(placed[0]).all()
    np.testing.assert_array_equal(*placed)


def test_unknown_medication_scores_between_none_and_some(project):
    scores = []
    for takes in (False, None, True):
        project.set_beta_blocker("sim01", takes)
        state = project.state
        template = next(each for each in state.templates if each.name == "Beta-blocker")
        scores.append(np.nanmean(template.score(state.cases, state.span("sim01"))))
    assert scores[0] < scores[1] < scores[2]
