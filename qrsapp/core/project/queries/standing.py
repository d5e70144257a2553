"""How far the review of each record has come, and what it has found."""

from collections.abc import Iterable
from enum import Enum

import numpy as np

from qrsapp.core.annotations.origin import Origin
from qrsapp.core.ecg.rhythm.record import Rhythm
from qrsapp.core.project.contents.labels import Labels

GRAVE = ("VF", "VT", "pause")
_MAIN = (*GRAVE, "AF", "flutter", "SVT", "paced")
_MOSTLY_READABLE = 90  # percent


class Standing(Enum):
    """By the labels of a record's beats."""

    EMPTY = "No beats"
    WAITING = "To review"
    STARTED = "In review"
    BEATS_FINISHED = "Beats reviewed"
    FINISHED = "Reviewed"
    FROM_FILE = "Annotated"

    def given(self, findings: Iterable[str]) -> "Standing":
        """A record is not finished while one of its `main_findings` is unreviewed."""
        doubtful = self is Standing.FINISHED and any("?" in each for each in findings)
        return Standing.BEATS_FINISHED if doubtful else self


def standings(labels: Labels) -> list[Standing]:
    """The standing of each record, by position."""
    counts = labels.origin_counts
    reviewed, waiting = (
        (counts[:, [Origin.ACCEPTED, Origin.CONFIRMED]] > 0).any(axis=1),
        counts[:, Origin.NONE] > 0,
    )
    # A few corrections do not make a file's labels reviewed.
    reviewed &= waiting | (counts[:, Origin.ACCEPTED] > 0) | (counts[:, Origin.FILE] == 0)
    order = (Standing.FROM_FILE, Standing.FINISHED, Standing.WAITING, Standing.STARTED, Standing.EMPTY)
    return [order[code] for code in np.where(counts.any(axis=1), 2 * waiting + reviewed, -1).tolist()]


def main_findings(rhythm: Rhythm) -> list[str]:
    """A record's findings, worst first, each as short as "AF 34 %". A "?" marks what is unreviewed."""
    summary = rhythm.summary
    parts = []
    for kind in (summary.kinds[name] for name in summary.kinds if name in _MAIN):
        reviewed = kind.count - kind.unreviewed
        doubtful = not reviewed
        if kind.kind in ("AF", "flutter"):
            doubtful = bool(kind.unreviewed)
            size = f" {max(100 * kind.seconds / (summary.analysable_s or 1), 1):.0f} %"
        elif kind.kind == "pause":
            size, doubtful = f" {kind.longest.seconds:.1f} s", not kind.longest.reviewed
        elif reviewed and kind.unreviewed and kind.kind != "paced":
            size = f" ×{reviewed} +{kind.unreviewed}?"
        else:
            size = f" ×{kind.count}" * (kind.count > 1 and kind.kind != "paced")
        parts.append(f"{kind.kind}{'?' * doubtful}{size}")
    parts += [f"{name} {n:,}" for name in ("V", "S") if (n := summary.classes[name].beats)]
    if summary.analysable_percent < _MOSTLY_READABLE:
        parts.append(f"{summary.analysable_percent:.0f} % analysable")
    return parts or ["No findings"]
