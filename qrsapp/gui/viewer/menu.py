"""The menu of a right-click on the ECG: what can be done at that point."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QMenu

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.project.contents.record import Record
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act, Actions, ClassMenu
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.viewer import edits
from qrsapp.gui.viewer.strip import Strip

_ON_BEAT_S = 0.15  # from its peak
_NEW_EPISODE_S = 1.0  # on either side of the pointer; its edges are then dragged
_MOST_EPISODES = 4


def context_menu(
    strip: Strip, acts: Actions, record: Record, point: QPointF, measure: Callable[[], object]
) -> QMenu:
    """A beat under the pointer becomes the current one, unless it is one of the selection.

    A new episode spans a selected run of beats, or else a short stretch round the pointer.
    """
    workspace, paper, menu = strip.workspace, strip.paper, QMenu(strip)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    workspace.record_changed.connect(menu.close)
    sample, reach = strip.sample_at(point.x()), round(_NEW_EPISODE_S * record.fs)
    start, stop = sample - reach, sample + reach
    row = strip.beat_near(point.x(), max(_ON_BEAT_S * paper.per_second, 4))
    if row < 0:
        menu.addAction("Add a beat here", partial(edits.add_beat, workspace, sample))
    else:
        _fill_beats(menu, strip, acts, row)
        rows, margin = np.sort(workspace.targets), round(_ON_BEAT_S * record.fs)
        if (
            len(rows) > 1
            and (np.diff(rows) == 1).all()
            and np.ptp(workspace.state.record_positions[rows]) == 0
        ):
            first, last = workspace.state.samples[rows[[0, -1]]].tolist()
            start, stop = first - margin, last + margin
    menu.addSeparator()
    here = strip.feed.bands.under(paper, point)[:_MOST_EPISODES]
    for finding in here:
        if finding.kind == "unannotated":
            menu.addAction(
                "Detect the beats that the file leaves out", partial(edits.detect_beats, workspace)
            )
        elif finding.episode and finding.kind != "note":
            _fill_episode(menu.addMenu(finding.title.replace("&", "&&")), workspace, finding.episode, sample)
    current = workspace.episode
    if current and current.kind in edits.MARKED_KINDS and not current.start <= sample < current.stop:
        ends = min(current.start, sample), max(current.stop, sample)
        menu.addAction(
            "Extend the chosen episode to here", partial(edits.mark, workspace, *ends, current.kind, current)
        )
    marked = partial(edits.mark, workspace, max(start, 0), min(stop, record.length))
    edits.fill_kinds(menu.addMenu("Mark an episode here"), marked)
    note = next((each.episode for each in here if each.kind == "note"), None)

    def write() -> None:
        strip.chosen = sample / record.fs
        workspace.choose_episode(note)
        acts[Act.NOTE].trigger()

    menu.addAction("Edit the note…" if note else "Add a note here…", write)
    menu.addSeparator()
    menu.addAction("Calipers here", measure)
    menu.addActions([acts[Act.GO_TO_TIME], acts[Act.PRINT_ECG]])
    return menu


def _fill_beats(menu: QMenu, strip: Strip, acts: Actions, row: int) -> None:
    workspace, start = strip.workspace, strip.start
    if not (workspace.labels_selection and workspace.selected[row]):
        workspace.go_to(row)
        strip.scroll_to(start)  # the beat stays under the menu
    count = len(workspace.targets)
    subject = words.counted(count, "selected beats") if count > 1 else "this beat"
    menu.addMenu(f"Label {subject} as").addActions(acts.class_menus[ClassMenu.LABEL].actions())
    menu.addAction(f"Delete {subject}", acts[Act.DELETE].trigger)
    menu.addAction(acts[Act.ALIKE])


def _fill_episode(menu: QMenu, workspace: Workspace, episode: Episode, sample: int) -> None:
    def on_episode(edit: Callable[..., object], *arguments: object) -> None:
        workspace.choose_episode(episode)
        edit(workspace, *arguments)

    confirm = menu.addAction("Confirm", partial(on_episode, edits.confirm))
    confirm.setEnabled(episode.origin != Origin.CONFIRMED)
    menu.addAction("Reject", partial(on_episode, edits.reject))
    edits.fill_kinds(menu.addMenu("Change to"), partial(on_episode, edits.retype), episode.kind)
    if episode.start < sample < episode.stop:
        for text, ends in (
            ("Begin it here", (sample, episode.stop)),
            ("End it here", (episode.start, sample)),
        ):
            menu.addAction(text, partial(edits.mark, workspace, *ends, episode.kind, episode))
