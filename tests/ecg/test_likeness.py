import numpy as np
import pytest

from qrsapp.core.ecg.features.measure import measure_beats
from qrsapp.core.ecg.features.parameters import WAVE_MS
from qrsapp.core.ecg.review.likeness import contradicted, most_alike, shape_families
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.records import open_recording

KINDS = [(15, (1000, -400)), (45, (-1500, 900)), (40, (1200, 1200))]  # ms wide, and µV in two leads


def waves_of(counts, shift_ms=4):
    """Noisy beats of the kinds in turn, on wandering baselines, and the kind of each."""
    rng, kind = np.random.default_rng(0), np.repeat(range(len(counts)), counts)
    width, height = (np.array(values)[kind] for values in zip(*KINDS, strict=True))
    time = WAVE_MS + rng.uniform(-shift_ms, shift_ms, (len(kind), 1))
    waves = height[:, :, None] * np.exp(-((time / width[:, None]) ** 2))[:, None]
    waves += rng.normal(0, 15, waves.shape) + rng.normal(0, 300, (len(kind), 2, 1))
    return waves.astype(np.int16), kind


@pytest.mark.parametrize("counts", [(600,), (500, 80, 20), (60_000, 3_000, 5)])
def test_families_are_the_shapes_from_the_largest_down(counts):
    waves, kind = waves_of(counts)
    assert (shape_families(waves) == kind).all()


def test_marks_at_different_points_of_one_shape_do_not_split_its_family():
    waves, kind = waves_of((500, 100), shift_ms=15)
    assert (shape_families(waves) == kind).all()


@pytest.mark.parametrize("count", [0, 1, 2, 100])
def test_families_of_few_or_flat_beats(count):
    assert shape_families(np.zeros((count, 2, len(WAVE_MS)), np.int16)).tolist() == [0] * count


def test_families_of_a_real_record_are_few_and_pure(data):
    recording = open_recording(data / "mitdb" / "233.hea")
    beats = recording.annotations
    family, ventricular = shape_families(measure_beats(recording, beats.sample).waves), beats.symbol == "V"
    mostly_ventricular = np.bincount(family, ventricular) > np.bincount(family) / 2
    assert family.max() < 16
    assert np.mean(mostly_ventricular[family] == ventricular) > 0.99


def test_most_alike_starts_with_the_beat_and_keeps_to_its_shape():
    waves, kind = waves_of((9_000, 80, 20))
    found = most_alike(waves, waves[-1], 20)
    assert found[0] == len(waves) - 1
    assert (kind[found] == 2).all()
    assert sorted(most_alike(waves[:3], waves[0], 20)) == [0, 1, 2]


def clusters(count):
    rng = np.random.default_rng(0)
    labels = rng.choice(3, count, p=[0.8, 0.15, 0.05])
    return (8 * np.eye(10)[labels] + rng.normal(size=(count, 10))).astype(np.float32), labels


@pytest.mark.parametrize("count", [300, 20_000])
def test_planted_errors_lead_the_queue_with_their_true_class(count):
    X, truth = clusters(count)
    labels, wrong = truth.copy(), np.arange(0, count, 100)
    labels[wrong] = (truth[wrong] + 1) % 3
    labels[1::7] = -1
    wrong = wrong[labels[wrong] >= 0]
    positions, suggested = contradicted(X, labels)
    assert sorted(positions[: len(wrong)]) == wrong.tolist()
    assert len(positions) <= 1.1 * len(wrong)
    assert (suggested == truth[positions])[: len(wrong)].all()


def test_nothing_is_contradicted_where_labels_agree_or_are_too_few():
    X, labels = clusters(2_000)
    for given in (labels, 0 * labels, 0 * labels - 1, np.where(np.arange(2_000) < 4, labels, -1)):
        assert [len(part) for part in contradicted(X, given)] == [0, 0]


def test_an_odd_label_among_identical_cases_is_found():
    labels = np.zeros(3_000, int)
    labels[1_234] = 1
    assert contradicted(np.ones((3_000, 4), np.float32), labels)[0].tolist() == [1_234]


def test_cancel():
    progress = Progress()
    progress.cancel.set()
    with pytest.raises(CancelledError):
        contradicted(*clusters(100), progress)
    with pytest.raises(CancelledError):
        shape_families(waves_of((100,))[0], progress)
