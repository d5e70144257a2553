"""The rhythm of one record: everything that follows from its beats, labels and episodes."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from qrsapp.core.annotations.episodes import WITHOUT_BEATS, Episode, in_force, inside
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints, Mask
from qrsapp.core.clock import time_text
from qrsapp.core.ecg.rhythm.beats import REVIEWED, Beats, bounds
from qrsapp.core.ecg.rhythm.derived import RUNS, Derived, derive
from qrsapp.core.ecg.rhythm.findings import Finding, list_findings
from qrsapp.core.ecg.rhythm.periods import Periods, periods
from qrsapp.core.ecg.rhythm.rate import Rate, heart_rate
from qrsapp.core.ecg.rhythm.summary import Summary, summarise

# The rhythm of a beat: "" outside any episode. Of two episodes that hold a beat, the later here names it.
BEAT_RHYTHMS = (
    *("", "sinus", "other", "paced", "trigeminy", "bigeminy", "flutter", "AF"),
    *("SVT", "IVR", "VT", "VF", "noise", "lost"),
)
_GRAVE_EXAMPLES = 3


class Rhythm:
    """Each part is worked out when it is first asked for. After an edit, make a new one.

    `beats` includes artefacts. `statements` are the detected, the file's and the reviewers' episodes, with
    those that reject one. `start_s` is the time of day of the first sample, if that is known.
    """

    def __init__(
        self, beats: Beats, statements: Iterable[Episode] = (), start_s: float | None = None
    ) -> None:
        self.beats, self.statements, self.start_s = beats, tuple(statements), start_s

    @property
    def episodes(self) -> tuple[Episode, ...]:
        """Every episode in force, in time order, with those that follow from the labels."""
        return self._derived.episodes

    @property
    def vouched_for(self) -> tuple[Episode, ...]:
        """The episodes in force that a file or a reviewer stated, as they stated them."""
        return in_force(each for each in self._derived.standing if each.origin in REVIEWED)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """The episodes, couplets and extreme rates, worst first."""
        return list_findings(self._derived, self.rate)

    def of_kind(self, kind: str) -> list[Finding]:
        """The findings of one kind, worst first."""
        return [each for each in self.findings if each.kind == kind]

    @cached_property
    def examples(self) -> tuple[Finding, ...]:
        """The findings to show on paper: the worst of each kind, the fastest of each run, and the gravest."""
        chosen = {each.longest for each in self.summary.groups if each.kind != "unannotated"}
        chosen |= {each.fastest for each in self.summary.groups if each.kind in RUNS and each.fastest}
        for kind in ("VF", "pause", "VT"):
            chosen |= set(self.of_kind(kind)[:_GRAVE_EXAMPLES])
        return tuple(each for each in self.findings if each in chosen or each.kind == "note")

    @cached_property
    def rate(self) -> Rate:
        """The heart rate, beat by beat."""
        return heart_rate(self._derived)

    @cached_property
    def summary(self) -> Summary:
        """The figures of a Holter report."""
        artefacts = int((self.beats.symbol == ARTEFACT).sum())
        return summarise(self._derived, self.rate, self.findings, len(self.beats), artefacts)

    @cached_property
    def beat_rhythms(self) -> Ints:
        """The rhythm of each beat, artefacts included, as its position in `BEAT_RHYTHMS`."""
        codes = np.zeros(len(self.beats), np.uint8)
        named = sorted(
            (each for each in self.episodes if each.kind in BEAT_RHYTHMS),
            key=lambda each: BEAT_RHYTHMS.index(each.kind),
        )
        for each, (first, stop) in zip(
            named, self.beats.sample.searchsorted(bounds(named)).tolist(), strict=True
        ):
            codes[first:stop] = BEAT_RHYTHMS.index(each.kind)
        return codes

    @property
    def counted(self) -> Mask:
        """Which beats the figures count: all but artefacts and those in VF or unanalysable time."""
        real: Mask = self.beats.symbol != ARTEFACT
        return real & ~inside(self.episodes, self.beats.sample, *WITHOUT_BEATS)

    def periods(self, step_s: float = 3600) -> Periods:
        """The figures for each hour, or other step. With a clock, periods begin on its round steps."""
        seconds = self.beats.length / self.beats.fs
        inner = np.arange(step_s - (self.start_s or 0) % step_s, seconds, step_s)
        return periods(self._derived, self.rate, np.concatenate([[0], inner, [seconds]]))

    def time_text(self, sample: float) -> str:
        """The time of day at a sample, as "02:10:00 day 2"; without a clock, the time elapsed."""
        seconds = sample / self.beats.fs
        return time_text(seconds, self.start_s)

    @cached_property
    def _derived(self) -> Derived:
        return derive(self.beats, self.statements)
