"""How a label or an episode came about."""

from enum import IntEnum

import numpy as np

from qrsapp.core.annotations.symbols import ACCEPTED_NOTE
from qrsapp.core.arrays import Ints


class Origin(IntEnum):
    """The values are stored in project files."""

    NONE = 0
    FILE = 1  # by the annotator of a file
    SUGGESTED = 2  # by a model or a detector
    ACCEPTED = 3  # a suggestion that a reviewer took over unseen: learned from, but never truth
    CONFIRMED = 4  # by a reviewer


ORIGIN_NAMES = np.array(["none", "file", "suggested", ACCEPTED_NOTE, "confirmed"])
ORIGIN_TITLES = ("Not labelled", "From the file", "Suggested by a model", "Suggestion, accepted", "Confirmed")
# Where statements differ, the one whose origin comes later here is in force.
PRECEDENCE = (Origin.NONE, Origin.SUGGESTED, Origin.ACCEPTED, Origin.FILE, Origin.CONFIRMED)


def origin_counts(origins: Ints) -> dict[str, int]:
    """How many labels have each origin, by its name."""
    return {str(name): int(n) for name, n in zip(ORIGIN_NAMES, np.bincount(origins), strict=False) if n}
