"""What every reader gives: a recording whose signal is read by window."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.arrays import Floats, Ints, Mask, Texts

_MOST_KEPT = 4_000_000  # samples, over all leads
OTHER_MARKS = "Marks that are neither beats nor episodes were left out"


@dataclass(frozen=True)
class ReadOptions:
    """What the user states about a file. Plain values, kept in the project to open the file again."""

    annotator: str | None = None  # the extension of the annotation file; "none" ignores annotations
    lead: str | None = None  # the lead to measure first
    fs: float | None = None  # Hz, for text files that do not state it
    unit: str | None = None  # "mV", "uV", "V" or "raw", for text files that do not state it
    gain: float | None = None  # raw units per mV
    columns: tuple[str, ...] | None = None  # the signal columns of a text file


@dataclass(frozen=True)
class Annotations:
    """Beats in strictly rising time order, all inside the recording."""

    sample: Ints
    symbol: Texts  # one WFDB beat symbol each; "" where the file gives a time but no class
    accepted: Mask | None = None  # the labels that are marked as a model's accepted suggestions
    annotator: str = ""  # the extension of their file, such as "atr"


@dataclass(frozen=True)
class Recording:
    """The ECG leads of one record. It holds no name, birth date or free text from the source."""

    name: str
    path: Path  # opens it again
    files: tuple[Path, ...]  # every file that the signal is read from
    fs: float  # Hz
    length: int  # samples
    leads: tuple[str, ...]  # ECG only, names unique, the lead to measure first
    source: Callable[[int, int, Sequence[int]], Floats]  # as `read`, on a window inside the recording
    annotations: Annotations | None = None
    patient: str | None = None  # a key shared by the records of one person, where that is known
    beta_blocker: bool | None = None  # None: unknown
    calibrated: bool = True  # False: the source has no unit, and is scaled to look like mV
    simulated: bool = False
    episodes: tuple[Episode, ...] = ()  # the rhythm and signal quality that its annotations state
    start_s: float | None = None  # the time of day of the first sample, in seconds; the date is never read
    notes: tuple[str, ...] = ()  # what was left out or assumed in reading it, a sentence each
    channels: tuple[int, ...] = ()  # each lead's number among the signals of its file
    first_sample: int = 0  # the number that the file gives its first sample, if cut from a longer record
    # Labels of only some beats. The beats are then detected, and `with_events` gives them these labels.
    events: Annotations | None = None
    # A digest of the patient's identifier in the file. A list of identifiers would reverse it, so it is never
    # stored or written out: only a key made from it with a secret is.
    identifier: str | None = field(default=None, repr=False)

    def read(self, start: int, stop: int, leads: Sequence[int] | None = None) -> Floats:
        """Samples `start` to `stop` as float32 mV, a row a lead. NaN in gaps and outside the recording."""
        chosen = range(len(self.leads)) if leads is None else leads
        window = np.empty((len(chosen), stop - start), np.float32)
        first, last = max(start, 0), min(stop, self.length)
        window[:, : first - start] = window[:, max(last - start, 0) :] = np.nan
        if first < last:
            window[:, first - start : last - start] = self.source(first, last, chosen)
        return window


def in_memory(recording: Recording) -> Recording:
    """The recording with its signal read once and kept, unless it is a long one."""
    if recording.length * len(recording.leads) > _MOST_KEPT:
        return recording
    signal = recording.read(0, recording.length)
    return replace(recording, source=lambda start, stop, leads: signal[list(leads), start:stop])


def worth_telling(notes: Iterable[str]) -> list[str]:
    """The notes to show unasked. That WFDB's own comments and artefact marks are left out is usual."""
    return [each for each in notes if not each.startswith(OTHER_MARKS) or "“other”" in each]


def noted(recording: Recording, *notes: str) -> Recording:
    """The recording with further notes on how it was read."""
    return replace(recording, notes=(*recording.notes, *notes))
