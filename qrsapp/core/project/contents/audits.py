"""An audit as a project keeps it: frozen suggestions, a sample, and the answers so far."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np

from qrsapp.core.annotations.scheme import Scheme
from qrsapp.core.arrays import Arrays, Ints, Packed, prefixed, take_prefixed
from qrsapp.core.learn import audit
from qrsapp.core.learn.audit import ClassEstimate, Design, Interval
from qrsapp.core.learn.predictor import Predictor
from qrsapp.core.learn.scores import or_none
from qrsapp.core.project.contents.record import tuples

SKIPPED = ""  # in place of an answer's symbol


@dataclass(frozen=True, eq=False)
class StoredAudit:
    """It describes the suggestions as they were when it began. Later answers and edits do not change it."""

    name: str
    reviewer: str
    model: str  # whose predictions it scores; "" for the reviewer's own labels and suggestions
    digest: str  # of that model, which another of its name may replace
    date: str
    records: tuple[int, ...]  # their ids
    count: int  # the answers wanted
    seed: int
    classes: Scheme  # the last takes any answer that is in no other
    design: Design
    keys: Ints  # of the design's sample
    answers: tuple[str, ...] = ()  # a symbol or SKIPPED for each of the first keys
    finished: bool = False  # its answers have become labels

    @property
    def answered(self) -> int:
        """How many answers it has, apart from skips."""
        return len(self.answers) - self.answers.count(SKIPPED)

    @property
    def can_grow(self) -> bool:
        """Whether its sample has cases in reserve."""
        return len(self.answers) < len(self.keys)

    @property
    def cases(self) -> int:
        """How many cases it speaks for."""
        return int(self.design.sizes.sum() + self.design.known.sum())

    @cached_property
    def estimates(self) -> dict[str, ClassEstimate]:
        """Each class's figures, by its name."""
        return dict(zip(self.classes.names, audit.estimate(self.design, self._codes), strict=True))

    @cached_property
    def error_rate(self) -> Interval:
        """The percentage of all cases whose class is wrong."""
        return audit.error_rate(self.design, self._codes)

    @cached_property
    def answers_to_halve(self) -> dict[str, int | None]:
        """About how many more answers would halve the interval of each class's F1."""
        return dict(zip(self.classes.names, audit.answers_to_halve(self.design, self._codes), strict=True))

    @property
    def seen(self) -> list[str]:
        """The names of the classes that were suggested or answered."""
        answered = {*self._codes.tolist(), *np.flatnonzero(self.design.known.sum(axis=1)).tolist()}
        return [
            name
            for code, (name, each) in enumerate(self.estimates.items())
            if each.suggested or code in answered
        ]

    def summary(self) -> str:
        """One sentence on who audited what, and with what result."""
        subject = f"the predictions of “{self.model}”" if self.model else "the labels"
        low, value, high = self.error_rate
        return (
            f"{self.reviewer} audited {subject} on {self.date}, with {self.answered:,} blind answers: "
            f"{value:.1f} % of {self.cases:,} are wrong (95 % interval {low:.1f} to {high:.1f} %)."
        )

    def rows(self) -> list[list[str]]:
        """Every figure as text, with its 95 % interval, under a row of headings."""
        rows = [
            [
                name,
                *(_text(each, ".1f") for each in (found.se, found.pp, found.f1)),
                _text(found.count, ",.0f"),
            ]
            for name in self.seen
            for found in [self.estimates[name]]
        ]
        return [["Class", "Se %", "+P %", "F1 %", "True count"], *rows]

    def describe(self) -> dict[str, Any]:
        """As a manifest holds it."""

        def figure(interval: Interval) -> dict[str, float | None]:
            return {key: or_none(value) for key, value in interval._asdict().items()}

        classes = {
            name: {key: figure(getattr(self.estimates[name], key)) for key in ("se", "pp", "f1", "count")}
            | {"suggested": self.estimates[name].suggested}
            for name in self.seen
        }
        return {
            "reviewer": self.reviewer,
            "date": self.date,
            "subject": f"the predictions of {self.model}"
            if self.model
            else "the labels and suggestions on that date",
            "method": "blind answers on a stratified random sample; medians with 95 % intervals",
            "records": len(self.records),
            "cases": self.cases,
            "answers": self.answered,
            "skipped": len(self.answers) - self.answered,
            "seed": self.seed,
            "error_pct": figure(self.error_rate),
            "classes": classes,
        }

    def pack(self) -> Packed:
        """As JSON values and plain arrays."""
        plain = ("reviewer", "model", "digest", "date", "records", "count", "seed", "answers", "finished")
        settings = {key: getattr(self, key) for key in plain} | {"classes": asdict(self.classes)}
        return settings, prefixed("design:", vars(self.design)) | {"keys": self.keys}

    @classmethod
    def unpack(cls, name: str, settings: dict[str, Any], arrays: Arrays) -> "StoredAudit":
        """The inverse of `pack`."""
        classes, design = (
            Scheme.from_dict(settings.pop("classes")),
            Design(**take_prefixed("design:", arrays)),
        )
        return cls(name, classes=classes, design=design, keys=arrays["keys"], **tuples(settings))

    @cached_property
    def _codes(self) -> Ints:
        symbols, codes = np.array(self.answers, str), np.full(len(self.keys), -1)
        codes[: len(symbols)] = np.where(
            symbols == SKIPPED, -1, self.classes.codes(symbols) % len(self.classes.classes)
        )
        return codes


def predictor_digest(predictor: Predictor) -> str:
    """A digest that changes when a model is trained anew."""
    arrays = (np.ascontiguousarray(each).tobytes() for _, each in sorted(predictor.pack()[1].items()))
    return hashlib.sha256(b"".join(arrays)).hexdigest()[:16]


def _text(interval: Interval, form: str) -> str:
    low, value, high = interval
    return "–" if isnan(value) else f"{value:{form}} ({low:{form}}–{high:{form}})"
