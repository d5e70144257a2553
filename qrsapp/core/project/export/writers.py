"""The formats that cases and models are written in. A suggestion is written only once it is accepted."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core.annotations.origin import ORIGIN_NAMES, Origin
from qrsapp.core.arrays import Arrays, Floats, Ints, Texts
from qrsapp.core.ecg.features.parameters import WAVE_MS
from qrsapp.core.kernel import chunks
from qrsapp.core.progress import Progress
from qrsapp.core.project.sources import reopen
from qrsapp.core.project.state import State
from qrsapp.core.project.values import Model
from qrsapp.core.space.space import FittedSpace
from qrsapp.core.writing import csv_cell, file_stem

_CSV_CHUNK = 1_000
_MARGIN_S, _LONGEST_EXCERPT_S = 2.5, 1_800


def write_csv(
    path: Path, state: State, parts: dict[str, Ints], fitted: FittedSpace | None, progress: Progress
) -> None:
    """A value that could not be measured, or is unknown, is an empty cell."""
    rows = np.concatenate(list(parts.values()))
    role = np.repeat(np.arange(len(parts)), [len(part) for part in parts.values()])
    keys = [parameter.key for parameter in state.cases.parameters]
    placed = [f"x:{key}" for key in fitted.space.keys] if fitted else []
    with path.open("w", encoding="utf-8", newline="") as file:
        for start in range(0, max(len(rows), 1), _CSV_CHUNK):
            progress.report(start / max(len(rows), 1))
            chunk = rows[start : start + _CSV_CHUNK]
            columns = _identity(state, chunk)
            head = {name: columns.pop(name) for name in ("record", "sample", "time_s", "symbol", "class")}
            if len(parts) > 1:
                columns["role"] = np.array(list(parts))[role[start : start + _CSV_CHUNK]]
            if start == 0:
                named = [f"{key} (parameter)" if key in head or key in columns else key for key in keys]
                file.write(",".join(map(csv_cell, [*head, *named, *placed, *columns])) + "\r\n")
            values = np.array([state.cases.column(key, chunk) for key in keys]).T
            if fitted:
                values = np.hstack([values, _coordinates(state, fitted, chunk)])
            cells = [*map(_cells, head.values()), _numbers(values, "%.7g"), *map(_cells, columns.values())]
            file.writelines(",".join(line) + "\r\n" for line in zip(*cells, strict=True))


def write_npz(
    path: Path, state: State, parts: dict[str, Ints], fitted: FittedSpace, progress: Progress
) -> None:
    """The first part has the plain keys; a test part's keys end in its name."""
    arrays: dict[str, Any] = {"dimensions": np.array(fitted.space.keys)}
    for number, (name, rows) in enumerate(parts.items()):
        columns = _identity(state, rows) | {"X": fitted.coordinates(state.cases, rows, progress)}
        columns["y"] = columns.pop("class")
        if state.cases.waves is not None:
            waves = columns["waveforms"] = np.empty((len(rows), *state.cases.waves.shape[1:]), np.float32)
            for part in chunks(len(rows), waves[0].size if len(rows) else 1, progress):
                waves[part] = state.cases.waves[rows[part]] / np.float32(1000)
            arrays["waveform_ms"] = np.asarray(WAVE_MS)
        arrays |= {f"{key}_{name}" if number else key: column for key, column in columns.items()}
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def write_model(path: Path, model: Model) -> None:
    import joblib

    joblib.dump(model.classifier.to_sklearn(model.classes), path)


def write_labels(path: Path, state: State, record: str) -> None:
    from qrsapp.core.records.formats.wfdb_writing import write_annotations

    span = state.span(record)
    symbol, notes = _annotations(state, np.arange(span.start, span.stop))
    entry = state.record(record)
    episodes = state.rhythm(record).vouched_for
    write_annotations(path, state.samples[span], symbol, entry.fs, notes, episodes, entry.length)


def write_excerpts(
    folder: Path, state: State, parts: dict[str, Ints], project_folder: Path, progress: Progress
) -> list[dict[str, Any]]:
    """A WFDB record round each run of chosen beats. Their neighbours, maybe test beats, get no label."""
    from qrsapp.core.records.formats.wfdb_writing import write_excerpt

    listed: list[dict[str, Any]] = []
    total, done = sum(map(len, parts.values())), 0
    folder.mkdir()
    for part, chosen in parts.items():
        (folder / part).mkdir()
        for position in np.unique(state.measured.record[chosen]):
            record = state.records[position]
            recording = reopen(record, project_folder, progress.quiet())
            margin = round(_MARGIN_S * record.fs)
            for rows in _runs(state, np.sort(chosen[state.measured.record[chosen] == position]), record.fs):
                progress.report(done / total, f"Writing excerpts of {record.name}")
                sample = state.measured.sample[rows]
                start, stop = max(int(sample[0]) - margin, 0), min(int(sample[-1]) + margin, record.length)
                name = f"{len(listed) + 1:04}_{file_stem(record.name).encode('ascii', 'ignore').decode()}"
                write_excerpt(folder / part, name, recording, start, stop, sample, *_annotations(state, rows))
                listed.append({"excerpt": f"{part}/{name}", "record": record.name, "first_sample": start})
                done += len(rows)
    (folder / "RECORDS").write_text("".join(f"{entry['excerpt']}\n" for entry in listed), encoding="ascii")
    return listed


def _runs(state: State, rows: Ints, fs: float) -> Iterator[Ints]:
    seconds = state.measured.sample[rows] / fs
    apart = (np.diff(seconds) > 2 * _MARGIN_S) | (np.diff(seconds // _LONGEST_EXCERPT_S) > 0)
    yield from np.split(rows, np.flatnonzero(apart) + 1)


def _annotations(state: State, rows: Ints) -> tuple[Texts, Texts]:
    """Symbols, and as notes the origins of those that are not the file's."""
    origin = state.labels.own_origin[rows]
    return state.labels.own[rows], np.where(origin == Origin.FILE, "", ORIGIN_NAMES[origin])


def _identity(state: State, rows: Ints) -> Arrays:
    position, sample = state.measured.record[rows], state.measured.sample[rows]
    columns: Arrays = {
        "record": np.array([record.name for record in state.records], str)[position],
        "sample": sample,
        "time_s": sample / np.array([record.fs or np.nan for record in state.records])[position],
        "symbol": state.labels.own[rows],
        "class": state.scheme.names_of(state.cases.label[rows]),
        "label_origin": ORIGIN_NAMES[state.labels.own_origin[rows]],
    }
    if not state.can.show_signal:
        columns |= {name: state.measured.arrays[name][rows] for name in ("id", "patient")}
    return columns


def _coordinates(state: State, fitted: FittedSpace, rows: Ints) -> Floats:
    measurable = state.cases.measurable[rows]
    X = np.full((len(rows), len(fitted.space.dimensions)), np.nan, np.float32)
    X[measurable] = fitted.coordinates(state.cases, rows[measurable])
    return X


def _cells(column: np.ndarray) -> list[str]:
    if column.dtype.kind != "U":
        return _numbers(column[:, None], "%.4f" if column.dtype.kind == "f" else "%d")
    distinct, position = np.unique(column, return_inverse=True)
    cells: list[str] = np.array([csv_cell(text) for text in distinct.tolist()], object)[position].tolist()
    return cells


def _numbers(values: np.ndarray, form: str) -> list[str]:
    """Each row as cells. One format a row is several times faster than a CSV writer."""
    line = ",".join([form] * values.shape[1])
    return [(line % tuple(row)).replace("nan", "") for row in values.tolist()]
