"""How far two reviewers agree, and which cases still need a deciding answer."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from qrsapp.core.annotations.labels import labels_in_force
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Ints
from qrsapp.core.errors import choose
from qrsapp.core.learn.scores import or_none
from qrsapp.core.progress import SILENT
from qrsapp.core.project.contents.state import State

_PEOPLE = (Origin.FILE, Origin.CONFIRMED)


@dataclass(frozen=True, eq=False)
class Agreement:
    """Two authors' classes for the cases that both have labelled. Deciding answers do not count."""

    first: str
    second: str
    classes: tuple[str, ...]
    keys: Ints
    codes: Ints  # (author, case)

    @cached_property
    def confusion(self) -> Ints:
        """Counts, with a row for each of the first author's classes."""
        size = len(self.classes)
        return np.bincount(self.codes[0] * size + self.codes[1], minlength=size**2).reshape(size, size)

    @property
    def percent(self) -> float:
        """The share of the cases that they give the same class; NaN if they have none in common."""
        return float(100 * self.confusion.trace() / len(self.keys)) if len(self.keys) else np.nan

    @property
    def kappa(self) -> float:
        """Cohen's kappa (1960). It is NaN where both use one class only, so that chance explains all."""
        total = float(len(self.keys))
        chance = float(self.confusion.sum(axis=0) @ self.confusion.sum(axis=1))
        return (
            (total * int(self.confusion.trace()) - chance) / (total**2 - chance)
            if total**2 > chance
            else np.nan
        )

    @property
    def figures(self) -> str:
        """The share agreed and kappa, in words."""
        kappa = "" if np.isnan(self.kappa) else f"; kappa {self.kappa:.3f}"
        return f"{self.percent:.1f} % of {len(self.keys):,} agreed{kappa}"

    @property
    def summary(self) -> str:
        """In one sentence."""
        both = f"{self.first} and {self.second}"
        if not len(self.keys):
            return f"{both} have labelled no case in common."
        return f"{both}: {self.figures}."

    def cell(self, first: int, second: int) -> Ints:
        """The keys of the cases in one cell of the confusion matrix."""
        keys: Ints = self.keys[(self.codes[0] == first) & (self.codes[1] == second)]
        return keys

    def describe(self) -> dict[str, Any]:
        """As JSON values."""
        return {
            "reviewers": [self.first, self.second],
            "cases": len(self.keys),
            "percent": or_none(self.percent),
            "kappa": or_none(self.kappa),
            "classes": list(self.classes),
            "confusion": self.confusion.tolist(),
        }


def agreement(state: State, first: str, second: str) -> Agreement:
    """The agreement of two of `state.authors`."""
    for author in (first, second):
        choose("reviewer", author, dict.fromkeys(state.authors))
    return _compare(state, first, second, np.array([_opinions(state, first), _opinions(state, second)]))


def agreements(state: State, rows: Ints | None = None) -> list[Agreement]:
    """That of every two authors who have cases in common, among some rows or all; the most cases first."""
    opinions = {author: _opinions(state, author) for author in state.authors if len(state.authors) > 1}
    if rows is not None:
        chosen = np.isin(np.arange(state.count), rows)
        opinions = {author: np.where(chosen, codes, -1) for author, codes in opinions.items()}
    pairs = (
        _compare(state, a, b, np.array([opinions[a], opinions[b]])) for a, b in combinations(opinions, 2)
    )
    return sorted((pair for pair in pairs if len(pair.keys)), key=lambda pair: -len(pair.keys))


def disagreements(state: State) -> Ints:
    """The rows of the cases that authors put in different classes, unless a deciding answer settled it."""
    lowest, highest = np.full(state.count, np.iinfo(np.int16).max), np.full(state.count, -1)
    for codes in (_opinions(state, author) for author in state.authors):
        lowest, highest = np.where(codes >= 0, np.minimum(lowest, codes), lowest), np.maximum(highest, codes)
    disputed = lowest < highest
    for position in np.unique(state.record_positions[disputed]).tolist():
        span, layers = state.span_at(position), state.labels.layers[state.records[position].id]
        disputed[span] &= ~labels_in_force(layers, state.measured.number[span]).deciding
    return np.flatnonzero(disputed)


def _classes(state: State) -> tuple[str, ...]:
    """The classes that people label in, then for beats the artefact and whatever the scheme leaves out."""
    if state.can.use_beat_classes:
        return (*state.scheme.for_review.names, ARTEFACT, "other")
    layers = (layer for each in state.labels.layers.values() for layer in each)
    return tuple(sorted({name for layer in layers for name in np.unique(layer.symbol).tolist()}))


def _opinions(state: State, author: str) -> Ints:
    """The position among `_classes` of one author's latest label for each case, or -1."""
    classes, found = _classes(state), np.full(state.count, -1, np.int64)
    for position, record in SILENT.checked(enumerate(state.records)):
        layers = state.labels.layers.get(record.id, ())
        if own := [x.only(~x.deciding) for x in layers if x.author == author and x.origin in _PEOPLE]:
            span = state.span_at(position)
            symbols = labels_in_force(own, state.measured.number[span]).symbol
            if state.can.use_beat_classes:
                codes = state.scheme.for_review.codes(symbols)
                codes = np.where(codes >= 0, codes, len(classes) - 1 - (symbols == ARTEFACT))
            else:
                codes = np.searchsorted(classes, symbols)
            found[span] = np.where(symbols == "", -1, codes)
    return found


def _compare(state: State, first: str, second: str, codes: Ints) -> Agreement:
    """Classes that neither author uses are left out."""
    rows = np.flatnonzero((codes >= 0).all(axis=0))
    used, codes = np.unique(codes[:, rows], return_inverse=True)
    classes = _classes(state)
    return Agreement(
        first, second, tuple(classes[code] for code in used), state.keys(rows), codes.reshape(2, -1)
    )
