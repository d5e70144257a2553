"""What a queue or an audit shows: one question, and how far the work has come."""

from dataclasses import dataclass

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.arrays import Floats


@dataclass(frozen=True)
class Question:
    """What class is this case or, if there is an `episode`, is that episode there?"""

    record: str
    sample: int  # of the beat or the episode's start; a table's row
    number: int  # from 1
    episode: Episode | None = None
    suggestion: str = ""  # a symbol; "" for a blind reviewer
    confidence: float = 0.0  # the chance that the suggestion is right
    earlier: str = ""  # after going back: the symbol that was answered, or "yes" or "no"


@dataclass(frozen=True, eq=False)
class Standing:
    """How far a queue has come."""

    answered: int  # in this sitting
    planned: int | None  # the answers that the budget or the list of cases allows
    left: int  # the cases that could still be asked about
    seconds: float  # spent on this sitting's questions
    skipped: int
    curve: Floats  # the errors expected in all: before this sitting, and after each of its answers
    errors: dict[str, float]  # expected now, by record
    cases: int  # in the queue's records
    episodes: int  # waiting to be asked about
    can_go_back: bool
