"""The spaces in which an answer spreads from its beat to others.

Every beat has the same inputs: some parameters, the first guess for it and its neighbours, and smooth parts
of its waveform. Each space scales them by weights that scripts/build_review.py fits.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from qrsapp.core.arrays import Column, Floats, Ints
from qrsapp.core.ecg.features.compare import QRS_MS, joined, section, size
from qrsapp.core.ecg.features.parameters import WAVE_MS
from qrsapp.core.kernel import chunks

# Each part of the waveform: its span in ms, and how many cosines describe it in each lead.
_OUTLINE, _QRS, _T, _P = ((-88, 220), 12), (QRS_MS, 8), ((104, 380), 4), ((-250, -60), 5)
_PARTS = {"outline": _OUTLINE, "qrs": _QRS, "t": _T, "p": _P, "p_around": _P}
_GUESSES = ("ventricular", "early", "early_before", "early_after", "ventricular_before", "ventricular_after")
_SIGNED = ("_score", "_pct", "_correlation", "_onset_ms", "_end_ms", "st_mv", "_deviation_mv")
_OPEN_SHARE = 0.3  # of the lead of N over S, in a plainly early beat. Under a half, so N keeps the lead
_USUAL_BEATS = 48  # of each record, to find the size of its usual waves


@dataclass(frozen=True)
class Beats:
    """The beats of some records, as arrays over all of a project's beats and the rows of those that count."""

    columns: Mapping[str, Column]
    waves: Column
    guess: Floats  # (beat, clinical class)
    rows: Ints  # the measurable beats, in order of record and time. A *case* is a position here
    sizes: Ints  # how many of them each record has; none has 0

    def prior(self, cases: Ints) -> Floats:
        """(clinical class, case): the first guess, with room for S in every early beat that it calls N.

        Readers differ on how early a beat must be, and on early beats in fibrillation or flutter. The first
        guess is sure of its own habit there, so without this no question would find out the reader's.
        """
        rows = self.rows[cases]
        prior: Floats = self.guess[rows].astype(np.float32).T
        early = np.maximum(self.columns["lone_early_score"][rows], self.columns["prematurity_pct"][rows] / 30)
        moved = _OPEN_SHARE * early.clip(0, 1) ** 2 * np.maximum(prior[0] - prior[1], 0)
        prior[0] -= moved
        prior[1] += moved
        return prior

    def inputs(self, cases: Ints, keys: Sequence[str]) -> Floats:
        """(case, input), in the order of `input_names`."""
        record = np.searchsorted(self._bounds, cases, "right") - 1
        first, last = self._bounds[record], self._bounds[record + 1] - 1
        around = self.rows[np.clip(cases + np.arange(-1, 2)[:, None], first, last)]  # before, itself, after
        columns = [_unskewed(key, self.columns[key][around[1]]) for key in keys]
        normal, early, ventricular = np.moveaxis(self.guess[around, :3].astype(np.float32), 2, 0)
        early = early / (normal + early + 1e-4)
        guesses = ventricular[1], early[1], early[0], early[2], ventricular[0], ventricular[2]
        return np.column_stack([*columns, *guesses, *self._shapes(around, record)])

    def _shapes(self, around: Ints, record: Ints) -> list[Floats]:
        """The parts of the waveform.

        Those above the usual size are shrunk, so that no beat is far from all.
        """
        gains, p_size = (each[record] for each in self._scales)
        waves = self.waves[around].astype(np.float32)
        p = [_shrunk(_cosines(each, _P, gains) / p_size) for each in waves]
        outline, qrs, t = (_cosines(waves[1], part, gains) for part in (_OUTLINE, _QRS, _T))
        return [outline / size(outline)[:, None], _shrunk(qrs), _shrunk(t), p[1], np.mean(p, axis=0)]

    @cached_property
    def _bounds(self) -> Ints:
        return np.append(0, np.cumsum(self.sizes))

    @cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        """For each record, gains that give its usual QRS a size of 1, and then the size of its P waves."""
        count = min(_USUAL_BEATS, int(self.sizes.max()))
        spread = self._bounds[:-1, None] + self.sizes[:, None] * np.arange(count) // count
        gains, p_sizes = [], []
        for part in chunks(len(spread), count * self.waves[0].size):
            waves = self.waves[self.rows[spread[part]]].astype(np.float32)
            heights = np.median(size(section(waves, QRS_MS)), axis=1) + 20  # µV, so a flat lead stays flat
            gains.append(
                1 / np.sqrt(heights * heights.sum(axis=1, keepdims=True))
            )  # a small lead counts more
            p = _cosines(waves.reshape(-1, *waves.shape[2:]), _P, gains[-1].repeat(count, axis=0))
            p_sizes.append(1.5 * np.median(size(p).reshape(-1, count), axis=1, keepdims=True) + 0.01)
        return np.vstack(gains), np.vstack(p_sizes)


def input_names(keys: Sequence[str]) -> list[str]:
    """The name of each input. The two leads share their names, and so their weights."""
    shapes = [f"{name}_{n}" for name, (_, count) in _PARTS.items() for _ in range(2) for n in range(count)]
    return [*keys, *_GUESSES, *shapes]


def _unskewed(key: str, values: Floats) -> Floats:
    """A parameter, or its logarithm where it is a size or a ratio."""
    return values if key.endswith(_SIGNED) else np.log(np.maximum(values, 1e-3))


def _cosines(waves: Floats, part: tuple[tuple[int, int], int], gains: Floats) -> Floats:
    basis = _basis(part)
    return joined((waves.reshape(-1, len(basis)) @ basis).reshape(len(waves), 2, -1) * gains[:, :, None])


@cache
def _basis(part: tuple[tuple[int, int], int]) -> Floats:
    """(time, cosine): orthonormal over a span and blind to its level, and for the P wave to its slope too."""
    span, count = part
    points, skipped = slice(*np.searchsorted(WAVE_MS, span)), 1 + (part == _P)
    steps = points.stop - points.start
    cosines = np.cos(np.pi * np.outer((np.arange(steps) + 0.5) / steps, np.arange(skipped, skipped + count)))
    basis = np.zeros((len(WAVE_MS), count), np.float32)
    orthonormal, triangle = np.linalg.qr(np.hstack([np.vander(WAVE_MS[points], skipped), cosines]))
    basis[points] = (orthonormal * np.sign(triangle.diagonal()))[:, skipped:]
    return basis


def _shrunk(points: Floats) -> Floats:
    shrunk: Floats = points / np.sqrt(np.maximum(size(points), 1))[:, None]
    return shrunk
