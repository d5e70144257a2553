"""What the commands print: progress, tables and JSON."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from qrsapp.core.ecg.experiment import LOST_DIGITS, experiment_rows, paper_tables
from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.learn.scores import macro_text, percent_text, score_rows
from qrsapp.core.learn.splits import GROUP_TITLES
from qrsapp.core.learn.study import curve_rows, verdicts
from qrsapp.core.progress import Progress
from qrsapp.core.project.values import Model, Study


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A progress bar on a terminal. Leaving the block, as Ctrl+C does, stops any work on other threads."""
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TimeElapsedColumn()
    hidden = not sys.stderr.isatty()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, disable=hidden) as bar:
        task = bar.add_task("", total=1)
        progress = Progress(lambda done, text: bar.update(task, completed=done, description=text or None))
        try:
            yield progress
        finally:
            progress.cancel.set()


def emit(as_json: bool, data: Any, text: str) -> None:
    print(json.dumps(data, allow_nan=False) if as_json else text)


def table(rows: Iterable[Sequence[object]]) -> str:
    """The first column to the left, the others to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells
    )


def counts_text(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def project_text(facts: dict[str, Any], noun: str) -> str:
    simulated = " (simulated)" if facts["simulated"] else ""
    lines = [
        f"Records: {facts['records']:,}{simulated}; patients: {facts['patients']:,}; "
        f"{noun}: {facts['beats']:,}",
        f"Classes: {counts_text(facts['classes'])}",
        *(f"Not measurable, {reason}: {count:,}" for reason, count in facts["unmeasurable"].items()),
        f"Spaces: {', '.join(facts['spaces'])}",
        *(set_text(each, noun) for each in facts["sets"]),
        *(f"Model {each['name']}{' (out of date)' * each['out_of_date']}" for each in facts["models"]),
        *(f"Study: {name}" for name in facts["studies"]),
    ]
    return "\n".join(lines)


def set_text(facts: dict[str, Any], noun: str) -> str:
    return (
        f"Set {facts['name']}{' (out of date)' * facts['out_of_date']}: {facts['count']:,} {noun} by "
        f"{facts['method']} in the {facts['space']} space ({counts_text(facts['classes'])}). {facts['note']}"
    ).strip()


def model_text(model: Model) -> str:
    tables = (table(score_rows(model.scores(group), title)) for group, title in GROUP_TITLES.items())
    return "\n\n".join([f"Model {model.name}, from {len(model.keys):,} cases", *tables])


def comparison_text(models: Sequence[Model]) -> str:
    parts = []
    for group, title in GROUP_TITLES.items():
        rows = [[f"{title}, F1 %", *models[0].classes, "Macro"]]
        for model in models:
            scores = model.scores(group)
            figures = (percent_text(scores, "f1", code) for code in range(len(scores.classes)))
            rows.append([model.learning_set, *figures, macro_text(scores)])
        parts.append(table(rows))
    return "\n\n".join(parts)


def study_output(study: Study, noun: str) -> tuple[dict[str, Any], str]:
    runs = [
        vars(run) | {"scores": {g: each.describe() for g, each in run.scores.items()}} for run in study.runs
    ]
    said = {group: verdicts(study.runs, group, noun) for group in GROUP_TITLES}
    parts = [f"{study.name}: mean (lowest–highest) over {study.plan.seeds} seeds"]
    for group, title in GROUP_TITLES.items():
        rows = curve_rows(study.runs, group)
        parts.append("\n".join([title, table(rows), *said[group]]) if len(rows) > 1 else f"{title}: absent")
    return {"name": study.name, "runs": runs, "verdicts": said}, "\n\n".join(parts)


def experiment_output(study: Study) -> tuple[dict[str, Any], str]:
    tables = paper_tables(study.runs)
    parts = [
        table([*zip(*(title.split("\n") for title in head), strict=True), *rows])
        for head, *rows in experiment_rows(study.runs).values()
    ]
    data = {s: {n: {m: vars(c) for m, c in row.items()} for n, row in t.items()} for s, t in tables.items()}
    return {"name": study.name, "tables": data}, "\n\n".join([*parts, LOST_DIGITS])


def explained(error: InputError) -> str:
    """An error's message, with the option that answers it if it is a question."""
    return f"{error} Use --{error.option}." if isinstance(error, MissingOptionError) else str(error)
