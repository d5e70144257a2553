"""Labels as WFDB annotations, and beats as WFDB excerpts. A suggestion goes out only once accepted."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core.annotations.origin import ORIGIN_NAMES, Origin
from qrsapp.core.arrays import Ints, Texts
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.export.request import Contents
from qrsapp.core.project.storage.privacy import shared_patient_keys
from qrsapp.core.project.storage.sources import reopen
from qrsapp.core.writing import file_stem

_MARGIN_S, _LONGEST_EXCERPT_S = 2.5, 1_800


def write_labels(path: Path, contents: Contents, _: Progress) -> None:
    """A record's beats, and the episodes that a file or a reviewer stated."""
    from qrsapp.core.records.formats.wfdb_writing import write_annotations

    state, rows = contents.state, contents.rows
    record = state.record(contents.what.record or "")
    symbol, notes = _annotations(state, rows)
    episodes = state.rhythm(record.name).vouched_for
    write_annotations(path, state.samples[rows], symbol, record.fs, notes, episodes, record.length)


def write_excerpts(folder: Path, contents: Contents, progress: Progress) -> dict[str, Any]:
    """A WFDB record round each run of chosen beats. Their neighbours, maybe test beats, get no label."""
    from qrsapp.core.records.formats.wfdb_writing import write_excerpt

    state, done, patients = contents.state, 0, shared_patient_keys(contents.state.records)
    listed: list[dict[str, Any]] = []
    folder.mkdir()
    for part, chosen in contents.parts.items():
        (folder / part).mkdir()
        ordered = np.sort(chosen)
        by_record = np.split(ordered, np.flatnonzero(np.diff(state.record_positions[ordered])) + 1)
        for own in filter(len, by_record):
            record = state.record_of(own[0])
            recording = replace(
                reopen(record, contents.folder, progress.quiet()),
                patient=patients[record.patient],
                episodes=state.rhythm(record.name).vouched_for,
            )
            margin = round(_MARGIN_S * record.fs)
            for rows in _runs(state, own, record.fs):
                progress.report(done / len(contents.rows), f"Writing excerpts of {record.name}")
                sample = state.samples[rows]
                start, stop = max(int(sample[0]) - margin, 0), min(int(sample[-1]) + margin, record.length)
                name = f"{len(listed) + 1:04}_{file_stem(record.name).encode('ascii', 'ignore').decode()}"
                labels = _annotations(state, rows)
                header = write_excerpt(folder / part, name, recording, start, stop, sample, *labels)
                listed.append(
                    {"excerpt": f"{part}/{header.stem}", "record": record.name, "first_sample": start}
                )
                done += len(rows)
    (folder / "RECORDS").write_text("".join(f"{entry['excerpt']}\n" for entry in listed), encoding="ascii")
    return {"excerpts": listed}


def _runs(state: State, rows: Ints, fs: float) -> Iterator[Ints]:
    seconds = state.samples[rows] / fs
    apart = (np.diff(seconds) > 2 * _MARGIN_S) | (np.diff(seconds // _LONGEST_EXCERPT_S) > 0)
    yield from np.split(rows, np.flatnonzero(apart) + 1)


def _annotations(state: State, rows: Ints) -> tuple[Texts, Texts]:
    """Symbols, and as notes the origins of those that are not the file's."""
    origin = state.labels.own_origin[rows]
    return state.labels.own[rows], np.where(origin == Origin.FILE, "", ORIGIN_NAMES[origin])
