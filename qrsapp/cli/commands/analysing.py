"""The command that analyses recordings with no project."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qrsapp.cli.common import Dask, Json, app, listed
from qrsapp.cli.output import emit, explained, shown_progress
from qrsapp.core import analysis
from qrsapp.core.records import ReadOptions


@app.command("analyse")
def analyse(
    sources: Annotated[list[Path], Argument(metavar="PATH...", help="Recordings, or folders of them.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="Where the results go. A rerun resumes.")],
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .qrsmodel to label the beats, in place of the first guess."),
    ] = None,
    annotator: Annotated[
        str | None,
        Option(metavar="EXT", help="Take the beats’ times from these files, but not their labels."),
    ] = None,
    lead: Annotated[str | None, Option(metavar="NAME", help="The lead to measure first.")] = None,
    fs: Annotated[float | None, Option(metavar="HZ", help="The rate of a text signal.")] = None,
    unit: Annotated[str | None, Option(help="The unit of a text signal: mV, uV, V or raw.")] = None,
    gain: Annotated[float | None, Option(help="Raw units per mV.")] = None,
    columns: Annotated[list[str] | None, Option(help="The signal columns of a text file.")] = None,
    overwrite: Annotated[
        bool,
        Option("--overwrite", help="Replace files in FOLDER that no analysis wrote, but never a source."),
    ] = False,
    dask: Dask = None,
    as_json: Json = False,
) -> int:
    """Label the beats and find the episodes of recordings, with no project."""
    options = ReadOptions(annotator, lead, fs, unit, gain, listed(columns) or None)
    with shown_progress() as progress:
        report = analysis.analyse(
            sources, out, options, model=model, dask=dask, overwrite=overwrite, progress=progress
        )
    for error in report.failed.values():
        print(f"qrsapp: {explained(error)}", file=sys.stderr)
    if report.analysed or report.skipped or as_json:
        failed = {str(place): explained(error) for place, error in report.failed.items()}
        counts = [f"Analysed {len(report.analysed):,}"]
        counts += [f"{len(report.skipped):,} finished before"] * bool(report.skipped)
        counts += [f"{len(failed):,} failed"] * bool(failed)
        facts = vars(report) | {"summary": str(report.summary), "failed": failed}
        lines = [f"{'; '.join(counts)}. The results are unreviewed; see {report.summary}"]
        if report.seen:
            lines.append(
                f"The shipped weights were fitted to {len(report.seen):,} of these recordings, "
                "so a score on those is too good."
            )
        emit(as_json, facts, "\n".join(lines))
    return 1 if report.failed else 0
