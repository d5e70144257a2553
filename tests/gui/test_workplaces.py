"""Review and Learn: their pages, the records list, the findings, the gallery and several reviewers."""

import random

import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QDialog

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.project.queries.standing import Standing
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act
from qrsapp.gui.review.desk import ReviewDesk
from qrsapp.gui.shell.pages import Workplace
from qrsapp.gui.training.results import ResultsPage


def tabs(user):
    bar = user.bench.bar.tabs
    assert bar.rect().contains(bar.tabRect(bar.count() - 1).center())
    return [bar.tabText(number) for number in range(bar.count())]


def test_each_workplace_has_its_pages_and_its_next_step(user):
    bar = user.bench.bar
    assert (tabs(user)[0], bar.next_step.text()) == ("Case space", "Recruit…")
    assert "P" not in user.workspace.labels.classes
    user.click(bar.workplaces.buttons["REVIEW"])
    assert (tabs(user)[0], bar.next_step.text()) == ("ECG", "Report…")
    assert user.bench.viewer.height() > 0.8 * user.window.height()
    assert "P" in user.workspace.labels.classes
    user.press("Ctrl+Tab")
    assert user.bench.workplace is Workplace.LEARN


def test_pages_are_built_ahead_but_not_once_the_project_is_closing(user):
    view = user.bench
    user.until(lambda: view.findChild(ResultsPage) is not None)
    assert view.shown is Act.PAGE_SPACE and not view.findChild(ResultsPage).isVisible()
    view.open(Act.PAGE_ECG)
    user.window.close()
    user.qtbot.wait(700)
    assert view.findChild(ReviewDesk) is None


def test_the_focus_follows_from_one_page_to_the_next(user):
    user.page(Act.PAGE_STUDIES).sizes.setFocus()
    assert user.page(Act.PAGE_GALLERY).isAncestorOf(user.window.focusWidget())


def test_number_keys_follow_the_tabs_of_each_workplace(user):
    for workplace in Workplace:
        user.click(user.bench.bar.workplaces.buttons[workplace.name])
        for number, title in enumerate(tabs(user), 1):
            user.press(f"Ctrl+{number}")
            assert (user.bench.workplace, user.bench.shown.title) == (workplace, title)


def test_learn_names_a_paced_beat_though_its_class_is_the_papers_q(user):
    user.press("P")
    inspector = user.bench.inspector
    assert user.bench.workplace is Workplace.LEARN and inspector.title.text() == "Paced"
    assert "Counted as Q" in inspector.origin.text()
    assert words.class_title(user.workspace.state.scheme, "Q") == "Fusion, paced, other"


def test_a_review_goes_from_waiting_to_finished(newcomer, unlabelled):
    user = newcomer
    user.will_pick(unlabelled)
    user.press("Ctrl+N")
    seen = [(user.bench.records.standings[0], user.bench.bar.next_step.text())]
    user.press("N")
    seen.append((user.bench.records.standings[0], user.bench.bar.next_step.text()))
    user.will_answer("Accept")
    user.click(user.bench.bar.next_step)
    seen.append((user.bench.records.standings[0], user.bench.bar.next_step.text()))
    assert seen == [
        (Standing.WAITING, "Label this record"),
        (Standing.STARTED, "Finish this record…"),
        (Standing.FINISHED, "Report…"),
    ]
    ventricular = user.workspace.labels.of_class("V").sum()
    assert f"V {ventricular}" in user.bench.records.findings[unlabelled.stem]
    assert user.window.statusBar().currentMessage().startswith("Last edit: Accept")


def test_one_key_walks_the_findings_worst_first_and_a_rejected_one_leaves_the_list(user):
    user.workspace.project.mark_episode("sim01", 20_000, 24_000, "AF")
    user.workspace.project.mark_episode("sim01", 40_000, 42_000, "VF")
    user.page(Act.PAGE_ECG)
    user.until(lambda: user.bench.findings.shown and user.bench.findings.shown[0].kind == "VF")
    user.press(".")
    assert user.workspace.episode.kind == "VF"
    user.press("Backspace", ".")
    assert user.workspace.episode.kind == user.bench.findings.shown[0].kind == "AF"


def test_the_selection_is_walked_in_its_own_order_and_a_key_labels_one_beat(user):
    rows = user.workspace.recruited
    user.workspace.select(rows, visit=True)
    visited = []
    for _ in range(6):
        visited.append(user.workspace.current)
        user.press("F", "]")
    assert visited == rows[:6].tolist()
    assert np.count_nonzero(user.workspace.labels.origin == Origin.CONFIRMED) == 6


def test_labelling_many_beats_takes_a_confirmation_and_a_family_keeps_its_early_beats(user):
    gallery, early = user.page(Act.PAGE_GALLERY), user.workspace.labels.of_class("S")
    user.click(gallery.mode.buttons["families"])
    user.click(gallery.grid.viewport(), gallery.grid.box(0).center().toPoint())
    family = gallery.families[0]
    assert early[family].any()
    user.will_answer("Cancel")
    user.press("N")
    assert not user.workspace.state.undo_text
    user.will_answer("Label them all")
    user.press("N")
    np.testing.assert_array_equal(user.workspace.labels.of_class("S"), early)
    np.testing.assert_array_equal(user.workspace.labels.origin[family] == Origin.CONFIRMED, ~early[family])


def test_families_are_merged_split_and_opened(user):
    gallery = user.page(Act.PAGE_GALLERY)
    user.click(gallery.mode.buttons["families"])
    first, second = gallery.families[:2]
    for tile, held in enumerate((Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier)):
        user.click(gallery.grid.viewport(), gallery.grid.box(tile).center().toPoint(), held)
    user.click(gallery.merge)
    np.testing.assert_array_equal(gallery.families[0], np.union1d(first, second))
    user.click(gallery.split)
    np.testing.assert_array_equal(gallery.families[1], second)
    user.click(gallery.grid.viewport(), gallery.grid.box(1).center().toPoint())
    user.click(gallery.open_family)
    np.testing.assert_array_equal(gallery.rows, second)
    user.click(gallery.back)
    assert gallery.grid.count == len(gallery.families)


def test_the_gallery_filters_and_sorts(user):
    gallery = user.page(Act.PAGE_GALLERY)
    user.choose(gallery.filter, "class:V")
    user.choose(gallery.order, "qrs_ms")
    state = user.workspace.state
    assert sorted(gallery.rows) == np.flatnonzero(state.labels.of_class("V")[state.span("sim01")]).tolist()
    assert (np.diff(state.cases.column("qrs_ms", gallery.rows)) <= 0).all()


def test_a_blind_reviewer_disagrees_and_the_disagreement_is_decided(user):
    def sign_in(name, blind):
        def fill(dialog):
            dialog.findChild(QComboBox).setCurrentText(name)
            dialog.findChildren(QCheckBox)[0].setChecked(blind)

        user.will_answer("Save", fill)
        user.click(user.bench.bar.reviewer)

    user.page(Act.PAGE_ECG)
    user.press("Shift+V")
    disputed = user.workspace.current
    sign_in("Second", blind=True)
    assert not (user.workspace.labels.origin == Origin.FILE).any()
    user.press("F", "Right", "N")
    sign_in("Third", blind=False)
    page = user.page(Act.PAGE_REVIEWERS)
    assert page.summary.text().startswith("50.0 % of 2 agreed")
    user.click_cell(page.matrix, 1, 3)
    assert user.workspace.selection.tolist() == [disputed]
    user.click(page.decide)
    assert user.workspace.current == disputed
    user.press("V")
    assert user.page(Act.PAGE_REVIEWERS).decide.text() == "All decided"
    assert [each.author for each in user.workspace.state.labels.history(disputed)] == [
        "atr",
        "Second",
        "Third",
    ]


def test_a_sheet_of_labels_is_merged_from_the_window(user, tmp_path):
    (tmp_path / "second.csv").write_text(f"record,sample,label\nsim01,{user.workspace.state.samples[9]},F\n")
    user.will_pick(tmp_path / "second.csv")
    user.will_answer("Merge")
    user.click(user.page(Act.PAGE_REVIEWERS).remedy_button)
    assert user.dismiss() == "Merged 1 label by second."
    assert user.page(Act.PAGE_REVIEWERS).decide.text() == "Decide 1 disagreement"


def test_the_labs_own_classes_get_their_keys(user):
    def add_a_class(dialog):
        dialog.add.click()
        for at, text in enumerate(("LBBB", "Left bundle", "L", "L")):
            dialog.table.item(4, at).setText(text)
        assert (dialog.fault.text(), dialog.ok.isEnabled()) == ("Two classes have the symbol “L”.", False)
        dialog.table.item(0, 3).setText("N R")

    user.will_answer("Use these classes", add_a_class)
    user.window.acts[Act.SCHEME].trigger()
    user.wait()
    user.press("L")
    state = user.workspace.state
    assert state.scheme.names_of(state.cases.label[[user.workspace.current]]).tolist() == ["LBBB"]
    assert user.bench.inspector.title.text() == "Left bundle"


def test_a_damaged_project_is_rescued_from_the_window(newcomer, lab):
    path = lab / "lab.qrsproj"
    path.write_bytes(path.read_bytes().replace(b"modelrandom", b"modelrandoM"))
    newcomer.will_pick(lab / "new.qrsproj")
    newcomer.will_answer("Rescue…")
    newcomer.window.files.open([path])
    newcomer.until(lambda: newcomer.workspace is not None)
    assert "Lost: one or more items" in newcomer.dismiss()
    assert (len(newcomer.workspace.state.records), len(newcomer.workspace.state.models)) == (12, 1)


@pytest.mark.parametrize("seed", range(3))
def test_actions_at_random_and_without_waiting_raise_nothing(user, monkeypatch, seed):
    """Each fires whether or not it was enabled a moment ago, as a key can. Every dialog is cancelled."""
    rng, faults, window = random.Random(seed), [], user.window
    monkeypatch.setattr("qrsapp.gui.shell.window.log_fault", lambda error: faults.append(error) or "")
    slow = (Act.REPRODUCE, Act.MANUAL, Act.DESKTOP_ENTRY, Act.DARK)
    acts = [act for act in Act if "File" not in act.value.menu and act not in slow]
    acts += [Act.NEXT_RECORD, Act.PREVIOUS_RECORD, Act.ADD_BEAT, Act.UNDO, Act.NEXT_FINDING] * 3
    monkeypatch.setattr("qrsapp.gui.shell.reviewing.pick_files", lambda *_: [])

    def cancel_dialogs():
        for dialog in window.findChildren(QDialog):
            dialog.reject()

    timer = QTimer(window, interval=10)
    timer.timeout.connect(cancel_dialogs)
    timer.start()
    for _ in range(250):
        labels = list(user.bench.classes.labels.values())
        action = rng.choice(labels) if rng.random() < 0.2 else window.acts[rng.choice(acts)]
        action.triggered.emit()
        for _ in range(rng.choice([0, 0, 1, 3])):
            QApplication.processEvents()
    user.wait()
    timer.stop()
    cancel_dialogs()
    if faults:
        raise faults[0]
    assert user.workspace.project.log()


def test_one_correction_does_not_make_a_files_labels_reviewed(user):
    user.press("V")
    assert user.bench.records.standings[0].value == "Annotated"
