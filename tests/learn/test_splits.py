import numpy as np
import pytest

from qrsapp.core.learn.splits import Role, draw_folds, draw_roles, hold_out

PATIENT = np.repeat(np.arange(20), 100)
EVERY = np.ones(2_000, bool)


def roles(truth=PATIENT * 0, patient=PATIENT, testable=EVERY, seed=0):
    new = np.isin(patient, hold_out(patient[testable], truth[testable], seed))
    return draw_roles(np.arange(2_000), EVERY, new, patient, testable, seed)


def test_a_quarter_of_the_patients_and_a_fifth_of_the_rest_are_held_out():
    drawn = roles()
    assert np.bincount(drawn).tolist() == [0, 1_200, 300, 500]
    assert not set(PATIENT[drawn == Role.NEW]) & set(PATIENT[drawn != Role.NEW])


@pytest.mark.parametrize("seed", range(10))
def test_a_class_of_two_patients_is_on_both_sides_and_a_class_of_one_stays_learnable(seed):
    truth = np.select([PATIENT < 2, PATIENT == 2], [1, 2])
    drawn = roles(truth=truth, seed=seed)
    assert set(truth[drawn == Role.POOL]) == {0, 1, 2}
    assert set(truth[drawn == Role.NEW]) == {0, 1}


def test_patients_who_are_not_testable_stay_in_the_pool():
    assert (roles(testable=PATIENT >= 10)[:1_000] == Role.POOL).all()


def test_patients_of_one_case_are_never_called_known():
    assert np.bincount(roles(patient=np.arange(2_000))).tolist() == [0, 1_500, 0, 500]


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_a_patient_whole_and_spread_a_rare_class(seed):
    truth = (np.isin(PATIENT, [3, 7, 11, 15]) & (np.arange(2_000) % 5 == 0)).astype(int)
    folds = draw_folds(PATIENT, truth, 4, seed)
    assert (folds.reshape(20, 100) == folds[::100, None]).all()
    assert np.bincount(folds).tolist() == [500] * 4
    assert np.bincount(folds, truth).tolist() == [20] * 4
