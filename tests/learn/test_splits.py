import numpy as np
import pytest

from qrsapp import InputError
from qrsapp.core.learn.splits import DS1, DS2, Role, draw_roles

PATIENT = np.repeat(np.arange(20), 100)
EVERY = np.ones(2_000, bool)


def roles(preset="patients", truth=PATIENT * 0, patient=PATIENT, names=("r",) * 20, seed=0):
    return draw_roles(preset, np.arange(2_000), EVERY, patient, truth, PATIENT, names, seed)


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


def test_patients_without_labels_stay_in_the_pool():
    assert (roles(truth=np.where(PATIENT < 10, -1, 0))[:1_000] == Role.POOL).all()


def test_patients_of_one_case_are_never_called_known():
    assert np.bincount(roles(patient=np.arange(2_000))).tolist() == [0, 1_500, 0, 500]


def test_the_papers_split_holds_out_no_patient():
    assert np.bincount(roles("random")).tolist() == [0, 1_600, 400]


def test_ds1_is_learned_from_and_ds2_tested_on():
    drawn = roles("ds1-ds2", names=[*DS1[:10], *DS2[:9], "217"])
    assert [set(drawn[part]) for part in np.split(np.arange(2_000), [1_000, 1_900])] == [{1, 2}, {3}, {0}]
    with pytest.raises(InputError, match="DS1"):
        roles("ds1-ds2")
