"""What is derived is remade when it is stale or damaged, and two versions of it never mix."""

import shutil

import numpy as np
import pytest
import wfdb
from threadpoolctl import threadpool_limits

from qrsapp import InputError, Project, ReadOptions
from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.ecg import measurement
from qrsapp.core.ecg.features import measure


def everything(state):
    columns = state.measured.columns | state.measured.arrays | {"waves": state.cases.waves}
    return {name: column[:].copy() for name, column in columns.items()}


@pytest.fixture
def next_version(monkeypatch):
    """Call it to become a release that measures every QRS as half as wide again."""
    delineate = measure.delineate

    def wider(*arguments):
        onset, end = delineate(*arguments)
        return 1.5 * onset, 1.5 * end

    def become():
        monkeypatch.setattr(measure, "delineate", wider)
        monkeypatch.setattr(measurement, "_SIGNAL_REVISION", 99)
        measurement.current_stamp.cache_clear()

    yield become
    measurement.current_stamp.cache_clear()


def test_a_new_version_measures_again_and_an_old_model_keeps_its_results_and_calls(lab, next_version):
    with Project.open(lab / "lab.qrsproj") as project:
        project.remove("record", "sim12")
        old, calls = project.state, project.predict("coverage")
    next_version()
    with Project.open(lab / "lab.qrsproj") as project:
        state = project.state
        ratio = state.cases.column("qrs_ms") / old.cases.column("qrs_ms")
        assert np.nanmedian(ratio) == pytest.approx(1.5)
        np.testing.assert_array_equal(state.sets["coverage"].keys, old.sets["coverage"].keys)
        assert (
            state.model("coverage").scores("known").macro_f1 == old.model("coverage").scores("known").macro_f1
        )
        np.testing.assert_array_equal(project.predict("coverage").classes, calls.classes)
        project.import_paths([lab / "records" / "sim12.hea"])
        with pytest.raises(InputError, match="train it again"):
            project.predict("coverage", "sim12")
        project.train("coverage", cross_validate=False)
        assert len(project.predict("coverage", "sim12").classes) > 100


def test_a_model_outlives_a_new_first_guess(lab, next_version, monkeypatch):
    with Project.open(lab / "lab.qrsproj") as project:
        project.remove("record", "sim12")
    monkeypatch.setattr(measurement, "_GUESS_REVISION", 99)
    measurement.current_stamp.cache_clear()
    with Project.open(lab / "lab.qrsproj") as project:
        project.import_paths([lab / "records" / "sim12.hea"])
        assert len(project.predict("coverage", "sim12").classes) > 100


def test_the_model_files_of_release_2_0_0_are_served():
    assert measurement.current_stamp().of_parameters == "2-73a8246aef5f 6-2cf8d654-8f13d74d58f7"


def test_a_record_that_cannot_be_measured_again_stays_out_until_it_is_located(lab, next_version, tmp_path):
    (tmp_path / "away").mkdir()
    for path in (lab / "records").glob("sim02.*"):
        shutil.move(path, tmp_path / "away")
    next_version()
    with Project.open(lab / "lab.qrsproj") as project:
        span = project.state.span("sim02")
        assert not project.state.cases.measurable[span].any()
        assert "waiting for its recording" in project.state.flaw(span.start + 5)
        assert project.locate(tmp_path / "away") == ["sim02"]
        assert project.state.cases.measurable[span].mean() > 0.95


@pytest.mark.parametrize("at_hand", [True, False])
def test_a_damaged_measurement_is_made_again(lab, at_hand):
    path = lab / "lab.qrsproj"
    with Project.open(path) as project:
        before, some = project.state, project.state.cases.column("qrs_ms")[100:104].tobytes()
    content = bytearray(path.read_bytes())
    content[content.index(some)] ^= 1
    path.write_bytes(content)
    if not at_hand:
        shutil.rmtree(lab / "records")
    with Project.open(path) as project:
        expected = before.cases.column("qrs_ms").copy()
        expected[before.span("sim01")] += 0 if at_hand else np.nan
        np.testing.assert_allclose(project.state.cases.column("qrs_ms"), expected, rtol=1e-5)
        np.testing.assert_array_equal(project.state.labels.own, before.labels.own)


def test_an_edit_measures_only_its_stretch_and_gives_what_a_whole_measurement_would(lab, monkeypatch):
    monkeypatch.setattr(measurement, "_STRETCH_S", 60)
    # The number of threads changes the last bit of a matrix product.
    with threadpool_limits(1), Project.create(lab / "short.qrsproj") as project:
        project.import_paths([lab / "records" / "sim01.hea"])
        before, sample = project._store.shelf("measurement"), int(project.state.samples[20])
        project.move_beat("sim01", sample, sample + 12)
        after, edited = project._store.shelf("measurement"), project.state
        assert [before[name] == after[name] for name in before] == [False, True, True]
        with project._journal.action():
            for item in after.values():
                project._store.remove(item)
        np.testing.assert_equal(*(everything(each) for each in (project.state, edited)))


def test_an_edit_shares_the_other_records_beats_with_the_state_before(project):
    before, samples = project.state, project.state.samples
    untouched = everything(before)
    project.delete_beats([before.span("sim02").start + 9])
    project.add_beat("sim03", int(samples[before.span("sim03").start + 5]) + 100)
    assert project.state.cases.waves.base is before.cases.waves
    with Project.open(project.path) as again:
        np.testing.assert_equal(everything(project.state), everything(again.state))
        np.testing.assert_array_equal(project.state.cases.waves[300], again.state.cases.waves[300])
    np.testing.assert_equal(everything(before), untouched)


def test_a_files_episodes_go_out_as_they_came_in(data, tmp_path):
    def marks(path):
        read = wfdb.read_annotations(path.with_suffix(""), annotator=path.suffix[1:])
        found = zip(read.sample.tolist(), read.symbol, read.aux_note, read.subtype.tolist(), strict=True)
        return [(at, mark, note.rstrip("\0"), kind) for at, mark, note, kind in found if mark in "+~[]"]

    with Project.create(tmp_path / "p.qrsproj") as project:
        project.import_paths([data / "mitdb" / "207.hea"])
        project.export(tmp_path / "207.rev", record="207")
    assert len(marks(tmp_path / "207.rev")) == 24 + 15 + 2 * 6
    assert marks(tmp_path / "207.rev") == marks(data / "mitdb" / "207.atr")


def test_an_episode_is_marked_retyped_rejected_and_undone(project):
    def stated():
        return [
            (e.start, e.stop, e.kind) for e in project.state.episodes("sim01") if e.origin == Origin.CONFIRMED
        ]

    project.mark_episode("sim01", 1000, 9000, "AF")
    project.mark_episode("sim01", 2000, 9000, "flutter", replacing=Episode(1000, 9000, "AF"))
    project.reject_episode("sim01", Episode(4000, 5000, "flutter"))
    assert stated() == [(2000, 4000, "flutter"), (5000, 9000, "flutter")]
    project.undo()
    project.undo()
    assert stated() == [(1000, 9000, "AF")]
    with pytest.raises(InputError, match="start before it ends"):
        project.mark_episode("sim01", 9000, 1000, "AF")


def test_beats_are_detected_where_the_file_left_off(lab, tmp_path):
    from qrsapp.core.records.formats.wfdb_writing import write_annotations

    with Project.open(lab / "lab.qrsproj") as whole:
        samples, fs = whole.state.samples[whole.state.span("sim01")], whole.state.record("sim01").fs
    write_annotations(lab / "records" / "sim01.atr", samples[:40], np.full(40, "N"), fs)
    with Project.create(tmp_path / "p.qrsproj") as project:
        project.import_paths([lab / "records" / "sim01.hea"], ReadOptions(annotator="atr"))
        assert abs(project.detect_beats("sim01") - (len(samples) - 40)) <= 2
        assert not {"unannotated", "pause"} & {each.kind for each in project.state.rhythm("sim01").episodes}
