"""The rhythm of a project's records, kept for as long as their labels and episodes stay the same."""

from collections.abc import Sequence
from threading import Lock

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.ecg.rhythm.beats import Beats
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.record import Record


class Rhythms:
    """The last rhythm worked out for each record. All the states of a project share one."""

    def __init__(self) -> None:
        self._last: dict[int, Rhythm] = {}
        self._lock = Lock()  # so that views which ask at the same time share one

    def of(self, record: Record, labels: Labels, span: slice, statements: Sequence[Episode]) -> Rhythm:
        """The rhythm of the beats at `span`: the same object as last time, if nothing in it has changed."""
        columns = labels.measured.sample[span], labels.symbol[span], labels.origin[span]
        with self._lock:
            last = self._last.get(record.id)
            if (
                last is None
                or (last.statements, last.start_s) != (tuple(statements), record.start_s)
                or (last.beats.fs, last.beats.length) != (record.fs, record.length)
                or not all(
                    map(np.array_equal, (last.beats.sample, last.beats.symbol, last.beats.origin), columns)
                )
            ):
                sample, symbol, origin = columns  # copied, since a view would keep the whole project's alive
                beats = Beats(sample.copy(), symbol.copy(), origin.copy(), record.fs, record.length)
                last = self._last[record.id] = Rhythm(beats, statements, record.start_s)
            return last
