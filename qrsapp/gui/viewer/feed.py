"""The episodes and heart rate of the record on show, worked out off the window's thread."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from qrsapp.core.arrays import Floats
from qrsapp.core.project.queries.seen import rhythm_seen
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.viewer.bands import Bands

_NOTHING: tuple[Bands, tuple[Floats, Floats]] = Bands(), (np.empty(0), np.empty(0))


class RhythmFeed(QObject):
    """After an edit the last result stands until the next is ready, but never for another record or sight."""

    changed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self._subject: object = None
        self._result = _NOTHING

    @property
    def bands(self) -> Bands:
        """The episodes that the workspace's sight allows."""
        return self._current()[0]

    @property
    def rate(self) -> tuple[Floats, Floats]:
        """Seconds, and beats a minute; NaN where the line breaks."""
        return self._current()[1]

    def refresh(self) -> None:
        """Catch up with the workspace."""
        workspace = self.workspace
        state, labels, sight, record = workspace.state, workspace.labels, workspace.sight, workspace.record
        if record is None or not record.has_signal:
            return

        def work(_: object) -> tuple[Bands, tuple[Floats, Floats]]:
            findings, rate = rhythm_seen(state, record.name, labels, sight.blind, sight.suggestions)
            return Bands(findings, record.fs), rate.line()

        workspace.jobs.view(self, work, partial(self._keep, self._wanted(), state))

    def _wanted(self) -> object:
        record, sight = self.workspace.record, self.workspace.sight
        return record and record.id, sight.blind, sight.suggestions

    def _current(self) -> tuple[Bands, tuple[Floats, Floats]]:
        return self._result if self._subject == self._wanted() else _NOTHING

    def _keep(self, subject: object, state: object, result: tuple[Bands, tuple[Floats, Floats]]) -> None:
        self._subject, self._result, workspace = subject, result, self.workspace
        if workspace.episode and subject == self._wanted() and state is workspace.state:
            workspace.choose_episode(self.bands.successor(workspace.episode))
        self.changed.emit()
