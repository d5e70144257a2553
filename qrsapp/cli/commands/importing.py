"""Commands that bring files into a project."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qrsapp.cli import output
from qrsapp.cli.common import Column, Dask, Json, ProjectPath, app, listed, working
from qrsapp.cli.output import emit, shown_progress
from qrsapp.core.parallel import dask_cluster
from qrsapp.core.project import Project
from qrsapp.core.project.queries import summary
from qrsapp.core.records import ReadOptions, describe_formats


@app.command("import", epilog=f"Formats: {describe_formats()}.")
def import_(
    path: ProjectPath,
    sources: Annotated[
        list[Path],
        Argument(metavar="PATH...", help="Records, folders, tables of cases, features or .qrsmodel files."),
    ],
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
    categories: Annotated[
        list[str] | None, Option(metavar="NAME", help="Columns to take as categories.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        Option(
            metavar="[COLUMN=]HOW", help="For missing and censored values: drop-rows, drop-column or fill."
        ),
    ] = None,
    features: Annotated[bool, Option("--features", help="Read the files as features of the cases.")] = False,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="For a model or features.")] = None,
    dask: Dask = None,
    as_json: Json = False,
) -> int:
    """Import recordings, tables of cases, your own features or a model, creating the project if need be."""
    options, layout = ReadOptions(annotator, lead, fs, unit, gain, listed(columns) or None), None
    if table or categories or missing or {class_column, patient_column, id_column} != {None}:
        from qrsapp.core.records.text.table import TableOptions

        remedies = {
            column: how.strip() for column, _, how in (each.rpartition("=") for each in missing or ())
        }
        roles = (class_column, patient_column, id_column)
        layout = TableOptions(options.columns, *roles, listed(categories), remedies)
    created = not path.exists()
    with dask_cluster(dask), Project.create(path, exist_ok=True) as project:
        with shown_progress() as progress:
            report = project.import_paths(sources, options, layout, progress, features=features, name=name)
        state = project.state
    if created and not report.changed:
        path.unlink()
    for error in report.failed.values():
        print(f"qrsapp: {output.explained(error)}", file=sys.stderr)
    if report.changed or report.already or as_json:
        facts = summary.describe_project(state)
        failed = {place.name: output.explained(error) for place, error in report.failed.items()}
        text = "\n".join([report.summary, *report.notes, output.project_text(facts, state.noun)])
        emit(as_json, facts | vars(report) | {"failed": failed}, text)
    return 1 if report.failed else 0


@app.command("apply")
def apply(
    path: ProjectPath,
    model: Annotated[str, Argument(metavar="MODEL", help="The name of a trained or imported model.")],
    record: Annotated[list[str] | None, Option(metavar="NAME", help="All records if left out.")] = None,
    as_json: Json = False,
) -> None:
    """Make a model’s classes the suggestions for some records. No label changes."""
    with working(path) as (project, progress):
        counts = project.apply_model(model, record or None, progress)
    text = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    emit(as_json, {"suggested": counts}, f"Suggested {text}.")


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
