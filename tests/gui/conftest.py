import gc
import os
import threading

import pytest
from PySide6.QtCore import QEventLoop, QSettings, QStandardPaths, Qt, QTimer
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox

from qrsapp.gui.common.turns import turns
from qrsapp.gui.shell.window import Window


@pytest.fixture(scope="session", autouse=True)
def ordinary_font(qapp):
    """Offscreen, Windows takes the first font that it finds. One with no bold face is printed twice."""
    if os.name == "nt":
        qapp.setFont(QFont(["Segoe UI", "DejaVu Sans"], 9))


class User:
    """Drives the window by clicks and keys."""

    def __init__(self, qtbot, monkeypatch, window):
        self.qtbot, self._monkeypatch, self.window = qtbot, monkeypatch, window

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def bench(self):
        return self.window.project_view

    def wait(self):
        """Until all work is done and every view has caught up."""
        quiet = 0
        while quiet < 3:
            loop = QEventLoop()
            QTimer.singleShot(5, loop.quit)
            loop.exec()
            quiet = 0 if self.window.jobs.running or turns().behind else quiet + 1

    def until(self, condition):
        self.qtbot.waitUntil(condition, timeout=60_000)
        self.wait()

    def click(
        self, widget, at=None, modifier=Qt.KeyboardModifier.NoModifier, button=Qt.MouseButton.LeftButton
    ):
        assert widget.isVisible()
        assert widget.isEnabled()
        self.qtbot.mouseClick(widget, button, modifier, at or widget.rect().center())
        self.wait()

    def click_cell(self, table, row, column):
        self.click(table.viewport(), table.visualRect(table.model().index(row, column)).center())

    def drag(self, widget, points, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.mousePress(widget, Qt.MouseButton.LeftButton, modifier, points[0])
        for point in points[1:]:
            self.qtbot.mouseMove(widget, point)
        self.qtbot.mouseRelease(widget, Qt.MouseButton.LeftButton, modifier, points[-1])
        self.wait()

    def press(self, *keys):
        for each in keys:
            self.window.activateWindow()
            self.qtbot.waitUntil(self.window.isActiveWindow)
            self.qtbot.keySequence(QApplication.focusWidget() or self.window, each)
            self.wait()

    def choose(self, choice, key):
        """Pick from a drop-down with the arrow keys."""
        steps = choice.findData(key) - choice.currentIndex()
        assert choice.findData(key) >= 0
        for _ in range(abs(steps)):
            self.qtbot.keyClick(choice, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
        self.wait()

    def page(self, act):
        self.window.acts[act].trigger()
        self.wait()
        return self.bench.open(act)

    def will_pick(self, *paths):
        """What the system's file chooser will answer."""
        names = [str(path) for path in paths]
        self._monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))
        self._monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: names[0])
        self._monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (names[0], ""))

    def will_answer(self, verb, fill=lambda dialog: None):
        """Fill in the next dialog that blocks, and click the button with this text."""

        def answer():
            dialog = QApplication.activeModalWidget()
            if dialog is None:
                return QTimer.singleShot(5, answer)
            fill(dialog)
            buttons = dialog.buttons() if isinstance(dialog, QMessageBox) else dialog.buttons.buttons()
            return self.qtbot.mouseClick(
                next(each for each in buttons if each.text() == verb), Qt.MouseButton.LeftButton
            )

        QTimer.singleShot(0, answer)

    def dialog(self, kind=QDialog):
        [shown] = [each for each in self.window.findChildren(kind) if each.isVisible()]
        return shown

    def dismiss(self):
        """The text of the message on show, which is then closed."""
        box = self.dialog(QMessageBox)
        text = f"{box.text()}\n\n{box.informativeText()}".strip()
        box.accept()
        return text


@pytest.fixture
def newcomer(qtbot, monkeypatch, tmp_path):
    """A user at the start page, with settings and folders of their own."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QApplication.setOrganizationName("qrsapp")
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda place: str(tmp_path / place.name))
    gc.disable()  # as in the application: Qt's objects must not be collected on a worker
    window = Window()
    window.showNormal()
    window.resize(1366, 738)
    user = User(qtbot, monkeypatch, window)
    user.wait()
    yield user
    unread = [box.text() for box in window.findChildren(QMessageBox) if box.isVisible()]
    window.close()
    window.deleteLater()
    user.wait()
    gc.collect(1)
    gc.enable()
    assert not unread
    assert not [
        thread for thread in threading.enumerate() if thread.name.startswith(("task_", "edit_", "view_"))
    ]


@pytest.fixture
def user(newcomer, lab):
    """A user with the simulated project open."""
    newcomer.will_pick(lab / "lab.qrsproj")
    newcomer.press("Ctrl+O")
    return newcomer
