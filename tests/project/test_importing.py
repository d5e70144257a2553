import shutil

import numpy as np
import pytest

from qrsapp import InputError, Plan, Project, ReadOptions
from qrsapp.core.parallel import dask_cluster
from qrsapp.core.project import insight


@pytest.fixture
def empty(tmp_path):
    with Project.create(tmp_path / "new.qrsproj") as project:
        yield project


def test_bad_files_are_named_and_the_others_still_load(empty, lab):
    records = lab / "records"
    (records / "sim02.dat").write_bytes((records / "sim02.dat").read_bytes()[:5_000])
    (records / "sim03.dat").unlink()
    (records / "sim04.hea").write_bytes(b"\0\1garbage")
    report = empty.import_paths([records, lab / "nowhere"])
    assert len(report.added) == len(empty.state.records) == 9
    assert sorted(path.stem for path in report.failed) == ["nowhere", "sim02", "sim03", "sim04"]
    assert all(path.stem in str(error) for path, error in report.failed.items())


def test_the_same_record_is_not_doubled_and_namesakes_stay_apart(project, lab, tmp_path):
    from qrsapp.core.records.simulate import write_cohort

    before = project.state
    copy = shutil.copytree(lab / "records", tmp_path / "copy")
    assert len(project.import_paths([copy, copy / "sim01.dat"]).already) == 13
    assert project.state is before
    (tmp_path / "other").mkdir()
    other = write_cohort(tmp_path / "other", seed=1)[0]
    assert project.import_paths([other, other]).added == ["sim01 (2)"]
    assert not project.state.out_of_date(project.state.sets["random"])


def test_a_project_is_refused_more_cases_than_its_limit(empty, lab, monkeypatch):
    monkeypatch.setattr("qrsapp.core.project.importing.MAX_CASES", 500)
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
    settings = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, dask_cluster(cluster.scheduler_address):
        empty.import_paths([lab / "records"])
        remote = empty.study(plan)
        assert cluster.scheduler.n_tasks >= 16
    np.testing.assert_equal(empty.state.measured.arrays, project.state.measured.arrays)
    assert remote.pack() == project.study(plan).pack()


def test_mitdb_whole(empty, data):
    assert not empty.import_paths([data / "mitdb"]).failed
    facts = insight.describe_project(empty.state)
    assert (facts["records"], facts["beats"], facts["patients"]) == (48, 109_494, 47)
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
    assert all("--fs" in str(error) or "--unit" in str(error) for error in report.failed.values())
    assert not empty.import_paths(report.failed, ReadOptions(fs=360, unit="raw")).failed
    assert (np.diff(empty.state.measured.starts) > 0).all()
    assert len(empty.recruit("across", 50, method="coverage").keys) == 50
