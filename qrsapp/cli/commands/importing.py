"""Commands that bring files into a project."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qrsapp.cli import output
from qrsapp.cli.common import Column, Dask, Json, ProjectPath, app, listed, working
from qrsapp.cli.output import emit, shown_progress
from qrsapp.core.parallel import dask_cluster
from qrsapp.core.project import Project, summary
from qrsapp.core.records import ReadOptions, describe_formats


@app.command("import", epilog=f"Formats: {describe_formats()}.")
def import_(
    path: ProjectPath,
    sources: Annotated[list[Path], Argument(metavar="PATH...", help="Records, folders or tables of cases.")],
    annotator: Annotated[str | None, Option(metavar="EXT", help="“none” detects the beats anew.")] = None,
    lead: Annotated[str | None, Option(metavar="NAME", help="The lead to measure first.")] = None,
    fs: Annotated[float | None, Option(metavar="HZ", help="The rate of a text signal.")] = None,
    unit: Annotated[str | None, Option(help="The unit of a text signal: mV, uV, V or raw.")] = None,
    gain: Annotated[float | None, Option(help="Raw units per mV.")] = None,
    columns: Annotated[list[str] | None, Option(help="The signal or parameter columns.")] = None,
    table: Annotated[bool, Option("--table", help="Read the files as tables of cases.")] = False,
    class_column: Column = None,
    patient_column: Column = None,
    id_column: Column = None,
    dask: Dask = None,
    as_json: Json = False,
) -> int:
    """Import recordings or tables of cases, creating the project if need be."""
    options, layout = ReadOptions(annotator, lead, fs, unit, gain, listed(columns) or None), None
    if table or {class_column, patient_column, id_column} != {None}:
        from qrsapp.core.records.text.table import TableOptions

        layout = TableOptions(options.columns, class_column, patient_column, id_column)
    created = not path.exists()
    with dask_cluster(dask), Project.create(path, exist_ok=True) as project:
        with shown_progress() as progress:
            report = project.import_paths(sources, options, layout, progress)
        state = project.state
    if created and not state.records:
        path.unlink()
    for error in report.failed.values():
        print(f"qrsapp: {output.explained(error)}", file=sys.stderr)
    if report.added or report.already or as_json:
        facts = summary.describe_project(state)
        failed = {place.name: output.explained(error) for place, error in report.failed.items()}
        known = f"; {len(report.already)} already in the project" if report.already else ""
        text = "\n".join(
            [f"Imported {len(report.added)}{known}.", *report.notes, output.project_text(facts, state.noun)]
        )
        emit(as_json, facts | vars(report) | {"failed": failed}, text)
    return 1 if report.failed else 0


@app.command("locate")
def locate(
    path: ProjectPath, folder: Annotated[Path, Argument(metavar="FOLDER")], as_json: Json = False
) -> None:
    """Find a moved project’s recordings again, by checksum."""
    with working(path) as (project, progress):
        found = project.locate(folder, progress)
    emit(as_json, {"located": found}, f"Located {len(found)} of {len(project.state.records)} recordings.")


@app.command("download")
def download(
    database: Annotated[str, Argument(help="mitdb or svdb")],
    folder: Annotated[Path, Argument(metavar="FOLDER")],
    as_json: Json = False,
) -> None:
    """Download a database from PhysioNet. Run it again to resume."""
    from qrsapp.core.records.download import download as fetch

    with shown_progress() as progress:
        place = fetch(database, folder, progress)
    emit(as_json, {"folder": str(place)}, f"Downloaded to {place}")
