import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.ecg.rhythm.fibrillation import atrial_episodes

FS = 100
BEATS = np.arange(50, 10_000, 100)  # one a second for 100 s


def spans(*seconds, beats=BEATS, length=10_000, unreadable=()):
    probability = np.zeros(len(beats), np.float16)
    for start, stop in seconds:
        probability[(beats >= start * FS) & (beats < stop * FS)] = 0.95
    return [(e.start, e.stop) for e in atrial_episodes(beats, probability, FS, length, unreadable)]


def test_an_episode_covers_its_beats_and_the_interval_before_the_first():
    assert spans((20, 50)) == [(1951, 4951)]


def test_fibrillation_throughout_covers_the_whole_recording_however_short():
    assert spans((0, 100)) == [(0, 10_000)]
    assert spans((0, 7), beats=BEATS[:7], length=700) == [(0, 700)]


def test_a_few_beats_neither_make_nor_break_an_episode():
    assert spans((20, 24)) == []
    assert spans((20, 40), (43, 60)) == [(1951, 5951)]
    assert len(spans((20, 40), (55, 70))) == 2


def test_a_few_irregular_beats_between_bursts_of_noise_are_no_episode():
    assert spans((30, 36), unreadable=[Episode(2500, 3000, "noise"), Episode(3600, 4000, "noise")]) == []


def test_no_episode_bridges_unreadable_signal():
    unreadable = [Episode(3000, 3200, "noise"), Episode(3100, 3300, "lost"), Episode(6000, 7000, "VF")]
    assert spans((0, 100), unreadable=unreadable) == [(0, 3000), (3300, 6000), (7000, 10_000)]


def test_no_episode_bridges_a_long_stretch_without_beats():
    first, second = spans((0, 100), beats=np.r_[BEATS[:30], BEATS[60:]])
    assert first[1] < 3300 and second[0] > 5700


def test_a_recording_without_beats_has_no_episodes():
    assert spans(beats=BEATS[:0]) == []
