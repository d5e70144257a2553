"""Biopac AcqKnowledge files, read by bioread. It reads a channel only whole, so the last few are cached."""

import io
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from bioread.header_reader import GraphHeaderReader
from bioread.reader import Reader

from qrsapp.core import limits
from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.records.contents import Channel, Contents
from qrsapp.core.records.leads import millivolts_per
from qrsapp.core.records.recording import ReadOptions
from qrsapp.core.records.refusals import check_channels, reading

_FAULT = "is damaged, or is not a Biopac AcqKnowledge file"
_LARGEST = 1e30  # of a sample: well inside float32
_CHUNK_BYTES = 4096
_HEADER_BYTES = 256  # a shorter read is of a marker or another header
_MOST_HEADERS = 5_000  # before the data, where bioread searches for the channels' types
_MOST_MARKER_HEADERS = 20_000
logging.getLogger("bioread").disabled = True  # it prints parts of the file


class _Stream(io.FileIO):
    """A file that ends bioread's search for markers, which goes on for as many as a damaged count says.

    Markers follow the data. Only in a compressed file must they be read, since there they come first.
    """

    reader: Any = None
    _headers = 0

    def read(self, size: int | None = -1, /) -> bytes:
        start, length = (getattr(self.reader, name, None) for name in ("data_start_offset", "data_length"))
        if start and length and self.tell() >= start + length:
            raise EOFError
        data = super().read(size)
        self._headers += len(data) < _HEADER_BYTES
        if (size and not data) or self._headers == (_MOST_MARKER_HEADERS if start else _MOST_HEADERS):
            raise EOFError
        return data


class _Reader(Reader):  # type: ignore[misc]
    def __init__(self, stream: _Stream) -> None:
        super().__init__(stream)
        stream.reader = self


@dataclass(frozen=True, eq=False)
class _Source:
    path: Path
    is_short: bool

    def __call__(self, start: int, stop: int, channels: Sequence[int]) -> Floats:
        return np.array([_channel(self, channel)[start:stop] for channel in channels])


@lru_cache(maxsize=12)
def _channel(source: _Source, number: int) -> Floats:
    with reading(source.path, _FAULT), _Stream(source.path) as stream, np.errstate(all="ignore"):
        if source.is_short:
            reader, parts = _Reader.read_headers(stream), []
            with suppress(ValueError, EOFError):  # at the chunk where the file ends
                for chunks in reader.stream([number], _CHUNK_BYTES):
                    parts.append(chunks[number].buffer.copy())
            channel = reader.datafile.channels[number]
            data = np.concatenate(parts) * channel.raw_scale_factor + channel.raw_offset
        else:
            data = _Reader.read(stream, [number]).datafile.channels[number].data
        return np.where(np.abs(data) < _LARGEST, data, np.nan).astype(np.float32)


def open_biopac(path: Path, options: ReadOptions) -> Contents:
    """Read the headers of an `.acq` file. Its markers and journal are free text, and are not kept."""
    with reading(path, _FAULT), _Stream(path) as stream:
        graph = GraphHeaderReader.bootstrap(stream)  # bioread would take minutes over thousands of headers
        check_channels(path, max(graph.channel_count, graph.expected_padding_headers))
        reader = _Reader.read_headers(stream)
        channels = reader.datafile.channels
        if max(each.data_length for each in channels) > limits.MAX_WHOLE_FILE_BYTES:
            raise InputError(
                f"{path.name} has a channel over the limit of {limits.MAX_WHOLE_FILE_BYTES >> 20} MB."
            )
        source = _Source(path, reader.data_start_offset + reader.data_length > path.stat().st_size)
        lengths = [
            len(_channel(source, n)) if source.is_short else c.point_count for n, c in enumerate(channels)
        ]
        return Contents(
            [
                Channel(each.name, each.samples_per_second, length, millivolts_per(each.units))
                for each, length in zip(channels, lengths, strict=True)
            ],
            source,
            claimed_s=min(each.point_count / each.samples_per_second for each in channels),
        )
