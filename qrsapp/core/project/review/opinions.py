"""Other people's labels as they come: in an annotation file, a sheet of labels or a copy of the project."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qrsapp.core.annotations.changes import GONE, Moves
from qrsapp.core.annotations.episodes import WITHOUT_BEATS, Episode, inside
from qrsapp.core.annotations.labels import Layer, key_numbers
from qrsapp.core.annotations.origin import ORIGIN_NAMES, Origin
from qrsapp.core.annotations.scheme import SCHEMES
from qrsapp.core.annotations.symbols import ARTEFACT, BEAT_SYMBOLS
from qrsapp.core.arrays import Ints, Mask, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.edits import SAME_BEAT_S, clear_of, has_room, parse_label
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.storage import items
from qrsapp.core.project.storage.journal import Journal
from qrsapp.core.project.storage.loader import edit_owner, edit_time
from qrsapp.core.project.storage.sources import reopen
from qrsapp.core.project.storage.store import SUFFIX, Item
from qrsapp.core.records import read_annotations

if TYPE_CHECKING:
    from qrsapp.core.records.text.labels import LabelSheet

_SHEETS = (".csv", ".tsv", ".xlsx")
_FEW_STRAYS = 2  # rows of a sheet that may lie on no beat, however short it is


@dataclass(frozen=True, eq=False)
class Opinions:
    """What one source says of one of our records. Its layers number the cases by their place in `sample`."""

    record: Record
    sample: Ints  # rising
    layers: tuple[Layer, ...]
    insists: Mask  # the beats that are to be added where the record has none
    episodes: tuple[Episode, ...] = ()
    of_project: bool = False  # a project has the record's own annotations too
    former: dict[int, int] = field(default_factory=dict)  # the place of a moved beat, by each sample it had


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
    for plain in (str, str.casefold, lambda text: text.casefold().lstrip("0")):  # spreadsheets drop zeros
        for names in ([x.name for x in state.records], [x.source_name for x in state.records]):
            if len(found := [at for at, each in enumerate(names) if plain(each) == plain(name)]) == 1:
                return state.records[found[0]]
    if not named and len(state.records) == 1:
        return state.records[0]
    if named:
        raise InputError(f"{path.name} is of “{name}”, and the project has no record of that name.")
    raise InputError(f"{path.name} does not say which record it is of. Name the record.")


def _file_layers(record: Record, author: str, places: Ints, symbol: Texts, accepted: Mask) -> Iterator[Layer]:
    for origin, chosen in ((Origin.FILE, ~accepted), (Origin.ACCEPTED, accepted)):
        yield Layer.of(record.id, author, origin, places[chosen], symbol[chosen])


def _of_sheet(state: State, path: Path, record: str | None) -> Iterator[Opinions]:
    """The opinions of each reviewer on each record. Of two rows for one case, the later holds."""
    from qrsapp.core.records.text.labels import read_labels

    sheet = read_labels(path)
    cells = list(zip(sheet.symbol.tolist(), sheet.label.tolist(), strict=True))
    meanings: dict[tuple[str, str], str] = {}
    for row, pair in zip(sheet.row.tolist(), cells, strict=True):
        try:
            meanings[pair] = meanings.get(pair) or _meaning(state, *pair)
        except InputError as error:
            raise InputError(f"{path.name}, row {row}: {error}") from None
    symbol, accepted = (
        np.array([meanings[x] for x in cells], str),
        sheet.origin == ORIGIN_NAMES[Origin.ACCEPTED],
    )
    reviewer = _one_spelling(sheet.reviewer, state.authors)
    for name in np.unique(sheet.record).tolist():
        entry = _record_for(state, path, name or record or path.stem, named=bool(name or record))
        own = np.flatnonzero(sheet.record == name)
        samples = _samples_of(state, entry, sheet, own, path)
        for author in np.unique(reviewer[own]).tolist():
            latest_first = np.flatnonzero(reviewer[own] == author)[::-1]
            sample, first = np.unique(samples[latest_first], return_index=True)
            rows = own[latest_first[first]]
            layers = _file_layers(
                entry, author or path.stem, np.arange(len(rows)), symbol[rows], accepted[rows]
            )
            yield Opinions(entry, sample, tuple(layers), symbol[rows] != ARTEFACT)


def _one_spelling(names: Texts, known: tuple[str, ...]) -> Texts:
    """Names that differ only in letter case, as they are `known` or else as they are first written."""
    first = {name.casefold(): name for name in reversed((*known, *names.tolist()))}
    return np.array([name if name in known else first[name.casefold()] for name in names.tolist()], str)


def _meaning(state: State, symbol: str, label: str) -> str:
    """The symbol that a row means. Our own exports give a symbol and its class, and either may be edited."""
    if not symbol:
        return parse_label(state, label)
    beats = state.can.use_beat_classes
    meant = symbol if beats and symbol in set(BEAT_SYMBOLS) else parse_label(state, symbol)
    try:
        named = parse_label(state, label)
    except InputError:  # none, or a class of somebody else's scheme
        return meant
    schemes = (state.scheme, *SCHEMES.values()) if beats else ()
    if named != meant and not any((found := x.find(label)) and meant in found.symbols for x in schemes):
        raise InputError(f"the symbol “{symbol}” is not of the class “{label}”. Correct one, or empty it.")
    return meant


def _samples_of(state: State, record: Record, sheet: "LabelSheet", own: Ints, path: Path) -> Ints:
    """The sample of the beat, or the row of a table's case, that each of a sheet's rows `own` names."""
    span, sample = state.span(record.name), sheet.sample[own]
    if record.has_signal:
        sample = np.rint(np.where(np.isnan(sample), sheet.seconds[own] * record.fs, sample))
        found = (sample >= 0) & (sample < record.length)
    else:
        by_id = {state.case_id(row): state.samples[row] for row in range(span.start, span.stop)}
        named = [by_id.get(each, np.nan) for each in sheet.id[own].tolist()]
        sample = np.where(sheet.id[own] == "", sample, named)
        found = np.isin(sample, state.samples[span])
    if not found.all():
        raise InputError(
            f"{path.name}, row {sheet.row[own[~found][0]]}: there is no such case in {record.name}."
        )
    samples: Ints = sample.astype(np.int64)
    if record.has_signal and span.stop > span.start:
        stray = has_room(state, record.name, samples) & ~inside(
            state.episodes(record.name), samples, *WITHOUT_BEATS
        )
        if stray.sum() > max(len(own) / 2, _FEW_STRAYS):
            raise InputError(
                f"{path.name}, row {sheet.row[own[stray][0]]}: most rows of {record.name} lie on no beat. "
                f"Give samples at {record.fs:g} Hz, or seconds from the start with at least one decimal."
            )
    return samples


def _of_project(state: State, path: Path, notes: list[str], progress: Progress) -> Iterator[Opinions]:
    journal = Journal(path, progress, untouched=True)
    with closing(journal.store) as store, store.transaction():
        theirs, edits = journal.state, items.read_moves(store)
    ours = {record.content: record for record in state.records}
    if foreign := [record.name for record in theirs.records if record.content not in ours]:
        if len(foreign) == len(theirs.records):
            raise InputError(f"{path.name} has no record in common with this project.")
        notes.append(f"Left out, since this project does not have them: {', '.join(foreign)}.")
    for record in (each for each in theirs.records if each.content in ours):
        own = [(item, moves.of_record(record.id)) for item, moves in edits]
        yield _of_their_record(theirs, record, own, ours[record.content], path.stem)


def _of_their_record(
    theirs: State, record: Record, edits: list[tuple[Item, Moves]], ours: Record, source: str
) -> Opinions:
    """A beat that the colleague deleted, and put no other in place of, comes as their label "artefact"."""
    span, labels = theirs.span(record.name), theirs.labels
    number, sample = theirs.measured.number[span], theirs.samples[span]
    layers = [layer for layer in labels.layers.get(record.id, ()) if layer.origin != Origin.SUGGESTED]
    deleted: dict[int, int] = {}  # samples, by number
    for item, moves in edits:
        gone = moves.only((moves.after == GONE) & clear_of(sample, moves.before, SAME_BEAT_S * record.fs))
        numbers, author = key_numbers(gone.keys), edit_owner(item) or item.settings.get("author", source)
        deleted |= dict(zip(numbers.tolist(), gone.before.tolist(), strict=True))
        marks = np.full(len(numbers), ARTEFACT)
        layers.append(Layer.of(record.id, author, Origin.CONFIRMED, numbers, marks, edit_time(item)))

    every = Moves.join(moves for _, moves in edits)
    confirmed = (labels.own_origin[span] == Origin.CONFIRMED) & (labels.own[span] != ARTEFACT)
    insisted = number[confirmed | np.isin(number, key_numbers(every.keys[every.before == GONE]))]
    samples = deleted | dict(zip(number.tolist(), sample.tolist(), strict=True))
    in_order = sorted(samples, key=samples.__getitem__)
    number, place = np.array(in_order, np.int32), {each: at for at, each in enumerate(in_order)}
    placed = (
        replace(layer, record=ours.id, number=at.astype(np.int32)).only(at >= 0)
        for layer in layers
        for at in [layer.positions(number)]
    )
    moved = every.only((every.before != GONE) & (every.after != GONE))
    former = zip(moved.before.tolist(), key_numbers(moved.keys).tolist(), strict=True)
    return Opinions(
        ours,
        np.array([samples[each] for each in in_order], np.int64),
        tuple(placed),
        np.isin(number, insisted),
        theirs.stated.get(str(record.id), ()),
        of_project=True,
        former={before: place[each] for before, each in former if each in place},
    )
