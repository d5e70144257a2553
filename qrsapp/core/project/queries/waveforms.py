"""A record's usual and typical beats."""

import numpy as np

from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.rhythm.findings import Finding, beat_finding
from qrsapp.core.project.contents.state import State
from qrsapp.core.space.cases import thin

_USUAL_BEATS = 150
_CANDIDATES = 500


def usual_wave(state: State, row: int) -> Floats:
    """The median waveform, in µV, of the beats round this one that are most like their dominant beat."""
    span = state.measured.span(int(state.measured.record[row]))
    rows = np.arange(max(span.start, row - _USUAL_BEATS), min(span.stop, row + _USUAL_BEATS))
    unlike = np.nan_to_num(state.cases.column("qrs_difference_1", rows), nan=np.inf)
    wave: Floats = np.median(state.measured.waves[rows[np.argsort(unlike)[: len(rows) // 5 + 1]]], axis=0)
    return wave


def typical_beats(state: State, record: str) -> tuple[Finding, ...]:
    """For each clinical class but the undetermined, the beat that is nearest to its median shape."""
    rhythm, span, found = state.rhythm(record), state.span(record), []
    usable = state.cases.measurable[span] & rhythm.counted
    for code, each in enumerate(CLINICAL.classes):
        rows = thin(np.flatnonzero(usable & (rhythm.beats.code == code)), _CANDIDATES)
        if len(rows) and each.name != "Q":
            waves = state.measured.waves[span.start + rows]
            row = rows[np.abs(waves - np.median(waves, axis=0)).sum(axis=(1, 2)).argmin()]
            found.append(beat_finding(rhythm.beats, int(row), f"Typical {each.title.lower()} beat"))
    return tuple(found)
