"""The few facts about one beat that a clinician asks for first."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.state import State

_REACH = 16  # marks on either side, among which a neighbour that is no artefact is sought


@dataclass(frozen=True)
class BeatFacts:
    """NaN stands for what was not seen or could not be measured."""

    rr_before_ms: float  # from the last beat that is no artefact
    rr_after_ms: float
    qrs_ms: float
    prematurity_pct: float  # how much shorter its interval is than the rhythm led one to expect

    @property
    def bpm(self) -> float:
        """The rate that the interval before the beat amounts to."""
        return 60_000 / self.rr_before_ms


def beat_facts(state: State, labels: Labels, row: int) -> BeatFacts:
    """The facts about a beat, with the artefacts of `labels` left out of its intervals."""
    record = state.record_of(row)
    span = state.span(record.name)
    near = np.arange(max(span.start, row - _REACH), min(span.stop, row + _REACH + 1))
    ms = (state.samples[near[labels.symbol[near] != ARTEFACT]] - state.samples[row]) * 1000 / record.fs
    before, after = (float(each.min()) if len(each) else np.nan for each in (-ms[ms < 0], ms[ms > 0]))
    qrs, early = (float(state.measured.columns[key][row]) for key in ("qrs_ms", "prematurity_pct"))
    return BeatFacts(before, after, qrs, np.nan if np.isnan(before) else early)
