"""Renaming and removing the things that a project holds."""

from collections.abc import Callable

from PySide6.QtWidgets import QToolButton, QWidget

from qrsapp.core.project.base import KINDS
from qrsapp.gui.common.messages import ask, ask_name
from qrsapp.gui.common.widgets import icon_button
from qrsapp.gui.common.workspace import Workspace

_CONSEQUENCES = {
    "record": "Its labels and edits go with it. Its files stay as they are.",
    "set": "Models trained on it stay.",
}


def rename(parent: QWidget, workspace: Workspace, kind: str, name: str) -> None:
    """Ask for a new name, and rename."""
    to = ask_name(parent, f"Rename the {KINDS[kind]}", name, "Rename")
    if to and to != name:
        active = {"set": {"learning_set": to}, "model": {"model": to}}.get(kind, {})
        workspace.edit(
            lambda _: workspace.project.rename(kind, name, to), lambda _: workspace.activate(**active)
        )


def remove(parent: QWidget, workspace: Workspace, kind: str, name: str) -> None:
    """Ask for a confirmation, and remove."""
    text = f"{_CONSEQUENCES.get(kind, '')} This cannot be undone.".strip()
    if ask(parent, f"Remove the {KINDS[kind]} “{name}”?", text, "Remove"):
        workspace.edit(lambda _: workspace.project.remove(kind, name))


def housekeeping(
    parent: QWidget, workspace: Workspace, kind: str, name: Callable[[], str]
) -> list[QToolButton]:
    """Rename and Remove buttons for whichever of a kind is chosen at the time."""
    return [
        icon_button(
            "pencil-outline", f"Rename the {KINDS[kind]}", lambda: rename(parent, workspace, kind, name())
        ),
        icon_button(
            "delete-outline", f"Remove the {KINDS[kind]}", lambda: remove(parent, workspace, kind, name())
        ),
    ]
