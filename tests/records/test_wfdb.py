import pickle
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import wfdb
from hypothesis import given
from hypothesis import strategies as st

from qrsapp.core.errors import InputError
from qrsapp.core.records import ReadOptions, checksum, find_recordings, open_recording
from qrsapp.core.records.patient import numbered_patient, takes_beta_blocker

RAMP = np.arange(1000)


def write(folder, name="r", signals=("200/mV 16 0 0 0 0 II",), line="250 1000", comments=()):
    """A record whose channel k holds RAMP + 1000 k."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f"{name} {len(signals)} {line}", *(f"{name}.dat 16 {signal}" for signal in signals)]
    (folder / f"{name}.hea").write_text("\n".join([*lines, *(f"# {text}" for text in comments)]) + "\n")
    (RAMP[:, None] + 1000 * np.arange(len(signals))).astype("<i2").tofile(folder / f"{name}.dat")
    return folder / f"{name}.hea"


def named(*names):
    return [f"200/mV 16 0 0 0 0 {name}" for name in names]


def mark(path, sample, symbol, fs=None):
    wfdb.write_annotations(path, wfdb.Annotation("r", "atr", np.array(sample), list(symbol), fs=fs))


@pytest.mark.parametrize(
    ("names", "lead", "expected"),
    [
        (["V5", "MLII"], None, ("MLII", "V5")),
        (["i", "ii", "v1", "v2"], None, ("ii", "v1", "i", "v2")),
        (["RESP", "ECG", "ECG", "PLETH"], None, ("ECG", "ECG (2)")),
        (["MLII", "V1"], "v1", ("V1", "MLII")),
        (["V1", "MLII"], " ii", ("MLII", "V1")),
        (["", "Resp"], None, ("Channel 1",)),
    ],
)
def test_leads_are_chosen_and_ordered(tmp_path, names, lead, expected):
    assert open_recording(write(tmp_path, signals=named(*names)), ReadOptions(lead=lead)).leads == expected


def test_each_lead_reads_its_own_channel_in_millivolts(tmp_path):
    signals = ["2/uV 16 0 0 0 0 V1", "10/mmHg 16 0 0 0 0 ABP", "100000(2000)/V 16 0 0 0 0 II"]
    recording = pickle.loads(pickle.dumps(open_recording(write(tmp_path, signals=signals))))
    np.testing.assert_allclose(recording.read(0, 1000), [RAMP / 100, RAMP / 2000], rtol=1e-5)
    np.testing.assert_allclose(recording.read(998, 1001, [1]), [[0.499, 0.4995, np.nan]], rtol=1e-5)


@pytest.mark.parametrize("file", ["r", "r.hea", "r.dat", "r.atr"])
def test_any_file_of_a_record_opens_it(tmp_path, file):
    folder = tmp_path / "Müller [1] v.2"
    header = write(folder)
    mark(tmp_path / "r.atr", [5], "V")
    (tmp_path / "r.atr").replace(folder / "r.atr")
    recording = open_recording(folder / file)
    assert (recording.path, recording.annotations.symbol.tolist()) == (header, ["V"])


def test_length_may_be_left_to_the_signal_file(tmp_path):
    assert open_recording(write(tmp_path, line="250")).length == 1000


def test_segments_with_gaps_and_changing_channels(tmp_path):
    write(tmp_path, "a", named("II", "V"))
    write(tmp_path, "b", ["100/mV 16 0 0 0 0 V"])
    (tmp_path / "l.hea").write_text("l 2 250 0\n~ 0 200/mV 16 0 0 0 0 II\n~ 0 200/mV 16 0 0 0 0 V\n")
    (tmp_path / "m.hea").write_text("m/4 2 250 2500\nl 0\na 1000\n~ 500\nb 1000\n")
    assert find_recordings(tmp_path) == [tmp_path / "m.hea"]
    recording = open_recording(tmp_path / "m")
    signal = recording.read(0, 2500)
    np.testing.assert_allclose(
        signal[:, [999, 1200, 1600]], [[4.995, np.nan, np.nan], [9.995, np.nan, 1]], 1e-5
    )
    assert np.isnan(recording.read(1100, 1200)).all()
    assert np.isnan(recording.read(1600, 1700, [0])).all()


def test_segments_in_different_units_are_never_mixed(tmp_path):
    write(tmp_path, "a", named("II"))
    write(tmp_path, "b", ["0.2/uV 16 0 0 0 0 II"])
    (tmp_path / "m.hea").write_text("m/2 1 250 2000\na 1000\nb 1000\n")
    with pytest.raises(InputError, match="changes its unit"):
        open_recording(tmp_path / "m")


def test_an_archive_opens_with_its_annotations(tmp_path):
    marks = wfdb.Annotation("r", "atr", np.array([10, 200]), ["N", "V"])
    wfdb.write_signals(
        tmp_path / "r.wfdb",
        RAMP[:, None] / 1000,
        fs=250,
        kind="physical",
        formats="16",
        channel_names=["II"],
        units=["mV"],
        annotations={"atr": marks},
    )
    recording = open_recording(*find_recordings(tmp_path))
    np.testing.assert_allclose(recording.read(0, 1000)[0], RAMP / 1000, atol=1e-4)
    assert recording.annotations.symbol.tolist() == ["N", "V"]
    with pytest.raises(InputError, match="xyz is missing"):
        open_recording(recording.path, ReadOptions(annotator="xyz"))


def test_only_beats_inside_the_record_are_kept_once_each(tmp_path):
    header = write(tmp_path)
    mark(tmp_path / "r.atr", [1, 10, 10, 300, 400, 1000, 5000], "+VN~ANN")
    beats = open_recording(header).annotations
    assert (beats.sample.tolist(), beats.symbol.tolist()) == ([10, 400], ["V", "A"])
    assert open_recording(header, ReadOptions(annotator="none")).annotations is None


def test_another_annotator_is_used_only_where_it_is_the_only_one(tmp_path):
    header = write(tmp_path)
    (tmp_path / "r.png").write_bytes(b"\x89PNG")
    mark(tmp_path / "r.qrs", [200, 600], "NN", fs=500)
    beats = open_recording(header).annotations
    assert (beats.sample.tolist(), beats.symbol.tolist()) == ([100, 300], ["", ""])
    mark(tmp_path / "r.ann", [100, 300], "NV")
    assert open_recording(header).annotations is None
    assert open_recording(header, ReadOptions(annotator=".ANN")).annotations.symbol.tolist() == ["N", "V"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("250 999999999999", "limit of 14 days"),
        ("10 1000", "sampled at 10 Hz"),
        ("Roe 1950", "not a WFDB header"),
    ],
)
def test_a_bad_header_is_refused_with_the_cause_and_none_of_its_text(tmp_path, line, cause):
    header = write(tmp_path, line=line, comments=["Roe"])
    with pytest.raises(InputError, match=cause) as caught:
        open_recording(header)
    assert "Roe" not in "".join(traceback.format_exception(caught.value))


def test_other_faults_name_the_file_and_the_cause(tmp_path):
    def refusal(path, **options):
        with pytest.raises(InputError) as caught:
            open_recording(path, ReadOptions(**options))
        return str(caught.value)

    assert "no ECG channel" in refusal(write(tmp_path, signals=named("RESP", "C3-A2")))
    header = write(tmp_path)
    assert "no lead “V9”" in refusal(header, lead="V9")
    assert "r.xyz is missing" in refusal(header, annotator="xyz")
    mark(tmp_path / "r.atr", [10, 200], "NN")
    (tmp_path / "r.atr").write_bytes((tmp_path / "r.atr").read_bytes()[:-2])
    assert "r.atr is truncated" in refusal(header)
    (tmp_path / "r.dat").unlink()
    assert refusal(header) == "r.dat is missing."
    assert refusal(tmp_path / "other") == "other is missing."
    header.write_text("r 999999999 250 1000\n")
    assert "r.hea" in refusal(header)


@given(st.integers(0, 60), st.integers(0, 5), st.text("0123456789 /()x+-.~e\n", max_size=6))
def test_a_garbled_header_opens_or_is_refused(tmp_path_factory, at, cut, text):
    header = write(tmp_path_factory.mktemp("garbled"), signals=named("II", "V1"))
    original = header.read_text()
    header.write_text(original[:at] + text + original[at + cut :])
    try:
        recording = open_recording(header)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert recording.read(0, 50).shape == (len(recording.leads), 50)


def test_checksum_follows_the_signal_but_not_the_place_or_the_labels(tmp_path):
    first, second = write(tmp_path / "a"), write(tmp_path / "b")
    mark(second.with_suffix(".atr"), [5], "N")
    assert find_recordings(tmp_path) == [first, second]
    assert checksum(open_recording(first)) == checksum(open_recording(second))
    second.with_suffix(".dat").write_bytes(bytes(2000))
    assert checksum(open_recording(first)) != checksum(open_recording(second))


@pytest.mark.parametrize(
    ("comments", "expected"),
    [
        (["50 M 1 2 x1", "Aspirin, Inderal"], True),
        (["50 M 1 2 x1", "None", "Some remark."], False),
        (["50 M 1 2 x1"], None),
        (["Medications: METOPROLOL 50mg"], True),
        (["Medication: beta-blocker"], True),
        (["Medications: allopurinol, stanozolol"], False),
        (["Medications: none"], False),
        (["Medication: n/a"], None),
        (["Beta-blocker: no"], False),
        (["Beta-blocker: unknown"], None),
        (["Medication: aspirin, no beta blockers"], False),
        (["Medication after discharge: atenolol"], None),
        (["Sinus rhythm"], None),
    ],
)
def test_beta_blocker(comments, expected):
    assert takes_beta_blocker(comments) is expected


def test_a_patient_number_does_not_depend_on_the_rest_of_the_path():
    seven = numbered_patient(Path("/a/1.hea"), ["patient 7"])
    assert (
        seven == numbered_patient(Path("/b/Patient007/2.hea")) != numbered_patient(Path("/b/patient8/2.hea"))
    )
    assert numbered_patient(Path("/a/1.hea"), ["age 50, male"]) is None


def test_mitdb(data):
    records = {path.stem: open_recording(path) for path in find_recordings(data / "mitdb")}
    assert sum(len(record.annotations.sample) for record in records.values()) == 109_494
    assert len({record.patient for record in records.values()}) == 47
    assert records["201"].patient == records["202"].patient
    assert records["118"].patient == open_recording(data / "nstdb/118e12").patient
    assert records["114"].leads == ("MLII", "V5")
    assert [records[name].beta_blocker for name in ("100", "102", "113")] == [True, False, False]


def test_ludb_keeps_the_complexes_but_not_the_wave_boundaries(data):
    recording = open_recording(data / "ludb/1")
    assert recording.leads[:2] == ("ii", "v1")
    assert recording.annotations.symbol.tolist() == [""] * 6


@pytest.mark.parametrize(
    ("name", "fs", "leads"),
    [
        ("03700181", 500, ("MCL1",)),
        ("041s", 500, ("I", "V", "III")),
        ("a103l", 250, ("II", "V")),
        ("mixedsignals", 249.89, ("II", "V", "III")),
        ("v102s", 250, ("II", "V")),
    ],
)
def test_windows_of_every_layout_agree_with_wfdb_from_several_threads(data, name, fs, leads):
    recording = open_recording(data / "wfdb-layouts" / name)
    assert (recording.fs, recording.leads) == (pytest.approx(fs), leads)
    whole = wfdb.read_record(recording.path, layout="expanded", channel_names=list(leads)).signals.values
    with ThreadPoolExecutor(4) as pool:
        windows = list(pool.map(lambda start: recording.read(start, start + 777), range(0, 7770, 777)))
    np.testing.assert_allclose(np.hstack(windows), np.array(whole)[:, :7770], atol=1e-5)


def test_every_real_recording_opens(data):
    paths = [
        path
        for name in ("ludb", "nstdb", "wfdb-layouts", "other-formats")
        for path in find_recordings(data / name)
    ]
    assert len(paths) == 100 + 2 + 6 + 8
    for path in paths:
        recording = open_recording(path, ReadOptions(fs=360 if "sample" in path.name else None, unit="raw"))
        assert 0.005 < np.nanstd(recording.read(0, 5000, [0])) < 2, path.name
