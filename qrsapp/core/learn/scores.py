"""How well predictions match the truth. A figure that cannot be known is NaN, never 0 or 100."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats, Ints

MEASURES = {"sensitivity": "Sensitivity", "predictivity": "Positive predictivity", "f1": "F1"}


@dataclass(frozen=True)
class Scores:
    """Percentages for each class, from a confusion matrix with a row for each true class."""

    classes: tuple[str, ...]
    confusion: Ints

    @classmethod
    def compare(cls, classes: tuple[str, ...], truth: Ints, predicted: Ints) -> "Scores":
        size = len(classes)
        cells = np.bincount(truth.astype(np.int64) * size + predicted, minlength=size * size)
        return cls(classes, cells.reshape(size, size))

    @cached_property
    def tested(self) -> Ints:
        counts: Ints = self.confusion.sum(axis=1)
        return counts

    @cached_property
    def errors(self) -> int:
        return int(self.confusion.sum() - self.confusion.trace())

    @cached_property
    def sensitivity(self) -> Floats:
        return self._correct_of(self.tested)

    @cached_property
    def predictivity(self) -> Floats:
        return self._correct_of(self.confusion.sum(axis=0))

    @cached_property
    def f1(self) -> Floats:
        return self._correct_of((self.tested + self.confusion.sum(axis=0)) / 2)

    @cached_property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that have test cases."""
        return float(self.f1[self.tested > 0].mean()) if self.tested.any() else np.nan

    def describe(self) -> dict[str, Any]:
        classes = {
            name: {"tested": int(self.tested[code])} | {m: or_none(getattr(self, m)[code]) for m in MEASURES}
            for code, name in enumerate(self.classes)
        }
        return {"macro_f1": or_none(self.macro_f1), "classes": classes, "confusion": self.confusion.tolist()}

    def _correct_of(self, totals: Floats | Ints) -> Floats:
        known = (totals > 0) & (self.tested > 0)
        percent: Floats = np.where(
            known, 100 * self.confusion.diagonal() / np.where(known, totals, 1), np.nan
        )
        return percent


def or_none(value: float) -> float | None:
    """A figure as JSON can hold it."""
    return None if np.isnan(value) else round(float(value), 3)


def percent_text(scores: Scores, measure: str, code: int) -> str:
    """One figure as it is shown: "absent" with no test cases, a dash where the class was never predicted."""
    value = getattr(scores, measure)[code]
    return "absent" if not scores.tested[code] else "–" if np.isnan(value) else f"{value:.1f}"


def macro_text(scores: Scores) -> str:
    return f"{scores.macro_f1:.1f}" if scores.tested.any() else "absent"


def score_rows(scores: Scores, corner: str) -> list[list[str]]:
    """Every figure as text, under a row of headings."""
    rows = [
        [name, f"{scores.tested[code]:,}", *(percent_text(scores, measure, code) for measure in MEASURES)]
        for code, name in enumerate(scores.classes)
    ]
    head = [corner, "Tested", *(f"{measure} %" for measure in MEASURES.values())]
    return [head, *rows, ["Macro F1", "", "", "", macro_text(scores)]]
