"""WFDB files for other tools to open. Each is written aside and then moved into place, whole."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.arrays import Floats, Ints, Texts
from qrsapp.core.errors import InputError
from qrsapp.core.records.catalogue import is_annotator
from qrsapp.core.records.contents import LIKE_MILLIVOLTS
from qrsapp.core.records.episode_marks import excerpt_episodes, marks_of
from qrsapp.core.records.marks import UNLABELLED_NOTE, Mark
from qrsapp.core.records.patient import PATIENT_KEY, SIMULATED
from qrsapp.core.records.recording import Recording
from qrsapp.core.writing import written_whole

_FULL_SCALE = 32_767
_UNITS_PER_MV = 1000
_MOST_NOTE_CHARACTERS = 255
_BEAT_PLACE = 4  # among the marks of one sample


def write_annotations(
    path: Path,
    sample: Ints,
    symbol: Texts,
    fs: float,
    notes: Texts | None = None,
    episodes: Sequence[Episode] = (),
    length: int | None = None,
) -> None:
    """Write beats and episodes to a file whose suffix is the annotator.

    A beat with no symbol becomes Q, "unlabelled". An episode that lasts to the recording's `length` gets no
    closing mark.
    """
    import wfdb

    if not is_annotator(path.suffix):
        raise InputError(
            f"{path.name} cannot name an annotation file. End it in an annotator of letters and digits, "
            "such as .atr."
        )
    stated = marks_of(episodes, _implied_length(episodes, sample) if length is None else length)
    symbols = np.asarray(symbol).tolist()
    remarks = [""] * len(symbols) if notes is None else np.asarray(notes).tolist()
    remarks = [_ascii(note) if text else UNLABELLED_NOTE for text, note in zip(symbols, remarks, strict=True)]
    samples = np.r_[sample, [mark.sample for mark in stated]].astype(np.int64)
    order = np.lexsort(([_BEAT_PLACE] * len(symbols) + [_place(mark) for mark in stated], samples))
    symbols = [text or "Q" for text in symbols] + [mark.symbol for mark in stated]
    remarks += [mark.note for mark in stated]
    marks = wfdb.Annotation(
        "beats",
        "atr",
        sample=samples[order],
        symbol=[symbols[row] for row in order.tolist()],
        subtype=np.r_[np.zeros(len(sample)), [mark.subtype for mark in stated]].astype(int)[order],
        aux_note=[remarks[row] for row in order.tolist()],
        fs=float(fs),
    )
    with written_whole(path, overwrite=True) as draft:  # wfdb writes only under plain names, but reads any
        wfdb.write_annotations(draft.with_name("beats.atr"), marks)
        draft.with_name("beats.atr").replace(draft)


def _implied_length(episodes: Sequence[Episode], beats: Ints) -> float:
    """The end of a file's last open mark, which is the recording's end, unless something follows it."""
    end = max((each.stop for each in episodes), default=0)
    is_open = any(
        each.stop == end and each.mark[:1] in ("(", "~", "[") and each.mark != "[]" for each in episodes
    )
    return end if is_open and end > np.max(beats, initial=0) else np.inf


def _place(mark: Mark) -> int:
    """The order of marks on one sample. bxb wants nothing between the marks that bound unreadable signal."""
    if mark.symbol == "~":
        return _BEAT_PLACE + 1 if mark.subtype == -1 else 0
    return 1 + "][+".index(mark.symbol)


def write_excerpt(
    folder: Path,
    name: str,
    recording: Recording,
    start: int,
    stop: int,
    sample: Ints,
    symbol: Texts,
    notes: Texts | None = None,
    episodes: Sequence[Episode] | None = None,
) -> Path:
    """Write samples `start` to `stop` as a record with an `.atr` file, and return its header.

    `sample` counts from the start of the recording; beats outside the excerpt are left out. The
    episodes are by default the recording's own. The name is reduced to the characters that WFDB allows.
    """
    start, stop = max(start, 0), min(stop, recording.length)
    if start >= stop:
        raise InputError(f"The excerpt “{name}” lies outside {recording.name}.")
    header = folder / f"{record_name(name)}.hea"
    comments = [SIMULATED] if recording.simulated else []
    comments += [PATIENT_KEY + recording.patient] if recording.patient else []
    comments += [] if recording.calibrated else [LIKE_MILLIVOLTS]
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
        excerpt_episodes(
            recording.episodes if episodes is None else episodes, start, stop, recording.channels
        ),
        stop - start,
    )
    return header


def record_name(name: str) -> str:
    """The nearest name that WFDB allows for a record."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", _ascii(name)).strip("_-")[:50] or "record"


def write_signal(
    header: Path, signal: Floats, fs: float, leads: Sequence[str], comments: Sequence[str], unit: str = "mV"
) -> None:
    """Write (lead, time) values as a 16-bit record, in steps of 1 µV wherever those span the signal."""
    import wfdb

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


@lru_cache(maxsize=64)  # many beats share one note
def _ascii(text: str) -> str:
    plain = unicodedata.normalize("NFKD", " ".join(text.split())).encode("ascii", "ignore").decode()
    return plain[:_MOST_NOTE_CHARACTERS]
