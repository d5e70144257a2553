"""The actions that move through the beats, select them and change them."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.edits import told_by_timing
from qrsapp.core.project.learning.training import Prediction, predict
from qrsapp.gui.common import housekeeping, words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.messages import ask, tell
from qrsapp.gui.common.workspace import NO_ROWS, Workspace
from qrsapp.gui.shell.dialogs.record_settings import MEDICATION, PatientDialog, show_log

_FEW = 5  # cases, which one key changes without a question


class Editor:
    """Gives those actions their handlers."""

    def __init__(self, parent: QWidget, workspace: Workspace, acts: Actions) -> None:
        self._parent, self._workspace, project = parent, workspace, workspace.project
        acts.handle(
            {
                Act.NEXT_BEAT: lambda: workspace.step(True),
                Act.PREVIOUS_BEAT: lambda: workspace.step(False),
                Act.NEXT_SELECTED: lambda: workspace.step_selected(True),
                Act.PREVIOUS_SELECTED: lambda: workspace.step_selected(False),
                Act.START: lambda: workspace.go_to(workspace.span.start),
                Act.END: lambda: workspace.go_to(workspace.span.stop - 1),
                Act.NEXT_RECORD: lambda: workspace.show_record(
                    min(workspace.position + 1, len(workspace.state.records) - 1)
                ),
                Act.PREVIOUS_RECORD: lambda: workspace.show_record(max(workspace.position - 1, 0)),
                Act.SELECT_RECORD: lambda: workspace.select(workspace.record_rows),
                Act.TOGGLE_SELECTED: workspace.toggle_current,
                Act.SELECT_NONE: lambda: workspace.select(NO_ROWS),
                Act.OUTSIDE: self._select_outside,
                Act.UNDO: lambda: self._step_history(undo=True),
                Act.REDO: lambda: self._step_history(undo=False),
                Act.DELETE: self._delete,
                Act.DELETE_ARTEFACTS: self._delete_artefacts,
                Act.ACCEPT: self._accept,
                Act.PIN: lambda: self._revise("pin"),
                Act.BAR: lambda: self._revise("bar"),
                Act.PATIENT: self._set_patient,
                Act.RENAME_RECORD: lambda: housekeeping.rename(parent, workspace, "record", self._record),
                Act.REMOVE_RECORD: lambda: housekeeping.remove(parent, workspace, "record", self._record),
                Act.LOG: lambda: workspace.edit(lambda _: project.log(), partial(show_log, parent)),
            }
        )

    def relabel(self, symbol: str) -> None:
        """Label the current case or the selection. Many at once take a confirmation."""
        workspace, rows = self._workspace, self._workspace.targets
        by_shape = workspace.selected_by_shape and len(rows) > 1
        spared = int(told_by_timing(workspace.labels, rows, symbol).sum()) if by_shape else 0
        title = words.symbol_title(workspace.state.scheme, symbol)
        heading = f"Label {words.counted(len(rows) - spared, workspace.state.noun)} as {title}?"
        text = "They will count as confirmed by you."
        if spared:
            text += (
                f" The {spared:,} supraventricular beats among them stay so: shape says nothing of timing."
            )
        keys = workspace.state.keys(rows)
        if len(rows) <= _FEW or ask(self._parent, heading, text, "Label them all"):
            relabel = workspace.project.relabel
            workspace.edit_rows(
                workspace.state.rows_of(keys), lambda found, _: relabel(found, symbol, by_shape)
            )

    def _accept(self) -> None:
        workspace, record = self._workspace, self._record
        waiting = np.count_nonzero(workspace.labels.origin[workspace.span] == Origin.SUGGESTED)
        text = (
            "Reports and exports mark them as accepted, not as checked one by one. "
            "An episode stays unreviewed until you confirm or reject it."
        )
        heading = f"Accept {words.counted(int(waiting), 'suggested labels')} in {record}?"
        if ask(self._parent, heading, text, "Accept"):
            workspace.edit(lambda _: workspace.project.accept(record))

    def _delete(self) -> None:
        workspace, keys = self._workspace, self._workspace.state.keys(self._workspace.targets)
        if len(keys) <= _FEW or ask(self._parent, f"Delete {len(keys):,} beats?", "", "Delete them all"):
            workspace.edit_rows(workspace.state.rows_of(keys), workspace.project.delete_beats)

    @property
    def _record(self) -> str:
        return self._workspace.record.name if self._workspace.record else ""

    def _step_history(self, undo: bool) -> None:
        workspace, project = self._workspace, self._workspace.project

        def step(progress: Progress) -> tuple[str, str]:
            text = project.state.undo_text if undo else project.state.redo_text
            return text, text and (project.undo if undo else project.redo)(progress)

        def stepped(outcome: tuple[str, str]) -> None:
            text, left_out = outcome
            if left_out:
                tell(
                    self._parent,
                    f"This could not be wholly {'undone' if undo else 'redone'}: {text}.",
                    left_out,
                )
            workspace.said.emit(f"{'Undone' if undo else 'Redone'}: {text}" if text and not left_out else "")

        workspace.edit(step, stepped)

    def _delete_artefacts(self) -> None:
        workspace, rows = self._workspace, self._workspace.record_rows
        workspace.edit_rows(rows[workspace.labels.symbol[rows] == ARTEFACT], workspace.project.delete_beats)

    def _revise(self, how: str) -> None:
        workspace, chosen = self._workspace, self._workspace.learning_set
        assert chosen

        def revise(rows: Ints, progress: Progress) -> None:
            pin, bar = (rows, NO_ROWS) if how == "pin" else (NO_ROWS, rows)
            workspace.project.revise_set(chosen.name, 0, pin, bar, progress)

        workspace.edit_rows(workspace.targets, revise)

    def _select_outside(self) -> None:
        workspace, state, model = self._workspace, self._workspace.state, self._workspace.model
        assert model

        def found(prediction: Prediction) -> None:
            rows = workspace.state.rows_of(
                state.keys(np.flatnonzero(prediction.outside & state.cases.measurable))
            )
            workspace.select(rows, "never seen", visit=True)
            workspace.said.emit(
                f"{words.counted(len(rows), state.noun)} unlike anything that {model.name} learned from."
            )

        workspace.jobs.task(
            workspace,
            "Checking every case",
            partial(predict, state, model, np.arange(state.count)),
            found,
        )

    def _set_patient(self) -> None:
        workspace, record = self._workspace, self._workspace.record
        assert record
        dialog = PatientDialog(self._parent, workspace.state, record)
        if dialog.exec():
            same_as, takes = dialog.same_as.key or None, MEDICATION[dialog.medication.key]
            if dialog.moved:
                workspace.edit(lambda _: workspace.project.set_patient(record.name, same_as))
            workspace.edit(lambda _: workspace.project.set_beta_blocker(record.name, takes))
