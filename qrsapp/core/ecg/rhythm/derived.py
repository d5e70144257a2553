"""The episodes that follow from the labels, merged with those that were detected or stated."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from qrsapp.core.annotations.episodes import KINDS, WITHOUT_BEATS, Episode, in_force, inside
from qrsapp.core.annotations.origin import PRECEDENCE, Origin
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints, Mask
from qrsapp.core.ecg.rhythm.beats import (
    PACED,
    REVIEWED,
    SUPRAVENTRICULAR,
    VENTRICULAR,
    Beats,
    bounds,
    count_between,
    covered,
    runs_of,
    spans_of,
)

PAUSE_S = 2.0  # a pause is longer than this
TACHYCARDIA_BPM = 100
RUN_BEATS = 3
ATRIAL = ("AF", "flutter")
RUNS = {"VT": VENTRICULAR, "IVR": VENTRICULAR, "SVT": SUPRAVENTRICULAR}
PATTERNS = {"bigeminy": 2, "trigeminy": 3}  # every how many beats one is ventricular
_FROM_LABELS = (*RUNS, *PATTERNS, "paced", "pause")
_OPEN_PAUSE_S = 3.0  # beside noise or an end of the recording, where one beat is easily missed
_OWN_BEATS_WHILE_PACED = 2  # in a row; more end the paced rhythm
_MARGIN_S = 0.1  # of an episode round its first and last beats, so that it holds their whole QRS
_SLIVER_S = {"AF": 8.0, "VF": 2.0, "noise": 1.0}
_LATE = 1.5  # times the local RR interval: a beat is missing
_NEIGHBOURS = np.arange(-8, 9)


class Derived(NamedTuple):
    """A record's episodes, and the beats and intervals that its figures count."""

    episodes: tuple[Episode, ...]  # in force, in time order
    beats: Beats  # without artefacts, and without those in VF or in time that cannot be analysed
    consecutive: Mask  # for each of their intervals: no beat can be hidden in it
    standing: tuple[Episode, ...]  # the statements, but for what the labels have since contradicted


def derive(marks: Beats, statements: Sequence[Episode]) -> Derived:
    """Add runs, patterns, paced rhythm and pauses to some statements, and say what they all come to.

    A derived episode yields to any statement about its kind, so a reviewer can confirm, reject or resize it.
    It is as well founded as the least reviewed of its beats.
    """
    artefact = marks.symbol == ARTEFACT
    beats = marks.only(~artefact)
    stated = [each for each in statements if each.kind in _FROM_LABELS]
    others = [each for each in statements if each.kind not in _FROM_LABELS]
    obscured = _obscured(beats, marks.only(artefact))
    noise = _readable(beats, others) + [e for e in obscured if e.stop - e.start > PAUSE_S * marks.fs]
    base = [each for each in in_force([*others, *noise, *stated]) if each.kind not in _FROM_LABELS]
    base = _without_slivers(base, [*others, *noise], marks.fs)

    beats = beats.only(~inside(base, beats.sample, *WITHOUT_BEATS))
    consecutive = covered(spans_of([*base, *obscured], *WITHOUT_BEATS), beats.sample) == 0
    unbroken = consecutive & (beats.rr <= PAUSE_S)
    found = [*_patterns(beats, unbroken), *_runs(beats, consecutive, base), *_paced(beats, consecutive)]
    stated = _still_standing(beats, stated, found)
    stated = [part for each in stated for part in _not_overruled(marks, each, found)]
    found = _unstated(beats, found, stated)
    silent = spans_of([*base, *in_force(stated)], *WITHOUT_BEATS, "VT")
    episodes = sorted([*base, *_merged(beats, found + _pauses(beats, silent), stated)], key=lambda e: e.start)

    # A long interval counts only as a pause: one that a reviewer rejected holds a missed beat.
    paused = 2 * covered(spans_of(episodes, "pause"), beats.sample) > np.diff(beats.sample)
    counted = unbroken | (paused & (covered(silent, beats.sample) == 0))
    return Derived(tuple(episodes), beats, counted, (*others, *stated))


def may_hold_run_or_pause(marks: Beats) -> bool:
    """A quick test. False only where `derive` would find neither."""
    longest = np.diff(marks.sample[marks.symbol != ARTEFACT], prepend=0, append=marks.length).max()
    ectopic = (np.count_nonzero(marks.code == code) for code in (SUPRAVENTRICULAR, VENTRICULAR))
    return bool(longest > PAUSE_S * marks.fs or max(ectopic) >= RUN_BEATS)


def ectopic_runs(beats: Beats, code: int, consecutive: Mask) -> tuple[Ints, Ints]:
    """The runs of one class, single beats too: the first beat of each, and the one after its last."""
    rows = np.flatnonzero(beats.code == code)
    linked = (np.diff(rows) == 1) & consecutive[rows[:-1]] & (beats.rr[rows[:-1]] <= PAUSE_S)
    return np.append(rows[:1], rows[1:][~linked]), np.append(rows[:-1][~linked], rows[-1:]) + 1


def beat_bounds(beats: Beats, first: Ints, stop: Ints) -> Ints:
    """The samples that each range of beats spans, with a margin that holds no other beat."""
    margin, sample = round(_MARGIN_S * beats.fs), beats.sample
    before = np.where(first > 0, (sample[first - 1] + sample[first]) // 2 + 1, 0)
    after = (sample[stop - 1] + sample.take(stop, mode="clip")) // 2 + 1
    after = np.where(stop < len(sample), after, beats.length)
    return np.column_stack(
        [np.maximum(sample[first] - margin, before), np.minimum(sample[stop - 1] + margin + 1, after)]
    )


def _episodes(kind: str, beats: Beats, first: Ints, stop: Ints) -> Iterator[Episode]:
    if not len(first):
        return iter(())
    spans, origins = beat_bounds(beats, first, stop).tolist(), beats.weakest_origins(first, stop)
    return (Episode(start, end, kind, origin) for (start, end), origin in zip(spans, origins, strict=True))


def _runs(beats: Beats, consecutive: Mask, base: Sequence[Episode]) -> Iterator[Episode]:
    for kind, code in RUNS.items():
        first, stop = ectopic_runs(beats, code, consecutive)
        first, stop = first[stop - first >= RUN_BEATS], stop[stop - first >= RUN_BEATS]
        chosen = (beats.rates(first, stop).round() >= TACHYCARDIA_BPM) != (kind == "IVR")
        if kind == "SVT":
            chosen &= ~inside(base, beats.sample[(first + stop) // 2], *ATRIAL)
        yield from _episodes(kind, beats, first[chosen], stop[chosen])


def _patterns(beats: Beats, unbroken: Mask) -> Iterator[Episode]:
    """At least three ventricular beats, each the second or each the third after the last."""
    rows = np.flatnonzero(beats.code == VENTRICULAR)
    whole = count_between(~unbroken, rows[:-1], rows[1:]) == 0
    for kind, every in reversed(PATTERNS.items()):  # a beat that both share goes to bigeminy
        first, last = runs_of(whole & (np.diff(rows) == every))
        enough = last - first >= RUN_BEATS - 1
        yield from _episodes(kind, beats, rows[first[enough]], rows[last[enough]] + 1)


def _paced(beats: Beats, consecutive: Mask) -> Iterator[Episode]:
    rows = np.flatnonzero(beats.code == PACED)
    whole = count_between(~consecutive, rows[:-1], rows[1:]) == 0
    first, last = runs_of(whole & (np.diff(rows) <= _OWN_BEATS_WHILE_PACED + 1))
    enough = last - first >= RUN_BEATS - 1
    return _episodes("paced", beats, rows[first[enough]], rows[last[enough]] + 1)


def _pauses(beats: Beats, silent: Ints) -> list[Episode]:
    """The long stretches without a beat, outside the `silent` spans in which none is expected."""
    edges = np.concatenate([[0], beats.sample, [beats.length]])
    origins = np.concatenate([[Origin.NONE], beats.origin, [Origin.NONE]])
    pauses, (silence_starts, silence_stops) = [], np.ascontiguousarray(silent.T)
    for row in np.flatnonzero(np.diff(edges) > PAUSE_S * beats.fs).tolist():
        start, stop = edges[row : row + 2].tolist()
        cuts = silent[silence_stops.searchsorted(start, "right") : silence_starts.searchsorted(stop)]
        if len(cuts) or row in (0, len(beats)):
            parts = np.concatenate([[start], cuts.ravel(), [stop]]).reshape(-1, 2).tolist()
            pauses += [Episode(a, b, "pause") for a, b in parts if b - a > _OPEN_PAUSE_S * beats.fs]
        else:  # An annotator marks every beat; a reviewer who labels two beats has not seen the gap.
            annotated = min(origins[row : row + 2].tolist(), key=PRECEDENCE.index) == Origin.FILE
            pauses.append(Episode(start, stop, "pause", Origin.FILE if annotated else Origin.SUGGESTED))
    return pauses


def _obscured(beats: Beats, artefacts: Beats) -> list[Episode]:
    """The long intervals whose artefacts stand where beats were due. They are noise, not pauses."""
    following = np.searchsorted(beats.sample, artefacts.sample)
    marked, firsts = np.unique(following, return_index=True)
    clean = np.setdiff1d(np.arange(len(beats.rr)), marked - 1, assume_unique=True) if len(marked) else marked
    edges = np.concatenate([[-1], beats.sample, [beats.length]])
    if not len(clean):
        local = np.full((len(marked), 1), PAUSE_S / _LATE)
    else:
        local = beats.rr[clean.take(np.searchsorted(clean, marked)[:, None] + _NEIGHBOURS, mode="clip")]
    late = np.minimum(_LATE * np.median(local, axis=1), PAUSE_S) * beats.fs
    longest_due = np.minimum(np.maximum(late, _LATE * local.max(axis=1) * beats.fs), PAUSE_S * beats.fs)
    lasts, found = np.append(firsts[1:], len(artefacts)), []
    for at in np.flatnonzero(edges[marked + 1] - edges[marked] > late).tolist():
        start, stop = edges[marked[at] : marked[at] + 2].tolist()
        own = slice(firsts[at], lasts[at])
        if np.diff(artefacts.sample[own], prepend=start, append=stop).max() <= longest_due[at]:
            origin = max(artefacts.origin[own].tolist(), key=PRECEDENCE.index)
            found.append(Episode(start + 1, stop, "noise", Origin(origin or Origin.SUGGESTED)))
    return found


def _readable(beats: Beats, statements: Sequence[Episode]) -> list[Episode]:
    """Statements that withdraw detected noise where a person could read the signal: VF, or a file's beats."""
    if not any(each.kind == "noise" and each.origin == Origin.SUGGESTED for each in statements):
        return []
    spans = spans_of(in_force(each for each in statements if each.origin in REVIEWED), "VF")
    if (beats.origin == Origin.FILE.value).any():
        spans = spans + round(PAUSE_S * beats.fs) * np.array([-1, 1])  # as far as from one beat to the next
        annotated = beats.only(np.isin(beats.origin, REVIEWED))
        first, last = runs_of(annotated.rr <= PAUSE_S)
        spans = np.vstack([spans.clip(0, beats.length), beat_bounds(annotated, first, last + 1)])
    return [Episode(start, stop, "noise", Origin.SUGGESTED, present=False) for start, stop in spans.tolist()]


def _without_slivers(episodes: Sequence[Episode], statements: Sequence[Episode], fs: float) -> list[Episode]:
    """Leave out the scraps of detected episodes that remain where a person drew other edges."""
    whole = {(each.start, each.stop) for each in statements}
    return [
        each
        for each in episodes
        if each.origin in REVIEWED
        or (each.start, each.stop) in whole
        or each.stop - each.start > _SLIVER_S.get(each.kind, 0) * fs
    ]


def _still_standing(beats: Beats, stated: Sequence[Episode], found: Sequence[Episode]) -> list[Episode]:
    """Leave out a file's runs and patterns that a reviewer's labels have since contradicted."""
    confirmed = beats.origin == Origin.CONFIRMED.value
    if not stated or not confirmed.any():
        return list(stated)
    first, stop = beats.rows(bounds(stated))
    standing = []
    for each, rows, count in zip(
        stated, map(slice, first, stop), count_between(confirmed, first, stop), strict=True
    ):
        if count and each.origin == Origin.FILE and each.kind != "pause":
            if each.kind in RUNS and (beats.code[rows][confirmed[rows]] != RUNS[each.kind]).any():
                continue
            if each.kind not in RUNS and not inside(found, beats.sample[rows], each.kind).any():
                continue
        standing.append(each)
    return standing


def yields_to_labels(statement: Episode) -> bool:
    """Whether it is a reviewer's run or pattern, which labels given after it can overrule."""
    of_beats = statement.kind in _FROM_LABELS and statement.kind != "pause"
    return of_beats and statement.present and statement.origin == Origin.CONFIRMED


def _not_overruled(marks: Beats, said: Episode, found: Sequence[Episode]) -> list[Episode]:
    """What later labels leave of a statement. A run is cut at each beat that was given another class."""
    if marks.time is None or not yields_to_labels(said):
        return [said]
    rows = slice(*marks.sample.searchsorted([said.start, said.stop]))
    later = marks.time[rows] > said.time
    if said.kind not in RUNS:
        return [said] if not later.any() or inside(found, marks.sample[rows], said.kind).any() else []
    if not (cuts := later & (marks.code[rows] != RUNS[said.kind])).any():
        return [said]
    first, stop = runs_of(~cuts)
    first, stop = (rows.start + each[stop - first >= RUN_BEATS] for each in (first, stop))
    spans = beat_bounds(marks, first, stop).clip(said.start, said.stop).tolist()
    return [replace(said, start=start, stop=end) for start, end in spans]


def _unstated(beats: Beats, found: Sequence[Episode], stated: Sequence[Episode]) -> list[Episode]:
    """Leave out what a file's annotator has marked already: from their own labels, their bounds hold."""
    from_file = [each for each in stated if each.origin == Origin.FILE]
    if not from_file:
        return list(found)
    first, stop = beats.rows(bounds(found))
    untouched = count_between(beats.origin != Origin.FILE.value, first, stop) == 0
    marked = {
        kind: untouched & (count_between(inside(from_file, beats.sample, kind), first, stop) > 0)
        for kind in {each.kind for each in from_file}
    }
    return [e for row, e in enumerate(found) if e.kind not in marked or not marked[e.kind][row]]


def _merged(beats: Beats, found: Sequence[Episode], stated: Sequence[Episode]) -> list[Episode]:
    """Lay statements over derived episodes, so that no event is counted twice.

    What is left of a derived episode joins a stated one of its kind that it touches, or goes if it is too
    short to be an episode by itself.
    """
    merged: list[Episode] = []
    for track in dict.fromkeys(KINDS[kind].track for kind in _FROM_LABELS):
        derived = [each for each in found if KINDS[each.kind].track == track]
        said = [each for each in stated if KINDS[each.kind].track == track]
        if not derived and not said:
            continue
        alone = _alone(bounds([*derived, *said]))[: len(derived)].tolist()
        merged += compress(derived, alone)
        derived = [each for each, left in zip(derived, alone, strict=True) if not left]
        # While they are merged, derived episodes have the lowest origin, and their number as their time.
        pieces = in_force(
            [*(Episode(e.start, e.stop, e.kind, Origin.NONE, time=n) for n, e in enumerate(derived)), *said]
        )
        first, stop = beats.rows(bounds(pieces))
        groups: list[list[_Piece]] = []
        for each, count in zip(pieces, (stop - first).tolist(), strict=True):
            piece = _Piece(each, stated=True, cut=False, enough=True)
            if each.origin == Origin.NONE:
                whole = derived[each.time]
                cut = (each.start, each.stop) != (whole.start, whole.stop)
                long = each.stop - each.start > PAUSE_S * beats.fs if track == "pause" else count >= RUN_BEATS
                piece = _Piece(Episode(each.start, each.stop, each.kind, whole.origin), False, cut, long)
            if groups and groups[-1][-1].continues_in(piece):
                groups[-1].append(piece)
            else:
                groups.append([piece])
        merged += [_joined(group) for group in groups if any(piece.enough for piece in group)]
    return merged


def _alone(spans: Ints) -> Mask:
    """Which of some spans neither overlap nor touch another."""
    starts, stops = np.sort(spans, axis=0).T
    alone: Mask = starts.searchsorted(spans[:, 1], "right") - stops.searchsorted(spans[:, 0]) == 1
    return alone


class _Piece(NamedTuple):
    episode: Episode
    stated: bool
    cut: bool  # what a statement left of a derived episode
    enough: bool  # to be an episode by itself

    def continues_in(self, later: "_Piece") -> bool:
        touching = self.episode.stop == later.episode.start and self.episode.kind == later.episode.kind
        return touching and ((self.stated and later.cut) or (self.cut and later.stated))


def _joined(group: Sequence[_Piece]) -> Episode:
    if len(group) == 1:
        return group[0].episode
    said = next(piece.episode for piece in group if piece.stated)
    unseen = any(piece.enough and piece.episode.origin not in REVIEWED for piece in group)
    origin = Origin.SUGGESTED if unseen else said.origin
    return replace(said, start=group[0].episode.start, stop=group[-1].episode.stop, origin=origin)
