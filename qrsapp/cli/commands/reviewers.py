"""Commands for a lab's classes and its several reviewers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qrsapp.cli import output
from qrsapp.cli.common import Json, ProjectPath, app, working
from qrsapp.cli.output import emit
from qrsapp.core.annotations.scheme import SCHEMES
from qrsapp.core.project import Project
from qrsapp.core.project.queries.agreement import agreements


@app.command("merge")
def merge(
    path: ProjectPath,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Annotation files, CSV files of labels, or projects.")
    ],
    reviewer: Annotated[str | None, Option(metavar="NAME", help="The name to keep the labels under.")] = None,
    record: Annotated[str | None, Option(metavar="NAME", help="The record that the files are of.")] = None,
    as_json: Json = False,
) -> None:
    """Add another reviewer’s labels."""
    with working(path) as (project, progress):
        report = project.merge(files, reviewer, record, progress)
    emit(as_json, vars(report), report.text)


@app.command("agreement")
def agreement(path: ProjectPath, as_json: Json = False) -> None:
    """Say how far every two reviewers agree."""
    with Project.open(path) as project:
        pairs, disputed = agreements(project.state), len(project.disagreements())
    texts = [
        f"{pair.summary}\n"
        + output.table(
            [
                ["", *pair.classes],
                *([name, *row] for name, row in zip(pair.classes, pair.confusion, strict=True)),
            ]
        )
        for pair in pairs
    ]
    last = (
        f"{disputed:,} await a deciding answer." if pairs else "No two reviewers have labelled the same case."
    )
    emit(
        as_json,
        {"pairs": [pair.describe() for pair in pairs], "disputed": disputed},
        "\n\n".join([*texts, last]),
    )


@app.command("classes")
def classes(
    path: ProjectPath,
    scheme: Annotated[str | None, Argument(metavar="[SCHEME]", help=", ".join(SCHEMES))] = None,
    as_json: Json = False,
) -> None:
    """Show the classes in use, or use those of a preset."""
    with Project.open(path) as project:
        if scheme:
            project.set_scheme(scheme.lower())
        found = project.state.scheme.classes
    rows = [[each.title, each.name, " ".join(each.symbols)] for each in found]
    emit(
        as_json, {"classes": [vars(each) for each in found]}, output.table([["", "Class", "Symbols"], *rows])
    )
