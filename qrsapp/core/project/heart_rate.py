"""Figures about one recording: its heart rate, and its usual and typical beats."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.project.state import State
from qrsapp.core.space.cases import thin

_RATE_BEATS = 8
_USUAL_BEATS = 150
_LONGEST_RR_S = 10.0


@dataclass(frozen=True)
class Rhythm:
    """The heart rate through a record, each value the mean over `beats` intervals. It skips artefacts."""

    seconds: Floats
    bpm: Floats
    beats: int
    mean_bpm: float
    longest_rr_ms: float
    longest_at: float  # seconds


def rhythm(state: State, position: int) -> Rhythm | None:
    """None for a record with fewer than two beats. More than 10 s between beats is taken for lost signal."""
    span = state.measured.span(position)
    seconds = state.measured.sample[span][state.labels.symbol[span] != ARTEFACT] / state.records[position].fs
    rr = np.diff(seconds)
    ends, rr = seconds[1:][rr <= _LONGEST_RR_S], rr[rr <= _LONGEST_RR_S]
    if not len(rr):
        return None
    beats = _RATE_BEATS if len(rr) > 4 * _RATE_BEATS else 1
    bpm = 60 * beats / np.convolve(rr, np.ones(beats), "valid")
    middle = ends[beats // 2 :][: len(bpm)]
    return Rhythm(
        middle,
        bpm,
        beats,
        float(60 / rr.mean()),
        float(1000 * rr.max()),
        float(ends[rr.argmax()] - rr.max() / 2),
    )


def run_lengths(state: State, position: int, code: int) -> Ints:
    """The length of each run of consecutive beats of one class."""
    span = state.measured.span(position)
    members = state.labels.shown[span][state.labels.symbol[span] != ARTEFACT] == code
    edges = np.flatnonzero(np.diff(members, prepend=False, append=False))
    return edges[1::2] - edges[::2]


def usual_wave(state: State, row: int) -> Floats:
    """The median waveform, in µV, of the beats round this one that are most like their dominant beat."""
    span = state.measured.span(int(state.measured.record[row]))
    rows = np.arange(max(span.start, row - _USUAL_BEATS), min(span.stop, row + _USUAL_BEATS))
    unlike = np.nan_to_num(state.cases.column("qrs_difference_1", rows), nan=np.inf)
    wave: Floats = np.median(
        state.measured.arrays["waves"][rows[np.argsort(unlike)[: len(rows) // 5 + 1]]], axis=0
    )
    return wave


def typical_beat(state: State, position: int, code: int) -> int | None:
    """The row of a record's beat of one class that is nearest to that class's median shape."""
    span = state.measured.span(position)
    rows = thin(
        span.start + np.flatnonzero((state.labels.shown[span] == code) & state.cases.measurable[span]), 500
    )
    if not len(rows):
        return None
    waves = state.measured.arrays["waves"][rows]
    return int(rows[np.abs(waves - np.median(waves, axis=0)).sum(axis=(1, 2)).argmin()])
