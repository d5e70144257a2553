"""Applying a model to records: its classes become their suggestions."""

from PySide6.QtWidgets import QWidget

from qrsapp.gui.common import words
from qrsapp.gui.common.messages import Dialog, form
from qrsapp.gui.common.widgets import Choice, label
from qrsapp.gui.common.workspace import Workspace


class ApplyDialog(Dialog):
    """Asks which model and which records, and starts the work when it is accepted."""

    def __init__(self, parent: QWidget, workspace: Workspace, model: str = "") -> None:
        super().__init__(parent, "Apply a model")
        self._workspace, state, record = workspace, workspace.state, workspace.record
        self.model = Choice(
            {name: name + " (imported)" * each.imported for name, each in state.models.items()}, 30
        )
        self.model.key = model or (workspace.model.name if workspace.model else "")
        scopes = {"": f"All ({words.counted(state.count, state.noun)})"}
        self.records = Choice(scopes | ({record.name: f"Only {record.name}"} if record else {}), 30)
        text = (
            f"Its classes become the suggestions for these {state.noun}, each with its probability, in place "
            "of any earlier suggestions. No label changes."
        )
        self.lay_out(
            form(("Model", self.model), ("Records", self.records)), label(text, "muted", True), verb="Apply"
        )
        self.accepted.connect(self._apply)

    def _apply(self) -> None:
        workspace, model, records = self._workspace, self.model.key, self.records.key or None

        def applied(counts: dict[str, int]) -> None:
            workspace.sync()
            listed = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
            workspace.said.emit(f"{model} suggests {listed or 'nothing'}.")

        workspace.jobs.task(
            workspace,
            f"Applying {model}",
            lambda progress: workspace.project.apply_model(model, records, progress),
            applied,
        )
