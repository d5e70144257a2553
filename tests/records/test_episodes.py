import datetime

import edfio
import numpy as np
import pytest
import wfdb

from qrsapp.core.annotations.episodes import Episode, in_force
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.errors import InputError
from qrsapp.core.records import ReadOptions, find_recordings, open_recording, read_annotations
from qrsapp.core.records.formats.wfdb_writing import write_annotations, write_excerpt

NO_BEATS = np.array([], int), np.array([], str)


def record(folder, marks, leads=("II", "V1"), start=""):
    lines = [f"r {len(leads)} 250 1000 {start}", *(f"r.dat 16 200/mV 16 0 0 0 0 {lead}" for lead in leads)]
    (folder / "r.hea").write_text("\n".join(lines) + "\n")
    np.repeat(np.arange(1000, dtype="<i2"), len(leads)).tofile(folder / "r.dat")
    sample, symbol, note, subtype = zip(*marks, strict=True)
    wfdb.write_annotations(
        folder / "r.atr",
        wfdb.Annotation("r", "atr", np.array(sample), list(symbol), np.array(subtype), aux_note=list(note)),
    )
    return open_recording(folder / "r.hea")


def episode_marks(path):
    marks = wfdb.read_annotations(path)
    rows = zip(marks.sample.tolist(), marks.symbol, marks.aux_note, marks.subtype.tolist(), strict=True)
    return [
        (at, kind, note.strip("\0"), sub * (kind == "~")) for at, kind, note, sub in rows if kind in "+~[]"
    ]


def spans(recording):
    return [(each.start, each.stop, each.kind) for each in recording.episodes]


def test_a_file_without_beats_gives_its_episodes_and_they_go_out_as_they_came(tmp_path):
    marks = [
        (10, "+", "(AFIB", 0),
        (100, "+", "(AFIB", 0),
        (200, "[", "", 0),
        (210, "+", "(VFL", 0),
        (290, "+", "(SBR", 0),
        (300, "]", "", 0),
        (400, "+", "(NOISE", 0),
        (500, "+", "(HGEA", 0),
        (900, "[", "", 0),
    ]
    recording = record(tmp_path, marks, start="13:05:30 01/02/2003")
    assert (recording.annotations, recording.start_s) == (None, 13 * 3600 + 5 * 60 + 30)
    assert [span for span in spans(recording) if span[2] != "bracketed"] == [
        (10, 100, "AF"),
        (100, 200, "AF"),
        (200, 300, "VF"),
        (300, 400, "sinus"),
        (400, 500, "noise"),
        (500, 900, "other"),
        (900, 1000, "VF"),
    ]
    assert {(each.origin, each.author) for each in recording.episodes} == {(Origin.FILE, "atr")}
    write_annotations(tmp_path / "r.out", *NO_BEATS, 250, None, in_force(recording.episodes))
    assert episode_marks(tmp_path / "r.out") == marks


def test_noise_is_where_no_measured_lead_is_readable(tmp_path):
    subtypes = [0, 0x01, 0x02, 0x22, 0x66, 0x33, -1]
    marks = [(100 * n, "~", "", subtype) for n, subtype in enumerate(subtypes, 1)]
    recording = record(tmp_path, marks, leads=("RESP", "V1", "II"))
    assert [kind for *_, kind in spans(recording)] == "clean clean noisy noisy noise noisy noise".split()
    excerpt = open_recording(write_excerpt(tmp_path, "cut", recording, 350, 650, *NO_BEATS))
    assert spans(excerpt) == [(0, 50, "noisy"), (50, 150, "noisy"), (150, 250, "noise"), (250, 300, "noisy")]
    assert [each.mark for each in excerpt.episodes][:2] == ["~2", "~34"]


def test_free_text_on_a_rhythm_mark_is_not_kept(tmp_path):
    recording = record(tmp_path, [(5, "+", "(Roe fainted", 0), (50, "+", "(N Roe", 0)])
    assert [(each.kind, each.mark) for each in recording.episodes] == [("sinus", "(N")]


def test_detected_episodes_are_written_as_one_rhythm_at_a_time(tmp_path):
    found = [(100, 500, "AF"), (200, 250, "VT"), (500, 600, "VF"), (600, 700, "noise"), (700, 800, "lost")]
    episodes = [Episode(*each) for each in [*found, (900, 1000, "bigeminy")]]
    write_annotations(tmp_path / "r.auto", *NO_BEATS, 250, None, episodes, 1000)
    assert episode_marks(tmp_path / "r.auto") == [
        (100, "+", "(AFIB", 0),
        (200, "+", "(VT", 0),
        (250, "+", "(AFIB", 0),
        (500, "[", "", 0),
        (500, "+", "(VF", 0),
        (600, "]", "", 0),
        (600, "+", "(N", 0),
        (600, "~", "", -1),
        (700, "~", "lost", -1),
        (800, "~", "", 0),
        (900, "+", "(B", 0),
    ]


def test_a_second_annotation_file_is_read_from_anywhere(tmp_path):
    recording = record(tmp_path, [(5, "+", "(N", 0)])
    (tmp_path / "x.txt").write_text(
        "0:00.400 100 + 0 0 0\t(AFL,x\n0:00.800 200.0 V 0 0 0\n0:02.0 500 ~ -1 0 0\n"
    )
    second = read_annotations(recording, tmp_path / "x.txt")
    assert spans(second) == [(100, 1000, "flutter"), (500, 1000, "noise")]
    assert second.annotations.symbol.tolist() == ["V"]
    write_annotations(tmp_path / "r.bob", *NO_BEATS, 250)
    with pytest.raises(InputError, match="no beats or episodes"):
        read_annotations(recording, tmp_path / "r.bob")


def test_edf_rhythm_events(tmp_path):
    events = [(1, 2, "Atrial fibrillation"), (4, None, "(VT"), (6, None, "(N"), (7, 1, "Roe woke")]
    edfio.Edf(
        [edfio.EdfSignal(np.sin(np.arange(1000)), 100, label="ECG", physical_dimension="mV")],
        starttime=datetime.time(22, 30),
        annotations=[edfio.EdfAnnotation(*event) for event in events],
    ).write(tmp_path / "n.edf")
    recording = open_recording(tmp_path / "n.edf")
    assert spans(recording) == [(100, 300, "AF"), (400, 600, "VT"), (600, 1000, "sinus")]
    assert recording.start_s == 22.5 * 3600
    assert open_recording(tmp_path / "n.edf", ReadOptions(annotator="none")).episodes == ()


@pytest.mark.parametrize("database", ["mitdb", "vfdb", "cudb"])
def test_real_marks_go_out_exactly(data, tmp_path, database):
    for path in find_recordings(data / database):
        recording = open_recording(path)
        write_annotations(tmp_path / "r.out", *NO_BEATS, recording.fs, None, recording.episodes)
        assert episode_marks(tmp_path / "r.out") == episode_marks(path.with_suffix(".atr")), path.name
        if path.stem == "207":
            assert sum(each.kind == "VF" for each in recording.episodes) == 6
