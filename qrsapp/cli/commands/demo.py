"""The demonstration."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from qrsapp.cli.common import Json, app, has_display, open_window
from qrsapp.cli.learning_output import comparison_output
from qrsapp.cli.output import emit, shown_progress
from qrsapp.core.project.queries import summary


@app.command("demo")
def demo(
    no_window: Annotated[bool, Option("--no-window", help="Print the comparison.")] = False,
    as_json: Json = False,
) -> int:
    """Do the whole job on a simulated cohort."""
    if has_display() and not (no_window or as_json):
        return open_window([], demonstration=True)
    from qrsapp.core.project.demo import open_demo

    with (
        TemporaryDirectory() as folder,
        shown_progress() as progress,
        open_demo(Path(folder, "demonstration"), progress) as project,
    ):
        state = project.state
    title = (
        f"{state.count:,} simulated beats of {len(state.records)} simulated patients. "
        "These figures show the workflow, and claim no accuracy.\n\n"
    )
    audited = "".join(f"\n\nOn records without labels: {audit.summary()}" for audit in state.audits_of())
    emit(as_json, summary.describe_project(state), title + comparison_output(state)[1] + audited)
    return 0
