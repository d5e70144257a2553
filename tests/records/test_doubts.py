"""What only looks like a lead, a rate or a full set of labels, and odd parts that refuse no recording."""

import numpy as np
import pytest

from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records import ReadOptions, open_recording, with_events
from qrsapp.core.records.readers import earlier_readings
from qrsapp.core.records.text import blocks


def assert_whole(recording, heart):
    assert (recording.fs, recording.length) == (200, 6000)
    np.testing.assert_allclose(recording.read(0, 6000)[0], heart.mv, atol=1e-3)


def asked(path):
    with pytest.raises(MissingOptionError) as caught:
        open_recording(path)
    return caught.value.option


@pytest.mark.parametrize("mv", [0.05, 1, 8])
@pytest.mark.parametrize("hz", [0.3, 16.7, 49.93, 50, 50.02, 60, 60.1])
def test_pure_hum_or_drift_is_passed_over(heart, hz, mv):
    hum = mv * np.sin(2 * np.pi * hz * np.arange(6000) / 200 + 1)
    assert open_recording(heart.header({"II": hum, "V1": heart.mv})).leads == ("V1",)


def test_a_lead_with_heartbeats_under_hum_is_kept(heart):
    hum = 2 * np.sin(np.pi * np.arange(6000) / 2 + 1)
    assert open_recording(heart.header({"II": heart.mv + hum, "V1": heart.mv})).leads == ("II", "V1")


@pytest.mark.parametrize("step", [2, 3])
def test_labels_that_skip_beats_label_detected_ones(heart, step):
    heart.labels(heart.beats[::step])
    recording = open_recording(heart.header())
    assert recording.annotations is None and "only some beats" in recording.notes[0]
    beats = with_events(recording, heart.beats)
    assert np.flatnonzero(beats.symbol).tolist() == list(range(0, 32, step))
    assert "skip many" in open_recording(heart.header(), ReadOptions("atr")).notes[0]


@pytest.mark.parametrize("ms", [-200, -160, 140, 160, 200])
def test_labels_beside_the_complexes_are_asked_about(heart, ms):
    heart.labels(heart.beats + ms // 5)
    assert asked(heart.header()) == "annotator"


@pytest.mark.parametrize("ms", [-90, 60])
def test_labels_at_the_onset_or_end_of_the_complexes_are_taken(heart, ms):
    heart.labels(heart.beats + ms // 5)
    recording = open_recording(heart.header())
    assert len(recording.annotations.sample) == 32 and recording.notes == ()


@pytest.mark.parametrize("line", ["Фильтр: 150 Hz", "Szűrő;100 Hz", "滤波 125 Hz", "Suodatin: 1000 Hz"])
def test_a_number_in_hertz_is_not_the_rate_by_itself(heart, line):
    path = heart.text(f"{line}\nII (mV)")
    assert asked(path) == "fs"
    assert_whole(open_recording(path, ReadOptions(fs=200)), heart)
    assert_whole(open_recording(heart.text(f"{line}\nt,II (mV)", "{s},{mv}")), heart)


def test_the_heart_rate_bears_out_a_rate_under_an_unknown_name(heart):
    recording = open_recording(heart.text("Фильтр: 150 Hz\nЧастота: 200 Гц\nII (mV)"))
    assert_whole(recording, heart)
    assert "without calling it the sampling rate" in recording.notes[0]


@pytest.mark.parametrize("title", ["EEG recording", "# Surface EMG, left arm", "Elektroenzephalogramm"])
@pytest.mark.parametrize("heading", ["unit: mV", "value (mV)"])
def test_a_title_that_names_another_signal_refuses(heart, title, heading):
    with pytest.raises(InputError, match="not an ECG"):
        open_recording(heart.text(f"{title}\nfs = 200\n{heading}"))


@pytest.mark.parametrize("title", ["EEG and ECG", "Device: EEG amplifier", "Respiration: 14", "Art Temple"])
def test_other_titles_do_not(heart, title):
    assert_whole(open_recording(heart.text(f"{title}\nfs = 200\nunit: mV")), heart)


@pytest.mark.parametrize("block", [1 << 19, 5000, 333])
@pytest.mark.parametrize("tail", ["End of recording\n", "\nRows,6000,ok\nBy Roe\n\n", "3", "30.0,-"])
def test_a_footer_or_a_cut_last_row_is_left_out(heart, monkeypatch, tail, block):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", block)
    path = heart.text("t,II (mV)", "{s},{mv}", range(length := 6000 if block > 333 else 1000))
    path.write_text(path.read_text() + tail)
    recording = open_recording(path)
    assert (recording.fs, recording.length) == (200, length) and "Last rows" in recording.notes[0]
    np.testing.assert_allclose(recording.read(0, length)[0], heart.mv[:length], atol=1e-6)


@pytest.mark.parametrize("tail", ["Stopped at 10:30:00\n", "-"])
def test_a_footer_under_a_lone_column(heart, tail):
    path = heart.text("fs=200\nII (mV)")
    path.write_text(path.read_text() + tail)
    assert_whole(open_recording(path), heart)


def test_a_cut_row_that_was_stored_as_a_sample_moves_nothing(heart):
    path = heart.text("t,II (mV)", "{s},{mv}")
    path.write_text(path.read_text() + "30.0")
    recording = next(earlier_readings(path, ReadOptions(), 200, 6001, ["II"], True))
    assert recording.length == 6001
    np.testing.assert_allclose(recording.read(0, 6001), [[*heart.mv, np.nan]], atol=1e-6)


def test_a_signal_that_would_now_be_refused_reopens(heart):
    path = heart.text("EEG recording\nfs = 200\nunit: mV")
    assert_whole(next(earlier_readings(path, ReadOptions(), 200, 6000, ["ECG"], True)), heart)


def test_a_wfdb_length_of_zero_is_unknown(heart):
    heart.labels(heart.beats)
    assert_whole(recording := open_recording(heart.header(line="200 0 10:00:00")), heart)
    assert (recording.start_s, recording.notes, len(recording.annotations.sample)) == (36_000, (), 32)


def test_a_voltage_named_as_an_ecg_and_as_something_else_opens_if_it_beats(heart):
    for name in ("HR ECG", "ECG Pulse"):
        assert_whole(open_recording(heart.header({"Resp": heart.noise, name: heart.mv})), heart)
        with pytest.raises(InputError, match="no ECG channel"):
            open_recording(heart.header({name: heart.noise}))
    assert_whole(open_recording(heart.text("t,HR,HR ECG (mV)", "{s},70,{mv}")), heart)
