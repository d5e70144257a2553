"""Keeping what is derived from a project's recordings up to date.

A stale or damaged measurement is made again from the recording or, where that is not at hand, as far as
possible from the stored waveforms. Models that relied on the old values first have their calls written down.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from qrsapp.core.annotations.labels import case_keys
from qrsapp.core.arrays import Ints
from qrsapp.core.ecg.analysis import cases_of, measure_recording
from qrsapp.core.ecg.measurement import (
    Measurement,
    current_stamp,
    measure_stretch,
    remeasure_context,
    stretches,
    unmeasured,
    with_neighbours,
)
from qrsapp.core.ecg.rhythm.signal_episodes import signal_episodes, signal_episodes_stamp
from qrsapp.core.errors import InputError
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.values import Calls, Model
from qrsapp.core.project.storage import items
from qrsapp.core.project.storage.sources import reopen
from qrsapp.core.project.storage.store import DamagedError, Item, Store
from qrsapp.core.records import open_recording


def move_beats(
    store: Store, record: Record, old: Ints, number: Ints, sample: Ints, progress: Progress
) -> None:
    """Store a record's beats, which were at the samples `old`, and measure the changed stretches."""
    recording = reopen(record, store.path.parent, progress.quiet())
    before, after = (stretches(each, record.length, record.fs) for each in (old, sample))
    changed = [
        at
        for at, (was, now) in enumerate(zip(before, after, strict=True))
        if was.stop - was.start != now.stop - now.start
        or not np.array_equal(old[with_neighbours(was)], sample[with_neighbours(now)])
    ]
    items.put_cases(store, record.id, number, sample)
    found = measure_recording(recording, sample, progress, [after[at] for at in changed])
    for at, measurement in zip(changed, found, strict=True):
        items.put_measurement(store, record.id, at, measurement)


def awaiting_recordings(store: Store) -> list[Record]:
    """The records that have something stale which only their recording can renew, and whose file is there."""
    stale = {item.parent for item in _stale(store, "measurement", list(current_stamp()))}
    fresh = store.shelf("detected").keys() - {
        i.name for i in _stale(store, "detected", signal_episodes_stamp())
    }
    waiting = (
        item for item in store.shelf("record").values() if item.id in stale or str(item.id) not in fresh
    )
    records = (Record.unpack(item.id, item.name, item.settings) for item in waiting)
    return [each for each in records if each.has_signal and (store.path.parent / each.source.path).exists()]


def renew(store: Store, progress: Progress, only: Sequence[Record] | None = None) -> None:
    """Remake all that is stale or damaged in every record, or in some. Call it inside a transaction."""
    if only is None:
        only = [Record.unpack(item.id, item.name, item.settings) for item in store.shelf("record").values()]
    records = [record for record in only if record.has_signal]
    keeper = _CallKeeper(store)
    for done, record in enumerate(records):
        part = progress.part(done / len(records), (done + 1) / len(records))
        part.report(0, f"Bringing {record.name} up to date")
        _renew_record(store, record, keeper, part)
    keeper.save()


def _stale(store: Store, kind: str, stamp: object) -> Iterator[Item]:
    shelf = store.shelf(kind).values()
    stamps = {text: item.settings["stamp"] for text, item in {each.text: each for each in shelf}.items()}
    return (item for item in shelf if stamps[item.text] != stamp)


def _sound(store: Store, kind: str, name: str) -> Item | None:
    """A derived item, unless it is missing or damaged. A damaged one is removed."""
    if item := store.find(kind, name):
        try:
            store.arrays(item)
        except DamagedError:
            store.remove(item)
            return None
    return item


def _renew_record(store: Store, record: Record, keeper: "_CallKeeper", progress: Progress) -> None:
    cases = store.arrays(store.shelf("cases")[str(record.id)])
    parts = stretches(cases["sample"], record.length, record.fs)
    stored = [_sound(store, "measurement", f"{record.id}/{at}") for at in range(len(parts))]
    stale = [at for at, item in enumerate(stored) if not item or item.settings["stamp"] != [*current_stamp()]]
    detected = _sound(store, "detected", str(record.id))
    undetected = detected is None or detected.settings["stamp"] != signal_episodes_stamp()
    recording = None
    if stale or undetected:
        with suppress(InputError):
            recording = reopen(record, store.path.parent, progress.quiet())
    for done, at in enumerate(stale):
        progress.report(done / len(stale))
        old = items.read_measurement(store, item) if (item := stored[at]) else None
        if recording and (old is None or old.stamp.signal != current_stamp().signal):
            new = measure_stretch(recording, cases["sample"], parts[at], progress.quiet())
        elif old is None or not old.stamp.signal:
            new = unmeasured(parts[at].stop - parts[at].start)
        else:
            new = (
                remeasure_context(old, progress.quiet())
                if old.stamp.context != current_stamp().context
                else old
            )
        if old and new.stamp.of_parameters != old.stamp.of_parameters:
            keeper.note(record, cases["number"][parts[at]], old)
        items.put_measurement(store, record.id, at, new)
    if recording and undetected:
        items.put_detected(
            store, record.id, signal_episodes_stamp(), signal_episodes(recording, progress.quiet())
        )
    if recording and not record.episodes_read:
        with suppress(InputError):  # its annotation file may have gone
            recording = open_recording(recording.path, record.options)
        items.change_episodes(store, record.id, recording.episodes)
        store.put(
            "record", record.name, replace(record, start_s=recording.start_s, episodes_read=True).pack()
        )


class _CallKeeper:
    """Writes down what each model calls the beats whose measurements are about to be replaced."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._models = {
            item.id: Model.unpack(item.name, item.settings, store.arrays(item))
            for item in store.shelf("model").values()
        }
        self._calls: dict[int, list[Calls]] = {}

    def note(self, record: Record, numbers: Ints, old: Measurement) -> None:
        cases = cases_of(old, record.beta_blocker)
        for number, model in self._models.items():
            if model.predictor.stamp == old.stamp.of_parameters and model.classifier.can_predict:
                codes, outside = model.predictor.predict(cases, np.arange(len(numbers)))
                self._calls.setdefault(number, []).append(
                    Calls(case_keys(record.id, numbers), codes, outside)
                )

    def save(self) -> None:
        for number, calls in self._calls.items():
            if item := self._store.find("calls", str(number)):
                calls = [Calls(**self._store.arrays(item)), *calls]
            self._store.put("calls", str(number), {}, vars(Calls.join(calls)), number)
