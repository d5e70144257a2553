"""Getting things out of the window: cases, sets, models, labels, reports and pictures."""

from typing import Any

from PySide6.QtWidgets import QWidget

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Ints
from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.export.exports import Writer, writers_for
from qrsapp.core.writing import file_stem
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.messages import Dialog, Target, ask, form, pick_target
from qrsapp.gui.common.pictures import PICTURE_FILES, save_picture
from qrsapp.gui.common.widgets import Choice
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.reports.preview import show_report
from qrsapp.gui.shell.dialogs.export import ExportDialog


class Exporter:
    """Gives the actions that export their handlers."""

    def __init__(self, parent: QWidget, workspace: Workspace, acts: Actions) -> None:
        self._parent, self._workspace = parent, workspace
        acts.handle(
            {
                Act.EXPORT_SET: self._learning_set,
                Act.EXPORT_MODEL: self._model,
                Act.EXPORT_CASES: lambda: self._cases("Export every case", workspace.project.path.stem),
                Act.EXPORT_SELECTION: lambda: self._cases(
                    "Export the selection", "selection", rows=workspace.selection
                ),
                Act.EXPORT_LABELS: self._labels,
                Act.REPORT: lambda: show_report(parent, workspace),
            }
        )

    def picture(self, plots: list[QWidget]) -> None:
        """Save one of a page's plots as a picture."""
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

    def _learning_set(self) -> None:
        assert self._workspace.learning_set
        self._cases("Export a learning set", "", self._workspace.learning_set.name)

    def _cases(
        self, title: str, stem: str, learning_set: str | None = None, rows: Ints | None = None
    ) -> None:
        state = self._workspace.state
        dialog = ExportDialog(self._parent, title, state, learning_set)
        if dialog.exec():
            what = dialog.what()
            if target := self._pick(title, what.get("set", stem), [dialog.writer]):
                self._write(target, None if rows is None else state.keys(rows), **what)

    def _model(self) -> None:
        model = self._workspace.model
        assert model
        if target := self._pick("Export the model", model.name, writers_for(self._workspace.state, "model")):
            self._write(target, model=model.name)

    def _labels(self) -> None:
        record = self._workspace.record
        assert record
        writers = writers_for(self._workspace.state, "labels", "cases")[:3]
        if (
            target := self._pick("Export the labels", record.source_name, writers)
        ) and self._settle_suggestions():
            self._write(target, record=record.name)

    def _pick(self, title: str, stem: str, writers: list[Writer]) -> Target | None:
        kinds = (f"{each.title} ({' '.join(f'*{suffix}' for suffix in each.suffixes)})" for each in writers)
        return pick_target(self._parent, title, file_stem(stem), ";;".join(kinds))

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

    def _write(self, target: Target, keys: Ints | None = None, **what: Any) -> None:
        """Export once the edits that are under way have been made."""
        workspace, project = self._workspace, self._workspace.project

        def work(progress: Progress) -> None:
            rows = None if keys is None else project.state.rows_of(keys)
            project.export(target.path, progress, overwrite=target.overwrite, rows=rows, **what)

        def saved(_: None) -> None:
            workspace.said.emit(
                f"Saved {target.path}" + ", with a manifest and a data sheet." * ("model" not in what)
            )

        workspace.edit(bool, lambda _: workspace.jobs.task(workspace, "Exporting", work, saved))
