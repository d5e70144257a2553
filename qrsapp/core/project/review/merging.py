"""Merging other people's labels into a project. Nothing of either side is lost, and undo takes it back."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import numpy as np

from qrsapp.core.annotations.changes import GONE, Change, Moves
from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.labels import Layer, case_keys
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Ints, Mask
from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.base import Place, ProjectBase, clean_name
from qrsapp.core.project.edits import SAME_BEAT_S
from qrsapp.core.project.review.agreement import Agreement, agreement, disagreements
from qrsapp.core.project.review.opinions import Opinions, read_opinions
from qrsapp.core.project.state import State
from qrsapp.core.project.storage import items


@dataclass
class MergeReport:
    """What a merge added."""

    labels: dict[str, int] = field(default_factory=Counter)  # by the name that they are kept under
    episodes: int = 0
    beats: int = 0  # which only the other side had
    notes: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        """In words."""
        counts = [(n, "label", f" by {author}") for author, n in self.labels.items()]
        counts += [(self.episodes, "episode", ""), (self.beats, "beat", " that this project lacked")]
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
            merger = _Merger(
                state, report, lambda owner, count: items.take_numbers(self._store, owner, count)
            )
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

    def __init__(self, state: State, report: MergeReport, new_numbers: Callable[[int, int], Ints]) -> None:
        self._state, self._report, self._new_numbers = state, report, new_numbers
        self._layers: list[Layer] = []
        self._episodes: list[tuple[int, Episode]] = []
        self._added: dict[int, tuple[Ints, Ints]] = {}  # numbers and samples of new beats, by record id

    def take(self, theirs: Opinions, source: str, me: str) -> None:
        """Note what is new in one record. Our own name on a colleague's labels gets the source's added."""
        record, numbers = theirs.record, self._match(theirs)
        ours = [x for x in self._state.labels.layers.get(record.id, ()) if x.origin != Origin.SUGGESTED]
        lost = 0
        for layer in theirs.layers:
            lost += int((numbers[layer.number] < 0).sum()) * (layer.origin == Origin.CONFIRMED)
            new = replace(layer, number=numbers[layer.number]).only(numbers[layer.number] >= 0)
            if new.time.any():  # a label is known by its time, under whatever name it was kept
                for old in ours:
                    new = new.only(~old.holds(new))
            author = f"{new.author} ({source})" if new.author == me and new.time.any() else new.author
            self._layers += [replace(new, author=author)] * bool(len(new))
        if lost:
            self._report.notes.append(
                f"{lost:,} labels in {record.name} are of beats that were deleted here."
            )
        stated = {replace(each, author="") for each in self._state.stated.get(str(record.id), ())}
        self._episodes += [
            (record.id, each) for each in theirs.episodes if replace(each, author="") not in stated
        ]

    def change(self, reviewer: str | None, now: int) -> Change:
        """The change that adds all that was taken. A file's labels get the time `now`."""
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
        episodes = tuple((at, replace(e, author=reviewer or e.author)) for at, e in self._episodes)
        none = [np.empty(0, np.int64)]
        keys = np.concatenate(none + [case_keys(record, new[0]) for record, new in self._added.items()])
        samples = np.concatenate(none + [sample for _, sample in self._added.values()])
        self._report.episodes, self._report.beats = len(episodes), len(keys)
        return Change(
            tuple(layer for _, layer in layers), episodes, Moves(keys, np.full(len(keys), GONE), samples)
        )

    def _from_file(self, layer: Layer, now: int) -> Layer | None:
        """A file's labels that their author does not hold yet.

        They never join the record's own annotations: under that annotator's name, they get a number.
        """
        ours = {
            x.author: x for x in self._state.labels.layers.get(layer.record, ()) if x.origin == layer.origin
        }
        for author in (layer.author if n == 1 else f"{layer.author} {n}" for n in count(1)):
            old = ours.get(author)
            new = layer.only(~_repeats(old, layer)) if old else layer
            if not len(new):
                return None
            if old is None or old.time.any():
                return replace(new, author=author, time=np.full(len(new), now))
        return None

    def _match(self, theirs: Opinions) -> Ints:
        """The number of our case for each of theirs, or -1. Beats that they insist on are added."""
        record, span = theirs.record, self._state.span(theirs.record.name)
        new_number, new_sample = self._added.get(record.id, (np.empty(0, np.int32), np.empty(0, np.int64)))
        number = np.concatenate([self._state.measured.number[span], new_number])
        sample = np.concatenate([self._state.samples[span], new_sample])
        order = np.argsort(sample)
        at = _nearest(sample[order], theirs.sample, SAME_BEAT_S * record.fs)
        numbers = np.append(number[order], np.int32(-1))[at]
        if record.has_signal and len(lacking := np.flatnonzero((at < 0) & theirs.insists)):
            numbers[lacking] = self._new_numbers(record.id, len(lacking))
            self._added[record.id] = (
                np.append(new_number, numbers[lacking]),
                np.append(new_sample, theirs.sample[lacking]),
            )
        return numbers


def _nearest(ours: Ints, theirs: Ints, within: float) -> Ints:
    """The position of our nearest mark to each of theirs, or -1. Each of ours takes only its own nearest."""
    if not len(ours):
        return np.full(len(theirs), -1)
    at = np.searchsorted((ours[1:] + ours[:-1]) / 2, theirs)
    apart = np.abs(ours[at] - theirs)
    order = np.lexsort((apart, at))
    closest = np.zeros(len(theirs), bool)
    closest[order[np.diff(at[order], prepend=-1) > 0]] = True
    return np.where(closest & (apart <= within), at, -1)


def _repeats(old: Layer, new: Layer) -> Mask:
    """Which new labels are the same as the latest in a layer for their case."""
    latest = np.zeros(max(old.number.max(initial=0), new.number.max(initial=0)) + 1, old.symbol.dtype)
    latest[old.number] = old.symbol
    same: Mask = latest[new.number] == new.symbol
    return same
