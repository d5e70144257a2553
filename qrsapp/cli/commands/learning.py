"""Commands that make learning sets, models and studies."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qrsapp.cli import learning_output, output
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
from qrsapp.core.project.learning import results
from qrsapp.core.project.learning.cover import cover_rows, measure_cover
from qrsapp.core.project.learning.sets import BARRED_RHYTHMS
from qrsapp.core.recruit import METHODS

TestNames = Annotated[
    list[str] | None, Option(metavar="NAMES", help="The records, patients or folders of records to test on.")
]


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
    test: TestNames = None,
    bar: Annotated[
        list[str] | None,
        Option(
            metavar="RHYTHMS",
            help=f"Recruit no beat in these, or “none”. [default: {','.join(BARRED_RHYTHMS)}]",
        ),
    ] = None,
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
            test=listed(test),
            bar_rhythms=[each for each in listed(bar) or BARRED_RHYTHMS if each != "none"],
            progress=progress,
        )
    facts = results.describe_set(project.state, chosen)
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
    facts = results.describe_set(project.state, chosen)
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
    cross_validate: Annotated[bool | None, Option(help="By patient. [default: where it is quick]")] = None,
    as_json: Json = False,
) -> None:
    """Train on a learning set, test on known and on new patients, and cross-validate."""
    with working(path) as (project, progress):
        model = project.train(name, classifier, seed, progress, cross_validate)
    emit(as_json, *learning_output.model_output(project.state, model))


@app.command("test")
def test_elsewhere(
    path: ProjectPath,
    model: Annotated[str, Argument(help="A model, or the learning set of one.")],
    records: Annotated[
        list[str] | None, Argument(help="Records, patients or folders. [default: all outside its split]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Test a model on other patients, such as those of a database imported since."""
    with working(path) as (project, progress):
        tested = project.test(model, listed(records), progress)
    emit(as_json, *learning_output.model_output(project.state, tested))


@app.command("scores")
def scores(
    path: ProjectPath,
    study: Annotated[
        str | None, Option(metavar="NAME", help="This study’s, in place of the models’.")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write them to this CSV file.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Compare the models, or show a study again."""
    with working(path) as (project, _):
        if csv:
            project.export_scores(csv, study, overwrite)
    state = project.state
    if study:
        emit(as_json, *learning_output.study_output(state, choose("study", study, state.studies)))
    else:
        emit(as_json, *learning_output.comparison_output(state))


@app.command("study")
def study(
    path: ProjectPath,
    methods: Annotated[list[str] | None, Option(help=f"[default: {','.join(Plan.methods)}]")] = None,
    sizes: Annotated[list[str] | None, Option(help=f"[default: {','.join(map(str, Plan.sizes))}]")] = None,
    seeds: Seeds = Plan.seeds,
    folds: Annotated[int, Option(min=1, help="Of patients; 1 tests on one split.")] = Plan.folds,
    test: TestNames = None,
    space: SpaceName = "full",
    classifier: ClassifierName = "kernel",
    split: SplitName = "patients",
    reference: Annotated[bool, Option(help="Also run random sets of up to 10,000.")] = True,
    name: Name = None,
    dask: Dask = None,
    as_json: Json = False,
) -> None:
    """Draw learning curves: methods × sizes × seeds × folds of patients."""
    counts = Plan.parse_sizes(" ".join(listed(sizes))) if sizes else Plan.sizes
    plan = Plan(
        listed(methods) or Plan.methods,
        counts,
        seeds,
        (space,),
        classifier,
        split,
        reference,
        folds,
        listed(test),
    )
    with working(path, dask) as (project, progress):
        made = project.study(plan, name, progress)
    emit(as_json, *learning_output.study_output(project.state, made))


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
    emit(as_json, *learning_output.experiment_output(made))
