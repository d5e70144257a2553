import zipfile
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest

from qrsapp import InputError, Project, TableOptions
from qrsapp.core.learn.model_file import read_model, write_model
from qrsapp.core.project.queries import summary


def probabilities(project, model):
    state = project.state
    predictor = state.model(model).predictor
    return pd.DataFrame(
        predictor.probabilities(state.cases, np.arange(state.count)), columns=predictor.scheme.names
    )


def test_a_model_travels_to_another_project_and_suggests_the_same(project, unlabelled, tmp_path):
    name, file = unlabelled.stem, tmp_path / "ward.qrsmodel"
    project.export(file, model="coverage")
    with zipfile.ZipFile(file) as archive:
        head = archive.read("model.json").decode()
    assert not [r for r in project.state.records if r.name in head or r.patient in head]
    assert [each.name for each in tmp_path.glob("ward*")] == [file.name]
    with Project.create(tmp_path / "other.qrsproj") as other:
        assert other.import_paths([file, unlabelled.parents[1] / "lab/records" / unlabelled.name]).models == [
            "ward"
        ]
        assert other.import_paths([file]).already == [file.name]
        expected = project.predict("coverage", name).classes
        assert other.predict("ward").classes.tolist() == expected.tolist()
        own = other.state.labels.own.copy()
        counts = other.apply_model("ward")
        assert counts["V"] == np.sum(expected == "V") > 0
        labels, classed = other.state.labels, expected != ""
        assert labels.suggested[classed].tolist() == expected[classed].tolist()
        assert labels.confidence[classed] == pytest.approx(
            probabilities(other, "ward").max(axis=1)[classed], abs=1e-3
        )
        assert np.array_equal(labels.own, own)
        assert other.queue(reviewer="simulated", model="ward").ask()[0] == name
        [described] = summary.describe_project(other.state)["models"]
        assert not described["out_of_date"]
        other.export(tmp_path / "again.qrsmodel", model="ward")
        other.export(tmp_path / "again.joblib", model="ward")
        with pytest.raises(InputError, match="source file"):
            other.export(file, model="ward", overwrite=True)
        other.remove("model", "ward")
    assert (tmp_path / "again.qrsmodel").read_bytes() == file.read_bytes()


def test_a_model_of_every_built_in_space_can_be_read_back(project, tmp_path):
    for space in project.state.spaces:
        project.recruit(space, 20, method="random", space=space)
        project.export(tmp_path / f"{space}.qrsmodel", model=project.train(space).name)
        project.import_model(tmp_path / f"{space}.qrsmodel", "copy")
        ours, theirs = (project.predict(name, "sim01") for name in (space, "copy"))
        np.testing.assert_equal(vars(ours), vars(theirs))
        project.remove("model", "copy")


def test_a_model_of_other_measurements_or_of_a_table_is_refused(project, cancer, tmp_path):
    predictor = replace(project.state.model("random").predictor, stamp="other")
    write_model(tmp_path / "old.qrsmodel", predictor, {})
    with pytest.raises(InputError, match="measured differently"):
        project.import_model(tmp_path / "old.qrsmodel")
    with Project.create(tmp_path / "table.qrsproj") as table:
        table.import_paths([cancer])
        with pytest.raises(InputError, match="trained on ECG beats"):
            table.import_model(tmp_path / "old.qrsmodel")
    assert read_model(tmp_path / "old.qrsmodel").predictor.stamp == "other"


@pytest.mark.parametrize("space", ["full", "disease"])
def test_the_estimator_takes_exported_beats_by_name_and_nothing_else(project, tmp_path, space):
    project.recruit("set", 60, method="random", space=space)
    project.train("set")
    project.export(tmp_path / "m.joblib", model="set")
    project.export(tmp_path / "all.parquet")
    project.export(tmp_path / "set.npz", set="set")
    model, frame = joblib.load(tmp_path / "m.joblib"), pd.read_parquet(tmp_path / "all.parquet")
    frame = frame[project.state.cases.measurable]
    expected = probabilities(project, "set").loc[frame.index, model.classes_]
    np.testing.assert_allclose(model.predict_proba(frame.iloc[:, ::-1]), expected, atol=2e-3)
    inputs, first = frame[model.feature_names_in_], model.feature_names_in_[0]
    with np.load(tmp_path / "set.npz") as arrays:
        for wrong in (
            arrays["X"],
            inputs.to_numpy(),
            inputs.drop(columns=first),
            inputs.assign(**{first: "x"}),
        ):
            with pytest.raises(ValueError):
                model.predict(wrong)


def test_a_tables_model_takes_its_own_columns_in_any_project(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(60, 9, 200).round(1), "ward": rng.choice(["A", "B", "C"], 200)})
    frame["class"] = np.where(frame.ward == "B", "ill", "well")
    frame.loc[::9, "age"], frame.loc[5, "ward"] = np.nan, None
    frame.to_csv(tmp_path / "first.csv", index=False)
    later = frame[frame.ward != "C"].dropna()[["ward", "age"]]
    later.to_csv(tmp_path / "later.csv", index=False)
    later[["age"]].assign(weight=1 + later.age).to_csv(tmp_path / "lacking.csv", index=False)
    with Project.create(tmp_path / "a.qrsproj") as project:
        project.import_paths([tmp_path / "first.csv"], table=TableOptions(missing="fill"))
        project.recruit("few", 40)
        project.train("few")
        for suffix in ("joblib", "qrsmodel"):
            project.export(tmp_path / f"m.{suffix}", model="few")
    model = joblib.load(tmp_path / "m.joblib")
    np.testing.assert_allclose(model.predict_proba(frame), probabilities(project, "few"), atol=1e-3)
    for wrong in (frame.assign(ward="D"), frame[["age", "ward"]].to_numpy()):
        with pytest.raises(ValueError):
            model.predict(wrong)
    with Project.create(tmp_path / "b.qrsproj") as other:
        assert not other.import_paths([tmp_path / "later.csv", tmp_path / "m.qrsmodel"]).failed
        other.apply_model("m")
        shown = other.state.scheme.names_of(other.state.labels.shown)
        assert shown.tolist() == model.predict(later).tolist() == frame["class"][later.index].tolist()
    with Project.create(tmp_path / "c.qrsproj") as other:
        other.import_paths([tmp_path / "lacking.csv"], table=TableOptions())
        with pytest.raises(InputError, match="needs the column “ward”"):
            other.import_model(tmp_path / "m.qrsmodel")
