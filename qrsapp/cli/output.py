"""What the commands print: progress, tables and JSON."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.progress import Progress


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
    """Print a result, as JSON or as text."""
    print(json.dumps(data, allow_nan=False) if as_json else text)


def table(rows: Iterable[Sequence[object]]) -> str:
    """The first column to the left, the others to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells
    )


def counts_text(counts: dict[str, int]) -> str:
    """Named counts in one line."""
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def project_text(facts: dict[str, Any], noun: str) -> str:
    """What a project holds, from `describe_project`."""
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
    """A learning set, from `describe_set`."""
    return (
        f"Set {facts['name']}{' (out of date)' * facts['out_of_date']}: {facts['count']:,} {noun} by "
        f"{facts['method']} in the {facts['space']} space ({counts_text(facts['classes'])}). {facts['note']}"
    ).strip()


def explained(error: InputError) -> str:
    """An error's message, with the option that answers it if it is a question."""
    return f"{error} Use --{error.option}." if isinstance(error, MissingOptionError) else str(error)
