"""A sheet of labels: a row a case, naming the case and its class."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.records.text.cells import is_missing, tidy
from qrsapp.core.records.text.columns import named, seconds_per
from qrsapp.core.records.text.sheet import read_sheet

# For each role, the names that its column may have, the best first.
_TEXTS = {
    "symbol": ("symbol",),
    "label": ("label", "class", "annotation", "beat type", "type", "diagnosis"),
    "record": ("record", "record name", "recording", "file"),
    "id": ("id", "case", "case id"),
    "reviewer": ("reviewer", "annotator", "author", "label author"),
    "origin": ("label origin",),
}
_SAMPLE = ("sample", "sample number", "sample index", "row")


@dataclass(frozen=True)
class LabelSheet:
    """A value for each row that has a label. A text is "" and a number NaN where the sheet has none."""

    row: Ints  # as a spreadsheet numbers it
    symbol: Texts  # as WFDB spells it
    label: Texts
    record: Texts
    id: Texts
    reviewer: Texts
    origin: Texts
    sample: Floats
    seconds: Floats


def read_labels(path: Path) -> LabelSheet:
    """Read a CSV file or a workbook with a column of labels, and one of samples, times or case ids."""
    import pandas as pd

    sheet = read_sheet(path)
    at = {
        role: sheet.find(found[0]) for role, names in _TEXTS.items() if (found := named(sheet.names, names))
    }
    samples = [sheet.find(name) for name in named(sheet.names, _SAMPLE)]
    times = [(number, unit) for number, name in enumerate(sheet.names) if (unit := seconds_per(name))]
    if not {"symbol", "label"} & at.keys() or not (samples or times or "id" in at):
        raise InputError(f"{path.name} needs a column “label”, and a column “sample”, “time_s” or “id”.")
    with sheet.open_data() as stream:
        frame = pd.concat(list(sheet.frames(stream, sheet.layout.skip + 1, at.values())))

    def texts(role: str) -> Texts:
        cells = frame[at[role]].fillna("").tolist() if role in at else [""] * len(frame)
        # Our own CSV files guard text against spreadsheets with an apostrophe. "?" is a beat symbol.
        cells = [tidy(cell).removeprefix("'") for cell in cells]
        return np.array(["" if is_missing(cell) and cell != "?" else cell for cell in cells], str)

    none, columns = np.full(len(frame), np.nan), {role: texts(role) for role in _TEXTS}
    kept = (columns["symbol"] != "") | (columns["label"] != "")
    if not kept.any():
        raise InputError(f"{path.name} holds no label: its column of labels is empty.")
    sample = sheet.numbers(frame, samples[0]) if samples else none
    timed = times and np.isnan(sample[kept]).any()
    return LabelSheet(
        frame.index.to_numpy()[kept],
        **{role: column[kept] for role, column in columns.items()},
        sample=sample[kept],
        seconds=(times[0][1] * sheet.numbers(frame, times[0][0]) if timed else none)[kept],
    )
