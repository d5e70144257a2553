import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtSvg import QSvgRenderer

from qrsapp.gui.casespace.camera import project
from qrsapp.gui.common.actions import Act
from qrsapp.gui.common.widgets import Choice
from qrsapp.gui.spaces.templates import TemplatesDialog


@pytest.fixture
def page(user):
    return user.page(Act.PAGE_SPACE)


def lasso(user, canvas, width):
    corners = (1, 1), (width, 1), (width, canvas.height() - 1), (1, canvas.height() - 1)
    user.drag(canvas, [QPoint(*corner) for corner in corners], Qt.KeyboardModifier.ShiftModifier)


def test_hovering_shows_a_beat_and_a_click_takes_the_viewer_there(user, page):
    canvas = page.cloud.canvas
    point = canvas.pixel_of(user.workspace.recruited[-1]).toPoint()
    user.qtbot.mouseMove(canvas, point)
    user.wait()
    hovered = canvas.hovered
    assert (canvas.pixel_of(hovered).toPoint() - point).manhattanLength() <= 8
    user.click(canvas, point)
    assert user.workspace.current == hovered
    assert (
        user.workspace.recording.name
        == user.workspace.state.records[user.workspace.state.measured.record[hovered]].name
    )


def test_a_lasso_takes_hidden_points_too_and_survives_a_change_of_space(user, page):
    canvas = page.cloud.canvas
    x = project(canvas.camera.matrix(canvas.width(), canvas.height()), canvas.view.points)[0]
    edge = int(np.median(x))
    lasso(user, canvas, edge)
    selection = user.workspace.selection
    assert set(canvas.view.rows[x < edge - 1]) <= set(selection) <= set(canvas.view.rows[x < edge + 1])
    user.choose(page.space, "disease")
    assert canvas.view.axes[0].title.startswith("Arrhythmia")
    assert user.workspace.selection is selection


def test_a_class_unticked_in_the_legend_is_neither_drawn_nor_lassoed(user, page):
    legend = page.cloud.legend
    user.click(legend.viewport(), legend.visualItemRect(legend.item(0)).topLeft() + QPoint(10, 14))
    lasso(user, page.cloud.canvas, page.cloud.canvas.width() - 1)
    assert set(user.workspace.state.labels.shown[user.workspace.selection]) == {1, 2, 3}


def test_turning_resetting_colouring_and_replaying(user, page):
    canvas = page.cloud.canvas
    before = canvas.grab().toImage()
    user.drag(canvas, [QPoint(50, 50), QPoint(90, 60)])
    assert canvas.grab().toImage() != before
    user.click(page.reset)
    assert canvas.grab().toImage() == before
    user.choose(page.colouring, "record")
    assert page.cloud.legend.count() == 12
    user.choose(page.colouring, "set")
    page.replay.setValue(7)
    user.wait()
    assert page.cloud.recruited.tolist() == user.workspace.recruited[:7].tolist()
    assert page.cloud.legend.item(3).text() == "Recruited  7"


@pytest.mark.parametrize(
    ("act", "name"), [(Act.PAGE_SPACE, "Case space"), (Act.PAGE_EDITOR, "Linearisation")]
)
def test_a_plot_is_saved_as_png_and_svg(user, tmp_path, act, name):
    user.page(act)
    for suffix in ("png", "svg"):
        user.will_pick(tmp_path / f"plot.{suffix}")
        user.will_answer("Save…", lambda dialog: dialog.findChild(Choice).setCurrentText(name))
        user.press("Ctrl+Shift+P")
    assert QImage(tmp_path / "plot.png").width() > 600
    assert QSvgRenderer(str(tmp_path / "plot.svg")).isValid()
    assert "</text>" in (tmp_path / "plot.svg").read_text(encoding="utf-8")


def test_a_space_is_bent_weighted_complemented_and_saved(user):
    page = user.page(Act.PAGE_EDITOR)
    user.until(lambda: page.complements.remedies.rowCount() > 0)
    before = page.cloud.canvas.view.points[0].mean()
    middle = ((page.plot.pixel_of(0) + page.plot.pixel_of(1)) / 2).toPoint()
    user.drag(page.plot.viewport(), [middle, middle - QPoint(0, 60)])
    user.until(lambda: page.cloud.canvas.view.points[0].mean() > before + 0.05)
    page.weight.setValue(2)
    user.until(lambda: page.complements.add.isEnabled() and not page._settle.isActive())
    user.click(page.complements.add)
    user.will_answer("Save")
    user.click(page.save)
    first, *others = user.workspace.state.saved_spaces["My space"].dimensions
    assert (first.preset, len(first.knots.x), first.weight, len(others)) == ("custom", 3, 2, 3)


def test_a_template_is_edited_and_a_bad_number_is_named(user):
    user.window.acts[Act.TEMPLATES].trigger()
    dialog = user.dialog(TemplatesDialog)
    dialog.rows[0].numbers[0].setText("lots")
    user.click(dialog.ok)
    assert "“lots” is not a number" in dialog.fault.text()
    dialog.rows[0].numbers[0].setText("12,5")
    user.click(dialog.add)
    count = len(dialog.rows)
    user.click(dialog.ok)
    symptoms = user.workspace.state.templates[0].symptoms
    assert (symptoms[0].low, len(symptoms)) == (12.5, count)


def test_beats_are_coloured_and_selected_by_their_rhythm(user, page):
    workspace, legend = user.workspace, page.cloud.legend
    assert legend.item(0).text().startswith("Normal")
    start, stop = workspace.state.samples[[10, 30]].tolist()
    workspace.edit(lambda _: workspace.project.mark_episode(workspace.record.name, start, stop, "flutter"))
    user.choose(page.colouring, "rhythm")
    [item] = legend.findItems("Atrial flutter  20", Qt.MatchFlag.MatchExactly)
    legend.scrollToItem(item)
    user.click(legend.viewport(), legend.visualItemRect(item).center())
    assert workspace.selection.tolist() == list(range(10, 30))
