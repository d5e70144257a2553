"""What the commands print of models and studies: each function gives the JSON and the text."""

from typing import Any

from qrsapp.cli.output import table
from qrsapp.core.ecg.experiment import LOST_DIGITS, experiment_rows, paper_tables
from qrsapp.core.errors import InputError
from qrsapp.core.learn.curves import band_text, curve_rows, verdicts
from qrsapp.core.learn.scores import macro_text, percent_text, score_rows
from qrsapp.core.learn.splits import GROUP_TITLES, RESULT_TITLES
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import Model, Study
from qrsapp.core.project.learning import results

Output = tuple[dict[str, Any], str]


def model_output(state: State, model: Model) -> Output:
    """One model: what it learned, what it was tested on, and its scores."""
    facts, groups = results.describe_model(state, model), model.evaluation.groups
    head = f"Model {model.name}. {results.learned_text(state, model)}\n{facts['test']}"
    tables = (table(score_rows(model.scores(group), RESULT_TITLES[group])) for group in groups)
    audited = (f"{each.summary()}\n{table(each.rows())}" for each in state.audits_of(model=model.name)[-1:])
    notes = "\n".join([results.BRACKETS] * bool(groups) + results.caveats(state, model))
    return facts, "\n\n".join([head, *tables, *audited, notes])


def comparison_output(state: State) -> Output:
    """All models side by side, and the latest against each of the others."""
    if not (models := list(state.models.values())):
        raise InputError("The project has no model yet.")
    parts, said = [], {}
    for group, title in RESULT_TITLES.items():
        if not (tested := [model for model in models if group in model.evaluation.groups]):
            continue
        classes = list(dict.fromkeys(name for model in tested for name in model.classes))
        rows = [[f"{title}, F1 %", *classes, "Macro"]]
        for model in tested:
            scores = model.scores(group)
            figures = {name: percent_text(scores, "f1", code) for code, name in enumerate(scores.classes)}
            rows.append([model.name, *(figures.get(name, "") for name in classes), macro_text(scores, True)])
        said[group] = [f"{tested[-1].name}: {line}" for line in results.comparisons(state, tested[-1], group)]
        parts.append("\n".join([table(rows), *said[group]]))
    facts = {"models": [results.describe_model(state, model) for model in models], "verdicts": said}
    return facts, "\n\n".join([*parts, results.BRACKETS])


def study_output(state: State, study: Study) -> Output:
    """A study's curves and verdicts."""
    if study.plan.is_experiment:
        return experiment_output(study)
    runs = [
        vars(run) | {"scores": {g: each.describe() for g, each in run.scores.items()}} for run in study.runs
    ]
    said = {group: verdicts(study.runs, group, state.noun) for group in GROUP_TITLES}
    test = results.held_out_text(state, study)
    parts = [f"{study.name}. {test}"]
    for group, title in GROUP_TITLES.items():
        rows, head = curve_rows(study.runs, group), f"{title}. Brackets are {band_text(study.runs, group)}."
        parts.append("\n".join([head, table(rows), *said[group]]) if len(rows) > 1 else f"{title}: absent")
    return {"name": study.name, "test": test, "runs": runs, "verdicts": said}, "\n\n".join(parts)


def experiment_output(study: Study) -> Output:
    """The paper’s two tables beside ours."""
    tables = paper_tables(study.runs)
    parts = [
        table([*zip(*(title.split("\n") for title in head), strict=True), *rows])
        for head, *rows in experiment_rows(study.runs).values()
    ]
    data = {s: {n: {m: vars(c) for m, c in row.items()} for n, row in t.items()} for s, t in tables.items()}
    return {"name": study.name, "tables": data}, "\n\n".join([*parts, LOST_DIGITS])
