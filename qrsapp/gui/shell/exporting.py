"""Getting things out of the window: cases, sets, models, labels, reports and pictures."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.errors import InputError
from qrsapp.core.writing import file_stem
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.jobs import Work
from qrsapp.gui.common.messages import Dialog, Target, ask, form, pick_target
from qrsapp.gui.common.pictures import PICTURE_FILES, save_picture
from qrsapp.gui.common.widgets import Choice, label
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.reports.preview import show_report

_CASE_FILES = {
    "csv": "CSV table (*.csv)",
    "npz": "NumPy arrays (*.npz)",
    "wfdb": "WFDB excerpts, a folder (*.wfdb)",
}


class Exporter:
    def __init__(self, parent: QWidget, workspace: Workspace, acts: Actions) -> None:
        self._parent, self._workspace = parent, workspace
        acts.handle(
            {
                Act.EXPORT_SET: self._learning_set,
                Act.EXPORT_MODEL: self._model,
                Act.EXPORT_CASES: lambda: self._export(workspace.project.path.stem, self._kinds()),
                Act.EXPORT_SELECTION: lambda: self._export(
                    "selection", self._kinds(), rows=workspace.selection
                ),
                Act.EXPORT_LABELS: self._labels,
                Act.REPORT: lambda: show_report(parent, workspace),
            }
        )

    def picture(self, plots: list[QWidget]) -> None:
        number = 0
        if not plots:
            raise InputError("This page shows no plot yet.")
        if len(plots) > 1:
            dialog = Dialog(self._parent, "Save a plot as a picture")
            choice = Choice({str(n): plot.accessibleName() for n, plot in enumerate(plots)})
            dialog.lay_out(form(("Plot", choice)), verb="Save…")
            if not dialog.exec():
                return
            number = int(choice.key)
        if target := pick_target(
            self._parent, "Save the picture", file_stem(plots[number].accessibleName()), PICTURE_FILES
        ):
            save_picture(plots[number], *target)
            self._workspace.said.emit(f"Saved {target.path}")

    def _formats(self) -> dict[str, str]:
        return {
            key: text
            for key, text in _CASE_FILES.items()
            if key != "wfdb" or self._workspace.state.can.show_signal
        }

    def _kinds(self) -> str:
        return ";;".join(self._formats().values())

    def _learning_set(self) -> None:
        state, chosen = self._workspace.state, self._workspace.learning_set
        assert chosen
        dialog, with_test = Dialog(self._parent, "Export a learning set"), QCheckBox("With its test set")
        name = Choice({each: words.made_title(state, made) for each, made in state.sets.items()})
        kind = Choice({key: text.split(" (")[0] for key, text in self._formats().items()})
        name.key = chosen.name
        note = label("A manifest of its sources, space, method and seed is written with it.", "muted")
        dialog.lay_out(form(("Learning set", name), ("Format", kind), ("", with_test)), note, verb="Export…")
        if dialog.exec():
            self._export(name.key, _CASE_FILES[kind.key], set=name.key, with_test=with_test.isChecked())

    def _model(self) -> None:
        assert self._workspace.model
        self._export(
            self._workspace.model.name, "scikit-learn model (*.joblib)", model=self._workspace.model.name
        )

    def _labels(self) -> None:
        record = self._workspace.record
        assert record
        kinds = "WFDB annotations (*.rev *.atr);;CSV table (*.csv)"
        target = pick_target(self._parent, "Export the labels", file_stem(record.source_name), kinds)
        if target and self._settle_suggestions():
            self._write(target, record=record.name)

    def _settle_suggestions(self) -> bool:
        """Suggestions go out only once accepted, so offer that. False if the user cancels."""
        workspace, record = self._workspace, self._workspace.record
        waiting = int((workspace.state.labels_seen().origin[workspace.span] == Origin.SUGGESTED).sum())
        if not waiting or record is None:
            return True
        text = "Accepted suggestions are marked as such. Otherwise those beats go out unlabelled."
        answer = ask(
            self._parent,
            f"Accept {words.counted(waiting, 'suggestions')} first?",
            text,
            "Accept",
            "Leave unlabelled",
        )
        if answer == "Accept":
            workspace.edit(lambda _: workspace.project.accept(record.name))
        return bool(answer)

    def _export(self, stem: str, kinds: str, **what: Any) -> None:
        if target := pick_target(self._parent, "Export", file_stem(stem), kinds):
            self._write(target, **what)

    def _write(self, target: Target, **what: Any) -> None:
        work = partial(self._workspace.project.export, target.path, overwrite=target.overwrite, **what)
        self._after_edits("Exporting", work, f"Saved {target.path}, with a manifest.")

    def _after_edits(self, text: str, work: Work[object], said: str) -> None:
        workspace = self._workspace
        workspace.edit(
            bool, lambda _: workspace.jobs.task(workspace, text, work, lambda _: workspace.said.emit(said))
        )
