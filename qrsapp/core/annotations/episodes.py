"""Episodes: stretches of a recording with a kind.

Like labels, episodes are added and never overwritten. Rejecting, retyping or resizing one adds further
statements, and `in_force` says what they come to.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from qrsapp.core.annotations.origin import PRECEDENCE, Origin
from qrsapp.core.arrays import Ints, Mask


@dataclass(frozen=True)
class Kind:
    """A kind of episode. Episodes of one `track` cannot overlap: a later statement displaces an earlier."""

    name: str
    title: str
    track: str
    wfdb: str = ""  # the note of WFDB's rhythm mark


RHYTHM, QUALITY, NOTE = "rhythm", "quality", "note"
# The most urgent first.
KINDS = {
    kind.name: kind
    for kind in (
        Kind("VF", "Ventricular fibrillation or flutter", RHYTHM, "(VF"),
        Kind("pause", "Pause", "pause", "(ASYS"),
        Kind("VT", "Ventricular tachycardia", "run", "(VT"),
        Kind("AF", "Atrial fibrillation", RHYTHM, "(AFIB"),
        Kind("flutter", "Atrial flutter", RHYTHM, "(AFL"),
        Kind("SVT", "Supraventricular tachycardia", "run", "(SVTA"),
        Kind("IVR", "Slow ventricular run", "run", "(IVR"),
        Kind("bigeminy", "Ventricular bigeminy", "pattern", "(B"),
        Kind("trigeminy", "Ventricular trigeminy", "pattern", "(T"),
        Kind("paced", "Paced rhythm", "paced", "(P"),
        Kind("lost", "Lost signal", "lost"),
        Kind("noise", "Noise", QUALITY),
        # The rest are said only by files and reviewers.
        Kind("unannotated", "Not annotated", "unannotated"),
        Kind("other", "Other rhythm", RHYTHM),
        Kind("sinus", "Sinus rhythm", RHYTHM, "(N"),
        Kind("noisy", "Noisy but readable", QUALITY),
        Kind("clean", "Clean signal", QUALITY),
        Kind("note", "Note", NOTE),
        # A file's rhythm mark between "[" and "]". It is kept only to be written out again.
        Kind("bracketed", "Rhythm mark within ventricular flutter", "bracketed"),
    )
}
UNANALYSABLE = ("noise", "lost", "unannotated")
WITHOUT_BEATS = ("VF", *UNANALYSABLE)


@dataclass(frozen=True)
class Episode:
    """A statement that samples `start` up to `stop` are of a kind or, if not `present`, that they are not."""

    start: int
    stop: int
    kind: str
    origin: Origin = Origin.SUGGESTED
    author: str = ""
    time: int = 0  # of the edit or merge, in microseconds since 1970; 0 for the record's own
    present: bool = True
    mark: str = ""  # how a file spelled it, such as "(SBR", so that it goes out as it came in
    text: str = ""  # a reviewer's note


def in_force(statements: Iterable[Episode]) -> tuple[Episode, ...]:
    """What some statements come to, in time order: a reviewer's over a file's over a detector's.

    Any rhythm that a file states, such as bigeminy, also displaces a detected AF or VF.
    """
    tracks: dict[str, list[Episode]] = {kind.track: [] for kind in KINDS.values()}
    for new in sorted(statements, key=_precedence):
        track = KINDS[new.kind].track
        if track == NOTE:
            tracks[NOTE] = [old for old in tracks[NOTE] if old.start != new.start] + [new] * new.present
            continue
        if new.origin == Origin.FILE and KINDS[new.kind].wfdb and track != RHYTHM:
            for kind in ("AF", "flutter", "VF"):
                _overlay(tracks[RHYTHM], replace(new, kind=kind, present=False), only=Origin.SUGGESTED)
        _overlay(tracks[track], new)
    return tuple(sorted((each for track in tracks.values() for each in track), key=lambda each: each.start))


def _precedence(episode: Episode) -> tuple[int, int]:
    """Among reviewers the latest statement holds, and among files the first, which is the record's own."""
    return PRECEDENCE.index(episode.origin), -episode.time if episode.origin == Origin.FILE else episode.time


def _overlay(track: list[Episode], new: Episode, only: Origin | None = None) -> None:
    """Lay a statement over a track, whose episodes are in time order and do not overlap."""
    first = bisect_right(track, new.start, key=lambda each: each.stop)
    last = bisect_left(track, new.stop, key=lambda each: each.start)
    kept = [new] if new.present and new.stop > new.start else []
    for old in track[first:last]:
        if (new.present or old.kind == new.kind) and only in (None, old.origin):
            parts = replace(old, stop=new.start), replace(old, start=new.stop)
            kept += [part for part in parts if part.stop > part.start]
        else:
            kept.append(old)
    track[first:last] = sorted(kept, key=lambda each: each.start)


def inside(episodes: Iterable[Episode], samples: Ints, *kinds: str) -> Mask:
    """Which samples lie in an episode of any of these kinds."""
    chosen = [(each.start, each.stop) for each in episodes if each.kind in kinds and each.present]
    starts, stops = np.sort(np.array(chosen, np.int64).reshape(-1, 2), axis=0).T
    covered: Mask = np.searchsorted(starts, samples, "right") > np.searchsorted(stops, samples, "right")
    return covered
