"""What all views share: the open project, the current beat, and one selection."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project import Project
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.values import LearningSet, Model
from qrsapp.core.records import Recording
from qrsapp.core.records.envelope import usual_reach
from qrsapp.gui.common.jobs import Jobs

T = TypeVar("T")
NO_ROWS: Ints = np.empty(0, np.int64)


def prepared(project: Project, result: T, sight: "Sight | None" = None) -> T:
    """Pass a job's result on, having worked out on its thread what every view asks of a new state."""
    state = project.state
    _ = state.cases, state.patient_count, state.rows_of(NO_ROWS)
    for model in state.models.values():
        _ = [model.scores(group).resampled for group in model.evaluation.groups]
    for each in [sight] if sight else [Sight(), Sight(review=True)]:
        labels = state.labels_seen(*each)
        _ = labels.origin, labels.class_counts, labels.origin_counts
    if not (sight and sight.review):
        _ = [*map(state.out_of_date, state.sets.values()), *map(state.out_of_date, state.models.values())]
    return result


class Sight(NamedTuple):
    """How the labels are shown: the arguments of `State.labels_seen`."""

    review: bool = False
    blind: str = ""
    suggestions: bool = True

    @property
    def hides_findings(self) -> bool:
        """Whether findings and models' opinions would give away a label that is hidden."""
        return bool(self.blind) or not self.suggestions


class Workspace(QObject):
    """`state` is the project's state as the views last heard of it. All rows here are its rows."""

    cases_changed = Signal()  # records or beats
    labels_changed = Signal()  # labels, episodes, or the way in which they are seen
    spaces_changed = Signal()
    learning_changed = Signal()  # sets, models, studies, or which of them is active
    record_changed = Signal()  # another record is shown, or its signal has become readable
    current_changed = Signal()
    time_chosen = Signal(int)  # a sample of the record on show, which the ECG is to bring into view
    selection_changed = Signal()
    decision_asked = Signal(object)  # rows on which reviewers differ, for a deciding answer
    said = Signal(str)

    def __init__(self, project: Project, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self.project, self.jobs, self.state = project, jobs, project.state
        self.sight = Sight()
        self.labels: Labels = self.state.labels_seen(*self.sight)  # as every view is to show them
        self.position = self.current = -1  # of the record shown, and the current beat's row
        self.episode: Episode | None = None  # the current one, of the record on show
        self._keep_selection(NO_ROWS)
        self.selection_title = ""
        self.selected_by_shape = False
        self.labels_selection = False  # whether a label goes to the selection, or to the current beat
        self.recording: Recording | None = None
        self.reach: Floats = np.empty((0, 2))  # of the recording's leads
        self.recording_fault = ""
        self._set_name = self._model_name = ""
        jobs.ended.connect(self.sync)
        jobs.after_change = self._prepare
        timer = QTimer(self, interval=250)  # a long job, such as a study, saves as it goes
        timer.timeout.connect(self._look_for_change)
        timer.start()
        if self.state.records:
            self.show_record(0)

    @property
    def record(self) -> Record | None:
        """The record on show."""
        return self.state.records[self.position] if self.position >= 0 else None

    @property
    def span(self) -> slice:
        """The rows of the record on show."""
        return self.state.span_at(self.position) if self.position >= 0 else slice(0, 0)

    @property
    def record_rows(self) -> Ints:
        """The same, as an array."""
        return np.arange(self.span.start, self.span.stop)

    @property
    def targets(self) -> Ints:
        """What an edit applies to: the selection if that was chosen last, and otherwise the current beat."""
        if self.labels_selection and len(self.selection):
            return self.selection
        return np.array([self.current]) if self.current >= 0 else NO_ROWS

    @property
    def learning_set(self) -> LearningSet | None:
        """The active learning set: the one last chosen, or else the newest."""
        return self.state.sets.get(self._set_name) or next(reversed(self.state.sets.values()), None)

    @property
    def recruited(self) -> Ints:
        """The active learning set's rows, in order of recruitment."""
        return self.state.rows_of(self.learning_set.keys) if self.learning_set else NO_ROWS

    @property
    def model(self) -> Model | None:
        """The active model: the one last chosen, or else the newest."""
        return self.state.models.get(self._model_name) or next(reversed(self.state.models.values()), None)

    def activate(self, learning_set: str = "", model: str = "") -> None:
        """Make a learning set or a model the active one."""
        names = learning_set or self._set_name, model or self._model_name
        if names != (self._set_name, self._model_name):
            self._set_name, self._model_name = names
            self.learning_changed.emit()

    def see(self, sight: Sight) -> None:
        """Show the labels in another way."""
        if sight != self.sight:
            self.sight, self.labels = sight, self.state.labels_seen(*sight)
            self.labels_changed.emit()

    def show_record(self, position: int) -> None:
        """Go to a record's first measurable case."""
        span = self.state.span_at(position)
        measurable = self.state.cases.measurable[span]
        self._move(position, span.start + int(measurable.argmax()) if len(measurable) else -1)

    def go_to(self, row: int) -> None:
        """Make a case the current one, and show its record."""
        self.labels_selection = False
        self._move(int(self.state.record_positions[row]), int(row))

    def go_near(self, sample: int) -> None:
        """Go to this record's beat that is nearest to a sample."""
        if (row := self._nearest(sample)) >= 0:
            self.go_to(row)

    def go_to_time(self, sample: int, episode: Episode | None = None) -> None:
        """Show a time of this record, whether or not there are beats, and make an episode the current one."""
        self.go_near(sample)
        self.choose_episode(episode)
        self.time_chosen.emit(sample)

    def choose_episode(self, episode: Episode | None) -> None:
        """Make an episode of this record the current one."""
        if episode != self.episode:
            self.episode = episode
            self.current_changed.emit()

    def step(self, forward: bool, among: Mask | None = None) -> None:
        """Go to the next beat of this record, or to the next of `among` in the whole project."""
        rows = self.record_rows if among is None else np.flatnonzero(among)
        beyond = rows[rows > self.current][:1] if forward else rows[rows < self.current][-1:]
        if len(beyond):
            self.go_to(int(beyond[0]))
        else:
            self.said.emit(f"There is no {'later' if forward else 'earlier'} one.")

    def step_selected(self, forward: bool) -> None:
        """Go to the next case of the selection, in its own order, such as that of recruitment."""
        if not len(places := np.flatnonzero(self.selection == self.current)):
            self.step(forward, self.selected)
        elif 0 <= (place := places[0] + (1 if forward else -1)) < len(self.selection):
            self.go_to(int(self.selection[place]))
            self.said.emit(f"{place + 1:,} of the {len(self.selection):,} selected")
        else:
            self.said.emit(f"This is the {'last' if forward else 'first'} of the selection.")

    def select(self, rows: Ints, title: str = "", visit: bool = False, by_shape: bool = False) -> None:
        """Make `rows` the selection. With `visit`, the first becomes the current beat.

        A selection that is visited is to be walked through, so a label goes to the current beat alone, unless
        the beats were chosen `by_shape`.
        """
        if visit and len(rows):
            self.go_to(int(rows[0]))
        self._keep_selection(rows)
        self.selection_title, self.selected_by_shape = title, by_shape
        self.labels_selection = len(rows) > 0 and (by_shape or not visit)
        self.selection_changed.emit()

    def click(self, row: int, order: Ints, modifiers: Qt.KeyboardModifier) -> None:
        """Go to a beat. Ctrl toggles it in the selection; Shift selects the run to it within `order`."""
        ends = np.flatnonzero((order == row) | (order == self.current))
        self.go_to(row)
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            self.toggle_current()
        elif modifiers & Qt.KeyboardModifier.ShiftModifier:
            self.select(order[ends[0] : ends[-1] + 1])

    def toggle_current(self) -> None:
        """Add the current case to the selection, or take it out."""
        self.select(np.setxor1d(self.selection, [self.current]))

    def relabel(self, label: str) -> None:
        """Label the current case."""
        self.edit_rows(np.array([self.current]), lambda rows, _: self.project.relabel(rows, label))

    def edit_beat(self, sample: int, change: Callable[[Progress], object]) -> None:
        """Add or move a beat of this record, and then go to it."""
        position = self.position
        self.edit(change, lambda _: self.go_near(sample) if self.position == position else None)

    def edit(self, change: Callable[[Progress], T], done: Callable[[T], object] | None = None) -> None:
        """Change the project on the thread for edits, and then call `done` with the result."""
        self.jobs.edit(self, change, done)

    def edit_rows(self, rows: Ints, change: Callable[[Ints, Progress], object]) -> None:
        """Edit some cases, wherever earlier edits have moved their rows to by then."""
        keys = self.state.keys(rows)
        self.edit(lambda progress: change(self.project.state.rows_of(keys), progress))

    def sync(self) -> None:
        """Catch up with the project, and tell the views which parts have changed."""
        old, new = self.state, self.project.state
        if new is old:
            return
        self.state, relabelled = new, old.labels_seen() is not new.labels_seen()
        if relabelled:
            self.labels = new.labels_seen(*self.sight)
        if not new.same_rows(old) or old.records is not new.records:
            shown = old.records[self.position] if self.position >= 0 else None
            self._keep_selection(new.rows_of(old.keys(self.selection)))
            self._find_place(shown, int(old.samples[self.current]) if self.current >= 0 else 0)
            self.cases_changed.emit()
            self.selection_changed.emit()
        if relabelled or old.records is not new.records or old.stated is not new.stated:
            self.labels_changed.emit()
        if (old.undo_text, old.redo_text) != (new.undo_text, new.redo_text):
            self.said.emit(f"Last edit: {new.undo_text}. Ctrl+Z undoes it." if new.undo_text else "")
        if (old.templates, old.saved_spaces, old.features) != (new.templates, new.saved_spaces, new.features):
            self.spaces_changed.emit()
        if (old.sets, old.models, old.studies) != (new.sets, new.models, new.studies):
            self.learning_changed.emit()

    def _prepare(self) -> None:
        prepared(self.project, None, self.sight)

    def _look_for_change(self) -> None:
        editing = any(job.lane == "edit" for job in self.jobs.running)  # its end will say so
        if self.project.state is not self.state and not editing:
            self.jobs.view(self, lambda _: self._prepare(), self._prepared)

    def _prepared(self, _: None) -> None:
        self.sync()

    def _keep_selection(self, rows: Ints) -> None:
        self.selection = rows
        self.selected: Mask = np.zeros(self.state.count, bool)
        self.selected[rows] = True

    def _nearest(self, sample: int) -> int:
        samples = self.state.samples[self.span]
        return self.span.start + int(np.abs(samples - sample).argmin()) if len(samples) else -1

    def _find_place(self, shown: Record | None, sample: int) -> None:
        """Stay on the same record, at the beat nearest to the one that was current."""
        ids = [record.id for record in self.state.records]
        if shown is None or shown.id not in ids:
            position, self.position, self.current = min(max(self.position, 0), len(ids) - 1), -2, -1
            self.show_record(position) if ids else self._move(-1, -1)
            return
        self.position = ids.index(shown.id)
        self.current = self._nearest(sample)
        if self.recording is None or self.state.records[self.position].source != shown.source:
            self._open_recording()

    def _move(self, position: int, row: int) -> None:
        other = position != self.position
        self.position, self.current = position, row
        if other:
            self.episode = None
            self._open_recording()
        self.current_changed.emit()

    def _open_recording(self) -> None:
        self.recording, self.recording_fault, record = None, "", self.record
        if record and record.has_signal:

            def work(progress: Progress) -> tuple[Recording, Floats]:
                recording = self.project.recording(record.name, progress)
                return recording, usual_reach(recording)

            self.jobs.view(self, work, self._opened, self._opened)
        self.record_changed.emit()

    def _opened(self, outcome: tuple[Recording, Floats] | Exception) -> None:
        if isinstance(outcome, tuple):
            self.recording, self.reach = outcome
        elif isinstance(outcome, InputError):
            self.recording_fault = str(outcome)
        else:
            self.jobs.failed.emit(outcome)
        self.record_changed.emit()
