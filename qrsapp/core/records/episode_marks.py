"""Episodes as WFDB marks, in both directions.

`+` starts a rhythm and `~` a signal quality; each lasts until the next mark of its kind. `[` and `]` bound
ventricular flutter or fibrillation. An episode's `mark` says how its file wrote it: a rhythm's note such as
"(AFIB"; "~" and the subtype; "[]", or "[" if the file never closed it; or the words of an EDF+ event.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from qrsapp.core.annotations.episodes import KINDS, Episode, in_force
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.records.marks import Mark, Marks
from qrsapp.core.records.recording import Recording

EPISODE_SYMBOLS = ("+", "~", "[", "]")
_WORDS = {
    "VF": "vf|vfib|vfl|ventricular fibrillation|ventricular flutter",
    "pause": "asys|asystole|pause|sinus arrest",
    "VT": "vt|vtach|nsvt|ventricular tachycardia",
    "IVR": "ivr|aivr|idioventricular rhythm",
    "AF": "af|afib|a-fib|atrial fibrillation",
    "flutter": "afl|aflutter|atrial flutter",
    "SVT": "svt|svta|psvt|supraventricular tachycardia|supraventricular tachyarrhythmia",
    "bigeminy": "b|bigeminy|ventricular bigeminy",
    "trigeminy": "t|trigeminy|ventricular trigeminy",
    "paced": "p|pm|paced rhythm",
    "sinus": "n|nsr|sr|sbr|sinus rhythm|normal sinus rhythm|sinus bradycardia|sinus tachycardia",
    "noise": "noise|artifact|artefact|unreadable",
    "lost": "lead off|leads off|signal loss|lost signal",
}
KIND_OF_WORD = {word: kind for kind, words in _WORDS.items() for word in words.split("|")}
RHYTHM_CODE = re.compile(r"\([A-Z][A-Z0-9_]{0,9}(?![^\s\0,;|\"])")
# WFDB has one rhythm at a time, so the first of these is written where episodes overlap. A pause comes after
# AF, which it would cut in two, and the beats show it anyway.
_RHYTHMS = "bracketed VF VT IVR AF flutter pause SVT bigeminy trigeminy paced other sinus noise lost".split()
_QUALITIES = ("lost", "noise", "noisy", "clean")
# In a noise mark's subtype, bit n says that signal n is noisy and bit n + 4 that it is unreadable.
_SIGNAL_BITS = 4
_NOISY, _UNREADABLE = 0x01, 0x10
_SUBTYPES = {"lost": -1, "noise": -1, "noisy": 0x03, "clean": 0}
_SHUTDOWN = 0x30  # the bits that bxb tests
_LOST_NOTE = "lost"


def episodes_of(marks: Marks, recording: Recording) -> tuple[Episode, ...]:
    """The episodes that a file's marks state, in time order and cut to the recording."""

    def episode(start: float, stop: float, kind: str, mark: str) -> Episode:
        start, stop = (round(min(max(sample, 0), recording.length)) for sample in (start, stop))
        return Episode(start, stop, kind, Origin.FILE, marks.annotator, mark=mark)

    def lasting(symbol: str) -> Iterator[tuple[Mark, float]]:
        for mark, following in pairwise([*marks.rows(marks.symbol == symbol), Mark(np.inf, "")]):
            yield mark, mark.sample + mark.duration if mark.duration else following.sample

    flutter, start = [], None
    for mark in marks.rows((marks.symbol == "[") | (marks.symbol == "]")):
        if mark.symbol == "[" and start is None:
            start = mark.sample
        elif mark.symbol == "]" and start is not None:
            flutter.append(episode(start, mark.sample, "VF", "[]"))
            start = None
    flutter += [] if start is None else [episode(start, np.inf, "VF", "[")]
    rhythms = [episode(mark.sample, stop, *_rhythm(mark.note)) for mark, stop in lasting("+")]
    rhythms = [each for each in rhythms if each.mark]  # a mark that names no rhythm only ends the last
    qualities = [
        episode(mark.sample, stop, _quality(mark, recording.channels[:2]), f"~{mark.subtype}")
        for mark, stop in lasting("~")
    ]
    return in_force([*qualities, *_around_flutter(rhythms, flutter), *flutter])


def _rhythm(note: str) -> tuple[str, str]:
    """A rhythm mark's kind, and its spelling if that is a code or a known term."""
    spelled = code[0] if (code := RHYTHM_CODE.match(note)) else note
    kind = KIND_OF_WORD.get(spelled.removeprefix("(").casefold())
    return kind or "other", spelled if code or kind else ""


def _quality(mark: Mark, measured: Sequence[int]) -> str:
    states = [mark.subtype >> channel for channel in measured if channel < _SIGNAL_BITS]
    if all(state & _UNREADABLE for state in states) if states else mark.subtype & _SHUTDOWN == _SHUTDOWN:
        return "lost" if mark.note == _LOST_NOTE else "noise"
    return "noisy" if any(state & (_NOISY | _UNREADABLE) for state in states or [mark.subtype]) else "clean"


def _around_flutter(rhythms: Sequence[Episode], flutter: Sequence[Episode]) -> Iterator[Episode]:
    """The rhythms, with the marks that brackets would hide or repeat set apart as "bracketed"."""
    starts, stops = np.array([(each.start, each.stop) for each in flutter], int).reshape(-1, 2).T
    for rhythm in rhythms:
        following = np.searchsorted(stops, rhythm.start, "right")
        overlaps = following < len(flutter) and starts[following] < rhythm.stop
        if overlaps and rhythm.kind == "VF":
            yield replace(rhythm, kind="bracketed")
        elif overlaps and starts[following] <= rhythm.start:
            end = min(int(stops[following]), rhythm.stop)
            yield from (replace(rhythm, stop=end, kind="bracketed"), replace(rhythm, start=end))
        else:
            yield rhythm


def marks_of(episodes: Sequence[Episode], length: float) -> list[Mark]:
    """The marks that state some episodes, as bxb and epicmp read them. None is put at `length` or after."""
    episodes = [each for each in episodes if each.present and each.start < each.stop]
    qualities = [each for each in episodes if each.kind in _QUALITIES and not each.mark.startswith("(")]
    marks = []
    for sample, each in _changes(qualities, _QUALITIES):
        kind = each.kind if each else "clean"
        subtype = int(each.mark[1:]) if each and each.mark.startswith("~") else _SUBTYPES[kind]
        marks.append(Mark(sample, "~", _LOST_NOTE * (kind == "lost"), subtype))
    brackets = [each for each in episodes if each.kind == "VF" and not each.mark.startswith("(")]
    for sample, each in _changes(brackets, ["VF"]):
        if each and marks and marks[-1].symbol == "[":
            marks.append(Mark(sample, "]"))
        marks.append(Mark(sample, "[" if each else "]"))
    rhythms = [each for each in episodes if _note(each)]
    hidden = {each.start for each in brackets}  # a rhythm that gives way to "[" needs no mark to end it
    note, last = "", None
    for sample, each in _changes(rhythms, _RHYTHMS):
        if each is None and sample in hidden:
            last = None
            continue
        repeated = each and last and each.mark and last.kind != "bracketed"  # the file said it twice
        if (new := _note(each) if each else KINDS["sinus"].wfdb) != note or repeated:
            marks.append(Mark(sample, "+", new))
        note, last = new, each
    return [mark for mark in marks if mark.sample < length]


def _note(episode: Episode) -> str:
    """The note of the rhythm mark that starts an episode, or "" if it has none."""
    if episode.mark.startswith(("(", "[")):
        return episode.mark if episode.mark[0] == "(" and episode.kind in _RHYTHMS else ""
    return "(OTHER" if episode.kind == "other" else KINDS[episode.kind].wfdb


def _changes(episodes: Sequence[Episode], order: Sequence[str]) -> Iterator[tuple[int, Episode | None]]:
    """Each sample at which another episode, or none, comes first by the `order` of kinds."""
    waiting = sorted(episodes, key=lambda each: each.start, reverse=True)
    running, current = list[Episode](), None
    for sample in sorted({bound for each in episodes for bound in (each.start, each.stop)}):
        running = [each for each in running if each.stop > sample]
        while waiting and waiting[-1].start == sample:
            running.append(waiting.pop())
        first = min(running, key=lambda each: (order.index(each.kind), -each.start), default=None)
        if first is not current:
            yield sample, (current := first)


def excerpt_episodes(
    episodes: Sequence[Episode], start: int, stop: int, channels: Sequence[int]
) -> list[Episode]:
    """The episodes of an excerpt whose signals are these channels of the source, timed from its start."""
    kept = []
    for each in episodes:
        if each.start < stop and each.stop > start:
            mark = each.mark
            if mark.startswith("~") and (subtype := int(mark[1:])) > 0:
                moved = [(new, old) for new, old in enumerate(channels) if max(new, old) < _SIGNAL_BITS]
                mark = f"~{sum((subtype >> old & (_NOISY | _UNREADABLE)) << new for new, old in moved)}"
                mark = "" if each.kind == "noise" else mark  # "every signal" needs no bits of its own
            kept.append(replace(each, start=max(each.start - start, 0), stop=each.stop - start, mark=mark))
    return kept
