"""A project's exports."""

from contextlib import closing
from pathlib import Path
from typing import Any

from qrsapp.core.errors import InputError
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.base import Place, ProjectBase
from qrsapp.core.project.export.exports import write_export
from qrsapp.core.project.export.request import Export
from qrsapp.core.project.storage import privacy, sources
from qrsapp.core.project.storage.store import Store, replacing


class ExportActions(ProjectBase):
    """The part of `Project` that writes files."""

    def copy_to(self, path: Place, overwrite: bool = False, for_sharing: bool = False) -> None:
        """Write a copy that finds the same recordings from its own folder.

        A copy `for_sharing` holds no name of a folder or a source file. `locate` relinks it by checksum.
        """
        target = Path(path).resolve()
        if target.exists() and target.samefile(self.path):
            raise InputError("A project cannot be copied onto itself.")
        sources.protect_sources(self.state.records, self.path, target)
        sources.protect_known_content(self._store, target)
        with replacing(target, overwrite) as draft:
            first = draft.with_name(f"{draft.name}.whole")
            self._store.copy_to(first if for_sharing else draft)
            with closing(Store(first if for_sharing else draft)) as copy:
                with copy.transaction(write=True):
                    if for_sharing:
                        privacy.prepare_for_sharing(copy)
                    else:
                        sources.rebase(copy, self.path.parent, target.parent)
                if for_sharing:
                    copy.copy_to(draft)  # a compact copy holds no trace of what was taken out
            first.unlink(missing_ok=True)

    def export(self, path: Place, progress: Progress = SILENT, **what: Any) -> int:
        """Write cases, labels or a model. The keywords are `Export`'s. Returns the number of cases."""
        chosen = Export(**what)
        state = self.refresh() if chosen.rows is None else self.state
        sources.protect_known_content(self._store, Path(path))
        return write_export(state, self.path, Path(path), chosen, progress)
