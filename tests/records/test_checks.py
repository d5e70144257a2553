"""The checks that hold for every format: the lead, the labels, the time base, and what was left out."""

import os
import pickle
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records import FORMATS, ReadOptions, checksum, find_recordings, open_recording, with_events
from qrsapp.core.records.text import blocks
from qrsapp.core.records.text.sheet import looks_like_table


def asked(path, **options):
    with pytest.raises(MissingOptionError) as caught:
        open_recording(path, ReadOptions(**options))
    assert "--" not in str(caught.value)
    return caught.value.option


@pytest.mark.parametrize("beating", ["V2", "AUX3", "Chest", "C4", "EKG Thorax"])
def test_the_channel_with_heartbeats_is_measured(heart, beating):
    path = heart.header({"II": heart.noise, "Resp": heart.mv, "V1": 0 * heart.mv, beating: -heart.mv})
    for options in (ReadOptions(), ReadOptions("none")):
        recording = open_recording(path, options)
        assert recording.leads == (beating,)
    assert recording.notes[0].startswith("No heartbeats were seen in II")
    assert recording.notes[1] == "Channels left out: II, Resp, V1."
    assert open_recording(path, ReadOptions(lead="II")).leads[:2] == ("II", "V1")


def test_without_heartbeats_a_named_lead_opens_and_an_unnamed_one_is_asked_for(heart):
    fibrillation = np.sin(np.arange(6000) / 6)
    assert open_recording(heart.header({"II": fibrillation, "V1": heart.noise})).leads == ("II", "V1")
    assert asked(heart.edf(channels={"D1": heart.noise, "B7": -heart.noise})) == "lead"


def test_labels_that_miss_the_complexes_are_asked_about(heart):
    heart.labels(heart.beats + 80)
    assert asked(heart.header()) == "annotator"
    taken = open_recording(heart.header(), ReadOptions("atr"))
    assert len(taken.annotations.sample) == 32 and "do not sit on its QRS" in taken.notes[0]


@pytest.mark.parametrize("origin", [0, 77, 20_000])
def test_labels_of_a_cut_file_count_from_whichever_start_fits(heart, tmp_path, origin):
    first = origin or 450
    (tmp_path / "r.csv").write_text(
        "sample,II (mV)\n" + "".join(f"{first + n},{v}\n" for n, v in enumerate(heart.mv))
    )
    heart.labels(heart.beats + origin)
    assert (
        open_recording(tmp_path / "r.csv", ReadOptions(fs=200)).annotations.sample.tolist()
        == heart.beats.tolist()
    )


def test_rdann_text_that_counts_frames_is_placed_by_its_times(heart, tmp_path):
    frames = heart.beats // 4
    (tmp_path / "r_ann.txt").write_text("".join(f"0:{n / 50:06.3f} {n} N 0 0 0\n" for n in frames))
    assert open_recording(heart.header()).annotations.sample.tolist() == (4 * frames).tolist()
    assert not looks_like_table(tmp_path / "r_ann.txt")


def test_a_beat_marked_in_each_channel_is_one_beat(heart):
    heart.labels(np.column_stack([heart.beats - 3, heart.beats]).ravel(), chan=np.tile([0, 1], 32))
    recording = open_recording(heart.header({"V5": heart.mv, "II": heart.mv}))
    assert recording.annotations.sample.tolist() == heart.beats.tolist()


def test_heartbeats_without_labels_are_not_annotated_and_silence_is_left_as_a_pause(heart):
    beats, signal = heart.beats, heart.mv.copy()
    signal[beats[4] + 90 : beats[9] - 30] = 0
    heart.labels(np.r_[beats[:5], beats[9:15], beats[20:26]])
    episodes = open_recording(heart.header({"II": signal})).episodes
    assert [(each.start, each.stop, each.kind) for each in episodes] == [
        (beats[14] + 100, beats[20] - 50, "unannotated"),
        (beats[25] + 100, 6000, "unannotated"),
    ]


def test_a_few_events_label_detected_beats_and_markers_label_none(heart):
    events = [(beat, "PVC") for beat in heart.beats[[3, 4, 5, 20]]]
    recording = open_recording(heart.edf([*events, (heart.beats[8], "A"), (heart.beats[9] + 90, "Roe woke")]))
    assert recording.annotations is None and "Roe" not in str(recording.notes)
    beats = with_events(recording, heart.beats + 2)
    assert len(beats.sample) == 32 and np.flatnonzero(beats.symbol).tolist() == [3, 4, 5, 20]


def test_a_file_of_only_the_ectopic_beats_gives_events(heart):
    heart.labels(heart.beats[::4], "V")
    recording = open_recording(heart.header())
    assert recording.annotations is None and len(recording.events.sample) == 8


def test_beats_with_an_unknown_word_are_kept_and_the_word_is_named(heart):
    events = [(beat, "Extra" if n == 7 else "Normal") for n, beat in enumerate(heart.beats)]
    recording = open_recording(heart.edf([*events, (heart.beats[3], "Roe coughed")]))
    assert recording.annotations.symbol.tolist() == ["N"] * 7 + [""] + ["N"] * 24
    assert "“Extra” (1)" in recording.notes[0] and b"Roe" not in pickle.dumps(recording)


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("Resp sampling rate: 25 Hz\nECG sampling rate: 200 Hz\nII (mV)", "{mv}"),
        ("Filtre passe-bas;150 Hz\nFréquence;200 Hz\nUnité;mV\n", "{mv}"),
        ("Interval=\t0.005 s\nII (mV)", "{mv}"),
        ("Tiempo,II (mV)", "{s},{mv}"),
        ("II (mV),ms since start", "{mv},{ms}"),
        ("time (min),II (mV)", "{minutes:.9f},{mv}"),
        ("Stamp,Flag,ECG\nms,code,mV", "{ms},1,{mv}"),
        (
            "a.acq\n5 msec/sample\n2 channels\nRSP\nVolts\nECG\nmV\nsec\tCH1\tCH2\t\n\t6000\t6000\t",
            "{s}\t1\t{mv}\t",
        ),
    ],
    ids=range(8),
)
def test_the_rate_is_known_by_its_unit_and_a_time_column_by_its_values(heart, heading, row):
    recording = open_recording(heart.text(heading, row))
    assert (recording.fs, recording.length) == (200, 6000)
    np.testing.assert_allclose(recording.read(0, 6000), [heart.mv], atol=1e-6)


def test_rates_that_disagree_are_asked_about(heart):
    assert asked(heart.text("fs = 500\ntime (s),II (mV)", "{s},{mv}")) == "fs"
    path = heart.text("Sample rate A: 100 Hz\nSample rate B: 200 Hz\nII (mV)")
    assert asked(path) == "fs"
    assert open_recording(path, ReadOptions(fs=200)).fs == 200


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("t,II (mV)", "{s},{mv}"),
        ("fs=200\nsample,II (mV)", "{n},{mv}"),
        ("time,II (mV)", "9:30:{s:06.3f},{mv}"),
    ],
)
def test_missing_rows_are_gaps(heart, monkeypatch, heading, row):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", 5000)
    missing = [50, *range(1000, 1400), 3000, 3002, 5998]
    recording = open_recording(heart.text(heading, row, sorted({*range(6000)} - {*missing})))
    expected = heart.mv.copy()
    expected[missing] = np.nan
    assert (recording.fs, recording.length) == (200, 6000) and "gaps: 5" in recording.notes[0]
    np.testing.assert_allclose(recording.read(0, 6000), [expected], atol=1e-6)
    assert np.isnan(recording.read(1100, 1200)).all()
    assert recording.start_s == (9.5 * 3600 if ":" in row else None)


@pytest.mark.parametrize("fs", [128, 360, 512, 700, 900, 960, 1024, 2048])
def test_times_rounded_to_milliseconds_make_no_gaps(tmp_path, fs):
    (tmp_path / "r.csv").write_text(
        "t,II (mV)\n" + "".join(f"{n / fs:.3f},{n % 7}\n" for n in range(5 * fs + 1))
    )
    recording = open_recording(tmp_path / "r.csv")
    assert (recording.fs, recording.length) == (fs, 5 * fs + 1)


@pytest.mark.parametrize("heading", ["# fs = 200\n# Signal type: Pleth", "# fs = 200\nResp (mV)"])
def test_a_file_that_says_it_is_no_ecg_is_refused(heart, heading):
    with pytest.raises(InputError, match="not an ECG"):
        open_recording(heart.text(heading), ReadOptions(unit="mV"))


def test_a_short_file_opens_with_what_it_has(heart):
    edf = heart.edf()
    edf.write_bytes(edf.read_bytes()[:-10])
    for path, length in ((heart.header(line="200 9000"), 6000), (edf, 5800)):
        recording = open_recording(path)
        assert recording.length == length and "cut short" in recording.notes[0]
        np.testing.assert_allclose(recording.read(0, length), [heart.mv[:length]], atol=1e-3)


@pytest.mark.parametrize("micro", [b"\xb5V ", "µV".encode(), "μV".encode()])
def test_an_odd_part_of_an_edf_file_does_not_refuse_it(heart, micro):
    path = heart.edf([(100, "Geraet")])
    path.write_bytes(path.read_bytes().replace(b"768     ", b"99999999", 1))  # the header's own length
    path.write_bytes(path.read_bytes().replace(b"uV ", micro, 1).replace(b"Geraet", b"Ger\xe4t!"))
    np.testing.assert_allclose(open_recording(path).read(0, 6000), [heart.mv], atol=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("upper", [(), (".hea",), (".dat", ".atr"), (".hea", ".dat")])
def test_a_header_opens_in_any_encoding_and_letter_case(heart, tmp_path, capfd, encoding, upper):
    header = heart.header(line="200 6000 3-May-2001 10:00:00")
    heart.labels(heart.beats)
    digest = checksum(open_recording(header))
    header.write_text(header.read_text(), encoding)
    for suffix in upper:
        header.with_suffix(suffix).rename(tmp_path / f"r{suffix.upper()}")
    recording = pickle.loads(pickle.dumps(open_recording(*find_recordings(tmp_path))))
    assert (checksum(recording), len(recording.annotations.sample)) == (digest, 32)
    np.testing.assert_allclose(recording.read(0, 6000), [heart.mv], atol=1e-6)
    assert capfd.readouterr() == ("", "")


def test_a_gain_of_zero_is_not_calibrated(heart):
    header = heart.header()
    header.write_text(header.read_text().replace("1000/mV", "0"))
    recording = open_recording(header)
    assert not recording.calibrated
    np.testing.assert_allclose(recording.read(0, 6000), [5 * heart.mv], atol=1e-5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x 1 200 6000\nr.dat 16:2000000000 200 16 0 0 0 0 II", "skew"),
        ("x 1 20000 20000000000\n~ 0 200 16 0 0 0 0 II", "null signals"),
        ("x/2 1 20000\nr 6000\n~ 20000000000", "holds only 6,000"),
    ],
)
def test_a_small_header_cannot_claim_vast_work(heart, tmp_path, text, cause):
    heart.header()
    (tmp_path / "x.hea").write_text(text + "\n")
    with pytest.raises(InputError, match=cause):
        open_recording(tmp_path / "x.hea")


def test_a_large_folder_is_not_listed_for_each_recording(heart, tmp_path, monkeypatch):
    for number in range(200):
        heart.header(name=f"r{number}")
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    monkeypatch.setattr("qrsapp.core.records.folders._REUSE_S", 1)
    for number, path in enumerate(find_recordings(tmp_path)):
        (tmp_path / f"journal{number}").touch()
        open_recording(path)
    assert len(listed) == 1


def test_a_formatted_empty_cell_at_the_far_edge_of_a_workbook_is_nothing(heart, tmp_path):
    book = openpyxl.Workbook()
    for row in [["t", "II（mV）"], *([n / 200, value] for n, value in enumerate(heart.mv[:400]))]:
        book.active.append(row)
    for cell in ("XFD3", "XFD1048576"):
        book.active[cell].number_format = "0.0"
    book.save(tmp_path / "r.xlsx")
    np.testing.assert_allclose(open_recording(tmp_path / "r.xlsx").read(0, 400), [heart.mv[:400]], atol=1e-6)


def test_a_stated_rate_keeps_the_gaps_and_reads_faulty_times_as_evenly_spaced(heart):
    path = heart.text("t,II (mV)", "{s},{mv}", [*range(500), *range(900, 1000)])
    assert open_recording(path, ReadOptions(fs=200)).length == 1000
    path = heart.text("t,II (mV)", "{s},{mv}", [*range(500), *range(100)])
    recording = open_recording(path, ReadOptions(fs=200))
    assert recording.length == 600 and "evenly spaced" in recording.notes[0]


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("Start time: 2:05:09 PM", 14 * 3600 + 309),
        ('{"date": "2001-2-3", "device": "20:16:02:26:60:88", "time": "7:3:47.29"}', 7 * 3600 + 227),
        ("Recording length: 00:10:00", None),
    ],
)
def test_the_start_of_a_text_signal(heart, line, start):
    assert open_recording(heart.text(f"# {line}\n# fs = 200\nII (mV)")).start_s == start


def test_a_missing_or_short_file_of_another_channel_leaves_the_ecg_whole(heart, tmp_path):
    header = heart.header()
    others = "gone.dat 16 200 16 0 0 0 0 V1\nshort.dat 16 200 16 0 0 0 0 V2\n"
    header.write_text(header.read_text().replace("r 1", "r 3") + others)
    (tmp_path / "short.dat").write_bytes(bytes(100))
    recording = open_recording(header)
    assert recording.notes == ("Channels left out: V1, V2.",) and len(checksum(recording)) == 64
    np.testing.assert_allclose(recording.read(0, recording.length), [heart.mv], atol=1e-6)
    (tmp_path / "r.atr").write_bytes(b"\1")
    assert asked(header) == "annotator"


@pytest.mark.parametrize("line", ["Type: Event", "Channel: chest", "Signal: ECG and PPG"])
def test_a_preamble_that_only_mentions_something_else_does_not_refuse(heart, line):
    assert open_recording(heart.text(f"# {line}\n# fs = 200\n# unit: mV")).length == 6000


def test_the_manual_lists_the_readers_table():
    manual = (Path(__file__).parents[2] / "docs/importing.md").read_text("utf-8")
    for each in FORMATS:
        assert f"| {each.title} | `{'`, `'.join(each.suffixes)}` | {each.labels} |" in manual
