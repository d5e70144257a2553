"""A project's actions on spaces, learning sets, models and studies."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core.ecg.experiment import EXPERIMENT, experiment_plan
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.curves import curve_records
from qrsapp.core.learn.splits import Role
from qrsapp.core.learn.study import Plan
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.base import Place, ProjectBase, RowList, clean_name
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import LearningSet, Model, Split, Study
from qrsapp.core.project.learning import sets, training
from qrsapp.core.project.learning.results import as_csv, model_records
from qrsapp.core.project.learning.studies import conduct_study
from qrsapp.core.project.storage.sources import protect_sources
from qrsapp.core.space.disease import Template
from qrsapp.core.space.space import Space
from qrsapp.core.writing import written_whole


class LearningActions(ProjectBase):
    """The part of `Project` that recruits, trains and tests."""

    def save_space(self, space: Space) -> None:
        """Keep a space under its name, in place of any saved space of that name."""
        with self._journal.action() as state:
            if clean_name(space.name) in state.spaces.keys() - state.saved_spaces:
                raise InputError(f"“{space.name}” is a built-in space. Choose another name.")
            state.fit(space)
            self._store.put("space", clean_name(space.name), asdict(space))

    def save_template(self, template: Template) -> None:
        """Add a disease template or replace one. Removing a replaced built-in template brings it back."""
        with self._journal.action() as state:
            for symptom in template.symptoms:
                choose("parameter", symptom.parameter, {each.key: each for each in state.cases.parameters})
            self._store.put("template", clean_name(template.name), asdict(template))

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
        test: Sequence[str] = (),
        bar_rhythms: Sequence[str] = sets.BARRED_RHYTHMS,
        estimator: Any = None,
        progress: Progress = SILENT,
    ) -> LearningSet:
        """Recruit and keep a learning set: 200 cases unless a count or a distance is given.

        `test` names records, patients or folders of records to hold out. No beat in one of `bar_rhythms` is
        recruited. `estimator` is a scikit-learn classifier to recruit for.
        """
        state = self.refresh()
        self._check_free("set", name)
        drawn = state.split(split, test=_names(test)) if isinstance(split, str) else split
        fitted = state.fit(space, state.rows(drawn, Role.POOL))
        if count is None and distance is None:
            count = sets.DEFAULT_COUNT
        method = method or (state.default_method if estimator is None else "boundary")
        options = {"progress": progress, "barred_rhythms": _names(bar_rhythms), "estimator": estimator}
        chosen = sets.recruit_set(state, drawn, fitted, method, count, distance, seed, **options)
        return self.add_set(name, chosen, drawn)

    def add_set(self, name: str, chosen: LearningSet, split: Split) -> LearningSet:
        """Keep a set made by `sets.recruit_set`."""
        with self._journal.action():
            self._check_free("set", name)
            self._keep("set", replace(chosen, name=clean_name(name)), split)
        return self.state.sets[clean_name(name)]

    def revise_set(
        self, name: str, more: int = 0, pin: RowList = (), bar: RowList = (), progress: Progress = SILENT
    ) -> LearningSet:
        """Pin cases into a set, bar others from it, and extend it by `more`."""
        pinned, barred = (self._keys(rows) for rows in (pin, bar))
        state = self.refresh()
        old = choose("learning set", name, state.sets)
        new = sets.revise_set(state, old, more, pinned, barred, progress)
        with self._journal.action() as state:
            if state.sets.get(name) is not old:
                raise InputError(f"“{name}” was changed in the meantime. Try again.")
            self._store.put("set", name, *new.pack())
            if not np.array_equal(old.keys, new.keys):
                self._amend_models(state, name, basis="")
        return self.state.sets[name]

    def train(
        self,
        name: str,
        classifier: str | Any = "kernel",
        seed: int = 0,
        progress: Progress = SILENT,
        cross_validate: bool | None = None,
    ) -> Model:
        """Train on a learning set and test. The model replaces the set's earlier one of this classifier.

        `classifier` is a name, or any scikit-learn classifier. The results of such a one are kept, but it
        can class new cases only while this project stays open, since no pickle is ever stored.
        """
        state = self.refresh()
        chosen = choose("learning set", name, state.sets)
        model = training.train_model(state, chosen, classifier, seed, progress, cross_validate)
        with self._journal.action() as now:
            earlier = [
                each.name
                for each in now.models.values()
                if (each.learning_set, each.classifier.kind) == (name, model.classifier.kind)
                and each.name.startswith(model.name)
            ]
            model = replace(model, name=earlier[-1] if earlier else self.free_name("model", model.name))
            self._keep("model", model, state.splits[model.split])
        return self._remember(model)

    def model(self, name: str) -> Model:
        """As `state.model`, with the user's own estimator if that was trained since the project opened."""
        stored = self.state.model(name)
        return self._own_models.get(stored, stored)

    def test(self, model: str, records: Sequence[str] = (), progress: Progress = SILENT) -> Model:
        """Test a model on other patients, such as another database's. Its scores are `scores("other")`.

        `records` names records, patients or folders of records: by default all that are outside its split.
        """
        state, stored = self.refresh(), self.state.model(model)
        tested = training.tested_elsewhere(state, self.model(model), _names(records), progress)
        with self._journal.action() as now:
            if now.models.get(stored.name) is not stored:
                raise InputError(f"“{stored.name}” was changed in the meantime. Try again.")
            self._store.put("model", tested.name, *tested.pack())
        return self._remember(tested)

    def export_scores(self, path: Place, study: str | None = None, overwrite: bool = False) -> None:
        """Write every model's scores, or one study's, with their intervals as a CSV file."""
        state, target = self.refresh(), Path(path)
        rows = curve_records(choose("study", study, state.studies).runs) if study else model_records(state)
        if not rows:
            raise InputError("There are no scores to export yet.")
        if target.suffix.lower() != ".csv":
            raise InputError(f"Scores are written as CSV, so {target.name} must end in .csv.")
        protect_sources(state.records, self.path, target)
        with written_whole(target, overwrite) as draft:
            draft.write_text(as_csv(rows), encoding="utf-8", newline="")

    def predict(
        self, model: str, record: str | None = None, progress: Progress = SILENT
    ) -> training.Prediction:
        """What a model calls the cases of one record, or of all."""
        state = self.refresh()
        rows = np.arange(len(state.measured))[state.span(record) if record else slice(None)]
        return training.predict(state, self.model(model), rows, progress)

    def study(self, plan: Plan | None = None, name: str | None = None, progress: Progress = SILENT) -> Study:
        """Run a study. Each run is kept as it finishes, so a cancelled study keeps what it had."""
        state, plan = self.refresh(), plan or Plan()
        name = clean_name(name or self.free_name("study", "Study"))
        self._check_free("study", name)
        split = state.split(plan.split, test=_names(plan.test))

        def keep(study: Study) -> None:
            with self._journal.action():
                self._keep("study", study, split)

        conduct_study(state, name, plan, split, keep, progress)
        return self.state.studies[name]

    def reproduce(self, size: int = 1_000, seeds: int = 5, progress: Progress = SILENT) -> Study:
        """Run the paper's experiment, as a study in its four classes whatever the project’s are."""
        if not self.state.can.use_beat_classes:
            raise InputError("The paper’s experiment needs ECG beats.")
        return self.study(experiment_plan(size, seeds), self.free_name("study", EXPERIMENT), progress)

    @cached_property
    def _own_models(self) -> dict[Model, Model]:
        """For each stored model of the user's own estimator, the model that still has the estimator."""
        return {}

    def _remember(self, model: Model) -> Model:
        if model.classifier.estimator is not None:
            self._own_models[self.state.models[model.name]] = model
        return self.model(model.name)

    def _keep(self, kind: str, made: LearningSet | Model | Study, split: Split) -> None:
        if self._store.find("split", split.name) is None:
            self._store.add("split", split.name, *split.pack())
        self._store.add(kind, made.name, *made.pack())

    def _amend_models(self, state: State, of_set: str, **settings: str) -> None:
        for model in state.models.values():
            if model.learning_set == of_set:
                self._store.put("model", model.name, self._item("model", model.name).settings | settings)


def _names(given: Sequence[str]) -> tuple[str, ...]:
    """One name is taken whole, not letter by letter."""
    return (given,) if isinstance(given, str) else tuple(given)
