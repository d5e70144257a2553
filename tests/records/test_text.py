import pickle
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records import ReadOptions, find_recordings, open_recording
from qrsapp.core.records.text import blocks as text_blocks
from qrsapp.core.records.text.sheet import looks_like_table, read_sheet

MV = np.round(np.sin(np.arange(500) / 9) + 0.3 * np.sin(np.arange(500) / 4), 3)
STATED = ReadOptions(fs=250, unit="mV")
ROWS = "\n".join(f"{value}" for value in MV)


def rows(pattern):
    start = datetime(2024, 1, 1, 23, 59, 59)
    return "\n".join(
        pattern.format(
            n=n, s=n / 250, ms=4 * n, us=4000 * n, mv=mv, uv=1000 * mv, at=start + timedelta(0, n / 250)
        )
        for n, mv in enumerate(MV)
    )


def save(folder, text, name="ecg.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        "time (s),II (mV)\n" + rows("{s},{mv}"),
        "\ufeffZeit [ms];EKG [µV]\r\n" + rows("{ms};{uv:.1f}\r").replace(".", ","),
        "'Elapsed time','MLII'\n'seconds','mV'\n" + rows("{s},{mv}"),
        "timestamp\tecg_uV\tresp\n" + rows("{us}\t{uv:.0f}\t{n}"),
        "Time,ECG (mV)\n" + rows("{at:%H:%M:%S.%f},{mv}"),
        "Time,ECG (mV)\n" + rows("{at:%Y-%m-%dT%H:%M:%S.%f},{mv}"),
        "# time_s ecg_mV\n" + rows("  {s:.6e}   {mv:.6e}"),
        "# fs = 250 Hz\n# units: mV\n" + ROWS + "\n\n\n",
        "Name,Roe\nSample Rate,250 hertz\n\nLead,Lead I\nUnit,µV\n\n" + rows("{uv:.3f}"),
        "Name,Roe\nSample Rate,250 hertz\n,\nLead,Lead I\nUnit,µV\n,\n" + rows("{uv:.3f},") + "\n,\n",
        "Name,Roe\nSample Rate,250 hertz\n\nLead,Lead I\nUnit,mV\n\n" + ROWS.replace(".", ","),
        "Name\tRoe\nSample Rate\t250,000 Hz\nLead\tLead I\nUnit\tmV\n" + ROWS,
    ],
    ids=range(12),
)
def test_a_file_that_states_its_rate_and_unit_needs_no_options(tmp_path, text):
    path = save(tmp_path, text)
    assert not looks_like_table(path)
    for options in (ReadOptions(), ReadOptions(unit="V")):
        recording = open_recording(path, options)
        assert (recording.fs, recording.length, recording.calibrated) == (250, 500, True)
        np.testing.assert_allclose(recording.read(0, 500), [MV], atol=1e-5)
    assert b"Roe" not in pickle.dumps(recording)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    path = save(tmp_path, "t (s)\tII (µV)\n" + rows("{s}\t{uv:.0f}"), encoding=encoding)
    np.testing.assert_allclose(open_recording(path).read(0, 500), [MV], atol=1e-5)


@pytest.mark.parametrize(
    ("text", "options", "missing"),
    [
        (ROWS, ReadOptions(unit="mV"), "fs"),
        ("time,ecg\n" + rows("{n},{mv}"), ReadOptions(unit="mV"), "fs"),
        ("Heart rate: 72\n" + ROWS, ReadOptions(unit="mV"), "fs"),
        (ROWS, ReadOptions(fs=250), "unit"),
        ("a,b\n" + rows("{mv},{uv:.0f}"), STATED, "columns"),
    ],
    ids=range(5),
)
def test_what_cannot_be_known_is_asked_for(tmp_path, text, options, missing):
    with pytest.raises(MissingOptionError) as caught:
        open_recording(save(tmp_path, text), options)
    assert caught.value.option == missing


def test_stated_columns_and_lead(tmp_path):
    path = save(tmp_path, "a,b,c\n" + rows("0,{mv},1"))
    recording = open_recording(path, ReadOptions(fs=250, unit="mV", columns=("A", "b"), lead="B"))
    assert recording.leads == ("b", "a")
    np.testing.assert_allclose(recording.read(0, 500), [MV, 0 * MV], atol=1e-5)


def test_raw_units_are_scaled_by_the_gain_or_marked_as_uncalibrated(tmp_path):
    path = save(tmp_path, "\n".join(f"{2048 + 1000 * value:.0f}" for value in MV))
    scaled = open_recording(path, ReadOptions(fs=250, unit="raw", gain=1000))
    guessed = open_recording(path, ReadOptions(fs=250, unit="raw"))
    assert scaled.calibrated and not guessed.calibrated
    np.testing.assert_allclose(scaled.read(0, 500), [MV - np.median(MV)], atol=1e-3)
    assert np.ptp(guessed.read(0, 500)) == pytest.approx(1.5)


def test_a_step_back_in_time_is_refused_unless_the_rate_is_stated(tmp_path):
    path = save(tmp_path, "time (s),ecg (mV)\n" + rows("{s},{mv}") + "\n1.0,0\n1.004,0")
    with pytest.raises(MissingOptionError, match="row 502"):
        open_recording(path)
    assert open_recording(path, ReadOptions(fs=250)).length == 502


def test_a_title_does_not_become_the_lead_name(tmp_path):
    assert open_recording(save(tmp_path, "ECG of Roe\n" + ROWS), STATED).leads == ("ECG",)


def test_text_among_the_samples_is_refused_by_row(tmp_path):
    with pytest.raises(InputError, match=r"row 502.*not a number"):
        open_recording(save(tmp_path, f"ecg\n{ROWS}\nlead off\n{ROWS}"), STATED)


@pytest.mark.parametrize("cell", ["#VALUE!", "#DIV/0!", "#NAME?", "####", "0.1O", "0..1"])
@pytest.mark.parametrize(
    ("above", "pattern", "row"), [("", "{mv}", 1), ("ecg\n", "{mv}", 2), ("", "{mv};0.5", 1)]
)
def test_a_spoilt_first_sample_is_not_taken_for_a_heading(tmp_path, cell, above, pattern, row):
    text = f"{above}{pattern.format(mv=cell)}\n{rows(pattern)}"
    with pytest.raises(InputError, match=f"row {row},"):
        open_recording(
            save(tmp_path, text), ReadOptions(fs=250, unit="mV", columns=("ecg" if above else "Column 1",))
        )


def test_an_infinite_first_sample_keeps_its_place(tmp_path):
    assert open_recording(save(tmp_path, "-Inf\n" + ROWS), STATED).length == len(MV) + 1


@given(
    values=st.lists(st.none() | st.integers(-5000, 5000), max_size=60),
    blank=st.sets(st.integers(0, 70)),
    delimiter=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    window=st.tuples(st.integers(-3, 70), st.integers(0, 70)),
)
def test_any_window_across_blocks_holds_the_values_written(
    tmp_path_factory, values, blank, delimiter, newline, window
):
    values = [1, 2, 3, *values]
    lines = [f"n{delimiter}ecg"]
    for number, value in enumerate(values):
        lines += [f"{number}{delimiter}{'' if value is None else value}"] + [delimiter] * (number in blank)
    start, stop = window[0], sum(window)
    expected = [values[n] if 0 <= n < len(values) else None for n in range(start, stop)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_blocks, "BLOCK_CHARACTERS", 100)
        recording = open_recording(save(tmp_path_factory.mktemp("text"), newline.join(lines)), STATED)
        assert recording.length == len(values)
        np.testing.assert_array_equal(recording.read(start, stop)[0], np.array(expected, float))


def test_a_missing_sample_in_a_lone_column_keeps_its_place(tmp_path):
    recording = open_recording(save(tmp_path, 'ecg\n1\n2\n3\n""\n""\nNaN\n4\n'), STATED)
    np.testing.assert_array_equal(recording.read(0, 7), [[1, 2, 3, np.nan, np.nan, np.nan, 4]])


@given(st.text('0123456789,;.\t "\n-e:a#', max_size=80))
def test_any_text_opens_or_is_refused(tmp_path_factory, text):
    try:
        recording = open_recording(save(tmp_path_factory.mktemp("text"), text), STATED)
    except InputError as error:
        assert "ecg.csv" in str(error)
    else:
        assert recording.read(0, recording.length).shape[1] == recording.length


def test_rdann_text_labels_a_signal_and_is_no_record_itself(tmp_path):
    signal = save(
        tmp_path, "'sample #','II'\n" + "\n".join(f"{n + 1000},{v}" for n, v in enumerate(MV)), "7.csv"
    )
    heading = "      Time   Sample #  Type  Sub Chan  Num\tAux\n"
    lines = "  0:04.040  1010  +  0  0  0\t(N\n  0:04.400  1100  N  0  0  0\n  0:05.200  1300  V  0  0  0\n"
    labels = save(tmp_path, heading + lines, "7annotations.txt")
    save(tmp_path, "Recorded in 2020.\nSee section 2 of the protocol.\n", "README.txt")
    save(tmp_path, "id,age,class\n1,50,a\n2,40,b\n", "patients.csv")
    assert find_recordings(tmp_path) == [signal]
    beats = open_recording(signal, STATED).annotations
    assert (beats.sample.tolist(), beats.symbol.tolist()) == ([100, 300], ["N", "V"])
    with pytest.raises(InputError, match="holds beat labels"):
        open_recording(labels, STATED)
    labels.write_text(heading + lines + "  0:05.9  14")
    with pytest.raises(InputError, match="row 5"):
        open_recording(signal, STATED)


def test_preview(tmp_path):
    sheet = read_sheet(save(tmp_path, "Study 4\n\nx;x;\n1,5;2;a\n3;4\n"))
    assert (sheet.preamble, sheet.names) == (("Study 4",), ("x", "x (2)", "Column 3"))
    assert sheet.preview(5) == [["1,5", "2", "a"], ["3", "4", ""]]


def test_bare_columns_of_a_slowly_sampled_ecg_are_not_taken_for_cases(data, tmp_path):
    for path in find_recordings(data / "svdb"):
        np.savetxt(tmp_path / "ecg.csv", open_recording(path).read(0, 400).T, "%.3f", ",")
        assert not looks_like_table(tmp_path / "ecg.csv"), path.name


def test_real_exports(data):
    folder = data / "other-formats"
    exported = open_recording(folder / "100_sample.csv", ReadOptions(fs=360, gain=200))
    original = open_recording(data / "mitdb/100")
    assert np.ptp(exported.read(0, 900) - original.read(0, 900), axis=1).max() < 1e-5
    assert exported.annotations.sample[:3].tolist() == original.annotations.sample[:3].tolist()
    assert [open_recording(folder / name).fs for name in ("SampleECG.txt", "ecg.txt")] == [1000, 1000]
    assert open_recording(folder / "ecg_data_1.csv", ReadOptions(unit="raw")).fs == pytest.approx(
        256.3, abs=0.1
    )
