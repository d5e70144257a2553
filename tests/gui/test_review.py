import shutil

import numpy as np
import pytest
import wfdb
from pypdf import PdfReader
from PySide6.QtCore import QPoint

from qrsapp.cli import run
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import AAMI
from qrsapp.core.records import open_recording
from qrsapp.gui.common.actions import Act
from qrsapp.gui.reports.preview import ReportDialog


def pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


@pytest.mark.parametrize(("name", "by_mouse"), [("208", False), ("232", True)])
def test_a_real_recording_without_labels_goes_from_import_to_report(newcomer, data, tmp_path, name, by_mouse):
    """The answers are a simulated reviewer's, replayed from the database."""
    user, beats = newcomer, open_recording(data / "mitdb" / name).annotations
    for suffix in (".dat", ".hea"):
        shutil.copy(data / "mitdb" / f"{name}{suffix}", tmp_path)
    user.will_pick(tmp_path / f"{name}.hea")
    user.click(user.window.centralWidget().tiles[Act.OPEN_FILES]) if by_mouse else user.press("Ctrl+N")
    desk, samples = user.bench.open(Act.PAGE_REVIEW), user.workspace.state.measured.sample
    nearest = np.abs(beats.sample - samples[:, None]).argmin(axis=1)
    truth = AAMI.names_of(AAMI.codes(beats.symbol))[nearest]
    truth[np.abs(beats.sample[nearest] - samples) > 54] = "X"
    user.click(desk.setup.start) if by_mouse else user.press("R")
    while desk.active:
        if desk.moment.question.episode:
            user.click(desk.asking.skip) if by_mouse else user.press("K")
            continue
        answer = str(truth[user.workspace.current])
        user.click(desk.asking.answers.buttons[answer.replace("X", "|")]) if by_mouse else user.press(answer)
    assert desk.outcome.heading.text() == "The questions are answered"
    assert (user.workspace.state.labels.symbol == truth).mean() > 0.9
    user.will_pick(tmp_path / "report.pdf")
    user.press("Ctrl+P")
    user.click(user.dialog(ReportDialog).ok)
    text = pdf_text(tmp_path / "report.pdf")
    assert f"{user.workspace.state.rhythm(name).summary.classes['N'].beats:,}" in text
    assert "For research, not a medical device." in text


def test_skipping_undoing_and_exporting_the_reviewed_labels(newcomer, unlabelled, tmp_path):
    user = newcomer
    user.will_pick(unlabelled)
    user.press("Ctrl+N", "R")
    while user.bench.open(Act.PAGE_REVIEW).moment.question.episode:
        user.press("K")
    skipped = user.workspace.current
    user.press("K")
    asked = user.workspace.current
    user.press("X", "Ctrl+Z")
    assert user.workspace.current == asked != skipped
    assert set(user.workspace.state.labels.origin) == {Origin.SUGGESTED}
    assert "Suggested" in user.bench.inspector.origin.text()
    user.will_pick(tmp_path / "labels")
    user.will_answer("Accept")
    user.press("Ctrl+Return", "Ctrl+Shift+E")
    assert (
        list(wfdb.read_annotations(str(tmp_path / "labels.rev")).symbol)
        == user.workspace.state.labels.own.tolist()
    )


def test_a_family_is_relabelled_at_once(user, unlabelled):
    user.workspace.show_record(user.workspace.state.position(unlabelled.stem))
    gallery = user.page(Act.PAGE_GALLERY)
    user.click(gallery.mode.buttons["families"])
    user.click(gallery.grid.viewport(), gallery.grid.box(1).center().toPoint())
    user.will_answer("Label them all")
    user.press("Q")
    np.testing.assert_array_equal(np.flatnonzero(user.workspace.state.labels.own == "Q"), gallery.families[1])
    user.click(gallery.mode.buttons["superimposed"])
    assert gallery.overlay.isVisible()


def test_the_lorenz_plot_selects_by_rr(user):
    canvas = user.page(Act.PAGE_GALLERY).lorenz.canvas
    user.workspace.show_record(1)
    user.wait()
    rr = np.diff(user.workspace.state.measured.sample)[canvas.view.rows - 1]
    edge = round(canvas.pixel_of(canvas.view.rows[np.argsort(rr)[len(rr) // 2]]).x())
    user.drag(
        canvas, [QPoint(1, 1), QPoint(edge, 1), QPoint(edge, canvas.height()), QPoint(1, canvas.height())]
    )
    selected = user.workspace.selected[canvas.view.rows]
    assert rr[selected].max() <= rr[~selected].min()


def test_like_beats_and_a_planted_error_are_found(user):
    user.press("Shift+V", "L")
    gallery, planted = user.bench.open(Act.PAGE_GALLERY), user.workspace.current
    assert set(user.workspace.state.labels.own[gallery.rows[:10]]) == {"V"}
    user.press("N")
    user.window.acts[Act.CONTRADICTED].trigger()
    user.wait()
    assert planted in gallery.rows[:5]
    gallery.grid.setFocus()
    user.press("End")
    assert user.workspace.current == gallery.rows[-1]


def test_reports_from_the_command_line_keep_text_as_text_and_mark_suggestions(
    qapp, project, unlabelled, tmp_path
):
    project.remove("record", unlabelled.stem)
    project.import_paths([unlabelled])
    project.review(unlabelled.stem)
    project.rename("record", unlabelled.stem, "<i>x</i>")
    for name, selector in (("record", ["--record", "<i>x</i>"]), ("model", ["--model", "random"])):
        assert run(["export", str(project.path), str(tmp_path / f"{name}.pdf"), *selector]) == 0
    text = pdf_text(tmp_path / "record.pdf")
    assert "Record <i>x</i> (simulated)" in text
    assert "Contains unreviewed results" in text
    assert "by random, seed 0" in pdf_text(tmp_path / "model.pdf")
