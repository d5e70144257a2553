"""ISHNE Holter files (Badilini, Annals of Noninvasive Electrocardiology 3:263, 1998) and THEW's annotations.

The header's checksum is not tested, since not every writer fills it in.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.records.contents import Channel, Contents, time_of_day
from qrsapp.core.records.marks import Marks
from qrsapp.core.records.recording import ReadOptions
from qrsapp.core.records.refusals import cut_short, reading

SIGNAL_MAGIC = b"ISHNE1.0"
ANNOTATION_MAGIC = b"ANN  1.0"
# The fields we use, by their byte position. The patient's name and birth date lie between them.
_FIELDS = {
    "comment_bytes": ("<u4", 10),
    "samples": ("<u4", 14),
    "data_offset": ("<u4", 22),
    "patient": ("S20", 108),
    "start": ("(3,)<i2", 150),
    "leads": ("<i2", 156),
    "lead_codes": ("(12,)<i2", 158),
    "nanovolts": ("(12,)<i2", 206),
    "fs": ("<u2", 272),
    "reserved": ("V88", 434),
}
_HEADER = np.dtype(_FIELDS)  # type: ignore[call-overload]
_LEADS = "X Y Z I II III aVR aVL aVF V1 V2 V3 V4 V5 V6 ES AS AI".split()
_LEAD_OF = dict(enumerate(_LEADS, 2))  # 0 is unknown, and 1 any bipolar lead
_LEAD_FAULT = -32_768
_MARK = np.dtype([("label", "u1"), ("internal", "u1"), ("step", "<u2")])
# C is a calibration pulse, X an artefact and ! only time passing.
_SYMBOL_OF = dict(zip(b"NVSBPUCX!", "NVSB/Q|||", strict=True))


@dataclass(frozen=True)
class _Source:
    path: Path
    offset: int
    width: int

    def __call__(self, start: int, stop: int, channels: Sequence[int]) -> Floats:
        with reading(self.path, "is truncated"):
            offset = self.offset + 2 * self.width * start
            frames = np.fromfile(self.path, "<i2", (stop - start) * self.width, offset=offset)
            values = frames.reshape(stop - start, self.width).T[list(channels)]
        return np.where(values == _LEAD_FAULT, np.float32(np.nan), values)


def open_ishne(path: Path, options: ReadOptions) -> Contents:
    """Read the header of a signal file."""
    header = _header(path, SIGNAL_MAGIC)
    width, fs, offset = int(header["leads"]), float(header["fs"]), int(header["data_offset"])
    if not 1 <= width <= 12 or offset < _HEADER.itemsize or not fs:
        raise InputError(f"{path.name} has a damaged ISHNE header.")
    claimed, held = int(header["samples"]), max(path.stat().st_size - offset, 0) // 2
    if claimed == held or not claimed:  # some writers count the samples of all leads, or none
        claimed = held // width
    if not (length := min(claimed, held // width)):
        raise cut_short(path)
    fields = zip(header["lead_codes"][:width].tolist(), header["nanovolts"].tolist(), strict=False)
    channels = [
        Channel(_LEAD_OF.get(code, f"ECG{number}"), fs, length, step * 1e-6 if step > 0 else None)
        for number, (code, step) in enumerate(fields, 1)
    ]
    return Contents(
        channels,
        _Source(path, offset, width),
        all_ecg=True,
        claimed_s=claimed / fs,
        start_s=time_of_day(*header["start"].tolist()),
        identifier=header["patient"].partition(b"\0")[0].decode("latin-1"),
    )


def read_marks(path: Path) -> Marks:
    """The marks of an annotation file: a header, a starting sample, then a step a mark."""
    start = _HEADER.itemsize + int(_header(path, ANNOTATION_MAGIC)["comment_bytes"])
    data = path.read_bytes()[start:]
    if not data or len(data) % _MARK.itemsize:
        raise InputError(f"{path.name} is truncated.")
    marks = np.frombuffer(data, _MARK, offset=4)
    symbol = np.array([_SYMBOL_OF.get(code, f"label {chr(code)!a}") for code in range(256)], object)[
        marks["label"]
    ]
    sample = int.from_bytes(data[:4], "little") + np.cumsum(marks["step"], dtype=float)
    zeros = np.zeros(len(marks), int)
    return Marks(path.suffix[1:], sample, symbol, np.full(len(marks), "", object), zeros, zeros, 0 * sample)


def _header(path: Path, magic: bytes) -> Any:
    with reading(path), path.open("rb") as stream:
        data = stream.read(_HEADER.itemsize)
    if not data.startswith(magic):
        raise InputError(f"{path.name} is not an ISHNE Holter file.")
    if len(data) < _HEADER.itemsize:
        raise InputError(f"{path.name} is truncated within its header.")
    return np.frombuffer(data, _HEADER)[0]
