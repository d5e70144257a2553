"""The engine's one door. Every action is one transaction: there is nothing to save."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import count as numbers
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from qrsapp.core.annotations.symbols import ARTEFACT, FOUR_CLASSES
from qrsapp.core.arrays import Ints
from qrsapp.core.ecg.experiment import EXPERIMENT, experiment_plan
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.splits import Role
from qrsapp.core.learn.study import Plan
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project import edits, learning, sources
from qrsapp.core.project.export.exports import Export, write_export
from qrsapp.core.project.importing import ImportReport, import_paths
from qrsapp.core.project.journal import Journal
from qrsapp.core.project.state import State
from qrsapp.core.project.storage.store import Store
from qrsapp.core.project.values import LearningSet, Model, Split, Study
from qrsapp.core.records import ReadOptions, Recording
from qrsapp.core.space.disease import Template, built_in_templates
from qrsapp.core.space.space import Space

if TYPE_CHECKING:
    from qrsapp.core.project.review import Review
    from qrsapp.core.records.text.table import TableOptions

Place = str | Path
RowList = Sequence[int] | Ints
KINDS = {
    "record": "record",
    "set": "learning set",
    "model": "model",
    "study": "study",
    "space": "saved space",
    "template": "edited template",
}


class Project:
    """A `.qrsproj` file. `state` is what it holds; rows passed to its methods are rows of that state."""

    def __init__(self, path: Place, progress: Progress = SILENT) -> None:
        self.path = Path(path).resolve()
        self._journal = Journal(self.path, progress)
        self._store = self._journal.store

    @classmethod
    def open(cls, path: Place, progress: Progress = SILENT) -> Self:
        """Open a project, and upgrade it if it is of an earlier format."""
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

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def state(self) -> State:
        return self._journal.state

    def refresh(self) -> State:
        """Take in what another program has written. Each action does so by itself."""
        return self._journal.refresh()

    def copy_to(self, path: Place, overwrite: bool = False) -> None:
        """Write a copy that finds the same recordings from its own folder."""
        sources.copy_project(self._store, Path(path).resolve(), overwrite)

    # Records

    def import_paths(
        self,
        paths: Iterable[Place],
        options: ReadOptions | None = None,
        table: "TableOptions | None" = None,
        progress: Progress = SILENT,
    ) -> ImportReport:
        """Import recordings, folders of them, or tables of cases. The report says which failed, and why."""
        places = [Path(paths)] if isinstance(paths, Place) else [Path(path) for path in paths]
        try:
            return import_paths(
                self._store, self.refresh(), places, options or ReadOptions(), table, progress
            )
        finally:
            self.refresh()

    def recording(self, record: str, progress: Progress = SILENT) -> Recording:
        return sources.reopen(self.state.record(record), self.path.parent, progress)

    def locate(self, place: Place, progress: Progress = SILENT) -> list[str]:
        """Relink the recordings found under a folder, by checksum. Returns their names."""
        found = {
            r.id: r.source
            for r in sources.locate(self.state.records, Path(place), self.path.parent, progress)
        }
        with self._journal.action() as state:
            records = [record for record in state.records if record.id in found]
            for record in records:
                self._store.update(record.id, replace(record, source=found[record.id]).pack())
        return [record.name for record in records]

    def set_patient(self, record: str, same_as: str | None) -> None:
        """Say that a record is of the same person as another, or with None, of a person of its own."""
        with self._journal.action() as state:
            chosen = state.record(record)
            moved = replace(chosen, patient=f"{chosen.source.checksum[:12]} {chosen.id}")
            if same_as is not None:
                other = state.record(same_as)
                moved = replace(chosen, patient=other.patient, beta_blocker=other.beta_blocker)
            self._store.update(chosen.id, moved.pack())
            self._journal.log(
                f"Give {record} {f'to the patient of {same_as}' if same_as else 'a patient of its own'}"
            )

    def set_beta_blocker(self, record: str, takes: bool | None) -> None:
        """Say whether a record's patient takes a beta-blocker. None is unknown, which differs from no."""
        with self._journal.action() as state:
            for each in state.records:
                if each.patient == state.record(record).patient:
                    self._store.update(each.id, replace(each, beta_blocker=takes).pack())
            self._journal.log(f"Set the medication of the patient of {record}")

    def keep_fusion_apart(self, apart: bool) -> None:
        """Use five classes, with fusion beats as F, or the paper's four."""
        with self._journal.action():
            self._store.put("option", "five classes", {"value": apart})

    # Spaces

    def save_space(self, space: Space) -> None:
        with self._journal.action() as state:
            if _clean(space.name) in state.spaces.keys() - state.saved_spaces:
                raise InputError(f"“{space.name}” is a built-in space. Choose another name.")
            state.fit(space)
            self._store.put("space", _clean(space.name), asdict(space))

    def save_template(self, template: Template) -> None:
        """Add a disease template or replace one. Removing a replaced built-in template brings it back."""
        with self._journal.action() as state:
            for symptom in template.symptoms:
                choose("parameter", symptom.parameter, {each.key: each for each in state.cases.parameters})
            self._store.put("template", _clean(template.name), asdict(template))

    # Learning

    def recruit(
        self,
        name: str,
        count: int | None = None,
        *,
        method: str | None = None,
        distance: float | None = None,
        space: str = "full",
        seed: int = 0,
        split: str | Split = "patients",
        progress: Progress = SILENT,
    ) -> LearningSet:
        """Recruit and keep a learning set: 200 cases unless a count or a distance is given."""
        state = self.refresh()
        self._check_free("set", name)
        drawn = state.split(split) if isinstance(split, str) else split
        fitted = state.fit(space, state.rows(drawn, Role.POOL))
        if count is None and distance is None:
            count = learning.DEFAULT_COUNT
        method = method or state.default_method
        chosen = learning.recruit_set(state, drawn, fitted, method, count, distance, seed, progress=progress)
        return self.add_set(name, chosen, drawn)

    def add_set(self, name: str, chosen: LearningSet, split: Split) -> LearningSet:
        """Keep a set made by `learning.recruit_set`."""
        with self._journal.action():
            self._check_free("set", name)
            self._keep("set", replace(chosen, name=_clean(name)), split)
        return self.state.sets[_clean(name)]

    def revise_set(
        self, name: str, more: int = 0, pin: RowList = (), bar: RowList = (), progress: Progress = SILENT
    ) -> LearningSet:
        """Pin cases into a set, bar others from it, and extend it by `more`."""
        pinned, barred = (self._keys(rows) for rows in (pin, bar))
        state = self.refresh()
        old = choose("learning set", name, state.sets)
        new = learning.revise_set(state, old, more, pinned, barred, progress)
        with self._journal.action() as state:
            if state.sets.get(name) is not old:
                raise InputError(f"“{name}” was changed in the meantime. Try again.")
            self._store.update(self._item("set", name), *new.pack())
            if not np.array_equal(old.keys, new.keys):
                self._amend_models(state, name, basis="")
        return self.state.sets[name]

    def train(
        self, name: str, classifier: str = "kernel", seed: int = 0, progress: Progress = SILENT
    ) -> Model:
        """Train on a learning set and test. The model replaces any of its name, “SET (CLASSIFIER)”."""
        state = self.refresh()
        model = learning.train_model(
            state, choose("learning set", name, state.sets), classifier, seed, progress
        )
        with self._journal.action():
            self._keep("model", model, state.splits[model.split])
        return self.state.models[model.name]

    def predict(
        self, model: str, record: str | None = None, progress: Progress = SILENT
    ) -> learning.Prediction:
        state = self.refresh()
        rows = np.arange(len(state.measured))[state.span(record) if record else slice(None)]
        return learning.predict(state, state.model(model), rows, progress)

    def study(self, plan: Plan | None = None, name: str | None = None, progress: Progress = SILENT) -> Study:
        """Run a study. Each run is kept as it finishes, so a cancelled study keeps what it had."""
        state, plan = self.refresh(), plan or Plan()
        name = _clean(name or self.free_name("study", "Study"))
        self._check_free("study", name)
        split = state.split(plan.split)

        def keep(study: Study) -> None:
            with self._journal.action():
                self._keep("study", study, split)

        learning.conduct_study(state, name, plan, split, keep, progress)
        return self.state.studies[name]

    def reproduce(self, size: int = 1_000, seeds: int = 5, progress: Progress = SILENT) -> Study:
        """Run the paper's experiment, as a study."""
        if self.state.is_table or self.state.labels.classes != tuple(FOUR_CLASSES):
            raise InputError("The paper’s experiment needs ECG beats in its four classes: N, S, V and Q.")
        return self.study(experiment_plan(size, seeds), self.free_name("study", EXPERIMENT), progress)

    # Labels and beats

    def review(self, record: str, model: str | None = None) -> "Review":
        """Start or resume assisted review, from the starter model or from one of the project's."""
        from qrsapp.core.project.review import Review

        self.refresh()
        return Review(self._journal, record, model)

    def relabel(self, rows: RowList, label: str) -> None:
        keys = self._keys(rows)
        with self._journal.action() as state:
            found, symbol = state.measured.rows(keys), edits.parse_label(state, label)
            text = f"Label {edits.describe(state, found)} as {'artefact' if symbol == ARTEFACT else symbol}"
            self._journal.edit(edits.relabelling(state, found, symbol), text)

    def accept(self, record: str) -> None:
        """Accept a record's suggestions. They can then be learned from and exported, but are never truth."""
        with self._journal.action() as state:
            span = state.span(record)
            change = edits.acceptance(state, np.arange(span.start, span.stop))
            self._journal.edit(change, f"Accept {len(change.keys):,} suggestions in {record}")

    def add_beat(self, record: str, sample: int, progress: Progress = SILENT) -> None:
        with self._journal.action() as state:
            change = edits.placement(state, record, self._journal.new_key(record), sample)
            self._journal.edit(change, f"Add a beat to {state.record(record).place(sample)}", progress)

    def move_beat(self, record: str, sample: int, to: int, progress: Progress = SILENT) -> None:
        with self._journal.action() as state:
            entry = state.record(record)
            change = edits.placement(state, record, int(state.measured.key[state.row(record, sample)]), to)
            self._journal.edit(
                change,
                f"Move the beat of {entry.place(sample)} by {1000 * (to - sample) / entry.fs:+.0f} ms",
                progress,
            )

    def delete_beats(self, rows: RowList, progress: Progress = SILENT) -> None:
        keys = self._keys(rows)
        with self._journal.action() as state:
            found = state.measured.rows(keys)
            self._journal.edit(
                edits.deletion(state, found), f"Delete {edits.describe(state, found)}", progress
            )

    def undo(self, progress: Progress = SILENT) -> None:
        self._journal.step("undo", progress)

    def redo(self, progress: Progress = SILENT) -> None:
        self._journal.step("redo", progress)

    def log(self) -> list[tuple[str, str, str]]:
        """The time, user and description of every edit, oldest first."""
        with self._store.transaction():
            return self._store.read_log()

    # Housekeeping

    def export(self, path: Place, progress: Progress = SILENT, **what: Any) -> int:
        """Write cases, labels or a model. The keywords are `Export`'s. Returns the number of cases."""
        chosen = Export(**what)
        state = self.refresh() if chosen.rows is None else self.state
        return write_export(state, self.path, Path(path), chosen, progress)

    def rename(self, kind: str, name: str, to: str) -> None:
        with self._journal.action() as state:
            item = self._item(kind, name)
            self._check_free(kind, to)
            self._store.rename(item, _clean(to))
            if kind == "set":
                self._amend_models(state, name, learning_set=_clean(to))
            self._journal.log(f"Rename the {KINDS[kind]} {name} to {to}")

    def remove(self, kind: str, name: str) -> None:
        """Remove a record, set, model, study, space or template. A model outlives its learning set."""
        with self._journal.action() as state:
            self._store.remove(self._item(kind, name))
            if kind == "set":
                self._amend_models(state, name, learning_set=f"{name} (removed)")
            elif kind == "template":
                _check_unused(state, name)
            elif kind == "record":
                self._journal.forget_edits(state.record(name))
            for split in state.splits.keys() - {
                made.split for key, made in state.made.items() if key != (kind, name)
            }:
                self._store.remove(self._store.find("split", split) or 0)
            self._journal.log(f"Remove the {KINDS[kind]} {name}")

    def free_name(self, kind: str, stem: str) -> str:
        taken = (
            [*self.state.spaces]
            if kind == "space"
            else [name for own, name in self.state.made if own == kind]
        )
        return next(name for n in numbers(1) if (name := stem if n == 1 else f"{stem} {n}") not in taken)

    def _keys(self, rows: RowList) -> Ints:
        chosen = np.asarray(rows)
        if chosen.dtype == bool:
            chosen = np.flatnonzero(chosen)
        if not ((chosen >= 0) & (chosen < len(self.state.measured))).all():
            raise InputError("A row is not among the project’s cases.")
        return self.state.measured.key[np.unique(chosen.astype(np.int64))]

    def _item(self, kind: str, name: str) -> int:
        title = choose("kind", kind, KINDS)
        item = self._store.find(kind, name)
        if item is None:
            raise InputError(f"There is no {title} “{name}”.")
        return item

    def _check_free(self, kind: str, name: str) -> None:
        with self._store.transaction():
            if self._store.find(kind, _clean(name)) or (
                kind == "space" and _clean(name) in self.state.spaces
            ):
                raise InputError(f"There is already a {KINDS[kind]} “{name}”. Choose another name.")

    def _keep(self, kind: str, made: LearningSet | Model | Study, split: Split) -> None:
        if self._store.find("split", split.name) is None:
            self._store.add("split", split.name, *split.pack())
        self._store.put(kind, made.name, *made.pack())

    def _amend_models(self, state: State, of_set: str, **settings: str) -> None:
        for model in state.models.values():
            if model.learning_set == of_set:
                item = self._item("model", model.name)
                self._store.update(item, self._store.settings(item) | settings)


def _check_unused(state: State, template: str) -> None:
    """A built-in template comes back when its edited form is removed; any other would be missed."""
    keys = {each.key for each in state.templates if each.name == template} - {
        each.key for each in built_in_templates()
    }
    for space in state.saved_spaces.values():
        if keys & set(space.keys):
            raise InputError(f"The space “{space.name}” uses “{template}”. Take it out of that space first.")


def _clean(name: str) -> str:
    if not (cleaned := " ".join(name.split())):
        raise InputError("A name cannot be empty.")
    return cleaned
