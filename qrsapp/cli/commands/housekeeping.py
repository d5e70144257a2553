"""Commands that describe and tidy a project."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from qrsapp.cli import output
from qrsapp.cli.common import Json, Kind, ProjectPath, app
from qrsapp.cli.output import emit
from qrsapp.core.project import Project
from qrsapp.core.project.queries import summary


@app.command("info")
def info(path: ProjectPath, as_json: Json = False) -> None:
    """Say what a project holds."""
    with Project.open(path) as project:
        facts = summary.describe_project(project.state)
        emit(as_json, facts, output.project_text(facts, project.state.noun))


@app.command("rename")
def rename(path: ProjectPath, kind: Kind, name: str, to: str, as_json: Json = False) -> None:
    """Rename something in a project."""
    with Project.open(path) as project:
        project.rename(kind, name, to)
    emit(as_json, {"renamed": name, "to": to}, f"Renamed {name} to {to}.")


@app.command("remove")
def remove(path: ProjectPath, kind: Kind, name: str, as_json: Json = False) -> None:
    """Remove something from a project. Source files stay as they are."""
    with Project.open(path) as project:
        project.remove(kind, name)
    emit(as_json, {"removed": name}, f"Removed {name}.")


@app.command("rescue")
def rescue(
    path: ProjectPath,
    new: Annotated[Path, Argument(metavar="NEW", help="The project to make.")],
    as_json: Json = False,
) -> None:
    """Copy what is sound in a damaged project into a new one."""
    with output.shown_progress() as progress:
        lost = Project.rescue(path, new, progress)
    emit(
        as_json,
        {"lost": lost},
        f"Rescued into {new}. " + (f"Lost: {'; '.join(lost)}." if lost else "Nothing was lost."),
    )
