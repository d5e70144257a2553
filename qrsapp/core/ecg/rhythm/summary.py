"""The figures of a Holter report for a whole record."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.ecg.rhythm.beats import REVIEWED, SUPRAVENTRICULAR, VENTRICULAR
from qrsapp.core.ecg.rhythm.derived import ATRIAL, RUN_BEATS, TACHYCARDIA_BPM, Derived, ectopic_runs
from qrsapp.core.ecg.rhythm.findings import TITLES, Finding
from qrsapp.core.ecg.rhythm.periods import analysable_s, mean_bpm
from qrsapp.core.ecg.rhythm.rate import Rate, Variability, variability

UNLABELLED = "unlabelled"


@dataclass(frozen=True)
class ClassFigures:
    """The beats of one class."""

    beats: int
    percent: float  # of all beats that count
    per_hour: float  # of analysable time
    unreviewed: int  # beats whose label is a model's, accepted or not


@dataclass(frozen=True)
class Ectopy:
    """How the beats of one class are grouped, by their labels alone."""

    singles: int
    couplets: int
    runs: int  # of three beats or more, at any rate
    slow_runs: int  # those of them under 100 a minute
    longest_run: int  # beats; 0 if there is no run


@dataclass(frozen=True)
class KindFigures:
    """The findings of one kind."""

    kind: str
    title: str
    count: int
    seconds: float  # for AF, flutter and VF, without any noise within them
    unreviewed: int
    confirmed: int  # by a reviewer; the rest are a file's
    longest: Finding
    fastest: Finding | None


@dataclass(frozen=True)
class Summary:
    """Counts, rates and burdens leave out what cannot be analysed. None stands for no such figure."""

    seconds: float
    analysable_s: float  # all but noise, lost signal and what a file left without annotations
    analysable_percent: float
    beats: int
    beats_left_out: int  # marks in VF or in time that cannot be analysed
    artefacts: int
    unreviewed_beats: int
    accepted_beats: int  # those of them that a reviewer accepted together
    mean_bpm: float | None
    slowest_bpm: float | None
    fastest_bpm: float | None
    longest_rr_s: float | None  # from one beat to the next; a pause at an end of the record has no RR
    longest_rr_at: int | None  # the sample of the beat that opens it
    episodes: int
    unreviewed_episodes: int
    vf_percent: float | None  # of analysable time
    af_s: float  # in AF or flutter
    af_percent: float | None  # of analysable time
    classes: dict[str, ClassFigures]  # by the name of a clinical class, and "unlabelled"
    ectopy: dict[str, Ectopy]  # "S" and "V"
    kinds: dict[str, KindFigures]  # those that were found, worst first
    groups: tuple[KindFigures, ...]  # the same, but with each of a file's other rhythms apart
    variability: Variability | None


def summarise(
    derived: Derived, rate: Rate, findings: Sequence[Finding], marks: int, artefacts: int
) -> Summary:
    """`marks` is the number of beats in the record, with its `artefacts`."""
    beats = derived.beats
    whole = np.array([0, beats.length])
    analysable, af, vf = (float(analysable_s(derived, whole, *kinds)[0]) for kinds in ((), ATRIAL, ("VF",)))
    unreviewed = (beats.origin != REVIEWED[0].value) & (beats.origin != REVIEWED[1].value)
    names = (UNLABELLED, *CLINICAL.names)
    counts, unseen = (
        np.bincount(each + 1, minlength=len(names)) for each in (beats.code, beats.code[unreviewed])
    )
    classes = {
        name: ClassFigures(count, 100 * count / max(len(beats), 1), 3600 * count / (analysable or 1), unknown)
        for name, count, unknown in zip(names, counts.tolist(), unseen.tolist(), strict=True)
    }
    episodes = [each.episode for each in findings if each.episode and each.kind != "note"]
    groups = _groups(derived, findings)
    kinds = {each.kind: each for each in groups}
    if others := [each for each in findings if each.kind == "other"]:
        kinds["other"] = _figures(derived, TITLES["other"], others)
    mean = float(mean_bpm(derived, whole)[0])
    longest = int(np.argmax(beats.rr * derived.consecutive)) if derived.consecutive.any() else None
    return Summary(
        seconds=beats.length / beats.fs,
        analysable_s=analysable,
        analysable_percent=100 * (analysable / (beats.length / beats.fs)),
        beats=len(beats),
        beats_left_out=marks - artefacts - len(beats),
        artefacts=artefacts,
        unreviewed_beats=int(unreviewed.sum()),
        accepted_beats=int(np.count_nonzero(beats.origin == Origin.ACCEPTED.value)),
        mean_bpm=None if np.isnan(mean) else mean,
        slowest_bpm=float(rate.bpm.min()) if len(rate.bpm) else None,
        fastest_bpm=float(rate.bpm.max()) if len(rate.bpm) else None,
        longest_rr_s=None if longest is None else float(beats.rr[longest]),
        longest_rr_at=None if longest is None else int(beats.sample[longest]),
        episodes=len(episodes),
        unreviewed_episodes=sum(each.origin not in REVIEWED for each in episodes),
        vf_percent=100 * (vf / analysable) if analysable else None,
        af_s=af,
        af_percent=100 * (af / analysable) if analysable else None,
        classes={name: classes[name] for name in (*CLINICAL.names, UNLABELLED)},
        ectopy={"S": _ectopy(derived, SUPRAVENTRICULAR), "V": _ectopy(derived, VENTRICULAR)},
        kinds=kinds,
        groups=groups,
        variability=variability(derived),
    )


def _ectopy(derived: Derived, code: int) -> Ectopy:
    first, stop = ectopic_runs(derived.beats, code, derived.consecutive)
    length = stop - first
    runs = length >= RUN_BEATS
    slow = derived.beats.rates(first[runs], stop[runs]).round() < TACHYCARDIA_BPM
    singles, couplets = int((length == 1).sum()), int((length == 2).sum())
    return Ectopy(singles, couplets, int(runs.sum()), int(slow.sum()), int(length[runs].max(initial=0)))


def _groups(derived: Derived, findings: Sequence[Finding]) -> tuple[KindFigures, ...]:
    by_title: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_title[finding.title if finding.kind == "other" else TITLES[finding.kind]].append(finding)
    return tuple(_figures(derived, title, group) for title, group in by_title.items())


def _figures(derived: Derived, title: str, group: Sequence[Finding]) -> KindFigures:
    kind, seconds = group[0].kind, sum(each.seconds for each in group)
    if kind in (*ATRIAL, "VF"):
        seconds = float(analysable_s(derived, np.array([0, derived.beats.length]), kind)[0])
    fastest = max(group, key=lambda each: each.bpm or 0)
    unreviewed = sum(each.origin not in REVIEWED for each in group)
    confirmed = sum(each.origin == Origin.CONFIRMED for each in group)
    return KindFigures(
        kind, title, len(group), seconds, unreviewed, confirmed, group[0], fastest if fastest.bpm else None
    )
