"""Means over the beats that resemble each beat.

A single ventricular beat may come on time, and a single normal beat early or in noise. A mean over similar
beats is seldom misled in that way.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from qrsapp.core.arrays import Floats, Ints
from qrsapp.core.ecg.features.compare import joined, like_beats, mean_over, section, size, unit
from qrsapp.core.ecg.features.relative import both_leads
from qrsapp.core.space.cases import thin

_SHAPE_MS = (-72, 220)
_SAME_FAMILY = 0.95  # correlation


@dataclass(frozen=True)
class Alike:
    """Which beats resemble which. A beat's family is itself and the reference beats of its shape."""

    nearest: Ints  # (neighbour, beat), as `like_beats` gives
    references: Ints  # an even sample of the beats
    same_shape: Floats  # (beat, reference), 0 or 1
    family_size: Floats

    def family_means(self, values: Sequence[Floats]) -> Floats:
        """(value, beat): the mean of each value over each beat's family."""
        own = np.array(values, np.float32)
        means: Floats = ((self.same_shape @ own.T[self.references]).T + own) / self.family_size
        return means


def find_alike(waves: Floats) -> Alike:
    """Compare beats by their QRS and early T wave."""
    shapes = joined(section(waves, _SHAPE_MS))
    everyone = np.arange(len(shapes))
    nearest = like_beats(shapes / np.sqrt(size(shapes))[:, None], thin(everyone, 1024))
    shapes, references = unit(shapes), thin(everyone, 768)
    same_shape = shapes @ shapes[references].T
    np.greater(same_shape, _SAME_FAMILY, out=same_shape)
    return Alike(nearest, references, same_shape, same_shape @ np.ones(len(references), np.float32) + 1)


def alike_parameters(found: Mapping[str, Floats], alike: Alike) -> dict[str, Floats]:
    """`found` holds the beats' rhythm parameters, and those relative to the usual beat."""
    novelty = np.log(found["novelty_ratio"])
    early = np.tanh(5 * np.log(found["rr_after_before_ratio"]))
    slowness, p_mismatch = np.log(found["qrs_slowness_ms"]), np.log(both_leads(found, "p_mismatch"))
    family, nearest = alike.family_means([novelty, slowness, p_mismatch, early]), alike.nearest
    return {
        "alike_novelty_ratio": np.exp(mean_over(nearest, novelty)),
        "alike_qrs_difference": np.exp(mean_over(nearest, np.log(both_leads(found, "qrs_difference")))),
        "alike_pause_score": mean_over(nearest, np.tanh(4 * np.log(found["rr_after_expected_ratio"]))),
        "alike_early_score": mean_over(nearest, early),
        "family_share_pct": 100 * alike.family_size / (len(alike.references) + 1),
        "family_novelty_ratio": np.exp(family[0]),
        "family_slowness_ms": np.exp(family[1]),
        "family_p_mismatch": np.exp(family[2]),
        "family_early_score": family[3],
    }
