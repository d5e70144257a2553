"""Assisted review: ask about the beat that teaches most, and relabel the rest from the answer.

A beat's class is taken as two questions, each with a kernel model over its own space: where the QRS comes
from (conducted, V, Q, F or artefact), which shape mostly tells, and whether a conducted beat is N or S, which
timing and the P wave tell. So an answer of N also teaches the shape of S beats, and V says nothing of timing.
"""

from collections.abc import Mapping

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.ecg.features.starter import softmax
from qrsapp.core.ecg.review.answer_spaces import review_points
from qrsapp.core.kernel import GaussianProcess
from qrsapp.core.recruit.geometry import draw

REVIEW_SYMBOLS = ("N", "S", "V", "Q", "F", "|")
_ORIGIN_OF, _TIMING_OF = np.array([0, 0, 1, 2, 3, 4]), np.array([0, 1, -1, -1, -1, -1])  # by class
_NOISE = 0.12
_TRUST = 0.12  # of a first guess's log probability, on the scale where an answer is 1
_SHARPNESS = 7.0  # log odds for each unit of that scale
_LEAST_DOUBT = 0.003  # keeps a large group that the first guess is sure of from going unasked
_CANDIDATES, _JUDGES = 100, 500
_SURE = 0.9
_WORK = 16_000_000  # beats times answers learned: what a quick reply can afford
_ROOM = (96, 384)  # the fewest and the most answers learned


class _Question:
    """One question about every beat: a first guess, corrected by a kernel model of the answers."""

    def __init__(self, points: Floats, guess: Floats) -> None:
        self._points = points
        self._prior = (_TRUST * np.log(guess + 0.01)).astype(np.float32)  # (beat, answer)
        self._room = int(np.clip(_WORK // len(points), *_ROOM))
        self._answers = np.full(len(points), -1)
        self._model = self._new_model()
        self.chances = softmax(_SHARPNESS * self._prior.T)  # (answer, beat)

    def learn(self, answers: Ints) -> None:
        """Follow `answers`: one for every beat, -1 where there is none."""
        changed = np.flatnonzero(answers != self._answers)
        if not len(changed):
            return
        replaced, self._answers = (self._answers[changed] >= 0).any(), answers
        if replaced or len(self._model) + len(changed) > self._room:
            self._relearn()
        else:
            self._add(changed)
        mean = self._model.mean(self._points, self._prior)
        self.chances = softmax(np.multiply(mean.T, _SHARPNESS, order="C"))

    def gains(self, candidates: Ints, judges: Ints, stands_for: Floats, applies: Floats) -> Floats:
        """How far each candidate's answer would settle the judges, weighted by the doubt about both."""

        def doubt(rows: Ints) -> Floats:
            doubts: Floats = applies[rows] * (1 - self.chances[:, rows].max(axis=0)) + _LEAST_DOUBT
            return doubts

        points = self._points[candidates]
        settled = self._model.covariance(points, self._points[judges]) ** 2 @ (stands_for * doubt(judges))
        worth = applies[candidates] * doubt(candidates) ** 0.8 / (self._model.variance(points) + _NOISE)
        gains: Floats = settled * worth
        return gains

    def _new_model(self) -> GaussianProcess:
        return GaussianProcess(self._points.shape[1], self._prior.shape[1], 1.0, _NOISE)

    def _targets(self, rows: Ints) -> Floats:
        one_hot: Floats = np.eye(self._prior.shape[1], dtype=np.float32)[self._answers[rows]]
        return one_hot

    def _add(self, rows: Ints) -> None:
        self._model.add(self._points[rows], self._targets(rows), self._prior[rows])

    def _relearn(self) -> None:
        """Start afresh. Of more answers than there is room for, take those that the rest explain worst."""
        self._model = self._new_model()
        rows, rng = np.flatnonzero(self._answers >= 0), np.random.default_rng(0)
        if len(rows) <= self._room:
            self._add(rows)
            return
        rows = rows[draw(1 / np.bincount(self._answers[rows])[self._answers[rows]], 20 * self._room, rng)[0]]
        for _ in range(7):
            miss = self._targets(rows) - self._model.mean(self._points[rows], self._prior[rows])
            taken = draw(np.square(miss).sum(axis=1) ** 2, self._room // 8, rng)[0]
            self._add(rows[taken])
            rows = np.delete(rows, taken)


class Reviewer:
    """The review of one record's measurable beats, in time order. It reads no label but the answers.

    `prior` is a first guess, (beat, 4) over N, S, V, Q. Classes are positions in `REVIEW_SYMBOLS`.
    """

    def __init__(self, columns: Mapping[str, Floats], waves: Ints, prior: Floats, seed: int = 0) -> None:
        normal, early, ventricular, other = prior.T.astype(np.float32)
        conducted, none = normal + early, np.zeros_like(other)
        early = early / (conducted + 1e-6)
        origin, timing = review_points(columns, waves, ventricular, early)
        self._origin = _Question(origin, np.column_stack([conducted, ventricular, other, none, none]))
        self._timing = _Question(timing, np.column_stack([1 - early, early]))
        self._answers = np.full(len(prior), -1)
        self._seed = seed  # of the samples of beats from which questions are chosen
        self._skipped = np.zeros(len(prior), bool)
        self._conclude()

    def ask(self) -> int | None:
        """The beat whose answer most reduces the variance of those in doubt, or None when none is left."""
        doubt = (self._answers < 0) * (self._doubt + np.float32(_LEAST_DOUBT))
        rng = np.random.default_rng([int(np.count_nonzero(self._answers >= 0)), self._seed])
        candidates = draw(doubt * ~self._skipped, _CANDIDATES, rng)[0]
        if not len(candidates):
            return None
        judges, stands_for = draw(doubt, _JUDGES, rng)
        gains = self._origin.gains(candidates, judges, stands_for, np.ones_like(doubt))
        gains += self._timing.gains(candidates, judges, stands_for, self._origin.chances[0])
        return int(candidates[gains.argmax()])

    def answer(self, position: int, code: int) -> None:
        """Learn a beat's class, in place of any earlier answer for it."""
        self.answer_all(np.array([position]), np.array([code]))

    def answer_all(self, positions: Ints, codes: Ints) -> None:
        self._answers[positions] = codes
        for question, answer_of in ((self._origin, _ORIGIN_OF), (self._timing, _TIMING_OF)):
            question.learn(np.where(self._answers < 0, -1, answer_of[self._answers]))
        self._conclude()

    def skip(self, position: int) -> None:
        """Do not ask about this beat again."""
        self._skipped[position] = True

    def classes(self) -> Ints:
        """Each beat's answer, or else its likeliest class."""
        return np.where(self._answers < 0, self._likeliest, self._answers)

    def in_doubt(self) -> Mask:
        return (self._answers < 0) & (self._doubt > 1 - _SURE)

    def _conclude(self) -> None:
        origin = self._origin.chances
        chances = np.vstack([origin[0] * self._timing.chances, origin[1:]])
        self._likeliest: Ints = chances.argmax(axis=0)
        self._doubt: Floats = 1 - chances.max(axis=0)
