"""What every group of a project's actions builds on."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np

from qrsapp.core.arrays import Ints
from qrsapp.core.errors import InputError, choose
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.storage.journal import Journal
from qrsapp.core.project.storage.store import Item

Place = str | Path
RowList = Sequence[int] | Ints
KINDS = {
    "record": "record",
    "set": "learning set",
    "model": "model",
    "study": "study",
    "space": "saved space",
    "template": "edited template",
    "features": "set of features",
}


class ProjectBase:
    """An open project file and its state."""

    def __init__(self, path: Place, progress: Progress = SILENT) -> None:
        self.path = Path(path).resolve()
        self._journal = Journal(self.path, progress)
        self._store = self._journal.store

    @property
    def state(self) -> State:
        """What the project holds. Rows passed to the project's methods are rows of this state."""
        return self._journal.state

    @property
    def reviewer(self) -> str:
        """The name under which edits are made and undone. It starts as the account's name."""
        return self._journal.reviewer

    @reviewer.setter
    def reviewer(self, name: str) -> None:
        self._journal.reviewer = clean_name(name)
        self.refresh()

    def refresh(self) -> State:
        """Take in what another program has written. Each action does so by itself."""
        return self._journal.refresh()

    def free_name(self, kind: str, stem: str) -> str:
        """The stem, numbered if need be, as a name that nothing of this kind has."""
        taken = self.state.spaces if kind == "space" else [n for own, n in self.state.made if own == kind]
        return next(name for n in count(1) if (name := stem if n == 1 else f"{stem} {n}") not in taken)

    def _keys(self, rows: RowList) -> Ints:
        chosen = np.asarray(rows)
        if chosen.dtype == bool:
            if chosen.shape != (self.state.count,):
                raise InputError(
                    f"A mask needs one value for each of the project’s {self.state.count:,} cases."
                )
            chosen = np.flatnonzero(chosen)
        if chosen.dtype.kind not in "iuf" or not np.all(
            (chosen >= 0) & (chosen < self.state.count) & (chosen % 1 == 0)
        ):
            raise InputError("A row is not among the project’s cases.")
        return self.state.keys(np.unique(chosen.astype(np.int64)))

    def _item(self, kind: str, name: str) -> Item:
        title = choose("kind", kind, KINDS)
        if (item := self._store.find(kind, name)) is None:
            raise InputError(f"There is no {title} “{name}”.")
        return item

    def _check_free(self, kind: str, name: str) -> None:
        name = clean_name(name)
        shown = {"space": list(self.state.spaces), "template": [each.name for each in self.state.templates]}
        with self._store.transaction():  # built-in spaces and templates are not stored
            if self._store.find(kind, name) or name in shown.get(kind, ()):
                raise InputError(f"There is already a {KINDS[kind]} “{name}”. Choose another name.")


def clean_name(name: str) -> str:
    """A typed name without stray white space."""
    if not (cleaned := " ".join(name.split())):
        raise InputError("A name cannot be empty.")
    return cleaned
