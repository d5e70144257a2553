"""`Project`, through which the window, the commands and scripts all work.

Every action is one transaction: there is nothing to save.
"""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.base import KINDS, Place, clean_name
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.export.actions import ExportActions
from qrsapp.core.project.importing.actions import RecordActions
from qrsapp.core.project.importing.own_features import release_features
from qrsapp.core.project.learning.actions import LearningActions
from qrsapp.core.project.review.labelling import LabellingActions
from qrsapp.core.project.review.merging import ReviewerActions
from qrsapp.core.project.storage import privacy, sources
from qrsapp.core.project.storage.migrations import settle
from qrsapp.core.project.storage.rescue import copy_sound
from qrsapp.core.project.storage.store import Store, replacing
from qrsapp.core.space.disease import built_in_templates
from qrsapp.core.space.space import Space


class Project(RecordActions, ReviewerActions, LabellingActions, LearningActions, ExportActions):
    """A `.qrsproj` file. `state` is what it holds; rows passed to its methods are rows of that state."""

    @classmethod
    def open(cls, path: Place, progress: Progress = SILENT) -> Self:
        """Open a project. An earlier format is upgraded, and a copy of the old file is left beside it."""
        return cls(path, progress)

    @classmethod
    def create(cls, path: Place, exist_ok: bool = False) -> Self:
        """Make a new project, or with `exist_ok` open the one that is there."""
        try:
            Store.create(Path(path))
        except InputError:
            if not (exist_ok and os.path.lexists(path)):
                raise
        return cls(path)

    @classmethod
    def rescue(cls, damaged: Place, path: Place, progress: Progress = SILENT) -> list[str]:
        """Copy what is sound in a damaged project into a new one. Returns what was lost, in words."""
        source, target = Path(damaged).resolve(), Path(path).resolve()
        if not source.is_file():
            raise InputError(f"{source.name} could not be opened: there is no such file.")
        with replacing(target) as draft:
            Store.create(draft)
            with closing(Store(draft)) as store, store.transaction(write=True):
                lost = copy_sound(source, store, progress.part(0, 0.5))
                sources.rebase(store, source.parent, target.parent)
        with cls(target, progress.part(0.5, 1)) as project, project._journal.action() as state:
            settle(project._store, state)
            project._journal.log("Rescue from a damaged file")
        return lost

    def close(self) -> None:
        """Let go of the file. Everything is saved already."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def rename(self, kind: str, name: str, to: str) -> None:
        """Rename a record, set, model, study, space or template. Whatever refers to it follows."""
        with self._journal.action() as state:
            to = clean_name(to)
            self._item(kind, name)
            if kind == "features":
                raise InputError("Features keep their name. Remove them, and import them under another.")
            self._check_free(kind, to)
            self._rename(kind, name, to)
            if kind == "set":
                self._amend_models(state, name, learning_set=to)
                for model in (each for each in state.models.values() if each.learning_set == name):
                    if model.name == f"{name} ({model.classifier.kind})":
                        self._rename(
                            "model", model.name, self.free_name("model", f"{to} ({model.classifier.kind})")
                        )
            elif kind == "template":
                for space in _spaces_with_template_renamed(state, name, to):
                    self._store.put("space", space.name, asdict(space))
            self._journal.log(f"Rename the {KINDS[kind]} {name} to {to}")

    def remove(self, kind: str, name: str) -> None:
        """Remove a record, set, model, study, space or template. A model outlives its learning set."""
        with self._journal.action() as state:
            self._store.remove(self._item(kind, name))
            if kind == "set":
                self._amend_models(state, name, learning_set=f"{name} (removed)")
            elif kind == "template":
                _check_unused(state, name)
            elif kind == "features" and release_features(state, name):
                self._store.remove(self._item("space", name))
            elif kind == "record":
                self._journal.forget_edits()
            used = {made.split for key, made in state.made.items() if key != (kind, name)}
            for split in self._store.shelf("split").values():
                if split.name not in used:
                    self._store.remove(split)
            self._journal.log(f"Remove the {KINDS[kind]} {name}")
            if kind == "record":
                privacy.forget_removed(self._store, state.record(name).source_name)

    def _rename(self, kind: str, name: str, to: str) -> None:
        """Rename an item, also in the queues and audits that name it."""
        self._store.rename(self._item(kind, name), to)
        for item in (*self._store.shelf("queue").values(), *self._store.shelf("audit").values()):
            settings = item.settings
            names = settings.get("plan", settings)
            if kind in ("set", "model") and names.get(kind) == name:
                names[kind] = to
                self._store.put(item.kind, item.name, settings)


def _spaces_with_template_renamed(state: State, name: str, to: str) -> Iterator[Space]:
    """The saved spaces that have a template's score, with that dimension under its new key."""
    [old] = (each for each in state.templates if each.name == name)
    key = replace(old, name=to).key
    for space in (each for each in state.saved_spaces.values() if old.key in each.keys):
        dimensions = (replace(each, key=key) if each.key == old.key else each for each in space.dimensions)
        yield replace(space, dimensions=tuple(dimensions))


def _check_unused(state: State, template: str) -> None:
    """A built-in template comes back when its edited form is removed; any other would be missed."""
    keys = {each.key for each in state.templates if each.name == template} - {
        each.key for each in built_in_templates()
    }
    for space in state.saved_spaces.values():
        if keys & set(space.keys):
            raise InputError(f"The space “{space.name}” uses “{template}”. Take it out of that space first.")
