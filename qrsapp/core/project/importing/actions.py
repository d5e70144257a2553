"""A project's actions on its records."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qrsapp.core.errors import InputError
from qrsapp.core.learn.model_file import MODEL_SUFFIX
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.base import Place
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.importing.models import ModelActions
from qrsapp.core.project.importing.own_features import FeatureActions
from qrsapp.core.project.importing.reading import Importer, ImportReport
from qrsapp.core.project.storage import sources
from qrsapp.core.records import ReadOptions, Recording
from qrsapp.core.records.feature_files import FEATURE_SUFFIXES, has_feature_keys
from qrsapp.core.records.readers import TEXT_SUFFIXES

if TYPE_CHECKING:
    from qrsapp.core.records.text.table import TableOptions


class RecordActions(ModelActions, FeatureActions):
    """The part of `Project` that brings records in and says whose they are."""

    def import_paths(
        self,
        paths: Iterable[Place],
        options: ReadOptions | None = None,
        table: "TableOptions | None" = None,
        progress: Progress = SILENT,
        *,
        features: bool = False,
        name: str | None = None,
    ) -> ImportReport:
        """Import recordings, folders of them, tables of cases, features or models.

        With `features`, every file holds features. `name` is for features or a model. The report says what
        was left out of each file, and which failed and why.
        """
        places = [Path(paths)] if isinstance(paths, Place) else [Path(path) for path in paths]
        report, state = ImportReport(), self.refresh()
        models = [path for path in places if path.suffix.lower() == MODEL_SUFFIX]
        own = [
            p for p in places if p not in models and (features or (not table and holds_features(state, p)))
        ]
        try:
            records = [path for path in places if path not in models and path not in own]
            Importer(self._journal, options or ReadOptions(), table, report).run(records, progress)
        finally:
            self.refresh()
        for path in (*own, *models):
            progress.report(1, f"Reading {path.name}")
            try:
                if path in own:
                    report.notes.append(self.import_features(path, name))
                    report.features.append(name or path.stem)
                else:
                    before, model = self.state.models, self.import_model(path, name).name
                    report.already.append(path.name) if model in before else report.models.append(model)
            except InputError as error:
                report.failed[path] = error
        return report

    def recording(self, record: str, progress: Progress = SILENT) -> Recording:
        """A record's signal, from its files."""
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
                self._store.put("record", record.name, replace(record, source=found[record.id]).pack())
        self._journal.renew(progress)
        return [record.name for record in records]

    def set_patient(self, record: str, same_as: str | None) -> None:
        """Say that a record is of the same person as another, or with None, of a person of its own."""
        with self._journal.action() as state:
            chosen = state.record(record)
            moved = replace(chosen, patient=f"{chosen.source.checksum[:12]} {chosen.id}")
            if same_as is not None:
                other = state.record(same_as)
                moved = replace(chosen, patient=other.patient, beta_blocker=other.beta_blocker)
            self._store.put("record", chosen.name, moved.pack())
            self._journal.log(
                f"Give {record} {f'to the patient of {same_as}' if same_as else 'a patient of its own'}"
            )

    def set_beta_blocker(self, record: str, takes: bool | None) -> None:
        """Say whether a record's patient takes a beta-blocker. None is unknown, which differs from no."""
        with self._journal.action() as state:
            for each in state.records:
                if each.patient == state.record(record).patient:
                    self._store.put("record", each.name, replace(each, beta_blocker=takes).pack())
            self._journal.log(f"Set the medication of the patient of {record}")


def holds_features(state: State, path: Path) -> bool:
    """NPZ and Parquet hold features, and so does a table keyed by record and sample, beside recordings."""
    if path.suffix.lower() in TEXT_SUFFIXES:
        return bool(state.records) and state.can.show_signal and has_feature_keys(path)
    return path.suffix.lower() in FEATURE_SUFFIXES
