"""A record's findings as one reviewer may see them, when others' labels or suggestions are hidden."""

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.ecg.rhythm.findings import Finding
from qrsapp.core.ecg.rhythm.rate import Rate
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.rhythm import record_beats
from qrsapp.core.project.contents.state import State

_NO_DIAGNOSIS = ("lost", "unannotated")  # these say nothing of any beat's class


def rhythm_seen(
    state: State, record: str, labels: Labels, blind: str = "", suggestions: bool = True
) -> tuple[tuple[Finding, ...], Rate]:
    """Findings and a rate that give away no more than `labels`, which are `state.labels_seen` in that way."""
    if suggestions and not blind:
        return state.rhythm(record).findings, state.rhythm(record).rate

    def known(each: Episode) -> bool:
        """Detections stay until the end, so that hidden VF does not turn into a pause."""
        own = each.origin != Origin.FILE and each.author == blind
        return not blind or own or each.origin == Origin.SUGGESTED or each.kind in _NO_DIAGNOSIS

    entry, statements = state.record(record), tuple(filter(known, state.statements(record)))
    rhythm = Rhythm(record_beats(entry, labels, state.span(record), statements), statements, entry.start_s)
    shown = (each for each in rhythm.findings if suggestions or each.reviewed or each.kind in _NO_DIAGNOSIS)
    return tuple(shown), rhythm.rate
