"""The edits that are made on the ECG: of episodes, notes and beats.

Each does nothing where its subject is missing, as it may be by the time that a menu's entry is chosen.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QMenu

from qrsapp.core.annotations.episodes import KINDS, Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Ints
from qrsapp.core.progress import Progress
from qrsapp.core.records.envelope import peak_near
from qrsapp.gui.common.workspace import Workspace

MARKED_KINDS = (
    *("AF", "flutter", "SVT", "VT", "IVR", "VF", "pause", "bigeminy", "trigeminy", "paced", "other"),
    *("noise", "lost"),
)
_NUDGE_MS = 10
_LONGEST_SEARCH_S = 3  # after a beat, for the one that was missed


def fill_kinds(menu: QMenu, choose: Callable[[str], object], current: str = "") -> QMenu:
    """Make a menu that of the kinds which a reviewer can mark."""
    menu.clear()
    for kind in MARKED_KINDS:
        if kind == "noise":
            menu.addSeparator()
        menu.addAction(KINDS[kind].title, partial(choose, kind)).setEnabled(kind != current)
    return menu


def mark(workspace: Workspace, start: int, stop: int, kind: str, replacing: Episode | None = None) -> None:
    """State an episode of the record on show, and make it the current one."""
    if record := workspace.record:
        work = partial(workspace.project.mark_episode, record.name, start, stop, kind, replacing)
        _edit(workspace, work, Episode(start, stop, kind, Origin.CONFIRMED))


def retype(workspace: Workspace, kind: str) -> None:
    """Give the current episode another kind."""
    if (episode := workspace.episode) and episode.kind in MARKED_KINDS:
        mark(workspace, episode.start, episode.stop, kind, episode)


def confirm(workspace: Workspace) -> None:
    """Confirm the current episode."""
    record, episode = workspace.record, workspace.episode
    if record and episode and episode.kind in MARKED_KINDS and episode.origin != Origin.CONFIRMED:
        workspace.choose_episode(replace(episode, origin=Origin.CONFIRMED))
        _edit(workspace, partial(workspace.project.confirm_episode, record.name, episode))


def reject(workspace: Workspace) -> None:
    """Reject the current episode, or remove the current note."""
    record, episode = workspace.record, workspace.episode
    if record is None or episode is None:
        return
    if episode.kind == "unannotated":  # rejected, it would read as a pause
        workspace.said.emit("Detect the beats of this stretch, or mark it as noise.")
        return
    workspace.choose_episode(None)
    if episode.kind == "note":
        note(workspace, episode.start, "")
    else:
        _edit(workspace, partial(workspace.project.reject_episode, record.name, episode))


def note(workspace: Workspace, sample: int, text: str) -> None:
    """Put a note at a sample of the record on show. An empty one removes the note there."""
    if record := workspace.record:
        _edit(workspace, partial(workspace.project.add_note, record.name, sample, text))


def add_beat(workspace: Workspace, sample: int, reach_ms: float = 60) -> None:
    """Add a beat on the largest deflection near a sample, and go to it."""
    record, project = workspace.record, workspace.project
    if record is None or not record.has_signal:
        return

    def work(progress: Progress) -> int:
        peak = peak_near(project.recording(record.name, progress), sample, reach_ms)
        project.add_beat(record.name, peak, progress)
        return peak

    workspace.edit(work, lambda peak: workspace.go_near(peak) if workspace.record == record else None)


def add_missed_beat(workspace: Workspace, after: int) -> None:
    """Add a beat in the middle of the interval that follows a sample."""
    if (record := workspace.record) and record.has_signal:
        samples = workspace.state.samples[workspace.span]
        following = int(next(iter(samples[samples > after][:1]), record.length))
        gap = min(following - after, _LONGEST_SEARCH_S * record.fs)
        add_beat(workspace, int(after + gap / 2), 300 * gap / record.fs)


def nudge(workspace: Workspace, direction: int) -> None:
    """Move the current beat a little earlier (-1) or later (1)."""
    record, project = workspace.record, workspace.project
    if record is None or not record.has_signal or workspace.current < 0:
        return
    step = direction * max(round(_NUDGE_MS * record.fs / 1000), 1)

    def move(rows: Ints, progress: Progress) -> None:
        for sample in project.state.samples[rows].tolist():
            project.move_beat(record.name, sample, sample + step, progress)

    workspace.edit_rows(np.array([workspace.current]), move)


def detect_beats(workspace: Workspace) -> None:
    """Detect the beats where the record's file marks none."""
    if record := workspace.record:
        work = partial(workspace.project.detect_beats, record.name)
        workspace.jobs.task(workspace, "Detecting beats", lambda progress: work(progress=progress))


def _edit(workspace: Workspace, change: Callable[[], object], then: Episode | None = None) -> None:
    """Make a change, after which `then` is the current episode if the same record is on show."""
    record = workspace.record

    def done(_: object) -> None:
        if then and workspace.record == record:
            workspace.choose_episode(then)

    workspace.edit(lambda _: change(), done)
