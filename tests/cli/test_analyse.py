import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import wfdb

import qrsapp
from qrsapp import InputError, Project, ReadOptions
from qrsapp.cli import run
from qrsapp.core.analysis.files import EPISODE_KINDS
from qrsapp.core.learn.model_file import write_model
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.records import open_recording
from qrsapp.core.records.formats.wfdb_writing import write_signal


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def copied(header, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for suffix in (".dat", ".atr", ".hea"):
        shutil.copy(header.with_suffix(suffix), folder)
    return folder / header.name


@pytest.fixture
def headers(lab):
    return sorted((lab / "records").glob("*.hea"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results" / "run"


def test_the_results_are_those_of_an_import(headers, out, tmp_path):
    """A pause and a gap are cut into the record, which is named like a formula."""
    recording = open_recording(headers[0])
    signal, fs = recording.read(0, recording.length), round(recording.fs)
    signal[:, 20 * fs : 28 * fs] = np.random.default_rng(0).normal(0, 0.01, (len(signal), 8 * fs))
    signal[:, 40 * fs : 46 * fs] = np.nan
    write_signal(tmp_path / "cut.hea", signal, fs, recording.leads, [])
    (tmp_path / "cut.hea").rename(tmp_path / "=1+2.hea")
    assert qrsapp.analyse(tmp_path / "=1+2.hea", out).analysed == ["=1+2"]
    with Project.create(tmp_path / "a.qrsproj") as project:
        project.import_paths([tmp_path / "=1+2.hea"])
        state = project.state
    beats, episodes = table(out / "=1+2.beats.csv"), table(out / "=1+2.episodes.csv")
    assert list(beats[0]) == ["sample", "time_s", "symbol", "confidence"]
    assert [int(each["sample"]) for each in beats] == state.measured.sample.tolist()
    assert [each["symbol"] for each in beats] == state.labels.symbol.tolist()
    assert [float(each["confidence"]) for each in beats] == pytest.approx(state.labels.confidence, abs=1e-3)
    found = [each for each in state.rhythm("=1+2").episodes if each.kind in EPISODE_KINDS]
    assert episodes == [
        {"start_s": f"{e.start / fs:.3f}", "stop_s": f"{e.stop / fs:.3f}", "kind": e.kind} for e in found
    ]
    assert {"pause", "lost"} <= {each["kind"] for each in episodes}
    marks = wfdb.read_annotations(out / "=1+2.auto")
    assert [s for s in marks.symbol if s not in "+~[]"] == state.labels.symbol.tolist()
    (row,) = table(out / "summary.csv")
    assert (row["record"], int(row["beats"])) == ("'=1+2", len(beats))
    assert float(row["lost_s"]) == pytest.approx(6, abs=1)


def test_an_annotator_gives_only_the_times(headers, out):
    beats = open_recording(headers[0]).annotations
    marks = wfdb.Annotation("x", "atr", sample=beats.sample[::2], symbol=["/"] * len(beats.sample[::2]))
    wfdb.write_annotations(headers[0].with_suffix(".half"), marks)
    assert run(["analyse", str(headers[0]), "--out", str(out), "--annotator", "half"]) == 0
    rows = table(out / f"{headers[0].stem}.beats.csv")
    assert [int(each["sample"]) for each in rows] == beats.sample[::2].tolist()
    assert "N" in {each["symbol"] for each in rows}


def test_a_recording_without_beats_has_its_files(tmp_path, out):
    write_signal(tmp_path / "flat.hea", np.zeros((1, 5000)), 250, ["II"], [])
    assert not qrsapp.analyse([tmp_path / "flat.hea"], out).failed
    assert table(out / "flat.beats.csv") == []
    assert table(out / "flat.episodes.csv") == [{"start_s": "0.000", "stop_s": "20.000", "kind": "lost"}]
    assert table(out / "summary.csv")[0]["mean_bpm"] == ""
    assert (out / "flat.auto").exists()


def test_a_bad_file_is_reported_and_the_rest_are_done(headers, out, tmp_path, capsys):
    (tmp_path / "bad.edf").write_bytes(b"0       no")
    paths = map(str, [tmp_path / "bad.edf", headers[0], tmp_path / "absent.hea"])
    assert run(["analyse", *paths, "--out", str(out), "--json"]) == 1
    printed = capsys.readouterr()
    assert "bad.edf" in printed.err
    assert (json.loads(printed.out)["analysed"], len(json.loads(printed.out)["failed"])) == (
        [headers[0].stem],
        2,
    )
    assert len(table(out / "summary.csv")) == 1


def test_a_rerun_does_only_what_has_changed(headers, tmp_path, monkeypatch):
    """The results lie among the recordings."""
    folder = tmp_path / "both"
    first, second = (copied(each, folder) for each in headers[:2])

    def redone(options=None):
        report = qrsapp.analyse(folder, folder, options)
        assert (report.failed, len(table(report.summary))) == ({}, 2)
        return report.analysed

    both = [first.stem, second.stem]
    assert (redone(), redone()) == (both, [])
    signal = second.with_suffix(".dat")
    signal.write_bytes(b"\1\0" + signal.read_bytes()[2:])
    assert redone() == [second.stem]
    first.with_suffix(".episodes.csv").unlink()
    assert redone() == [first.stem]
    assert (redone(ReadOptions("atr")), redone(ReadOptions("atr"))) == (both, [])
    shutil.copy(first.with_suffix(".auto"), first.with_suffix(".atr"))
    assert redone(ReadOptions("atr")) == [first.stem]
    monkeypatch.setattr("qrsapp.core.analysis.batch.VERSION", "99")
    assert redone(ReadOptions("atr")) == both


def test_a_cancelled_run_resumes(headers, out):
    def stop(fraction, text):
        if text.startswith("Analysed 1 "):
            progress.cancel.set()

    progress = Progress(stop)
    with pytest.raises(CancelledError):
        qrsapp.analyse(headers[:6], out, progress=progress)
    report = qrsapp.analyse(headers[:6], out)
    assert headers[0].stem in report.skipped
    assert len(table(report.summary)) == 6


def test_recordings_of_one_name_are_kept_apart_across_runs(headers, out, tmp_path):
    name = headers[0].stem
    a, b, c = (copied(headers[0], tmp_path / place) for place in ("a", "b", "later/a"))
    assert qrsapp.analyse([a, b, a.with_suffix(".dat")], out).analysed == [f"a_{name}", f"b_{name}"]
    assert qrsapp.analyse([c], out).analysed == [name]
    assert qrsapp.analyse([b], out).skipped == [f"b_{name}"]
    assert [row["source"] for row in table(out / "summary.csv")][:2] == [f"a/{name}.hea", f"b/{name}.hea"]


def test_no_source_or_other_file_is_replaced(headers):
    folder, marks = headers[0].parent, headers[0].with_suffix(".auto")
    before = shutil.copy(headers[0].with_suffix(".atr"), marks).read_bytes()
    (error,) = qrsapp.analyse(headers[0], folder).failed.values()
    assert "no analysis wrote it" in str(error)
    (error,) = qrsapp.analyse(headers[0], folder, ReadOptions("auto"), overwrite=True).failed.values()
    assert "is a source file" in str(error)
    assert marks.read_bytes() == before
    (folder.parent / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match="no analysis wrote it"):
        qrsapp.analyse(headers[0], folder.parent)


def test_a_dask_cluster_gives_the_same_results(headers, out, tmp_path):
    from distributed import LocalCluster

    qrsapp.analyse(headers[:2], tmp_path / "here")
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        qrsapp.analyse(headers[:2], out, dask=cluster.scheduler_address)
    assert table(out / "summary.csv") == table(tmp_path / "here" / "summary.csv")


def test_a_model_file_labels_the_beats_as_it_does_in_its_project(project, headers, out, tmp_path):
    file, name, options = tmp_path / "few.qrsmodel", headers[1].stem, ReadOptions("atr")
    state, predictor = project.state, project.state.model("coverage").predictor
    write_model(file, predictor, {})
    qrsapp.analyse(headers[1], out, options)
    assert qrsapp.analyse(headers[1], out, options, model=file).analysed == [name]
    codes, _ = predictor.predict(state.cases, state.rows_in(state.position(name)))
    symbols = np.array([each["symbol"] for each in table(out / f"{name}.beats.csv")])
    assert predictor.scheme.codes(symbols)[codes >= 0].tolist() == codes[codes >= 0].tolist()
    assert qrsapp.analyse(headers[1], out, options, model=file).skipped == [name]
    write_model(file, project.state.model("random").predictor, {})
    assert qrsapp.analyse(headers[1], out, options, model=file).analysed == [name]
    write_model(file, replace(predictor, stamp="older"), {})
    with pytest.raises(InputError, match="measured differently"):
        qrsapp.analyse(headers[1], out, model=file)


def test_beats_that_a_file_leaves_unmarked_are_no_pause(headers, out):
    sample = open_recording(headers[0]).annotations.sample[:20]
    marks = wfdb.Annotation("x", "atr", sample=sample, symbol=["N"] * 20)
    wfdb.write_annotations(headers[0].with_suffix(".part"), marks)
    (row,) = table(qrsapp.analyse(headers[0], out, ReadOptions("part")).summary)
    assert (row["pause_episodes"], row["unannotated_episodes"]) == ("0", "1")
    assert "not annotated" in row["notes"]


def test_a_recording_that_the_weights_have_seen_says_so(data, headers, out, capsys):
    assert run(["analyse", str(data / "mitdb" / "101"), str(headers[0]), "--out", str(out)]) == 0
    assert "weights were fitted to 1 of these" in capsys.readouterr().out
    assert [row["record"] for row in table(out / "summary.csv") if row["weights_fitted_to_it"]] == ["101"]
