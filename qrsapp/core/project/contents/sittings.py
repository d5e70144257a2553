"""What a project keeps of each reviewer's queue, so that it goes on after a restart."""

import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qrsapp.core.errors import InputError
from qrsapp.core.project.contents.record import tuples


@dataclass(frozen=True)
class QueuePlan:
    """What a queue asks about, and for how long."""

    records: tuple[int, ...] = ()  # their ids; empty for all
    set: str = ""  # the learning set to walk
    keys: tuple[int, ...] | None = None  # of given cases to walk
    deciding: bool = False  # the answers settle disagreements
    answers: int | None = None  # the budget
    minutes: float | None = None
    model: str = ""  # to start from, in place of the first guess
    blind: bool = False  # the reviewer is shown no suggestion
    seed: int = 0

    def __post_init__(self) -> None:
        if not all(budget is None or budget > 0 for budget in (self.answers, self.minutes)):
            raise InputError("A budget must be more than 0 answers or minutes.")
        if self.set and (self.records or self.keys is not None):
            raise InputError("Choose either a learning set or some records, not both.")


class Subject(NamedTuple):
    """What a question is about: a case, or an episode in the record of a key."""

    key: int
    kind: str = ""
    start: int = 0
    stop: int = 0


@dataclass(frozen=True)
class Sitting:
    """A plan, and how far it has come."""

    plan: QueuePlan
    first_errors: float  # expected when it began
    steps: dict[Subject, float] = field(
        default_factory=dict
    )  # as answered or skipped, with the errors then left
    skipped: tuple[Subject, ...] = ()  # in this sitting and earlier ones
    seconds: float = 0.0  # spent on questions
    ended: bool = False  # its budget is spent, or its list of cases is walked
    began: int = field(default_factory=lambda: time.time_ns() // 1000)

    def pack(self) -> dict[str, Any]:
        """As JSON values."""
        return vars(self) | {"plan": vars(self.plan), "steps": [*self.steps.items()]}

    @classmethod
    def unpack(cls, settings: dict[str, Any]) -> "Sitting":
        """The inverse of `pack`."""
        nested: dict[str, Any] = {
            "plan": QueuePlan(**tuples(settings["plan"])),
            "steps": {Subject(*subject): errors for subject, errors in settings["steps"]},
            "skipped": tuple(Subject(*subject) for subject in settings["skipped"]),
        }
        return cls(**settings | nested)
