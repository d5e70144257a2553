"""The ECG viewer: the strip and the overview under their controls."""

from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QResizeEvent, QShowEvent

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.storage.sources import protect_sources
from qrsapp.core.writing import file_stem
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.messages import pick_target
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import Choice, column, icon_button, label, row, tool
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.viewer import edits
from qrsapp.gui.viewer.calipers import Calipers
from qrsapp.gui.viewer.controls import EpisodeButtons, FiltersButton, LeadsButton
from qrsapp.gui.viewer.dialogs import ask_note, ask_time
from qrsapp.gui.viewer.feed import RhythmFeed
from qrsapp.gui.viewer.menu import context_menu
from qrsapp.gui.viewer.overview import Overview
from qrsapp.gui.viewer.printing import print_sheet
from qrsapp.gui.viewer.sheet import speed_text
from qrsapp.gui.viewer.strip import Strip, Tool

_SPEEDS = (100, 50, 25, 12.5, 10, 5, 1)
_GAINS = {"": "Auto gain"} | {f"{gain:g}": f"{gain:g} mm/mV" for gain in (40, 20, 10, 5, 2.5)}
_TOOLS = {Act.CALIPERS: Tool.CALIPERS, Act.EDIT_BEATS: Tool.BEATS, Act.MARK_EPISODE: Tool.EPISODES}
_HINTS = {
    Tool.CALIPERS: "Drag to measure",
    Tool.BEATS: "Click to add; drag to move",
    Tool.EPISODES: "Drag over the episode",
}
_WHOLE_BAR = 960  # pixels; in less, the arrows give way to the buttons of an episode
_ROW_HEIGHT = 110  # pixels that each row beyond the third takes from the overview
_SHEET_HEIGHT = 340  # pixels that twelve leads need


class Viewer(Panel):
    """Shows the workspace's record, and follows its current beat and chosen time."""

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(
            workspace, workspace.record_changed, workspace.cases_changed, workspace.labels_changed
        )
        self._acts, self._shown = acts, 0
        self._followed: tuple[int, Episode | None] = -1, None
        self._pending: int | None = None  # a sample that was chosen while the viewer was hidden
        self._wants_twelve: bool | None = None  # None: whenever there is room
        self.feed = RhythmFeed(workspace, self)
        self.strip, self.overview = Strip(self.feed), Overview(self.feed)
        self.speed, self.gain = Choice(characters=6, hint="Paper speed"), Choice(_GAINS, 7, "Gain")
        self.stride = Choice(characters=7, hint="What the arrows step by")
        self.leads, self.filters = LeadsButton(acts), FiltersButton(acts)
        self.episode_buttons = EpisodeButtons(workspace, acts)
        self.detect = icon_button(
            "heart-pulse",
            "Detect the beats that the file leaves out",
            partial(edits.detect_beats, workspace),
            "Detect beats",
        )
        self.back = icon_button("chevron-left", "Previous", lambda: self._step(False))
        self.forward = icon_button("chevron-right", "Next", lambda: self._step(True))
        self._note = label(role="muted")
        self._note.setMinimumWidth(1)
        self._tools = {
            act: tool(acts[act])
            for act in (Act.MARCH, Act.DELETE, Act.CALIPERS, Act.EDIT_BEATS, Act.MARK_EPISODE, Act.ENLARGE)
        }
        left = self.back, self.stride, self.forward, self.episode_buttons, self.detect, (self._note, 1)
        bar = row(*left, *self._tools.values(), self.leads, self.filters, self.speed, self.gain, spacing=2)
        self.set_content(column(bar, (self.strip, 1), self.overview, margin=5, spacing=3), "card")
        self.setMinimumWidth(480)  # not the bar's, which would resize the window as its buttons come and go
        self._connect()
        self._handle_actions()
        self._adopt_record()

    def refresh(self) -> None:
        """Catch up with the record's beats and labels."""
        workspace = self.workspace
        if self._record is None:
            return
        if workspace.recording_fault:
            remedy = "Locate recordings…", self._acts[Act.LOCATE].trigger
            self.show_notice("The signal cannot be shown", workspace.recording_fault, remedy)
        else:
            self.show_content()
        classes = {name: f"{name} beats" for name in workspace.labels.classes}
        self.stride.fill({"": "Every beat", **classes, "selection": "Selected"})
        self.feed.refresh()
        self._apply()

    def showEvent(self, event: QShowEvent) -> None:
        """Go to the time that was chosen meanwhile, now that the paper's width is known."""
        super().showEvent(event)
        if self._pending is not None:
            self._show_time(self._pending)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Share the height anew."""
        self._apply()

    @property
    def _record(self) -> Record | None:
        record = self.workspace.record
        return record if record and record.has_signal else None

    def _connect(self) -> None:
        workspace, strip = self.workspace, self.strip
        self.speed.chosen.connect(lambda: strip.set_speed(float(self.speed.key)))
        self.gain.chosen.connect(self._apply)
        self.filters.changed.connect(self._apply)
        self.leads.changed.connect(self._choose_layout)
        self.leads.all_chosen.connect(self._enlarge)
        strip.moved.connect(self._show_place)
        self.feed.changed.connect(self._show_place)
        strip.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        strip.customContextMenuRequested.connect(self._open_menu)
        workspace.record_changed.connect(self._adopt_record)
        workspace.current_changed.connect(self._follow)
        workspace.cases_changed.connect(self._renumber)
        workspace.time_chosen.connect(self._show_time)
        for change in (workspace.selection_changed, workspace.learning_changed):
            change.connect(strip.update)

    def _handle_actions(self) -> None:
        workspace, strip, acts = self.workspace, self.strip, self._acts
        acts.handle({act: partial(self._switch, act) for act in (*_TOOLS, Act.MARCH)})
        acts.handle(
            {
                Act.ZOOM_IN: lambda: strip.set_speed(2 * strip.speed),
                Act.ZOOM_OUT: lambda: strip.set_speed(strip.speed / 2),
                Act.NEXT_PAGE: lambda: self._turn(1),
                Act.PREVIOUS_PAGE: lambda: self._turn(-1),
                Act.GO_TO_TIME: self._ask_time,
                Act.ADD_BEAT: self._add_beat,
                Act.EARLIER: partial(edits.nudge, workspace, -1),
                Act.LATER: partial(edits.nudge, workspace, 1),
                Act.CONFIRM_EPISODE: partial(edits.confirm, workspace),
                Act.REJECT_EPISODE: partial(edits.reject, workspace),
                Act.NOTE: self._write_note,
                Act.TWELVE_LEADS: self._switch_twelve,
                Act.PRINT_ECG: self._print,
                Act.BASELINE_FILTER: self._apply,
                Act.MUSCLE_FILTER: self._apply,
                Act.MAINS_50: lambda: acts[Act.MAINS_60].setChecked(False),
                Act.MAINS_60: lambda: acts[Act.MAINS_50].setChecked(False),
            }
        )
        for act in (*_TOOLS, Act.MARCH):
            acts[act].setChecked(False)

    def _adopt_record(self) -> None:
        """At once rather than at the next refresh, since a key or a chosen time may come first."""
        record, strip = self._record, self.strip
        if record and record.id != self._shown:
            self._shown, self._followed, self._pending = record.id, (-1, None), None
            strip.calipers = strip.gesture = strip.chosen = None
            strip.set_speed(strip.speed)
            strip.scroll_to(0)
        self._apply()

    def _apply(self) -> None:
        """Pass the controls' settings to the strip, and show the controls that now apply."""
        strip, acts, record = self.strip, self._acts, self._record
        self.leads.offer(record.leads if record else (), self.height() >= _SHEET_HEIGHT)
        twelve = self.height() >= _SHEET_HEIGHT if self._wants_twelve is None else self._wants_twelve
        acts[Act.TWELVE_LEADS].setChecked(twelve and self.leads.has_twelve)
        strip.gain, strip.rows, strip.filters = (
            float(self.gain.key or 0) or None,
            self.leads.rows,
            self.filters.filters,
        )
        strip.tool = next((each for act, each in _TOOLS.items() if acts[act].isChecked()), Tool.POINTER)
        strip.marching = acts[Act.MARCH].isChecked()
        self._tools[Act.MARCH].setVisible(strip.tool is Tool.CALIPERS)
        self._tools[Act.DELETE].setVisible(strip.tool is Tool.BEATS)
        self.overview.fit(self.height() - _ROW_HEIGHT * max(len(strip.rows) - 3, 0))
        self._show_place()
        strip.update()

    def _show_place(self) -> None:
        """Bring the controls that depend on the paper's place up to date."""
        strip, paper, record = self.strip, self.strip.paper, self._record
        speeds = sorted({*_SPEEDS, strip.speed}, reverse=True)
        self.speed.fill({f"{each:g}": speed_text(each) for each in speeds}, f"{strip.speed:g}")
        self.overview.show_window(paper.start, paper.seconds)
        self.episode_buttons.follow(self.workspace.episode)
        busy = not self.episode_buttons.isHidden()
        for each in (self.back, self.stride, self.forward):
            each.setVisible(not busy or self.width() >= _WHOLE_BAR)
        self.detect.setVisible(
            not busy and self.feed.bands.any_of("unannotated", paper.start, paper.start + paper.seconds)
        )
        self._note.setText("" if busy or not record else f"  {_HINTS.get(strip.tool, record.title)}")

    def _renumber(self) -> None:
        """An edit may have given the current beat another row, which is no reason to scroll to it."""
        self._followed = self.workspace.current, self.workspace.episode

    def _follow(self) -> None:
        """Bring the current beat into view, unless it is only the current episode that has changed."""
        workspace, paper, record = self.workspace, self.strip.paper, self._record
        (row, episode), self._followed = self._followed, (workspace.current, workspace.episode)
        if record and workspace.current >= 0 and (workspace.episode == episode or workspace.current != row):
            seconds = float(workspace.state.samples[workspace.current] / record.fs)
            self.strip.chosen = self._pending = None
            if not 0.08 < (seconds - paper.start) / paper.seconds < 0.92:
                self.strip.centre_on(seconds)
        self._show_place()
        self.strip.update()

    def _show_time(self, sample: int) -> None:
        """In the middle. An episode is shown whole if it fits, and otherwise from before its onset."""
        strip, record, episode = self.strip, self._record, self.workspace.episode
        self._pending = None if self.isVisible() else sample
        if record is None:
            return
        seconds, room = sample / record.fs, strip.paper.seconds
        strip.chosen = None if episode else seconds
        if episode and (length := (episode.stop - episode.start) / record.fs) < 0.8 * room:
            strip.centre_on(episode.start / record.fs + length / 2)
        else:
            strip.scroll_to(seconds - room * (0.25 if episode and sample == episode.start else 0.5))

    def _choose_layout(self) -> None:
        if self.leads.has_twelve:
            self._wants_twelve = self._acts[Act.TWELVE_LEADS].isChecked()
        self._apply()

    def _switch_twelve(self) -> None:
        self._choose_layout()
        if not self.leads.has_twelve:
            self.workspace.said.emit("This record does not have the twelve standard leads.")
        self._enlarge()

    def _enlarge(self) -> None:
        """Ask for the whole height if many leads have too little."""
        enlarge = self._acts[Act.ENLARGE]
        if len(self.strip.rows) > 3 and self.height() < _SHEET_HEIGHT and not enlarge.isChecked():
            enlarge.trigger()

    def _switch(self, act: Act) -> None:
        """The tools exclude one another, and marching out needs the calipers."""
        acts, strip = self._acts, self.strip
        if acts[act].isChecked():
            for each in _TOOLS:
                acts[each].setChecked(each is (Act.CALIPERS if act is Act.MARCH else act))
        if not acts[Act.CALIPERS].isChecked():
            acts[Act.MARCH].setChecked(False)
            strip.calipers = None
        elif strip.calipers is None:
            self._set_calipers(strip.here())
        self._apply()

    def _set_calipers(self, seconds: float) -> None:
        """On the RR interval that holds a time, or ends at it."""
        record, paper = self._record, self.strip.paper
        if record:
            samples = self.workspace.state.samples[self.workspace.span]
            after = max(int(samples.searchsorted(round(seconds * record.fs))), 1)
            times = (samples[after - 1 : after + 1] / record.fs).tolist()
            times = times if len(times) == 2 and all(map(paper.holds, times)) else [seconds, seconds + 1]
            self.strip.calipers = Calipers([(time, paper.grid.height() / 2 / paper.per_mv) for time in times])

    def _open_menu(self, point: QPoint) -> None:
        seconds = self.strip.paper.time(point.x())

        def measure() -> None:
            self._set_calipers(seconds)
            self._acts[Act.CALIPERS].setChecked(True)
            self._switch(Act.CALIPERS)

        if record := self._record:
            context_menu(self.strip, self._acts, record, QPointF(point), measure).popup(
                self.strip.mapToGlobal(point)
            )

    def _step(self, forward: bool) -> None:
        workspace, key = self.workspace, self.stride.key
        among = (
            None if not key else workspace.selected if key == "selection" else workspace.labels.of_class(key)
        )
        workspace.step(forward, among)

    def _turn(self, pages: int) -> None:
        if record := self._record:
            seconds = self.strip.paper.seconds
            start = self.strip.start + 0.9 * pages * seconds
            self.workspace.go_near(round((start + seconds / 2) * record.fs))
            self.strip.scroll_to(start)

    def _add_beat(self) -> None:
        """After the current beat; or, where that is out of view, at the time in view."""
        workspace, record = self.workspace, self._record
        if record is None:
            return
        sample = int(workspace.state.samples[workspace.current]) if workspace.current >= 0 else -1
        if sample >= 0 and self.strip.paper.holds(sample / record.fs):
            edits.add_missed_beat(workspace, sample)
        else:
            edits.add_beat(workspace, round(self.strip.here() * record.fs), 300)

    def _ask_time(self) -> None:
        record = self._record
        if (
            record
            and (sample := ask_time(self, record, self.strip.here())) is not None
            and record == self._record
        ):
            self.workspace.go_to_time(sample)

    def _write_note(self) -> None:
        """Edit the current note, or the one that is here, or else add one."""
        record, chosen = self._record, self.workspace.episode
        if record is None:
            return
        sample = min(round(self.strip.here() * record.fs), record.length - 1)
        sample = chosen.start if chosen and chosen.kind == "note" else sample
        old = next((e.text for e in self.feed.bands.episodes if (e.kind, e.start) == ("note", sample)), "")
        if (text := ask_note(self, record, sample, old)) not in (None, old) and record == self._record:
            edits.note(self.workspace, sample, text or "")

    def _print(self) -> None:
        workspace, strip, record, recording = (
            self.workspace,
            self.strip,
            self._record,
            self.workspace.recording,
        )
        if record is None or recording is None:
            return
        work = partial(print_sheet, strip.sheet(strip.filters), recording, strip.start, strip.speed)
        if target := pick_target(self, "Print the ECG", f"{file_stem(record.name)} ECG", "PDF (*.pdf)"):
            protect_sources(workspace.state.records, workspace.project.path, target.path)
            said = f"Saved {target.path}. Print it at 100 % for a true scale."
            workspace.jobs.task(
                self, "Printing", lambda _: work(*target), lambda _: workspace.said.emit(said)
            )
