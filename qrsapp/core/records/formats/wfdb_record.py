"""WFDB records, in every layout that the wfdb library reads."""

import atexit
import os
import re
import shutil
from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np
import wfdb
from wfdb import MultiSegmentHeader, SingleSegmentHeader

from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.records.contents import LIKE_MILLIVOLTS, Channel, Contents, time_of_day
from qrsapp.core.records.folders import in_any_case
from qrsapp.core.records.leads import millivolts_per, names_other_signal
from qrsapp.core.records.recording import ReadOptions
from qrsapp.core.records.refusals import check_channels, check_gaps, cut_short, reading

_ABSENT = "~"  # in place of a segment's or a signal file's name
_NULL_FORMAT = "0"  # of a signal that has no samples
_MOST_FRAMES = 1 << 36
_ZERO_LENGTH = re.compile(r"\A((?:\s*#.*\n)*\s*[^\s/#]+(?:[ \t]+\S+){2}[ \t]+)0+(?!\S)")
_MOST_HEADER_BYTES = 20_000_000
_MOST_SKEW = 1_000_000  # frames; wfdb reads that many more for every window
_MOST_SAMPLES_PER_FRAME = 100_000

_Header: TypeAlias = SingleSegmentHeader | MultiSegmentHeader


@dataclass(frozen=True)
class _Source:
    path: Path
    tidied: bool  # read through `_tidy_copy`
    per_frame: tuple[int, ...]  # the samples of each channel

    def __call__(self, start: int, stop: int, channels: Sequence[int]) -> Floats:
        per_frame, wanted = self.per_frame[channels[0]], sorted(set(channels))
        first, skip = divmod(start, per_frame)
        with reading(self.path, "has a damaged or truncated signal file"):
            path = _tidy_copy(self.path) if self.tidied else self.path
            values = _frames(path, first, -(-stop // per_frame), wanted)
        return np.array([values[wanted.index(channel)][skip : skip + stop - start] for channel in channels])


def open_wfdb(path: Path, options: ReadOptions) -> Contents:
    """Read a `.hea` header or a `.wfdb` archive."""
    try:
        return _contents(path, path)
    except InputError:
        if path.suffix.casefold() != ".hea":
            raise
        return _contents(path, _tidy_copy(path))


def member_files(path: Path) -> list[Path]:
    """The segment headers and signal files that a header names. None, if it cannot be read."""
    for locate in (Path, _tidy_copy):
        with suppress(InputError):
            names = _members(_header(locate(path)))
            return [in_any_case(path.parent / name) for name in names if name != f"{path.stem}.hea"]
    return []


def _contents(path: Path, readable: Path) -> Contents:
    header = _header(readable)
    check_channels(path, header.n_signals)
    parts = _parts(readable, header)
    signals = next(iter(parts.values())).signals if parts else ()
    if len(signals) != header.n_signals:
        raise InputError(f"{path.name} announces {header.n_signals} signals but describes {len(signals)}.")
    _check_signals(path, parts.values())
    claimed, frames = _count_frames(readable, header, parts)
    comments = [comment.strip() for comment in header.comments]
    per_frame = tuple(signal.samples_per_frame or 1 for signal in signals)
    channels = []
    for signal, count in zip(signals, per_frame, strict=True):
        held = [each for part in parts.values() for each in part.signals if each.name == signal.name]
        held = [each for each in ([signal] if len(parts) == 1 else held) if each.format != _NULL_FORMAT]
        scale = 1.0 if LIKE_MILLIVOLTS in comments else millivolts_per(signal.units or "mV")
        calibrated = all(each.adc_gain for each in held) and LIKE_MILLIVOLTS not in comments
        channels.append(
            Channel(
                signal.name or "",
                header.fs * count,
                frames.get(signal.file_name, frames[None]) * count * bool(held),
                scale,
                calibrated,
            )
        )
    names = [name for file, part in parts.items() for name in (file.name, *_members(part))]
    files = (
        [] if path.suffix == ".wfdb" else [in_any_case(path.parent / name) for name in dict.fromkeys(names)]
    )
    files = [file for file in files if file.exists()]
    start = header.base_time
    return Contents(
        channels,
        _Source(path, readable != path, per_frame),
        tuple(dict.fromkeys([path, *files])),
        claimed_s=claimed / header.fs,
        start_s=start and time_of_day(start.hour, start.minute, start.second + start.microsecond / 1e6),
        comments=comments,
    )


def _tidy_copy(path: Path) -> Path:
    """A header as wfdb needs it, in a temporary folder with links to its signal files.

    wfdb refuses a byte order mark, and finds no file whose name is in another letter case. It takes a
    length of 0 at its word, though that means "unknown", so the copy claims `_MOST_FRAMES`.
    """
    with reading(path):
        return Path(_tidy_folder(path, path.stat().st_mtime_ns).name, f"{path.stem}.hea")


@cache
def _tidy_folder(path: Path, changed: int) -> TemporaryDirectory[str]:
    from qrsapp.core.records.text.sheet import read_text

    folder, names = TemporaryDirectory(prefix="qrsapp-"), [f"{path.stem}.hea"]
    atexit.register(folder.cleanup)
    for name in names:
        source, copy = in_any_case(path.with_name(name)), Path(folder.name, name)
        if name.endswith(".hea"):
            _check_header_size(source)
            with read_text(source).open() as stream:
                text = stream.read()
            is_record = name == names[0]  # a layout segment's length really is 0
            copy.write_text(_ZERO_LENGTH.sub(rf"\g<1>{_MOST_FRAMES}", text) if is_record else text, "utf-8")
            names += [member for member in _members(_header(copy)) if member not in names]
        elif source.exists() and os.name == "nt":  # Windows lets few users make links
            shutil.copyfile(source, copy)
        elif source.exists():
            copy.symlink_to(source)
    return folder


def _members(header: _Header) -> list[str]:
    if isinstance(header, MultiSegmentHeader):
        return list(dict.fromkeys(f"{part.name}.hea" for part in header.segments if part.name != _ABSENT))
    return list(
        dict.fromkeys(each.file_name for each in header.signals if each.file_name not in (None, _ABSENT))
    )


def _check_header_size(path: Path) -> None:
    if path.suffix != ".wfdb" and path.stat().st_size > _MOST_HEADER_BYTES:
        raise InputError(f"{path.name} is too large to be a WFDB header.")


def _header(path: Path, segment: str | None = None) -> _Header:
    if "::" in str(path):  # wfdb would take the path for a chain of addresses
        raise InputError(f"{path.name} cannot be read from a path that holds “::”. Rename its folder.")
    with reading(path, "is damaged, or is not a WFDB header"):
        _check_header_size(path)
        return wfdb.read_header(path, segment=segment)


def _parts(path: Path, header: _Header) -> dict[Path, SingleSegmentHeader]:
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


def _check_signals(path: Path, parts: Collection[SingleSegmentHeader]) -> None:
    """Refuse what would exhaust wfdb, and a lead whose segments it would join in different units."""
    scales: dict[str, float | None] = {}
    for signal in (signal for part in parts for signal in part.signals):
        if (signal.skew or 0) > _MOST_SKEW:
            raise InputError(f"{path.name} claims a skew of {signal.skew:,}; the limit is {_MOST_SKEW:,}.")
        if (signal.samples_per_frame or 1) > _MOST_SAMPLES_PER_FRAME:
            raise InputError(
                f"{path.name} claims more samples a frame than the limit of {_MOST_SAMPLES_PER_FRAME:,}."
            )
        scale = millivolts_per(signal.units or "mV")
        may_be_lead = len(parts) > 1 and not names_other_signal(signal.name or "")
        if may_be_lead and scales.setdefault(signal.name or "", scale) != scale:
            raise InputError(f"{path.name}: the lead {signal.name} changes its unit between segments.")


def _count_frames(
    path: Path, header: _Header, parts: dict[Path, SingleSegmentHeader]
) -> tuple[int, dict[str | None, int]]:
    """The frames that a header claims, and those held: by signal file, and under None for any other channel.

    A record of segments ends where the first of its signal files falls short.
    """
    if isinstance(header, SingleSegmentHeader):
        claimed = 0 if header.n_frames == _MOST_FRAMES else header.n_frames or 0
        return claimed, {None: 0, **_frames_held(path, header)}
    absent = sum(segment.n_frames for segment in header.segments if segment.name == _ABSENT)
    total = sum(segment.n_frames for segment in header.segments)
    check_gaps(path, total - absent, absent)
    claimed, held = header.n_frames or total, 0
    for segment in header.segments:
        file = path.parent / f"{segment.name}.hea"
        is_file = file in parts and segment.n_frames and path.suffix != ".wfdb"
        count = (
            min(segment.n_frames, *_frames_held(file, parts[file]).values()) if is_file else segment.n_frames
        )
        held += count
        if count < segment.n_frames:
            break
    return claimed, {None: min(held, claimed)}


def _frames_held(path: Path, header: SingleSegmentHeader) -> dict[str | None, int]:
    """How many frames each signal file holds. wfdb would tell that only by reading them whole."""
    channels = {each.file_name: n for n, each in enumerate(header.signals) if each.format != _NULL_FORMAT}
    if not channels:
        raise InputError(f"{path.name} describes only null signals, and holds no samples.")
    claimed, held = min(header.n_frames or _MOST_FRAMES, _MOST_FRAMES), dict.fromkeys(channels, 0)
    for name, channel in channels.items():
        with reading(file := path if path.suffix == ".wfdb" else path.parent / str(name)):
            if in_any_case(file).exists() or len(channels) == 1:
                file.open("rb").close()
                is_missing = partial(_lacks_frame, path, channel)
                held[name] = (
                    bisect_left(range(claimed), True, key=is_missing) if is_missing(claimed - 1) else claimed
                )
    if not any(held.values()):
        with reading(file):
            file.stat()
        raise cut_short(file)
    return held


def _lacks_frame(path: Path, channel: int, frame: int) -> bool:
    try:
        _frames(path, frame, frame + 1, [channel])
    except (ValueError, RuntimeError, EOFError):
        return True
    return False


def _frames(path: Path, start: int, stop: int, channels: list[int]) -> Sequence[Floats]:
    record = wfdb.read_record(
        path, layout="expanded", start=start, stop=stop, channels=channels, resolution=32
    )
    values: Sequence[Floats] = record.signals.values
    return values
