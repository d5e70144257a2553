"""Other people's labels as they come: in an annotation file, a sheet of labels or a copy of the project."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qrsapp.core.annotations.changes import GONE
from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.labels import Layer, key_numbers, key_records
from qrsapp.core.annotations.origin import ORIGIN_NAMES, Origin
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints, Mask, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.edits import parse_label
from qrsapp.core.project.journal import Journal
from qrsapp.core.project.record import Record
from qrsapp.core.project.sources import reopen
from qrsapp.core.project.state import State
from qrsapp.core.project.storage import items
from qrsapp.core.project.storage.loader import edit_owner
from qrsapp.core.project.storage.store import SUFFIX
from qrsapp.core.records import read_annotations

_SHEETS = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True, eq=False)
class Opinions:
    """What one source says of one of our records. Its layers number the cases by their place in `sample`."""

    record: Record
    sample: Ints  # rising
    layers: tuple[Layer, ...]
    insists: Mask  # the beats that are to be added where the record has none
    episodes: tuple[Episode, ...] = ()


def read_opinions(
    state: State, folder: Path, path: Path, record: str | None, notes: list[str], progress: Progress
) -> list[Opinions]:
    """What a file says of the records of a project in `folder`. What cannot be used is told in `notes`."""
    if not path.is_file():
        raise InputError(f"{path.name} could not be opened: there is no such file.")
    if path.suffix.lower() == SUFFIX:
        return list(_of_project(state, path, notes, progress))
    if path.suffix.lower() in _SHEETS:
        return list(_of_sheet(state, path, record))
    entry = _record_for(state, path, record or path.name.partition(".")[0], named=bool(record))
    theirs = read_annotations(reopen(entry, folder, progress.quiet()), path)
    notes += theirs.notes
    author, beats = path.suffix.removeprefix("."), theirs.annotations
    sample, symbol = (beats.sample, beats.symbol) if beats else (np.empty(0, np.int64), np.empty(0, "U1"))
    accepted = beats.accepted if beats and beats.accepted is not None else np.zeros(len(sample), bool)
    layers = _file_layers(entry, author, np.arange(len(sample)), symbol, accepted)
    episodes = tuple(replace(each, author=author) for each in theirs.episodes)
    return [Opinions(entry, sample, tuple(layers), symbol != ARTEFACT, episodes)]


def _record_for(state: State, path: Path, name: str, named: bool = True) -> Record:
    """The record of a name, in any letter case. A guessed name gives way to a project's only record."""
    for found in (
        [each for each in state.records if each.name == name],
        [
            each
            for each in state.records
            if name.casefold() in (each.name.casefold(), each.source_name.casefold())
        ],
    ):
        if len(found) == 1:
            return found[0]
    if not named and len(state.records) == 1:
        return state.records[0]
    if named:
        raise InputError(f"{path.name} is of “{name}”, and the project has no record of that name.")
    raise InputError(f"{path.name} does not say which record it is of. Name the record.")


def _file_layers(record: Record, author: str, places: Ints, symbol: Texts, accepted: Mask) -> Iterator[Layer]:
    for origin, chosen in ((Origin.FILE, ~accepted), (Origin.ACCEPTED, accepted)):
        yield Layer.of(record.id, author, origin, places[chosen], symbol[chosen])


def _of_sheet(state: State, path: Path, record: str | None) -> Iterator[Opinions]:
    from qrsapp.core.records.text.labels import read_labels

    sheet = read_labels(path)
    names, first, position = np.unique(sheet.label, return_index=True, return_inverse=True)
    symbols = []
    for name, row in zip(names.tolist(), sheet.row[first].tolist(), strict=True):
        try:
            symbols.append(parse_label(state, name))
        except InputError as error:
            raise InputError(f"{path.name}, row {row}: {error}") from None
    symbol, accepted = np.array(symbols, str)[position], sheet.origin == ORIGIN_NAMES[Origin.ACCEPTED]
    for name in np.unique(sheet.record).tolist():
        entry = _record_for(state, path, name or record or path.stem, named=bool(name or record))
        own = np.flatnonzero(sheet.record == name)
        sample = np.where(np.isnan(sheet.sample), np.rint(sheet.seconds * entry.fs), sheet.sample)[own]
        last = entry.length - 1
        if not entry.has_signal:
            span = state.span(entry.name)
            rows = dict(
                zip(
                    map(state.case_id, range(span.start, span.stop)),
                    state.samples[span].tolist(),
                    strict=True,
                )
            )
            by_id = np.array([rows.get(each, np.nan) for each in sheet.id[own].tolist()])
            sample, last = np.where(sheet.id[own] == "", sheet.sample[own], by_id), state.samples[span].max()
        if len(lacking := own[~((sample >= 0) & (sample <= last))]):
            raise InputError(
                f"{path.name}, row {sheet.row[lacking[0]]}: there is no such case in {entry.name}."
            )
        sample, places = np.unique(sample.astype(np.int64), return_inverse=True)
        layers: list[Layer] = []
        for author in np.unique(sheet.reviewer[own]).tolist():
            mine = sheet.reviewer[own] == author
            layers += _file_layers(
                entry, author or path.stem, places[mine], symbol[own[mine]], accepted[own[mine]]
            )
        yield Opinions(entry, sample, tuple(layers), np.full(len(sample), entry.has_signal))


def _of_project(state: State, path: Path, notes: list[str], progress: Progress) -> Iterator[Opinions]:
    """A beat that the colleague deleted comes as their label "artefact"."""
    journal = Journal(path, progress, untouched=True)
    with closing(journal.store) as store, store.transaction():
        theirs = journal.state
        edits = [(item, items.read_change(store, item).moves) for item in store.shelf("undo").values()]
    ours = {record.content: record for record in state.records}
    if foreign := [record.name for record in theirs.records if record.content not in ours]:
        if len(foreign) == len(theirs.records):
            raise InputError(f"{path.name} has no record in common with this project.")
        notes.append(f"Left out, since this project does not have them: {', '.join(foreign)}.")
    for position, record in enumerate(theirs.records):
        if record.content not in ours:
            continue
        span, layers = theirs.span_at(position), list(theirs.labels.layers.get(record.id, ()))
        number, sample = theirs.measured.number[span], theirs.samples[span]
        added, deleted = list[Ints]([number[:0]]), dict[int, int]()
        for item, moves in edits:
            mine = key_records(moves.keys) == record.id
            added.append(key_numbers(moves.keys[mine & (moves.before == GONE)]))
            if (gone := mine & (moves.after == GONE)).any():
                numbers, time = key_numbers(moves.keys[gone]), int(item.name.partition("/")[0])
                deleted |= dict(zip(numbers.tolist(), moves.before[gone].tolist(), strict=True))
                marks, author = np.full(len(numbers), ARTEFACT), edit_owner(item) or path.stem
                layers.append(Layer.of(record.id, author, Origin.CONFIRMED, numbers, marks, time))
        confirmed = (theirs.labels.own_origin[span] == Origin.CONFIRMED) & (
            theirs.labels.own[span] != ARTEFACT
        )
        insists = np.append(confirmed | np.isin(number, np.concatenate(added)), np.zeros(len(deleted), bool))
        number, sample = (
            np.append(a, b).astype(np.int64) for a, b in ((number, [*deleted]), (sample, [*deleted.values()]))
        )
        order, entry = np.argsort(sample, kind="stable"), ours[record.content]
        placed = (
            replace(layer, record=entry.id, number=at.astype(np.int32)).only(at >= 0)
            for layer in layers
            if layer.origin != Origin.SUGGESTED
            for at in [layer.positions(number[order])]
        )
        yield Opinions(
            entry, sample[order], tuple(placed), insists[order], theirs.stated.get(str(record.id), ())
        )
