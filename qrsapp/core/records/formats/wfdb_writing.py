"""WFDB files for other tools to open. Each is written aside and then moved into place, whole."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import wfdb

from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.records.formats.annotation_files import UNLABELLED_NOTE
from qrsapp.core.records.patient import PATIENT_KEY, SIMULATED
from qrsapp.core.records.readers import is_annotator
from qrsapp.core.records.recording import Recording
from qrsapp.core.writing import written_whole

_FULL_SCALE = 32_767
_UNITS_PER_MV = 1000
_MOST_NOTE_CHARACTERS = 255


def write_annotations(path: Path, sample: Ints, symbol: Texts, fs: float, notes: Texts | None = None) -> None:
    """Write beats to a file whose suffix is the annotator. A beat with no symbol becomes Q, "unlabelled"."""
    if not is_annotator(path.suffix):
        raise InputError(
            f"{path.name} cannot name an annotation file. End it in an annotator of letters and digits, "
            "such as .atr."
        )
    order = np.argsort(sample, kind="stable")
    symbols = np.asarray(symbol)[order].tolist()
    remarks = [""] * len(order) if notes is None else np.asarray(notes)[order].tolist()
    marks = wfdb.Annotation(
        "beats",
        "atr",
        sample=np.asarray(sample, np.int64)[order],
        symbol=[text or "Q" for text in symbols],
        aux_note=[
            _ascii(note) if text else UNLABELLED_NOTE for text, note in zip(symbols, remarks, strict=True)
        ],
        fs=float(fs),
    )
    with written_whole(path, overwrite=True) as draft:  # wfdb writes only under plain names, but reads any
        wfdb.write_annotations(draft.with_name("beats.atr"), marks)
        draft.with_name("beats.atr").replace(draft)


def write_excerpt(
    folder: Path,
    name: str,
    recording: Recording,
    start: int,
    stop: int,
    sample: Ints,
    symbol: Texts,
    notes: Texts | None = None,
) -> Path:
    """Write samples `start` to `stop` as a record with an `.atr` file, and return its header.

    `sample` counts from the start of the recording; beats outside the excerpt are left out. The name is
    reduced to the letters, digits, hyphens and underscores that WFDB allows.
    """
    start, stop = max(start, 0), min(stop, recording.length)
    if start >= stop:
        raise InputError(f"The excerpt “{name}” lies outside {recording.name}.")
    header = folder / f"{record_name(name)}.hea"
    comments = [SIMULATED] if recording.simulated else []
    comments += [PATIENT_KEY + recording.patient] if recording.patient else []
    unit = "mV" if recording.calibrated else "NU"
    write_signal(header, recording.read(start, stop), recording.fs, recording.leads, comments, unit)
    inside = (sample >= start) & (sample < stop)
    kept_notes = None if notes is None else np.asarray(notes)[inside]
    write_annotations(
        header.with_suffix(".atr"),
        sample[inside] - start,
        np.asarray(symbol)[inside],
        recording.fs,
        kept_notes,
    )
    return header


def record_name(name: str) -> str:
    """The nearest name that WFDB allows for a record."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", _ascii(name)).strip("_-")[:50] or "record"


def write_signal(
    header: Path, signal: Floats, fs: float, leads: Sequence[str], comments: Sequence[str], unit: str = "mV"
) -> None:
    """Write (lead, time) values as a 16-bit record, in steps of 1 µV wherever those span the signal."""
    peaks = np.abs(np.nan_to_num(signal)).max(axis=1, initial=1.0)
    names = [_ascii(lead).strip() for lead in leads]
    if "" in names or len(set(names)) < len(names):
        names = [f"ECG{number}" for number in range(1, len(leads) + 1)]
    with written_whole(header, overwrite=True) as draft:
        wfdb.write_signals(
            draft.with_suffix(""),
            signal.T,
            fs=fs,
            kind="physical",
            formats="16",
            channel_names=names,
            units=[unit] * len(leads),
            adc_gain=np.minimum(_UNITS_PER_MV, (_FULL_SCALE - 1) / peaks).tolist(),
            baseline=[0] * len(leads),
            comments=list(comments),
        )


def _ascii(text: str) -> str:
    plain = unicodedata.normalize("NFKD", " ".join(text.split())).encode("ascii", "ignore").decode()
    return plain[:_MOST_NOTE_CHARACTERS]
