"""Class schemes: which classes are in use, and which symbols fall in each.

A label is stored as a symbol, never as a class, so changing the scheme loses no label.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qrsapp.core.annotations.symbols import ARTEFACT, BEAT_SYMBOLS, SYMBOL_NAMES
from qrsapp.core.arrays import Ints, Texts
from qrsapp.core.errors import InputError

ARTEFACT_KEY, SKIP_KEY = "X", "K"  # no class may take these


@dataclass(frozen=True)
class CaseClass:
    """One class of a scheme."""

    name: str  # short, as exports and scores have it: "V"
    title: str  # as a clinician reads it: "Ventricular"
    key: str  # the letter or digit that labels a case with it; "" for none
    colour: int  # a position in the palette, so that it suits the light theme and the dark one
    symbols: tuple[str, ...]  # a new label of this class is stored as the first


@dataclass(frozen=True)
class Scheme:
    """The classes in use. A class's *code* is its position here; -1 is no class."""

    name: str
    classes: tuple[CaseClass, ...]

    def __post_init__(self) -> None:
        for each in self.classes:
            if not (each.name.strip() and each.symbols):
                raise InputError("Every class needs a name and at least one symbol.")
            if len(each.key) > 1 or not (each.key.isalnum() or not each.key):
                raise InputError(f"The key of “{each.name}” must be one letter or digit.")
            if each.key.upper() in (ARTEFACT_KEY, SKIP_KEY):
                raise InputError(f"The keys {ARTEFACT_KEY} and {SKIP_KEY} mark an artefact and skip a case.")
        for what, values in (
            ("name", self.names),
            ("key", [each.key.upper() for each in self.classes if each.key]),
            ("symbol", [symbol for each in self.classes for symbol in each.symbols]),
        ):
            if twice := [value for value, count in Counter(values).items() if count > 1]:
                raise InputError(f"Two classes have the {what} “{twice[0]}”.")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The short names of the classes, by code."""
        return tuple(each.name for each in self.classes)

    def codes(self, symbols: Texts) -> Ints:
        """The code of each symbol's class, or -1 for a symbol in no class."""
        known = self._code_of
        if not known:
            return np.full(len(symbols), -1, np.int16)
        if symbols.dtype == "U1" and all(len(symbol) == 1 and symbol.isascii() for symbol in known):
            table = np.full(129, -1, np.int16)  # a table by character is 20 times faster than a search
            table[[ord(symbol) for symbol in known]] = list(known.values())
            return table.take(np.ascontiguousarray(symbols).view(np.uint32), mode="clip")
        ordered = np.array(sorted(known))
        position = np.searchsorted(ordered, symbols).clip(max=len(ordered) - 1)
        codes = np.array([known[symbol] for symbol in ordered.tolist()], np.int16)
        return np.where(ordered[position] == symbols, codes[position], np.int16(-1))

    def symbols_of(self, codes: Ints) -> Texts:
        """The symbol that stands for each class; "" for -1."""
        symbols: Texts = np.array([*(each.symbols[0] for each in self.classes), ""])[codes]
        return symbols

    def names_of(self, codes: Ints) -> Texts:
        """The short name of each class; "" for -1."""
        names: Texts = np.array([*self.names, ""])[codes]
        return names

    def find(self, text: str) -> CaseClass | None:
        """The class with this name or, failing that, with this name or title in any letter case."""
        exact = (each for each in self.classes if each.name == text)
        loose = (c for c in self.classes if text.casefold() in (c.name.casefold(), c.title.casefold()))
        return next(exact, None) or next(loose, None)

    def refines(self, other: "Scheme") -> bool:
        """Whether each class here lies within one class of `other`."""
        return all(len(set(other.codes(np.array(each.symbols)).tolist())) == 1 for each in self.classes)

    @property
    def for_review(self) -> "Scheme":
        """The classes that a person labels in.

        The paper's and AAMI's classes hide paced beats in Q, so the finer clinical classes stand in for them.
        """
        return CLINICAL if self in (PAPER, AAMI) else self

    @classmethod
    def of_names(cls, names: Iterable[str]) -> "Scheme":
        """A scheme in which each name is a class and its own symbol, as a table's classes are."""
        classes = (
            CaseClass(name, name, str(code + 1) if code < 9 else "", code, (name,))
            for code, name in enumerate(names)
        )
        return cls("table", tuple(classes))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Scheme":
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        classes = (CaseClass(**each | {"symbols": tuple(each["symbols"])}) for each in data["classes"])
        return cls(data["name"], tuple(classes))

    @cached_property
    def _code_of(self) -> dict[str, int]:
        return {symbol: code for code, each in enumerate(self.classes) for symbol in each.symbols}


def check_beat_scheme(scheme: Scheme) -> None:
    """Refuse a scheme for beats whose symbols are not WFDB's, or that has nothing to tell apart."""
    if len(scheme.classes) < 2:
        raise InputError("A scheme needs at least two classes.")
    for symbol in (symbol for each in scheme.classes for symbol in each.symbols):
        if symbol == ARTEFACT or symbol not in set(BEAT_SYMBOLS):
            raise InputError(f"“{symbol}” is not a WFDB beat symbol. Choose from {' '.join(BEAT_SYMBOLS)}.")


_NORMAL = CaseClass("N", "Normal", "N", 0, tuple("NLRBej"))
_SUPRAVENTRICULAR = CaseClass("S", "Supraventricular", "S", 2, tuple("SAaJn"))
_VENTRICULAR = CaseClass("V", "Ventricular", "V", 1, tuple("VEr"))
_FUSION = CaseClass("F", "Fusion", "F", 4, ("F",))
_PACED = CaseClass("P", "Paced", "P", 6, tuple("/f"))
_COMMON = (_NORMAL, _SUPRAVENTRICULAR, _VENTRICULAR)


def _undetermined(symbols: str) -> CaseClass:
    return CaseClass("Q", "Undetermined", "Q", 3, tuple(symbols))


def _symbol_class(symbol: str, colour: int) -> CaseClass:
    usual = next((each for each in CLINICAL.classes if each.symbols[0] == symbol), None)
    if usual:
        return CaseClass(symbol, usual.title, usual.key, usual.colour, (symbol,))
    return CaseClass(symbol, SYMBOL_NAMES[symbol], symbol if symbol.isupper() else "", colour, (symbol,))


PAPER = Scheme("paper", (*_COMMON, _undetermined("QF/f?")))
AAMI = Scheme("aami", (*_COMMON, _FUSION, _undetermined("Q/f?")))
CLINICAL = Scheme("clinical", (*_COMMON, _FUSION, _PACED, _undetermined("Q?")))
WFDB = Scheme("wfdb", tuple(_symbol_class(symbol, 7 + number) for number, symbol in enumerate(BEAT_SYMBOLS)))
SCHEMES = {scheme.name: scheme for scheme in (PAPER, AAMI, CLINICAL, WFDB)}
SCHEME_TITLES = {
    "paper": "The paper’s four classes",
    "aami": "AAMI’s five classes",
    "clinical": "Clinical, with paced beats",
    "wfdb": "WFDB’s own symbols",
}
