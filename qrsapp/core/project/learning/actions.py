"""A project's actions on spaces, learning sets, models and studies."""

from dataclasses import asdict, replace

import numpy as np

from qrsapp.core.annotations.scheme import PAPER
from qrsapp.core.ecg.experiment import EXPERIMENT, experiment_plan
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.splits import Role
from qrsapp.core.learn.study import Plan
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.base import ProjectBase, RowList, clean_name
from qrsapp.core.project.learning import training
from qrsapp.core.project.state import State
from qrsapp.core.project.values import LearningSet, Model, Split, Study
from qrsapp.core.space.disease import Template
from qrsapp.core.space.space import Space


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
        progress: Progress = SILENT,
    ) -> LearningSet:
        """Recruit and keep a learning set: 200 cases unless a count or a distance is given."""
        state = self.refresh()
        self._check_free("set", name)
        drawn = state.split(split) if isinstance(split, str) else split
        fitted = state.fit(space, state.rows(drawn, Role.POOL))
        if count is None and distance is None:
            count = training.DEFAULT_COUNT
        method = method or state.default_method
        chosen = training.recruit_set(state, drawn, fitted, method, count, distance, seed, progress=progress)
        return self.add_set(name, chosen, drawn)

    def add_set(self, name: str, chosen: LearningSet, split: Split) -> LearningSet:
        """Keep a set made by `training.recruit_set`."""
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
        new = training.revise_set(state, old, more, pinned, barred, progress)
        with self._journal.action() as state:
            if state.sets.get(name) is not old:
                raise InputError(f"“{name}” was changed in the meantime. Try again.")
            self._store.put("set", name, *new.pack())
            if not np.array_equal(old.keys, new.keys):
                self._amend_models(state, name, basis="")
        return self.state.sets[name]

    def train(
        self, name: str, classifier: str = "kernel", seed: int = 0, progress: Progress = SILENT
    ) -> Model:
        """Train on a learning set and test. The model replaces the set's earlier one of this classifier."""
        state = self.refresh()
        model = training.train_model(
            state, choose("learning set", name, state.sets), classifier, seed, progress
        )
        with self._journal.action() as now:
            earlier = [
                each.name
                for each in now.models.values()
                if (each.learning_set, each.classifier.kind) == (name, classifier)
                and each.name.startswith(model.name)
            ]
            model = replace(model, name=earlier[-1] if earlier else self.free_name("model", model.name))
            self._keep("model", model, state.splits[model.split])
        return self.state.models[model.name]

    def predict(
        self, model: str, record: str | None = None, progress: Progress = SILENT
    ) -> training.Prediction:
        """What a model calls the cases of one record, or of all."""
        state = self.refresh()
        rows = np.arange(len(state.measured))[state.span(record) if record else slice(None)]
        return training.predict(state, state.model(model), rows, progress)

    def study(self, plan: Plan | None = None, name: str | None = None, progress: Progress = SILENT) -> Study:
        """Run a study. Each run is kept as it finishes, so a cancelled study keeps what it had."""
        state, plan = self.refresh(), plan or Plan()
        name = clean_name(name or self.free_name("study", "Study"))
        self._check_free("study", name)
        split = state.split(plan.split)

        def keep(study: Study) -> None:
            with self._journal.action():
                self._keep("study", study, split)

        training.conduct_study(state, name, plan, split, keep, progress)
        return self.state.studies[name]

    def reproduce(self, size: int = 1_000, seeds: int = 5, progress: Progress = SILENT) -> Study:
        """Run the paper's experiment, as a study."""
        if self.state.scheme != PAPER:
            raise InputError("The paper’s experiment needs ECG beats in its four classes: N, S, V and Q.")
        return self.study(experiment_plan(size, seeds), self.free_name("study", EXPERIMENT), progress)

    def _keep(self, kind: str, made: LearningSet | Model | Study, split: Split) -> None:
        if self._store.find("split", split.name) is None:
            self._store.add("split", split.name, *split.pack())
        self._store.add(kind, made.name, *made.pack())

    def _amend_models(self, state: State, of_set: str, **settings: str) -> None:
        for model in state.models.values():
            if model.learning_set == of_set:
                self._store.put("model", model.name, self._item("model", model.name).settings | settings)
