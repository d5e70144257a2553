"""The labels of all of a project's cases: every layer, and the view of them that is in force."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qrsapp.core.annotations.labels import Label, Layer, history, labelled_in, labels_in_force
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import CLINICAL, Scheme
from qrsapp.core.annotations.symbols import ARTEFACT
from qrsapp.core.arrays import Floats, Ints, Mask, Texts
from qrsapp.core.ecg.analysis import first_guess
from qrsapp.core.progress import SILENT
from qrsapp.core.project.contents.columns import Measured

Layers = Mapping[int, tuple[Layer, ...]]  # by record id
_FEW_CASES = 500  # a record: with fewer, counting all records at once is quicker than one by one
_FEW_RECORDS = 16  # up to so many that have changed, an earlier array is mended and not made anew
_Known = dict[Hashable, tuple[NDArray[Any], frozenset[int]]]


@dataclass(frozen=True, eq=False)
class Labels:
    """A case shows its own label if it has one, and otherwise a suggestion. Every array has a row a case."""

    measured: Measured
    layers: Layers
    scheme: Scheme
    own: Texts  # the symbol in force: a reviewer's, a file's or an accepted suggestion; "" for none
    own_origin: Ints
    suggested: Texts  # by a review or a model, or else the first guess
    confidence: Floats  # the suggestion's chance of being right; NaN where that is not known
    digests: dict[int, str] = field(default_factory=dict)  # those worked out so far, by record position
    # The last that `seen_by` gave each reviewer, of these labels or of earlier ones of the same cases.
    last_seen: dict[str, "Labels"] = field(default_factory=dict)
    # Arrays worked out from these labels or earlier ones, and the positions of the records changed since.
    known: _Known = field(default_factory=dict, init=False)  # so a copy made by `replace` has none

    @classmethod
    def join(cls, measured: Measured, layers: Layers, scheme: Scheme | None) -> "Labels":
        """The view of some layers. Without a scheme each symbol is a class, as in a table."""
        none = np.zeros(len(measured), np.uint8)
        texts = np.zeros(len(measured), "U1")
        blank = cls(measured, {}, CLINICAL, texts, none, texts, none.astype(np.float16))
        return blank.updated(layers, measured.record_ids.tolist(), scheme, anew=True)

    def updated(
        self, layers: Layers, changed: Iterable[int], scheme: Scheme | None, anew: bool = False
    ) -> "Labels":
        """The view of other layers, which differ from these only in the records with the ids `changed`.

        Unless it is made `anew`, only the cases in the layers that differ are looked at.
        """
        measured, digests = self.measured, dict(self.digests)
        positions = np.flatnonzero(np.isin(measured.record_ids, list(changed))).tolist()
        theirs = [layers.get(record, ()) for record in measured.record_ids[positions].tolist()]
        text = np.result_type(self.own, *{layer.symbol.dtype for each in theirs for layer in each})
        own, suggested = self.own.astype(text), self.suggested.astype(text)
        origin, confidence = self.own_origin.copy(), self.confidence.copy()
        for position, each in SILENT.checked(zip(positions, theirs, strict=True)):
            span = measured.span(position)
            numbers = measured.number[span]
            differing = set(each).symmetric_difference(
                self.layers.get(int(measured.record_ids[position]), ())
            )
            given = [layer for layer in differing if layer.origin != Origin.SUGGESTED]
            cases = slice(None) if anew else np.flatnonzero(labelled_in(given, numbers))
            own[span][cases], origin[span][cases], *_ = labels_in_force(each, numbers[cases])
            if anew or len(given) < len(differing):
                suggested[span], confidence[span] = _suggestions(measured, span, each)
            digests.pop(position, None)
        scheme = scheme or Scheme.of_names(name for name in np.union1d(own, suggested).tolist() if name)
        known = {
            key: (array, since)
            for key, (array, stale) in dict(self.known).items()
            if len(since := stale.union(positions)) <= _FEW_RECORDS
            and (text, scheme) == (self.own.dtype, self.scheme)
        }
        arrays = own, origin, suggested, confidence
        return Labels(measured, layers, scheme, *arrays, digests, self.last_seen)._knowing(known)

    @property
    def classes(self) -> tuple[str, ...]:
        """The short names of the scheme's classes, by code."""
        return self.scheme.names

    @cached_property
    def origin(self) -> Ints:
        """How the label on show came about."""

        def of(rows: slice) -> Ints:
            suggested = (self.own_origin[rows] == Origin.NONE) & (self.suggested[rows] != "")
            return np.where(suggested, np.uint8(Origin.SUGGESTED), self.own_origin[rows])

        return self._by_case("origin", of)

    @cached_property
    def symbol(self) -> Texts:
        """The symbol on show."""
        return self._by_case(
            "symbol",
            lambda at: np.where(self.own_origin[at] == Origin.NONE, self.suggested[at], self.own[at]),
        )

    @cached_property
    def shown(self) -> Ints:
        """Class codes for display, suggestions included."""
        return self._by_case(("shown", self.scheme), lambda rows: self.scheme.codes(self.symbol[rows]))

    @cached_property
    def learnable(self) -> Ints:
        """Class codes to learn from and export: no suggestion unless it was accepted."""
        return self._by_case(("learnable", self.scheme), lambda rows: self.scheme.codes(self.own[rows]))

    @cached_property
    def truth(self) -> Ints:
        """Class codes to score against: no suggestion at all."""
        return np.where(self.own_origin == Origin.ACCEPTED, np.int16(-1), self.learnable)

    @cached_property
    def in_file(self) -> Mask:
        """The cases that a file has labelled, whatever reviewers have said since."""
        found = np.zeros(len(self.measured), bool)
        for position, record in SILENT.checked(enumerate(self.measured.record_ids.tolist())):
            span, layers = self.measured.span(position), self.layers.get(record, ())
            found[span] = labelled_in(
                (x for x in layers if x.origin == Origin.FILE), self.measured.number[span]
            )
        return found

    @cached_property
    def class_counts(self) -> Ints:
        """(record, class) counts of the labels on show; the last column is the cases with no class."""
        return np.roll(
            self._counts(("classes", self.scheme), self.shown + 1, len(self.classes) + 1), -1, axis=1
        )

    @cached_property
    def origin_counts(self) -> Ints:
        """(record, `Origin`) counts of the cases' own labels."""
        return self._counts("origins", self.own_origin, len(Origin))

    @cached_property
    def for_review(self) -> "Labels":
        """The same labels in the classes that a person labels in."""
        scheme = self.scheme.for_review
        return self if scheme is self.scheme else replace(self, scheme=scheme)._knowing(self.known)

    @cached_property
    def suggesters(self) -> set[str]:
        """The models and reviewers under whose names suggestions are stored."""
        return {x.author for each in self.layers.values() for x in each if x.origin == Origin.SUGGESTED}

    @cached_property
    def authors(self) -> tuple[str, ...]:
        """The annotators of files and the reviewers who have given a label of their own."""
        people = (Origin.FILE, Origin.CONFIRMED)
        return tuple({x.author: None for each in self.layers.values() for x in each if x.origin in people})

    @property
    def reviewers(self) -> list[str]:
        """Those of the `authors` who have labelled in qrsapp."""
        return sorted(
            {x.author for each in self.layers.values() for x in each if x.origin == Origin.CONFIRMED}
        )

    def symbol_counts(self) -> dict[str, int]:
        """How many cases have each symbol in force, suggestions and artefacts aside."""
        symbols, counts = np.unique(self.own[(self.own != "") & (self.own != ARTEFACT)], return_counts=True)
        return dict(zip(symbols.tolist(), counts.tolist(), strict=True))

    def of_class(self, name: str) -> Mask:
        """The cases on show as a class or, failing that, with a symbol such as the artefact's."""
        mask: Mask = self.shown == self.classes.index(name) if name in self.classes else self.symbol == name
        return mask

    def history(self, row: int) -> list[Label]:
        """Every label that a case has been given, oldest first."""
        record = int(self.measured.record_ids[self.measured.record[row]])
        return history(self.layers.get(record, ()), int(self.measured.number[row]))

    def seen_by(self, reviewer: str) -> "Labels":
        """The labels without any that a file or another reviewer gave, or that were suggested from theirs."""
        others = set(self.authors) - {reviewer}
        layers = {
            record: tuple(x for x in each if x.author not in others and x.origin != Origin.FILE)
            for record, each in self.layers.items()
        }
        if all(len(each) == len(self.layers[record]) for record, each in layers.items()):
            return self
        last = self.last_seen.get(reviewer, self)
        changed = [at for at in {*layers, *last.layers} if layers.get(at) != last.layers.get(at)]
        seen = last.updated(layers, changed, self.scheme)
        seen = self.last_seen[reviewer] = replace(seen, last_seen={})._knowing(seen.known)
        return seen

    def without_suggestions(self) -> "Labels":
        """The labels with no suggestion on show, accepted or not."""
        unseen = self.own_origin == Origin.ACCEPTED
        own, origin = np.where(unseen, "", self.own), np.where(unseen, np.uint8(0), self.own_origin)
        return replace(self, own=own, own_origin=origin, suggested=np.zeros_like(own), digests={})

    def digest(self, position: int) -> str:
        """A digest of a record's beat times and labels in force."""
        if position not in self.digests:
            span = self.measured.span(position)
            own = self.own[span]
            content = self.measured.sample[span].astype("<i8").tobytes() + self.own_origin[span].tobytes()
            narrowest = own.astype(f"<U{np.strings.str_len(own).max(initial=1)}")
            self.digests[position] = hashlib.sha256(content + narrowest.tobytes()).hexdigest()
        return self.digests[position]

    def _knowing(self, known: _Known) -> "Labels":
        object.__setattr__(self, "known", known)
        return self

    def _by_case(self, key: Hashable, of: Callable[[slice], NDArray[Any]]) -> NDArray[Any]:
        def mend(array: NDArray[Any], position: int) -> None:
            array[self.measured.span(position)] = of(self.measured.span(position))

        return self._worked_out(key, lambda: of(slice(None)), mend)

    def _counts(self, key: Hashable, codes: Ints, width: int) -> Ints:
        def make() -> Ints:
            records = len(self.measured.record_ids)
            if len(codes) < _FEW_CASES * records:
                counts = np.bincount(self.measured.record * width + codes, minlength=records * width)
            else:
                spans = pairwise(self.measured.starts.tolist())
                counts = np.array([np.bincount(codes[a:b], minlength=width) for a, b in spans], np.int64)
            return counts.reshape(-1, width)

        def mend(counts: Ints, position: int) -> None:
            counts[position] = np.bincount(codes[self.measured.span(position)], minlength=width)

        return self._worked_out(key, make, mend)

    def _worked_out(
        self, key: Hashable, make: Callable[[], NDArray[Any]], mend: Callable[[NDArray[Any], int], None]
    ) -> NDArray[Any]:
        """An array that follows from the labels. After an edit, only the changed records' parts are new."""
        array, stale = self.known.get(key) or (make(), frozenset())
        if stale:
            array = array.copy()
            for position in stale:
                mend(array, position)
        self.known[key] = array, frozenset()
        return array


def _suggestions(measured: Measured, span: slice, layers: Iterable[Layer]) -> tuple[Texts, Floats]:
    """A record's stored suggestions, over its first guess."""
    numbers = measured.number[span]
    symbols: Texts = np.zeros(len(numbers), "U1")
    confidence: Floats = np.full(len(numbers), np.nan, np.float32)
    guessed = np.ones(len(numbers), bool)
    for layer in (layer for layer in layers if layer.origin == Origin.SUGGESTED):
        at = layer.positions(numbers)
        symbols, there = symbols.astype(np.result_type(symbols, layer.symbol)), at >= 0
        at = at[there]
        symbols[at], confidence[at], guessed[at] = layer.symbol[there], layer.confidence[there], False
    if "guess" in measured.arrays and guessed.any():
        rows = slice(None) if guessed.all() else guessed
        found = first_guess(measured.arrays["guess"][span][rows], measured.flaw[span][rows])
        symbols[rows], confidence[rows] = found
    return symbols, confidence
