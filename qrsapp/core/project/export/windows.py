"""Evenly sampled waveforms round each beat, as a convolutional network takes them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.errors import InputError
from qrsapp.core.project.contents.record import Record
from qrsapp.core.records import Recording
from qrsapp.core.signals import bridge

RATES_HZ = (20, 2_000)
LONGEST_MS = 30_000
_LOBES = 8  # of the resampling filter, on either side
_BLOCK_SAMPLES = 2_000_000  # of a lead, held at a time


@dataclass(frozen=True)
class Windows:
    """The rate in Hz, the ms before and after each beat, and the leads by name or by number from 1."""

    rate: float = 250.0
    window: tuple[float, float] = (300.0, 500.0)
    leads: tuple[str, ...] = ("1",)

    def __post_init__(self) -> None:
        if not RATES_HZ[0] <= self.rate <= RATES_HZ[1]:
            raise InputError(f"The waveforms’ rate must be from {RATES_HZ[0]} to {RATES_HZ[1]:,} Hz.")
        if len(self.window) != 2 or not 2000 / self.rate <= sum(map(abs, self.window)) <= LONGEST_MS:
            raise InputError(
                "The waveforms’ window is the milliseconds before and after the beat, such as 300,500. "
                f"It must hold two samples or more, and at most {LONGEST_MS // 1000} s."
            )
        if not self.leads:
            raise InputError("The waveforms need at least one lead.")

    @property
    def times_ms(self) -> Floats:
        """The time of each sample from the beat, which is at one of them."""
        before, after = (abs(ms) * self.rate / 1000 for ms in self.window)
        return (np.arange(round(before + after)) - round(before)) * 1000 / self.rate

    def leads_of(self, record: Record) -> list[int]:
        """The positions of the chosen leads among a record's."""
        known = {str(at + 1): at for at in range(len(record.leads))}
        known |= {lead.casefold(): at for at, lead in enumerate(record.leads)}
        for lead in self.leads:
            if lead.casefold() not in known:
                raise InputError(
                    f"{record.name} has no lead “{lead}”: it has {', '.join(record.leads)}. "
                    "Where records differ in their leads, give them by number, such as 1,2."
                )
        return [known[lead.casefold()] for lead in self.leads]

    def cut(self, recording: Recording, leads: list[int], samples: Ints) -> tuple[Floats, Mask]:
        """(beat, lead, time) in mV about each window's median, and which windows lack no sample.

        A gap is crossed by a straight line, and the signal is held level beyond the recording's ends.
        """
        first, weights = _resampler(self, recording.fs)
        width = weights.shape[1]
        inner = np.rint(self.times_ms[[0, -1]] * recording.fs / 1000).astype(int) - first
        waves = np.empty((len(samples), len(leads), weights.shape[0]), np.float32)
        whole = np.ones(len(samples), bool)
        for beats in _blocks(samples, width):
            offsets = samples[beats] - samples[beats[0]]
            start = int(samples[beats[0]]) + first
            for at, lead in enumerate(recording.read(start, start + int(offsets[-1]) + width, leads)):
                missing = bridge(lead)
                before, through = (np.searchsorted(missing, offsets + edge) for edge in inner + np.arange(2))
                whole[beats] &= before == through
                resampled = (weights @ sliding_window_view(lead, width)[offsets].T).T
                waves[beats, at] = resampled - np.median(resampled, axis=1, keepdims=True)
        return waves, whole


def _blocks(samples: Ints, width: int) -> Iterator[Ints]:
    """The beats' positions in time order, in groups that are worth reading at once."""
    order = np.argsort(samples, kind="stable")
    times = samples[order]
    apart = (np.diff(times) > 50 * width) | (np.diff(times // _BLOCK_SAMPLES) > 0)
    for run in np.split(order, np.flatnonzero(apart) + 1):
        yield from np.array_split(run, min(ceil(len(run) * width / _BLOCK_SAMPLES), len(run)))


@lru_cache(maxsize=8)
def _resampler(windows: Windows, fs: float) -> tuple[int, Any]:
    """The first sample needed, from the beat, and a sparse matrix (time, sample).

    It is a Hann-tapered sinc that cuts off at half the lower of the two rates, so that nothing aliases.
    """
    from scipy.sparse import csr_array

    step = max(fs / windows.rate, 1.0)
    centres, reach = windows.times_ms[:, None] * fs / 1000, ceil(_LOBES * step)
    taps = np.rint(centres).astype(int) + np.arange(-reach, reach + 1)
    lag = (taps - centres) / step
    weights = np.sinc(lag) * np.cos(np.pi / 2 * np.clip(lag / _LOBES, -1, 1)) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(len(taps) + 1) * taps.shape[1]
    return int(taps.min()), csr_array(
        (weights.astype(np.float32).ravel(), (taps - taps.min()).ravel(), starts)
    )
