"""Joining the user's own features to the cases."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from qrsapp.core.arrays import Ints
from qrsapp.core.errors import InputError
from qrsapp.core.project.base import Place, ProjectBase, clean_name
from qrsapp.core.project.contents.features import Features
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.storage import sources
from qrsapp.core.records.feature_files import MOST_VALUES, FeatureFile, read_features
from qrsapp.core.space.space import Dimension, Space

_RESERVED = ("waveform", "score", "x")  # prefixes of other dimensions' keys


class FeatureActions(ProjectBase):
    """The part of `Project` that takes in the user's own features."""

    def import_features(self, path: Place, name: str | None = None) -> str:
        """Join a file's features to the cases by record and sample. Returns what was done, in words.

        They become dimensions "NAME:COLUMN", and a space NAME of them all. NAME is by default the file's.
        A further file under the same name adds cases.
        """
        file = read_features(path := Path(path))
        name = clean_name(name or path.stem)
        with self._journal.action() as state:
            if not state.records:
                raise InputError(
                    f"{path.name} is read as features, which join cases that the project has. "
                    "Import the records first. A table of cases is imported as CSV or .xlsx."
                )
            rows = _rows(state, path, file)
            new = Features(
                name,
                tuple(file.columns),
                state.keys(rows[rows >= 0]),
                np.array([each[rows >= 0] for each in file.columns.values()]),
            )
            if old := state.features.get(name):
                new = _extended(path, old, new)
            elif name in (*_RESERVED, *state.spaces) or any(
                state.cases.has(each.key) for each in new.parameters
            ):
                raise InputError(f"The name “{name}” is taken. Give the features another.")
            else:
                preset = "shared" if file.is_embedding else "standard"
                space = Space(name, tuple(Dimension(each.key, preset=preset) for each in new.parameters))
                self._store.put("space", name, asdict(space))
            if len(new.titles) * state.count > MOST_VALUES:
                raise InputError(
                    f"{path.name} would give the {state.noun} more than {MOST_VALUES:,} values in all."
                )
            self._store.put("features", name, *new.pack())
            sources.note_content(self._store, sources.file_checksum(path))
            self._journal.log(f"Import the features {name}")
        whole = int(self.state.cases.having(each.key for each in new.parameters).sum())
        return (
            f"{path.name}: {len(new.titles):,} features, as the space “{name}”, "
            f"for {whole:,} of {state.count:,} {state.noun}."
            + (f" Rows that match no case: {np.sum(rows < 0):,}." if (rows < 0).any() else "")
            + (f" Left out: {', '.join(file.left_out)}." if file.left_out else "")
        )


def release_features(state: State, name: str) -> bool:
    """Refuse to remove features that are in use. True if their own space is there to be removed with them."""
    keys = {each.key for each in state.features[name].parameters}
    spaces = {f"The space “{n}”": each for n, each in state.saved_spaces.items() if n != name}
    spaces |= {f"The learning set “{n}”": each.fitted.space for n, each in state.sets.items()}
    spaces |= {f"The model “{n}”": each.fitted.space for n, each in state.models.items()}
    for user, space in spaces.items():
        if keys & {*space.keys}:
            raise InputError(f"{user} uses the features “{name}”. Remove it first.")
    return name in state.saved_spaces


def _rows(state: State, path: Path, file: FeatureFile) -> Ints:
    """The row of the case that each of the file's rows is of, or -1."""
    known = {record.name: position for position, record in enumerate(state.records)}
    names, at = np.unique(file.record, return_inverse=True)
    position = np.array([known.get(name, -1) for name in names.tolist()], np.int64)[at]
    ours = state.record_positions.astype(np.int64) << 40 | state.samples
    wanted = np.where((position >= 0) & (file.sample < 1 << 40), position << 40 | file.sample, -2)
    rows = np.searchsorted(ours, wanted)
    rows = np.where(np.append(ours, -1)[rows] == wanted, rows, -1)
    if (position < 0).all():
        raise InputError(f"{path.name} is of records that the project does not have, such as “{names[0]}”.")
    if 2 * np.sum(rows >= 0) < np.sum(position >= 0):
        first = np.argmax((position >= 0) & (rows < 0))
        raise InputError(
            f"Most rows of {path.name} match no case: "
            f"{file.record[first]} has none at sample {file.sample[first]}. "
            "Use the samples of an export, which count from 0 at the recording’s own rate."
        )
    if (counts := np.bincount(rows[rows >= 0])).max() > 1:
        place = state.record_of(counts.argmax().item()).place(int(state.samples[counts.argmax()]))
        raise InputError(f"{path.name} has more than one row for {place}.")
    return rows


def _extended(path: Path, old: Features, new: Features) -> Features:
    """Values never change, since sets and models rely on them."""
    if {*old.titles} == {*new.titles}:
        values = new.values[[new.titles.index(title) for title in old.titles]]
        _, theirs, mine = np.intersect1d(old.keys, new.keys, return_indices=True)
        if np.array_equal(old.values[:, theirs], values[:, mine], equal_nan=True):
            more = ~np.isin(new.keys, old.keys)
            return Features(
                old.name, old.titles, np.r_[old.keys, new.keys[more]], np.c_[old.values, values[:, more]]
            )
    raise InputError(
        f"{path.name} differs from the features “{old.name}” that the project has. "
        "Remove those, or give these another name."
    )
