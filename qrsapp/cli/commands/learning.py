"""Commands that make learning sets, models and studies."""

from typing import Annotated

from typer import Option

from qrsapp.cli import output
from qrsapp.cli.common import (
    ClassifierName,
    Dask,
    Json,
    Name,
    ProjectPath,
    Seed,
    Seeds,
    SetName,
    SpaceName,
    SplitName,
    app,
    listed,
    working,
)
from qrsapp.cli.output import emit
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.study import Plan
from qrsapp.core.project import summary
from qrsapp.core.project.learning.cover import cover_rows, measure_cover
from qrsapp.core.recruit import METHODS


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
    with working(path) as (project, progress):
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
    with working(path) as (project, progress):
        chosen = project.revise_set(name, count, progress=progress)
    facts = summary.describe_set(project.state, chosen)
    emit(as_json, facts, output.set_text(facts, project.state.noun))


@app.command("cover")
def cover(path: ProjectPath, name: SetName, as_json: Json = False) -> None:
    """Say what a learning set covers, beside a random one of its size."""
    with working(path) as (project, progress):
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
    with working(path) as (project, progress):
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
    counts = Plan.parse_sizes(" ".join(listed(sizes))) if sizes else Plan.sizes
    plan = Plan(listed(methods) or Plan.methods, counts, seeds, (space,), classifier, split, reference)
    with working(path, dask) as (project, progress):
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
    with working(path, dask) as (project, progress):
        made = project.reproduce(count, seeds, progress)
    emit(as_json, *output.experiment_output(made))
