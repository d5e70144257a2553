import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import wfdb

from qrsapp import InputError, Project
from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.project.export.exports import WRITERS


def test_a_set_as_csv(project, tmp_path):
    assert project.export(tmp_path / "set.csv", set="coverage") == 60
    frame, state = pd.read_csv(tmp_path / "set.csv"), project.state
    rows = state.measured.rows(state.sets["coverage"].keys)
    assert list(frame)[:6] == ["record", "sample", "time_s", "symbol", "class", "qrs_ms"]
    assert frame["sample"].tolist() == state.measured.sample[rows].tolist()
    assert frame["class"].tolist() == state.scheme.names_of(state.cases.label[rows]).tolist()
    np.testing.assert_allclose(frame["qrs_ms"], state.cases.column("qrs_ms", rows), rtol=1e-6)
    np.testing.assert_allclose(frame["time_s"], frame["sample"] / state.records[0].fs, atol=1e-4)


def test_a_set_with_its_test_set_as_npz(project, tmp_path):
    project.export(tmp_path / "set.npz", set="coverage", with_test=True)
    state, model = project.state, project.state.model("coverage")
    with np.load(tmp_path / "set.npz", allow_pickle=False) as arrays:
        assert arrays["X"].shape == (60, len(arrays["dimensions"]))
        assert arrays["waveforms"].shape == (60, 2, len(arrays["waveform_ms"]))
        assert {"y", "record", "sample"} <= set(arrays)
        assert not set(arrays["record"]) & set(arrays["record_test_new"])
        X = np.vstack([arrays["X_test_known"], arrays["X_test_new"]])
    np.testing.assert_array_equal(
        model.classifier.predict(X), model.evaluation.predicted[model.evaluation.test_roles <= 3]
    )
    text = (tmp_path / "set.npz.manifest.json").read_text()
    manifest = json.loads(text)
    assert (manifest["method"], manifest["seed"], manifest["space"]["name"]) == ("coverage", 0, "full")
    assert manifest["sources"][0]["sha256"] == state.records[0].source.checksum
    assert set(manifest["label_origins"]) == {"file"}
    assert tmp_path.name not in text


def test_a_set_as_wfdb_excerpts(project, tmp_path):
    project.export(tmp_path / "set.wfdb", set="random")
    found = 0
    for entry in json.loads((tmp_path / "set.wfdb" / "manifest.json").read_text())["excerpts"]:
        name = str(tmp_path / "set.wfdb" / entry["excerpt"])
        signal, beats, first = (
            wfdb.read_record(name, layout="uniform").signals.values.T,
            wfdb.read_annotations(f"{name}.atr"),
            entry["first_sample"],
        )
        np.testing.assert_allclose(
            signal, project.recording(entry["record"]).read(first, first + signal.shape[1]), atol=0.002
        )
        rows = [project.state.row(entry["record"], first + sample) for sample in beats.sample]
        assert list(beats.symbol) == project.state.labels.own[rows].tolist()
        found += len(rows)
    assert found == 60


def test_models_predict_the_same_without_qrsapp(project, tmp_path):
    project.export(tmp_path / "set.parquet", set="coverage", with_test=True)
    project.export(tmp_path / "set.csv", set="coverage", with_test=True, with_waveforms=True)
    expected = {}
    for kind in CLASSIFIERS:
        model = project.train("coverage", kind)
        project.export(tmp_path / f"{kind}.joblib", model=model.name)
        expected[kind] = (
            np.array(model.classes)[model.evaluation.predicted[model.evaluation.test_roles == 3]].tolist() * 2
        )
    script = (
        "import sys; sys.modules['qrsapp'] = None; import joblib, json, pandas as pd;"
        "X = pd.concat([pd.read_parquet('set.parquet'), pd.read_csv('set.csv')]);"
        "X = X[X.role == 'test_new'];"
        f"print(json.dumps({{k: joblib.load(k + '.joblib').predict(X).tolist() for k in {list(expected)}}}))"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)) == expected


def test_suggestions_go_out_only_when_accepted_and_marked(tmp_path, unlabelled):
    name = unlabelled.stem
    with Project.create(tmp_path / "bare.qrsproj") as project:
        project.import_paths([unlabelled])
        review = project.review(name)
        review.answer(review.ask(), "V")
        project.export(tmp_path / "before.csv")
        project.accept(name)
        project.export(tmp_path / f"{name}.rev", record=name)
        before, read = (
            pd.read_csv(tmp_path / "before.csv"),
            wfdb.read_annotations(str(tmp_path / f"{name}.rev")),
        )
        assert before["class"].dropna().tolist() == before["symbol"].dropna().tolist() == ["V"]
        assert list(read.symbol) == review.classes().tolist()
        assert read.sample.tolist() == project.state.measured.sample.tolist()
    assert pd.Series(read.aux_note).value_counts().to_dict() == {
        "accepted suggestion": len(before) - 1,
        "confirmed": 1,
    }


def test_users_text_stays_text_in_a_spreadsheet(project, tmp_path):
    project.rename("record", "sim01", '=HYPERLINK("x"),1')
    project.export(tmp_path / "all.csv")
    frame = pd.read_csv(tmp_path / "all.csv")
    assert len(frame) == len(project.state.measured)
    assert frame["record"][0] == '\'=HYPERLINK("x"),1'


def test_nothing_is_overwritten_unasked_and_a_source_never(project, lab, tmp_path):
    (tmp_path / "set.csv").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        project.export(tmp_path / "set.csv")
    assert (tmp_path / "set.csv").read_text() == "mine"
    assert project.export(tmp_path / "set.csv", set="random", overwrite=True) == 60
    with pytest.raises(InputError, match="source file"):
        project.export(lab / "records" / "sim01.atr", record="sim01", overwrite=True)


def test_an_interrupted_export_leaves_nothing(project, tmp_path):
    (tmp_path / "out").mkdir()
    progress = Progress(lambda done, _: done > 0 and progress.cancel.set())
    with pytest.raises(CancelledError):
        project.export(tmp_path / "out" / "all.csv", progress)
    assert not list((tmp_path / "out").iterdir())


def test_nothing_from_a_headers_comments_leaks(lab, tmp_path):
    header = lab / "records" / "sim01.hea"
    header.write_text(header.read_text() + "# Name: Zebulon Quixote, born 1931-04-17\n")
    out = tmp_path / "out"
    out.mkdir()
    with Project.create(out / "p.qrsproj") as project:
        project.import_paths([header])
        project.recruit("set", 5)
        for suffix in (".csv", ".npz", ".wfdb"):
            project.export(out / f"set{suffix}", set="set")
    for path in filter(lambda path: path.is_file(), out.rglob("*")):
        for secret in ("Quixote", "1931-04", str(tmp_path)):
            assert secret.encode() not in path.read_bytes()
            assert secret.encode("utf-32-le") not in path.read_bytes()


def test_any_record_is_exported_in_a_models_own_coordinates(project, tmp_path):
    project.remove("record", "sim03")
    project.export(tmp_path / "one.npz", record="sim02", space="coverage")
    model = project.state.model("coverage")
    with np.load(tmp_path / "one.npz") as arrays:
        rows = [project.state.row("sim02", sample) for sample in arrays["sample"]]
        np.testing.assert_allclose(arrays["X"], model.fitted.coordinates(project.state.cases, np.array(rows)))


def test_the_manual_lists_every_format(request):
    manual = (request.config.rootpath / "docs" / "exports.md").read_text(encoding="utf-8")
    assert [each.title for each in WRITERS if f"| `{each.suffixes[0]}`" not in manual] == []
