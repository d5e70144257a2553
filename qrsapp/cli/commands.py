"""The commands."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits
from typer import Argument, Option

from qrsapp.cli import output
from qrsapp.cli.output import emit, shown_progress
from qrsapp.core.about import RESEARCH_ONLY, VERSION
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.classifiers import CLASSIFIERS
from qrsapp.core.learn.splits import SPLITS
from qrsapp.core.learn.study import Plan
from qrsapp.core.parallel import dask_cluster
from qrsapp.core.progress import Progress
from qrsapp.core.project import Project, summary
from qrsapp.core.project.cover import cover_rows, measure_cover
from qrsapp.core.project.project import KINDS
from qrsapp.core.records import ReadOptions
from qrsapp.core.recruit import METHODS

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
SpaceName = Annotated[str, Option(help="paper, disease, full, or a saved space.")]
SplitName = Annotated[str, Option(help=f"The test split: {', '.join(SPLITS)}.")]
ClassifierName = Annotated[str, Option(help=", ".join(CLASSIFIERS))]
Dask = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]
Column = Annotated[
    str | None, Option(metavar="NAME", help="For a table of cases; found by name if left out.")
]
Name = Annotated[str | None, Option(metavar="NAME")]


def has_display() -> bool:
    names = "DISPLAY", "WAYLAND_DISPLAY"
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    on_screen = sys.platform in ("win32", "darwin") or any(map(os.environ.get, names))
    return on_screen and not platform.startswith(("offscreen", "minimal"))


def open_window(paths: list[Path], demonstration: bool = False) -> int:
    if not has_display() and not os.environ.get("QT_QPA_PLATFORM"):
        raise InputError("There is no display to open the window on. See qrsapp --help for the commands.")
    from qrsapp.gui.application import run

    return run(paths, demonstration)


@contextmanager
def _working(path: Path, dask: str | None = None) -> Iterator[tuple[Project, Progress]]:
    """One thread of linear algebra is no slower than several, and far faster on a busy machine."""
    with (
        Project.open(path) as project,
        dask_cluster(dask),
        threadpool_limits(1),
        shown_progress() as progress,
    ):
        yield project, progress


def _listed(values: list[str] | None) -> tuple[str, ...]:
    """An option given several times, or once with commas."""
    return tuple(part.strip() for value in values or () for part in value.split(",") if part.strip())


def _print_version(asked: bool) -> None:
    if asked:
        print(f"qrsapp {VERSION}")
        raise typer.Exit


@app.callback()
def _options(version: Annotated[bool, Option("--version", callback=_print_version)] = False) -> None:
    pass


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
        f"{len(state.measured):,} simulated beats of {len(state.records)} simulated patients. "
        "These figures show the workflow, and claim no accuracy.\n\n"
    )
    emit(
        as_json, summary.describe_project(state), title + output.comparison_text(list(state.models.values()))
    )
    return 0


@app.command("import")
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
    options, layout = ReadOptions(annotator, lead, fs, unit, gain, _listed(columns) or None), None
    if table or {class_column, patient_column, id_column} != {None}:
        from qrsapp.core.records.table import TableOptions

        layout = TableOptions(options.columns, class_column, patient_column, id_column)
    created = not path.exists()
    with dask_cluster(dask), Project.create(path, exist_ok=True) as project:
        with shown_progress() as progress:
            report = project.import_paths(sources, options, layout, progress)
        state = project.state
    if created and not state.records:
        path.unlink()
    for error in report.failed.values():
        print(f"qrsapp: {error}", file=sys.stderr)
    if report.added or report.already or as_json:
        facts = summary.describe_project(state)
        failed = {place.name: str(error) for place, error in report.failed.items()}
        known = f"; {len(report.already)} already in the project" if report.already else ""
        text = "\n".join(
            [f"Imported {len(report.added)}{known}.", *report.notes, output.project_text(facts, state.noun)]
        )
        emit(as_json, facts | vars(report) | {"failed": failed}, text)
    return 1 if report.failed else 0


@app.command("info")
def info(path: ProjectPath, as_json: Json = False) -> None:
    """Say what a project holds."""
    with Project.open(path) as project:
        facts = summary.describe_project(project.state)
        emit(as_json, facts, output.project_text(facts, project.state.noun))


@app.command("recruit")
def recruit(
    path: ProjectPath,
    name: SetName,
    method: Annotated[
        str | None, Option(help=f"{', '.join(METHODS)}. [default: boundary; coverage without labels]")
    ] = None,
    count: Annotated[int | None, Option(metavar="N", help="How many cases. [default: 200]")] = None,
    distance: Annotated[float | None, Option(metavar="D", help="For max-volume and equidistant.")] = None,
    space: SpaceName = "full",
    seed: Seed = 0,
    split: SplitName = "patients",
    as_json: Json = False,
) -> None:
    """Recruit a learning set."""
    if count is not None and distance is not None:
        raise InputError("Give --count or --distance, not both.")
    with _working(path) as (project, progress):
        chosen = project.recruit(
            name,
            count,
            method=method,
            distance=distance,
            space=space,
            seed=seed,
            split=split,
            progress=progress,
        )
    facts = summary.describe_set(project.state, chosen)
    emit(as_json, facts, output.set_text(facts, project.state.noun))


@app.command("extend")
def extend(
    path: ProjectPath,
    name: SetName,
    count: Annotated[int, Option(metavar="N", min=1, help="How many more.")],
    as_json: Json = False,
) -> None:
    """Recruit more cases into a learning set."""
    with _working(path) as (project, progress):
        chosen = project.revise_set(name, count, progress=progress)
    facts = summary.describe_set(project.state, chosen)
    emit(as_json, facts, output.set_text(facts, project.state.noun))


@app.command("cover")
def cover(path: ProjectPath, name: SetName, as_json: Json = False) -> None:
    """Say what a learning set covers, beside a random one of its size."""
    with _working(path) as (project, progress):
        covers = measure_cover(project.state, choose("learning set", name, project.state.sets), progress)
    rows = [["", name, "random"], *cover_rows(covers)]
    emit(as_json, {key: vars(each) for key, each in covers.items()}, output.table(rows))


@app.command("train")
def train(
    path: ProjectPath,
    name: SetName,
    classifier: ClassifierName = "kernel",
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train on a learning set, and test on known and on new patients."""
    with _working(path) as (project, progress):
        model = project.train(name, classifier, seed, progress)
    facts = summary.describe_model(project.state, model)
    emit(as_json, facts, f"{output.model_text(model)}\n\n{facts['note']}".strip())


@app.command("study")
def study(
    path: ProjectPath,
    methods: Annotated[list[str] | None, Option(help=f"[default: {','.join(Plan.methods)}]")] = None,
    sizes: Annotated[list[str] | None, Option(help=f"[default: {','.join(map(str, Plan.sizes))}]")] = None,
    seeds: Seeds = Plan.seeds,
    space: SpaceName = "full",
    classifier: ClassifierName = "kernel",
    split: SplitName = "patients",
    reference: Annotated[bool, Option(help="Also run random sets of up to 10,000.")] = True,
    name: Name = None,
    dask: Dask = None,
    as_json: Json = False,
) -> None:
    """Draw learning curves: methods × sizes × seeds."""
    counts = Plan.parse_sizes(" ".join(_listed(sizes))) if sizes else Plan.sizes
    plan = Plan(_listed(methods) or Plan.methods, counts, seeds, (space,), classifier, split, reference)
    with _working(path, dask) as (project, progress):
        made = project.study(plan, name, progress)
    emit(as_json, *output.study_output(made, project.state.noun))


@app.command("reproduce")
def reproduce(
    path: ProjectPath,
    count: Annotated[int, Option(metavar="N", min=1, help="The size of each learning set.")] = 1_000,
    seeds: Seeds = 5,
    dask: Dask = None,
    as_json: Json = False,
) -> None:
    """Run the paper’s experiment, and print its two tables beside ours."""
    with _working(path, dask) as (project, progress):
        made = project.reproduce(count, seeds, progress)
    emit(as_json, *output.experiment_output(made))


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
    with _working(path) as (project, progress):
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


@app.command("locate")
def locate(
    path: ProjectPath, folder: Annotated[Path, Argument(metavar="FOLDER")], as_json: Json = False
) -> None:
    """Find a moved project’s recordings again, by checksum."""
    with _working(path) as (project, progress):
        found = project.locate(folder, progress)
    emit(as_json, {"located": found}, f"Located {len(found)} of {len(project.state.records)} recordings.")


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
