"""The rhythm of a project's records, kept for as long as their labels and episodes stay the same."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import fields
from threading import Lock

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.labels import labels_in_force
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.ecg.rhythm.beats import Beats
from qrsapp.core.ecg.rhythm.derived import yields_to_labels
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
        beats = record_beats(record, labels, span, statements)
        with self._lock:
            last = self._last.get(record.id)
            if (
                last is None
                or (last.statements, last.start_s) != (tuple(statements), record.start_s)
                or not all(
                    np.array_equal(getattr(last.beats, x.name), getattr(beats, x.name)) for x in fields(Beats)
                )
            ):
                beats = deepcopy(beats)  # views would keep the whole project's columns alive
                last = self._last[record.id] = Rhythm(beats, statements, record.start_s)
            return last


def record_beats(record: Record, labels: Labels, span: slice, statements: Sequence[Episode]) -> Beats:
    """The beats at `span`, with the times of their labels if any of the statements depends on those."""
    time = None
    if any(map(yields_to_labels, statements)):
        confirmed = [each for each in labels.layers.get(record.id, ()) if each.origin == Origin.CONFIRMED]
        time = labels_in_force(confirmed, labels.measured.number[span]).time
    sample = labels.measured.sample[span]
    return Beats(sample, labels.symbol[span], labels.origin[span], record.fs, record.length, time)
