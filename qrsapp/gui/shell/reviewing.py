"""The actions that say who is reviewing and in which classes, and that bring in other reviewers' labels."""

from functools import partial

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.messages import Dialog, form, pick_files, tell
from qrsapp.gui.common.widgets import Choice, label
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.shell.dialogs.scheme_editor import SchemeEditor

_LABEL_FILES = "All files (*);;A colleague’s project (*.qrsproj);;A sheet of labels (*.csv *.tsv *.xlsx)"


class Reviewing:
    """The reviewer's name is remembered on this workstation. Blindness lasts until the project is closed."""

    def __init__(self, parent: QWidget, workspace: Workspace, acts: Actions) -> None:
        self._parent, self._workspace = parent, workspace
        acts.handle({Act.REVIEWER: self._identify, Act.MERGE: self._merge, Act.SCHEME: self._edit_scheme})

    def _identify(self) -> None:
        workspace, dialog = self._workspace, Dialog(self._parent, "Reviewer")
        name = QComboBox(editable=True)
        name.addItems(
            list(dict.fromkeys([workspace.project.reviewer, *workspace.state.labels_seen().reviewers]))
        )
        others = QCheckBox("Hide the labels of files and of other reviewers")
        others.setChecked(bool(workspace.sight.blind))
        models = QCheckBox("Hide the suggestions too")
        models.setChecked(not workspace.sight.suggestions)
        note = label(
            "Labels are kept under this name, and Undo takes back only the edits made under it.",
            "muted",
            True,
        )
        dialog.lay_out(form(("Name", name), ("Blind", others), ("", models)), note, verb="Save")
        if not dialog.exec():
            return
        typed, blind, suggestions = name.currentText(), others.isChecked(), not models.isChecked()

        def named(_: object) -> None:
            reviewer = workspace.project.reviewer
            QSettings().setValue("reviewer", reviewer)
            workspace.see(workspace.sight._replace(blind=reviewer if blind else "", suggestions=suggestions))

        workspace.edit(lambda _: setattr(workspace.project, "reviewer", typed), named)

    def _merge(self) -> None:
        workspace, project = self._workspace, self._workspace.project
        if not (paths := pick_files(self._parent, "Merge another reviewer’s labels", _LABEL_FILES)):
            return
        dialog = Dialog(self._parent, "Merge labels")
        name = QLineEdit(placeholderText="As each file says")
        shown = {record.name: f"{record.name}, on show" for record in [workspace.record] if record}
        record = Choice({"": "As each file says"} | shown)
        note = label("Nothing is overwritten, and Undo takes the merge back.", "muted")
        files = label(paths[0].name if len(paths) == 1 else f"{len(paths):,} files")
        dialog.lay_out(form(("From", files), ("Reviewer", name), ("Record", record)), note, verb="Merge")
        if dialog.exec():
            merge = partial(project.merge, paths, name.text().strip() or None, record.key or None)
            workspace.jobs.task(self._parent, "Merging", merge, lambda done: tell(self._parent, done.text))

    def _edit_scheme(self) -> None:
        workspace = self._workspace
        editor = SchemeEditor(self._parent, workspace.state)
        if editor.exec() and (scheme := editor.scheme) != workspace.state.scheme:
            workspace.edit(lambda _: workspace.project.set_scheme(scheme))
