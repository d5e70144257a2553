"""A rate and a size that a heart can have, and files as other devices and languages write them."""

import pickle

import numpy as np
import pytest

from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records import ReadOptions, open_recording
from qrsapp.core.records.readers import earlier_readings
from qrsapp.core.records.text.sheet import looks_like_table


def reopen_recording(*given, **named):
    return next(earlier_readings(*given, **named))


def assert_whole(recording, heart):
    assert (recording.fs, recording.length, recording.calibrated) == (200, 6000, True)
    np.testing.assert_allclose(recording.read(0, 6000)[0], heart.mv, atol=1e-3)


@pytest.mark.parametrize(("fs", "bpm"), [(50, 17), (100, 33), (2000, 667), (12_000, 4000)])
def test_a_wrong_rate_in_a_header_is_told_by_the_heart_rate(heart, fs, bpm):
    [note] = open_recording(heart.header(line=f"{fs} 6000")).notes
    assert float(note.split()[7].replace(",", "")) == pytest.approx(bpm, rel=0.06)


@pytest.mark.parametrize("fs", [130, 200, 600])
def test_a_slow_or_fast_heart_is_not_remarked_on(heart, fs):
    assert open_recording(heart.header(line=f"{fs} 6000")).notes == ()


@pytest.mark.parametrize(
    ("heading", "row", "rows"),
    [
        ("Time,II (mV)", "{minutes:.9f},{mv}", range(6000)),
        ("fs = 50\nII (mV)", "{mv}", range(6000)),
        ("t,II (mV)", "{s},{mv}", [*range(0, 5000, 2), *range(5000, 6000)]),
    ],
    ids=["minutes", "too slow", "two paces"],
)
def test_a_doubtful_time_base_in_text_is_asked_about(heart, heading, row, rows):
    with pytest.raises(MissingOptionError) as caught:
        open_recording(path := heart.text(heading, row, rows))
    assert caught.value.option == "fs"
    assert open_recording(path, ReadOptions(fs=200)).fs == 200


@pytest.mark.parametrize("unit", ["V", "uV"])
def test_beats_of_an_impossible_size_are_not_calibrated(heart, unit):
    path = heart.text(f"t,II ({unit})", "{s},{mv}")
    recording = open_recording(path)
    assert not recording.calibrated and "mV tall" in recording.notes[0]
    assert np.ptp(recording.read(0, 6000)) == pytest.approx(1.5, abs=0.05)
    again = reopen_recording(path, ReadOptions(), 200, 6000, ["II"], calibrated=False)
    np.testing.assert_array_equal(again.read(0, 6000), recording.read(0, 6000))


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("Tiempo (minutos),Derivación II (milivoltios)", "{minutes:.9f},{mv}"),
        ("Zeit;Ableitung II\nMillisekunden;Millivolt", "{ms};{mv}"),
        ("Время;ЭКГ (мВ)", "{s};{mv}"),
        ("t,aVR (mV),DII (mV)", "{s},-{n},{mv}"),
        ("t,ECG_LA-RA (mV),ECG_LL-RA (mV)", "{s},-{n},{mv}"),
        ("fs=200\nunit: mV\n6000", "{mv}"),
        ("Zeit,II (mV)\nAnzahl,6000", "{s},{mv}"),
        ("fs=200\nI,II\nmV,mV\n200,200", "{mv},{mv}"),
    ],
    ids=range(8),
)
def test_headings_in_other_languages_and_rows_of_counts(heart, heading, row):
    assert_whole(open_recording(heart.text(heading, row)), heart)


def test_a_heading_that_may_be_a_name_is_not_kept_and_still_picks_its_column(heart):
    path = heart.text("fs=200\nRoe (mV),H771234 (mV)", "0,{mv}")
    recording = open_recording(path, ReadOptions(lead="H771234 (mV)"))
    assert_whole(recording, heart)
    assert not any(detail in pickle.dumps(recording) for detail in (b"Roe", b"H77"))


def test_an_event_that_labels_no_beat_is_not_quoted(heart):
    assert "Roe" not in str(open_recording(heart.edf([(at, "Mrs Roe") for at in heart.beats[::9]])).notes)


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("Sample #,Time,Type,Sub,Chan,Num", "{n},0:{s:06.3f},{symbol},0,0,0"),
        ("Type\tAux\tSample\tTime", "{symbol}\t\t{n}\t0:{s:06.3f}"),
        ("  Seconds   Minutes     Hours  Type  Sub Chan  Num\tAux", " {s:.3f} 0.1 0.01 {symbol} 0 0 0"),
        ("sample;symbol", "{n};{symbol}"),
    ],
)
def test_rdann_text_is_read_by_its_heading(heart, tmp_path, heading, row):
    symbols = list("NNNV" * 8)
    lines = [row.format(n=n, s=n / 200, symbol=each) for n, each in zip(heart.beats, symbols, strict=True)]
    (labels := tmp_path / "r_ann.txt").write_text("\n".join([heading, *lines]))
    beats = open_recording(heart.header()).annotations
    assert (beats.sample.tolist(), beats.symbol.tolist()) == (heart.beats.tolist(), symbols)
    assert not looks_like_table(labels)
    with pytest.raises(InputError, match="holds beat labels"):
        open_recording(labels)


@pytest.mark.parametrize("heading", ["Time Sample # Type Sub Chan Num Aux", "Time Sample Type"])
def test_brackets_in_rdann_text_are_marks(heart, tmp_path, heading):
    marks = sorted([(10, "["), (50, "]"), *((n, "N") for n in heart.beats)])
    tail = " 0 0 0" * ("Sub" in heading)
    lines = [f"0:{n / 200:06.3f} {n} {symbol}{tail}" for n, symbol in marks]
    (tmp_path / "r_ann.txt").write_text("\n".join([heading, *lines]))
    recording = open_recording(heart.header())
    assert len(recording.annotations.sample) == 32 and recording.episodes[0].start == 10


def test_two_labels_on_one_complex_are_one_beat_in_one_channel_too(heart):
    heart.labels(np.column_stack([heart.beats, heart.beats + 2]).ravel(), num=np.tile([0, 1], 32))
    assert open_recording(heart.header()).annotations.sample.tolist() == heart.beats.tolist()


def test_labels_that_leave_the_complexes_part_way_are_told_of(heart):
    heart.labels(heart.beats + 90 * (np.arange(32) >= 20))
    assert "do not sit on a QRS" in open_recording(heart.header()).notes[-1]


@pytest.mark.parametrize("words", [("n", "v"), ("Normal", "VPC")])
def test_edf_beat_words(heart, words):
    path = heart.edf([(beat, words[n % 4 == 3]) for n, beat in enumerate(heart.beats)])
    assert "".join(open_recording(path).annotations.symbol) == "NNNV" * 8


@pytest.mark.parametrize(
    ("at", "field"),
    [
        (236, b" " * 8),
        (244, b"1,0"),
        (244, b"1" + bytes(7)),
        (259, bytes(13)),
        (448, b"microV"),
        (450, bytes(6)),
    ],
)
def test_edf_fields_as_recorders_write_them(heart, at, field):
    whole = (path := heart.edf()).read_bytes()
    path.write_bytes(whole[:at] + field + whole[at + len(field) :])
    assert_whole(recording := open_recording(path), heart)
    assert recording.leads == ("ECG",)


def test_data_beyond_what_an_edf_header_states_is_told_of(heart):
    whole = (path := heart.edf()).read_bytes()
    path.write_bytes(whole[:236] + b"20" + whole[238:])
    recording = open_recording(path)
    assert recording.length == 4000 and "more data" in recording.notes[0]


def test_leads_stored_under_other_names_may_be_any_run_of_columns(heart):
    path = heart.text("t,I,III,aVF\ns,mV,mV,mV", "{s},1,2,3")
    readings = earlier_readings(path, ReadOptions(), 200, 6000, ["ECG", "ECG (2)"], True)
    assert [each.read(0, 1).ravel().tolist() for each in readings] == [[1, 2], [2, 3]]


def test_text_reopens_as_it_was_stored(heart):
    rows = [n for n in range(6000) if n % 100 < 90]
    path = heart.text("t,Probe (mV)", "{s},{mv}", rows)
    evenly = reopen_recording(path, ReadOptions(), 180.3, 5400, ["Probe"], calibrated=True)
    assert (evenly.fs, evenly.length, evenly.leads) == (180.3, 5400, ("Probe",))
    np.testing.assert_allclose(evenly.read(0, 5400), [heart.mv[rows]], atol=1e-6)
    with_gaps = reopen_recording(path, ReadOptions(), 200, 5990, ["ECG"], calibrated=True)
    np.testing.assert_array_equal(with_gaps.read(0, 5990), open_recording(path).read(0, 5990))
    counted = reopen_recording(heart.text("fs=200\nII (mV)\n6000"), ReadOptions(), 200, 6001, ["II"], True)
    np.testing.assert_allclose(counted.read(0, 6001), [[np.nan, *heart.mv]], atol=1e-6)
