"""Cases as NumPy arrays. Nothing is pickled, and the large arrays are written a piece at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from math import prod
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Ints, Mask
from qrsapp.core.ecg.features.parameters import WAVE_MS
from qrsapp.core.progress import Progress
from qrsapp.core.project.export.case_tables import Identity
from qrsapp.core.project.export.request import Contents
from qrsapp.core.project.export.windows import Windows
from qrsapp.core.project.storage.sources import reopen

_CELLS = 4_000_000  # of an array, held at a time


def write_npz(path: Path, contents: Contents, progress: Progress) -> None:
    """The first part has the plain keys; a test part's keys end in its name."""
    state, fitted, windows, identity = (
        contents.state,
        contents.fitted,
        contents.what.windows,
        Identity(contents),
    )
    assert fitted
    cases, keys = state.cases, [parameter.key for parameter in state.cases.parameters]
    shared: Arrays = {"dimensions": np.array(fitted.space.keys), "parameter_names": np.array(keys)}
    if cases.waves is not None:
        shared["waveform_ms"] = windows.times_ms if windows else np.asarray(WAVE_MS)

    def parameters(rows: Ints) -> Floats:
        return np.array([cases.column(key, rows) for key in keys]).T

    with ZipFile(path, "w") as archive:
        _add(archive, shared, "")
        for number, (name, rows) in enumerate(contents.parts.items()):
            end = f"_{name}" if number else ""
            part = progress.part(number / len(contents.parts), (number + 1) / len(contents.parts))
            columns = identity(rows)
            _add(archive, {"y": columns.pop("class")} | columns, end)
            del columns
            _add_in_pieces(archive, f"X{end}", partial(fitted.coordinates, cases), rows, part.part(0, 0.2))
            _add_in_pieces(archive, f"parameters{end}", parameters, rows, part.part(0.2, 0.3))
            if cases.waves is not None:
                whole = _add_waveforms(archive, f"waveforms{end}", contents, rows, part.part(0.3, 1))
                _add(archive, {"waveform_whole": whole} if windows else {}, end)


def _add(archive: ZipFile, arrays: Arrays, end: str) -> None:
    for name, array in arrays.items():
        with archive.open(f"{name}{end}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, array, allow_pickle=False)


def _add_in_pieces(
    archive: ZipFile, name: str, values: Callable[[Ints], Floats], rows: Ints, progress: Progress
) -> None:
    """Write `values(rows)` as float32, asking for a few of the rows at a time."""
    shape = values(rows[:0]).shape[1:]
    size = max(_CELLS // prod(shape), 1)
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        head = {"descr": "<f4", "fortran_order": False, "shape": (len(rows), *shape)}
        np.lib.format.write_array_header_1_0(member, head)
        for start in range(0, len(rows), size):
            progress.report(start / len(rows))
            member.write(np.ascontiguousarray(values(rows[start : start + size]), "<f4").data.cast("B"))


def _add_waveforms(archive: ZipFile, name: str, contents: Contents, rows: Ints, progress: Progress) -> Mask:
    """Returns which of the beats' windows are whole, if windows were asked for."""
    windows, stored, wholes = contents.what.windows, contents.state.cases.waves, [np.ones(0, bool)]

    def waveforms(some: Ints) -> Floats:
        if not windows:
            assert stored is not None
            millivolts: Floats = stored[some] / np.float32(1000)
            return millivolts
        waves = np.empty((len(some), len(windows.leads), len(windows.times_ms)), np.float32)
        wholes.append(np.ones(len(some), bool))
        for at, cut, complete in _cut(contents, windows, some, progress.quiet()):
            waves[at], wholes[-1][at] = cut, complete
        return waves

    _add_in_pieces(archive, name, waveforms, rows, progress)
    return np.concatenate(wholes)


def _cut(
    contents: Contents, windows: Windows, rows: Ints, progress: Progress
) -> Iterator[tuple[Ints, Floats, Mask]]:
    """For each record: its beats' positions among the rows, their waveforms, and which are whole."""
    state, order = contents.state, np.argsort(rows)
    edges = np.flatnonzero(np.diff(state.record_positions[rows[order]], prepend=-1, append=-1))
    for start, stop in pairwise(edges):
        progress.check()
        at = order[start:stop]
        record = state.record_of(rows[at[0]])
        recording = reopen(record, contents.folder, progress)
        yield at, *windows.cut(recording, windows.leads_of(record), state.samples[rows[at]])
