"""The P wave: whether there is one, and whether it is the patient's sinus P."""

from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats, Ints, Mask
from qrsapp.core.beats.compare import correlation, joined, like_beats, mean_over, section, size, unit
from qrsapp.core.beats.running import or_else, running_mean, running_quantile, shifted, spread_over
from qrsapp.core.beats.usual import Usual
from qrsapp.core.space.cases import thin

_BEFORE_QRS_MS = (230, 8)
_SLOWEST = 0.15  # the share of conducted beats, those after the longest intervals, that defines the sinus P


@dataclass(frozen=True)
class Atrial:
    steadiness: Floats  # correlation of successive P waves around each beat; near 0 where there are none
    likeness: Floats  # correlation with the sinus P, of the mean P of `peers`
    sinus: Mask  # conducted, and as like the sinus P as the beats that define it
    clarity: float  # the median correlation with the sinus P of the single beats that define it
    peers: Ints  # (peer, beat): conducted beats with a like P wave and RR interval


def read_p_waves(usual: Usual, onset_ms: Floats, before: Floats) -> Atrial:
    """`before` is the logarithm of the RR interval before each beat.

    An ectopic focus shows only by firing before the sinus node, so the beats that end the longest intervals
    are sinus beats even where they are few. Their P waves are also clear of the preceding T wave.
    """
    conducted = usual.conducted
    onset = float(np.median(onset_ms[conducted]))
    p = joined(section(usual.waves, (onset - _BEFORE_QRS_MS[0], onset - _BEFORE_QRS_MS[1]), sloping=True))
    slowest = conducted & (before >= np.quantile(before[conducted], 1 - _SLOWEST, method="lower"))
    sinus_p = np.median(p[slowest], axis=0)
    scale = size(sinus_p) + np.median(size(p - shifted(p, 1)))
    peers = like_beats(np.column_stack([p / scale, 2 * before]), thin(np.flatnonzero(conducted), 768))
    likeness = correlation(mean_over(peers, p), sinus_p)
    sinus = conducted & (likeness > np.quantile(likeness[slowest], 0.3) - 0.1)

    unhurried = or_else(conducted & (before >= running_quantile(before, 6, among=conducted)), conducted)
    shapes = unit(p[unhurried])
    agreement = np.vecdot(shapes, shifted(shapes, 1) + shifted(shapes, 2)) / 2
    clarity = float(np.median(correlation(p[slowest], sinus_p)))
    return Atrial(spread_over(unhurried, running_mean(agreement, 14)), likeness, sinus, clarity, peers)
