"""The command that writes a project's contents as files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qrsapp.cli.common import Json, Name, ProjectPath, app, working
from qrsapp.cli.output import emit


@app.command("export")
def export(
    path: ProjectPath,
    file: Annotated[
        Path, Argument(metavar="FILE", help=".csv, .npz, .wfdb, .joblib, .pdf, or .atr and the like.")
    ],
    chosen: Annotated[str | None, Option("--set", metavar="SET")] = None,
    model: Name = None,
    record: Name = None,
    study: Name = None,
    space: Annotated[
        str | None, Option(help="The space of the coordinates, or a set or model to take it from.")
    ] = None,
    with_test: Annotated[bool, Option("--with-test", help="Add the learning set’s test cases.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace FILE if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Write every case, a learning set, a model, a record’s labels or a report."""
    facts: dict[str, object] = {"file": str(file)}
    with working(path) as (project, progress):
        if file.suffix.lower() == ".pdf" or study is not None:
            from qrsapp.gui.reports import write_report_offscreen

            write_report_offscreen(project, file, record, study, model or chosen, overwrite)
        else:
            facts["cases"] = project.export(
                file,
                progress,
                set=chosen,
                model=model,
                record=record,
                space=space,
                with_test=with_test,
                overwrite=overwrite,
            )
    emit(as_json, facts, f"Wrote {file}" + (f" ({facts['cases']:,} cases)" if "cases" in facts else ""))
