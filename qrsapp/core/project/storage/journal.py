"""Changing a project file: transactions that keep the state current, and edits that can be undone."""

import getpass
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from qrsapp.core.annotations.changes import GONE, Change, Moves
from qrsapp.core.annotations.labels import Layer, key_records
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Floats, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents import edits
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.storage import items, measuring, migrations
from qrsapp.core.project.storage.loader import Loaded, StaleError, edit_owner, edit_time, last_edit
from qrsapp.core.project.storage.store import FORMAT_VERSION, Item, ReadOnlyError, Store
from qrsapp.core.writing import remove_orphans


class Journal:
    """The one way into a project's file. With `untouched`, the file is never written, not even upgraded."""

    def __init__(self, path: Path, progress: Progress, untouched: bool = False) -> None:
        self.store, self.reviewer = Store(path), _account_name()
        self._loaded = Loaded(self.store)
        remove_orphans(path.parent)
        try:
            try:
                self._open(progress, untouched)
            except ReadOnlyError:
                with self.store.on_private_copy():
                    self._open(progress, untouched=False, private=True)
        except BaseException:
            self.store.close()
            raise

    @property
    def state(self) -> State:
        """The state after the last action or refresh."""
        return self._loaded.state

    def refresh(self) -> State:
        """Take in whatever has been written, by this program or another."""
        try:
            with self.store.transaction():
                self._loaded = self._loaded.reloaded(self.reviewer)
        except StaleError:
            with self.action():
                pass
        return self.state

    @contextmanager
    def action(self, progress: Progress = SILENT) -> Iterator[State]:
        """One transaction, given the state that it starts from. Actions do not nest.

        The new state is built before the commit, so an action that would spoil the file is dropped.
        """
        with self.store.lock:
            with self.store.transaction(write=True):
                self._loaded = self._load(progress)
                yield self.state
                checked = self._load(progress)
            self._loaded = checked

    def renew(self, progress: Progress) -> None:
        """Remake what was stale for want of a recording that is now at hand."""
        with self.store.transaction():
            waiting = measuring.awaiting_recordings(self.store)
        if waiting:
            with self.action(progress):
                measuring.renew(self.store, progress, waiting)

    def log(self, text: str, author: str = "") -> None:
        """Add a line to the edit log, inside an action."""
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        self.store.write_log(now, author or self.reviewer, text)

    def edit(
        self, change: Change, text: str, progress: Progress = SILENT, author: str = "", as_given: bool = False
    ) -> None:
        """Make a new edit, inside an action. `author` is the project's reviewer unless it is given.

        Its labels and episodes become that author's, of this moment, unless they are to stay `as_given`.
        """
        if not change.records:
            return
        author, now = author or self.reviewer, self.now(change.records)
        if not as_given:
            labels = (replace(x, author=author, time=np.full(len(x), now)) for x in change.labels if len(x))
            episodes = ((at, replace(each, author=author, time=now)) for at, each in change.episodes)
            change = Change(tuple(labels), tuple(episodes), change.moves)
        self._apply(change, True, progress)
        settings, arrays = items.pack_change(change)
        self.store.add("undo", f"{now}/{author}", settings | {"text": text}, arrays)
        for item in self.store.shelf("redo").values():
            if edit_owner(item) in (author, ""):
                self.store.remove(item, with_children=False)
        self.log(text, author)

    def step(self, stack: str, progress: Progress = SILENT, author: str = "") -> str:
        """Take back a reviewer's last edit, for the stack "undo", or make it again, for "redo".

        Returns a sentence on the beats that it had to leave as they are, or "".
        """
        with self.action():
            if (item := last_edit(self.store.shelf(stack), author or self.reviewer)) is None:
                raise InputError(f"There is nothing to {stack}.")
            change, arrays = items.read_change(self.store, item), self.store.arrays(item)
            self._apply(self._without_clashes(item, change, stack == "redo"), stack == "redo", progress)
            note = self._left_out(change.moves if stack == "redo" else change.moves.reversed())
            self.store.remove(item, with_children=False)
            self.store.add("redo" if stack == "undo" else "undo", item.name, item.settings, arrays)
            self.log(f"{stack.capitalize()}: {item.settings['text']}" + f". {note}" * bool(note), author)
        return note

    def suggest(
        self, position: int, author: str, symbols: Texts, confidence: Floats | float = np.nan
    ) -> None:
        """Replace the suggestions for a record's cases, inside an action. "" leaves a case its first guess.

        Suggestions under a reviewer's name are dropped when that reviewer undoes a label in the record.
        """
        record, numbers = self.state.records[position], self.state.measured.number
        numbers = numbers[self.state.measured.span(position)]
        items.put_layer(
            self.store, Layer.of(record.id, author, Origin.SUGGESTED, numbers, symbols, confidence=confidence)
        )

    def forget_edits(self) -> None:
        """Take the edits whose records have all been removed off both stacks."""
        present = {item.id for item in self.store.shelf("record").values()}
        for item in (*self.store.shelf("undo").values(), *self.store.shelf("redo").values()):
            if present.isdisjoint(item.settings["records"]):
                self.store.remove(item, with_children=False)

    def now(self, records: Collection[int] = ()) -> int:
        """The time for an edit: after every edit and all labels in `records`, even if a clock is wrong."""
        state = self.state
        labels = (x.time[-1] for record in records for x in state.labels.layers.get(record, ()))
        episodes = (each.time for record in records for each in state.stated.get(str(record), ()))
        earlier = max([0, *labels, *episodes, *map(edit_time, self.store.shelf("undo").values())])
        return max(time.time_ns() // 1000, int(earlier) + 1)

    def _open(self, progress: Progress, untouched: bool, private: bool = False) -> None:
        store = self.store
        with store.transaction():
            if store.pragma("user_version") == FORMAT_VERSION and not measuring.awaiting_recordings(store):
                with suppress(StaleError):
                    self._loaded = self._loaded.reloaded(self.reviewer)
                    return
        if untouched:
            raise ReadOnlyError
        with store.transaction(write=True), migrations.upgrading(store, not private, progress):
            measuring.renew(store, progress.part(0.1, 1))
            self._loaded = self._loaded.reloaded(self.reviewer)
            migrations.settle(store, self.state)
            self._loaded = self._loaded.reloaded(self.reviewer)

    def _load(self, progress: Progress) -> Loaded:
        try:
            return self._loaded.reloaded(self.reviewer)
        except StaleError:
            measuring.renew(self.store, progress)
            return self._loaded.reloaded(self.reviewer)

    def _without_clashes(self, item: Item, change: Change, forward: bool) -> Change:
        """Leave out the moves that would put a beat beside one that another reviewer has placed since."""
        if not len(change.moves.keys):
            return change
        state, moves = self.state, change.moves
        later = Moves.join(
            each for other, each in items.read_moves(self.store) if edit_time(other) > edit_time(item)
        )
        placed, target = (
            state.rows_of(np.setdiff1d(later.keys, moves.keys)),
            moves.after if forward else moves.before,
        )
        free = np.ones(len(target), bool)
        for position in np.unique(state.record_positions[placed]).tolist():
            record, beats = state.records[position], placed[state.record_positions[placed] == position]
            own = (key_records(moves.keys) == record.id) & (target != GONE)
            free[own] = edits.clear_of(state.samples[beats], target[own], edits.MIN_RR_MS * record.fs / 1000)
        return replace(change, moves=moves.only(free))

    def _left_out(self, moves: Moves) -> str:
        """Say how many of some moves, just applied, did not bring their beats where they were to go."""
        count = 0
        for record in np.unique(key_records(moves.keys)).tolist():
            if item := self.store.find("cases", str(record)):
                cases, own = self.store.arrays(item), moves.of_record(record)
                count += int((own.places(cases["number"], cases["sample"]) != own.after).sum())
        beats = (
            "The beat stays as it is" if len(moves.keys) == 1 else f"{count:,} of the beats stay as they are"
        )
        return f"{beats}, because another reviewer has since moved, added or deleted a beat there." * bool(
            count
        )

    def _apply(self, change: Change, forward: bool, progress: Progress) -> None:
        store, state = self.store, self.state
        positions = {record: at for at, record in enumerate(state.measured.record_ids.tolist())}
        relabel: Callable[[Store, Layer], None] = items.add_labels if forward else items.withdraw_labels
        for layer in (layer for layer in change.labels if layer.record in positions):
            relabel(store, layer)
            suggested = store.find("labels", items.layer_name(layer.record, Origin.SUGGESTED, ""))
            learned = layer.origin == Origin.CONFIRMED and not forward
            if learned and suggested and suggested.settings["author"] == layer.author:
                store.remove(suggested)
        for record in {record for record, _ in change.episodes} & positions.keys():
            own = [episode for owner, episode in change.episodes if owner == record]
            items.change_episodes(store, record, *((own, ()) if forward else ((), own)))
        moves = change.moves if forward else change.moves.reversed()
        for record in set(key_records(moves.keys).tolist()) & positions.keys():
            span = state.measured.span(positions[record])
            old = state.measured.sample[span]
            number, sample = moves.applied(record, state.measured.number[span], old)
            measuring.move_beats(store, state.records[positions[record]], old, number, sample, progress)


def _account_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # an account with no name, as in some containers
        return "unknown"
