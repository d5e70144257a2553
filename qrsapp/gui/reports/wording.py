"""How a record's report words its figures."""

from qrsapp.core.clock import duration
from qrsapp.core.ecg.rhythm.derived import RUNS
from qrsapp.core.ecg.rhythm.findings import Finding
from qrsapp.core.ecg.rhythm.record import Rhythm

NONE = "–"
_BY_BEATS = (*RUNS, "bigeminy", "trigeminy")


def percent(value: float | None) -> str:
    """A share that is small is not rounded to nothing, nor one that is large to everything."""
    if value is None:
        return NONE
    if 0 < value < 0.05:
        return "< 0.1 %"
    if 99.95 <= value < 100:
        return "> 99.9 %"
    return f"{value:.0f} %" if value in (0, 100) else f"{value:.1f} %"


def whole(value: float | None, unit: str = "") -> str:
    """A figure without decimals, or a dash where there is none."""
    return NONE if value is None or value != value else f"{value:,.0f} {unit}".strip()


def size(finding: Finding) -> str:
    """A run's beats, or else an episode's length."""
    return (
        f"{finding.beats:,} beats"
        if finding.kind in _BY_BEATS and finding.beats
        else duration(finding.seconds)
    )


def details(rhythm: Rhythm, finding: Finding, brief: bool = False) -> str:
    """A finding's time, length and rate, as far as it has them. `brief` leaves out a run's seconds."""
    parts = [f"at {rhythm.time_text(finding.start)}"]
    if finding.episode and finding.kind != "note":
        parts += dict.fromkeys([size(finding), *[duration(finding.seconds)] * (not brief)])
    return " · ".join(parts + [whole(finding.bpm, "bpm")] * (finding.bpm is not None))
