"""A record's findings as one reviewer may see them, when others' labels or suggestions are hidden."""

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.ecg.rhythm.beats import Beats
from qrsapp.core.ecg.rhythm.findings import Finding
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.state import State

_NO_DIAGNOSIS = ("lost", "unannotated")  # these say nothing of any beat's class


def findings_seen(
    state: State, record: str, labels: Labels, blind: str = "", suggestions: bool = True
) -> tuple[Finding, ...]:
    """The findings that give away no more than `labels`, which are `state.labels_seen` in the same way."""
    if suggestions and not blind:
        return state.rhythm(record).findings

    def known(each: Episode) -> bool:
        """Detections stay until the end, so that hidden VF does not turn into a pause."""
        own = each.origin != Origin.FILE and each.author == blind
        return not blind or own or each.origin == Origin.SUGGESTED or each.kind in _NO_DIAGNOSIS

    entry, span = state.record(record), state.span(record)
    beats = Beats(state.samples[span], labels.symbol[span], labels.origin[span], entry.fs, entry.length)
    findings = Rhythm(beats, filter(known, state.statements(record)), entry.start_s).findings
    return tuple(each for each in findings if suggestions or each.reviewed or each.kind in _NO_DIAGNOSIS)
