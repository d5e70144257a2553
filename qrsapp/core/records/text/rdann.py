"""Beat labels as the text that WFDB's `rdann` prints: time, sample, type, sub, chan, num and a note."""

import re
from itertools import islice
from pathlib import Path

from qrsapp.core.errors import InputError
from qrsapp.core.records.marks import Mark, Marks
from qrsapp.core.records.refusals import reading
from qrsapp.core.records.text.layout import BLANK
from qrsapp.core.records.text.sheet import read_text

_GAP = r'"?[\s,;]+"?'
_MARK = re.compile(
    rf'[\s"]*(\[.*?\]|[\d:]+(?:[.,]\d+)?){_GAP}(\d+){_GAP}([^\s\d,;]){_GAP}(-?\d+){_GAP}(\d+){_GAP}-?\d+\b(.*)'
)
_MOST_TITLE_LINES = 10


def is_rdann(path: Path) -> bool:
    try:
        with reading(path), read_text(path, _MOST_TITLE_LINES).open() as stream:
            lines = [line for line in stream.read(2000).splitlines() if _MARK.match(line)]
    except InputError:
        return False
    return any(":" in line for line in islice(lines, 1))


def read_marks(path: Path, fs: float) -> Marks:
    """The mark of every line. Only a heading may be anything else."""
    marks: list[Mark] = []
    with read_text(path).open() as stream:
        for number, line in enumerate(stream, 1):
            if found := _MARK.match(line):
                marks.append(
                    Mark(int(found[2]), found[3], found[6].strip(BLANK + '"\0'), int(found[4]), int(found[5]))
                )
            elif line.strip(BLANK) and (marks or number > _MOST_TITLE_LINES or re.match(r"\s*\d+:\d", line)):
                raise InputError(f"{path.name}, row {number}: this is not a label as rdann prints it.")
    if not marks:
        raise InputError(f"{path.name} holds no labels as rdann prints them.")
    return Marks.of("", marks)
