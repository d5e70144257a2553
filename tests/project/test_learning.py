from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from qrsapp import InputError, Plan, Project
from qrsapp.core.ecg.experiment import paper_tables
from qrsapp.core.learn.curves import learning_curves, verdicts
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.project.contents.values import Study
from qrsapp.core.project.learning import results
from qrsapp.core.project.learning.cover import measure_cover
from qrsapp.core.project.queries import summary
from qrsapp.core.space.disease import Symptom, Template
from qrsapp.core.space.linearise import Knots
from qrsapp.core.space.space import Dimension, Space

SMALL = Plan(("random", "coverage"), (20, 40), seeds=2, reference=False, folds=1)


def test_reopening_shows_everything_and_predicts_identically(project):
    for kind in ("linear", "network"):
        project.train("coverage", kind)
    study = project.study(SMALL)
    with Project.open(project.path) as again:
        assert summary.describe_project(again.state) == summary.describe_project(project.state)
        np.testing.assert_equal(again.state.studies["Study"].pack(), study.pack())
        for name in project.state.models:
            np.testing.assert_equal(vars(again.predict(name)), vars(project.predict(name)))
    assert sorted(path.name for path in project.path.parent.iterdir()) == ["lab.qrsproj", "records"]


def test_a_set_remembers_its_space_as_it_was(project):
    mine = Space(
        "mine",
        (Dimension("qrs_ms", 2, "custom", Knots((60, 120, 200), (0, 0.8, 1))), Dimension("score:Wide")),
    )
    project.save_template(Template("Wide", (Symptom("qrs_ms", low=120, soft=20),)))
    project.save_space(mine)
    assert project.state.spaces["mine"] == mine
    before = project.recruit("set", 20, method="max-volume", space="mine").fitted
    project.save_space(replace(mine, dimensions=mine.dimensions[:1]))
    project.remove("template", "Wide")
    with Project.open(project.path) as again:
        assert again.state.sets["set"].fitted == before
        assert len(again.train("set").keys) == 20


def test_a_set_is_extended_and_beats_are_pinned_and_barred(project):
    old = project.state.measured.rows(project.state.sets["coverage"].keys)
    extra = np.setdiff1d(project.state.pool, old)[:1]
    project.revise_set("coverage", pin=extra, bar=old[:2])
    new = project.state.measured.rows(project.revise_set("coverage", more=30).keys)
    assert new[:59].tolist() == [*old[2:], *extra]
    assert len(set(new)) == 89
    assert not np.isin(old[:2], new).any()
    assert project.state.out_of_date(project.state.model("coverage"))


def test_a_name_in_use_is_refused_and_nothing_is_lost(project):
    before = project.state
    with pytest.raises(InputError, match="already a learning set “random”"):
        project.recruit("random", 5)
    assert project.refresh() is before


def test_renaming_and_removing(project):
    project.rename("set", "random", "chance")
    project.rename("record", "sim01", "first")
    assert project.state.model("chance").name == "chance (kernel)"
    assert not project.state.out_of_date(project.state.sets["chance"])
    project.remove("record", "first")
    project.remove("set", "coverage")
    assert list(project.state.sets) == ["chance"]
    assert project.state.out_of_date(project.state.sets["chance"])
    assert len(project.predict("coverage (kernel)").classes) == len(project.state.measured)


def test_a_cancelled_study_keeps_its_finished_runs(project):
    progress = Progress(lambda _, text: text.startswith("Run 3") and progress.cancel.set())
    with pytest.raises(CancelledError):
        project.study(replace(SMALL, seeds=20), progress=progress)
    kept = project.state.studies["Study"]
    assert 3 <= len(kept.runs) < kept.planned == 80


def test_the_experiment_runs_in_the_papers_classes_and_its_cells_are_its_runs_recalls(project):
    project.keep_fusion_apart(True)
    study = project.reproduce(size=60, seeds=2)
    assert study.classes == ("N", "S", "V", "Q")
    assert study.plan.is_experiment
    assert not project.state.out_of_date(study)
    tables = paper_tables(study.runs)
    assert tables["paper"]["V"]["max-volume"].published == "98"
    for space in ("paper", "disease"):
        own = [
            run.scores["known"].confusion
            for run in study.runs
            if (run.space, run.method) == (space, "random")
        ]
        recalls = [100 * confusion[2, 2] / confusion[2].sum() for confusion in own]
        assert len(recalls) == 2
        assert tables[space]["V"]["random"].mean == pytest.approx(np.mean(recalls))
    assert tables["paper"]["N"]["random"].mean > 80
    assert tables["paper"]["V"]["max-volume"].mean > 50 > tables["paper"]["S"]["random"].mean


def test_a_study_of_two_spaces_has_curves_and_tests_every_patient_once(project):
    study = project.study(Plan(("coverage",), (20,), spaces=("full", "paper"), reference=False))
    assert not study.plan.is_experiment
    assert list(learning_curves(study.runs, "new")) == ["coverage in full", "coverage in paper"]
    tested = [run.scores["new"].by_patient[:, 1].any(axis=1) for run in study.runs if run.space == "full"]
    assert len(tested) == 4
    assert np.trim_zeros(np.sum(tested, axis=0)).tolist() == [1] * len(project.state.records)


def test_a_study_stored_without_folds_or_patients_loads(project):
    settings, _ = project.study(replace(SMALL, spaces=("paper", "disease"), seeds=1)).pack()
    for new in ("folds", "test", "is_experiment"):
        del settings["plan"][new]
    settings["runs"] = [
        {key: value for key, value in run.items() if key != "fold"} for run in settings["runs"]
    ]
    study = Study.unpack("old", settings, {})
    assert (study.plan.folds, study.plan.is_experiment) == (1, True)
    assert "too few test patients" in verdicts(study.runs, "known", "beats")[0]


def test_the_user_chooses_the_test_patients_and_the_description_names_them(project):
    chosen = project.recruit("own", 30, method="coverage", test=["sim02", "sim05"])
    model = project.train("own")
    assert {name for name, group, _ in results.scores_by_record(project.state, model) if group == "new"} == {
        "sim02",
        "sim05",
    }
    assert "of 2 new patients (sim02, sim05)" in results.split_text(
        project.state, project.state.splits[chosen.split]
    )
    assert model.evaluation.groups == ["known", "new"]
    for test, message in (("sim99", "no record, patient or folder"), ("records", "leave some to learn from")):
        with pytest.raises(InputError, match=message):
            project.recruit("bad", 30, test=test)


def test_a_model_is_tested_on_records_outside_its_split_and_never_on_its_pool(project):
    names = [record.name for record in project.state.records]
    project.recruit("part", 40, method="coverage", split=project.state.split(records=names[:-2]))
    project.train("part", cross_validate=False)
    model = project.test("part")
    assert {n for n, group, _ in results.scores_by_record(project.state, model) if group == "other"} == set(
        names[-2:]
    )
    assert model.scores("other").sensitivity[0] > 90
    with pytest.raises(InputError, match="outside the pool"):
        project.test("part", project.state.record_of(project.state.rows_of(model.keys)[0]).name)


def test_the_users_own_estimator_is_trained_and_studied_and_never_pickled(project):
    model = project.train("coverage", KNeighborsClassifier(1))
    assert (model.name, model.folds) == ("coverage (KNeighborsClassifier)", 4)
    learned = project.state.rows_of(model.keys)
    calls = project.predict(model.name).classes[learned]
    np.testing.assert_array_equal(calls, project.state.scheme.names_of(project.state.cases.label[learned]))
    study = project.study(replace(SMALL, classifier=KNeighborsClassifier(1), seeds=1))
    assert study.plan.classifier == "KNeighborsClassifier"
    assert b"sklearn" not in project.path.read_bytes()
    with Project.open(project.path) as again:
        assert again.model(model.name).scores("cross").describe() == model.scores("cross").describe()
        with pytest.raises(InputError, match="train it again from Python"):
            again.predict(model.name)


def test_scores_export_as_csv_with_names_kept_as_text(project, tmp_path):
    project.rename("set", "random", "=1+1")
    project.export_scores(tmp_path / "models.csv")
    rows = pd.read_csv(tmp_path / "models.csv").set_index(["model", "group", "class"])
    row, scores = rows.loc["'=1+1 (kernel)", "cross", "macro"], project.model("=1+1").scores("cross")
    assert (row.f1, row.f1_low, row.f1_high) == pytest.approx((scores.macro_f1, *scores.interval()), abs=1e-3)
    assert row.learned == 60
    project.study(SMALL)
    project.export_scores(tmp_path / "study.csv", "Study")
    assert set(pd.read_csv(tmp_path / "study.csv")["size"]) == {20, 40}


def test_beats_in_noise_are_left_out_unless_asked_for_and_any_rhythm_can_be(project):
    state = project.state
    record = state.record_of(state.rows_of(state.sets["coverage"].keys)[0])
    project.mark_episode(record.name, 0, record.length, "noise")

    def recruited_there(name, **options):
        rows = project.state.rows_of(project.recruit(name, 60, method="coverage", **options).keys)
        return np.count_nonzero(project.state.record_positions[rows] == state.position(record.name))

    assert recruited_there("default") == 0 < recruited_there("all", bar_rhythms=())
    with pytest.raises(InputError, match="no rhythm “polka”"):
        recruited_there("bad", bar_rhythms=["polka"])


@pytest.mark.parametrize("space", ["full", "new-patients", "paper", "disease"])
def test_never_seen_catches_a_missing_class_and_spares_the_rest(project, space):
    ventricular = project.state.labels.truth == 2
    project.recruit("set", 120, method="coverage", space=space)
    project.revise_set("set", bar=ventricular)
    project.train("set", cross_validate=False)
    found = project.predict("set")
    right = found.classes == project.state.scheme.names_of(project.state.labels.truth)
    assert found.outside[ventricular].mean() > 0.7
    assert found.outside[right].mean() < 0.1


def test_scores_by_record_add_up_to_the_result(project):
    model = project.state.model("random")
    parts = results.scores_by_record(project.state, model)
    for group in ("known", "new"):
        total = sum(scores.confusion for _, own, scores in parts if own == group)
        np.testing.assert_array_equal(total, model.scores(group).confusion)


def test_max_volume_leaves_a_smaller_gap_than_chance(project):
    chosen = project.recruit("far", 60, method="max-volume")
    covers = measure_cover(project.state, chosen)
    assert covers["set"].largest_gap < covers["random"].largest_gap
    assert sum(covers["set"].classes.values()) == sum(covers["random"].classes.values()) == 60


def test_five_classes_keep_fusion_apart(project):
    project.keep_fusion_apart(True)
    assert project.state.out_of_date(project.state.model("random"))
    assert project.train("coverage").classes == ("N", "S", "V", "F", "Q")
    assert set(project.state.scheme.names_of(project.state.cases.label[project.state.labels.own == "F"])) == {
        "F"
    }


def test_a_table_of_cases_goes_the_whole_way(tmp_path, cancer, lab):
    with Project.create(tmp_path / "cancer.qrsproj") as project:
        assert project.import_paths([cancer]).added == ["cancer"]
        assert project.recruit("few", 30).method == "boundary"
        scores = project.train("few").scores("new")
        assert scores.classes == ("benign", "malignant")
        assert scores.macro_f1 > 90
        assert not project.state.model("few").scores("known").tested.any()
        assert len(project.study(SMALL).runs) == 8
        project.relabel([0], "benign")
        assert project.state.labels.own[:2].tolist() == ["benign", "malignant"]
        [error] = project.import_paths([lab / "records" / "sim01.hea"]).failed.values()
        assert "new project" in str(error)
