"""A project's exports."""

from pathlib import Path
from typing import Any

from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project import sources
from qrsapp.core.project.base import Place, ProjectBase
from qrsapp.core.project.export.exports import Export, write_export


class ExportActions(ProjectBase):
    """The part of `Project` that writes files."""

    def copy_to(self, path: Place, overwrite: bool = False) -> None:
        """Write a copy that finds the same recordings from its own folder."""
        sources.copy_project(self._store, Path(path).resolve(), overwrite)

    def export(self, path: Place, progress: Progress = SILENT, **what: Any) -> int:
        """Write cases, labels or a model. The keywords are `Export`'s. Returns the number of cases."""
        chosen = Export(**what)
        state = self.refresh() if chosen.rows is None else self.state
        return write_export(state, self.path, Path(path), chosen, progress)
