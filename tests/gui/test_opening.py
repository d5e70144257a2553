import sys

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QAbstractItemView, QMessageBox, QPushButton, QTextBrowser

from qrsapp import Project
from qrsapp.gui.common.actions import Act
from qrsapp.gui.shell.application import exception_hook
from qrsapp.gui.shell.dialogs.preview import PreviewDialog
from qrsapp.gui.shell.start import StartPage


def drop(user, path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(path)])
    held = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime, *held))
    user.wait()


def test_the_demonstration_opens_trained_and_marked_as_simulated(newcomer):
    newcomer.click(newcomer.window.centralWidget().tiles[Act.DEMONSTRATION])
    assert len(newcomer.workspace.state.models) == 4
    assert newcomer.workspace.state.audits_of()[0].estimates["V"].f1.value > 80
    assert "simulated" in newcomer.window.windowTitle()
    assert "simulated" in newcomer.bench.inspector.place.text()


def test_a_dropped_folder_becomes_a_project_that_is_then_recent(newcomer, lab):
    (lab / "records" / "sim03.dat").write_bytes(b"")
    drop(newcomer, lab / "records")
    assert "sim03" in newcomer.dismiss()
    assert len(newcomer.workspace.state.records) == 11
    newcomer.press("Ctrl+W")
    newcomer.click_cell(newcomer.window.centralWidget().recent, 0, 0)
    assert len(newcomer.workspace.state.records) == 11


def test_a_failed_import_leaves_no_empty_project(newcomer, tmp_path):
    (tmp_path / "bad.edf").write_text("not a recording")
    drop(newcomer, tmp_path / "bad.edf")
    assert "bad.edf" in newcomer.dismiss()
    assert isinstance(newcomer.window.centralWidget(), StartPage)
    assert not list(tmp_path.rglob("*.qrsproj"))


def test_a_foreign_file_leaves_the_open_project_alone(user, tmp_path):
    (tmp_path / "x.qrsproj").write_text("<b>no</b>")
    workspace = user.workspace
    drop(user, tmp_path / "x.qrsproj")
    assert "not a qrsapp project" in user.dismiss()
    assert user.workspace is workspace


def test_a_text_signal_is_not_imported_until_its_rate_and_unit_are_given(newcomer, project, tmp_path):
    recording = project.recording("sim01")
    values = recording.read(0, 7_200)[0] * 1000
    (tmp_path / "strip.csv").write_text("ECG\n" + "\n".join(f"{value:.0f}" for value in values))
    drop(newcomer, tmp_path / "strip.csv")
    dialog = newcomer.dialog(PreviewDialog)
    newcomer.qtbot.keyClicks(dialog.fs, "360")
    assert not dialog.ok.isEnabled()
    newcomer.choose(dialog.unit, "uV")
    newcomer.click(dialog.ok)
    assert newcomer.workspace.recording.read(0, 7_200)[0] == pytest.approx(values / 1000, abs=0.001)
    assert newcomer.bench.shown is Act.PAGE_ECG


def test_a_table_goes_from_its_preview_through_every_page_to_a_study(newcomer, cancer):
    drop(newcomer, cancer)
    dialog = newcomer.dialog(PreviewDialog)
    assert (dialog.kind.key, dialog.table.uses["diagnosis"].key) == ("table", "label")
    newcomer.click(dialog.ok)
    assert not newcomer.bench.viewer.isVisible()
    newcomer.choose(newcomer.bench.inspector.classes, "benign")
    assert newcomer.workspace.state.labels.own[0] == "benign"
    newcomer.workspace.project.recruit("few", 20)
    newcomer.workspace.project.train("few")
    newcomer.until(lambda: bool(newcomer.workspace.state.models))
    assert newcomer.page(Act.PAGE_GALLERY).grid.count == 569
    for act, text in (
        (Act.PAGE_SETS, "few"),
        (Act.PAGE_RESULTS, "malignant"),
        (Act.PAGE_EDITOR, "mean radius"),
    ):
        tables = [
            each.model() for each in newcomer.page(act).findChildren(QAbstractItemView) if each.isVisible()
        ]
        cells = (m.index(r, c).data() for m in tables for r in range(m.rowCount()) for c in range(2))
        assert any(text in str(cell) for cell in cells)
    page = newcomer.page(Act.PAGE_STUDIES)
    page.sizes.setText("20")
    newcomer.click(page.run)
    assert "cases" in page.verdicts["new"].text()
    assert page.verdicts["known"].text().startswith("Absent")


def test_lost_recordings_are_located_from_the_viewer(newcomer, lab):
    (lab / "records").rename(lab / "moved")
    drop(newcomer, lab / "lab.qrsproj")
    assert "not where it was" in newcomer.bench.viewer.notice_text.text()
    newcomer.will_pick(lab / "moved")
    newcomer.click(newcomer.bench.viewer.remedy_button)
    assert "Found 12" in newcomer.dismiss()
    assert newcomer.bench.viewer.strip.isVisible()


def test_every_action_has_a_handler_its_own_keys_and_a_reason_when_disabled(user):
    for act in Act:
        if act.name.startswith("PAGE"):
            user.page(act)
    keys = [each.toString() for act in Act for each in act.shortcuts]
    assert all(keys)
    assert len(set(keys)) == len(keys)
    assert set(user.window.acts._handlers) == set(Act)
    user.press("Ctrl+W")
    actions = (user.window.acts[act] for act in Act)
    assert all(each.statusTip() for each in actions if each.isVisible() and not each.isEnabled())


def test_an_unexpected_error_is_shown_and_logged_and_the_window_lives_on(user, monkeypatch, user_log):
    monkeypatch.setattr(Project, "relabel", lambda *_: 1 / 0)
    user.press("V")
    assert "Something went wrong" in user.dismiss()
    assert "ZeroDivisionError" in user_log.read_text()
    before = user.workspace.current
    user.press("Right")
    assert user.workspace.current == before + 1


def test_an_error_in_a_handler_reaches_the_user_through_the_exception_hook(newcomer, monkeypatch, user_log):
    monkeypatch.setattr(sys, "excepthook", exception_hook(newcomer.window))
    monkeypatch.setattr("qrsapp.gui.shell.dialogs.help.show_about", lambda _: 1 / 0)
    for _ in range(2):
        newcomer.window.acts[Act.ABOUT].trigger()
    assert "ZeroDivisionError" in newcomer.dismiss()  # once, however often it recurs
    assert "ZeroDivisionError" in user_log.read_text()


def test_closing_during_a_job_stops_it_and_keeps_its_finished_runs(user, lab):
    page = user.page(Act.PAGE_STUDIES)
    page.seeds.setValue(50)
    user.qtbot.mouseClick(page.run, Qt.MouseButton.LeftButton)
    user.qtbot.waitUntil(lambda: bool(user.workspace.state.studies), timeout=60_000)
    user.window.close()
    with Project.open(lab / "lab.qrsproj") as project:
        assert 0 < len(project.state.studies["Study"].runs) < project.state.studies["Study"].planned


@pytest.mark.parametrize("steps", range(7))
def test_a_project_can_be_closed_recoloured_or_turned_to_a_page_while_it_opens(newcomer, lab, steps):
    window = newcomer.window
    for interrupt in (
        window.acts[Act.DARK].trigger,
        lambda: window.project_view.open(Act.PAGE_GALLERY),
        None,
    ):
        window.show_project(Project.open(lab / "lab.qrsproj"))
        for _ in range(steps):
            window.project_view._go_on_opening(None)
        interrupt() if interrupt else window.show_project(None)
        newcomer.wait()
        assert window.project_view.viewer.isVisible() if interrupt else window.project_view is None


def test_dark_colours_keep_the_current_beat(user):
    user.press("End")
    current = user.workspace.current
    user.window.acts[Act.DARK].trigger()
    user.wait()
    assert user.window.grab().toImage().pixelColor(2, 300).lightness() < 60
    assert user.workspace.current == current


def test_the_manual_opens_from_the_help_menu(newcomer):
    newcomer.press("F1")
    assert "Glossary" in newcomer.dialog().findChild(QTextBrowser).toPlainText()


def test_the_usual_marks_of_mitdb_are_left_out_without_a_message(newcomer, data):
    newcomer.will_pick(data / "mitdb" / "101.hea")
    newcomer.press("Ctrl+N")
    assert "“|” (4)" in newcomer.workspace.record.notes[0]
    assert not newcomer.window.findChildren(QMessageBox)


def test_the_preview_takes_a_file_of_labels_only_from_beside_the_signal(newcomer, tmp_path):
    (tmp_path / "ecg.csv").write_text(
        "ecg\n" + "\n".join(f"{(n % 250 == 0) + n % 7 / 100}" for n in range(5_000))
    )
    newcomer.will_pick(tmp_path / "ecg.csv")
    newcomer.press("Ctrl+N")
    dialog = newcomer.dialog(PreviewDialog)
    [choose] = [each for each in dialog.findChildren(QPushButton) if each.text() == "Choose…"]
    for path, name in ((tmp_path / "other" / "beats.txt", ""), (tmp_path / "beats.txt", "beats.txt")):
        newcomer.will_pick(path)
        newcomer.click(choose)
        assert dialog.labels.text() == name
    dialog.reject()
