"""How well predictions match the truth. A figure that cannot be known is NaN, never 0 or 100.

Cases of one patient are alike, so intervals come from resampling whole patients (a cluster bootstrap).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from qrsapp.core.arrays import Floats, Ints

MEASURES = {"sensitivity": "Sensitivity", "predictivity": "Positive predictivity", "f1": "F1"}
FEWEST_PATIENTS = 5  # resampling fewer gives an interval that is far too narrow
CLUSTERS = 200  # more patients than this, as in a table, are resampled in groups
_RESAMPLES = 1_000


@dataclass(frozen=True)
class Scores:
    """Percentages for each class, from a confusion matrix with a row for each true class."""

    classes: tuple[str, ...]
    confusion: Ints
    by_patient: Ints | None = None  # (patient, count, class); the counts are right, tested and called

    @classmethod
    def compare(
        cls, classes: tuple[str, ...], truth: Ints, predicted: Ints, patient: Ints | None = None
    ) -> "Scores":
        """The scores of some calls. With each case's `patient`, a number from 0, they have intervals."""
        size = len(classes)
        cells = np.bincount(truth.astype(np.int64) * size + predicted, minlength=size * size)
        if patient is None:
            return cls(classes, cells.reshape(size, size))
        first, right = patient.astype(np.int64) % CLUSTERS * size, truth == predicted
        counted = ((first + truth)[right], first + truth, first + predicted)
        counts = [np.bincount(each, minlength=CLUSTERS * size).reshape(-1, size) for each in counted]
        return cls(classes, cells.reshape(size, size), np.stack(counts, axis=1))

    @classmethod
    def pooled(cls, parts: Sequence["Scores"]) -> "Scores":
        """The scores of several folds or repeats together."""
        counts = [part.by_patient for part in parts if part.by_patient is not None]
        by_patient = np.sum(counts, axis=0) if len(counts) == len(parts) else None
        return cls(parts[0].classes, np.sum([part.confusion for part in parts], axis=0), by_patient)

    @cached_property
    def tested(self) -> Ints:
        """The number of test cases of each class."""
        counts: Ints = self.confusion.sum(axis=1)
        return counts

    @cached_property
    def errors(self) -> int:
        """The number of wrong calls."""
        return int(self.confusion.sum() - self.confusion.trace())

    @property
    def sensitivity(self) -> Floats:
        """The share of each class's cases that were called by it."""
        return self._figures["sensitivity"]

    @property
    def predictivity(self) -> Floats:
        """The share of the calls of each class that were right."""
        return self._figures["predictivity"]

    @property
    def f1(self) -> Floats:
        """The harmonic mean of each class's sensitivity and predictivity."""
        return self._figures["f1"]

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that have test cases."""
        return float(self._figures["macro_f1"])

    @cached_property
    def resampled(self) -> dict[str, Floats] | None:
        """Each measure, and "macro_f1", in each resample; None with too few patients.

        Scores of the same patients get the same resamples, so their differences are paired.
        """
        if self.by_patient is None:
            return None
        counts = self.by_patient[self.by_patient[:, 1].any(axis=1)]
        if len(counts) < FEWEST_PATIENTS:
            return None
        return _figures(*np.tensordot(_resamples(len(counts)), counts, 1).swapaxes(0, 1))

    def interval(self, measure: str = "macro_f1", code: int | None = None) -> tuple[float, float] | None:
        """The 95 % interval of the macro F1, or of one class's measure. None where it cannot be known."""
        if self.resampled is None:
            return None
        return central_interval(self.resampled[measure] if code is None else self.resampled[measure][:, code])

    def describe(self) -> dict[str, Any]:
        """Every figure, as JSON can hold it."""
        classes = {
            name: {"tested": int(self.tested[code])}
            | {measure: or_none(getattr(self, measure)[code]) for measure in MEASURES}
            | {f"{measure}_interval": self.interval(measure, code) for measure in MEASURES}
            for code, name in enumerate(self.classes)
        }
        overall = {"macro_f1": or_none(self.macro_f1), "macro_f1_interval": self.interval()}
        return overall | {"classes": classes, "confusion": self.confusion.tolist()}

    @cached_property
    def _figures(self) -> dict[str, Floats]:
        return _figures(self.confusion.diagonal(), self.tested, self.confusion.sum(axis=0))


@lru_cache(8)
def _resamples(patients: int) -> Floats:
    """(resample, patient): how often each patient is drawn."""
    chances = np.full(patients, 1 / patients)
    return np.random.default_rng(0).multinomial(patients, chances, _RESAMPLES).astype(float)


def _figures(right: Floats | Ints, tested: Floats | Ints, called: Floats | Ints) -> dict[str, Floats]:
    """The measures, for counts with the class on their last axis."""
    with np.errstate(invalid="ignore"):
        percent = np.where(tested > 0, 100.0 * right, np.nan)
        f1 = 2 * percent / (tested + called)
        macro = np.nansum(f1, axis=-1) / np.sum(tested > 0, axis=-1)
        return {
            "sensitivity": percent / tested,
            "predictivity": percent / called,
            "f1": f1,
            "macro_f1": macro,
        }


def central_interval(resampled: Floats) -> tuple[float, float] | None:
    """The middle 95 % of the resamples in which the figure exists."""
    if not len(known := resampled[np.isfinite(resampled)]):
        return None
    low, high = np.percentile(known, (2.5, 97.5)).round(3).tolist()
    return low, high


@dataclass(frozen=True)
class Difference:
    """One macro F1 less another on the same test cases, with its paired 95 % interval if there is one."""

    value: float
    interval: tuple[float, float] | None

    @classmethod
    def between(cls, first: Scores, second: Scores) -> "Difference":
        """`first` less `second`."""
        ours, theirs = first.resampled, second.resampled
        interval = central_interval(ours["macro_f1"] - theirs["macro_f1"]) if ours and theirs else None
        return cls(first.macro_f1 - second.macro_f1, interval)

    @property
    def sign(self) -> int:
        """1 where the first is clearly better, -1 where it is clearly worse, and otherwise 0."""
        return (self.interval[0] > 0) - (self.interval[1] < 0) if self.interval else 0

    @property
    def verdict(self) -> str:
        """Words to stand before the second's name."""
        if self.interval is None:
            return "too few test patients to compare with"
        return ("no clear difference from", "better than", "worse than")[self.sign]

    @property
    def text(self) -> str:
        """The difference and its interval, in points of macro F1."""
        bounds = ", 95 % interval {:+.1f} to {:+.1f}".format(*self.interval) if self.interval else ""
        return f"macro F1 {self.value:+.1f}{bounds}".replace("-", "−")


def or_none(value: float) -> float | None:
    """A figure as JSON can hold it."""
    return None if np.isnan(value) else round(float(value), 3)


def percent_text(scores: Scores, measure: str, code: int, interval: bool = False) -> str:
    """One figure as it is shown: "absent" with no test cases, a dash where the class was never predicted."""
    value = getattr(scores, measure)[code]
    if not scores.tested[code] or np.isnan(value):
        return "–" if scores.tested[code] else "absent"
    return _with_interval(value, scores.interval(measure, code) if interval else None)


def macro_text(scores: Scores, interval: bool = False) -> str:
    """The macro F1 as it is shown."""
    if not scores.tested.any():
        return "absent"
    return _with_interval(scores.macro_f1, scores.interval() if interval else None)


def _with_interval(value: float, bounds: tuple[float, float] | None) -> str:
    return f"{value:.1f}" + (f" ({np.floor(bounds[0]):.0f}–{np.ceil(bounds[1]):.0f})" if bounds else "")


def score_rows(scores: Scores, corner: str) -> list[list[str]]:
    """Every figure and its interval as text, under a row of headings."""
    rows = [
        [name, f"{scores.tested[code]:,}", *(percent_text(scores, each, code, True) for each in MEASURES)]
        for code, name in enumerate(scores.classes)
    ]
    head = [corner, "Tested", *(f"{measure} %" for measure in MEASURES.values())]
    return [head, *rows, ["Macro F1", "", "", "", macro_text(scores, True)]]


def score_records(scores: Scores) -> list[dict[str, Any]]:
    """A row of numbers for each class and one for the macro F1, for a CSV file."""

    def figure(measure: str, value: float, bounds: tuple[float, float] | None) -> dict[str, float | None]:
        low, high = bounds or (None, None)
        return {measure: or_none(value), f"{measure}_low": low, f"{measure}_high": high}

    rows: list[dict[str, Any]] = []
    for code, name in enumerate(scores.classes):
        rows.append({"class": name, "tested": int(scores.tested[code])})
        for measure in MEASURES:
            rows[-1] |= figure(measure, getattr(scores, measure)[code], scores.interval(measure, code))
    macro = {"class": "macro", "tested": int(scores.tested.sum())}
    return [*rows, macro | figure("f1", scores.macro_f1, scores.interval())]
