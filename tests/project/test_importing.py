import os
import re
import shutil
from functools import partial

import numpy as np
import pytest

from qrsapp import InputError, Plan, Project, ReadOptions
from qrsapp.core import workers
from qrsapp.core.parallel import dask_cluster
from qrsapp.core.project.queries import summary


@pytest.fixture
def empty(tmp_path):
    with Project.create(tmp_path / "new.qrsproj") as project:
        yield project


def test_bad_files_are_named_and_the_others_still_load(empty, lab):
    records = lab / "records"
    (records / "sim02.dat").write_bytes((records / "sim02.dat").read_bytes()[:1])
    (records / "sim03.dat").unlink()
    (records / "sim04.hea").write_bytes(b"\0\1garbage")
    report = empty.import_paths([records, lab / "nowhere"])
    assert len(report.added) == len(empty.state.records) == 9
    assert sorted(path.stem for path in report.failed) == ["nowhere", "sim02", "sim03", "sim04"]
    assert all(path.stem in str(error) for path, error in report.failed.items())


def test_the_same_record_is_not_doubled_and_namesakes_stay_apart(project, lab, tmp_path):
    from qrsapp.core.ecg.simulation.cohort import write_cohort

    before = project.state
    copy = shutil.copytree(lab / "records", tmp_path / "copy")
    assert len(project.import_paths([copy, copy / "sim01.dat"]).already) == 13
    assert project.state is before
    (tmp_path / "other").mkdir()
    other = write_cohort(tmp_path / "other", seed=1)[0]
    assert project.import_paths([other, other]).added == ["sim01 (2)"]
    assert not project.state.out_of_date(project.state.sets["random"])


def test_a_project_is_refused_more_cases_than_its_limit(empty, lab, monkeypatch):
    monkeypatch.setattr("qrsapp.core.project.importing.saving.MAX_CASES", 500)
    report = empty.import_paths([lab / "records"])
    assert 0 < len(empty.state.measured) <= 500
    assert "limit of 500" in str(next(iter(report.failed.values())))


def test_a_moved_project_works_without_its_recordings_and_relinks(lab, tmp_path):
    (tmp_path / "far" / "away").mkdir(parents=True)
    moved = shutil.move(lab / "lab.qrsproj", tmp_path / "far" / "away")
    with Project.open(moved) as project:
        assert project.train("random", "linear").scores("known").tested.any()
        assert project.export(tmp_path / "set.npz", set="random") == 60
        with pytest.raises(InputError, match="Locate recordings"):
            project.recording("sim01")
        assert len(project.locate(lab)) == 12
        assert project.recording("sim01").length == project.state.records[0].length
        project.copy_to(tmp_path / "copy.qrsproj")
    with Project.open(tmp_path / "copy.qrsproj") as copy:
        assert copy.recording("sim12").name == "sim12"


def test_a_changed_recording_is_noticed_but_a_touched_one_is_not(project, lab):
    signal = lab / "records" / "sim01.dat"
    content = signal.read_bytes()
    signal.write_bytes(content)
    assert project.recording("sim01").name == "sim01"
    signal.write_bytes(content[:900] + bytes(30) + content[930:])
    with pytest.raises(InputError, match="has changed"):
        project.recording("sim01")
    assert "sim01" not in project.locate(lab)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_a_dask_cluster_gives_the_same_results(empty, project, lab):
    from distributed import LocalCluster

    plan = Plan(("random", "boundary"), (30,), seeds=2, reference=False)
    settings = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**settings) as cluster, dask_cluster(cluster.scheduler_address):
        empty.import_paths([lab / "records"])
        remote = empty.study(plan)
        assert cluster.scheduler.n_tasks >= 16
    np.testing.assert_equal(empty.state.measured.arrays, project.state.measured.arrays)
    np.testing.assert_equal(remote.pack(), project.study(plan).pack())


def test_mitdb_whole(empty, data):
    assert not empty.import_paths([data / "mitdb"]).failed
    facts = summary.describe_project(empty.state)
    assert (facts["records"], facts["beats"], facts["patients"]) == (48, 109_494, 47)
    assert facts["classes"] == {"N": 90_631, "S": 2_781, "V": 7_236, "Q": 8_846}
    assert facts["label_origins"] == {"file": 109_494}
    assert sum(facts["unmeasurable"].values()) < 50
    for method in ("random", "boundary"):
        empty.recruit(method, method=method)
    random, boundary = (empty.train(name).scores("known").macro_f1 for name in ("random", "boundary"))
    assert boundary > max(random, 96.8)


def test_every_other_real_record_opens_or_names_the_missing_option(empty, data):
    folders = [
        data / name for name in ("wfdb-layouts", "other-formats", "nstdb", "ludb/1.hea", "svdb/800.hea")
    ]
    report = empty.import_paths(folders)
    assert {path.name for path in report.failed} == {"100_sample.csv", "ecg_data_1.csv"}
    assert {error.option for error in report.failed.values()} == {"fs", "unit"}
    assert not empty.import_paths(report.failed, ReadOptions(fs=360, unit="raw")).failed
    assert (np.diff(empty.state.measured.starts) > 0).all()
    assert len(empty.recruit("across", 50, method="coverage").keys) == 50


def test_a_project_or_an_export_named_like_the_record_is_not_taken_for_its_annotations(unlabelled):
    with Project.create(unlabelled.with_suffix(".qrsproj")) as first:
        first.import_paths([unlabelled])
        first.export(unlabelled.with_suffix(".npz"))
    with Project.create(unlabelled.with_name("again.qrsproj")) as again:
        again.import_paths([unlabelled])
        again.export(unlabelled.with_suffix(".npz"), overwrite=True)
    for state in (first.state, again.state):
        assert state.records[0].detected
        assert len(state.measured) > 150


def test_a_copy_with_another_header_is_the_same_record_and_other_options_are_not_ignored(project, unlabelled):
    unlabelled.write_bytes(unlabelled.read_bytes().replace(b"\n", b"\r\n") + b"# checked\r\n")
    assert project.import_paths([unlabelled]).already == [unlabelled.name]
    [error] = project.import_paths([unlabelled], ReadOptions(lead="V1")).failed.values()
    assert "read another way" in str(error)


def test_a_changed_gain_in_a_header_is_noticed(project, lab):
    header = lab / "records" / "sim01.hea"
    header.write_text(re.sub(r"(dat 16) [\d.]+", r"\1 50", header.read_text()))
    with pytest.raises(InputError, match="has changed"):
        project.recording("sim01")


@pytest.mark.skipif(os.name == "nt", reason="Windows lets only administrators and developers make links")
def test_linked_folders_are_searched_once_and_a_closed_one_is_reported(empty, lab, tmp_path, monkeypatch):
    top = tmp_path / "top"
    (top / "closed").mkdir(parents=True)
    (top / "link").symlink_to(lab / "records")
    (top / "loop").symlink_to(top)

    def guarded(real):
        def call(path):
            if str(path).endswith("closed"):
                raise PermissionError(13, "Permission denied", str(path))
            return real(path)

        return call

    for name in ("scandir", "listdir"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    report = empty.import_paths([top])
    assert (len(report.added), report.already) == (12, [])
    assert [str(error) for error in report.failed.values()] == ["closed cannot be read: permission denied."]


def test_tables_agree_in_spelling_hide_their_patients_and_say_how_they_were_read(empty, tmp_path):
    texts = {
        "a.csv": "Patient,DateOfBirth,birth weight,symbol,class\nJane Doe,19500101,3.1,1,Ill\n"
        "Jo Roe,19600101,2.9,2,well\n",
        "b.csv": "patient;Birth Weight;Symbol;class\njane doe;3,3;3;ILL\nAl Poe;3,5;4;Well\n",
    }
    texts["c.csv"] = texts["a.csv"].replace("\n", "\r\n")
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.encode())
    report = empty.import_paths([tmp_path / name for name in texts])
    assert (report.added, report.already) == (["a", "b"], ["c.csv"])
    assert report.notes[0] == "a.csv: class “class”, patient “Patient”, no id column; left out: DateOfBirth."
    assert (empty.state.labels.classes, len(empty.state.patients[0])) == (("Ill", "well"), 3)
    empty.relabel([1], "a longer new class")
    empty.export(tmp_path / "out.csv")
    text = (tmp_path / "out.csv").read_text()
    assert text.startswith("record,sample,time_s,symbol,class,birth weight,symbol (parameter),")
    assert "a longer new class" in text
    assert "Doe" not in text


def test_a_continuous_column_cannot_be_the_class(empty, cancer):
    cancer.write_text(cancer.read_text().replace("diagnosis", "remark").replace("mean area", "outcome"))
    assert "cannot be the class" in str(empty.import_paths([cancer]).failed[cancer])


@pytest.mark.parametrize("how", ["helpers", "threads"])
def test_processes_and_threads_within_a_record_give_the_same_cases(empty, unlabelled, lab, monkeypatch, how):
    paths = [unlabelled, lab / "records" / "sim09.hea"]
    with Project.create(lab / "plain.qrsproj") as plain:
        plain.import_paths(paths)
    if how == "threads":
        monkeypatch.setattr("qrsapp.core.parallel._WORTH_THREADS", 1)
    else:
        helpers, shared_out = workers._Helpers(), workers.shared_out
        monkeypatch.setattr(
            "qrsapp.core.parallel.shared_out",
            lambda read, *rest: shared_out(partial(helpers.run, read), *rest),
        )
    assert len(empty.import_paths(paths).added) == 2
    np.testing.assert_equal(empty.state.measured.arrays, plain.state.measured.arrays)


def test_a_recording_still_shows_when_its_annotation_file_is_spoiled(project, lab):
    (lab / "records" / "sim01.atr").write_bytes(b"x")
    assert project.recording("sim01").length == project.state.records[0].length


def test_a_record_that_could_not_be_loaded_again_is_not_stored(empty, lab, monkeypatch):
    from qrsapp.core.project.importing import recordings

    measure = recordings.measure_recording
    monkeypatch.setattr(
        recordings,
        "measure_recording",
        lambda one, sample, *rest: measure(one, sample[one.name == "sim01" :], *rest),
    )
    report = empty.import_paths([lab / "records" / f"sim0{number}.hea" for number in (1, 2)])
    assert ([path.stem for path in report.failed], report.added) == (["sim01"], ["sim02"])


def test_small_records_are_committed_together(empty, lab, monkeypatch):
    monkeypatch.setattr("qrsapp.core.project.importing.reading._BATCH_S", 1e9)
    statements = []
    empty._store.db.set_trace_callback(statements.append)
    assert len(empty.import_paths(sorted((lab / "records").glob("*.hea"))[:4]).added) == 4
    assert statements.count("BEGIN IMMEDIATE") == 1
