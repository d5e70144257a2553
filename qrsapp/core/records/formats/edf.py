"""EDF, EDF+ and BDF. edfio parses a few data records at a time, so no file is ever held whole."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import edfio
import numpy as np

from qrsapp.core.annotations.symbols import BEAT_SYMBOLS
from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.records.contents import Channel, Contents, Gaps, time_of_day
from qrsapp.core.records.episode_marks import KIND_OF_WORD, RHYTHM_CODE
from qrsapp.core.records.leads import millivolts_per
from qrsapp.core.records.marks import EVENTS, Mark, Marks
from qrsapp.core.records.recording import ReadOptions
from qrsapp.core.records.refusals import check_channels, cut_short, reading

# Byte positions in the header (Kemp et al., 1992). Each signal adds another 256 bytes.
_BLOCK = 256
_IDENTITY = slice(8, 176)  # patient, recording and date
_TIME = slice(176, 184)
_HEADER_BYTES = slice(184, 192)
_KIND = slice(192, 197)
_RECORDS = slice(236, 244)
_SIGNALS = slice(252, 256)
_BEFORE_SAMPLE_COUNTS = 216  # bytes a signal
_LABEL_BYTES = 16
_AS_SPECIFIED = bytes.maketrans(b"\0,", b" .")  # some recorders pad with zeros, or write decimal commas
_ANONYMOUS = b"X X X X".ljust(80) + b"Startdate X X X X".ljust(80) + b"01.01.85"
_FAULT = "is damaged, or is not an EDF or BDF file"
_PIECE_BYTES = 1 << 21
_ROUNDING_S = 0.002
# A time-stamped annotation list (EDF+ specification, 2.2.2): onset, duration and texts.
_TIMED_LIST = re.compile(r"(?<![^\0])([+-]\d{1,12}(?:\.\d*)?)(?:\x15(\d{1,12}(?:\.\d*)?))?\x14([^\0]*)")
_BEAT_WORDS = {
    "": ("qrs", "r", "r peak", "r-peak", "r wave", "r-onset"),
    "N": ("normal", "sinus"),
    "S": ("sve", "sveb", "svpb", "supraventricular", "supraventricular premature"),
    "A": ("pac", "apc", "atrial premature", "premature atrial contraction"),
    "V": ("pvc", "ve", "veb", "vpb", "vpc", "ventricular", "premature ventricular contraction"),
    "F": ("fusion",),
    "/": ("paced",),
}
_SYMBOL_OF = {word: symbol for symbol, words in _BEAT_WORDS.items() for word in words}


@dataclass(frozen=True)
class _File:
    path: Path
    header: bytes = field(repr=False)  # without the patient's identity
    record_bytes: int
    records: int
    texts: tuple[slice, ...]  # the bytes of a data record that hold annotations

    def read(self, first: int, stop: int) -> bytes:
        """The bytes of data records `first` to `stop`."""
        with reading(self.path), self.path.open("rb") as stream:
            stream.seek(len(self.header) + first * self.record_bytes)
            data = stream.read((stop - first) * self.record_bytes)
        if len(data) < (stop - first) * self.record_bytes:
            raise cut_short(self.path)
        return data

    def piece(self, first: int, stop: int) -> edfio.Edf | edfio.Bdf:
        """Data records `first` to `stop`, as a file of their own."""
        header = bytearray(self.header)
        header[_RECORDS] = b"%-8d" % (stop - first)
        with reading(self.path, _FAULT):
            parse = edfio.read_bdf if header[0] == 0xFF else edfio.read_edf
            return parse(bytes(header) + self.read(first, stop), header_encoding="latin-1")

    def spans(self, first: int, stop: int) -> Iterator[tuple[int, int]]:
        """Runs of data records that are small enough to hold."""
        step = max(_PIECE_BYTES // self.record_bytes, 1)
        return ((start, min(start + step, stop)) for start in range(first, stop, step))


@dataclass(frozen=True)
class _Source:
    file: _File
    per_record: tuple[int, ...]  # the samples of each channel

    def __call__(self, start: int, stop: int, channels: Sequence[int]) -> Floats:
        per_record = self.per_record[channels[0]]
        first, skip = divmod(start, per_record)
        pieces = (self.file.piece(*span).signals for span in self.file.spans(first, -(-stop // per_record)))
        with reading(self.file.path, _FAULT):
            parts = [np.array([signals[n].data for n in channels], np.float32) for signals in pieces]
        return np.concatenate(parts, axis=1)[:, skip : skip + stop - start]


def open_edf(path: Path, options: ReadOptions) -> Contents:
    """Read the header and the annotations."""
    file, claimed, identifier = _open(path)
    with reading(path, _FAULT):
        first = file.piece(0, 1)
        signals: Sequence[edfio.EdfSignal | edfio.BdfSignal] = first.signals
        channels = []
        for each in signals:
            has_range = each.digital_min != each.digital_max and each.physical_min != each.physical_max
            length = file.records * each.samples_per_data_record * has_range
            channels.append(
                Channel(each.label, each.sampling_frequency, length, millivolts_per(each.physical_dimension))
            )
        interrupted = file.header[_KIND].endswith(b"+D")
        onsets, marks = _annotations(file) if interrupted or options.annotator != "none" else ([], None)
        fastest = max((channel.fs for channel in channels), default=1)
        gaps = _gaps(file, onsets, first.data_record_duration, fastest) if interrupted and onsets else ()
    has_more = path.stat().st_size >= len(file.header) + (file.records + 1) * file.record_bytes
    start = re.fullmatch(rb"(\d\d)\D(\d\d)\D(\d\d)", file.header[_TIME])
    return Contents(
        channels,
        _Source(file, tuple(each.samples_per_data_record for each in signals)),
        claimed_s=claimed * first.data_record_duration,
        gaps=gaps,
        marks=marks,
        start_s=time_of_day(*map(int, start.groups())) if start else None,
        identifier=identifier,
        notes=["The file holds more data than its header states, and the rest was left out."] * has_more,
    )


def _open(path: Path) -> tuple[_File, int, str]:
    """The file, the data records it claims (-1 if its recorder never said), and an EDF+ patient code."""
    with reading(path, _FAULT), path.open("rb") as stream:
        header = bytearray(stream.read(_BLOCK).translate(_AS_SPECIFIED))
        count, claimed = int(header[_SIGNALS]), int(header[_RECORDS].strip() or -1)
        if count < 1 or header[0] not in b"0\xff":
            raise InputError(f"{path.name} {_FAULT}.")
        check_channels(path, count - 1)  # one may hold annotations
        header += stream.read(_LABEL_BYTES * count).replace(b"\0", b" ")
        header += stream.read((_BLOCK - _LABEL_BYTES) * count).translate(_AS_SPECIFIED)
        if len(header) < _BLOCK * (count + 1):
            raise cut_short(path)
        code = header[_IDENTITY].partition(b" ")[0].decode("latin-1") if b"+" in header[_KIND] else ""
        header[_IDENTITY], header[_HEADER_BYTES] = _ANONYMOUS, b"%-8d" % len(header)
        counts = header[_BLOCK + _BEFORE_SAMPLE_COUNTS * count :]
        samples = [int(counts[8 * signal : 8 * signal + 8]) for signal in range(count)]
        if min(samples) < 0 or not any(samples):
            raise InputError(f"{path.name} {_FAULT}.")
        bounds = [0, *accumulate(each * (3 if header[0] == 0xFF else 2) for each in samples)]
        labels = (header[_BLOCK + _LABEL_BYTES * signal :][:_LABEL_BYTES].strip() for signal in range(count))
        texts = [
            slice(*bounds[n : n + 2]) for n, label in enumerate(labels) if label[1:] == b"DF Annotations"
        ]
        record_bytes = bounds[-1]
        held = (path.stat().st_size - len(header)) // record_bytes
    if not held:
        raise cut_short(path)
    records = min(held, claimed) if claimed > 0 else held
    return _File(path, bytes(header), record_bytes, records, tuple(texts)), claimed, code


def _annotations(file: _File) -> tuple[list[float], Marks]:
    """The start of each data record, and the annotations, both in seconds from the first record's start.

    edfio refuses all annotations for one that is not UTF-8, and does not tell where the records start.
    """
    onsets: list[float] = []
    marks = []
    for span in file.spans(0, file.records) if file.texts else ():
        data = memoryview(file.read(*span))
        for start in range(0, len(data), file.record_bytes):
            text = b"".join(data[start : start + file.record_bytes][part] for part in file.texts)
            lists = _TIMED_LIST.findall(text.decode(errors="replace"))
            onsets += [float(onset) for onset, _, _ in lists[:1]]
            for onset, duration, words in lists:
                for word in filter(None, map(str.strip, words.split("\x14"))):
                    marks.append(
                        Mark(float(onset) - onsets[0], _symbol(word), word, duration=float(duration or 0))
                    )
    symbols = {mark.symbol for mark in marks} & {*BEAT_SYMBOLS}
    if "n" in symbols and not any(map(str.isupper, symbols)):  # typed in lower case, not escape beats
        marks = [
            each._replace(symbol=each.symbol.upper()) if len(each.symbol) == 1 else each for each in marks
        ]
    if symbols == {"R"}:  # R waves, not a bundle branch block
        marks = [mark._replace(symbol="") if mark.symbol == "R" else mark for mark in marks]
    return onsets, Marks.of(EVENTS, marks, fs=1)


def _symbol(word: str) -> str:
    """The WFDB symbol for an annotation that names a beat or a rhythm; any other stays as it is."""
    if RHYTHM_CODE.match(word) or (len(word) > 1 and word.casefold() in KIND_OF_WORD):
        return "+"
    return word if word in {*BEAT_SYMBOLS} else _SYMBOL_OF.get(word.casefold().removesuffix(" beat"), word)


def _gaps(file: _File, onsets: list[float], record_s: float, fs: float) -> Gaps:
    """Where a data record starts later than the one before it ends, by more than rounding explains."""
    late = np.diff(onsets) - record_s
    rounding = max(1 / fs, _ROUNDING_S)
    if len(onsets) != file.records or (late < -rounding).any():
        raise InputError(
            f"{file.path.name} is an interrupted recording (EDF+D) whose times are out of order."
        )
    return tuple(((record + 1) * record_s, late[record]) for record in np.flatnonzero(late > rounding))
