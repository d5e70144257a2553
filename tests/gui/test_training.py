import numpy as np
import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWizard

from qrsapp.gui.common.actions import Act
from qrsapp.gui.wizard.wizard import RecruitmentWizard

NEXT, BACK, FINISH = (QWizard.WizardButton[f"{name}Button"] for name in ("Next", "Back", "Finish"))


def test_mitdb_to_an_exported_learning_set_by_mouse_alone(newcomer, data, tmp_path):
    user = newcomer
    user.will_pick(data / "mitdb")
    user.click(user.window.centralWidget().tiles[Act.OPEN_FOLDER])
    assert "109,494 beats" in user.bench.records.summary.text()
    user.click(user.bench.bar.next_step)
    wizard = user.dialog(RecruitmentWizard)
    for button in (NEXT,) * 5 + (FINISH,):
        user.click(wizard.button(button))
    results = user.bench.open(Act.PAGE_RESULTS)
    assert float(results.comparison.cell(0, 1).text().split()[0]) > 96.8
    user.click(user.bench.bar.tabs, user.bench.bar.tabs.tabRect(2).center())
    user.will_pick(tmp_path / "set")
    user.will_answer("Export…")
    user.click(user.bench.open(Act.PAGE_SETS).export)
    assert len(pd.read_csv(tmp_path / "set.csv")) == 200


def test_the_papers_set_up_by_distance_gives_the_set_that_a_script_does(user):
    user.press("Ctrl+R")
    wizard = user.dialog(RecruitmentWizard)
    user.click(wizard.records.paper)
    assert "fullest bin" in wizard.amount.reading.text()
    user.click(wizard.button(NEXT))
    user.click(wizard.button(BACK))
    user.qtbot.keyClick(wizard.amount.by_distance, Qt.Key.Key_Space)
    wizard.amount.distance.setValue(0.15)
    user.click(wizard.button(NEXT))
    user.click(wizard.button(NEXT))
    wizard.naming.name.setText("random")
    assert not wizard.button(FINISH).isEnabled()
    wizard.naming.name.setText("paper")
    user.click(wizard.button(FINISH))
    scripted = user.workspace.project.recruit(
        "s", method="max-volume", distance=0.15, space="paper", split="random"
    )
    np.testing.assert_array_equal(user.workspace.state.sets["paper"].keys, scripted.keys)


def test_sets_are_trained_side_by_side_and_a_cell_selects_its_beats(user):
    page = user.page(Act.PAGE_RESULTS)
    user.choose(page.classifier, "linear")
    user.click(page.train)
    assert page.comparison.rowCount() == 4
    user.click_cell(page.comparison, 0, 0)
    user.choose(page.group, "known")
    user.click_cell(page.confusion, 2, 3)
    workspace = user.workspace
    assert (
        len(workspace.selection)
        == workspace.state.model("random (kernel)").scores("known").confusion[2, 2]
        > 0
    )
    assert set(workspace.state.labels.shown[workspace.selection]) == {2}
    assert workspace.current == workspace.selection[0]
    assert "Ventricular" in user.bench.inspector.opinion.text()
    assert len(user.bench.inspector.neighbours.rows) == 3
    user.click(page.view.buttons["records"])
    user.click_cell(page.records, 0, 0)
    assert str(len(workspace.selection)) == page.records.cell(0, 2).text()
    user.click(page.outside)
    outside = workspace.project.predict("random (kernel)").outside & workspace.state.cases.measurable
    np.testing.assert_array_equal(workspace.selected, outside)
    user.press("Right", "Q")
    assert "out of date" in page.comparison.cell(0, 0).text()


def test_a_set_is_extended_barred_from_and_removed(user):
    page = user.page(Act.PAGE_SETS)
    assert page.cover.cell(0, 0).text().endswith("volume")
    user.will_answer("Recruit")
    user.click(page.extend)
    user.click(page.select)
    assert len(user.workspace.selection) == 110
    user.press("Esc", "Ctrl+B")
    assert "Barred from coverage" in user.bench.inspector.origin.text()
    user.press("Ctrl+K")
    assert "Pinned in coverage" in user.bench.inspector.origin.text()
    user.will_answer("Remove")
    user.click(page.tidy[1])
    assert list(user.workspace.state.sets) == ["random"]


def test_a_study_fills_in_as_it_runs_and_cancel_keeps_it(user, tmp_path):
    page = user.page(Act.PAGE_STUDIES)
    page.seeds.setValue(50)
    user.qtbot.mouseClick(page.run, Qt.MouseButton.LeftButton)
    cancel = user.window.statusBar().findChild(QPushButton)
    user.qtbot.waitUntil(
        lambda: "random ones" in page.verdicts["known"].text() and cancel.isVisible(), timeout=60_000
    )
    user.click(cancel)
    study = user.workspace.state.studies["Study"]
    assert 0 < len(study.runs) < study.planned
    user.will_pick(tmp_path / "study")
    user.click(page.report)
    assert (tmp_path / "study.pdf").read_bytes().startswith(b"%PDF")


def test_one_button_runs_the_papers_experiment(user):
    page = user.page(Act.PAGE_STUDIES)
    user.click(page.reproduce)
    [study] = user.workspace.state.studies.values()
    for space, code, method, at in (("paper", 2, "random", 2), ("disease", 1, "equidistant", 6)):
        runs = [run for run in study.runs if (run.space, run.method) == (space, method)]
        recalls = [run.scores["known"].sensitivity[code] for run in runs]
        assert len(recalls) == 5
        assert (
            page.tables[space].cell(code, at).text()
            == f"{np.mean(recalls):.0f} ± {np.std(recalls, ddof=1):.0f}"
        )
    assert page.tables["paper"].isVisible()
    assert not page.plots["known"].isVisible()


def test_the_wizard_holds_out_the_ticked_patients(user):
    user.press("Ctrl+R")
    wizard = user.dialog(RecruitmentWizard)
    wizard.records.split.radios["chosen"].click()
    assert not wizard.button(NEXT).isEnabled()
    wizard.records.test.item(2).setCheckState(Qt.CheckState.Checked)
    wizard.method.method.radios["coverage"].click()
    for _ in range(4):
        user.click(wizard.button(NEXT))
    assert "of 1 new patient (sim03)" in wizard.preview.note.text()
    wizard.reject()


def test_a_model_of_other_measurements_keeps_its_results_and_is_trained_again_by_one_button(user):
    project = user.workspace.project
    with project._journal.action():
        settings = project._item("model", "coverage (kernel)").settings
        project._store.put("model", "coverage (kernel)", settings | {"stamp": "earlier"})
    user.workspace.sync()
    page = user.page(Act.PAGE_RESULTS)
    assert "another version" in page.caveat.text()
    assert (
        page.confusion.cell(0, 1).text() == f"{project.model('coverage').scores('cross').confusion[0, 0]:,}"
    )
    user.click(page.retrain)
    assert project.state.serves(project.model("coverage").predictor)
    assert not page.retrain.isVisible()
