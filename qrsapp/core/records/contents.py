"""What a reader finds in a file, before any lead is chosen or anything is checked."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from qrsapp.core.arrays import Floats
from qrsapp.core.records.marks import Marks

Source = Callable[[int, int, Sequence[int]], Floats]  # (start, stop, rows) -> (row, sample)
Gaps = tuple[tuple[float, float], ...]  # for each: the seconds of signal before it, and its own length

LIKE_MILLIVOLTS = "Not calibrated: scaled by qrsapp to look like mV"  # a comment in the excerpts we write
_NO_IDENTIFIER = re.compile(r"[\W_0x]*|1|12345\d*|n/?a|none|null|no[ _]?(id|pid)|unknown|test|anon[a-z]*")


@dataclass(frozen=True)
class Channel:
    """One signal of a file."""

    name: str
    fs: float  # Hz
    length: int  # the samples that the file holds; 0 if it cannot be read
    scale: float | None  # mV a unit; None if the unit is not a voltage
    calibrated: bool = True  # False: the scale is only the format's default


@dataclass(frozen=True)
class Contents:
    """A file's channels, and what it says about them."""

    channels: Sequence[Channel]
    source: Source  # reads channels of one rate, by their position, in the file's units
    files: tuple[Path, ...] = ()  # those that the signal is read from, if not just the one opened
    all_ecg: bool = False  # every channel is an ECG lead, whatever its name
    lead: str | None = None  # the name of the lead that the user asked for, where the reader renamed it
    has_offset: bool = False  # the values are a converter's counts, and must be centred
    fs_is_guess: bool = False  # the rate is a number in Hz that the file does not call its sampling rate
    footer_rows: int = 0  # the rows of text under the last sample
    claimed_s: float = 0  # how long the header says that the signal is
    gaps: Gaps = ()  # where the clock ran on without samples
    marks: Marks | None = None
    start_s: float | None = None
    first_sample: int = 0
    comments: Sequence[str] = field(default=(), repr=False)  # searched for the patient and their medication
    identifier: str = field(default="", repr=False)  # the patient's, as the file has it
    notes: Sequence[str] = ()


def time_of_day(hours: float, minutes: float, seconds: float) -> float | None:
    """A start time in seconds. None if it is no time, or is 0:00:00, which files write for "unknown"."""
    valid = 0 <= hours < 24 and 0 <= minutes < 60 and 0 <= seconds < 60
    return float(3600 * hours + 60 * minutes + seconds) or None if valid else None


def identifier_digest(identifier: str) -> str | None:
    """A digest of a patient's identifier; None for what devices and anonymisers write in place of one."""
    identifier = identifier.strip().casefold()
    return None if _NO_IDENTIFIER.fullmatch(identifier) else hashlib.sha256(identifier.encode()).hexdigest()
