import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QLineEdit

from qrsapp.core.annotations.origin import Origin
from qrsapp.gui.common.actions import Act


def x_of(user, row):
    workspace = user.workspace
    return round(user.bench.viewer.strip.paper.x(workspace.state.measured.sample[row] / workspace.record.fs))


def test_the_paper_has_true_proportions(user):
    paper = user.bench.viewer.strip.paper
    assert paper.per_second / paper.per_mv == 2.5
    user.press("+")
    assert user.bench.viewer.speed.currentText() == "50 mm/s"


def test_keys_move_by_beat_page_class_and_record(user):
    workspace, strip = user.workspace, user.bench.viewer.strip
    user.press("Home", "Right", "Right", "Left")
    assert workspace.current == 1
    user.press("PgDown")
    assert strip.start > 5
    user.press("End")
    assert workspace.current == workspace.span.stop - 1
    assert 0 < x_of(user, workspace.current) < strip.width()
    ventricular = np.flatnonzero(workspace.state.labels.own == "V")
    user.press("Home", "Shift+V", "Shift+V", "Alt+Shift+V")
    assert workspace.current == ventricular[0]
    user.click_cell(user.bench.records.list, 4, 0)
    user.press("Ctrl+PgDown")
    assert workspace.record.name == "sim06"


def test_a_click_on_the_overview_jumps_there(user):
    overview = user.bench.viewer.overview
    user.click(overview, QPoint(overview.width() - 2, 20))
    assert user.workspace.current > user.workspace.span.stop - 4


def test_zooming_out_reaches_the_whole_record_without_a_black_band(user):
    strip = user.bench.viewer.strip
    user.press(*"-" * 9)
    assert strip.paper.seconds == pytest.approx(user.workspace.record.seconds)
    image = strip.grab().toImage()
    grid = strip.paper.grid.toRect()
    darkest = min(
        image.pixelColor(grid.right() - 20, y).lightness() for y in range(grid.top(), grid.bottom())
    )
    assert 120 < darkest < 205  # the signal is there, and is no black band


def test_one_key_relabels_the_beat_or_the_selection_and_undo_takes_it_back(user):
    before = user.workspace.state.labels.own
    user.click(user.bench.viewer.strip, QPoint(x_of(user, 3), 60))
    user.press("Q")
    assert np.flatnonzero(user.workspace.state.labels.own != before).tolist() == [3]
    assert "Confirmed" in user.bench.inspector.origin.text()
    user.will_answer("Label them all")
    user.press("Ctrl+A", "F")
    assert set(user.workspace.state.labels.own[user.workspace.span]) == {"F"}
    user.press("]", "V")
    assert (user.workspace.state.labels.own[user.workspace.span] == "V").sum() == 1
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    np.testing.assert_array_equal(user.workspace.state.labels.own, before)
    assert set(user.workspace.state.labels.origin) == {Origin.FILE}


def test_no_key_relabels_a_beat_that_is_out_of_sight(user):
    user.page(Act.PAGE_STUDIES)
    user.press("V")
    assert not user.workspace.state.undo_text


def test_beats_are_deleted_added_and_moved_by_mouse_and_by_key(user):
    strip, sample, x = user.bench.viewer.strip, user.workspace.state.measured.sample[3], x_of(user, 3)

    def offset():
        return user.workspace.state.measured.sample[3] - sample

    user.click(strip, QPoint(x, 60))
    user.press("Del", "E")
    assert offset() > 100
    user.click(strip, QPoint(x + 3, 60))
    assert abs(offset()) <= 2
    user.drag(strip, [QPoint(x, 60), QPoint(x + 10, 60), QPoint(x + 20, 60)])
    assert offset() == pytest.approx(20 / strip.paper.per_second * user.workspace.record.fs, abs=4)
    moved = offset()
    user.press("Alt+Left")
    assert offset() == moved - 4
    user.press("Del", "Home", "Right", "Right", "Ins")
    assert abs(offset()) <= 2


def test_calipers_read_time_rate_and_voltage(user):
    strip = user.bench.viewer.strip
    user.press("C", "M")
    start = QPoint(300, 120)
    user.drag(strip, [start, start + QPoint(round(0.8 * strip.paper.per_second), -round(strip.paper.per_mv))])
    ms, bpm, mv = (float(part.split()[0]) for part in strip.calipers.reading(True).split(" · "))
    assert (ms, bpm, mv) == pytest.approx((800, 75, 1), rel=0.02)
    assert strip.marching


def test_a_record_is_renamed_given_medication_and_removed(user):
    acts = user.window.acts
    user.will_answer("Rename", lambda dialog: user.qtbot.keyClicks(dialog.findChild(QLineEdit), "<b>x</b>"))
    acts[Act.RENAME_RECORD].trigger()
    user.wait()
    assert user.bench.inspector.place.text().startswith("<b>x</b>")
    user.will_answer("Save", lambda dialog: dialog.medication.setCurrentText("Yes"))
    acts[Act.PATIENT].trigger()
    user.wait()
    assert user.workspace.record.beta_blocker is True
    user.will_answer("Remove")
    acts[Act.REMOVE_RECORD].trigger()
    user.wait()
    assert user.workspace.record.name == user.workspace.recording.name == "sim02"
