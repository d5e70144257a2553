"""Disease templates (paper, 2.2 and 2.3): how well a case matches a named list of symptoms."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from qrsapp.core.about import shipped
from qrsapp.core.arrays import Floats
from qrsapp.core.errors import InputError
from qrsapp.core.space.cases import ALL, Cases, Rows

UNKNOWN_MATCH = 0.5


@dataclass(frozen=True)
class Symptom:
    """A parameter's characteristic range. The match falls from 1 to 0 over `soft` beyond either end."""

    parameter: str
    low: float | None = None
    high: float | None = None
    soft: float = 0.0
    weight: float = 1.0
    essential: bool = False

    def __post_init__(self) -> None:
        if self.low is None and self.high is None:
            raise InputError("A symptom needs a lower limit, an upper limit or both.")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError("A symptom's lower limit must not be above its upper limit.")
        if not (self.soft >= 0 and self.weight > 0):
            raise InputError("A symptom needs a weight above 0 and a soft edge of 0 or more.")

    def match(self, values: Floats) -> Floats:
        """0..1 for each value. An unknown value is halfway: neither present nor absent."""
        beyond = np.abs(values - np.clip(values, self.low, self.high))
        match = np.maximum(1 - beyond / self.soft, 0) if self.soft else beyond == 0
        return np.where(np.isnan(values), UNKNOWN_MATCH, match).astype(np.float32)


@dataclass(frozen=True)
class Template:
    """A disease as a list of symptoms."""

    name: str
    symptoms: tuple[Symptom, ...]

    def __post_init__(self) -> None:
        if not self.name.strip() or not self.symptoms:
            raise InputError("A disease template needs a name and at least one symptom.")

    @property
    def key(self) -> str:
        """The name of its score as a dimension."""
        return f"score:{self.name}"

    def score(self, cases: Cases, rows: Rows = ALL) -> Floats:
        """The weighted mean match, capped by each essential symptom's, so that a failed one gives 0."""
        matches = [symptom.match(cases.column(symptom.parameter, rows)) for symptom in self.symptoms]
        score: Floats = np.average(matches, axis=0, weights=[symptom.weight for symptom in self.symptoms])
        for symptom, match in zip(self.symptoms, matches, strict=True):
            if symptom.essential:
                score = np.minimum(score, match)
        return score

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Template":
        """The inverse of `dataclasses.asdict`."""
        return cls(data["name"], tuple(Symptom(**symptom) for symptom in data["symptoms"]))


@cache
def built_in_templates() -> tuple[Template, ...]:
    """The templates of resources/diseases.json."""
    text = (shipped("resources") / "diseases.json").read_text(encoding="utf-8")
    return tuple(Template.from_dict(data) for data in json.loads(text))
