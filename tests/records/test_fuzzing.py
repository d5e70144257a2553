"""Seeded damage to a small file of each kind. It opens and reads, or is refused without a name."""

import random
import re
import struct

import numpy as np
import pytest

from qrsapp.core.errors import InputError
from qrsapp.core.records import find_recordings, open_recording

TRIALS = 60
PIECES = [
    b"",
    b"\0",
    b"\xff",
    b"-",
    b"0",
    b"9" * 12,
    b"1e999",
    b"nan",
    b"\n",
    b'"',
    b",",
    b":",
    b" ",
    b"\x14",
    b".",
]


def damaged(data, seed):
    chance, data = random.Random(seed), bytearray(data)
    numbers = list(re.finditer(rb"\d+", bytes(data[:1500])))
    for _ in range(chance.randint(1, 4)):
        piece = chance.choice([*PIECES, chance.randbytes(2)])
        at = chance.randrange(min(len(data), chance.choice([60, 1000, 10**9])) or 1)
        if numbers and chance.random() < 0.4:
            at = chance.choice(numbers).start()
        data[at : at + (len(piece) if chance.random() < 0.7 else chance.randint(0, 9))] = piece
    return bytes(data[: chance.randrange(len(data) + 1)] if seed % 7 == 0 else data)


def ishne_header(magic):
    header = bytearray(522)
    header[:8], header[28:31] = magic, b"Roe"
    for layout, offset, value in (
        ("<I", 14, 6000),
        ("<I", 22, 522),
        ("<h", 156, 1),
        ("<h", 206, 1000),
        ("<h", 272, 200),
    ):
        struct.pack_into(layout, header, offset, value)
    return bytes(header)


def sample(kind, heart, folder):
    """The file that opens the recording, and the one to damage."""
    if kind.startswith("ishne"):
        (folder / "r.ecg").write_bytes(ishne_header(b"ISHNE1.0") + (1000 * heart.mv).astype("<i2").tobytes())
        marks = b"".join(struct.pack("<cxH", b"N", step) for step in np.diff(heart.beats, prepend=0))
        (folder / "r.ann").write_bytes(ishne_header(b"ANN  1.0") + bytes(4) + marks)
        return folder / "r.ecg", folder / ("r.ecg" if kind == "ishne" else "r.ann")
    if kind.startswith("edf"):
        path = heart.edf([(1, "(AFIB"), *((beat, "N") for beat in heart.beats)])
        path.write_bytes(path.read_bytes().replace(b"EDF+C", b"EDF+D" if kind == "edf+d" else b"EDF+C"))
        return path, path
    if kind.startswith("text"):
        row = "{s},{mv}" if kind == "text" else "8:00:{s:06.3f},{mv}"
        path = heart.text("Name: Roe\nStart: 8:00:00\nfs = 200 Hz\ntime,II\ns,mV", row, range(200))
        return path, path
    if kind == "rdann":
        lines = [
            "0:00.0 1 + 0 0 0 (N",
            "0:00.0 2 ~ 1 0 0",
            *(f"0:{n / 200:06.3f} {n} N 0 0 0" for n in heart.beats),
        ]
        (folder / "r_ann.txt").write_text("\n".join(lines))
        return heart.header(), folder / "r_ann.txt"
    heart.labels(heart.beats, "NN+N~NV[N]")
    header = heart.header({"II": heart.mv, "V1": heart.mv}, "200 6000 8:00:00")
    return header, folder / f"r.{kind}"


@pytest.mark.parametrize(
    "kind", ["hea", "atr", "rdann", "edf", "edf+d", "ishne", "ishne marks", "text", "text times"]
)
def test_a_damaged_file_opens_or_is_refused(heart, tmp_path, kind):
    path, target = sample(kind, heart, tmp_path)
    whole, opened = target.read_bytes(), 0
    assert open_recording(path).fs == 200
    for seed in range(TRIALS):
        target.write_bytes(damaged(whole, seed))
        try:
            find_recordings(tmp_path)
            recording = open_recording(path)
            assert recording.read(-5, 995).shape == (len(recording.leads), 1000)
        except InputError as error:
            assert "Roe" not in str(error) and "\n" not in str(error), seed
            continue
        opened += 1
        beats = recording.annotations.sample if recording.annotations else []
        assert (np.diff(np.r_[-1, beats, recording.length]) > 0).all(), seed
        assert all(0 <= each.start < each.stop <= recording.length for each in recording.episodes), seed
    assert opened
