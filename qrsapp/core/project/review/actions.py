"""A project's actions on labels, beats and episodes. Each is one edit, which its author can undo."""

from dataclasses import asdict, replace

import numpy as np

from qrsapp.core.annotations.changes import GONE, Change, Moves
from qrsapp.core.annotations.episodes import KINDS, Episode, inside
from qrsapp.core.annotations.labels import case_keys
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import AAMI, PAPER, SCHEMES, Scheme, check_beat_scheme
from qrsapp.core.errors import InputError, choose
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.base import ProjectBase, RowList
from qrsapp.core.project.contents import edits
from qrsapp.core.project.storage import items
from qrsapp.core.project.storage.sources import reopen


class EditActions(ProjectBase):
    """The part of `Project` that edits annotations."""

    def set_scheme(self, scheme: Scheme | str) -> None:
        """Use other classes: a `Scheme`, or "paper", "aami", "clinical" or "wfdb". No label is lost."""
        chosen = choose("scheme", scheme, SCHEMES) if isinstance(scheme, str) else scheme
        check_beat_scheme(chosen)
        with self._journal.action() as state:
            if not state.can.use_beat_classes:
                raise InputError("A table’s classes are the names in its class column.")
            self._store.put("scheme", "", asdict(chosen))
            self._journal.log(f"Use the classes {', '.join(chosen.names)}")

    def keep_fusion_apart(self, apart: bool) -> None:
        """Use AAMI's five classes, with fusion beats as F, or the paper's four."""
        self.set_scheme(AAMI if apart else PAPER)

    def relabel(self, rows: RowList, label: str, by_shape: bool = False) -> None:
        """Confirm cases as a class, a WFDB symbol or "artefact". Their earlier labels are kept beneath it.

        Shape says nothing of timing. So with `by_shape`, as for a family of beats, calling them normal leaves
        the supraventricular ones as they are.
        """
        keys = self._keys(rows)
        with self._journal.action() as state:
            found, symbol = state.rows_of(keys), edits.parse_label(state, label)
            if by_shape:
                found = found[~edits.told_by_timing(state.labels, found, symbol)]
            text = f"Label {edits.describe(state, found)} as {edits.label_name(state, symbol)}"
            self._journal.edit(edits.relabelling(state, found, symbol), text)

    def accept(self, record: str) -> None:
        """Accept a record's suggestions. They can then be learned from and exported, but are never truth."""
        with self._journal.action() as state:
            change = edits.acceptance(state, state.rows_in(state.position(record)))
            self._journal.edit(change, f"Accept {sum(map(len, change.labels)):,} suggestions in {record}")

    def add_beat(self, record: str, sample: int, progress: Progress = SILENT) -> None:
        """Add a beat at a sample."""
        with self._journal.action() as state:
            entry = state.record(record)
            key = case_keys(entry.id, items.take_numbers(self._store, entry.id, 1))[0]
            change = edits.placement(state, record, int(key), sample)
            self._journal.edit(change, f"Add a beat to {entry.place(sample)}", progress)

    def move_beat(self, record: str, sample: int, to: int, progress: Progress = SILENT) -> None:
        """Move the beat at one sample to another. It keeps its labels."""
        with self._journal.action() as state:
            entry, key = state.record(record), int(state.measured.key[state.row(record, sample)])
            text = f"Move the beat of {entry.place(sample)} by {1000 * (to - sample) / entry.fs:+.0f} ms"
            self._journal.edit(edits.placement(state, record, key, to), text, progress)

    def delete_beats(self, rows: RowList, progress: Progress = SILENT) -> None:
        """Delete beats."""
        keys = self._keys(rows)
        with self._journal.action() as state:
            found = state.rows_of(keys)
            self._journal.edit(
                edits.deletion(state, found), f"Delete {edits.describe(state, found)}", progress
            )

    def detect_beats(self, record: str, progress: Progress = SILENT) -> int:
        """Find the beats in the stretches that a record's file left without annotations. Returns how many."""
        from qrsapp.core.ecg.detect.detector import detect_beats

        found = detect_beats(
            reopen(self.refresh().record(record), self.path.parent, progress.quiet()), progress
        )
        with self._journal.action() as state:
            entry = state.record(record)
            gaps = [each for each in state.episodes(record) if each.kind == "unannotated"]
            if not gaps:
                raise InputError(f"All of {record} is annotated.")
            found = found[inside(gaps, found, "unannotated") & edits.has_room(state, record, found)]
            keys = case_keys(entry.id, items.take_numbers(self._store, entry.id, len(found)))
            closed = tuple((entry.id, replace(each, origin=Origin.CONFIRMED, present=False)) for each in gaps)
            change = Change(episodes=closed, moves=Moves(keys, np.full(len(found), GONE), found))
            self._journal.edit(change, f"Detect {len(found):,} more beats in {record}", progress.quiet())
        return len(found)

    def mark_episode(
        self, record: str, start: int, stop: int, kind: str, replacing: Episode | None = None
    ) -> None:
        """State that samples `start` up to `stop` are of a kind, such as "AF" or "noise".

        With `replacing`, that episode is rejected in the same edit, which retypes or resizes it.
        """
        choose("kind of episode", kind, KINDS)
        old = [replace(replacing, present=False)] if replacing else []
        self._state_episodes(record, "Change to" if replacing else "Mark", *old, Episode(start, stop, kind))

    def confirm_episode(self, record: str, episode: Episode) -> None:
        """Confirm an episode that was detected, or that follows from the labels."""
        self._state_episodes(record, "Confirm", episode)

    def reject_episode(self, record: str, episode: Episode) -> None:
        """State that an episode is not there."""
        self._state_episodes(record, "Reject", replace(episode, present=False))

    def add_note(self, record: str, sample: int, text: str) -> None:
        """Put a note at a time, in place of any there. An empty text removes the note."""
        note = Episode(sample, sample + 1, "note", present=bool(text.strip()), text=text.strip())
        self._state_episodes(record, "Add" if note.present else "Remove", note)

    def undo(self, progress: Progress = SILENT) -> str:
        """Take back this reviewer's last edit. Other reviewers' edits stay.

        Returns "", or a sentence on the beats that could not be put back because of those.
        """
        return self._journal.step("undo", progress)

    def redo(self, progress: Progress = SILENT) -> str:
        """Make again the edit that this reviewer last took back. Returns as `undo` does."""
        return self._journal.step("redo", progress)

    def log(self) -> list[tuple[str, str, str]]:
        """The time, user and description of every edit, oldest first."""
        with self._store.transaction():
            return self._store.read_log()

    def _state_episodes(self, record: str, verb: str, *episodes: Episode) -> None:
        with self._journal.action() as state:
            entry, last = state.record(record), episodes[-1]
            if not 0 <= last.start < last.stop <= entry.length:
                raise InputError(f"An episode must start before it ends, within the recording of {record}.")
            stated = (
                (entry.id, replace(each, start=int(each.start), stop=int(each.stop), origin=Origin.CONFIRMED))
                for each in episodes
            )
            title = KINDS[last.kind].title
            text = f"{verb} {title[0].lower()}{title[1:]} in {entry.place(last.start)}"
            self._journal.edit(Change(episodes=tuple(stated)), text)
