"""A record's figures period by period: the hourly table, and the trends."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.annotations.episodes import UNANALYSABLE
from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.rhythm.beats import (
    PACED,
    SUPRAVENTRICULAR,
    VENTRICULAR,
    bounds,
    count_between,
    covered,
    spans_of,
)
from qrsapp.core.ecg.rhythm.derived import ATRIAL, Derived
from qrsapp.core.ecg.rhythm.rate import Rate


@dataclass(frozen=True, eq=False)
class Periods:
    """A value a period in each column. A rate is NaN where there is none."""

    edges_s: Floats  # from the start of the record; one more than there are periods
    analysable_s: Floats
    beats: Ints
    mean_bpm: Floats
    slowest_bpm: Floats
    fastest_bpm: Floats
    supraventricular: Ints  # beats
    ventricular: Ints
    paced: Ints
    af_s: Floats  # analysable time in AF or flutter
    vf_s: Floats
    pauses: Ints  # episodes, each in the period in which it starts
    vt: Ints
    svt: Ints


def analysable_s(derived: Derived, edges: Ints, *kinds: str) -> Floats:
    """The analysable seconds between each of these samples and the next: all, or those in some episodes."""
    barred = covered(spans_of(derived.episodes, *UNANALYSABLE), edges)
    either = covered(spans_of(derived.episodes, *UNANALYSABLE, *kinds), edges) if kinds else np.diff(edges)
    seconds: Floats = (either - barred) / derived.beats.fs
    return seconds


def mean_bpm(derived: Derived, edges: Ints) -> Floats:
    """The mean rate between each of these samples and the next.

    It is the RR intervals over the time that they and any pauses take, so a record that ends in asystole
    does not keep the rate that it had.
    """
    beats = derived.beats
    if not len(beats):
        return np.full(len(edges) - 1, np.nan)
    pauses = spans_of(derived.episodes, "pause")
    own = (np.diff(beats.sample) - covered(pauses, beats.sample)) * derived.consecutive
    count, samples = (
        np.diff(np.interp(edges, beats.sample, np.append(0, np.cumsum(each))))
        for each in (derived.consecutive, own)
    )
    rates: Floats = 60 * beats.fs * count / np.maximum(samples + covered(pauses, edges), 1)
    return np.where(count > 0, rates, np.nan)


def periods(derived: Derived, rate: Rate, edges_s: Floats) -> Periods:
    """The figures between each of some rising times and the next."""
    beats = derived.beats
    edges = np.round(edges_s * beats.fs).astype(np.int64)
    rows, values = np.searchsorted(beats.sample, edges), np.searchsorted(rate.seconds, edges_s)
    padded, some = np.append(rate.bpm[: values[-1]], np.nan), np.diff(values) > 0

    def starts(kind: str) -> Ints:
        return np.diff(np.searchsorted(bounds(e for e in derived.episodes if e.kind == kind)[:, 0], edges))

    def of_class(code: int) -> Ints:
        return count_between(beats.code == code, rows[:-1], rows[1:])

    return Periods(
        edges_s,
        analysable_s(derived, edges),
        np.diff(rows),
        mean_bpm(derived, edges),
        np.where(some, np.fmin.reduceat(padded, values[:-1]), np.nan),
        np.where(some, np.fmax.reduceat(padded, values[:-1]), np.nan),
        of_class(SUPRAVENTRICULAR),
        of_class(VENTRICULAR),
        of_class(PACED),
        analysable_s(derived, edges, *ATRIAL),
        analysable_s(derived, edges, "VF"),
        starts("pause"),
        starts("VT"),
        starts("SVT"),
    )
