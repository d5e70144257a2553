"""Changing a project file: transactions that keep the state current, and edits that can be undone."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import numpy as np

from qrsapp.core.arrays import Texts
from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, CancelledError, Progress
from qrsapp.core.project.edits import Change
from qrsapp.core.project.importing import measure
from qrsapp.core.project.record import Record, label_item
from qrsapp.core.project.sources import reopen
from qrsapp.core.project.state import State
from qrsapp.core.project.storage.loader import Loader
from qrsapp.core.project.storage.migrations import ADDED
from qrsapp.core.project.storage.store import Store


class Journal:
    def __init__(self, path: Path, progress: Progress) -> None:
        self.store = Store(path)
        self._loader = Loader(self.store)
        try:
            self.state = self.refresh(progress)
        except (InputError, CancelledError):
            self.store.close()
            raise
        if self.store.outdated:
            with suppress(InputError):  # a file that cannot be written is completed anew at each opening
                self._save_upgrade()

    def refresh(self, progress: Progress = SILENT) -> State:
        """Take in whatever has been written, by this program or another."""
        with self.store.transaction():
            self.state = self._loader.load(progress)
            return self.state

    @contextmanager
    def action(self) -> Iterator[State]:
        """One transaction, given the state that it starts from. Actions do not nest."""
        with self.store.transaction(write=True):
            yield self.refresh()
        self.refresh()

    def log(self, text: str) -> None:
        self.store.write_log(datetime.now().astimezone().isoformat(timespec="seconds"), _user(), text)

    def edit(self, change: Change, text: str, progress: Progress = SILENT) -> None:
        """Make a new edit, inside an action."""
        if len(change.keys):
            self._apply(change, "undo", text, progress)
            for item in self._loader.items("redo"):
                self.store.remove(item.id)
            self.log(text)

    def step(self, stack: str, progress: Progress) -> None:
        """Apply the top of the "undo" or "redo" stack, and put its inverse on the other."""
        with self.action():
            if not self._loader.items(stack):
                raise InputError(f"There is nothing to {stack}.")
            item = self._loader.items(stack)[-1].id
            text = self.store.settings(item)["text"]
            self._apply(
                Change(**self.store.arrays(item)), "redo" if stack == "undo" else "undo", text, progress
            )
            self.store.remove(item)
            self.log(f"{stack.capitalize()}: {text}")

    def forget_edits(self, record: Record) -> None:
        """Take the edits that concern only this record off both stacks."""
        for item in (*self._loader.items("undo"), *self._loader.items("redo")):
            if (self.store.arrays(item.id)["keys"] >> 32 == record.id).all():
                self.store.remove(item.id)

    def new_key(self, record: str) -> int:
        """A key that no beat of the record has ever had."""
        entry = self.state.record(record)
        item = self._loader.child("labels", entry)
        settings = self.store.settings(item)
        self.store.update(item, settings | {"next": settings["next"] + 1})
        return entry.id << 32 | int(settings["next"])

    def suggest(self, position: int, suggested: Texts) -> None:
        item = self._loader.child("labels", self.state.records[position])
        self.store.update(item, self.store.settings(item), {"suggested": suggested})

    def _save_upgrade(self) -> None:
        """Keep what the loader has added to the cases."""
        with self.action() as state:
            self.store.mark_up_to_date()
            for record in () if state.is_table else state.records:
                added = {ADDED: state.measured.arrays[ADDED][state.span(record.name)]}
                self.store.update(self._loader.child("cases", record), {}, added)

    def _apply(self, change: Change, stack: str, text: str, progress: Progress) -> None:
        state = self.state
        self.store.add(stack, None, {"text": text}, change.inverse(state).arrays())
        for position in np.flatnonzero(np.isin(state.measured.record_ids, np.unique(change.keys >> 32))):
            record, after = state.records[position], change.applied(state, int(position))
            number, sample = after.pop("number"), after["sample"]
            if not np.array_equal(sample, state.measured.sample[state.measured.span(int(position))]):
                recording = reopen(record, self.store.path.parent, progress.quiet())
                cases = measure(recording, number, sample, progress)
                self.store.update(self._loader.child("cases", record), {}, cases)
            settings, arrays = label_item(**after)
            item = self._loader.child("labels", record)
            self.store.update(item, self.store.settings(item) | settings, arrays)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # an account with no name, as in some containers
        return "unknown"
