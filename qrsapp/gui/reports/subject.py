"""What a record's report is about, fixed at one moment."""

from dataclasses import dataclass, replace
from typing import Self

from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.ecg.rhythm.findings import Finding
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project import Project
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.queries.waveforms import typical_beats
from qrsapp.core.records import Recording


@dataclass(frozen=True, eq=False)
class Subject:
    """A record with its signal and its rhythm."""

    state: State  # with its labels in the clinical classes
    position: int
    recording: Recording
    rhythm: Rhythm
    typical: tuple[Finding, ...]  # a typical beat of each class

    @classmethod
    def of(cls, project: Project, name: str, progress: Progress = SILENT) -> Self:
        """Open the record's signal and work out its figures."""
        state, recording = project.state, project.recording(name, progress)
        rhythm = state.rhythm(name)
        _ = rhythm.summary
        clinical = replace(state, labels=replace(state.labels, scheme=CLINICAL))
        return cls(clinical, state.position(name), recording, rhythm, typical_beats(state, name))

    @property
    def record(self) -> Record:
        """The record as the project knows it."""
        return self.state.records[self.position]
