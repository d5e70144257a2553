"""Assisted review."""

from collections.abc import Mapping

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask

REVIEW_SYMBOLS = ("N", "S", "V", "Q", "F", "|")


class Reviewer:
    def __init__(self, columns: Mapping[str, Floats], waves: Ints, prior: Floats) -> None:
        self._prior = prior
        self._answers = np.full(len(prior), -1)
        self._skipped = np.zeros(len(prior), bool)

    def ask(self) -> int | None:
        left = np.flatnonzero((self._answers < 0) & ~self._skipped)
        return int(left[self._prior[left].max(axis=1).argmin()]) if len(left) else None

    def answer(self, position: int, code: int) -> None:
        self._answers[position] = code

    def answer_all(self, positions: Ints, codes: Ints) -> None:
        self._answers[positions] = codes

    def skip(self, position: int) -> None:
        self._skipped[position] = True

    def classes(self) -> Ints:
        return np.where(self._answers < 0, self._prior.argmax(axis=1), self._answers)

    def in_doubt(self) -> Mask:
        doubt: Mask = (self._answers < 0) & (self._prior.max(axis=1) < 0.7)
        return doubt
