"""From a file's marks to a recording's beats and episodes, checked against the signal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qrsapp.core import limits
from qrsapp.core.annotations.episodes import WITHOUT_BEATS, Episode, inside
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import PAPER
from qrsapp.core.annotations.symbols import ACCEPTED_NOTE, BEAT_SYMBOLS
from qrsapp.core.arrays import Floats, Ints, Mask, Texts
from qrsapp.core.clock import duration
from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.records.complexes import WINDOW_S, Window, window_at, windows
from qrsapp.core.records.episode_marks import EPISODE_SYMBOLS, episodes_of
from qrsapp.core.records.leads import listed
from qrsapp.core.records.marks import EVENTS, TEXT, UNLABELLED_NOTE, Marks
from qrsapp.core.records.recording import OTHER_MARKS, Annotations, Recording, noted

_NOT_BEATS = [*"|x!\"()ptu`'^sT*D=@"]  # WFDB's other marks: artefacts, comments, waves and their bounds
_HEARTBEAT_S = (0.15, 3.0)
_SAME_BEAT_S = 0.15
_REFRACTORY_S = 0.05  # not even a mouse has two beats so close
_MOST_ON_COMPLEXES = 0.75
_MOST_SKIPS = 0.7  # of the intervals between labels, that may hold a further complex
_FEWEST_JUDGED = 5  # labels in plain signal, to say that a file's labels miss the complexes
_MOST_TRIED = 12  # marks of one symbol, and unknown symbols, that are looked up in the signal
_LONGEST_WORD = 40
_GAP_S = 2.0  # a shorter interval is never reported as a pause, so it is not examined
_MOST_GAPS = 300
_AFTER_BEAT_S, _BEFORE_BEAT_S = 0.5, 0.25  # a labelled beat's own T and P waves


class _Fit(NamedTuple):
    """How well labels fit the signal. Where the signal does not tell, they fit."""

    on_complexes: float = 1.0  # the share of the labels
    skips_beats: bool = False  # most intervals between labels hold a further complex


def labelled(recording: Recording, marks: Marks, trusted: bool = False) -> Recording:
    """The recording with the beats of these marks, and with their episodes if they state any.

    Labels that miss the QRS complexes raise `MissingOptionError`, and labels of only some of the beats become
    `events`. The labels of a file that the user named are `trusted`, and taken as the beats in either case.
    """
    symbol = np.where(marks.note == UNLABELLED_NOTE, "", marks.symbol)
    is_beat = _among(symbol, ["", *BEAT_SYMBOLS])
    if is_beat.sum() > limits.MAX_CASES:
        raise InputError(f"{recording.path.name} has more beats than the limit of {limits.MAX_CASES:,}.")
    marks, (share, skips_beats), notes = _aligned(recording, replace(marks, symbol=symbol), is_beat)
    recording = replace(recording, episodes=episodes_of(marks, recording) or recording.episodes)
    within = (marks.sample >= 0) & (marks.sample < recording.length)
    if outside := (is_beat & ~within).sum():
        notes.append(f"Beat labels outside the recording were left out: {outside:,}.")
    is_beat &= within
    unknown = _unknown_beats(recording, marks, is_beat, within)
    kept = is_beat | unknown
    if sparse := not trusted and ((skips_beats and not unknown.any()) or _are_sparse(recording, marks, kept)):
        kept = _sound_events(recording, marks, is_beat)
    elif share < 0.5:
        cause = f"The labels ({marks.annotator}) of {recording.path.name} do not sit on its QRS complexes"
        if not trusted:
            raise MissingOptionError(f"{cause}.", "annotator", ["none", marks.annotator])
        notes.append(f"{cause}; they were taken as they are.")
    elif share < _MOST_ON_COMPLEXES:
        notes.append(f"About {1 - share:.0%} of the labels looked at do not sit on a QRS complex.")
    elif skips_beats and not unknown.any():
        notes.append("The labels skip many QRS complexes; they were taken as they are.")
    if (unknown & kept).any():
        notes.append(f"Beats with an unknown label were kept without a class: {_counted(symbol[unknown])}.")
    if (rest := within & ~kept & ~_among(symbol, EPISODE_SYMBOLS)).any():
        names = np.where(_among(symbol[rest], _NOT_BEATS), symbol[rest], "other")  # words may be private
        notes.append(f"{OTHER_MARKS}: {_counted(names)}.")
    if not kept.any():
        return noted(recording, *notes)
    beats, repeats = _beats(recording, replace(marks, symbol=np.where(unknown, "", symbol)), kept)
    if repeats:
        notes.append(f"Further labels of a beat that has one were left out: {repeats:,}.")
    if sparse:
        notes.append(f"The file labels only some beats ({len(beats.sample):,}), so the others are detected.")
        return noted(replace(recording, events=beats), *notes)
    if gaps := list(_unannotated(recording, beats)):
        lasting = duration(sum(gap.stop - gap.start for gap in gaps) / recording.fs)
        notes.append(f"The labels leave {lasting} of the recording not annotated.")
    episodes = tuple(sorted([*recording.episodes, *gaps], key=lambda each: each.start))
    return noted(replace(recording, annotations=beats, events=None, episodes=episodes), *notes)


def with_events(recording: Recording, detected: Ints) -> Annotations:
    """Detected beats, with the labels that the file gives to some of them. A labelled beat keeps its time."""
    events = recording.events or Annotations(detected[:0], np.array([], "U1"))
    others = detected[_distance(detected, events.sample) > _SAME_BEAT_S * recording.fs]
    order = np.argsort(sample := np.r_[events.sample, others])
    accepted = np.zeros(len(sample), bool)
    accepted[: len(events.sample)] = False if events.accepted is None else events.accepted
    symbol = np.r_[events.symbol, np.full(len(others), "", "U1")]
    return Annotations(sample[order], symbol[order], accepted[order], events.annotator)


def spaced_like_heartbeats(sample: Ints | Floats, fs: float) -> bool:
    """Whether marks are spaced as a heart's beats are, unlike sleep stages or odd events."""
    return len(sample) > 1 and bool(_HEARTBEAT_S[0] <= np.median(np.diff(sample)) / fs <= _HEARTBEAT_S[1])


def _aligned(recording: Recording, marks: Marks, is_beat: Mask) -> tuple[Marks, _Fit, list[str]]:
    """The marks in the recording's samples, how well their beats fit the signal, and any note.

    In a file cut from a longer record they may count from either start. A rate that they state may be wrong.
    """
    stated = recording.fs / (marks.fs or recording.fs)
    for ratio in (max(round(stated), 1), 1 / max(round(1 / stated), 1)):
        if marks.annotator == TEXT and abs(stated / ratio - 1) < 0.01:  # its rate comes from rounded times
            stated = ratio
    readings = []
    for scale in [stated] if marks.annotator == EVENTS else dict.fromkeys([stated, 1.0]):
        for first in dict.fromkeys([recording.first_sample, 0]):
            moved = replace(
                marks, sample=np.rint(marks.sample * scale) - first, duration=marks.duration * scale
            )
            beats = moved.sample[is_beat & (moved.sample >= 0) & (moved.sample < recording.length)]
            readings.append((moved, _fit(recording, beats), len(beats), scale))
        if (best := max(fit.on_complexes for _, fit, *_ in readings)) >= 0.5:
            break
    moved, fit, _, scale = max(
        (each for each in readings if each[1].on_complexes > best - 0.2), key=lambda each: each[2]
    )
    note = f"The labels state {marks.fs or 0:.4g} Hz, but fit the samples read at {recording.fs:.4g} Hz."
    return moved, fit, [note] * (scale != stated)


def _fit(recording: Recording, beats: Floats) -> _Fit:
    """How well labels fit the better of the measured leads."""
    fits = []
    for lead in range(min(len(recording.leads), 2) if len(beats) else 0):
        plain = (each for each in windows(recording, lead, beats[[0, -1]].tolist()) if each.is_plain)
        seen = [(each, beats[each.holds(beats)]) for each in plain]
        hits = [hit for each, held in seen for hit in each.on_complex(held)]
        if len(hits) >= _FEWEST_JUDGED:
            share = float(np.mean(hits))
            skips = [skip for each, held in seen for skip in each.skips(held)]
            fits.append(_Fit(share, share > _MOST_ON_COMPLEXES and sum(skips) > _MOST_SKIPS * len(skips)))
            if share > 0.8:
                break
    return max(fits, default=_Fit())


def _sit_on_complexes(recording: Recording, samples: Floats) -> bool:
    """Whether nearly all of some marks are on a complex, judged by a few of them."""
    tried = samples[:: -(-len(samples) // _MOST_TRIED)]
    around = (window_at(recording, sample - WINDOW_S * recording.fs / 2) for sample in tried)
    hits = [each.contrast > 4 and each.on_complex(tried[[n]])[0] for n, each in enumerate(around)]
    return bool(np.mean(hits) >= 0.75)


def _unknown_beats(recording: Recording, marks: Marks, is_beat: Mask, within: Mask) -> Mask:
    """The marks of unknown words and symbols that sit on complexes which have no other label."""
    found, beats = np.zeros(len(is_beat), bool), marks.sample[is_beat]
    unknown = within & ~is_beat
    unknown[unknown] = ~_among(marks.symbol[unknown], [*_NOT_BEATS, *EPISODE_SYMBOLS])
    for word, count in Counter(marks.symbol[unknown].tolist()).most_common(_MOST_TRIED):
        rows = np.flatnonzero(unknown)[_among(marks.symbol[unknown], [word])]
        distance = np.median(_distance(marks.sample[rows], beats)) / recording.fs
        fills_holes = (
            distance < _GAP_S and spaced_like_heartbeats(beats, recording.fs) and len(beats) > 3 * count
        )
        if len(word) <= _LONGEST_WORD and distance > _SAME_BEAT_S and (count >= 3 or fills_holes):
            found[rows] = _sit_on_complexes(recording, marks.sample[rows])
    return found


def _are_sparse(recording: Recording, marks: Marks, kept: Mask) -> bool:
    """Whether the labels pick out some beats, such as the ectopic ones, rather than list them all."""
    beats = marks.sample[kept]
    is_own = marks.annotator == EVENTS
    if not len(beats) or (is_own and not spaced_like_heartbeats(beats, recording.fs)):
        return bool(len(beats))
    if _among(marks.symbol[kept], ["", *PAPER.classes[0].symbols]).any() and not is_own:
        return False
    plain = [each for each in windows(recording, span=beats[[0, -1]].tolist()) if each.is_plain]
    labels, peaks = sum(each.holds(beats).sum() for each in plain), sum(len(each.peaks()) for each in plain)
    return bool(labels < 0.6 * peaks and (is_own or recording.length > WINDOW_S * recording.fs))


def _sound_events(recording: Recording, marks: Marks, is_beat: Mask) -> Mask:
    """The events that label beats. Among EDF+ events, a letter or two may just as well be a marker key."""
    sound = is_beat.copy()
    for symbol in set(marks.symbol[is_beat].tolist()):
        rows = is_beat & (marks.symbol == symbol)
        is_label = (
            marks.annotator != EVENTS or rows.sum() >= 3 or all(len(word) > 1 for word in marks.note[rows])
        )
        sound[rows] = is_label and _sit_on_complexes(recording, marks.sample[rows])
    return sound


def _beats(recording: Recording, marks: Marks, kept: Mask) -> tuple[Annotations, int]:
    """One label a beat, the measured channel's where several channels have one; and how many were dropped."""
    rows = np.flatnonzero(kept)
    steps, channel = np.diff(marks.sample[rows]), marks.channel[rows]
    repeats = steps < np.where(np.diff(channel), _SAME_BEAT_S, _REFRACTORY_S) * recording.fs
    beat = np.cumsum(np.r_[0, ~repeats])
    order = np.lexsort((~np.isin(channel, recording.channels[:1]), beat))
    rows = rows[order][np.r_[True, ~repeats]]
    symbols = marks.symbol[rows].astype("U1")
    # Detectors, and files of wave boundaries, write N for every QRS complex, whatever its kind.
    if ("qrs" in marks.annotator.casefold() or "(" in marks.symbol) and np.isin(symbols, ["N", "Q"]).all():
        symbols = np.full(len(rows), "", "U1")
    accepted = marks.note[rows] == ACCEPTED_NOTE
    return Annotations(marks.sample[rows].astype(np.int64), symbols, accepted, marks.annotator), int(
        repeats.sum()
    )


def _unannotated(recording: Recording, beats: Annotations) -> Iterator[Episode]:
    """The long intervals between labels that are not silent, and that the file does not explain."""
    fs, bounds = recording.fs, np.r_[0, beats.sample, recording.length]
    gaps = np.flatnonzero(np.diff(bounds) > _GAP_S * fs)
    starts = np.where(gaps > 0, bounds[gaps] + round(_AFTER_BEAT_S * fs), 0)
    stops = bounds[gaps + 1] - np.where(gaps < len(beats.sample), round(_BEFORE_BEAT_S * fs), 0)
    explained = [each for each in recording.episodes if each.kind in (*WITHOUT_BEATS, "pause", "bracketed")]
    parts = [
        part
        for gap in zip(starts.tolist(), stops.tolist(), strict=True)
        for part in _outside(*gap, explained, fs)
    ]
    if not parts:
        return
    heights = [
        _beat_height(each, beats.sample) for each in windows(recording, span=beats.sample[[0, -1]].tolist())
    ]
    usual = np.median([height for height in heights if height] or [0])
    for start, stop in sorted(parts, key=lambda part: part[0] - part[1])[:_MOST_GAPS]:
        for window in windows(recording, span=(start, stop)):
            peaks = window.peaks(0.5 * (_beat_height(window, beats.sample) or usual))
            if ((peaks >= start) & (peaks < stop)).any():
                yield Episode(start, stop, "unannotated", Origin.FILE, beats.annotator)
                break


def _outside(start: int, stop: int, episodes: list[Episode], fs: float) -> list[tuple[int, int]]:
    """The parts of a stretch that no episode covers, other than the short ends beside an episode."""
    near = [each for each in episodes if each.start < stop and each.stop > start]
    cuts = np.unique(
        np.clip([start, stop, *(at for each in near for at in (each.start, each.stop))], start, stop)
    )
    free = ~inside(near, cuts[:-1], *{each.kind for each in near}) & (
        np.diff(cuts) > bool(near) * 2 * _GAP_S * fs
    )
    return list(zip(cuts[:-1][free].tolist(), cuts[1:][free].tolist(), strict=True))


def _beat_height(window: Window, beats: Ints) -> float:
    """The median height of the labelled complexes in a window, or 0 if it has none."""
    held = beats[slice(*np.searchsorted(beats, [window.start, window.stop]))]
    return float(np.median(window.height_at(held.astype(float)))) if len(held) else 0.0


def _distance(samples: Ints | Floats, others: Ints | Floats) -> Floats:
    """From each sample to the nearest of some others, which are in order."""
    padded = np.r_[-np.inf, others, np.inf]
    following = np.searchsorted(padded, samples)
    distance: Floats = np.minimum(padded[following] - samples, samples - padded[following - 1])
    return distance


def _among(symbols: Texts, chosen: Sequence[str]) -> Mask:
    return np.fromiter(map(frozenset(chosen).__contains__, symbols), bool, len(symbols))


def _counted(symbols: Texts) -> str:
    return listed([f"“{symbol}” ({count:,})" for symbol, count in Counter(symbols.tolist()).most_common()])
