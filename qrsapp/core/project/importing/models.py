"""Models from elsewhere, and applying any model to a project's records."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from qrsapp.core.errors import InputError, StaleModelError
from qrsapp.core.learn.model_file import read_model
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.base import Place, ProjectBase, clean_name
from qrsapp.core.project.contents.audits import predictor_digest
from qrsapp.core.project.contents.values import Model
from qrsapp.core.project.storage import sources


class ModelActions(ProjectBase):
    """The part of `Project` that takes in model files and turns a model's classes into suggestions."""

    def import_model(self, path: Place, name: str | None = None) -> Model:
        """Keep the model in a `.qrsmodel` file, by default under the file's name. It has no results here.

        A file that expects other measurements or columns is refused. One imported before is not kept twice.
        """
        file = read_model(path := Path(path))
        with self._journal.action() as state:
            if state.records or file.predictor.stamp:
                keys = [parameter.key for parameter in state.cases.parameters]
                file.check_serves(state.measured.stamp, keys)
            digest = predictor_digest(file.predictor)
            for model in state.models.values():
                if (
                    model.imported
                    and name in (None, model.name)
                    and predictor_digest(model.predictor) == digest
                ):
                    return model
            name = clean_name(name or self.free_name("model", clean_name(path.stem.strip() or "model")))
            self._check_free("model", name)
            self._store.add("model", name, *Model.from_file(name, file.predictor, file.trained).pack())
            sources.note_content(self._store, sources.file_checksum(path))
            self._journal.log(f"Import the model {name}")
        return self.state.models[name]

    def apply_model(
        self, model: str, records: Sequence[str] | str | None = None, progress: Progress = SILENT
    ) -> dict[str, int]:
        """Make a model's classes the suggestions for some records, or for all, each with its probability.

        No label changes. Returns how many cases were given each class. The suggestions and probabilities are
        `state.labels.suggested` and `.confidence`.
        """
        state = self.refresh()
        chosen = state.model(model)
        predictor, names = chosen.predictor, [records] if isinstance(records, str) else records
        if bool(predictor.stamp) != state.can.show_signal:
            kind = "ECG beats" if predictor.stamp else "a table of cases"
            raise InputError(
                f"The model “{chosen.name}” was trained on {kind}, and cannot class these {state.noun}."
            )
        if not state.serves(predictor):
            raise StaleModelError(chosen.name)
        positions = range(len(state.records)) if names is None else sorted({*map(state.position, names)})
        rows = np.flatnonzero(np.isin(state.record_positions, positions))
        progress.report(0, f"Applying “{chosen.name}”")
        chances = predictor.probabilities(state.cases, rows, progress.part(0, 0.9))
        codes, confidence = np.full(state.count, -1, np.int16), np.zeros(state.count, np.float32)
        codes[rows] = np.where(chances.any(axis=1), chances.argmax(axis=1), -1)
        confidence[rows] = chances.max(axis=1)
        with self._journal.action() as now:
            if not now.same_rows(state):
                raise InputError(f"The {state.noun} were changed in the meantime. Try again.")
            for position in positions:
                span = state.span_at(position)
                self._journal.suggest(
                    position, chosen.name, predictor.scheme.symbols_of(codes[span]), confidence[span]
                )
            self._journal.log(f"Apply the model {chosen.name} to {len(positions):,} records")
        counts = np.bincount(codes[codes >= 0], minlength=len(chosen.classes))
        return dict(zip(chosen.classes, counts.tolist(), strict=True))
