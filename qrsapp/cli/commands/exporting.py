"""The commands that write a project's contents as files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qrsapp.cli.common import Json, Name, ProjectPath, app, listed, working
from qrsapp.cli.output import emit
from qrsapp.core.errors import InputError
from qrsapp.core.project import Project
from qrsapp.core.project.export.exports import describe_writers


@app.command("export")
def export(
    path: ProjectPath,
    file: Annotated[Path, Argument(metavar="FILE", help=f"{describe_writers()}; .pdf for a report.")],
    chosen: Annotated[str | None, Option("--set", metavar="SET")] = None,
    model: Name = None,
    record: Name = None,
    study: Name = None,
    space: Annotated[
        str | None, Option(help="The space of the coordinates, or a set or model to take it from.")
    ] = None,
    with_test: Annotated[bool, Option("--with-test", help="Add the learning set’s test cases.")] = False,
    with_waveforms: Annotated[
        bool, Option("--with-waveforms", help="Add the waveforms to a CSV file.")
    ] = False,
    rate: Annotated[
        float | None, Option(metavar="HZ", help="Sample the waveforms evenly, at this rate.")
    ] = None,
    window: Annotated[
        str | None, Option(metavar="BEFORE,AFTER", help="The ms round each beat, for even waveforms.")
    ] = None,
    leads: Annotated[list[str] | None, Option(help="Names, or numbers from 1, for even waveforms.")] = None,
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
                with_waveforms=with_waveforms,
                rate=rate,
                window=_window(window),
                leads=listed(leads) or None,
            )
    emit(as_json, facts, f"Wrote {file}" + (f" ({facts['cases']:,} cases)" if "cases" in facts else ""))


@app.command("copy")
def copy(
    path: ProjectPath,
    file: Annotated[Path, Argument(metavar="FILE", help="The new .qrsproj file.")],
    for_sharing: Annotated[
        bool, Option("--for-sharing", help="Leave out the names of folders and source files.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace FILE if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Write a copy of a project."""
    with Project.open(path) as project:
        project.copy_to(file, overwrite, for_sharing)
    emit(as_json, {"file": str(file)}, f"Wrote {file}")


def _window(text: str | None) -> tuple[float, ...] | None:
    try:
        return None if text is None else tuple(map(float, listed([text])))
    except ValueError:
        raise InputError(f"“{text}” is no window. Give the ms before and after the beat: 300,500.") from None
