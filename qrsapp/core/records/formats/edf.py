"""EDF, EDF+ and BDF. edfio parses a few data records at a time, so no file is ever held whole."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import edfio
import numpy as np

from qrsapp.core.annotations.symbols import BEAT_SYMBOLS
from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.records.episode_marks import KIND_OF_WORD, RHYTHM_CODE
from qrsapp.core.records.leads import Channel, choose_leads, in_millivolts, millivolts_per
from qrsapp.core.records.marks import Mark, Marks
from qrsapp.core.records.patient import patient_key
from qrsapp.core.records.recording import ReadOptions, Recording, time_of_day
from qrsapp.core.records.refusals import check_channels, check_size, cut_short, reading

# Byte positions in the header (Kemp et al., 1992). Each signal adds another 256 bytes.
_BLOCK = 256
_IDENTITY = slice(8, 176)  # patient, recording and date
_TIME = slice(176, 184)
_KIND = slice(192, 197)
_RECORDS = slice(236, 244)
_SIGNALS = slice(252, 256)
_BEFORE_SAMPLE_COUNTS = 216  # bytes a signal
_ANONYMOUS = b"X X X X".ljust(80) + b"Startdate X X X X".ljust(80) + b"01.01.85"
_FAULT = "is damaged, or is not an EDF or BDF file"
_PIECE_BYTES = 1 << 21
_BEAT_WORDS = {
    "": ("qrs", "r", "r peak", "r-peak", "r wave", "r-onset"),
    "N": ("normal", "sinus"),
    "S": ("sve", "sveb", "svpb", "supraventricular", "supraventricular premature"),
    "A": ("pac", "apc", "atrial premature", "premature atrial contraction"),
    "V": ("pvc", "ve", "veb", "vpb", "ventricular", "premature ventricular contraction"),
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

    def piece(self, first: int, stop: int) -> edfio.Edf | edfio.Bdf:
        """Data records `first` to `stop`, as a file of their own."""
        header = bytearray(self.header)
        header[_RECORDS] = b"%-8d" % (stop - first)
        with reading(self.path, _FAULT), self.path.open("rb") as stream:
            stream.seek(len(header) + first * self.record_bytes)
            data = stream.read((stop - first) * self.record_bytes)
            if len(data) < (stop - first) * self.record_bytes:
                raise cut_short(self.path)
            read = edfio.read_bdf if header[0] == 0xFF else edfio.read_edf
            return read(bytes(header) + data, header_encoding="latin-1")

    def spans(self, first: int, stop: int) -> Iterator[tuple[int, int]]:
        step = max(_PIECE_BYTES // self.record_bytes, 1)
        return ((start, min(start + step, stop)) for start in range(first, stop, step))


@dataclass(frozen=True)
class _Source:
    file: _File
    channels: tuple[int, ...]
    per_record: int

    def __call__(self, start: int, stop: int, leads: Sequence[int]) -> Floats:
        first, skip = divmod(start, self.per_record)
        pieces = (
            self.file.piece(*span).signals for span in self.file.spans(first, -(-stop // self.per_record))
        )
        parts = [np.array([signals[self.channels[n]].data for n in leads], np.float32) for signals in pieces]
        return np.concatenate(parts, axis=1)[:, skip : skip + stop - start]


def open_edf(path: Path, options: ReadOptions) -> tuple[Recording, Marks | None]:
    file, claimed = _open(path)
    with reading(path, _FAULT):
        signals: Sequence[edfio.EdfSignal | edfio.BdfSignal] = file.piece(0, 1).signals
        channels = [
            Channel(n, s.label, s.physical_dimension, s.sampling_frequency) for n, s in enumerate(signals)
        ]
        leads = choose_leads(path, channels, options.lead)
        for lead in leads:
            signal = signals[lead.index]
            if signal.digital_min == signal.digital_max or signal.physical_min == signal.physical_max:
                raise InputError(f"{path.name} gives no range of values for the channel {lead.name}.")
        per_record = signals[leads[0].index].samples_per_data_record
    check_size(path, leads[0].fs, max(claimed, file.records) * per_record, len(channels))
    if file.records < claimed:
        raise cut_short(path)
    recording = Recording(
        name=path.stem,
        path=path,
        files=(path,),
        fs=leads[0].fs,
        length=file.records * per_record,
        leads=tuple(lead.name for lead in leads),
        source=_Source(file, tuple(lead.index for lead in leads), per_record),
        patient=patient_key(path),
        start_s=(at := re.fullmatch(rb"(\d\d)\D(\d\d)\D(\d\d)", file.header[_TIME]))
        and time_of_day(*map(int, at.groups())),
        channels=tuple(lead.index for lead in leads),
    )
    with reading(path, "has damaged annotations"):
        if file.header[_KIND].endswith(b"+D"):
            _check_continuous(file)
        wanted = not options.annotator and b"DF Annotations" in file.header
        marks = _marks(file, recording.fs, per_record) if wanted else None
    return in_millivolts(recording, [millivolts_per(lead.unit) for lead in leads]), marks


def _open(path: Path) -> tuple[_File, int]:
    """The file, and the number of data records it claims: -1 if its recorder never filled that in."""
    with reading(path, _FAULT), path.open("rb") as stream:
        header = bytearray(stream.read(_BLOCK))
        count, claimed = int(header[_SIGNALS]), int(header[_RECORDS])
        if count < 1 or header[0] not in b"0\xff":
            raise InputError(f"{path.name} {_FAULT}.")
        check_channels(path, count - 1)  # one may hold annotations
        header += stream.read(_BLOCK * count)
        if len(header) < _BLOCK * (count + 1):
            raise cut_short(path)
        header[_IDENTITY] = _ANONYMOUS
        counts = header[_BLOCK + _BEFORE_SAMPLE_COUNTS * count :]
        samples = [int(counts[8 * signal : 8 * signal + 8]) for signal in range(count)]
        if min(samples) < 1:
            raise InputError(f"{path.name} {_FAULT}.")
        record_bytes = sum(samples) * (3 if header[0] == 0xFF else 2)
        held = (path.stat().st_size - len(header)) // record_bytes
    if not held:
        raise cut_short(path)
    return _File(path, bytes(header), record_bytes, min(held, claimed) if claimed > 0 else held), claimed


def _check_continuous(file: _File) -> None:
    for first, stop in file.spans(0, file.records):
        if not file.piece(max(first - 1, 0), stop).is_continuous:
            raise InputError(
                f"{file.path.name} is an interrupted recording (EDF+D). "
                "Export each unbroken part as its own file."
            )


def _marks(file: _File, fs: float, per_record: int) -> Marks:
    """The annotations, with a WFDB symbol for each that names a beat or a rhythm."""
    marks = []
    for first, stop in file.spans(0, file.records):
        for onset, duration, text in file.piece(first, stop).annotations:  # timed from the piece's start
            text, sample = text.strip(), first * per_record + onset * fs
            if RHYTHM_CODE.match(text) or (len(text) > 1 and text.casefold() in KIND_OF_WORD):
                marks.append(Mark(sample, "+", text, duration=(duration or 0) * fs))
            else:
                is_symbol = len(text) == 1 and text in BEAT_SYMBOLS
                marks.append(
                    Mark(
                        sample,
                        text
                        if is_symbol
                        else _SYMBOL_OF.get(text.casefold().removesuffix(" beat"), text or '"'),
                    )
                )
    if {mark.symbol for mark in marks} & {*BEAT_SYMBOLS} == {"R"}:  # R waves, not a bundle branch block
        marks = [mark._replace(symbol="") if mark.symbol == "R" else mark for mark in marks]
    return Marks.of("edf", marks)
