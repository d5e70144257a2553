"""The P wave: whether there is one, and whether it is the patient's sinus P."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.ecg.features.compare import correlation, joined, like_beats, mean_over, section, size, unit
from qrsapp.core.ecg.features.running import or_else, running_mean, running_quantile, shifted, spread_over
from qrsapp.core.ecg.features.usual import Usual
from qrsapp.core.space.cases import thin

_BEFORE_QRS_MS = (230, 8)
_SLOWEST = 0.1  # the share of conducted beats, those after the longest intervals, that defines the sinus P


@dataclass(frozen=True)
class Atrial:
    """The P waves of successive beats, and how each compares with the sinus P."""

    waves: Floats  # (beat, point): the span before each QRS, its leads end to end
    usual_waves: Floats  # the same of the usual beat
    sinus_wave: Floats
    steadiness: Floats  # correlation of successive P waves around each beat; near 0 where there are none
    likeness: Floats  # correlation with the sinus P, of the mean P of `peers`
    foreign: Floats  # 0..1: how clearly that falls short of the likeness of the beats that define it
    sinus: Mask  # conducted, and as like the sinus P as those beats
    clarity: float  # the median correlation with the sinus P of the single beats that define it
    peers: Ints  # (peer, beat): conducted beats with a like P wave and RR interval


def read_p_waves(usual: Usual, onset_ms: Floats, before: Floats) -> Atrial:
    """`before` is the logarithm of the RR interval before each beat.

    An ectopic focus shows only by firing before the sinus node, so the beats that end the longest intervals
    are sinus beats even where they are few. Their P waves are also clear of the preceding T wave.
    """
    conducted = usual.conducted
    onset = float(np.median(onset_ms[conducted]))
    span_ms = (onset - _BEFORE_QRS_MS[0], onset - _BEFORE_QRS_MS[1])
    p, usual_p = (joined(section(waves, span_ms, degree=1)) for waves in (usual.waves, usual.template))
    slowest = conducted & (before >= np.quantile(before[conducted], 1 - _SLOWEST, method="lower"))
    sinus_p = np.median(p[slowest], axis=0)
    scale = size(sinus_p) + np.median(size(p - shifted(p, 1)))
    peers = like_beats(np.column_stack([p / scale, 2 * before]), thin(np.flatnonzero(conducted), 768))
    likeness = correlation(mean_over(peers, p), sinus_p)
    sinus = conducted & (likeness > np.quantile(likeness[slowest], 0.3) - 0.1)

    foreign = np.clip((np.median(likeness[slowest]) - likeness - 0.03) / 0.25, 0, 1)

    # The tail of the last T or U wave is steady too, but smoother than a P wave.
    shapes = unit(joined(section(usual.waves, span_ms, degree=3)))

    def steady(quantile: float, reach: int) -> Floats:
        """The agreement of successive P waves among the beats slower than this share of their neighbours."""
        slow = or_else(conducted & (before >= running_quantile(before, 10, quantile, conducted)), conducted)
        p = shapes[slow]
        return spread_over(slow, running_mean(np.vecdot(p, shifted(p, 1) + shifted(p, 2)) / 2, reach))

    # Where most beats are ectopic, only the slowest few share a P wave.
    steadiness = np.maximum(steady(0.5, 14), steady(0.85, 8) - 0.05)
    clarity = float(np.median(correlation(p[slowest], sinus_p)))
    return Atrial(p, usual_p, sinus_p, steadiness, likeness, foreign, sinus, clarity, peers)
