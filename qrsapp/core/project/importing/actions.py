"""A project's actions on its records."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project import sources
from qrsapp.core.project.base import Place, ProjectBase
from qrsapp.core.project.importing.reading import ImportReport, import_paths
from qrsapp.core.records import ReadOptions, Recording

if TYPE_CHECKING:
    from qrsapp.core.records.text.table import TableOptions


class RecordActions(ProjectBase):
    """The part of `Project` that brings records in and says whose they are."""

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
