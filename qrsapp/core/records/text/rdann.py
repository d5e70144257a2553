"""Beat labels as the text that WFDB's `rdann` prints: time, sample, type, sub, chan, num and a note."""

import re
from pathlib import Path

from qrsapp.core.errors import InputError
from qrsapp.core.records.marks import Mark, Marks
from qrsapp.core.records.refusals import reading
from qrsapp.core.records.text.cells import RDANN_LINE, to_seconds
from qrsapp.core.records.text.layout import BLANK
from qrsapp.core.records.text.sheet import read_text

_MOST_TITLE_LINES = 10


def is_rdann(path: Path) -> bool:
    """Whether a file begins as rdann's output does."""
    try:
        with reading(path), read_text(path, _MOST_TITLE_LINES).open() as stream:
            return any(
                ":" in found[1] for found in map(RDANN_LINE.match, stream.read(2000).splitlines()) if found
            )
    except InputError:
        return False


def read_marks(path: Path) -> Marks:
    """The mark of every line, at the rate that their times show. Only a heading may be anything else."""
    marks: list[Mark] = []
    times = []
    with read_text(path).open() as stream:
        for number, line in enumerate(stream, 1):
            if found := RDANN_LINE.match(line):
                marks.append(
                    Mark(int(found[2]), found[3], found[6].strip(BLANK + '"\0'), int(found[4]), int(found[5]))
                )
                times.append(found[1])
            elif line.strip(BLANK) and (
                marks or number > _MOST_TITLE_LINES or re.search(r"^\s*\d+:\d|\s\+\s", line)
            ):
                raise InputError(f"{path.name}, row {number}: this is not a label as rdann prints it.")
    if not marks:
        raise InputError(f"{path.name} holds no labels as rdann prints them.")
    seconds = (to_seconds(times[-1]) or 0) - (to_seconds(times[0]) or 0)
    return Marks.of("", marks, (marks[-1].sample - marks[0].sample) / seconds if seconds >= 1 else None)
