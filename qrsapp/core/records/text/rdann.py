"""Beat labels as the text that WFDB's `rdann` prints: time, sample, type, sub, chan, num and a note."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from qrsapp.core.errors import InputError
from qrsapp.core.records.marks import Mark, Marks
from qrsapp.core.records.refusals import reading
from qrsapp.core.records.text.cells import RDANN_LINE, to_seconds
from qrsapp.core.records.text.columns import names_marks, words
from qrsapp.core.records.text.layout import BLANK, split
from qrsapp.core.records.text.sheet import read_text

_MOST_TITLE_LINES = 10
_USUAL_ORDER = "time sample type sub chan num".split()
_LIKE_MARK = re.compile(r"^\s*\d+:\d|\s\+\s")


def is_rdann(path: Path) -> bool:
    """Whether a file begins as rdann's output does."""
    try:
        with reading(path):
            lines = islice(_lines(path, _MOST_TITLE_LINES), 2 * _MOST_TITLE_LINES)
            return any(":" in found[1] for found in map(RDANN_LINE.match, lines) if found)
    except InputError:
        return False


def read_marks(path: Path) -> Marks:
    """The mark of every line, at the rate that their times show. Only a heading may be anything else."""
    marks, times = list[Mark](), []
    for number, line in enumerate(_lines(path), 1):
        if at := RDANN_LINE.match(line):
            marks.append(Mark(int(at[2]), at[3], at[6].strip(BLANK + '"\0'), int(at[4]), int(at[5])))
            times.append(to_seconds(at[1] if ":" in at[1] else f"0:{at[1]}") or 0)
        elif line.strip(BLANK) and (marks or number > _MOST_TITLE_LINES or _LIKE_MARK.search(line)):
            raise InputError(f"{path.name}, row {number}: this is not a label as rdann prints it.")
    if not marks:
        raise InputError(f"{path.name} holds no labels as rdann prints them.")
    seconds = times[-1] - times[0]
    return Marks.of("", marks, (marks[-1].sample - marks[0].sample) / seconds if seconds >= 1 else None)


def _lines(path: Path, most_rows: int | None = None) -> Iterator[str]:
    """The lines, put in rdann's order if a heading names the columns. Seconds alone become milliseconds."""
    names, delimiter = list[str](), ""
    with read_text(path, most_rows).open() as stream:
        for line in iter(lambda: stream.readline(2000), ""):
            if names and line.strip(BLANK):
                cells = split([line], delimiter)[0] if delimiter else line.split(maxsplit=len(names) - 1)
                at = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
                time = at.get("seconds", at.get("time", "0")).replace(",", ".")
                sample = at.get("sample") if "sample" in names else round(1000 * float(time))
                line = f"{'0:' * (':' not in time)}{time} {sample} {at.get('type', at.get('symbol'))} "
                line += " ".join([at.get("sub", "0"), at.get("chan", "0"), "0", at.get("aux", "")])
            elif names_marks(heading := words(line).split()) and heading[:6] != _USUAL_ORDER:
                names, delimiter = heading, next((d for d in "\t;," if line.count(d) >= len(heading) - 1), "")
            yield line
