"""Training batches: crops of the excerpts with their leads mixed, inverted, scaled, lost and made noisy."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from detection.excerpts import CROP, Excerpt
from detection.references import UNKNOWN
from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.ecg.detect.conditioning import FRAME
from qrsapp.core.ecg.detect.network import CELL

_SHARES = {"mitdb": 0.28, "svdb": 0.24, "ludb": 0.06, "cudb": 0.12, "vfdb": 0.17, "cinc2017": 0.13}
_NOISE_SHARES = {"electrode": 0.25, "motion": 0.2, "strides": 0.26, "muscle": 0.15, "oscillation": 0.14}
_MOST_PRIORITY = 10.0  # an excerpt that the network gets wrong is drawn up to this many times as often
_VISIBLE_SLOPE = 0.06  # heights of a beat in two samples: about that of a P wave
_TIME = np.arange(CROP, dtype=np.float32)


class Batch(NamedTuple):
    """Each field has a row a crop. Truths are 1, 0 or UNKNOWN."""

    wave: Floats  # (lead, time)
    beat: Ints  # (cell)
    visible: Mask  # (lead, cell): the lead is steep enough nearby to show a beat
    vf: Ints  # (frame)
    noise: Ints  # (frame), before any was added
    connected: Mask  # (lead, cell): the heart's signal is in the lead
    added: Floats  # (lead, frame): the root mean square of the added noise, in heights of a beat
    by_record: Mask  # the truth of noise is that of the whole record


class Batches:
    """Draws crops, by each database's share and more often where the network has been wrong."""

    def __init__(self, excerpts: Sequence[Excerpt], noises: Mapping[str, Floats], rng: Generator) -> None:
        self._excerpts, self._noises, self._rng = excerpts, noises, rng
        self._has_vf = np.array([(each.truth[1] == 1).any() for each in excerpts])
        groups = [(each.database, each.name, vf) for each, vf in zip(excerpts, self._has_vf, strict=True)]
        sizes, databases = Counter(groups), np.array([each.database for each in excerpts])
        # A patient with a long VF counts for little more than one with a short, and simulated VF for less.
        self._chances = np.array([sizes[group] ** -0.6 for group in groups])
        self._chances[self._has_vf] *= np.where(np.isin(databases[self._has_vf], ["cudb", "vfdb"]), 2, 0.5)
        for database, share in _SHARES.items():
            self._chances[databases == database] *= share / self._chances[databases == database].sum()
        self._priorities = np.ones(len(excerpts))
        shares = np.array([_NOISE_SHARES[kind] for kind in noises])
        self._kinds = np.repeat(list(noises), np.rint(100 * shares).astype(int)).tolist()

    def draw(self, count: int) -> tuple[Ints, Batch]:
        """Which excerpts were drawn, and their crops."""
        ladder = np.cumsum(self._chances * self._priorities)
        rows = np.searchsorted(ladder, self._rng.uniform(0, ladder[-1], count))
        return rows, Batch(*map(np.array, zip(*map(self._crop, rows), strict=True)))

    def note_losses(self, rows: Ints, batch: Batch, losses: Floats) -> None:
        """Set the priority of the excerpts that were shown without much noise."""
        plain = (batch.added.max(axis=(1, 2)) < 0.08) & batch.connected.all(axis=(1, 2))
        priorities = np.minimum(0.5 + 40 * losses[plain], _MOST_PRIORITY)
        self._priorities[rows[plain]] += 0.5 * (priorities - self._priorities[rows[plain]])

    def _crop(self, row: int) -> Batch:
        rng, excerpt = self._rng, self._excerpts[row]
        wave, truth = self._part(excerpt)
        if (truth[1] == 1).all() and rng.random() < 0.3:  # VF played backwards is still VF
            wave, truth = wave[:, ::-1], truth[:, ::-1]
        if self._has_vf[row] and rng.random() < 0.2:  # VF that starts or ends in another patient's ECG
            other, other_truth = self._part(self._excerpts[rng.integers(len(self._excerpts))])
            share = self._burst()
            wave = wave * share + other * (1 - share)
            truth = np.where(share == 1, truth, np.where(share == 0, other_truth, UNKNOWN))
        has_vf = (truth[1] != 0).any()
        if rng.random() < 0.4:  # other leads of the same heart
            mix = np.eye(2) + np.array([[0, 1], [1, 0]]) * rng.normal(0, 0.4, (2, 2))
            wave = (mix / np.linalg.norm(mix, axis=1, keepdims=True)).astype(np.float32) @ wave
        wave *= rng.choice([-1, 1], (2, 1))
        slopes = np.abs(wave - np.roll(wave, 2, axis=1)).reshape(2, -1, CELL)
        steep = (slopes > _VISIBLE_SLOPE).any(axis=2)
        if rng.random() < 0.05:
            wave = wave.clip(-rng.uniform(0.3, 1), rng.uniform(0.3, 1))
        connected, added = np.ones((2, CROP), np.float32), np.zeros((2, CROP), np.float32)
        if rng.random() < (0.25 if excerpt.database == "cinc2017" else 0.55):
            self._spoil(connected, added, min(1.2 * wave.std(), 1) if has_vf else 1)
        wave = wave * connected + added
        if rng.random() < 0.3:  # as if the recording were no longer than the crop
            peaks = np.abs(wave).reshape(2, 4, -1).max(axis=2)
            wave /= np.hypot(np.sort(peaks)[:, 1:3].mean(axis=1, keepdims=True), 0.25)
        wave *= rng.lognormal(-0.05, 0.55 if rng.random() < 0.25 else 0.2, (2, 1))
        vf = truth[1].reshape(-1, FRAME)
        return Batch(
            wave,
            truth[0, CELL // 2 :: CELL],
            steep | np.roll(steep, 1, axis=1) | np.roll(steep, -1, axis=1),
            np.where(vf[:, FRAME // 4] == vf[:, -FRAME // 4], vf[:, FRAME // 2], UNKNOWN),
            truth[2, FRAME // 2 :: FRAME],
            connected[:, CELL // 2 :: CELL] > 0.3,
            np.sqrt((added**2).reshape(2, -1, FRAME).mean(axis=2)),
            excerpt.database == "cinc2017",
        )

    def _part(self, excerpt: Excerpt) -> tuple[Floats, Ints]:
        start = self._rng.integers(excerpt.wave.shape[1] - CROP + 1)
        return excerpt.wave[:, start : start + CROP].astype(np.float32), excerpt.truth[
            :, start : start + CROP
        ]

    def _spoil(self, connected: Floats, added: Floats, size: float) -> None:
        """Add noise to one lead or both, and now and then take the heart's signal out."""
        rng = self._rng
        kind = self._kinds[rng.integers(len(self._kinds))]
        span = self._burst() if rng.random() < 0.5 else 1
        level = np.exp(rng.uniform(np.log(0.04), np.log(0.22 if kind == "oscillation" else 0.7)))
        level_alone = np.exp(rng.uniform(np.log(0.01), np.log(1.2)))
        both = rng.random() < 0.7
        detached = kind != "oscillation" and rng.random() < (0.24 if both else 0.35)
        for lead in (0, 1) if both else (rng.integers(2),):
            if detached:
                connected[lead] -= span
                loudness = 0 if rng.random() < 0.1 else level_alone * rng.lognormal(0, 0.4)
            else:
                loudness = size * level * rng.lognormal(0, 0.3)
            start = rng.integers(len(self._noises[kind]) - CROP)
            added[lead] = self._noises[kind][start : start + CROP] * span * (loudness * rng.choice([-1, 1]))

    def _burst(self) -> Floats:
        """1 for a few seconds and 0 elsewhere, with short ramps."""
        centre, reach = self._rng.uniform(0, CROP), self._rng.uniform(0.06, 0.5) * CROP
        return ((reach - np.abs(_TIME - centre)) / 12).clip(0, 1)
