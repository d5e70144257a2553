"""Merging other people's labels into a project. Nothing of either side is lost, and undo takes it back."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import numpy as np

from qrsapp.core.annotations.changes import GONE, Change, Moves
from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.labels import Layer
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints, Mask
from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.base import Place, ProjectBase, clean_name
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.queries.agreement import Agreement, agreement, disagreements
from qrsapp.core.project.review.matching import MatchedBeats
from qrsapp.core.project.review.opinions import Opinions, read_opinions
from qrsapp.core.project.storage import items
from qrsapp.core.project.storage.store import Store


@dataclass
class MergeReport:
    """What a merge added."""

    labels: dict[str, int] = field(default_factory=Counter)  # by the name that they are kept under
    episodes: int = 0
    beats: int = 0  # which only the other side had
    moved: int = 0  # beats that only the other side had moved
    notes: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        """In words."""
        counts = [(n, "label", f" by {author}") for author, n in self.labels.items()]
        counts += [(self.episodes, "episode", ""), (self.beats, "beat", " that this project lacked")]
        counts += [(self.moved, "moved beat", "")]
        parts = [f"{n:,} {noun}{'s' * (n > 1)}{rest}" for n, noun, rest in counts if n]
        return " ".join(
            [f"Merged {', '.join(parts)}." if parts else "There was nothing new to merge.", *self.notes]
        )


class ReviewerActions(ProjectBase):
    """The part of `Project` that deals with several reviewers."""

    def merge(
        self,
        paths: Place | Iterable[Place],
        reviewer: str | None = None,
        record: str | None = None,
        progress: Progress = SILENT,
    ) -> MergeReport:
        """Add the labels of annotation files, sheets of labels or colleagues' copies of the project.

        They are kept under `reviewer`, or else the name that they come with. `record` says which record a
        file is of, where neither its name nor its content does.
        """
        files = [Path(path).resolve() for path in ([paths] if isinstance(paths, Place) else paths)]
        report, state, found = MergeReport(), self.refresh(), list[tuple[Path, Opinions]]()
        for done, path in enumerate(files):
            part = progress.part(done / len(files), (done + 1) / len(files))
            part.report(0, f"Reading {path.name}")
            found += [
                (path, x) for x in read_opinions(state, self.path.parent, path, record, report.notes, part)
            ]
        with self._journal.action() as state:
            merger = _Merger(state, self._store, report)
            for path, opinions in found:
                if opinions.record.id in state.measured.record_ids:
                    merger.take(opinions, path.stem, self.reviewer)
            change = merger.change(clean_name(reviewer) if reviewer else None, self._journal.now())
            authors = ", ".join(report.labels) or "another reviewer"
            self._journal.edit(change, f"Merge the labels of {authors}", progress.quiet(), as_given=True)
        return report

    def agreement(self, first: str, second: str) -> Agreement:
        """How far two of `state.authors` agree: `.kappa`, `.percent` and `.confusion`."""
        return agreement(self.refresh(), first, second)

    def disagreements(self) -> Ints:
        """The rows of the cases that reviewers differ on, and that no deciding answer has settled."""
        return disagreements(self.refresh())


class _Merger:
    """Gathers what is new in several sources into one change."""

    def __init__(self, state: State, store: Store, report: MergeReport) -> None:
        self._state, self._store, self._report = state, store, report
        self._our_moves = Moves.join(moves for _, moves in items.read_moves(store))
        self._layers: list[Layer] = []
        self._episodes: list[tuple[int, Episode]] = []
        self._beats: dict[int, MatchedBeats] = {}  # by record id

    def take(self, theirs: Opinions, source: str, me: str) -> None:
        """Note what is new in one record. Our own name on a colleague's labels gets the source's added."""
        record = theirs.record
        if record.id not in self._beats:
            self._beats[record.id] = MatchedBeats(self._state, self._store, record, self._our_moves)
        beats = self._beats[record.id]
        numbers, left_out = beats.match(theirs), 0
        ours = [x for x in self._state.labels.layers.get(record.id, ()) if x.origin != Origin.SUGGESTED]
        ours += [x for x in self._layers if x.record == record.id]
        for layer in theirs.layers:
            new = replace(layer, number=numbers[layer.number])
            if new.time.any():
                new = _not_held(new, ours, me, source)
            elif theirs.of_project and _is_held(new.only(new.number >= 0), ours):
                continue
            if new.origin == Origin.CONFIRMED:
                beats.restore(new.number[new.symbol != ARTEFACT])
            there = beats.has(new.number)
            wanted = np.isin(new.number, numbers[theirs.insists]) & (new.symbol != ARTEFACT)
            left_out += int((wanted & ~there).sum())
            if there.any():
                self._layers.append(new.only(there))
        if left_out:
            self._report.notes.append(
                f"Labels left out of {record.name}, since their beats were deleted here or lie too close "
                f"to another: {left_out:,}."
            )
        stated = set(map(_statement, self._state.stated.get(str(record.id), ())))
        self._episodes += [(record.id, each) for each in theirs.episodes if _statement(each) not in stated]

    def change(self, reviewer: str | None, now: int) -> Change:
        """The change that adds all that was taken. A file's labels and episodes get the time `now`."""
        layers = []
        for layer in self._layers:
            renamed = replace(layer, author=reviewer or layer.author)
            if (new := renamed if layer.time.any() else self._from_file(renamed, now)) is not None:
                layers.append((layer.author, new))
                self._report.labels[new.author] += len(new)
        if reviewer and len(authors := sorted({author for author, _ in layers})) > 1:
            raise InputError(
                f"These labels are by {' and '.join(authors)}, so they cannot all be {reviewer}’s."
            )
        episodes = tuple(
            (at, replace(e, author=reviewer or e.author, time=e.time or now)) for at, e in self._episodes
        )
        moves = Moves.join(beats.moves for beats in self._beats.values())
        added = int((moves.before == GONE).sum())
        self._report.episodes, self._report.beats = len(episodes), added
        self._report.moved = len(moves.keys) - added
        return Change(tuple(layer for _, layer in layers), episodes, moves)

    def _from_file(self, layer: Layer, now: int) -> Layer | None:
        """A file's labels that their author does not hold yet.

        They never join the record's own annotations: under that annotator's name, they get a number.
        """
        layers = self._state.labels.layers.get(layer.record, ())
        for given in (x for x in layers if (x.author, x.origin) == (layer.author, Origin.CONFIRMED)):
            layer = layer.only(~_repeats(given, layer))  # as in an export of this project
        ours = {x.author: x for x in layers if x.origin == layer.origin}
        for author in (layer.author if n == 1 else f"{layer.author} {n}" for n in count(1)):
            old = ours.get(author)
            new = layer.only(~_repeats(old, layer)) if old else layer
            if not len(new):
                return None
            if old is None or old.time.any():
                return replace(new, author=author, time=np.full(len(new), now))
        return None


def _not_held(theirs: Layer, ours: list[Layer], me: str, source: str) -> Layer:
    """The labels of a colleague's layer that we lack. A label is known by its time, under any name.

    They go under the name that we keep that layer's earlier labels under, however the file is called now.
    """
    holder = np.full(len(theirs), -1)
    for position, old in enumerate(ours):
        holder[old.holds(theirs)] = position
    names = [ours[position].author for position in np.unique(holder[holder >= 0])]
    author = next((name for name in reversed(names) if name not in (me, theirs.author)), theirs.author)
    return replace(theirs, author=f"{me} ({source})" if author == me else author).only(holder < 0)


def _is_held(theirs: Layer, ours: list[Layer]) -> bool:
    """Whether the labels that a colleague imported with a record are among ours, under whatever name."""
    return any(old.origin == theirs.origin and _repeats(old, theirs).all() for old in ours)


def _statement(episode: Episode) -> Episode:
    """What stays the same when an episode is merged from one project or file into another."""
    return replace(episode, author="", time=0 if episode.origin == Origin.FILE else episode.time)


def _repeats(old: Layer, new: Layer) -> Mask:
    """Which new labels are the same as the latest in a layer for their case."""
    latest = np.zeros(max(old.number.max(initial=0), new.number.max(initial=0)) + 1, old.symbol.dtype)
    latest[old.number] = old.symbol
    same: Mask = latest[new.number] == new.symbol
    return same
