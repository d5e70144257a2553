"""What a reader of a recording should look at, worst first."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qrsapp.core.annotations.episodes import KINDS, UNANALYSABLE, WITHOUT_BEATS, Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.rhythm.beats import (
    REVIEWED,
    SUPRAVENTRICULAR,
    VENTRICULAR,
    Beats,
    bounds,
    count_between,
    covered,
    spans_of,
)
from qrsapp.core.ecg.rhythm.derived import RUN_BEATS, RUNS, Derived, beat_bounds, ectopic_runs
from qrsapp.core.ecg.rhythm.rate import Rate

SUSTAINED_S = 30
_LONG_PAUSE_S = 3
_BRIDGED_S, _UNDECIDED_S = 300, 8  # the most of unreadable and of readable time between two parts of one AF
TITLES = {kind.name: kind.title for kind in KINDS.values()} | {
    "fastest": "Fastest rate",
    "slowest": "Slowest rate",
    "V couplet": "Ventricular couplet",
    "S couplet": "Supraventricular couplet",
    "beat": "Typical beats",
}
_WORST_FIRST = (
    *("VF", "sustained VT", "long pause", "VT", "AF", "flutter", "pause", "SVT", "IVR", "other"),
    *("fastest", "slowest", "V couplet", "bigeminy", "trigeminy", "paced", "S couplet"),
    *("note", "lost", "unannotated", "noise"),
)
_RANKS = {name: rank for rank, name in enumerate(_WORST_FIRST)}
# The rhythms of WFDB's annotation guide that have no kind of their own.
_OTHER_RHYTHMS = {
    "(AB": "Atrial bigeminy",
    "(BII": "Second-degree heart block",
    "(NOD": "Junctional rhythm",
    "(PREX": "Pre-excitation",
    "(SBR": "Sinus bradycardia",
}


class Finding(NamedTuple):
    """An episode, a couplet, or the fastest or slowest rate."""

    kind: str  # a key of `TITLES`
    title: str
    start: int  # samples
    stop: int
    seconds: float
    beats: int
    bpm: float | None  # None where there is no rate, as in a pause, VF or noise
    origin: Origin
    episode: Episode | None  # what to confirm or reject; None for a couplet or a rate

    @property
    def reviewed(self) -> bool:
        """Whether a reviewer or a file's annotator vouches for it, or for each of its beats."""
        return self.origin in REVIEWED


def list_findings(derived: Derived, rate: Rate) -> tuple[Finding, ...]:
    """The worst kind first, and within a kind the longest: by its beats, if it is a run."""
    beats = derived.beats
    found = list(_of_episodes(derived))
    for kind, code in (("V couplet", VENTRICULAR), ("S couplet", SUPRAVENTRICULAR)):
        first, stop = ectopic_runs(beats, code, derived.consecutive)
        found += _of_beats(kind, beats, first[stop - first == 2], stop[stop - first == 2])
    if len(rate.first):
        for kind, row in (("fastest", np.argmax(rate.bpm)), ("slowest", np.argmin(rate.bpm))):
            first = rate.first[[row]]
            found += _of_beats(kind, beats, first, first + rate.intervals + 1)
    return tuple(sorted(found, key=_urgency))


def beat_finding(beats: Beats, row: int, title: str) -> Finding:
    """One beat, to be shown as a finding is."""
    (finding,) = _of_beats("beat", beats, np.array([row]), np.array([row + 1]))
    return finding._replace(title=title, bpm=None)


def _urgency(finding: Finding) -> tuple[int, float, float]:
    kind = finding.kind
    if kind == "VT" and finding.seconds >= SUSTAINED_S:
        kind = "sustained VT"
    elif kind == "pause" and finding.seconds >= _LONG_PAUSE_S:
        kind = "long pause"
    size = finding.beats if finding.kind in RUNS or finding.episode is None else finding.seconds
    return _RANKS[kind], -size, -(finding.bpm or 0)


def _of_episodes(derived: Derived) -> Iterator[Finding]:
    beats = derived.beats
    episodes = [each for each in derived.episodes if each.kind in _RANKS and each.kind != "AF"]
    episodes += _whole_fibrillation(derived)
    first, stop = beats.rows(bounds(episodes))
    kinds = np.array([each.kind for each in episodes], str)
    for kind, code in RUNS.items():  # a person's edges may take in the beat before or after a run
        own = np.flatnonzero(beats.code == code)
        low, high = own.searchsorted(first), own.searchsorted(stop)
        trimmed = (kinds == kind) & (high - low >= RUN_BEATS) & (stop - first - (high - low) <= 2)
        first[trimmed], stop[trimmed] = own[low[trimmed]], own[high[trimmed] - 1] + 1
    rates = _mean_rates(derived, first, stop)
    for each, count, bpm in zip(episodes, (stop - first).tolist(), rates.tolist(), strict=True):
        beatless = each.kind in (*WITHOUT_BEATS, "pause", "note")
        seconds = (each.stop - each.start) / beats.fs
        yield Finding(
            each.kind,
            _title(each, seconds),
            each.start,
            each.stop,
            seconds,
            0 if beatless else count,
            None if beatless or not bpm else bpm,
            each.origin,
            each,
        )


def _whole_fibrillation(derived: Derived) -> list[Episode]:
    """Detected AF on both sides of a short unreadable stretch is one finding, and is counted once."""
    parts, fs = [each for each in derived.episodes if each.kind == "AF"], derived.beats.fs
    unreadable = covered(spans_of(derived.episodes, *UNANALYSABLE), bounds(parts).ravel())[1::2]
    whole = parts[:1]
    for each, hidden in zip(parts[1:], unreadable.tolist(), strict=True):
        gap, detected = each.start - whole[-1].stop, {each.origin, whole[-1].origin} == {Origin.SUGGESTED}
        if detected and 0 < hidden <= _BRIDGED_S * fs and gap - hidden <= _UNDECIDED_S * fs:
            whole[-1] = replace(whole[-1], stop=each.stop)
        else:
            whole.append(each)
    return whole


def _mean_rates(derived: Derived, first: Ints, stop: Ints) -> Floats:
    """Over the consecutive intervals within each range of beats; 0 where there is none."""
    beats, last = derived.beats, np.maximum(stop - 1, first)
    elapsed = np.append(0, np.cumsum(np.diff(beats.sample) * derived.consecutive))
    samples = elapsed.take(last, mode="clip") - elapsed.take(first, mode="clip")
    rates: Floats = 60 * beats.fs * count_between(derived.consecutive, first, last) / np.maximum(samples, 1)
    return rates


def _title(episode: Episode, seconds: float) -> str:
    if episode.kind == "VT" and seconds >= SUSTAINED_S:
        return "Sustained ventricular tachycardia"
    if episode.kind == "other" and episode.mark:
        return _OTHER_RHYTHMS.get(episode.mark, f"Rhythm “{episode.mark.lstrip('(')}”")
    return TITLES[episode.kind]


def _of_beats(kind: str, beats: Beats, first: Ints, stop: Ints) -> Iterator[Finding]:
    columns = beat_bounds(beats, first, stop), stop - first, beats.rates(first, stop)
    for (start, end), count, bpm, origin in zip(
        *(column.tolist() for column in columns), beats.weakest_origins(first, stop), strict=True
    ):
        yield Finding(kind, TITLES[kind], start, end, (end - start) / beats.fs, count, bpm, origin, None)
