import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from qrsapp import Project
from qrsapp.core.records import open_recording
from qrsapp.core.records.formats.wfdb_writing import write_signal
from qrsapp.gui.reports import Form, write_record_report
from qrsapp.gui.reports.preview import ReportDialog


def pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def report_of(signal, fs, folder, form=None):
    write_signal(folder / "made.hea", signal, fs, ["II", "V1"][: len(signal)], [])
    with Project.create(folder / "made.qrsproj") as project:
        assert not project.import_paths([folder / "made.hea"]).failed
        write_record_report(project, "made", folder / "made.pdf", form=form)
    return pages(folder / "made.pdf")


def test_the_reader_completes_the_preview_and_the_project_keeps_none_of_it(user, tmp_path):
    user.press("Ctrl+P")
    dialog = user.dialog(ReportDialog)
    user.qtbot.keyClicks(dialog.identifier, "<b>ZX-4711")
    user.qtbot.keyClicks(dialog.date, "31 Feb 1999")
    user.qtbot.keyClicks(dialog.signed_by, "The Reader")
    dialog.conclusion.setPlainText("A <i>plain</i> conclusion.")
    user.click(next(each for each in dialog.findChildren(QPushButton) if each.text() == "None"))
    (slowest,) = dialog.strips.findItems("Slowest rate", Qt.MatchFlag.MatchExactly)
    slowest.child(0).setCheckState(0, Qt.CheckState.Checked)
    user.until(lambda: slowest.text(1) == "1 chosen")
    user.will_pick(tmp_path / "report.pdf")
    user.click(dialog.ok)
    printed = pages(tmp_path / "report.pdf")
    assert all(f"Record {user.workspace.record.title} · <b>ZX-4711 · 31 Feb 1999" in page for page in printed)
    assert "A <i>plain</i> conclusion. The Reader" in printed[0]
    assert ("Slowest rate ·" in " ".join(printed), "Fastest rate ·" in " ".join(printed)) == (True, False)
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".pdf"]
    assert not any(b"ZX-4711" in each or b"Feb 1999" in each for each in stored)


def test_a_pause_comes_first_and_what_is_unreviewed_says_so_on_every_page(qapp, unlabelled, tmp_path):
    recording = open_recording(unlabelled)
    signal, fs = recording.read(0, recording.length, [0]), round(recording.fs)
    signal[:, 20 * fs : 33 * fs] = np.random.default_rng(0).normal(0, 0.01, 13 * fs)
    printed = report_of(signal, fs, tmp_path, Form(conclusion="word " * 3000))
    assert "Review Pause 1 1" in printed[0]
    assert all("Record made Contains unreviewed results" in page for page in printed)
    assert " ".join(printed).count("word") == 3000


def test_ten_seconds_are_printed_whole(qapp, unlabelled, tmp_path):
    recording = open_recording(unlabelled)
    printed = report_of(recording.read(0, round(10 * recording.fs), [0]), recording.fs, tmp_path)
    assert len(printed) == 1
    assert ("Strips" in printed[0], "variability" in printed[0]) == (True, False)


@pytest.mark.parametrize("seconds", [5, 700])
def test_a_dead_signal_rules_nothing_out(qapp, tmp_path, seconds):
    printed = report_of(np.zeros((1, 250 * seconds)), 250, tmp_path)
    assert "Lost signal" in printed[0]
    assert "nothing is ruled out" in printed[0]
