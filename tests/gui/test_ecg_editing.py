import re
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QLineEdit

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.records.formats.wfdb_writing import write_annotations
from qrsapp.gui.common.actions import Act

LANE_Y = 8


@pytest.fixture
def strip(user):
    return user.bench.viewer.strip


def point(strip, seconds, y=LANE_Y):
    return QPoint(round(strip.paper.x(seconds)), y)


def pick(user, *titles):
    """Choose from the menu that is open."""
    top = menu = QApplication.activePopupWidget()
    for title in titles:
        action = next(each for each in menu.actions() if each.text() == title)
        menu = action.menu()
    assert action.isEnabled()
    top.close()
    action.trigger()
    user.wait()


def right_click(user, strip, seconds):
    strip.customContextMenuRequested.emit(point(strip, seconds, 90))
    user.wait()


def shown(strip, *kinds):
    fs = strip.workspace.record.fs
    episodes = (each for each in strip.feed.bands.episodes if each.kind in kinds)
    return [(e.kind, round(e.start / fs, 1), round(e.stop / fs, 1), e.origin) for e in episodes]


def typing(text):
    return lambda dialog: dialog.findChild(QLineEdit).setText(text)


def make_pause(user):
    """Delete some beats, and label those beside the gap, so that the pause is unreviewed."""
    workspace = user.workspace
    workspace.edit_rows(np.array([3, 4, 5]), workspace.project.delete_beats)
    user.wait()
    workspace.edit_rows(np.array([2, 3]), lambda rows, _: workspace.project.relabel(rows, "N"))
    user.wait()
    return next(each for each in user.bench.viewer.feed.bands.episodes if each.kind == "pause")


def test_an_episode_is_dragged_out_resized_retyped_rejected_and_brought_back(user, strip):
    user.drag(strip, [point(strip, 2), point(strip, 3), point(strip, 4)])
    pick(user, "Atrial fibrillation")
    assert shown(strip, "AF") == [("AF", 2, 4, Origin.CONFIRMED)]
    user.drag(strip, [point(strip, 4), point(strip, 5), point(strip, 6)])
    user.drag(strip, [point(strip, 2, 90), point(strip, 2.5, 90), point(strip, 3, 90)])
    assert shown(strip, "AF") == [("AF", 3, 6, Origin.CONFIRMED)]
    right_click(user, strip, 4)
    pick(user, "Atrial fibrillation", "Change to", "Noise")
    assert shown(strip, "AF", "noise") == [("noise", 3, 6, Origin.CONFIRMED)]
    user.press("Backspace", "Backspace")
    assert (shown(strip, "AF", "noise"), user.workspace.episode) == ([], None)
    user.press("Ctrl+Z")
    assert shown(strip, "AF", "noise") == [("noise", 3, 6, Origin.CONFIRMED)]


def test_a_click_chooses_an_unreviewed_episode_and_return_confirms_it(user, strip):
    pause = make_pause(user)
    middle = point(strip, (pause.start + pause.stop) / 2 / user.workspace.record.fs)
    edge = point(strip, pause.stop / user.workspace.record.fs) - QPoint(12, 0)
    before = strip.grab().toImage().pixelColor(edge)
    user.click(strip, middle)
    assert (user.workspace.episode, pause.origin) == (pause, Origin.SUGGESTED)
    user.press("Return")
    assert user.workspace.episode.origin == shown(strip, "pause")[0][3] == Origin.CONFIRMED
    assert before.lightness() > strip.grab().toImage().pixelColor(edge).lightness() + 100


def test_hidden_suggestions_and_blind_review_give_no_episode_away(user, strip):
    workspace = user.workspace
    make_pause(user)
    workspace.edit(lambda _: workspace.project.mark_episode(workspace.record.name, 5_000, 9_000, "flutter"))
    for changes, kinds in (
        ({}, ["flutter", "pause"]),
        ({"suggestions": False}, ["flutter"]),
        ({"blind": "other"}, []),
    ):
        workspace.see(workspace.sight._replace(**changes))
        user.wait()
        assert [each[0] for each in shown(strip, "flutter", "pause")] == kinds


def test_a_typed_time_is_shown_and_a_note_is_written_there_edited_and_removed(user, strip):
    user.will_answer("Go", typing("1m 10s"))
    user.press("Ctrl+G")
    assert strip.start + strip.paper.seconds / 2 == pytest.approx(70, abs=0.01)
    for text in ("Dizzy", "Dizzy <b>again</b>"):
        user.will_answer("Save", typing(text))
        user.press("Ctrl+M")
        assert [
            (e.start / user.workspace.record.fs, e.text) for e in strip.feed.bands.episodes if e.text
        ] == [(70, text)]
    user.click(strip, point(strip, 70) + QPoint(30, 0))
    user.press("Backspace")
    assert not shown(strip, "note")


def test_the_right_click_labels_deletes_adds_and_measures(user, strip):
    workspace = user.workspace
    samples, fs = workspace.state.samples[:6].copy(), workspace.record.fs
    right_click(user, strip, samples[3] / fs)
    pick(user, "Label this beat as", "Artefact")
    assert workspace.labels.symbol[3] == "|"
    right_click(user, strip, samples[3] / fs)
    pick(user, "Delete this beat")
    assert workspace.state.samples[3] == samples[4]
    right_click(user, strip, samples[3] / fs)
    pick(user, "Add a beat here")
    assert abs(workspace.state.samples[3] - samples[3]) <= 2
    right_click(user, strip, samples[1] / fs + 0.3)
    pick(user, "Calipers here")
    assert strip.calipers.seconds == pytest.approx((samples[2] - samples[1]) / fs)


@pytest.mark.parametrize("hidden", [False, True])
def test_every_action_of_the_ecg_survives_firing_just_after_a_change_of_record(user, strip, hidden):
    workspace, acts, count = user.workspace, user.window.acts, user.workspace.state.count
    user.bench.viewer.setHidden(hidden)
    for number, act in enumerate(
        (
            Act.ADD_BEAT,
            Act.LATER,
            Act.CONFIRM_EPISODE,
            Act.REJECT_EPISODE,
            Act.CALIPERS,
            Act.ZOOM_OUT,
            Act.NEXT_PAGE,
            Act.PRINT_ECG,
            Act.TWELVE_LEADS,
        ),
        1,
    ):
        workspace.show_record(number)
        assert workspace.recording is None
        acts.handler(act)()
        strip.grab()
    user.wait()
    assert workspace.state.count == count + 1


def test_a_time_chosen_together_with_another_record_is_shown(user, strip):
    user.workspace.show_record(2)
    user.workspace.go_to_time(round(50 * user.workspace.record.fs))
    user.wait()
    assert strip.start + strip.paper.seconds / 2 == pytest.approx(50, abs=0.01)


def test_filters_change_the_picture_but_not_the_project(user, strip):
    state, before, acts = user.workspace.state, strip.grab().toImage(), user.window.acts
    for act in (Act.MAINS_50, Act.MAINS_60, Act.MUSCLE_FILTER):
        acts[act].trigger()
    user.wait()
    assert strip.filters.names == ["mains 60 Hz", "muscle 35 Hz"]
    assert user.bench.viewer.filters.isChecked()
    grid = strip.paper.grid.toRect()
    assert strip.grab().toImage().copy(grid) != before.copy(grid)
    assert user.workspace.project.state is state


def test_the_ecg_prints_on_one_landscape_page(user, tmp_path):
    user.will_pick(tmp_path / "ecg.pdf")
    user.press("Ctrl+Alt+P")
    boxes = re.findall(rb"/MediaBox \[0 0 (\d+)\S* (\d+)", (tmp_path / "ecg.pdf").read_bytes())
    assert boxes == [(b"842", b"595")]


def test_an_unannotated_stretch_offers_detection(user, strip, lab, tmp_path):
    workspace, viewer = user.workspace, user.bench.viewer
    samples, fs = workspace.state.samples[workspace.span], workspace.record.fs
    (tmp_path / "half").mkdir()
    for suffix in (".dat", ".hea"):
        header = shutil.copy(lab / "records" / f"sim01{suffix}", tmp_path / "half")
    write_annotations(tmp_path / "half" / "sim01.atr", samples[:40], np.full(40, "N"), fs)
    workspace.edit(lambda _: workspace.project.remove("record", "sim01"))
    workspace.edit(lambda _: workspace.project.import_paths([header]))
    user.wait()
    workspace.show_record(workspace.state.position("sim01"))
    workspace.go_to_time(int(samples[80]))
    user.wait()
    assert strip.paper.holds(samples[80] / fs)
    user.click(viewer.detect)
    assert len(workspace.record_rows) == pytest.approx(len(samples), abs=2)
    assert not viewer.detect.isVisible()


def test_full_disclosure_turns_pages_follows_a_time_and_a_click_goes_there(user, strip):
    workspace, page = user.workspace, user.page(Act.PAGE_DISCLOSURE)
    user.choose(page.row_length, "15")
    first = page.view.page.grid
    page.view.setFocus()
    user.press("PgDown")
    grid = page.view.page.grid
    assert (first.start, strip.start) == (0, 0)
    assert grid.start == min(first.seconds, 15 * page.bar.maximum()) > 0
    user.click(page.view, grid.boxes(grid.start + 20, grid.start + 22)[0].center().toPoint())
    assert strip.start + strip.paper.seconds / 2 == pytest.approx(grid.start + 21, abs=0.05)
    assert page.view.page.grid == grid
    workspace.go_to_time(10)
    user.wait()
    assert page.view.page.grid.start == 0

    def orange():
        image = page.view.grab().toImage().copy(70, 0, 700, grid.row_height)
        blue, _, red, _ = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4).astype(int).T
        return np.count_nonzero(red - blue > 80)

    before = orange()
    workspace.edit_rows(np.array([3, 6]), lambda rows, _: workspace.project.relabel(rows, "V"))
    user.wait()
    assert orange() > before + 20


def test_undo_says_when_another_reviewer_has_moved_the_beat_since(user):
    project = user.workspace.project
    me, sample = project.reviewer, int(project.state.samples[10])
    project.relabel([3], "V")
    project.move_beat("sim01", sample, sample + 5)
    project.reviewer = "Second"
    project.move_beat("sim01", sample + 5, sample + 9)
    project.reviewer = me
    user.workspace.sync()
    user.wait()
    user.press("Ctrl+Z")
    assert "another reviewer has since moved" in user.dismiss()
    assert project.state.samples[10] == sample + 9
    assert project.undo() == "" and project.state.labels.own[3] != "V"
