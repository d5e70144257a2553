"""Cases as a table with a row each: CSV and Parquet. A suggestion is written only once it is accepted."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from qrsapp.core.annotations.origin import ORIGIN_NAMES
from qrsapp.core.arrays import Arrays, Floats, Ints
from qrsapp.core.ecg.features.parameters import WAVE_MS
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.export.request import Contents
from qrsapp.core.project.storage.privacy import shared_patient_keys
from qrsapp.core.space.cases import CATEGORY, FILLED, source_column
from qrsapp.core.space.space import FittedSpace
from qrsapp.core.writing import csv_cell

WAVE_COLUMNS = tuple(f"wave{lead}_{ms:.0f}ms" for lead in (1, 2) for ms in WAVE_MS)
_HEAD = ("record", "sample", "time_s", "symbol", "class")
_RESERVED = (*_HEAD, "label_origin", "id", "patient", "role", "label_author", "source_row")
_CSV_ROWS, _PARQUET_CELLS = 1_000, 10_000_000  # at a time


def column_name(name: str) -> str:
    """What a parameter, or a table's column, is called in an export."""
    return f"{name} (parameter)" if name in _RESERVED else name.replace(FILLED, " (filled)")


class Identity:
    """The columns that say which case a row is, and how it is labelled."""

    def __init__(self, contents: Contents) -> None:
        self._contents, records = contents, contents.state.records
        self._names = np.array([record.name for record in records], str)
        self._rates = np.array([record.fs or np.nan for record in records])
        shared = shared_patient_keys(records)
        self._patients = np.array([shared[record.patient] for record in records], str)

    def __call__(self, rows: Ints) -> Arrays:
        """The columns for some cases."""
        state = self._contents.state
        position, sample = state.record_positions[rows], state.samples[rows]
        columns: Arrays = {
            "record": self._names[position],
            "sample": sample,
            "time_s": sample / self._rates[position],
            "symbol": state.labels.own[rows],
            "class": state.scheme.names_of(state.labels.learnable[rows]),
            "label_origin": ORIGIN_NAMES[state.labels.own_origin[rows]],
        }
        if state.can.show_signal:
            columns |= {"patient": self._patients[position], "rhythm": state.beat_rhythm_names(rows)}
        else:
            columns |= {name: state.measured.arrays[name][rows] for name in ("id", "patient")}
            columns["source_row"] = sample
        return columns | {"label_author": self._contents.authors(rows)}


def write_csv(path: Path, contents: Contents, progress: Progress) -> None:
    """A value that could not be measured, or is unknown, is an empty cell."""
    # A table's numbers go out as they came in, and a model's inputs as it has them. That is slower.
    exact = contents.what.with_waveforms or not contents.state.can.show_signal
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, columns in enumerate(
            _chunks(contents, contents.what.with_waveforms, _CSV_ROWS, progress)
        ):
            if not number:
                file.write(",".join(map(csv_cell, columns)) + "\r\n")
            cells = _cells(columns.values(), exact)
            file.writelines(",".join(line) + "\r\n" for line in zip(*cells, strict=True))


def write_parquet(path: Path, contents: Contents, progress: Progress) -> None:
    """The columns of the CSV file, and always the stored waveforms."""
    import fastparquet
    import pandas as pd

    size = _PARQUET_CELLS // (len(contents.state.cases.parameters) + len(WAVE_COLUMNS))
    for number, columns in enumerate(_chunks(contents, True, size, progress)):
        texts = {
            name: pd.Series(np.where(column == "", None, column.astype(object)), dtype=object)  # type: ignore[call-overload]
            for name, column in columns.items()
            if column.dtype.kind == "U"
        }
        encodings = {name: "utf8" if name in texts else None for name in columns}
        frame = pd.DataFrame(columns | texts)
        fastparquet.write(
            str(path), frame, compression="SNAPPY", append=number > 0, object_encoding=encodings
        )


def _chunks(contents: Contents, with_waves: bool, size: int, progress: Progress) -> Iterator[Arrays]:
    state, rows, parts, identity = contents.state, contents.rows, contents.parts, Identity(contents)
    role = np.repeat(np.arange(len(parts)), [len(part) for part in parts.values()])
    for start in range(0, max(len(rows), 1), size):
        progress.report(start / max(len(rows), 1))
        chunk = rows[start : start + size]
        tail = identity(chunk)
        columns = {name: tail.pop(name) for name in _HEAD} | _parameters(state, chunk)
        if with_waves and state.cases.waves is not None:
            waves = state.cases.waves[chunk].reshape(len(chunk), len(WAVE_COLUMNS)) / np.float32(1000)
            waves[~state.cases.measurable[chunk]] = np.nan
            columns |= zip(WAVE_COLUMNS, waves.T, strict=True)
        if contents.fitted and contents.what.space:
            names = (f"x:{key}" for key in contents.fitted.space.keys)
            columns |= zip(names, _coordinates(state, contents.fitted, chunk).T, strict=True)
        if len(parts) > 1:
            tail["role"] = np.array(list(parts))[role[start : start + size]]
        yield columns | tail


def _parameters(state: State, rows: Ints) -> Arrays:
    """A table's categories go back into the one column that they came from."""
    columns: Arrays = {}
    for key in (parameter.key for parameter in state.cases.parameters):
        values = state.cases.column(key, rows)
        if CATEGORY in key:
            name = column_name(source_column(key))
            columns[name] = np.where(values == 1, key.partition(CATEGORY)[2], columns.get(name, ""))
        else:
            columns[column_name(key)] = values
    return columns


def _coordinates(state: State, fitted: FittedSpace, rows: Ints) -> Floats:
    placed = fitted.can_place(state.cases, rows)
    X = np.full((len(rows), len(fitted.space.dimensions)), np.nan, np.float32)
    X[placed] = fitted.coordinates(state.cases, rows[placed])
    return X


def _cells(columns: Iterable[np.ndarray], exact: bool) -> Iterator[list[str]]:
    """The text of each column, or of each run of float32 columns, which is several times faster."""
    for is_parameter, run in groupby(columns, lambda column: column.dtype == np.float32):
        if is_parameter:
            values = np.array(list(run)).T
            yield _formatted(values.astype(str), "%s") if exact else _formatted(values, "%.7g")
            continue
        for column in run:
            if column.dtype.kind == "U":
                distinct, position = np.unique(column, return_inverse=True)
                yield np.array([csv_cell(text) for text in distinct.tolist()], object)[position].tolist()
            else:
                yield _formatted(column[:, None], "%.4f" if column.dtype.kind == "f" else "%d")


def _formatted(values: np.ndarray, form: str) -> list[str]:
    line = ",".join([form] * values.shape[1])
    return [(line % tuple(row)).replace("nan", "") for row in values.tolist()]
