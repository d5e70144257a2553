"""WFDB records, in every layout that the wfdb library reads."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import wfdb
from wfdb import MultiSegmentHeader, SingleSegmentHeader

from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.records.leads import Channel, choose_leads, in_millivolts, millivolts_per
from qrsapp.core.records.patient import SIMULATED, patient_key, takes_beta_blocker
from qrsapp.core.records.recording import ReadOptions, Recording, time_of_day
from qrsapp.core.records.refusals import check_channels, check_size, cut_short, reading

_ABSENT = "~"  # in place of a segment's or a signal file's name
_MOST_FRAMES = 1 << 36
_MOST_HEADER_BYTES = 20_000_000


@dataclass(frozen=True)
class _Source:
    path: Path
    channels: tuple[int, ...]
    per_frame: int

    def __call__(self, start: int, stop: int, leads: Sequence[int]) -> Floats:
        first, skip = divmod(start, self.per_frame)
        wanted = sorted({self.channels[lead] for lead in leads})
        with reading(self.path, "has a damaged or truncated signal file"):
            values = _frames(self.path, first, -(-stop // self.per_frame), wanted)
        return np.array(
            [values[wanted.index(self.channels[lead])][skip : skip + stop - start] for lead in leads]
        )


def open_wfdb(path: Path, options: ReadOptions) -> tuple[Recording, None]:
    """Open a `.hea` header or a `.wfdb` archive."""
    header = _header(path)
    check_channels(path, header.n_signals)
    parts = _parts(path, header)
    layout = next(iter(parts.values()), None)
    channels = [
        Channel(index, signal.name or "", signal.units or "mV", header.fs * (signal.samples_per_frame or 1))
        for index, signal in enumerate(layout.signals if layout else ())
    ]
    if len(channels) != header.n_signals:
        raise InputError(f"{path.name} announces {header.n_signals} signals but describes {len(channels)}.")
    leads = choose_leads(path, channels, options.lead)
    _check_units(path, parts.values(), leads)
    per_frame = round(leads[0].fs / header.fs)
    length = _count_frames(path, header) * per_frame
    check_size(path, leads[0].fs, length, len(channels))
    files = [path]
    if path.suffix != ".wfdb":
        for part_path, part in parts.items():
            files += [part_path, *_whole_signal_files(part_path, part)]
    source = _Source(path, tuple(lead.index for lead in leads), per_frame)
    source(length - 1, length, range(len(leads)))
    comments = [comment.strip() for comment in header.comments]
    recording = Recording(
        name=path.stem,
        path=path,
        files=tuple(dict.fromkeys(files)),
        fs=float(leads[0].fs),
        length=length,
        leads=tuple(lead.name for lead in leads),
        source=source,
        patient=patient_key(path, comments),
        beta_blocker=takes_beta_blocker(comments),
        simulated=SIMULATED in comments,
        start_s=(at := header.base_time)
        and time_of_day(at.hour, at.minute, at.second + at.microsecond / 1e6),
        channels=source.channels,
    )
    return in_millivolts(recording, [millivolts_per(lead.unit) for lead in leads]), None


def member_files(path: Path) -> list[Path]:
    """The segment headers and signal files that a header names. None, if it cannot be read."""
    try:
        header = _header(path)
    except InputError:
        return []
    if isinstance(header, MultiSegmentHeader):
        return [path.parent / f"{part.name}.hea" for part in header.segments if part.name != path.stem]
    return [path.parent / signal.file_name for signal in header.signals if signal.file_name]


def _header(path: Path, segment: str | None = None) -> SingleSegmentHeader | MultiSegmentHeader:
    if "::" in str(path):  # wfdb would take the path for a chain of addresses
        raise InputError(f"{path.name} cannot be read from a path that holds “::”. Rename its folder.")
    with reading(path, "is damaged, or is not a WFDB header"):
        if path.suffix != ".wfdb" and path.stat().st_size > _MOST_HEADER_BYTES:
            raise InputError(f"{path.name} is too large to be a WFDB header.")
        return wfdb.read_header(path, segment=segment)


def _parts(path: Path, header: SingleSegmentHeader | MultiSegmentHeader) -> dict[Path, SingleSegmentHeader]:
    """The headers that describe signals, by their path. The first one lays out the record's channels."""
    if isinstance(header, SingleSegmentHeader):
        return {path: header}
    parts = {}
    for name in dict.fromkeys(segment.name for segment in header.segments if segment.name != _ABSENT):
        part_path = path.parent / f"{name}.hea"
        part = _header(path, name) if path.suffix == ".wfdb" else _header(part_path)
        if isinstance(part, MultiSegmentHeader):
            raise InputError(f"{path.name} has a segment that is itself made of segments.")
        parts[part_path] = part
    return parts


def _check_units(path: Path, parts: Collection[SingleSegmentHeader], leads: Sequence[Channel]) -> None:
    """wfdb joins segments as they are, and we convert a lead by one factor."""
    for lead in leads if len(parts) > 1 else ():
        signals = (signal for part in parts for signal in part.signals if signal.name == lead.name)
        if len({millivolts_per(signal.units or "mV") for signal in signals}) > 1:
            raise InputError(f"{path.name}: the lead {lead.name} changes its unit between segments.")


def _count_frames(path: Path, header: SingleSegmentHeader | MultiSegmentHeader) -> int:
    if header.n_frames:
        return int(header.n_frames)
    if isinstance(header, MultiSegmentHeader):
        return sum(segment.n_frames for segment in header.segments)
    # The header leaves the length to the signal file, which wfdb would tell only by reading it whole.
    with reading(path):
        return bisect_left(range(_MOST_FRAMES), True, key=lambda frame: not _has_frame(path, frame, 0))


def _has_frame(path: Path, frame: int, channel: int) -> bool:
    try:
        _frames(path, frame, frame + 1, [channel])
    except (ValueError, RuntimeError, EOFError):
        return False
    return True


def _whole_signal_files(path: Path, header: SingleSegmentHeader) -> list[Path]:
    """A header's signal files, each shown to be complete by reading its last frame."""
    files = {
        path.parent / signal.file_name: index
        for index, signal in enumerate(header.signals)
        if signal.file_name and signal.file_name != _ABSENT
    }
    for file, channel in files.items():
        with reading(file):
            file.open("rb").close()
            if header.n_frames and not _has_frame(path, header.n_frames - 1, channel):
                raise cut_short(file)
    return list(files)


def _frames(path: Path, start: int, stop: int, channels: list[int]) -> Sequence[Floats]:
    record = wfdb.read_record(
        path, layout="expanded", start=start, stop=stop, channels=channels, resolution=32
    )
    values: Sequence[Floats] = record.signals.values
    return values
