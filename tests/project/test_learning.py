from dataclasses import replace

import numpy as np
import pytest

from qrsapp import InputError, Plan, Project
from qrsapp.core.ecg.experiment import paper_tables
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.project import summary
from qrsapp.core.project.learning import results
from qrsapp.core.project.learning.cover import measure_cover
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


def test_the_experiment_fills_both_tables(project):
    tables = paper_tables(project.reproduce(size=60, seeds=2).runs)
    assert tables["paper"]["V"]["max-volume"].published == "98"
    cells = [cell for table in tables.values() for row in table.values() for cell in row.values()]
    assert len(cells) == 24
    assert all(0 <= cell.mean <= 100 for cell in cells)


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
