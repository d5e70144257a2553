"""The application that the commands join, and the arguments that they share."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits
from typer import Argument, Option

from qrsapp.cli.output import shown_progress
from qrsapp.core.about import RESEARCH_ONLY, VERSION
from qrsapp.core.errors import InputError
from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.parallel import dask_cluster
from qrsapp.core.progress import Progress
from qrsapp.core.project import Project
from qrsapp.core.project.base import KINDS
from qrsapp.core.project.contents.splits import SPLITS

app = typer.Typer(
    help="Recruit the few ECG beats that teach a classifier most. With no command, or with the path of a "
    f"project, record or folder, the window opens. {RESEARCH_ONLY}",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
ProjectPath = Annotated[Path, Argument(metavar="PROJECT", help="A .qrsproj file.")]
SetName = Annotated[str, Argument(metavar="SET", help="The learning set’s name.")]
Kind = Annotated[str, Argument(help=", ".join(KINDS))]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Seeds = Annotated[int, Option(min=1, help="How many seeds to repeat each run with.")]
SpaceName = Annotated[str, Option(help="full, new-patients, paper, disease, or a saved space.")]
SplitName = Annotated[str, Option(help=f"The test split: {', '.join(SPLITS)}.")]
ClassifierName = Annotated[str, Option(help=", ".join(CLASSIFIERS))]
Dask = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]
Column = Annotated[
    str | None, Option(metavar="NAME", help="For a table of cases; found by name if left out.")
]
Name = Annotated[str | None, Option(metavar="NAME")]


def has_display() -> bool:
    """Whether a window could be seen."""
    names = "DISPLAY", "WAYLAND_DISPLAY"
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    on_screen = sys.platform in ("win32", "darwin") or any(map(os.environ.get, names))
    return on_screen and not platform.startswith(("offscreen", "minimal"))


def open_window(paths: list[Path], demonstration: bool = False) -> int:
    """Run the window until it is closed, and return the exit status."""
    if not has_display() and not os.environ.get("QT_QPA_PLATFORM"):
        raise InputError("There is no display to open the window on. See qrsapp --help for the commands.")
    from qrsapp.gui.shell.application import run

    return run(paths, demonstration)


@contextmanager
def working(path: Path, dask: str | None = None) -> Iterator[tuple[Project, Progress]]:
    """One thread of linear algebra is no slower than several, and far faster on a busy machine."""
    with (
        Project.open(path) as project,
        dask_cluster(dask),
        threadpool_limits(1),
        shown_progress() as progress,
    ):
        yield project, progress


def listed(values: list[str] | None) -> tuple[str, ...]:
    """An option given several times, or once with commas."""
    return tuple(part.strip() for value in values or () for part in value.split(",") if part.strip())


def _print_version(asked: bool) -> None:
    if asked:
        print(f"qrsapp {VERSION}")
        raise typer.Exit


@app.callback()
def _options(version: Annotated[bool, Option("--version", callback=_print_version)] = False) -> None:
    pass
