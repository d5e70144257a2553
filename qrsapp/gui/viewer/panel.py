"""The ECG viewer: the strip and the overview under their controls."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QToolButton

from qrsapp.core.arrays import Ints
from qrsapp.core.progress import Progress
from qrsapp.core.records.envelope import peak_near
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import Choice, column, icon_button, label, row, tool
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.viewer.calipers import Calipers
from qrsapp.gui.viewer.overview import Overview
from qrsapp.gui.viewer.strip import Strip

_SPEEDS = (100, 50, 25, 12.5, 10, 5, 1)
_GAINS = (40, 20, 10, 5, 2.5)
_NUDGE_MS = 10
_TWELVE = "i ii iii avr avl avf v1 v2 v3 v4 v5 v6".split()


def usual_order(leads: tuple[str, ...]) -> list[int]:
    """The leads as a 12-lead sheet has them, or for a Holter's few, as they are."""
    rank = {name: place for place, name in enumerate(_TWELVE if len(leads) > 3 else ())}
    return sorted(range(len(leads)), key=lambda number: rank.get(leads[number].casefold(), len(rank)))


class Viewer(Panel):
    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(
            workspace, workspace.record_changed, workspace.cases_changed, workspace.labels_changed
        )
        self._acts, self._shown = acts, 0
        self.strip = strip = Strip(workspace)
        self.overview = Overview(strip)
        self.speed = Choice(characters=8, hint="Paper speed")
        self.gain = Choice({f"{gain:g}": f"{gain:g} mm/mV" for gain in _GAINS}, hint="Gain")
        self.gain.key = "10"
        self.stride = Choice(hint="What the arrows step by")
        self._leads = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._leads.setText("Leads ▾")
        self._leads.setMenu(QMenu(self._leads))
        self._note = label(role="muted")
        self.back = icon_button("chevron-left", "Previous", lambda: self._step(False))
        self.forward = icon_button("chevron-right", "Next", lambda: self._step(True))
        tools = [
            tool(acts[act]) for act in (Act.CALIPERS, Act.MARCH, Act.EDIT_BEATS, Act.DELETE, Act.ENLARGE)
        ]
        bar = row(
            self.back,
            self.stride,
            self.forward,
            (self._note, 1),
            *tools,
            self._leads,
            self.speed,
            self.gain,
            spacing=4,
        )
        self._note.setMinimumWidth(1)
        self.set_content(column(bar, (strip, 1), self.overview, margin=5, spacing=3), "card")

        self.speed.chosen.connect(lambda: strip.set_speed(float(self.speed.key)))
        self.gain.chosen.connect(self._use_tools)
        strip.moved.connect(self._show_speed)
        workspace.current_changed.connect(self._follow)
        for change in (workspace.selection_changed, workspace.learning_changed):
            change.connect(strip.update)
        acts.handle(
            {
                Act.ZOOM_IN: lambda: strip.set_speed(2 * strip.speed),
                Act.ZOOM_OUT: lambda: strip.set_speed(strip.speed / 2),
                Act.NEXT_PAGE: lambda: self._turn(1),
                Act.PREVIOUS_PAGE: lambda: self._turn(-1),
                Act.CALIPERS: lambda: self._switch(Act.CALIPERS),
                Act.MARCH: lambda: self._switch(Act.MARCH),
                Act.EDIT_BEATS: lambda: self._switch(Act.EDIT_BEATS),
                Act.ADD_BEAT: self._add_beat,
                Act.EARLIER: lambda: self._nudge(-1),
                Act.LATER: lambda: self._nudge(1),
            }
        )
        for act in (Act.CALIPERS, Act.MARCH, Act.EDIT_BEATS):
            acts[act].setChecked(False)

    def refresh(self) -> None:
        workspace, record = self.workspace, self.workspace.record
        if record is None or not record.has_signal:
            return
        if workspace.recording_fault:
            remedy = "Locate recordings…", self._acts[Act.LOCATE].trigger
            self.show_notice("The signal cannot be shown", workspace.recording_fault, remedy)
        else:
            self.show_content()
        classes = {name: f"{name} beats" for name in workspace.labels.classes}
        self.stride.fill({"": "Every beat", **classes, "selection": "Selected beats"})
        if record.id != self._shown:
            self._shown, self.strip.calipers = record.id, None
            self._leads.menu().clear()
            for number in usual_order(record.leads):
                action = self._leads.menu().addAction(
                    record.leads[number].replace("&", "&&"), self._use_tools
                )
                action.setData(number)
                action.setCheckable(True)
                action.setChecked(number < (3 if len(record.leads) == 3 else 2))
            self._leads.menu().addSeparator()
            self._leads.menu().addAction("All leads", self._show_all_leads)
            self.strip.scroll_to(0)
            self._follow()
        self._use_tools()
        self.overview.update()

    def _use_tools(self) -> None:
        strip, acts, record = self.strip, self._acts, self.workspace.record
        strip.gain = float(self.gain.key)
        strip.leads = [action.data() for action in self._leads.menu().actions() if action.isChecked()] or [0]
        strip.measuring, strip.marching, strip.editing = (
            acts[act].isChecked() for act in (Act.CALIPERS, Act.MARCH, Act.EDIT_BEATS)
        )
        strip.setCursor(
            Qt.CursorShape.CrossCursor if strip.measuring or strip.editing else Qt.CursorShape.ArrowCursor
        )
        hint = "Drag to measure" if strip.measuring else "Click to add; drag to move" if strip.editing else ""
        if record:
            self._note.setText(hint or record.title + ("" if record.calibrated else " · not in true mV"))
        strip.update()

    def _show_all_leads(self) -> None:
        for action in self._leads.menu().actions():
            action.setChecked(True)
        self._use_tools()
        if len(self.strip.leads) > 3 and not self._acts[Act.ENLARGE].isChecked():
            self._acts[Act.ENLARGE].trigger()

    def _switch(self, act: Act) -> None:
        """Marching out needs the calipers, and they and the editing tool exclude each other."""
        acts = self._acts
        if act is not Act.CALIPERS and acts[act].isChecked():
            acts[Act.CALIPERS].setChecked(act is Act.MARCH)
        acts[Act.EDIT_BEATS if acts[Act.CALIPERS].isChecked() else Act.MARCH].setChecked(False)
        workspace, record = self.workspace, self.workspace.record
        if not acts[Act.CALIPERS].isChecked():
            self.strip.calipers = None
        elif self.strip.calipers is None and record and workspace.current > workspace.span.start:
            height = self.strip.paper.grid.height() / 2 / self.strip.paper.per_mv
            samples = workspace.state.samples[workspace.current - 1 : workspace.current + 1]
            self.strip.calipers = Calipers([(float(sample / record.fs), height) for sample in samples])
        self._use_tools()

    def _show_speed(self) -> None:
        speeds = sorted({*_SPEEDS, self.strip.speed}, reverse=True)
        self.speed.fill({f"{s:g}": f"{s:.3g} mm/s" for s in speeds}, f"{self.strip.speed:g}")

    def _follow(self) -> None:
        workspace, paper, record = self.workspace, self.strip.paper, self.workspace.record
        if record and record.has_signal and workspace.current >= 0:
            seconds = workspace.state.samples[workspace.current] / record.fs
            if not 0.08 < (seconds - paper.start) / paper.seconds < 0.92:
                self.strip.centre_on(float(seconds))
        self.strip.update()

    def _step(self, forward: bool) -> None:
        workspace, key = self.workspace, self.stride.key
        among = (
            None if not key else workspace.selected if key == "selection" else workspace.labels.of_class(key)
        )
        workspace.step(forward, among)

    def _turn(self, pages: int) -> None:
        record, seconds = self.workspace.record, self.strip.paper.seconds
        assert record
        start = self.strip.start + 0.9 * pages * seconds
        self.workspace.go_near(round((start + seconds / 2) * record.fs))
        self.strip.scroll_to(start)

    def _add_beat(self) -> None:
        """On the largest deflection in the middle of the interval after the current beat."""
        workspace, record, recording = self.workspace, self.workspace.record, self.workspace.recording
        assert record and recording
        edges = [0, *workspace.state.samples[workspace.span].tolist(), record.length]
        at = workspace.current - workspace.span.start + 1 if workspace.current >= 0 else 0
        gap = min(edges[at + 1] - edges[at], 3 * record.fs)
        sample = peak_near(recording, round(edges[at] + gap / 2), 300 * gap / record.fs)
        workspace.edit_beat(sample, partial(workspace.project.add_beat, record.name, sample))

    def _nudge(self, direction: int) -> None:
        workspace, record = self.workspace, self.workspace.record
        assert record
        project, step = workspace.project, direction * max(round(_NUDGE_MS * record.fs / 1000), 1)

        def move(rows: Ints, progress: Progress) -> None:
            for sample in project.state.samples[rows].tolist():
                project.move_beat(record.name, sample, sample + step, progress)

        workspace.edit_rows(np.array([workspace.current]), move)
