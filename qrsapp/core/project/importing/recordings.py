"""Importing recordings: a file in, a record with its measured beats out."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.ecg.analysis import Analysis, find_beats, measure_recording
from qrsapp.core.ecg.features.parameters import PARAMETERS
from qrsapp.core.ecg.measurement import current_stamp, stretches
from qrsapp.core.ecg.rhythm.signal_episodes import signal_episodes_stamp
from qrsapp.core.progress import Progress
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.importing.saving import RefusedError, Saver
from qrsapp.core.project.storage import items, privacy
from qrsapp.core.project.storage.sources import describe_source, signal_level
from qrsapp.core.records import ReadOptions, Recording, checksum, open_recording, with_events
from qrsapp.core.records.patient import numbered_patient
from qrsapp.core.records.recording import Annotations


@dataclass(frozen=True)
class Found:
    """A recording that has been opened. Its beats are there only if it has been analysed too."""

    record: Record
    identifier: str | None
    beats: Annotations | None = None
    episodes: tuple[Episode, ...] = ()
    analysis: Analysis | None = None


def read_recording(
    path: Path, options: ReadOptions, folder: Path, analyse: bool, digest: str | None, progress: Progress
) -> Found:
    """Open a recording for a project in `folder`. `digest` is its checksum, if that is known."""
    recording = open_recording(path, options, to_analyse=analyse)
    digest = digest or checksum(recording, progress.part(0, 0.05))
    found = Found(_describe(recording, options, digest, folder), recording.identifier)
    if not analyse:
        return found
    beats = recording.annotations
    sample, episodes = find_beats(recording, beats.sample if beats else None, progress.part(0.05, 0.5))
    beats = beats or with_events(recording, sample)
    analysis = Analysis(
        beats.sample, episodes, measure_recording(recording, beats.sample, progress.part(0.5, 1))
    )
    return replace(found, beats=beats, episodes=recording.episodes, analysis=analysis)


def _describe(recording: Recording, options: ReadOptions, digest: str, folder: Path) -> Record:
    return Record(
        recording.name,
        recording.name,
        describe_source(recording.path, recording.files, digest, folder),
        recording.patient or digest[:12],
        options,
        float(recording.fs),
        int(recording.length),
        recording.leads,
        recording.beta_blocker,
        recording.calibrated,
        recording.simulated,
        signal_level(recording),
        recording.annotations is None,
        recording.start_s,
        recording.notes,
        digest,
    )


class RecordingSaver:
    """Stores recordings, each under the patient whom the project knows already, if it does."""

    def __init__(self, saver: Saver, state: State) -> None:
        self._saver, records = saver, [record for record in state.records if record.has_signal]
        # The project's patient for each thing that may show who a recording is of.
        self._by_person = {record.person: record.patient for record in records if record.person}
        self._by_key = {record.source.checksum[:12]: record.patient for record in records}
        self._by_key |= {shared: own for own, shared in privacy.shared_patient_keys(records).items()}
        self._by_identifier = {  # formats 1 and 2 kept no person
            number: record.patient
            for record in records
            if not record.person and (number := numbered_patient(Path(record.source.path)))
        }

    def recognise(self, found: Found, old: Record) -> None:
        """Note that a file is a record which the project has, so that its patient's other files join it."""
        if found.identifier and not old.person:
            self._by_identifier[found.identifier] = old.patient

    def save(self, path: Path, found: Found) -> str | None:
        """Check and store a record, unless the project has its recording. Returns its name."""
        store, beats, analysis = self._saver.store, found.beats, found.analysis
        assert beats and analysis
        if store.find("content", found.record.content):
            return None
        _check(path, found.record, beats, analysis)
        self._saver.admit(path, len(beats.sample), has_signal=True)
        record = self._identified(found)
        record, number = self._saver.add(record, beats.annotator or "file", beats.symbol, beats.accepted)
        items.put_cases(store, record.id, number, beats.sample)
        items.change_episodes(store, record.id, found.episodes)
        items.put_detected(store, record.id, signal_episodes_stamp(), analysis.episodes)
        for stretch, measurement in enumerate(analysis.measurements):
            items.put_measurement(store, record.id, stretch, measurement)
        return record.name

    def _identified(self, found: Found) -> Record:
        """A patient's key comes from a checksum or a public tape number, and never from an identifier."""
        patient = self._by_key.get(found.record.patient, found.record.patient)
        if not found.identifier:
            return replace(found.record, patient=patient)
        [person] = privacy.keyed(self._saver.store, [found.identifier])
        patient = self._by_person.setdefault(person, self._by_identifier.get(found.identifier, patient))
        return replace(found.record, patient=patient, person=person)


def _check(path: Path, record: Record, beats: Annotations, analysis: Analysis) -> None:
    """Refuse what the project could not load again, before any of it is stored."""
    sample, keys = beats.sample, {each.key for each in PARAMETERS}
    counts = [part.stop - part.start for part in stretches(sample, record.length, record.fs)]
    if not (
        (np.diff(sample, prepend=-1, append=record.length) > 0).all()
        and len(beats.symbol) == len(sample)
        and len(counts) == len(analysis.measurements)
        and all(
            each.stamp == current_stamp()
            and each.columns.keys() == keys
            and all(len(array) == count for array in (*each.columns.values(), *each.arrays.values()))
            and np.isfinite(list(each.columns.values()))[:, each.arrays["flaw"] == 0].all()
            for each, count in zip(analysis.measurements, counts, strict=False)
        )
    ):
        raise RefusedError(
            f"{path.name} gave beats or measurements that do not hold together, and was left out."
        )
