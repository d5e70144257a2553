"""What the network and the samples say of each frame in a window of one or two leads."""

from typing import NamedTuple

import numpy as np

from qrsapp.core.arrays import Arrays, Floats, Mask
from qrsapp.core.ecg.detect import conditioning, outages
from qrsapp.core.ecg.detect.conditioning import BLOCK, FRAME
from qrsapp.core.ecg.detect.network import NOISE, TRUST, VF, encode, pooled
from qrsapp.core.signals import sliding

_DEAD_TRUST = -1e4  # gives a lead no weight
_INTERFERENCE_ODDS = 6.0  # the log odds of noise in a lead that holds only hum
_DEAD_ODDS = -0.5  # of VF and of noise where there is no signal, so that an episode spans only a short loss
_DISTURBED_ODDS = -2.5  # of VF or noise. Above them, a lead without beats does not prove a pause
_BEAT_FRAMES, _BEAT_SHARE = 3, 0.4  # so many frames in a row hold a beat if a peak has this share of a height


class Judgement(NamedTuple):
    """Arrays of samples are (lead, time). `vf`, `noise` and `disturbed` are as in a `Scan`."""

    window: Floats  # with lines across its outages
    absent: Mask | None  # the samples in those outages, if there are any
    wave: Floats  # conditioned
    layers: Arrays  # the encoder's
    vf: Floats
    noise: Floats
    disturbed: Mask
    calm: bool  # nothing is missing or disturbed, and beats go on throughout: in one lead, VF may look flat


def judge_window(window: Floats, block: int, weights: Arrays) -> Judgement:
    """`window` is (lead, time) in mV, with `block` samples a block. Its outages are bridged in place."""
    frame, ranges = block * FRAME // BLOCK, outages.block_ranges(window, block)
    absent = outages.bridge_outages(window, ranges, block)
    wave = conditioning.condition(window, block)
    peaks = conditioning.frame_peaks(wave)
    live = live_steps(absent, frame, peaks.shape)
    heights = conditioning.usual_heights(peaks, live)
    layers = encode(weights, conditioning.scaled(wave, heights))

    judged = layers["frames"]
    noise = np.where(
        outages.only_interference(ranges, peaks, heights), _INTERFERENCE_ODDS, judged[..., NOISE]
    )
    disturbed = np.maximum(noise, judged[..., VF]) > _DISTURBED_ODDS
    disturbed = (disturbed | outages.overloaded(window, frame, heights) | ~live).all(axis=0)
    vf, noise = pooled(judged[..., VF], trust_where(live, judged)), np.where(live, noise, np.inf).min(axis=0)
    vf, noise = (np.where(live.any(axis=0), odds, _DEAD_ODDS) for odds in (vf, noise))
    beating = sliding(peaks / heights, min(_BEAT_FRAMES, peaks.shape[1])).max(axis=2) > _BEAT_SHARE
    calm = bool(absent is None and beating.all() and not disturbed.any())
    return Judgement(window, absent, wave, layers, vf, noise, disturbed, calm)


def live_steps(absent: Mask | None, step: float, shape: tuple[int, ...]) -> Mask:
    """(lead, step): whether a lead has signal in most of each step of so many samples."""
    if absent is None:
        return np.ones(shape, bool)
    starts = (np.arange(shape[1]) * step).astype(np.intp).clip(max=absent.shape[1] - 1)
    live: Mask = np.add.reduceat(absent, starts, axis=1) < np.diff(starts, append=absent.shape[1]) / 2
    return live


def trust_where(live: Mask, outputs: Floats) -> Floats:
    """(lead, step): the trust among the network's outputs, and none in a lead that is not live."""
    return np.where(live, outputs[..., TRUST], _DEAD_TRUST)
